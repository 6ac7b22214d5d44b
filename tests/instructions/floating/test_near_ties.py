"""div, rcp and sqrt where the true result is as near to a tie as it can be. Random operands never are.

A tie is an odd number of one more bit than the format has. The hardware's first guess is perturbed, and each
operand comes at many scales, so that each meets many guesses.
"""

import math
import random
from functools import cache

import numpy as np
import pytest

from tests.harness import Form, check, compile_case, edge_values, forms_case
from tests.harness.run import check_code
from tests.tools import run

TYPES = {"f32": np.float32, "f64": np.float64}


def near_tie_squares(digits, reach=64):
    """Every number within `reach` of the square of a tie."""
    for offset in range(1 - reach, reach, 8):  # an odd square is 1 modulo 8
        for dropped in (digits + 1, digits + 2):
            root = 1
            for bit in range(3, dropped):  # Hensel's lifting
                root += ((root * root - offset) >> bit & 1) << bit - 1
            for tie in {
                sign * root % (1 << dropped - 1) + top for sign in (1, -1) for top in (0, 1 << digits)
            }:
                square = tie * tie - offset
                if tie.bit_length() == digits + 1 and square.bit_length() == digits + dropped:
                    yield math.ldexp(square, -2 * digits)


def near_tie_divisors(digits):
    """Every number whose product with a tie is within 10 of a power of two."""
    products = [4**digits + offset for offset in range(-10, 11) if offset]
    for product, line in zip(products, run(["factor", *map(str, products)]).splitlines(), strict=True):
        divisors = {1}
        for prime in map(int, line.split()[1:]):
            divisors |= {divisor * prime for divisor in divisors}
        for divisor in sorted(divisors):
            if divisor.bit_length() == digits and product // divisor % 2:
                yield math.ldexp(divisor, 1 - digits)


def near_tie_quotients(digits):
    """Some pairs whose first is within 3 of the product of the second and a tie."""
    rng, top = random.Random(digits), 1 << digits
    for divisor in [*range(top - 63, top, 2), *(rng.randrange(top // 2 + 1, top, 2) for _ in range(96))]:
        for offset in (-3, -1, 1, 3):
            tie = offset * pow(divisor, -1, top) % top + top
            dividend = (tie * divisor - offset) // top
            if dividend < top or dividend % 2 == 0:
                yield dividend / top, divisor / top


def at_many_scales(type, numbers):
    return np.concatenate(
        [np.array(numbers, TYPES[type]) * TYPES[type](4.0**power) for power in range(-8, 8)]
    )


ROOT_AND_RECIPROCAL = "sqrt.rn.f64 d, a; rcp.rn.f64 e, d; div.rn.f64 f, 1.0, d;"


@np.errstate(all="ignore")
def root_and_reciprocal(x):
    root = np.sqrt(x)
    return Form(ROOT_AND_RECIPROCAL, "d:f64 e:f64 f:f64 = f64", [x], [root, 1 / root, 1 / root])


@cache
def near_ties(type, modifiers):
    digits = np.finfo(TYPES[type]).nmant + 1
    squares = at_many_scales(type, list(near_tie_squares(digits)))
    divisors = at_many_scales(type, list(near_tie_divisors(digits)))
    x, y = (at_many_scales(type, column) for column in zip(*near_tie_quotients(digits), strict=True))
    forms = [
        Form(f"sqrt{modifiers}.{type}", f"{type} = {type}", [squares], [np.sqrt(squares)]),
        Form(f"rcp{modifiers}.{type}", f"{type} = {type}", [divisors], [1 / divisors]),
        Form(f"div{modifiers}.{type}", f"{type} = {type} {type}", [x, y], [x / y]),
    ]
    if type == "f64":
        around = (divisors * divisors).view(np.int64)[:, None] + np.arange(-2, 3)
        forms.append(root_and_reciprocal(np.concatenate([squares, around.ravel().view(np.float64)])))
    return forms_case(forms)


@pytest.mark.parametrize("type, modifiers", [("f32", ".rn"), ("f32", ".rn.ftz"), ("f64", ".rn")])
def test_any_guess_within_the_bound_rounds_correctly(arch, type, modifiers):
    case = near_ties(type, modifiers)
    for seed in (None, *range(4)):
        check_code(case, compile_case(case, arch).code, f"{arch}, with seed {seed}", perturb=seed)


def test_the_reciprocal_of_a_root_over_the_whole_range(target):
    """Whole waves of ordinary operands take another path than waves with one that is tiny or special."""
    scaled = [np.ldexp(list(near_tie_squares(53, 128)), power) for power in (-1074, -1040, -1022, -970)]
    ladder = np.ldexp(np.random.default_rng(0).uniform(1, 2, 2098), np.arange(-1074, 1024))
    x = np.concatenate([ladder, *scaled, edge_values("f64")])
    check(
        forms_case([root_and_reciprocal(x), root_and_reciprocal(np.random.default_rng(0).permutation(x))]),
        target,
    )


def test_a_flushing_root_beside_an_operation_that_keeps_denormals(target):
    x = np.random.default_rng(0).integers(1 << 23, 100 << 23, 4096).astype("u4").view("f4")
    x = np.concatenate([x, np.ldexp(np.float32(list(near_tie_squares(24))), -126)])
    form = Form("sqrt.rn.ftz.f32 d, a; add.rn.f32 e, a, a;", "d:f32 e:f32 = f32", [x], [np.sqrt(x), x + x])
    check(forms_case([form]), target)
