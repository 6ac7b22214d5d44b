"""LLVM makes v_perm of an `or` of bytes, and may take those that a right shift brings in for others.

A signed shift is at risk wherever it leads to such an `or`; an unsigned one, if its zeros are moved first.
LLVM has many ways to arrive at a shift, and makes an `or` of any sum whose terms share no bits.
"""

from collections.abc import Iterable

from ..cfg import reaching
from ..ir import Const, Function, Op, Value
from ..veils import veil_results

_COPIES = frozenset(("bitcast", "extract", "trunc", "sext", "select", "phi", "freeze"))
_MASKS = frozenset(("and", "or", "zext", "vector"))
_SHIFTS = {
    "shl": "left", "mul": "left", "lshr": "right", "udiv": "right", "ashr": "signed", "sdiv": "signed",
    "urem": "mask", "llvm.amdgcn.perm": "shuffle", "llvm.fshl": "funnel", "llvm.fshr": "funnel",
}  # fmt: skip


def _kind(value: Value) -> str:
    """What it does with bytes; empty if it mixes their bits."""
    if type(value) is not Op:
        return ""
    opcode = value.attr.name if value.opcode == "intrinsic" else value.opcode
    if opcode in ("mul", "udiv", "urem") and not _power_of_two(value.args[1]):
        return ""
    return "copy" if opcode in _COPIES else "mask" if opcode in _MASKS else _SHIFTS.get(opcode, "")


def _power_of_two(value: Value) -> bool:
    return type(value) is Const and value.bits.bit_count() == 1


def _joins_bytes(op: Op) -> bool:
    if op.opcode in ("add", "xor"):
        return all(_kind(x) not in ("", "signed") or getattr(x, "opcode", "") == op.opcode for x in op.args)
    if op.opcode == "or":
        return op.type.bits > 1 and not any(type(value) is Const for value in op.args)
    return op.type.scalar.bits < 32 if op.opcode == "vector" else _kind(op) == "funnel"


def _sources(users: Iterable[Op], *through: str) -> set[Op]:
    """The operations whose bytes these may get, by way of those kinds."""

    def inputs(op: Op) -> list[Op]:
        values = (
            op.args[:1]
            if op.opcode in _SHIFTS
            else op.args[1:]
            if op.opcode == "select"
            else op.args[:2]
            if op.opcode == "intrinsic"
            else op.args
        )
        return [value for value in values if type(value) is Op]

    return reaching(
        [each for op in users for each in inputs(op)], lambda op: inputs(op) if _kind(op) in through else ()
    )


def _may_move_bytes(shift: Op) -> bool:
    x, amount = shift.args[:2]
    if shift.opcode in ("intrinsic", "sdiv") or type(amount) is not Const:
        return True
    while type(x) is Op and x.opcode in ("trunc", "sext", "zext"):
        x = x.args[0]
    bits = amount.bits.bit_length() - 1 if shift.opcode in ("mul", "udiv") else amount.bits
    is_one_of_two = _kind(x) in (("left",) if _kind(shift) == "left" else ("right", "signed"))
    return bits in (8, 16, 24, 40, 48, 56) or is_one_of_two


def hide_shifted_bytes(function: Function) -> None:
    joins = filter(_joins_bytes, function.find("or", "add", "xor", "vector", "intrinsic"))
    joined = _sources(joins, "copy", "mask", "left", "right", "shuffle", "funnel")
    moves = {op: _kind(op) for op in joined if _kind(op) not in ("", "copy", "mask") and _may_move_bytes(op)}
    moved = _sources((op for op in moves if moves[op] in ("left", "shuffle")), "copy", "mask")
    lowered = _sources((op for op in joined if _kind(op) == "right"), "copy", "mask")

    def is_at_risk(op: Op) -> bool:
        if op.opcode == "sext":  # of a word's top byte or half, or of a word that is then shifted down
            return op.args[0].type.bits in (8, 16) or op in lowered
        return moves.get(op) == "signed" or (moves.get(op) == "right" and op in moved)

    veil_results(function, set(filter(is_at_risk, joined)))
