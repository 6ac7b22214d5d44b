"""Recognises `x - x / d * d`, whose range the ranges of its two sides do not show.

Compilers write a division by a constant as a multiplication and shifts, so that is recognised too.
"""

from ..ir import Const, Op, Value
from .ranges import Ranges


def remainder_range(x: Value, multiple: Value, ranges: Ranges) -> tuple[int, int] | None:
    """The bounds of `x - multiple`, if it is a remainder."""
    if type(multiple) is not Op or multiple.opcode not in ("and", "mul", "shl"):
        return None
    (low, high, _), (quotient, factor) = ranges[x], multiple.args
    if low < 0:
        return None
    if multiple.opcode == "and":
        masks = quotient is x and type(factor) is Const and factor.signed < 0
        return (0, min(high, ~ranges[factor][0])) if masks else None
    if type(factor) is not Const:
        if multiple.opcode == "mul" and (_divides(quotient, x, factor) or _divides(factor, x, quotient)):
            return 0, high
        return None
    divisor = factor.bits if multiple.opcode == "mul" else 1 << min(factor.bits, 128)
    if multiple.opcode == "mul" and _divides(quotient, x, factor):
        return 0, min(high, divisor - 1)
    scale, shift = _as_scaled(quotient, x)
    excess = scale * divisor - (1 << shift)
    return (0, min(high, divisor - 1)) if excess >= 0 and excess * high < 1 << shift else None


def _divides(quotient: Value, x: Value, divisor: Value) -> bool:
    if not (type(quotient) is Op and quotient.opcode == "udiv" and quotient.args[0] is x):
        return False
    actual = quotient.args[1]
    if type(divisor) is Const:
        return type(actual) is Const and divisor.bits == actual.bits
    if type(actual) is Op and actual.name == "llvm.umax":
        return actual.args[0] is divisor  # a guarded divisor is no smaller
    return actual is divisor


def _as_scaled(value: Value, x: Value) -> tuple[int, int]:
    """`(scale, shift)` if `value` is `x * scale >> shift`; else a scale of zero."""
    shift, scale = 0, 1
    for _ in range(6):
        if value is x:
            return scale, shift
        if type(value) is not Op:
            break
        constant = value.args[-1] if value.args else None
        if value.opcode == "lshr" and type(constant) is Const and scale == 1:
            shift += constant.bits
        elif value.opcode == "mul" and type(constant) is Const and value.attr == "nuw nsw" and scale == 1:
            scale = constant.bits
        elif not (value.opcode == "zext" or (value.opcode == "trunc" and value.attr == "nuw")):
            break
        value = value.args[0]
    return 0, 0
