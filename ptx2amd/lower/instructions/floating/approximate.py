"""The .approx and .full instructions.

AMD's f32 rcp, rsq, sqrt, exp and log are good to 1 ulp and always flush denormals. So they are the .ftz
forms as they stand, and the other forms scale what would be flushed.
"""

import math

from ....ir import BF16, F32, F64, I64, NEAREST, Const, Value
from ...forms import Modifiers, instruction
from ...lowering import Lowering
from .conversion import from_f32, to_f32
from .division import split
from .numbers import (
    call,
    compare,
    each,
    flushes,
    is_constant_beyond,
    is_nan,
    liberties,
    may_be_denormal,
    need,
    number,
    operate,
    unflushed,
)
from .roots import estimate_inverse_root

_HARDWARE = {
    "rcp": "amdgcn.rcp", "sqrt": "amdgcn.sqrt", "rsqrt": "amdgcn.rsq",
    "lg2": "amdgcn.log", "ex2": "amdgcn.exp2",
}  # fmt: skip
_EXACT = need(F32, None, False)  # for scaling by a power of two
_ROUNDED = need(F32, NEAREST, False)
_NO_DENORMALS = need(F32, NEAREST)
_LIFT = 24  # this power of two makes every denormal normal


def _is_tiny(b: Lowering, x: Value) -> Value:
    """Whether `x` is zero or a denormal, which is the same question whether MODE flushes or not."""
    return compare(b, "olt", call(b, "fabs", x), 2.0**-126)


def _either(b: Lowering, condition: Value, if_true: float, if_false: float) -> Value:
    return b.select(condition, number(F32, if_true), number(F32, if_false))


@instruction("div.kind{.ftz}.f32 d, a, b", kind=".approx .full")
def divide(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    ftz = flushes(b, m, F32)
    flags = liberties(b, F32)
    x, y = unflushed(x, ftz), unflushed(y, ftz)
    scale = _either(b, _is_tiny(b, y), 2.0**_LIFT, 1) if not ftz and may_be_denormal(y) else None
    is_moderate = isinstance(y, Const) and not is_constant_beyond(y, 127 + 126)
    if m.kind == "full" and "arcp" not in flags and not is_moderate:
        huge = compare(b, "ogt", call(b, "fabs", y), 2.0**126)
        scale = b.select(huge, number(F32, 0.25), scale or number(F32, 1))
    mode = need(F32, NEAREST, ftz)
    if scale:
        x, y = (operate(b, "fmul", z, scale, mode) for z in (x, y))
    return operate(b, "fmul", x, call(b, "amdgcn.rcp", y), mode, flags)


def _with_denormals(b: Lowering, opcode: str, x: Value) -> Value:
    hardware = _HARDWARE[opcode]
    if opcode == "rcp":
        fraction, exponent = split(b, x)
        return call(b, "ldexp", call(b, hardware, fraction), b.sub(0, exponent), mode=_ROUNDED)
    if opcode == "ex2":
        low = compare(b, "olt", x, -126)
        power = call(b, hardware, operate(b, "fadd", x, _either(b, low, 64, -0.0), None))
        return operate(b, "fmul", power, _either(b, low, 2.0**-64, 1), _ROUNDED)
    tiny = _is_tiny(b, x)
    result = call(b, hardware, operate(b, "fmul", x, _either(b, tiny, 2.0**_LIFT, 1), _EXACT))
    if opcode == "lg2":
        return operate(b, "fsub", result, _either(b, tiny, _LIFT, 0), _NO_DENORMALS)
    undo = 2.0 ** (_LIFT / 2 if opcode == "rsqrt" else -_LIFT / 2)
    return operate(b, "fmul", result, _either(b, tiny, undo, 1), None)


def _sine_or_cosine(b: Lowering, opcode: str, x: Value, ftz: bool) -> Value:
    # The error bound is absolute, so only a sine that must flush cares about denormals.
    turns = operate(
        b, "fmul", x, 0.5 / math.pi, need(F32, NEAREST, True if ftz and opcode == "sin" else None)
    )
    return call(b, f"amdgcn.{opcode}", turns)


@instruction("rcp|sqrt|rsqrt|lg2|ex2|sin|cos.approx{.ftz}.f32 d, a")
def function(b: Lowering, m: Modifiers, x: Value) -> Value:
    ftz = flushes(b, m, F32)
    if m.opcode in ("sin", "cos"):
        return _sine_or_cosine(b, m.opcode, x, ftz)
    if ftz or not (m.opcode in ("rcp", "ex2") or may_be_denormal(x)):
        return call(b, _HARDWARE[m.opcode], unflushed(x, ftz))
    return _with_denormals(b, m.opcode, x)


@instruction("rcp|rsqrt.approx.ftz.f64 d, a")
def upper_word_only(b: Lowering, m: Modifiers, x: Value) -> Value:
    upper = -1 << 32
    x = b.flush(b.bitcast(b.and_(b.as_int(x), upper), F64))
    result = call(b, _HARDWARE[m.opcode], x)
    bits = b.as_int(b.flush(result) if m.opcode == "rcp" else result)
    return b.select(is_nan(b, result), Const(I64, 0x7FFFFFFF << 32), b.and_(bits, upper))


@instruction("rsqrt.approx.f64 d, a")
def reciprocal_root(b: Lowering, m: Modifiers, x: Value) -> Value:
    """The manual gives no bound, and programs take this for CUDA's rsqrt(), which is good to 1 ulp."""
    guess, refined = estimate_inverse_root(b, x)
    return b.select(is_nan(b, refined), guess, refined)


def _tanh(b: Lowering, x: Value) -> Value:
    """1 - 2 / (e^2x + 1), but x itself where that would cancel."""
    size = call(b, "fabs", x)
    power = call(b, "amdgcn.exp2", operate(b, "fmul", size, 2 / math.log(2), _NO_DENORMALS))
    inverse = call(b, "amdgcn.rcp", operate(b, "fadd", power, 1, _NO_DENORMALS))
    result = call(b, "fma", inverse, number(F32, -2), number(F32, 1), mode=_NO_DENORMALS)
    return b.select(compare(b, "olt", size, 2.0**-7), x, call(b, "copysign", result, x))


@instruction("tanh.approx.type d, a", type=".f32 .f16 .f16x2 .bf16 .bf16x2")
def hyperbolic_tangent(b: Lowering, m: Modifiers, x: Value) -> Value:
    return each(b, lambda element: from_f32(b, _tanh(b, to_f32(b, element)), element.type, "rn"), x)


@instruction("ex2.approx.type d, a", type=".f16 .f16x2")
@instruction("ex2.approx.ftz.type d, a", type=".bf16 .bf16x2")
def half_power(b: Lowering, m: Modifiers, x: Value) -> Value:
    if x.type.scalar is BF16:
        return each(b, lambda element: from_f32(b, call(b, "amdgcn.exp2", to_f32(b, element)), BF16, "rn"), x)
    return call(b, "exp2", x, mode=need(x.type, NEAREST, False))
