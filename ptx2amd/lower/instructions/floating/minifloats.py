"""cvt to and from pairs of 8 bits or fewer: fp8, fp6, fp4, the scale ue8m0 and the fixed-point s2f6."""

from functools import partial
from typing import NamedTuple

from ....ir import BF16, F16, F32, I1, I8, I16, I32, NEAREST, Const, Intrinsic, Value, vector_type
from ...forms import Modifiers, instruction
from ...lowering import Lowering
from .conversion import to_f32
from .numbers import call, canonical_nan, compare, each, is_nan, need, number, operate, rectify
from .truncated import upper_half


class Format(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    largest: float
    hardware: str = ""  # AMD's name for it

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def sign_position(self) -> int:
        return self.exponent_bits + self.fraction_bits


_FORMATS = {
    "e4m3x2": Format(4, 3, 448, "fp8"), "e5m2x2": Format(5, 2, 57344, "bf8"),
    "e2m3x2": Format(2, 3, 7.5), "e3m2x2": Format(3, 2, 28), "e2m1x2": Format(2, 1, 6),
}  # fmt: skip
_PAIRS = " ".join(f".{name}" for name in _FORMATS)
_EXPONENT, _NAN_SCALE, _UNIT_SCALES = 0x7F800000, 0xFF, Const(I16, 0x7F7F)
_S2F6_BIAS = 127 + 6  # that of a scale, and the fraction bits of s2f6


def _sources(b: Lowering, operands: tuple[Value, ...]) -> list[Value]:
    """Two f32 operands or one packed pair, as f32 values with the low one first."""
    if len(operands) == 2:
        return [operands[1], operands[0]]
    return [to_f32(b, b.extract(operands[0], index)) for index in range(2)]


def _join(b: Lowering, m: Modifiers, codes: list[Value]) -> Value:
    return b.resize(b.or_(codes[0], b.shl(codes[1], m.dtype.bits // 2)), m.dtype.ir)


def _bytes(b: Lowering, pair: Value) -> list[Value]:
    return [b.resize(byte, I32) for byte in b.unpack(pair, I8)]


def _encode(b: Lowering, format: Format, x: Value, relu: bool) -> Value:
    size = call(b, "maximumnum", x, number(F32, 0)) if relu else call(b, "fabs", x)
    size = call(b, "minimumnum", size, number(F32, format.largest))
    # Adding a power of two whose last place is the format's rounds, and leaves the significand lowest.
    least, dropped = Const(I32, 128 - format.bias << 23), 23 - format.fraction_bits
    binade = b.extreme("umax", b.and_(b.as_int(size), _EXPONENT), least)
    power = b.add(binade, dropped << 23)
    total = operate(b, "fadd", size, b.bitcast(power, F32), need(F32, NEAREST))
    code = b.add(b.sub(b.as_int(total), power), b.lshr(b.sub(binade, least), dropped))
    sign = 1 << format.sign_position
    if not relu:
        code = b.or_(code, b.and_(b.lshr(b.as_int(x), 31 - format.sign_position), sign))
    return b.select(is_nan(b, x), sign - 1, code)  # a NaN, or the largest number of a format that has none


@instruction("cvt.rn.satfinite{.relu}.dtype.f32 d:dtype+, a+, b+", dtype=_PAIRS)
@instruction("cvt.rn.satfinite{.relu}.dtype.atype d:dtype+, a", dtype=_PAIRS, atype=".f16x2 .bf16x2")
def to_minifloats(b: Lowering, m: Modifiers, *operands: Value) -> Value:
    format, pair = _FORMATS[m.dtype.name], _sources(b, operands)
    if m.relu or not (format.hardware and b.target.has("ocp-fp8")):
        return _join(b, m, [_encode(b, format, x, bool(m.relu)) for x in pair])
    low, high = number(F32, -format.largest), number(F32, format.largest)
    pair = [call(b, "minimum", call(b, "maximum", x, low), high) for x in pair]
    convert = Intrinsic(f"llvm.amdgcn.cvt.pk.{format.hardware}.f32")
    word = b.intrinsic(convert, I32, *pair, Const(I32, 0), Const(I1, 0), mode=need(F32, NEAREST))
    return b.resize(word, I16)


@instruction("cvt.rn{.relu}.dtype.atype d:dtype+, a+", dtype=".f16x2", atype=_PAIRS)
def from_minifloats(b: Lowering, m: Modifiers, pair: Value) -> Value:
    result = as_halves(b, pair, m.atype.name)
    return each(b, partial(rectify, b), result) if m.relu else result


def as_halves(b: Lowering, pair: Value, type: str) -> Value:
    """A pair of the packed `type` as an f16x2, which is exact."""
    format, both, word, halves = _FORMATS[type], 0x10001, b.resize(pair, I32), vector_type(F16, 2)
    word = b.or_(word, b.shl(word, 16 - pair.type.bits // 2))  # a code at the bottom of each half
    if format.exponent_bits == 5:  # the upper byte of an f16
        result = b.bitcast(b.shl(b.and_(word, 0xFF * both), 8), halves)
    else:
        sign = 1 << format.sign_position
        sizes = b.and_(word, (sign - 1) * both)
        signs = b.shl(b.and_(word, sign * both), 15 - format.sign_position)
        bits = b.or_(b.shl(sizes, 10 - format.fraction_bits), signs)
        if format.exponent_bits == 4:  # all ones is a NaN: set the top bit of the exponent too
            bits = b.or_(bits, b.shl(b.and_(b.add(sizes, both), sign * both), 7))
        result = operate(
            b, "fmul", b.bitcast(bits, halves), 2.0 ** (15 - format.bias), need(F16, None, False)
        )
    return result


def _encode_scale(b: Lowering, m: Modifiers, x: Value) -> Value:
    size = b.and_(b.as_int(x), 0x7FFFFFFF)
    if m.rnd == "rp":  # the least scale, 2^-127, is a denormal f32
        size = b.select(b.icmp("ugt", size, 1 << 22), b.add(size, (1 << 23) - 1), 0)
    code = b.extreme("umin", b.lshr(size, 23), _NAN_SCALE - bool(m.satfinite))
    return b.select(is_nan(b, x), _NAN_SCALE, code)


@instruction("cvt.rnd{.satfinite}.dtype.f32 d:dtype+, a+, b+", rnd=".rz .rp", dtype=".ue8m0x2")
@instruction("cvt.rnd{.satfinite}.dtype.bf16x2 d:dtype+, a", rnd=".rz .rp", dtype=".ue8m0x2")
def to_scales(b: Lowering, m: Modifiers, *operands: Value) -> Value:
    return _join(b, m, [_encode_scale(b, m, x) for x in _sources(b, operands)])


def _unless_nan_scale(b: Lowering, scale: Value, x: Value) -> Value:
    return b.select(b.icmp("eq", scale, _NAN_SCALE), canonical_nan(x.type), x)


@instruction("cvt.rn.bf16x2.ue8m0x2 d:bf16x2, a+")
def from_scales(b: Lowering, m: Modifiers, pair: Value) -> Value:
    def decode(scale: Value) -> Value:
        bits = b.extreme("umax", b.shl(scale, 7), 0x40)
        return _unless_nan_scale(b, scale, b.resize(bits, I16))

    return b.pack([decode(scale) for scale in _bytes(b, pair)], vector_type(BF16, 2))


def _encode_fixed(b: Lowering, m: Modifiers, x: Value, scale: Value) -> Value:
    x = _unless_nan_scale(
        b, scale, call(b, "ldexp", x, b.sub(_S2F6_BIAS, scale), mode=need(F32, None, False))
    )
    x = call(b, "minimumnum", call(b, "roundeven", x), number(F32, 127))  # a NaN too becomes the largest
    x = call(b, "maximumnum", x, number(F32, 0 if m.relu else -128))
    return b.and_(b.emit("fptosi", I32, [x]), 0xFF)


@instruction("cvt.rn.satfinite{.relu}.dtype.f32 d:dtype, a, b", dtype=".s2f6x2")
@instruction("cvt.rn.satfinite{.relu}.dtype.bf16x2 d:dtype, a", dtype=".s2f6x2")
@instruction("cvt.rn.satfinite{.relu}.scaled::n2::ue8m0.dtype.f32 d:dtype, a, b, s:b16", dtype=".s2f6x2")
@instruction("cvt.rn.satfinite{.relu}.scaled::n2::ue8m0.dtype.bf16x2 d:dtype, a, s:b16", dtype=".s2f6x2")
def to_fixed_point(b: Lowering, m: Modifiers, *operands: Value) -> Value:
    *values, scales = operands if operands[-1].type is I16 else (*operands, _UNIT_SCALES)
    pairs = zip(_sources(b, tuple(values)), _bytes(b, scales), strict=True)
    return _join(b, m, [_encode_fixed(b, m, x, scale) for x, scale in pairs])


@instruction("cvt.rn{.satfinite}{.relu}.bf16x2.s2f6x2 d:bf16x2, a")
@instruction("cvt.rn{.satfinite}{.relu}.scaled::n2::ue8m0.bf16x2.s2f6x2 d:bf16x2, a, s:b16")
def from_fixed_point(b: Lowering, m: Modifiers, pair: Value, scales: Value = _UNIT_SCALES) -> Value:
    def decode(code: Value, scale: Value) -> Value:
        if m.relu:
            code = b.extreme("smax", code, 0)
        whole = b.emit("sitofp", F32, [code])
        x = call(b, "ldexp", whole, b.sub(scale, _S2F6_BIAS), mode=need(F32, NEAREST, False))
        bits = b.as_int(x)
        if m.satfinite:  # nothing but an overflow is inexact
            bits = b.sub(bits, b.resize(compare(b, "oeq", call(b, "fabs", x), float("inf")), I32))
        return upper_half(b, _unless_nan_scale(b, scale, bits))

    return b.vector([decode(*row) for row in zip(b.unpack(pair, I8), _bytes(b, scales), strict=True)])
