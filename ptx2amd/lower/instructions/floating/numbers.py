"""What all floating-point instructions share: their needs of MODE, constants, and small exact steps."""

from collections.abc import Callable
from functools import cache

from ....builder import Builder, float_const
from ....float_controls import fast_math_flags
from ....ir import (
    BF16,
    DOWN,
    F32,
    FLUSH,
    FRACTION_BITS,
    I1,
    KEEP,
    NEAREST,
    UP,
    ZERO,
    Const,
    Intrinsic,
    Mode,
    Op,
    Type,
    Value,
)
from ...forms import Modifiers
from ...lowering import Lowering

ROUNDINGS = ".rn .rz .rm .rp"
ROUNDING = {"": NEAREST, "rn": NEAREST, "rz": ZERO, "rm": DOWN, "rp": UP}
_ALWAYS_FLUSH = frozenset(f"llvm.amdgcn.{name}" for name in ("rcp", "rsq", "sqrt", "log", "exp2"))


@cache
def need(type: Type, rounding: int | None = None, flush: bool | None = None) -> Mode | None:
    """The fields of MODE for arithmetic on `type`. None is for what cannot change the result."""
    denormals = None if flush is None else FLUSH if flush else KEEP
    if rounding is None and denormals is None:
        return None
    if type.scalar in (F32, BF16):
        return Mode(round32=rounding, denormals32=denormals)
    return Mode(round64=rounding, denormals64=denormals)


def flushes(b: Lowering, m: Modifiers, type: Type) -> bool:
    return bool(m.ftz) or (type is F32 and b.file.sm < 20)


def liberties(b: Lowering, type: Type, rounded: object = False, keeps_nan: object = False) -> str:
    """The fast-math flags of an instruction. The last two arguments are modifiers that rule some out."""
    rules, kernel = tuple(b.options.fast_math), b.function.name if b.function.is_kernel else None
    return fast_math_flags(rules, b.options.fmad, kernel, type.scalar.name, bool(rounded), bool(keeps_nan))


def may_be_denormal(x: Value) -> bool:
    if not isinstance(x, Op):
        return not (is_constant_beyond(x, 1) or (isinstance(x, Const) and x.bits == 0))
    if x.opcode in ("fpext", "sitofp", "uitofp"):
        return False
    if x.type is F32 and x.name in _ALWAYS_FLUSH:
        return False
    if x.mode is None or x.has_effect:
        return True
    return (x.mode.denormals32 if x.type.scalar is F32 else x.mode.denormals64) != FLUSH


def input_need(flush: bool, *operands: Value) -> Mode | None:
    """For an operation that is exact, and makes no denormal unless it is given one."""
    return need(operands[0].type, None, flush) if any(map(may_be_denormal, operands)) else None


def flush_by_mode(b: Builder, x: Value) -> Value:
    return call(b, "canonicalize", x, mode=need(x.type, None, True))


def unflushed(x: Value, flush: bool) -> Value:
    """An operation that flushes its inputs can skip the step that did so for abs.ftz or neg.ftz."""
    return x.args[0] if flush and isinstance(x, Op) and x.name == "llvm.canonicalize" else x


def number(type: Type, value: float) -> Const:
    """`value` in every element of `type`."""
    element = type.scalar
    bits = float_const(F32, value).bits >> 16 if element is BF16 else float_const(element, value).bits
    return Const(type, bits | bits << element.bits)


def canonical_nan(type: Type) -> Const:
    return Const(type, (1 << type.bits - 1) - 1)


def is_constant_beyond(x: Value, exponent: int) -> bool:
    """Whether `x` is a scalar constant whose exponent field is at least `exponent`."""
    return (
        isinstance(x, Const)
        and x.type.kind == "float"
        and (x.bits & canonical_nan(x.type).bits) >> FRACTION_BITS[x.type] >= exponent
    )


@cache
def _intrinsic(name: str, flags: str) -> Intrinsic:
    return Intrinsic(f"llvm.{name}", flags=flags)


def call(b: Builder, name: str, *args: Value, mode: Mode | None = None, flags: str = "") -> Value:
    """An LLVM intrinsic whose result has the type of its first argument."""
    return b.intrinsic(_intrinsic(name, flags), args[0].type, *args, mode=mode)


def operate(b: Builder, opcode: str, x: Value, y: Value | float, mode: Mode | None, flags: str = "") -> Value:
    return b.moded(opcode, x.type, [x, y if isinstance(y, Value) else number(x.type, y)], mode, flags or None)


def compare(b: Builder, predicate: str, x: Value, y: Value | float, mode: Mode | None = None) -> Value:
    return b.moded("fcmp", I1, [x, y if isinstance(y, Value) else number(x.type, y)], mode, predicate)


def is_nan(b: Builder, x: Value) -> Value:
    return compare(b, "uno", x, x)


def is_negative(b: Builder, x: Value) -> Value:
    return b.icmp("slt", b.as_int(x), 0)


def negate(b: Builder, x: Value) -> Value:
    return b.emit("fneg", x.type, [x])


def each(b: Builder, build: Callable[..., Value], *operands: Value) -> Value:
    """Apply `build` to scalars, or to each element of vectors."""
    type = operands[0].type
    if not type.members:
        return build(*operands)
    return b.vector([build(*row) for row in zip(*(b.unpack(x, type.scalar) for x in operands), strict=True)])


def saturate(b: Builder, x: Value, flush: bool) -> Value:
    """.sat: clamp to [0, 1], and NaN to +0."""
    mode = input_need(flush, x)
    x = call(b, "maximumnum", x, number(x.type, 0), mode=mode)
    return call(b, "minimumnum", x, number(x.type, 1), mode=mode)


def rectify(b: Builder, x: Value) -> Value:
    """.relu on a scalar: negative numbers become +0, and NaN the canonical one."""
    return b.select(is_nan(b, x), canonical_nan(x.type), b.select(is_negative(b, x), 0, x))
