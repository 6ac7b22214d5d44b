"""cvt from f32 to f16, bf16 and tf32: in pairs, with .relu or .satfinite, and with stochastic rounding."""

from ....ir import BF16, F16, F32, I16, I32, Type, Value
from ...forms import Modifiers, instruction
from ...lowering import Lowering
from .conversion import from_f32, to_f16x2_toward_zero
from .numbers import call, canonical_nan, compare, is_nan, number, operate, rectify
from .truncated import add_to_bits, increment, upper_half

_LARGEST = {F16: 65504.0, BF16: 2.0**128 - 2.0**120, I32: 2.0**128 - 2.0**117}  # a tf32 is held as an i32
_TF32_DROPS = _F16_DROPS = 13


def _limited(b: Lowering, m: Modifiers, x: Value) -> Value:
    if not m.satfinite:
        return x
    largest = number(F32, _LARGEST[m.dtype.ir.scalar])
    return b.select(compare(b, "ogt", call(b, "fabs", x), largest), call(b, "copysign", largest, x), x)


def _stochastic_f16(b: Lowering, x: Value, random: Value) -> Value:
    size, random = call(b, "fabs", x), b.and_(random, (1 << _F16_DROPS) - 1)
    # The f16's bits, with 13 more below them. A denormal f16 counts in units of 2^-24.
    normal = b.sub(b.as_int(size), (127 - 15) << 23)
    denormal = b.emit("fptoui", I32, [operate(b, "fmul", size, 2.0 ** (24 + _F16_DROPS), None)])
    exact = b.select(compare(b, "olt", size, 2.0**-14), denormal, normal)
    bits = b.extreme("umin", b.lshr(b.add(exact, random), _F16_DROPS), 0x7C00)
    signed = b.or_(bits, b.and_(b.lshr(b.as_int(x), 16), 0x8000))
    return b.select(is_nan(b, x), canonical_nan(F16), b.bitcast(b.resize(signed, I16), F16))


def _stochastic(b: Lowering, x: Value, type: Type, random: Value) -> Value:
    random = b.resize(random, I32)
    return _stochastic_f16(b, x, random) if type is F16 else upper_half(b, add_to_bits(b, x, random))


@instruction(
    "cvt.rnd{.relu}{.satfinite}.dtype.f32 d:dtype+, a+",
    rnd=".rn .rz",
    dtype=".f16 .bf16",
    valid=lambda m: m.relu or m.satfinite,
)
def to_half(b: Lowering, m: Modifiers, x: Value) -> Value:
    result = from_f32(b, _limited(b, m, x), m.dtype.ir, m.rnd)
    return rectify(b, result) if m.relu else result


@instruction("cvt.rnd{.relu}{.satfinite}.dtype.f32 d:dtype+, a+, b+", rnd=".rn .rz", dtype=".f16x2 .bf16x2")
@instruction("cvt.rs{.relu}{.satfinite}.dtype.f32 d:dtype, a, b, rbits:b32", dtype=".f16x2 .bf16x2")
def to_pair(b: Lowering, m: Modifiers, high: Value, low: Value, random: Value | None = None) -> Value:
    type, pair = m.dtype.ir.scalar, [_limited(b, m, x) for x in (low, high)]
    if random:
        halves = [_stochastic(b, x, type, bits) for x, bits in zip(pair, b.unpack(random, I16), strict=True)]
    elif type is F16 and m.rnd == "rz":
        halves = b.unpack(to_f16x2_toward_zero(b, *pair), F16)
    else:
        halves = [from_f32(b, x, type, m.rnd) for x in pair]
    return b.vector([rectify(b, x) for x in halves] if m.relu else halves)


@instruction("cvt.rnd{.satfinite}.dtype.f32 d:dtype, a+", rnd=".rna", dtype=".tf32")
@instruction("cvt.rnd{.satfinite}{.relu}.dtype.f32 d:dtype, a+", rnd=".rn .rz", dtype=".tf32")
def to_tf32(b: Lowering, m: Modifiers, x: Value) -> Value:
    x = _limited(b, m, rectify(b, x) if m.relu else x)
    return b.and_(add_to_bits(b, x, increment(b, x, _TF32_DROPS, m.rnd)), -1 << _TF32_DROPS)
