"""Fixtures for both tests/ and sim/."""

import os

import pytest

from hdsim.core.errors import ToolError
from hdsim.cosim.simulators import find_simulator


@pytest.fixture(scope="session")
def require():
    """Skips the test if a simulator cannot be had, or fails it under HDSIM_REQUIRE_SIMULATORS=1."""

    def require(simulator):
        try:
            find_simulator(simulator)
        except ToolError as error:
            (pytest.fail if os.environ.get("HDSIM_REQUIRE_SIMULATORS") == "1" else pytest.skip)(str(error))
        return simulator

    return require


@pytest.fixture(params=["icarus", "verilator"])
def simulator(request, require):
    return require(request.param)
