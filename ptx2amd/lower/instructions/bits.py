"""Logic, shifts, bit counts and bit fields."""

from collections.abc import Sequence

from ...ir import I1, I32, Const, Intrinsic, Value
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from .integer import WORDS

BITS = ".b16 .b32 .b64"
_WIDE_BITS = ".b32 .b64"
_WIDE_INTEGERS = ".u32 .u64 .s32 .s64"
MODES = ".clamp .wrap"


@instruction("and|or|xor.type d, a, b", type=f".pred {BITS}")
def logic(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    return b.binary(m.opcode, x, y)


@instruction("not.type d, a", type=f".pred {BITS}")
def invert(b: Lowering, m: Modifiers, x: Value) -> Value:
    return b.not_(x)


@instruction("cnot.type d, a", type=BITS)
def is_zero(b: Lowering, m: Modifiers, x: Value) -> Value:
    return b.resize(b.icmp("eq", x, 0), x.type)


def blend(b: Lowering, mask: Value, if_set: Value, if_clear: Value) -> Value:
    return b.or_(b.and_(if_set, mask), b.and_(if_clear, b.not_(mask)))


def _truth_table(b: Lowering, table: int, inputs: Sequence[Value]) -> Value:
    """Split the table on an input for which the two halves join in one operation, if there is one."""
    rows = range(1 << len(inputs))
    if table in (0, (1 << len(rows)) - 1):
        return Const(I32, -bool(table))
    ones = (1 << len(rows) // 2) - 1
    splits = []
    for index in range(len(inputs)):
        bit = len(rows) >> index + 1
        low, high = (
            sum((table >> row & 1) << n for n, row in enumerate(row for row in rows if row & bit == side))
            for side in (0, bit)
        )
        fits = {"unused": low == high, "and": low == 0, "or": high == ones, "xor": low ^ high == ones}
        fits |= {"and not": high == 0, "or not": low == ones, "blend": True}
        splits += [(cost, join, index, low, high) for cost, join in enumerate(fits) if fits[join]]
    _, join, index, low, high = min(splits)
    x, others = inputs[index], [*inputs[:index], *inputs[index + 1 :]]
    if_clear, if_set = _truth_table(b, low, others), _truth_table(b, high, others)
    if join == "blend":
        return blend(b, x, if_set, if_clear)
    if join == "unused":
        return if_set
    opcode, _, inverted = join.partition(" ")
    varying = if_set if join in ("and", "or not") else if_clear
    return b.binary(opcode, b.not_(x) if inverted else x, varying)


@instruction("lop3.boolop.b32 d|p, a, b, c, #table, q", boolop=".and .or")
@instruction("lop3.b32 d, a, b, c, #table")
def look_up(
    b: Lowering, m: Modifiers, x: Value, y: Value, z: Value, table: int, other: Value | None = None
) -> Value | tuple[Value, Value]:
    result = _truth_table(b, table & 0xFF, (x, y, z))
    return result if other is None else (result, b.binary(m.boolop, b.icmp("ne", result, 0), other))


def clamped_shift(b: Lowering, opcode: str, x: Value, amount: Value) -> Value:
    """A shift whose amount, as in PTX, clamps to the width."""
    last = x.type.bits - 1
    if opcode == "ashr":
        return b.ashr(x, b.resize(b.extreme("umin", amount, last), x.type))
    if isinstance(amount, Const):
        return b.binary(opcode, x, amount.bits) if amount.bits <= last else Const(x.type, 0)
    return b.select(b.icmp("ule", amount, last), b.binary(opcode, x, b.resize(amount, x.type)), 0)


@instruction("shl.type d, a, b:u32", type=BITS)
@instruction("shr.type d, a, b:u32", type=f"{BITS} .u16 .u32 .u64 .s16 .s32 .s64")
def shift(b: Lowering, m: Modifiers, x: Value, amount: Value) -> Value:
    return clamped_shift(b, "shl" if m.opcode == "shl" else "ashr" if m.type.signed else "lshr", x, amount)


@instruction("shf.direction.mode.b32 d, a, b, c", direction=".l .r", mode=MODES)
def funnel_shift(b: Lowering, m: Modifiers, low: Value, high: Value, amount: Value) -> Value:
    wrapped = b.intrinsic(Intrinsic(f"llvm.fsh{m.direction}"), I32, high, low, amount)
    if m.mode == "wrap":
        return wrapped
    return b.select(b.icmp("ult", amount, 32), wrapped, low if m.direction == "l" else high)


def _leading_zeros(b: Lowering, x: Value) -> Value:
    return b.resize(b.intrinsic(Intrinsic("llvm.ctlz"), x.type, x, Const(I1, 0)), I32)


def _reversed(b: Lowering, x: Value) -> Value:
    return b.intrinsic(Intrinsic("llvm.bitreverse"), x.type, x)


@instruction("popc|clz.type d:u32, a", type=_WIDE_BITS)
def count(b: Lowering, m: Modifiers, x: Value) -> Value:
    return b.count_ones(x) if m.opcode == "popc" else _leading_zeros(b, x)


@instruction("brev.type d, a", type=_WIDE_BITS)
def reverse(b: Lowering, m: Modifiers, x: Value) -> Value:
    return _reversed(b, x)


@instruction("bfind{.shiftamt}.type d:u32, a", type=_WIDE_INTEGERS)
def find_highest(b: Lowering, m: Modifiers, x: Value) -> Value:
    last = m.type.bits - 1
    if m.type.signed:
        x = b.xor(x, b.ashr(x, last))
    zeros = _leading_zeros(b, x)
    return b.select(b.icmp("eq", x, 0), -1, zeros) if m.shiftamt else b.sub(last, zeros)


@instruction("fns.b32 d, mask, base, offset")
def find_nth(b: Lowering, m: Modifiers, mask: Value, base: Value, offset: Value) -> Value:
    # A search downwards is one upwards in the mirror image, where position p is p ^ 31.
    down = b.ashr(offset, 31)
    mirror = b.and_(down, 31)
    start = b.xor(b.and_(base, 31), mirror)
    ahead = b.lshr(b.select(b.icmp("slt", offset, 0), _reversed(b, mask), mask), start)
    ahead = b.select(b.icmp("eq", offset, 0), b.and_(ahead, 1), ahead)
    wanted = b.extreme("umax", b.sub(b.xor(offset, down), down), 1)
    distance: Value = Const(I32, 0)  # the longest run of low bits that has too few ones
    for step in (16, 8, 4, 2, 1):
        longer = b.or_(distance, step)
        too_few = b.icmp("ult", b.count_ones(b.and_(ahead, b.not_(b.shl(-1, longer)))), wanted)
        distance = b.select(too_few, longer, distance)
    return b.select(b.icmp("ult", b.count_ones(ahead), wanted), -1, b.xor(b.add(start, distance), mirror))


def _low_bits(b: Lowering, like: Value, length: Value) -> Value:
    return b.not_(clamped_shift(b, "shl", Const(like.type, -1), length))


def _extend(b: Lowering, x: Value, length: Value, signed: bool) -> Value:
    """The low `length` bits of `x`, or all of them if that is more than it has, extended to its type."""
    if not signed:
        return b.and_(x, _low_bits(b, x, length))
    width = x.type.bits
    spare = b.resize(b.and_(b.sub(0, b.extreme("umin", length, width)), width - 1), x.type)
    return b.select(b.icmp("eq", length, 0), 0, b.ashr(b.shl(x, spare), spare))


@instruction("bfe.type d, a, b:u32, c:u32", type=_WIDE_INTEGERS)
def extract_field(b: Lowering, m: Modifiers, x: Value, start: Value, length: Value) -> Value:
    shifted = clamped_shift(b, "ashr" if m.type.signed else "lshr", x, b.and_(start, 0xFF))
    return _extend(b, shifted, b.and_(length, 0xFF), m.type.signed)


@instruction("bfi.type d, a, b, c:u32, e:u32", type=_WIDE_BITS)
def insert_field(b: Lowering, m: Modifiers, field: Value, base: Value, start: Value, length: Value) -> Value:
    start = b.and_(start, 0xFF)
    mask = clamped_shift(b, "shl", _low_bits(b, base, b.and_(length, 0xFF)), start)
    # The mask is empty if the start is too large, so this shift may wrap.
    return blend(b, mask, b.shl(field, b.resize(b.and_(start, m.type.bits - 1), field.type)), base)


@instruction("szext.mode.type d, a, b:u32", mode=MODES, type=WORDS)
def extend_field(b: Lowering, m: Modifiers, x: Value, length: Value) -> Value:
    return _extend(b, x, b.and_(length, 31) if m.mode == "wrap" else length, m.type.signed)


@instruction("bmsk.mode.b32 d, a, b", mode=MODES)
def field_mask(b: Lowering, m: Modifiers, start: Value, length: Value) -> Value:
    if m.mode == "wrap":
        start, length = b.and_(start, 31), b.and_(length, 31)
    return clamped_shift(b, "shl", _low_bits(b, start, length), start)
