"""Two back edges to one header may become two loops of the wave, where LLVM sees one loop.

A predicate that the inner one computes is then lost, in the lanes that leave it early. So each loop gets one
back edge, and a mark in any block whose removal would make two.
"""

from ..cfg import flow_order, predecessors
from ..editing import funnel, mark
from ..ir import GENERIC, LOCAL, Block, Function, Op


def _stays(op: Op) -> bool:
    if op.opcode == "store" and op.args[0].type in (LOCAL, GENERIC):
        return bool(op.attr.volatile)  # its slot may become a register
    return op.has_effect


def _is_hollow(block: Block) -> bool:
    """Whether LLVM may move or drop all its operations, and lead its sources straight to its successors."""
    *ops, end = block.ops
    decides = end.opcode == "branch" and end.args[0] in ops
    return not decides and not any(map(_stays, ops))


def keep_one_latch(function: Function) -> None:
    order = flow_order(function.blocks[0])
    rank, sources = {block: number for number, block in enumerate(order)}, predecessors(order)
    loops = {
        header: latches
        for header in order
        if (latches := [source for source in sources[header] if rank[source] >= rank[header]])
    }
    for header, latches in loops.items():
        if len(latches) > 1:
            mark(funnel(function, latches, header))
        else:
            (last,) = latches
            while len(last.successors) == len(sources[last]) == 1 and _is_hollow(last):
                (last,) = sources[last]
            if last is not header and len(sources[last]) > 1 and _is_hollow(last):
                mark(last)
    for header in loops:
        first = header
        while len(first.successors) == 1 and _is_hollow(first):
            (first,) = first.successors
            if first in loops:  # the two would share a header
                mark(header)
            if first not in sources or len(sources[first]) > 1:
                break
