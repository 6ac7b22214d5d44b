"""Branches and returns."""

from collections.abc import Sequence
from itertools import groupby

from ... import syntax
from ...ir import Block, Value
from ..blocks import BasicBlock, branch_targets
from ..exits import exit_thread
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from ..parameters import leave


@instruction("bra{.uni} ?target")
def branch(b: Lowering, m: Modifiers, target: syntax.Operand) -> None:
    b.jump(b.edge_to(b.scope.label(str(target))))


@instruction("brx.idx{.uni} index:u32, ?targets")
def indexed_branch(b: Lowering, m: Modifiers, index: Value, targets: syntax.Operand) -> None:
    runs = [next(run) for _, run in groupby(enumerate(branch_targets(targets, b.scope)), lambda row: row[1])]
    if len(runs) == 1:
        b.jump(b.edge_to(runs[0][1]))
    else:
        _search(b, index, runs)


def _search(b: Lowering, index: Value, runs: Sequence[tuple[int, BasicBlock]]) -> None:
    """Lanes cannot each jump through a table, so halve the runs of equal targets until one is left."""
    middle, start = len(runs) // 2, b.block
    arms: list[Block] = []
    for half in runs[:middle], runs[middle:]:
        if len(half) == 1:
            arms.append(b.edge_to(half[0][1]))
        else:
            b.block = b.new_block()
            arms.append(b.block)
            _search(b, index, half)
            b.block = start
    b.branch(b.icmp("ult", index, runs[middle][0]), *arms)


@instruction("ret{.uni}")
@instruction("exit")
def return_(b: Lowering, m: Modifiers) -> None:
    if m.opcode == "exit" and not b.function.is_kernel:
        b.unit.has_exits = True
        exit_thread(b)
    else:
        leave(b)
