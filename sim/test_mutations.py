"""The whole-core scenarios must notice each of these faults in the RTL's source."""

import core_bench
import pytest
import training_bench
from core_designs import INFERENCE, LEARNING
from mutants import SOURCE, mutated

from hdsim.cosim.driver import simulated_core
from hdsim.cosim.transport import CoreError
from hdsim.rtl.top import core_verilog

# For each design, the file, what it says and what the mutant says.
MUTATIONS = {
    "ngram-1bit-parity": {
        "sign: saturation ignores it": (
            "lib/arithmetic.py",
            "replicate(bits - 1), negative)",
            "replicate(bits - 1), 0)",
        ),
        "sign: a code's value is 2q": ("lib/memory.py", "Cat(1, codes[number])", "Cat(0, codes[number])"),
        "sign: scores are not extended": (
            "bus/results.py",
            '"word": signed(self._bits)',
            '"word": self._bits',
        ),
        "off by one: level compare": ("encoders/ngram.py", "bits) < switch", "bits) <= switch"),
        "off by one: a row past the end": ("bus/control.py", "self.row < r.rows", "self.row <= r.rows"),
        "tie order: classes": ("infer/similarity.py", "score > best", "score >= best"),
        "handshake: results ignore tready": ("bus/results.py", "o.ready.eq(self.tready)", "o.ready.eq(1)"),
        "handshake: samples ignore tvalid": (
            "bus/framing.py",
            "full.eq(self.tvalid)",
            "full.eq(self.tvalid | ~last & full)",
        ),
        "handshake: a long frame's tail stays": (
            "bus/framing.py",
            "discarding.eq(~last)",
            "discarding.eq(0)",
        ),
        "handshake: no abort": ("top.py", "path.abort.eq(framer.abort)", "path.abort.eq(0)"),
        "handshake: writes while busy": (
            "bus/control.py",
            "bad_command | illegal | busy",
            "bad_command | illegal",
        ),
    },
    "taps-smore": {
        "rounding: halves go down": (
            "lib/arithmetic.py",
            "shift_right(shift - 1) + 1",
            "shift_right(shift - 1) + 0",
        ),
    },
    "ngram-narrow": {
        "rounding: updates": ("learn/learner.py", "config.update_rounding", '"nearest"'),
        "sign: the rival gains": ("learn/learner.py", "Mux(side, -loss, gain)", "Mux(side, loss, gain)"),
        "sign: negative cosines": (
            "learn/learner.py",
            "Mux(dot < 0, _ONE + size,",
            "Mux(dot < 0, _ONE - size,",
        ),
        "tie order: rivals": ("learn/learner.py", "distance < least", "distance <= least"),
        "tie order: dimensions": ("learn/selection.py", "equal & ties.any()", "equal & (ties > 1)"),
        "off by one: the rotation wraps": (
            "encoders/ngram.py",
            "config.dim - 1, column - 1",
            "config.dim, column - 1",
        ),
        "off by one: a label too many": (
            "bus/framing.py",
            "label < config.classes",
            "label <= config.classes",
        ),
    },
    "taps-accord": {
        "rounding: centres": ("learn/calibration.py", "entry.total + half", "entry.total"),
        "rounding: the mean floors": ("learn/ensemble.py", "-divider.quotient,", "~divider.quotient,"),
        "sign: distances keep it": ("learn/calibration.py", "deviating & (difference < 0)", "0"),
        "sign: the goal of other classes": ("learn/regression.py", "goal, -goal", "goal, goal"),
        "off by one: the generator's tweak": ("lib/generator.py", "group + 1", "group"),
        "off by one: a pipeline drains early": (
            "learn/learner.py",
            "drain=pipe.stage(square))",
            "drain=pipe.stage(square) - 2)",
        ),
        "selection: erasing ignores it": ("learn/workspace.py", "reading & self.selected", "reading"),
    },
    "rbf-smore": {
        "saturation: a step is not clamped": ("learn/regression.py", "wanted < -STEP_LIMIT", "0"),
        "off by one: the threshold's rank": (
            "learn/threshold.py",
            "windows - self.outliers",
            "windows - self.outliers + 1",
        ),
        "off by one: the OOD test": ("infer/weights.py", "similarity >= threshold", "similarity > threshold"),
        "sign: descriptors of signed elements": ("learn/descriptor.py", "~element[-1]", "element[-1]"),
        "off by one: a descriptor's row": (
            "learn/descriptor.py",
            "self.config, number)",
            "self.config, number) - 1",
        ),
        "selection: absent rows are deployed": (
            "learn/ensemble.py",
            "Mux(self.present[number], number, stand_in)",
            "number",
        ),
        "selection: absent rows are ranked": ("learn/ranking.py", "members + present", "members + 1"),
        "order: a calibration is cut short": (
            "bus/ordering.py",
            "Command.DEVIATE) & complete",
            "Command.DEVIATE)",
        ),
    },
}
CASES = [
    pytest.param(design, *mutation, id=name)
    for design, mutations in MUTATIONS.items()
    for name, mutation in mutations.items()
]


def run_scenarios(design, verilog=None, file=""):
    """A fault in a block that trains is left to that block's own bench."""
    blocks = [
        block for block in training_bench.BLOCKS if file == f"learn/{block}.py"
    ] or training_bench.BLOCKS
    with simulated_core(
        *(INFERENCE | LEARNING)[design], "native", optimisation="-O0", verilog=verilog
    ) as core:
        if design in LEARNING:
            training_bench.run_all(core, blocks)
        else:
            core_bench.run_all(core)


def test_every_mutation_still_applies():
    stale = [case.id for case in CASES if (SOURCE / case.values[1]).read_text().count(case.values[2]) != 1]
    assert not stale


@pytest.mark.verify
@pytest.mark.parametrize("design", MUTATIONS)
def test_the_original_passes(require, design):
    require("native")
    run_scenarios(design)


@pytest.mark.verify
@pytest.mark.parametrize(("design", "file", "old", "new"), CASES)
def test_the_mutant_is_caught(require, tmp_path, design, file, old, new):
    require("native")
    with mutated(tmp_path, file, old, new) as load:
        verilog = load("top").core_verilog(*(INFERENCE | LEARNING)[design])
    with pytest.raises((AssertionError, CoreError)):
        run_scenarios(design, verilog, file)


# The RAM modules read a row's old value as it is written. Synthesis is told that any will do.
READ = "read_data <= rows[read_address];"
COLLIDING_READ = f"""{READ}
    if (read_enable && |write_enable && write_address == read_address) read_data <= ~rows[read_address];"""


@pytest.mark.verify
@pytest.mark.parametrize("design", [*LEARNING, "one-beat"])
def test_no_result_depends_on_a_row_read_as_it_is_written(require, design):
    require("native")
    modules = core_verilog(*(INFERENCE | LEARNING)[design]).split("endmodule")
    colliding = [text.replace(READ, COLLIDING_READ) if "no_rw_check" in text else text for text in modules]
    assert colliding != modules
    run_scenarios(design, "endmodule".join(colliding))
