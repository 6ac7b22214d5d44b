"""Joins pairs of f32 operations in loops into one packed operation, where the target has those.

A pair is made only if its operands lie side by side already, so that it needs no moves: neighbours in
memory, the halves of an earlier pair, one value twice, or sums that a loop carries.
"""

from ..builder import Builder
from ..editing import rewrite
from ..ir import F32, Block, Function, Op, Value, vector_type
from ..loops import Loops
from ..tracing import split_offset, users_of

_PAIR = vector_type(F32, 2)
_FARTHEST = 64  # operations that the first of a pair may wait for the second


def _can_pack(op: Op) -> bool:
    if op.type is not F32:
        return False
    if op.opcode in ("fadd", "fsub"):  # unless LLVM is to fuse it
        return not any(isinstance(value, Op) and value.opcode == "fmul" for value in op.args)
    return op.name == "llvm.fma"


def _neighbours(block: Block) -> dict[Value, Value]:
    """For each loaded value that may begin a pair of registers, the other."""
    places: dict[tuple[object, int], Value] = {}
    for op in block.ops:
        if op.type is F32 and op.opcode == "extract":
            places[op.args[0], 4 * op.attr] = op
        elif op.type is F32 and op.opcode == "load" and not op.has_effect:
            places[split_offset(op.args[0])] = op
    return {
        low: places[base, at + 4]
        for (base, at), low in places.items()
        if at % 8 == 0 and (base, at + 4) in places
    }


def _pairs(block: Block) -> list[tuple[Op, Op]]:
    beside, phis = _neighbours(block), set[Value](block.phis)
    position = {op: index for index, op in enumerate(block.ops)}
    users = users_of(block.ops)

    def fit(low: Op, high: Op) -> bool:
        first, second = sorted((position[low], position[high]))
        are_alike = (low.opcode, low.attr, low.mode) == (high.opcode, high.attr, high.mode)
        if not are_alike or not 0 < second - first <= _FARTHEST:
            return False
        if any(position[user] <= second for user in users[block.ops[first]]):
            return False
        return all(
            x is y or beside.get(x) is y or (x in phis and y in phis)
            for x, y in zip(low.args, high.args, strict=True)
        )

    pairs, taken = [], set[Op]()
    for low in filter(_can_pack, block.ops):
        others = (user for value in low.args if value in beside for user in users[beside[value]][:_FARTHEST])
        high = next((op for op in others if op not in taken and _can_pack(op) and fit(low, op)), None)
        if high and low not in taken:
            pairs.append((low, high))
            taken |= {low, high}
            beside[low] = high
            for x, y in zip(low.args, high.args, strict=True):
                if x is not y and x in phis:
                    phis -= {x, y}
                    beside[x] = y
    return pairs


def pack_floats(function: Function) -> None:
    pair_of = {op: pair for block in Loops(function).innermost for pair in _pairs(block) for op in pair}
    seen: set[Op] = set()

    def build(b: Builder, op: Op) -> None:
        low, high = pair = pair_of[op]
        seen.add(op)
        if seen.issuperset(pair):
            operands = [b.vector(halves) for halves in zip(low.args, high.args, strict=True)]
            packed = b.moded(op.opcode, _PAIR, operands, op.mode, op.attr)
            for index, half in enumerate(pair):
                half.opcode, half.args, half.attr, half.mode = "extract", [packed], index, None
                b.block.ops.append(half)

    rewrite(function, pair_of.__contains__, build)
