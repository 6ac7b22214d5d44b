"""The folds of floats that LLVM 22 gets wrong even in the default mode. `folding` hides what these name."""

from ..builder import float_const
from ..ir import F16, Const, Op
from ..tracing import before_bitcasts
from .kinds import (
    ANY_ZERO,
    CONSTANT,
    DENORMAL,
    DISGUISED,
    HUGE,
    MINUS_ZERO,
    NEGATED,
    ONE,
    PLUS_ZERO,
    Kinds,
    is_fma,
)

_MAY_BE_ZERO = PLUS_ZERO | DISGUISED
_FOLDED_UNFLUSHED = {"llvm.amdgcn.rcp": DENORMAL | HUGE, "llvm.amdgcn.log": DENORMAL}


def is_misread(op: Op, kinds: Kinds) -> bool:
    """Whether to hide the only operand of `op`, whatever mode it runs in."""
    if op.opcode == "intrinsic":  # these always flush, but are folded as if they did not
        risks = _FOLDED_UNFLUSHED.get(op.attr.name)
        return bool(risks and kinds.of(op.args[0]) & risks)
    # A product that is converted to f16 becomes an fma that adds +0, and a sum may become an f16 sum.
    x = before_bitcasts(op.args[0])
    if op.type is not F16 or type(x) is not Op or not kinds.of(x) & NEGATED:
        return False
    if is_fma(x):
        return bool(kinds.of(x.args[2]) & MINUS_ZERO)
    if x.opcode in ("fadd", "fsub"):
        return any(kinds.of(value) & ANY_ZERO for value in x.args)
    return x.opcode not in ("sitofp", "uitofp")


def misread_bounds(op: Op, kinds: Kinds) -> list[int]:
    """Those that would make a minimum v_med3, which orders no zeros, or v_fract, which fails on infinity."""
    if not op.name.startswith("llvm.min"):
        return []
    element = op.type.scalar
    below_one = float_const(element, 1).bits - 1
    return [
        index
        for index, bound in enumerate(op.args)
        if kinds.of(bound) & CONSTANT
        and (
            kinds.of(bound) & MINUS_ZERO
            or (type(bound) is Const and Const(element, bound.bits).bits == below_one)
        )
    ]


def misread_halves(op: Op, kinds: Kinds) -> list[int]:
    """The upper halves of a vector's words that may be -0, which would be packed as +0."""
    uppers = range(1, len(op.args), 2) if op.type.scalar.bits == 16 else ()
    return [index for index in uppers if kinds.of(op.args[index]) & MINUS_ZERO]


def may_negate_zero(op: Op, kinds: Kinds) -> bool:
    """Whether `op` may become `0 - x`, which the instruction that uses it would take for `-x`."""
    if op.opcode == "intrinsic":
        if not is_fma(op):
            return False
        x, y, z = map(kinds.of, op.args)
        return bool((z & _MAY_BE_ZERO and (x | y) & ONE) or ((x | y) & ANY_ZERO and x & y & CONSTANT))
    x, y = map(kinds.of, op.args)
    if op.opcode == "fsub":
        return bool(x & _MAY_BE_ZERO or (y & MINUS_ZERO and x & NEGATED))
    return bool((x & _MAY_BE_ZERO and y & NEGATED) or (y & _MAY_BE_ZERO and x & NEGATED))
