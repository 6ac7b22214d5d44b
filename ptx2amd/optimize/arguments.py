"""Loads a kernel's arguments where it begins, many words at a time, in place of one load for each."""

from ..builder import Builder
from ..ir import CONSTANT, I32, Access, Block, Function, Op, Value, vector_type
from ..tracing import split_offset

_MOST_WORDS = 64  # more would crowd the scalar registers
_WIDEST = 16


def load_arguments_together(function: Function) -> dict[Value, Value]:
    """Returns the value to use in place of each old load."""
    if not function.layout:
        return {}
    starts: dict[Value, int] = {op: function.layout[op.attr][0] for op in function.parameters}
    end = sum(function.layout[-1][:2])
    places: dict[Op, int] = {}
    for op in function.find("load"):
        if op.args[0].type is CONSTANT and op.type.bits in (32, 64):
            base, offset = split_offset(op.args[0])
            if base in starts and (at := starts[base] + offset) in range(0, end - op.type.bits // 8 + 1, 4):
                places[op] = at // 4
    needed = sorted({first + n for op, first in places.items() for n in range(op.type.bits // 32)})
    if len(places) < 2 or len(needed) > _MOST_WORDS:
        return {}

    b = Builder(function, Block(), function.position)
    words: dict[int, Value] = {}
    for first in needed:
        if first not in words:
            span = max(word for word in needed if word < first + _WIDEST) - first + 1
            count = 1 << (span - 1).bit_length()
            count = count if 4 * (first + count) <= end else count // 2 or 1
            pointer = b.ptradd(function.parameters[0], 4 * first)
            loaded = b.load(
                vector_type(I32, count) if count > 1 else I32, pointer, Access(4, hints=("invariant.load",))
            )
            words.update(enumerate(b.unpack(loaded, I32), first))
    values = {
        (first, op.type): b.pack([words[first + n] for n in range(op.type.bits // 32)], op.type)
        for op, first in places.items()
    }
    function.blocks[0].ops[:0] = b.block.ops
    return {op: values[first, op.type] for op, first in places.items()}
