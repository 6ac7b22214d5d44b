"""Gives a word one phi, where it is split in two before a join and put together after it.

Triton carries the fragments that it loads ahead like that.
"""

from functools import cache

from ..builder import Builder
from ..ir import Const, Function, Op, Type, Value
from ..tracing import homes


def join_halves(function: Function) -> None:
    pairs = [op for op in function.find("vector") if [x.opcode for x in op.args] == ["phi", "phi"]]
    if not pairs:
        return
    home = homes(function.blocks)

    @cache
    def joined(low: Op, high: Op, type: Type) -> Op | None:
        if type.bits != 32 or home[low] is not home[high] or low.attr != high.attr:
            return None
        wholes = [whole for x, y in zip(low.args, high.args, strict=True) if (whole := _whole(x, y, type))]
        if len(wholes) < len(low.args):
            return None
        return Builder(function, home[low], low.position).phi(type, list(zip(wholes, low.attr, strict=True)))

    for op in pairs:
        if phi := joined(*op.args, op.type):
            op.opcode, op.args = "bitcast", [phi]


def _whole(low: Value, high: Value, type: Type) -> Value | None:
    if isinstance(low, Const) and isinstance(high, Const):
        return Const(type, low.bits | high.bits << 16)
    if isinstance(low, Op) and isinstance(high, Op) and low.opcode == high.opcode == "extract":
        is_split = (low.attr, high.attr) == (0, 1) and low.args[0] is high.args[0]
        return low.args[0] if is_split and low.args[0].type is type else None
    return None
