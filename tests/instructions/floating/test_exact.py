"""Every exact floating-point form against MPFR, bit for bit.

Most spellings of set, setp and cvt differ only in details, so each of those runs on one target of the five.
With PTX2AMD_TEST_ALL=1 every spelling runs on every target, with more rows and more immediates.
"""

import os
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


def runs_on(target, module, spelling):
    if ALL or target not in TARGETS or module not in ("comparison", "conversion"):
        return True
    return target == TARGETS[zlib.crc32(spelling.encode()) % len(TARGETS)]


@pytest.mark.parametrize("module", MODULES)
def test_forms(target, module):
    chosen = [each for each in declared(module) if runs_on(target, module, each[0])]
    chosen.sort(key=lambda each: mode_of(each[0]))  # so that most kernels have one mode, as real ones do
    check(forms_case([form(*each) for each in chosen], 16 if ALL else 2, sm="sm_100a"), target)
