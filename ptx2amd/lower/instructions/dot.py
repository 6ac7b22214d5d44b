"""Dot products of packed integers."""

from ...builder import Builder
from ...ir import I1, I8, I16, I32, Const, Intrinsic, Type, Value
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from .integer import HALVES, WORDS

_NO_CLAMP = Const(I1, 0)
_ZERO = Const(I32, 0)
_TOP_BITS = Const(I32, 0x80808080)


def _elements(b: Builder, x: Value, element: Type, signed: bool) -> list[Value]:
    return [b.resize(each, I32, signed) for each in b.unpack(x, element)]


def _accumulate(b: Builder, xs: list[Value], ys: list[Value], total: Value) -> Value:
    for x, y in zip(xs, ys, strict=True):
        total = b.add(b.mul(x, y), total)
    return total


def _dot4(b: Builder, signed: bool, x: Value, y: Value, z: Value) -> Value:
    return b.intrinsic(Intrinsic(f"llvm.amdgcn.{'s' if signed else 'u'}dot4"), I32, x, y, z, _NO_CLAMP)


@instruction("dp4a.atype.btype d, a, b, c", atype=WORDS, btype=WORDS)
def dot_of_bytes(b: Lowering, m: Modifiers, x: Value, y: Value, z: Value) -> Value:
    return dot4(b, x, y, z, m.atype.signed, m.btype.signed)


def dot4(b: Builder, x: Value, y: Value, z: Value, x_signed: bool, y_signed: bool) -> Value:
    if not b.target.has("dot"):
        return _accumulate(b, _elements(b, x, I8, x_signed), _elements(b, y, I8, y_signed), z)
    if b.target.generation >= 11:
        operands = Const(I1, x_signed), x, Const(I1, y_signed), y, z, _NO_CLAMP
        return b.intrinsic(Intrinsic("llvm.amdgcn.sudot4"), I32, *operands)
    if x_signed == y_signed:
        return _dot4(b, x_signed, x, y, z)
    signed, unsigned = (x, y) if x_signed else (y, x)
    # With its top bit flipped, an unsigned byte is a signed one that is 128 too small.
    biased = _dot4(b, True, signed, b.xor(unsigned, _TOP_BITS), z)
    return b.sub(biased, _dot4(b, True, signed, _TOP_BITS, _ZERO))


@instruction("dp2a.half.atype.btype d, a, b, c", half=HALVES, atype=WORDS, btype=WORDS)
def dot_of_halves(b: Lowering, m: Modifiers, x: Value, y: Value, z: Value) -> Value:
    pair = b.unpack(y, I16)[m.half == "hi"]
    return _accumulate(b, _elements(b, x, I16, m.atype.signed), _elements(b, pair, I8, m.btype.signed), z)
