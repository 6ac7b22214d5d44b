"""Integer arithmetic."""

from ...ir import I1, I32, I64, Const, Intrinsic, Value, int_type
from ..forms import Modifiers, instruction
from ..lowering import Lowering

INTEGERS = ".u16 .u32 .u64 .s16 .s32 .s64"
SIGNED = ".s16 .s32 .s64"
WORDS = ".u32 .s32"
HALVES = ".lo .hi"
_PACKED = ".u16x2 .s16x2"


def difference(b: Lowering, x: Value, y: Value, signed: bool) -> Value:
    """|x - y|, which always fits in the type if that is taken as unsigned."""
    kind = "s" if signed else "u"
    return b.sub(b.extreme(f"{kind}max", x, y), b.extreme(f"{kind}min", x, y))


def product(b: Lowering, x: Value, y: Value, half: str, signed: bool) -> Value:
    """The "lo" or "hi" half of x * y, or else all of it."""
    if half == "lo":
        return b.mul(x, y)
    wide = int_type(2 * x.type.bits)
    whole = b.mul(b.resize(x, wide, signed), b.resize(y, wide, signed))
    return b.resize(b.lshr(whole, x.type.bits), x.type) if half else whole


def _sum(b: Lowering, opcode: str, x: Value, y: Value, saturating: str) -> Value:
    if saturating:
        return b.intrinsic(Intrinsic(f"llvm.s{opcode}.sat"), x.type, x, y)
    return b.binary(opcode, x, y)


@instruction("add|sub.sat.type d, a, b", type=".s32")
@instruction("add.type d, a, b", type=_PACKED)
@instruction("add|sub.type d, a, b", type=INTEGERS)
def add(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    return _sum(b, m.opcode, x, y, m.sat)


@instruction("mul.wide.type d:wide, a, b", type=".u16 .u32 .s16 .s32")
@instruction("mul.half.type d, a, b", half=HALVES, type=INTEGERS)
def multiply(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    return product(b, x, y, m.half, m.type.signed)


@instruction("mad.half.sat.type d, a, b, c", half=".hi", type=".s32")
@instruction("mad.wide.type d:wide, a, b, c:wide", type=".u16 .u32 .s16 .s32")
@instruction("mad.half.type d, a, b, c", half=HALVES, type=INTEGERS)
def multiply_add(b: Lowering, m: Modifiers, x: Value, y: Value, z: Value) -> Value:
    return _sum(b, "add", product(b, x, y, m.half, m.type.signed), z, m.sat)


@instruction("mad24.half.sat.type d, a, b, c", half=".hi", type=".s32")
@instruction("mad24.half.type d, a, b, c", half=HALVES, type=WORDS)
@instruction("mul24.half.type d, a, b", half=HALVES, type=WORDS)
def multiply_24(b: Lowering, m: Modifiers, x: Value, y: Value, z: Value | None = None) -> Value:
    signed = m.type.signed
    x, y = (b.ashr(b.shl(each, 8), 8) if signed else b.and_(each, 0xFFFFFF) for each in (x, y))
    if m.half == "lo":
        result = b.mul(x, y)
    else:
        result = b.resize(b.lshr(b.mul(b.resize(x, I64, signed), b.resize(y, I64, signed)), 16), I32)
    return result if z is None else _sum(b, "add", result, z, m.sat)


@instruction("sad.type d, a, b, c", type=INTEGERS)
def add_difference(b: Lowering, m: Modifiers, x: Value, y: Value, z: Value) -> Value:
    return b.add(difference(b, x, y, m.type.signed), z)


@instruction("div|rem.type d, a, b", type=INTEGERS)
def divide(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    if isinstance(y, Const) and y.signed not in (0, -1):
        return b.binary(m.type.kind + m.opcode, x, y)
    # PTX gives some value for x / 0 and wraps MIN / -1; in LLVM both are undefined.
    if not m.type.signed:
        return b.binary(f"u{m.opcode}", x, b.extreme("umax", y, 1))
    result = b.binary(f"u{m.opcode}", absolute(b, m, x), b.extreme("umax", absolute(b, m, y), 1))
    sign = b.ashr(b.xor(x, y) if m.opcode == "div" else x, m.type.bits - 1)
    return b.sub(b.xor(result, sign), sign)


@instruction("neg.type d, a", type=SIGNED)
def negate(b: Lowering, m: Modifiers, x: Value) -> Value:
    return b.sub(0, x)


@instruction("abs.type d, a", type=SIGNED)
def absolute(b: Lowering, m: Modifiers, x: Value) -> Value:
    return b.intrinsic(Intrinsic("llvm.abs"), x.type, x, Const(I1, 0))


@instruction("min|max.relu.type d, a, b", type=".s32 .s16x2")
@instruction("min|max.type d, a, b", type=f"{INTEGERS} {_PACKED}")
def minimum_or_maximum(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    result = b.extreme(("s" if m.type.signed else "u") + m.opcode, x, y)
    return b.extreme("smax", result, 0) if m.relu else result
