# Every target makes its own environment in $(VENV); hdsim fetches any simulator that is missing.
PYTHON ?= python$(file < .python-version)
VENV ?= .venv
MINIMUM ?= build/venv-minimum
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -n auto

.PHONY: demo test test-minimum sim verify lint rtl bench clean

demo: $(VENV)/.core  ## train, co-simulate and inject faults on the embedded data
	$(BIN)/hdsim demo -o build/demo

test: $(VENV)/.dev  ## the Python tests, co-simulation included
	$(PYTEST) tests

test-minimum: $(VENV)/.dev  ## the same tests, with each dependency at its declared minimum
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(MINIMUM)
	$(BIN)/uv pip install --quiet --python $(MINIMUM) --resolution lowest-direct -e '.[cluster,test]'
	$(MINIMUM)/bin/python -m pytest -n auto tests

sim: $(VENV)/.dev  ## the cocotb benches, under Verilator and Icarus
	$(PYTEST) sim

verify: $(VENV)/.synth  ## the long sweeps, mutations, coverage and full-data runs
	$(PYTEST) -m verify tests sim

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy hdsim
	$(BIN)/lint-imports --no-cache

rtl: $(VENV)/.dev  ## the Verilog of the presets in rtl/
	$(BIN)/python -m hdsim.export.presets rtl

bench: $(VENV)/.bench  ## every feature timed beside its peers
	$(BIN)/python -m benchmarks

clean:
	rm -rf build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[dev]'
	touch $@

$(VENV)/.synth: $(VENV)/.dev
	$(BIN)/pip install --quiet -e '.[synth]'
	touch $@

# onlinehd pins an old PyTorch that it does not need.
$(VENV)/.bench: $(VENV)/.dev
	$(BIN)/pip install --quiet -e '.[bench]'
	$(BIN)/pip install --quiet --no-deps onlinehd
	touch $@
