"""Hides from LLVM the operands that it would fold as if all arithmetic were in the default mode.

It computes constants, drops `x * 1` and `max(x, x)`, narrows operations and moves negations across them,
even in a kernel that has one mode throughout. A veil is a copy that it cannot see through, but may move or
drop. Few operands need one, and `Kinds` says which.
"""

from ..cfg import flow_order, reaching
from ..ir import DOWN, UP, ZERO, Function, Mode, Op, Value
from ..veils import veil_in_place
from .float_faults import is_misread, may_negate_zero, misread_bounds, misread_halves
from .kinds import (
    ANY_ZERO,
    CONSTANT,
    DENORMAL,
    DISGUISED,
    FLUSHES,
    FOLDABLE,
    LEAST_NORMAL,
    NEGATED,
    NOT_FINITE,
    ONE,
    PLUS_ZERO,
    RAW,
    WIDENED,
    Kinds,
    inputs_with_kinds,
    is_fma,
    is_integer,
    tests_equality,
)
from .states import state_of

_ASYMMETRIC = state_of(Mode(UP, UP)) | state_of(Mode(DOWN, DOWN))
_DIRECTED = _ASYMMETRIC | state_of(Mode(ZERO, ZERO))

_AT_RISK = frozenset(("fadd", "fsub", "fcmp", "fptrunc"))  # even with no need of MODE
_IDENTITIES = {"fadd": ANY_ZERO, "fsub": ANY_ZERO, "fmul": ONE, "fdiv": ONE}


def _is_extreme(op: Op) -> bool:
    return op.name.startswith(("llvm.min", "llvm.max"))


def _skips_flush(op: Op, operands: list[int]) -> list[int]:
    """The operands that could make LLVM give another, or test its bits, as if it had been flushed."""
    if op.opcode == "fptrunc":
        return [0] if operands[0] & WIDENED else []
    if is_fma(op):
        x, y, z = operands
        if x & FOLDABLE and y & FOLDABLE:  # the product may be zero
            return [0] if z & RAW else []
        is_copy = (x | y) & (ONE | DISGUISED) and (x | y) & RAW and z & (ANY_ZERO | DISGUISED)
        return [2] if is_copy else []
    if len(operands) != 2:
        return []
    if _is_extreme(op):
        if operands[0] & operands[1] & RAW:  # they may prove to be one value
            return [1]
        identity = NOT_FINITE
    elif tests_equality(op):
        identity = ANY_ZERO
    elif op.opcode in _IDENTITIES:
        identity = _IDENTITIES[op.opcode]
    elif op.opcode == "intrinsic":  # ldexp, by a power of two that may be 1
        return [0] if operands[0] & RAW and operands[1] & (PLUS_ZERO | DISGUISED) else []
    else:
        return []
    return [i for i in (0, 1) if operands[i] & (identity | DISGUISED) and operands[1 - i] & RAW]


def _exposed(op: Op, need: int, kinds: Kinds) -> list[int]:
    """The indices of the operands to hide, for an operation that flushes or has a directed rounding."""
    operands = list(map(kinds.of, op.args))
    risks = (DENORMAL if need & FLUSHES else 0) | (
        ANY_ZERO | DISGUISED | NEGATED if need & _ASYMMETRIC else 0
    )
    if need & _ASYMMETRIC and op.opcode == "fmul":
        risks |= ONE  # `x * -1` would become `-0 - x`, whose zero has another sign
    foldable = FOLDABLE if need & _DIRECTED else CONSTANT
    found, all_foldable = [], True
    for index, kind in enumerate(operands):
        if not kind & foldable:
            all_foldable = False
        if kind & risks and not is_integer(op.args[index].type):
            found.append(index)
        if kind & DENORMAL:
            operands[index] |= RAW
    if need & FLUSHES:
        found += _skips_flush(op, operands)
    return found or ([0] if operands and all_foldable else [])


def _guarded(op: Op, kinds: Kinds, always_flushes: bool) -> list[Op]:
    """What must go before `op`, which may itself become the veil of its result."""
    need = state_of(op.mode) if op.mode and not op.has_effect else 0
    hidden = _exposed(op, need, kinds) if need & (FLUSHES | _DIRECTED) else []
    if not hidden and op.opcode in {"fptrunc", "intrinsic"} and is_misread(op, kinds):
        hidden = [0]
    elif not hidden and op.opcode == "fcmp" and always_flushes and kinds.of(op.args[0]) & RAW:
        # It would make `|x| < least normal` into `x == 0`, and then test the bits.
        hidden = [1] if kinds.of(op.args[1]) & LEAST_NORMAL else []
    if op.opcode == "intrinsic":
        hidden += misread_bounds(op, kinds)
    elif op.opcode == "vector":
        hidden += misread_halves(op, kinds)
    added = []
    for index in sorted(set(hidden)) if hidden else ():
        # Numbering them keeps LLVM from merging two veils of one value.
        op.args[index] = veil = Op("veil", op.args[index].type, [op.args[index]], index or None, op.position)
        kinds.note(veil)
        added.append(veil)
    if (
        (need & _DIRECTED and op.type.kind != "record")  # its users must not negate or narrow it
        or (need & FLUSHES and op.opcode == "fpext")
        or (op.opcode in {"fadd", "fsub", "intrinsic"} and may_negate_zero(op, kinds))
    ):
        added.append(inner := veil_in_place(op))
        kinds.note(inner)
    return added


def hide_from_folding(function: Function) -> None:
    at_risk = {
        op
        for block in function.blocks
        for op in block.ops
        if op.mode
        or op.opcode in _AT_RISK
        or (op.opcode == "intrinsic" and op.type.kind != "int")
        or (op.opcode == "vector" and op.type.scalar.bits == 16)
    }
    if not at_risk:
        return
    # Most of a kernel computes addresses and conditions, which no float is made from.
    feeding: set[Value] = reaching([*at_risk, *function.find("store")], inputs_with_kinds)
    kinds, always_flushes = Kinds(function), bool(state_of(function.steady_mode) & FLUSHES)
    for block in flow_order(function.blocks[0]):
        kinds.enter(block)
        ops, block.ops = block.ops, []
        for op in ops:
            if op in feeding:
                if op in at_risk:
                    block.ops += _guarded(op, kinds, always_flushes)
                kinds.note(op)
            block.ops.append(op)
