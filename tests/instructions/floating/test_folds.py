"""Float instructions that LLVM may get wrong when it folds them together."""

import numpy as np

from tests.harness import Form, check, forms_case, ptxas_errors
from tests.instructions.chains import CHAINS_IN_A_CASE
from tests.instructions.floating.chains import chains_case

FRACTION = ".reg .f32 x; cvt.rmi.f32.f32 x, {0}; sub.rn.f32 x, {0}, x; min.f32 d, x, 0f3F7FFFFF;"


def test_the_fraction_of_infinity(target):
    a, expected = np.array([[np.inf, -np.inf, 1.25], [1 - 2**-24, 1 - 2**-24, 0.25]], "f4")
    texts = [
        ".reg .f32 y; max.f32 y, a, 0fFF800000;" + FRACTION.format("y"),
        FRACTION.format("a") + ".reg .pred p; setp.nan.f32 p, a, 0f00000000; selp.f32 d, a, d, p;",
    ]
    check(forms_case([Form(text, "f32 = f32", [a], [expected]) for text in texts]), target)


def test_a_clamp_from_plus_zero_to_minus_zero(target):
    a, expected = np.float32([1, -1, 0]), np.float32([[-0.0] * 3, [-0.0, -1, -0.0]])
    text = "add.rn.f32 d, a, a; max.f32 d, d, 0f00000000; min.f32 d, d, 0f80000000; min.f32 e, a, 0f80000000;"
    check(forms_case([Form(text, "d:f32 e:f32 = f32", [a], list(expected))]), target)


def test_a_pair_whose_upper_half_is_minus_zero(target):
    a = np.float16([[0.25, -1], [-2, -0.0]])
    text = ".reg .b16 low; mov.b32 {low, _}, a; mov.b32 d, {low, 0x8000}; max.f16x2 d, d, a;"
    check(forms_case([Form(text, "f16x2 = f16x2", [a], [np.float16([[0.25, -0.0], [-2, -0.0]])])]), target)


def test_a_hidden_zero_less_zero(target):
    text = """.reg .b32 x; .reg .b16 zero, floor; add.rn.ftz.f16x2 e, a, a;
        and.b32 x, a, 0x8000; mov.b32 {_, zero}, x;
        cvt.rmi.f16.f16 floor, zero; sub.rn.f16 d, zero, floor; mov.b16 floor, 0x3BFF; min.f16 d, d, floor;"""
    expected = [np.float16([0, 0]), [0, 0x4000C000]]
    check(forms_case([Form(text, "d:f16 e:u32 = u32", [[1, 0x3C00BC00]], expected, literals="")]), target)


def test_random_chains(target, target_number):
    for batch in range(3 * target_number, 3 * target_number + 3):
        check(chains_case(batch * CHAINS_IN_A_CASE, immediates=4 * (batch % 3 == 0)), target)


def test_ptxas_takes_the_chains():
    assert ptxas_errors(chains_case(0).ptx) == ""
