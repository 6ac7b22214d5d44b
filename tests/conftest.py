"""The fixtures that make a test run on every target."""

import pytest

from tests.emulator import TARGETS
from tests.harness import gpu, reference


def pytest_addoption(parser):
    parser.addoption(
        "--record-reference", action="store_true", help="keep what the NVIDIA card gives for each case"
    )


def pytest_configure(config):
    reference.recording = config.getoption("--record-reference")
    if reference.recording and not gpu.find("cuda"):
        raise pytest.UsageError("--record-reference needs an NVIDIA GPU")


@pytest.fixture(params=[*TARGETS, *filter(gpu.find, gpu.RUNTIMES)])
def target(request):
    """For `check`: each emulated GPU, and "cuda" and "hip" where there is such a card."""
    return request.param


@pytest.fixture
def target_number(target):
    """For giving each emulated GPU its own random programs. A real one gets the first's."""
    return TARGETS.index(target) if target in TARGETS else 0


@pytest.fixture(params=TARGETS)
def arch(request):
    """Each emulated GPU, for tests that look at machine code or at the emulator's counts."""
    return request.param
