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


def pytest_generate_tests(metafunc):
    """`target` is for `check`: each emulated GPU, and "cuda" and "hip" where there is such a card.

    `target_number` gives each emulated GPU its own share of the cases. A real one runs every share.
    """
    marks = metafunc.definition.iter_markers("parametrize")
    if "target" not in metafunc.fixturenames or any("target" in mark.args[0] for mark in marks):
        return
    cards = list(filter(gpu.find, gpu.RUNTIMES))
    if "target_number" not in metafunc.fixturenames:
        metafunc.parametrize("target", [*TARGETS, *cards])
        return
    shares = [pytest.param(target, number, id=target) for number, target in enumerate(TARGETS)]
    shares += [(card, number) for card in cards for number in range(len(TARGETS))]
    metafunc.parametrize(("target", "target_number"), shares)


@pytest.fixture(params=TARGETS)
def arch(request):
    """Each emulated GPU, for tests that look at machine code or at the emulator's counts."""
    return request.param
