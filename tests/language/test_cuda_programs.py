"""Random CUDA programs against the same source on the host. Each target has its own."""

import pytest

from tests.harness import check
from tests.language.cuda_programs import random_case


@pytest.mark.parametrize("flag", ["-O3", "-G"])
def test_random_programs(target, target_number, flag):
    check(random_case(range(3 * target_number, 3 * target_number + 3), flag), target)
