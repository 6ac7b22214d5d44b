"""cvt between floats and integers, and among f64, f32, f16 and bf16.

A conversion that takes two steps rounds once: the first step is exact, or rounds to odd.
"""

from ....builder import Builder, float_const
from ....ir import (
    BF16,
    F16,
    F32,
    F64,
    FLUSH,
    FRACTION_BITS,
    I32,
    I64,
    KEEP,
    NEAREST,
    ZERO,
    Const,
    Intrinsic,
    Mode,
    Op,
    Type,
    Value,
    vector_type,
)
from ...forms import Modifiers, instruction
from ...lowering import Lowering
from ...types import PtxType
from ..convert import INTEGERS, clamp
from .numbers import (
    ROUNDING,
    ROUNDINGS,
    call,
    compare,
    flush_by_mode,
    input_need,
    is_nan,
    may_be_denormal,
    need,
    number,
    operate,
    saturate,
    unflushed,
)
from .truncated import to_bf16, upper_half, widen

_FLOATS = ".f16 .bf16 .f32 .f64"
_INTEGRAL = {"rni": "roundeven", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
_INTEGRAL_ROUNDINGS = " ".join(f".{name}" for name in _INTEGRAL)
_PACK_TOWARD_ZERO = Intrinsic("llvm.amdgcn.cvt.pkrtz")


def to_f32(b: Builder, x: Value) -> Value:
    """An f16, bf16 or f32 as an f32. No f16 is an f32 denormal, so the f32 field does not matter."""
    return b.moded("fpext", F32, [x], need(F16, None, False)) if x.type is F16 else widen(b, x)


def to_f16x2_toward_zero(b: Builder, low: Value, high: Value) -> Value:
    return b.intrinsic(_PACK_TOWARD_ZERO, vector_type(F16, 2), low, high, mode=need(F16, None, False))


def _as_fma(b: Builder, x: Value) -> Value:
    """One instruction can multiply and convert to f16, but LLVM makes it add +0, which loses a -0.

    So modeopt/float_faults.py keeps the two apart, unless they are written as an fma that adds a hidden -0.
    """
    if isinstance(x, Op) and x.opcode == "fmul" and x.mode and x.mode.round32 == NEAREST:
        return call(b, "fma", *x.args, b.veil(number(F32, -0.0)), mode=x.mode)
    return x


def from_f32(b: Builder, x: Value, type: Type, rounding: str, ftz: bool = False) -> Value:
    if type is F32:
        return x
    if type is BF16:
        return to_bf16(b, b.flush(x) if ftz and may_be_denormal(x) else x, rounding)
    if type is F64:
        x = unflushed(x, ftz)
        return b.moded("fpext", F64, [x], input_need(ftz, x))
    if rounding == "rz":
        return b.extract(to_f16x2_toward_zero(b, x, x), 0)
    if rounding == "rn":
        return b.moded("fptrunc", F16, [_as_fma(b, unflushed(x, True))], need(F16, NEAREST, False))
    # Only now can an f32 denormal become anything but zero.
    denormals = (FLUSH if ftz else KEEP) if may_be_denormal(x) else None
    return b.moded("fptrunc", F16, [x], Mode(None, ROUNDING[rounding], denormals, KEEP))


def _f64_to_f32(b: Builder, x: Value, rounding: str, ftz: bool) -> Value:
    # AMD's guides disagree on which field rounds this.
    field = ROUNDING[rounding]
    f64_denormals = KEEP if rounding in ("rm", "rp") else None
    return b.moded("fptrunc", F32, [x], Mode(field, field, FLUSH if ftz else KEEP, f64_denormals))


def _f64_to_odd_f32(b: Builder, x: Value) -> Value:
    """Cut toward zero, and set the last bit if anything was lost. A second rounding is then right."""
    nearest = _f64_to_f32(b, x, "rn", False)
    sizes = call(b, "fabs", from_f32(b, nearest, F64, "")), call(b, "fabs", x)
    too_big, inexact = (
        b.resize(compare(b, test, *sizes, need(F64, None, False)), I32) for test in ("ogt", "one")
    )
    return b.bitcast(b.or_(b.sub(b.as_int(nearest), too_big), inexact), F32)


def _flushes(b: Lowering, m: Modifiers) -> bool:
    if b.file.sm >= 20 or m.ftz:
        return bool(m.ftz)
    sizes = (m.dtype.bits, m.atype.bits)
    return F32 in (m.dtype.ir, m.atype.ir) and not (b.file.version <= (1, 4) and 64 in sizes)


def _modifiers_fit(m: Modifiers) -> bool:
    types = (m.dtype.ir, m.atype.ir)
    return (not m.ftz or F32 in types) and not (m.sat and BF16 in types)


def _before_truncation(b: Builder, x: Value) -> Value:
    """`x`, or something with the same whole part that needs no write of MODE.

    CUDA's round() truncates `y + copysign(0.5, y)`, added toward zero. A little less, to nearest, is as good.
    """
    if not (isinstance(x, Op) and x.opcode == "fadd" and x.mode and ZERO in x.mode[:2]):
        return x
    y, half = x.args
    if not (isinstance(half, Op) and half.name == "llvm.copysign"):
        return x
    size, sign = half.args
    if sign is not y or not isinstance(size, Const) or size.bits != float_const(x.type, 0.5).bits:
        return x
    return operate(b, "fadd", y, call(b, "copysign", Const(x.type, size.bits - 1), y), need(x.type, NEAREST))


def _round_to_integral(b: Builder, x: Value, rounding: str, ftz: bool) -> Value:
    # A denormal becomes a zero of its own sign, except in floor and ceil.
    x = unflushed(x, ftz)
    if rounding == "rzi":
        x = _before_truncation(b, x)
    return call(b, _INTEGRAL[rounding], x, mode=input_need(ftz, x) if rounding in ("rmi", "rpi") else None)


def _float_rounding_fits(m: Modifiers) -> bool:
    if m.dtype is m.atype:
        fits = m.rnd not in ROUNDING or not m.rnd
    elif m.dtype.bits == m.atype.bits or m.atype.ir is BF16:
        fits = m.rnd in ROUNDING
    else:
        fits = m.rnd in ROUNDING and bool(m.rnd) == (m.dtype.bits < m.atype.bits)
    return fits and _modifiers_fit(m)


@instruction(
    "cvt{.rnd}{.ftz}{.sat}.dtype.atype d:dtype+, a:atype+",
    rnd=f"{ROUNDINGS} {_INTEGRAL_ROUNDINGS}",
    dtype=_FLOATS,
    atype=_FLOATS,
    valid=_float_rounding_fits,
)
def float_to_float(b: Lowering, m: Modifiers, x: Value) -> Value:
    source, type, ftz, rounding = x.type, m.dtype.ir, _flushes(b, m), m.rnd or "rn"
    if rounding in _INTEGRAL:
        x = _round_to_integral(b, widen(b, x), rounding, ftz)
        x = upper_half(b, x) if type is BF16 else x
    elif source is type:
        x = flush_by_mode(b, x) if ftz and not m.sat and may_be_denormal(x) else x
    elif source is F64 and type is F32:
        x = _f64_to_f32(b, x, rounding, ftz)
    elif source is F64:
        x = from_f32(b, _f64_to_odd_f32(b, x), type, rounding)
    elif source is BF16 and ftz and type is F32:
        x = b.flush(widen(b, x))
    else:
        x = from_f32(b, to_f32(b, x), type, rounding, ftz)
    return saturate(b, x, ftz and type is F32) if m.sat else x


def _truncate_to_32_bits(b: Builder, x: Value, signed: bool) -> Value:
    """The hardware saturates, and takes NaN to zero, but to LLVM those results are poison.

    llvm.fptosi.sat would cost six more instructions, so LLVM is shown neither the input nor the result.
    """
    if isinstance(x, Const):
        return b.intrinsic(Intrinsic("llvm.fptosi.sat" if signed else "llvm.fptoui.sat"), I32, x)
    return b.emit("freeze", I32, [b.emit("fptosi" if signed else "fptoui", I32, [b.veil(x)])])


def _truncate_to_64_bits(b: Builder, x: Value, signed: bool) -> Value:
    least, limit = (-(2**63), 2**63) if signed else (0, 2**64)
    raised = call(b, "maximumnum", x, number(x.type, least))  # a NaN too becomes the least
    whole = b.emit("fptosi" if signed else "fptoui", I64, [raised])
    return b.select(compare(b, "oge", x, limit), limit - 1, whole)


@instruction(
    "cvt.rnd{.ftz}{.sat}.dtype.atype d:dtype+, a:atype+",
    rnd=_INTEGRAL_ROUNDINGS,
    dtype=INTEGERS,
    atype=_FLOATS,
    valid=_modifiers_fit,
)
def float_to_integer(b: Lowering, m: Modifiers, x: Value) -> Value:
    type: PtxType = m.dtype
    if x.type.bits == 16:
        x = to_f32(b, x)
    if m.rnd == "rzi":
        x = _before_truncation(b, unflushed(x, True))
    else:
        x = _round_to_integral(b, x, m.rnd, _flushes(b, m))
    if type.bits == 64:
        result = _truncate_to_64_bits(b, x, type.signed)
        return result if type.signed else b.select(is_nan(b, x), 1 << 63, result)
    result = clamp(b, _truncate_to_32_bits(b, x, type.signed), type.signed, type)
    return b.select(is_nan(b, x), 1 << type.bits - 1, result) if x.type is F64 else result


def _exactly_as(b: Builder, type: Type, x: Value, signed: bool) -> Value:
    """An integer as a float that rounds to bf16 as it does: what does not fit is one sticky bit."""
    digits = FRACTION_BITS[type] + 1
    if x.type.bits > digits:
        lost = (1 << x.type.bits - digits) - 1
        fits = b.icmp("ult", b.add(x, 1 << digits - 1) if signed else x, 1 << digits)
        x = b.select(fits, x, b.and_(b.or_(x, b.add(b.and_(x, lost), lost)), ~lost))
    return b.emit("sitofp" if signed else "uitofp", type, [x])


@instruction(
    "cvt.rnd{.ftz}{.sat}.dtype.atype d:dtype+, a:atype+",
    rnd=ROUNDINGS,
    dtype=_FLOATS,
    atype=INTEGERS,
    valid=_modifiers_fit,
)
def integer_to_float(b: Lowering, m: Modifiers, x: Value) -> Value:
    type, signed = m.dtype.ir, m.atype.signed
    opcode = "sitofp" if signed else "uitofp"
    if m.sat:
        positive = b.icmp("sgt" if signed else "ugt", x, 0)
        return b.select(positive, number(type, 1), 0)
    if type is BF16 and x.type is I64:
        return to_bf16(b, _f64_to_odd_f32(b, _exactly_as(b, F64, x, signed)), m.rnd)
    if type is BF16:
        return to_bf16(b, _exactly_as(b, F32, x, signed), m.rnd)
    if type is F16:  # what f32 cannot hold exactly is far beyond f16
        return from_f32(b, b.emit(opcode, F32, [x]), type, m.rnd)
    is_exact = x.type.bits <= FRACTION_BITS[type]
    return b.moded(opcode, type, [x], None if is_exact else need(type, ROUNDING[m.rnd]))
