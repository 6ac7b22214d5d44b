"""add, sub, mul, fma, signs, min and max, on every floating-point type."""

from functools import partial

from ....diagnostics import error
from ....ir import BF16, F32, NEAREST, Const, Value
from ...forms import Modifiers, instruction
from ...lowering import Lowering
from .conversion import to_f32
from .numbers import (
    ROUNDING,
    ROUNDINGS,
    call,
    canonical_nan,
    compare,
    each,
    flush_by_mode,
    flushes,
    input_need,
    is_constant_beyond,
    is_nan,
    liberties,
    may_be_denormal,
    need,
    negate,
    operate,
    rectify,
    saturate,
    unflushed,
)
from .truncated import add_to_bits, last_kept_bit, to_bf16, upper_half, widen

_HALVES, _BFLOATS = ".f16 .f16x2", ".bf16 .bf16x2"
_ABSORBS_DENORMALS = 27  # the exponent field of 2^-100: no f32 denormal moves it, and no sum with it is one
_UNITS, _ZEROS = (0x3F800000, 0xBF800000), (0, 0x80000000)
_OUT_OF_BOUNDS_NAN = 0x7FF7  # what a tensor copy fills with, in f16 and bf16 alike


@instruction("add|sub|mul{.rnd}{.ftz}{.sat}.type d, a, b", rnd=ROUNDINGS, type=".f32")
@instruction("add|sub|mul{.rnd}{.ftz}.type d, a, b", rnd=ROUNDINGS, type=".f32x2")
@instruction("add|sub|mul{.rnd}.type d, a, b", rnd=ROUNDINGS, type=".f64")
@instruction("add|sub|mul{.rnd}{.ftz}{.sat}.type d, a, b", rnd=".rn", type=_HALVES)
@instruction("add|sub{.rnd}{.sat}.type.atype d, a:atype, c", rnd=ROUNDINGS, type=".f32", atype=".f16 .bf16")
def arithmetic(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    type, rounding = y.type, ROUNDING[m.rnd]
    if m.atype:
        x = to_f32(b, x)
    flush = flushes(b, m, type)
    x, y = unflushed(x, flush), unflushed(y, flush)
    absorbs = (
        m.opcode != "mul"
        and type is F32
        and rounding == NEAREST
        and (is_constant_beyond(x, _ABSORBS_DENORMALS) or is_constant_beyond(y, _ABSORBS_DENORMALS))
    )
    mode = need(type, rounding, None if absorbs else flush)
    result = operate(b, f"f{m.opcode}", x, y, mode, liberties(b, type, m.rnd, m.sat))
    return saturate(b, result, flush) if m.sat else result


@instruction("add|sub|mul{.rnd}.type d, a, b", rnd=".rn", type=_BFLOATS)
def bfloat_arithmetic(b: Lowering, m: Modifiers, *operands: Value) -> Value:
    # f32 has more than twice the digits of bf16, so rounding to it first cannot change the result.
    def element(x: Value, y: Value) -> Value:
        mode = need(F32, NEAREST, False)
        return to_bf16(
            b, operate(b, f"f{m.opcode}", widen(b, x), widen(b, y), mode, liberties(b, BF16, m.rnd))
        )

    return each(b, element, *operands)


def _bfloat_fma(b: Lowering, rounding: str, *operands: Value) -> Value:
    x, y, z = (widen(b, operand) for operand in operands)
    mode = need(F32, ROUNDING[rounding], False)
    total = call(b, "fma", x, y, z, mode=mode)
    # Before sm_90, this is how CUDA's headers add and multiply.
    is_one_step = any(
        isinstance(value, Const) and value.bits in trivial
        for value, trivial in ((x, _UNITS), (y, _UNITS), (z, _ZEROS))
    )
    if is_one_step or rounding != "rn":
        return to_bf16(b, total, rounding)
    # Rounding `total` again is wrong only if it is a tie of bf16. There `lost` is exact, and decides.
    lost = operate(b, "fadd", call(b, "fma", x, y, negate(b, total), mode=mode), z, mode)
    same_sign = b.lshr(b.not_(b.xor(b.as_int(lost), b.as_int(total))), 31)
    away = b.select(compare(b, "one", lost, 0, mode), same_sign, last_kept_bit(b, total, 16))
    return upper_half(b, add_to_bits(b, total, b.add(away, 0x7FFF)))


def _zero_if_out_of_bounds(b: Lowering, result: Value, x: Value, y: Value) -> Value:
    marked = [b.icmp("eq", b.and_(b.as_int(factor), 0x7FFF), _OUT_OF_BOUNDS_NAN) for factor in (x, y)]
    return b.select(b.or_(*marked), 0, result)


@instruction("fma|mad.rnd{.ftz}{.sat}.type d, a, b, c", rnd=ROUNDINGS, type=".f32")
@instruction("fma|mad.rnd.type d, a, b, c", rnd=ROUNDINGS, type=".f64")
@instruction("fma.rnd{.ftz}.type d, a, b, c", rnd=ROUNDINGS, type=".f32x2")
@instruction("fma.rnd{.ftz}{.sat}.type d, a, b, c", rnd=".rn", type=_HALVES)
@instruction("fma.rnd{.ftz}.relu.type d, a, b, c", rnd=".rn", type=_HALVES)
@instruction("fma.rnd.oob{.sat}.type d, a, b, c", rnd=".rn", type=_HALVES)
@instruction("fma.rnd.oob.relu.type d, a, b, c", rnd=".rn", type=_HALVES)
@instruction("fma.rnd{.oob}{.relu}.type d, a, b, c", rnd=ROUNDINGS, type=_BFLOATS)
@instruction(
    "fma.rnd{.sat}.type.atype d, a:atype, b:atype, c", rnd=ROUNDINGS, type=".f32", atype=".f16 .bf16"
)
@instruction("mad{.ftz}{.sat}.type d, a, b, c", type=".f32")
def fused(b: Lowering, m: Modifiers, x: Value, y: Value, z: Value) -> Value:
    type = z.type
    if not m.rnd and b.file.sm >= 20 and b.file.version >= (3, 2):
        raise error("'mad' needs a rounding modifier from PTX ISA 3.2 on")
    if m.atype:
        x, y = to_f32(b, x), to_f32(b, y)
    flush = flushes(b, m, type)
    if type.scalar is BF16:
        result = each(b, partial(_bfloat_fma, b, m.rnd), x, y, z)
    else:
        flags = liberties(b, type, m.rnd, m.sat or m.relu or m.oob)
        x, y, z = (unflushed(operand, flush) for operand in (x, y, z))
        result = call(b, "fma", x, y, z, mode=need(type, ROUNDING[m.rnd], flush), flags=flags)
    if m.relu:
        result = each(b, partial(rectify, b), result)
    if m.oob:
        result = each(b, partial(_zero_if_out_of_bounds, b), result, x, y)
    return saturate(b, result, flush) if m.sat else result


@instruction("abs|neg{.ftz}.type d, a", type=f".f32 {_HALVES}")
@instruction("abs|neg.type d, a", type=f".f64 {_BFLOATS}")
def change_sign(b: Lowering, m: Modifiers, x: Value) -> Value:
    flush = flushes(b, m, x.type)
    x = unflushed(x, flush)
    result = negate(b, x) if m.opcode == "neg" else call(b, "fabs", x)
    return flush_by_mode(b, result) if flush and may_be_denormal(x) else result


@instruction("copysign.type d, a, b", type=".f32 .f64")
def copy_sign(b: Lowering, m: Modifiers, sign: Value, magnitude: Value) -> Value:
    return call(b, "copysign", magnitude, sign)


def _extreme(b: Lowering, m: Modifiers, *operands: Value) -> Value:
    type = operands[0].type
    flush, flags = flushes(b, m, type), liberties(b, type, True, m.NaN or m.xorsign)
    values = [unflushed(widen(b, x), flush) for x in operands]
    mode = input_need(flush, *values)
    if m.abs:
        values = [call(b, "fabs", x) for x in values]
    result = values[0]
    for x in values[1:]:
        result = call(b, f"{m.opcode}imumnum", result, x, mode=mode, flags=flags)
    if m.NaN:
        unordered = compare(b, "uno", values[0], values[1])
        if len(values) == 3:
            unordered = b.or_(unordered, is_nan(b, values[2]))
        result = b.select(unordered, canonical_nan(result.type), result)
    if m.xorsign:
        sign = b.bitcast(b.xor(*(b.as_int(widen(b, x)) for x in operands)), result.type)
        result = b.select(is_nan(b, result), result, call(b, "copysign", result, sign))
    return upper_half(b, result) if type is BF16 else result


def _sign_pair(m: Modifiers) -> bool:
    return bool(m.xorsign) == bool(m.abs)


@instruction("min|max{.ftz}{.NaN}{.xorsign}{.abs}.type d, a, b", type=f".f32 {_HALVES}", valid=_sign_pair)
@instruction("min|max{.NaN}{.xorsign}{.abs}.type d, a, b", type=_BFLOATS, valid=_sign_pair)
@instruction("min|max{.ftz}{.NaN}{.abs}.type d, a, b, c", type=".f32")
@instruction("min|max.type d, a, b", type=".f64")
def extreme(b: Lowering, m: Modifiers, *operands: Value) -> Value:
    if m.NaN or m.xorsign or m.type.ir.scalar is BF16:
        return each(b, partial(_extreme, b, m), *operands)
    return _extreme(b, m, *operands)
