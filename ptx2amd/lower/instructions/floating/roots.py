"""Square roots, rounded to nearest. An f64 root comes with its reciprocal, which costs three more steps.

LLVM's own sequences can be one ulp off: in f64 near a tie, and in f32 where a function both keeps and flushes
denormals. These could go wrong only very near a tie. Such operands are few, and test_near_ties.py runs them.
"""

from functools import partial

from ....builder import Builder
from ....ir import F32, F64, I32, NEAREST, Const, Value
from ...lanes import in_any_lane
from .numbers import call, compare, need, negate, number, operate

_MODE = need(F64, NEAREST, False)
_ONE = number(F64, 1)
_LEAST_ROOT = 2.0**-383  # far above those whose residual would underflow
_LIFT = 128  # this power of two takes every root above that
# Newton's method comes from below, and would stop at a tie. Twice this bias would pass another.
_BIAS = 2.0**-106 + 2.0**-116


def _fma(b: Builder, x: Value, y: Value, z: Value) -> Value:
    return call(b, "fma", x, y, z, mode=_MODE)


def estimate_inverse_root(b: Builder, x: Value) -> tuple[Value, Value]:
    """The hardware's guess at 1 / sqrt(x), and one good to an ulp, which is a NaN for zero and infinity."""
    guess = call(b, "amdgcn.rsq", x, mode=_MODE)
    # One third-order step: with e = 1 - x * guess^2, the answer is guess * (1 + e/2 + 3e^2/8).
    e = _fma(b, operate(b, "fmul", x, guess, _MODE), negate(b, guess), _ONE)
    series = _fma(b, e, number(F64, 0.375), number(F64, 0.5))
    return guess, _fma(b, operate(b, "fmul", guess, e, _MODE), series, guess)


def _round_both(b: Builder, x: Value, estimate: Value) -> list[Value]:
    near = operate(b, "fmul", x, estimate, _MODE)
    root = _fma(b, _fma(b, negate(b, near), near, x), operate(b, "fmul", estimate, 0.5, _MODE), near)
    error = operate(b, "fadd", _fma(b, negate(b, root), estimate, _ONE), _BIAS, _MODE)
    return [root, _fma(b, error, estimate, estimate)]


def _for_any_operand(b: Builder, x: Value) -> list[Value]:
    lift = b.select(compare(b, "olt", x, 1), Const(I32, _LIFT), 0)
    x = call(b, "ldexp", x, b.shl(lift, 1), mode=_MODE)
    guess, estimate = estimate_inverse_root(b, x)
    root, inverse = _round_both(b, x, estimate)
    # The guess is exact for zero, infinity and NaN, and there the fixup gives its operands' quotient.
    return [
        call(b, "amdgcn.div.fixup", call(b, "ldexp", value, power, mode=_MODE), *operands, mode=_MODE)
        for value, power, operands in ((root, b.sub(0, lift), (guess, _ONE)), (inverse, lift, (_ONE, guess)))
    ]


def single_root(b: Builder, x: Value, flush: bool) -> Value:
    """A small operand is scaled so far that no later step cares about denormals."""
    mode, half = need(F32, NEAREST), number(F32, 0.5)
    fma, is_small = partial(call, b, "fma", mode=mode), compare(b, "olt", x, 2.0**-32)
    x = operate(
        b, "fmul", x, b.select(is_small, number(F32, 2.0**64), number(F32, 1)), need(F32, None, flush)
    )
    guess = call(b, "amdgcn.rsq", x)
    near, slope = operate(b, "fmul", x, guess, mode), operate(b, "fmul", guess, half, None)
    error = fma(negate(b, slope), near, half)
    near, slope = fma(near, error, near), fma(slope, error, slope)
    root = fma(fma(negate(b, near), near, x), slope, near)
    root = operate(b, "fmul", root, b.select(is_small, number(F32, 2.0**-32), number(F32, 1)), None)
    return call(b, "amdgcn.div.fixup", root, guess, number(F32, 1))


def root_and_reciprocal(b: Builder, x: Value) -> list[Value]:
    """Scaling and special cases are half as much again, so only a wave that needs them runs them."""
    usual = _round_both(b, x, estimate_inverse_root(b, x)[1])
    is_unusual = compare(b, "ult", usual[0], _LEAST_ROOT)
    return b.either(in_any_lane(b, is_unusual), lambda: _for_any_operand(b, x), lambda: usual)
