"""div, rcp and sqrt, correctly rounded.

LLVM's sequences round to nearest only. For the other roundings, an fma gives the exact sign of that
result's error, and the result steps to its neighbour if the error is on the wrong side.
"""

from functools import partial

from ....ir import F32, F64, I1, I32, NEAREST, Const, Intrinsic, Value, record_type
from ...forms import Modifiers, instruction
from ...lowering import Lowering
from .numbers import ROUNDINGS, call, compare, flushes, is_negative, liberties, need, negate, number, operate
from .roots import root_and_reciprocal, single_root

_FREXP, _DIV_SCALE = Intrinsic("llvm.frexp"), Intrinsic("llvm.amdgcn.div.scale")


def split(b: Lowering, x: Value) -> tuple[Value, Value]:
    """A fraction of magnitude in [0.5, 1), and a power of two. Zero and infinity are their own fraction."""
    pair = b.intrinsic(_FREXP, record_type(x.type, I32), x, mode=need(x.type, None, False))
    return b.field(pair, 0), b.field(pair, 1)


def _rescale(b: Lowering, x: Value, exponent: Value) -> Value:
    return call(b, "ldexp", x, exponent, mode=need(x.type, None, False))


def _step(b: Lowering, rounding: str, nearest: Value, residual: Value) -> Value:
    """`residual` is positive if the true magnitude is greater, and zero or NaN if `nearest` is exact."""
    bits = b.as_int(nearest)
    inward = b.sub(bits, b.resize(compare(b, "olt", residual, 0), bits.type))
    if rounding == "rz":
        return b.bitcast(inward, nearest.type)
    outward = b.add(bits, b.resize(compare(b, "ogt", residual, 0), bits.type))
    choices = (outward, inward) if rounding == "rm" else (inward, outward)
    return b.bitcast(b.select(is_negative(b, nearest), *choices), nearest.type)


def _nearest_f64_quotient(b: Lowering, x: Value, y: Value) -> Value:
    """LLVM's sequence with three more steps. Without them, two kinds of quotient can be one ulp off."""
    mode, one = need(F64, NEAREST, False), number(F64, 1)
    if y in b.reciprocals and isinstance(x, Const) and x.bits == one.bits:
        return b.reciprocals[y]
    if isinstance(y, Const) and (isinstance(x, Const) or y.bits % (1 << 52) == 0):
        return operate(b, "fdiv", x, y, mode)  # folded, or made a product
    fma = partial(call, b, "fma", mode=mode)
    scaled_y, scaled_x = (
        b.intrinsic(_DIV_SCALE, record_type(F64, I1), x, y, Const(I1, which), mode=mode) for which in (0, 1)
    )
    top, bottom = b.field(scaled_x, 0), b.field(scaled_y, 0)
    minus_bottom = negate(b, bottom)
    inverse = call(b, "amdgcn.rcp", bottom, mode=mode)
    inverse = fma(inverse, fma(minus_bottom, inverse, one), inverse)
    # Newton's method comes from below, and would stop at the tie under 1 / (1 - 2^-53). A bias lifts it over.
    inverse = fma(inverse, operate(b, "fadd", fma(minus_bottom, inverse, one), 2.0**-84, mode), inverse)
    quotient = operate(b, "fmul", top, inverse, mode)
    # A tie between two denormals is seen as one only if the last step starts from the exact quotient.
    quotient = fma(fma(minus_bottom, quotient, top), inverse, quotient)
    residual = fma(minus_bottom, quotient, top)
    quotient = call(b, "amdgcn.div.fmas", residual, inverse, quotient, b.field(scaled_x, 1), mode=mode)
    return call(b, "amdgcn.div.fixup", quotient, y, x, mode=mode)


def _directed_quotient(b: Lowering, rounding: str, x: Value, y: Value) -> Value:
    mode = need(x.type, NEAREST, False)
    quotient = operate(b, "fdiv", x, y, mode)
    # With everything scaled to near 1, the residual can neither overflow nor vanish.
    (top, top_exponent), (bottom, bottom_exponent) = (split(b, call(b, "fabs", z)) for z in (x, y))
    scaled = _rescale(b, call(b, "fabs", quotient), b.sub(bottom_exponent, top_exponent))
    return _step(b, rounding, quotient, call(b, "fma", negate(b, scaled), bottom, top))


def _directed_root(b: Lowering, rounding: str, x: Value) -> Value:
    root = call(b, "sqrt", x, mode=need(x.type, NEAREST, False))
    fraction, exponent = split(b, root)
    scaled = _rescale(b, x, b.mul(exponent, -2))
    return _step(b, rounding, root, call(b, "fma", negate(b, fraction), fraction, scaled))


@instruction("div.rnd{.ftz}.type d, a, b", rnd=ROUNDINGS, type=".f32")
@instruction("div.rnd.type d, a, b", rnd=ROUNDINGS, type=".f64")
@instruction("rcp|sqrt.rnd{.ftz}.type d, a", rnd=ROUNDINGS, type=".f32")
@instruction("rcp|sqrt.rnd.type d, a", rnd=ROUNDINGS, type=".f64")
@instruction("rcp.rnd.ftz.type d, a", rnd=ROUNDINGS, type=".f64")  # ptxas takes this .ftz, and ignores it
def correctly_rounded(b: Lowering, m: Modifiers, *operands: Value) -> Value:
    type = m.type.ir
    ftz = type is F32 and flushes(b, m, type)
    if m.opcode == "rcp":
        operands = (number(type, 1), *operands)
    if m.rnd == "rn":
        mode = need(type, NEAREST, ftz)
        flags = liberties(b, type, rounded=True)
        if m.opcode == "sqrt" and type is F64:
            root, b.reciprocals[root] = root_and_reciprocal(b, *operands)
            return root
        if m.opcode == "sqrt":
            return single_root(b, operands[0], ftz)
        if type is F64:
            return _nearest_f64_quotient(b, *operands)
        return operate(b, "fdiv", operands[0], operands[1], mode, flags)
    if ftz:
        operands = tuple(b.flush(x) for x in operands)
    if m.opcode == "sqrt":
        return _directed_root(b, m.rnd, *operands)
    quotient = _directed_quotient(b, m.rnd, *operands)
    return b.flush(quotient) if ftz else quotient
