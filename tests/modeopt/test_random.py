"""Random programs against the per-thread reference. `python -m tests.modeopt.soak` runs more of them."""

import pytest

from tests.harness import check, ptxas_errors
from tests.modeopt.guards import remove_guard, wrong_kernels
from tests.modeopt.soak import BATCH, batch_case

OPTIONS = [{}, {}, {}, {"opt_level": 1}, {"opt_level": 0}, {"greedy_modes": True}]


@pytest.mark.parametrize("number", range(len(OPTIONS)))
def test_random_programs(target, target_number, number):
    """Each target has its own programs: 600 in all."""
    case = batch_case((target_number * len(OPTIONS) + number) * BATCH, **OPTIONS[number])
    assert sum(launch.args[1].expected.mask.mean() for launch in case.launches) < BATCH / 5
    check(case, target)


def test_random_programs_are_valid_ptx():
    assert not ptxas_errors(batch_case(0).ptx)


@pytest.mark.parametrize("guard", ["pins", "divergence"])
def test_random_programs_notice_a_missing_guard(monkeypatch, guard):
    remove_guard(monkeypatch, guard)
    assert any(wrong_kernels(batch_case(number * BATCH)) for number in range(10))
