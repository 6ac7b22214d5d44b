"""cvt between integer types."""

from ...builder import Builder
from ...ir import I32, Value
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from ..types import PtxType

INTEGERS = ".u8 .u16 .u32 .u64 .s8 .s16 .s32 .s64"


def _limits(bits: int, signed: bool) -> tuple[int, int]:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)


def clamp(b: Builder, x: Value, signed: bool, type: PtxType) -> Value:
    """The value of `type` that is nearest to the integer `x`."""
    (least, most), (low, high) = _limits(x.type.bits, signed), _limits(type.bits, type.signed)
    if low > least:
        x = b.extreme("smax", x, low)
    if high < most:
        x = b.extreme("smin" if signed else "umin", x, high)
    return b.resize(x, type.ir, signed)


def _can_saturate(m: Modifiers) -> bool:
    (least, most), (low, high) = (_limits(type.bits, type.signed) for type in (m.atype, m.dtype))
    return not m.sat or low > least or high < most


@instruction("cvt{.sat}.dtype.atype d:dtype+, a:atype+", dtype=INTEGERS, atype=INTEGERS, valid=_can_saturate)
def convert_integer(b: Lowering, m: Modifiers, x: Value) -> Value:
    return clamp(b, x, m.atype.signed, m.dtype) if m.sat else b.resize(x, m.dtype.ir, m.atype.signed)


@instruction("cvt.pack.sat.dtype.s32 d:u32, a, b", dtype=".u16 .s16")
@instruction("cvt.pack.sat.dtype.s32.b32 d:u32, a:s32, b:s32, c", dtype=".u2 .s2 .u4 .s4 .u8 .s8")
def pack_saturated(b: Lowering, m: Modifiers, high: Value, low: Value, rest: Value | None = None) -> Value:
    high, low = (b.resize(clamp(b, x, True, m.dtype), I32) for x in (high, low))
    pair = b.or_(b.shl(high, m.dtype.bits), low)
    return b.or_(b.shl(rest, 2 * m.dtype.bits), pair) if rest else pair
