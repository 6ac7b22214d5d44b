"""Extended-precision arithmetic, through the carry flag.

NVIDIA subtracts by adding the complement, so the flag is *clear* after a borrow. The manual does not say so,
but it shows when `addc` follows `sub.cc`, or `subc` follows `add.cc`.
"""

from ...ir import I1, I32, Intrinsic, Value, record_type
from ...tracing import negated
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from .integer import HALVES, product

_TYPES = ".u32 .s32 .u64 .s64"
_FLAG = "carry"
_WORD_AND_CARRY = record_type(I32, I1)


def _complement(b: Lowering, flag: Value) -> Value:
    return negated(flag) or b.not_(flag)


def _chain(b: Lowering, m: Modifiers, opcode: str, x: Value, y: Value) -> Value:
    """Word by word, in the shape that LLVM selects as one add or subtract with carry."""
    flag, step = b.hidden(_FLAG), Intrinsic(f"llvm.u{opcode}.with.overflow")
    carry = b.get(flag, I1) if m.opcode.endswith("c") else None
    if carry and opcode == "sub":
        carry = _complement(b, carry)
    words = []
    for pair in zip(b.unpack(x, I32), b.unpack(y, I32), strict=True):
        result = b.intrinsic(step, _WORD_AND_CARRY, *pair)
        carry_out = b.field(result, 1)
        if carry is not None:
            result = b.intrinsic(step, _WORD_AND_CARRY, b.field(result, 0), b.resize(carry, I32))
            carry_out = b.or_(carry_out, b.field(result, 1))
        words.append(b.field(result, 0))
        carry = carry_out
    if m.cc:
        b.set(flag, _complement(b, carry_out) if opcode == "sub" else carry_out)
    return b.pack(words, x.type)


@instruction("addc|subc{.cc}.type d, a, b", type=_TYPES, writes=_FLAG)
@instruction("add|sub.cc.type d, a, b", type=_TYPES, writes=_FLAG)
def add_with_carry(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    return _chain(b, m, m.opcode[:3], x, y)


@instruction("madc.half{.cc}.type d, a, b, c", half=HALVES, type=_TYPES, writes=_FLAG)
@instruction("mad.half.cc.type d, a, b, c", half=HALVES, type=_TYPES, writes=_FLAG)
def multiply_add_with_carry(b: Lowering, m: Modifiers, x: Value, y: Value, z: Value) -> Value:
    return _chain(b, m, "add", product(b, x, y, m.half, m.type.signed), z)
