"""Every exact floating-point form against MPFR, bit for bit.

Most spellings of set, setp and cvt differ only in details, so each of those runs on one target of the five.
With PTX2AMD_TEST_ALL=1 every spelling runs on every target, with more rows and more immediates.
"""

import os
import re
import zlib
from functools import cache

import numpy as np
import pytest

from tests.emulator import TARGETS
from tests.harness import Form, any_nan, check, exact, forms_case
from tests.instructions.floating.declared import declared
from tests.instructions.floating.inputs import harness_kind, rows_for
from tests.instructions.floating.semantics import Instruction

ALL = bool(os.environ.get("PTX2AMD_TEST_ALL"))
MODULES = ("arithmetic", "division", "comparison", "conversion", "shortening", "minifloats")
NEWER = re.compile(
    r"f32x2|^(add|sub|fma).*f32\.b?f16|\.rs\.|\.r[nz]\..*satfinite.*tf32|e2m1|e2m3|e3m2|ue8m0|s2f6"
    r"|e\dm\dx2\.bf16x2|[su]8\.bf16|bf16\.[su]8"
)


@cache
def form(spelling, sources):
    instruction = Instruction(spelling, sources == 3)
    edges = 841 if ALL else 46 if instruction.opcode in ("set", "setp", "slct", "cvt") else 256
    columns = rows_for(instruction.opcode, instruction.result, tuple(instruction.inputs), edges)
    expected = list(zip(*map(instruction, *columns), strict=True))
    outputs = " ".join(
        f"{name}:{harness_kind(kind)}" for name, kind in zip("de", instruction.outputs, strict=False)
    )
    return Form(
        f"{spelling} {'|'.join('de'[: len(expected)])}, {', '.join('abc'[: len(columns)])}",
        f"{outputs} = {' '.join(map(harness_kind, instruction.inputs))}",
        [np.array(column, np.uint64) for column in columns],
        [np.array(column, np.uint64) for column in expected],
        exact if {"NaN", "relu", "copysign", "slct"} & set(spelling.split(".")) else any_nan,
    )


def mode_of(spelling):
    words = spelling.split(".")
    return "ftz" in words, next((word for word in words if word in ("rz", "rm", "rp")), "")


def is_in_share(number, module, spelling):
    is_shared_out = module in ("comparison", "conversion") and not ALL
    return not is_shared_out or zlib.crc32(spelling.encode()) % len(TARGETS) == number


def is_newer_than_sm_90(spelling, sources):
    return bool(NEWER.search(spelling)) or (sources == 3 and spelling.startswith(("min", "max")))


@pytest.mark.parametrize("module", MODULES)
def test_forms(target, target_number, module):
    chosen = [each for each in declared(module) if is_in_share(target_number, module, each[0])]
    chosen.sort(key=lambda each: mode_of(each[0]))  # so that most kernels have one mode, as real ones do
    for sm, is_newer in (("sm_90", False), ("sm_100a", True)):  # apart, so that more cards run the first
        if forms := [form(*each) for each in chosen if is_newer_than_sm_90(*each) == is_newer]:
            check(forms_case(forms, 16 if ALL else 2, sm=sm), target)
