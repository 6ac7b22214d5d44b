"""LLVM makes v_perm of an `or` of bytes, and may take those that a right shift brings in for others.

A signed shift is at risk wherever it leads to such an `or`; an unsigned one, if its zeros are moved first.
LLVM has many ways to arrive at a shift, and makes an `or` of any sum whose terms share no bits.
"""

from collections.abc import Iterable

from ..cfg import reaching
from ..ir import Const, Op, Value
from ..veils import veil_results
from .survey import Survey

_SHIFTS = {
    "shl": "left", "mul": "left", "lshr": "right", "udiv": "right", "ashr": "signed", "sdiv": "signed",
    "urem": "mask", "llvm.amdgcn.perm": "shuffle", "llvm.fshl": "funnel", "llvm.fshr": "funnel",
}  # fmt: skip
_KINDS = {
    **dict.fromkeys(("bitcast", "extract", "trunc", "sext", "select", "phi", "freeze"), "copy"),
    **dict.fromkeys(("and", "or", "zext", "vector"), "mask"),
    **_SHIFTS,
}
# The arguments whose bytes get through, where those are not all.
_DATA = {"select": slice(1, 3), "intrinsic": slice(2), **dict.fromkeys(_SHIFTS, slice(1))}


def _kind(value: Value) -> str:
    """What it does with bytes; empty if it mixes their bits."""
    if type(value) is not Op:
        return ""
    if value.opcode in {"mul", "udiv", "urem"} and not _power_of_two(value.args[1]):
        return ""
    return _KINDS.get(value.name, "")


def _power_of_two(value: Value) -> bool:
    return type(value) is Const and value.bits.bit_count() == 1


def _joins_bytes(op: Op) -> bool:
    if op.opcode in ("add", "xor"):
        return all(_kind(x) not in ("", "signed") or x.opcode == op.opcode for x in op.args)
    if op.opcode == "or":
        return op.type.bits > 1 and not any(type(value) is Const for value in op.args)
    return op.type.scalar.bits < 32 if op.opcode == "vector" else _kind(op) == "funnel"


def _inputs(op: Op) -> list[Op]:
    data = op.args[_DATA.get(op.opcode, slice(None))]
    return [value for value in data if type(value) is Op]


def _sources(users: Iterable[Op], *through: str) -> set[Op]:
    """The operations whose bytes these may get, by way of those kinds."""
    kinds = set(through)
    return reaching(
        [each for op in users for each in _inputs(op)], lambda op: _inputs(op) if _kind(op) in kinds else ()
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


def hide_shifted_bytes(code: Survey) -> None:
    joins = filter(_joins_bytes, code.find("or", "add", "xor", "vector", "intrinsic"))
    joined = _sources(joins, "copy", "mask", "left", "right", "shuffle", "funnel")
    shifts = {op: kind for op in joined if (kind := _kind(op)) not in {"", "copy", "mask"}}
    moves = {op: kind for op, kind in shifts.items() if _may_move_bytes(op)}
    moved = _sources((op for op in moves if moves[op] in ("left", "shuffle")), "copy", "mask")
    lowered = _sources((op for op in shifts if shifts[op] == "right"), "copy", "mask")

    def is_at_risk(op: Op) -> bool:
        if op.opcode == "sext":  # of a word's top byte or half, or of a word that is then shifted down
            return op.args[0].type.bits in (8, 16) or op in lowered
        return moves.get(op) == "signed" or (moves.get(op) == "right" and op in moved)

    veil_results(code.function, set(filter(is_at_risk, joined)))
