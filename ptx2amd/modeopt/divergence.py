"""Where a wave can switch between paths, carrying its MODE along no edge of the control-flow graph.

After a divergent branch some lanes wait while others run, until all meet at its post-dominator, the join.
The back end may run the blocks in between in any order that respects their edges. Only "relevant" blocks,
which need or change the mode, can tell. So:

- If two sides of the branch lead to relevant blocks before the join, the region is *shared*: all its blocks
  must begin and end in one mode.
- If only one side does, the graph tells the truth so long as the other sides stay *quiet*, with no write.

A kernel's blocks past its last relevant one are left out, so an early `ret` is not a branch at all.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ..cfg import Dominators, flow_order, predecessors, reaching
from ..ir import Block, Function
from ..loops import Loops


class Region(NamedTuple):
    branches: list[Block]
    blocks: list[Block]  # between the branches and the join
    join: Block | None  # None is the function's end
    shared: bool
    quiet: list[Block]
    dead_ends: list[Block]  # where the running lanes can leave for good, so that the join is next


class Divergence:
    def __init__(self, function: Function, relevant: set[Block], divergent: set[Block], loops: Loops) -> None:
        self.relevant, self._loops = relevant, loops
        order = flow_order(function.blocks[0])
        self.predecessors = predecessors(order)
        live = self._leading_to(relevant, set(order)) if function.is_kernel else set(order)
        # The blocks where the mode matters, in reverse postorder, and the edges among them.
        self.successors = {
            block: [s for s in block.successors if s in live] for block in order if block in live
        }
        self.regions: list[Region] = []
        self._shared: set[Block] = set()
        branches = [
            block for block, after in self.successors.items() if len(after) > 1 and block in divergent
        ]
        if branches:
            self._post_dominator = self._post_dominators()
            by_join: dict[Block | None, list[Block]] = {}
            for branch in branches:
                by_join.setdefault(self._post_dominator[branch], []).append(branch)
            for join, group in by_join.items():
                if group := [branch for branch in group if branch not in self._shared]:
                    self._add_regions(group, join)

    def _leading_to(self, targets: set[Block], within: set[Block]) -> set[Block]:
        return reaching(targets & within, lambda block: within.intersection(self.predecessors[block]))

    def _post_dominators(self) -> dict[Block | None, Block | None]:
        """Unlike `cfg.Joins`, among the live blocks alone, where a loop with no exit ends at each latch."""
        ends = [block for block, after in self.successors.items() if not after]
        for loop in self._loops.all:
            if loop.header in self.successors and not any(to in self.successors for _, to in loop.exits):
                ends += [
                    block for block in self.predecessors[loop.header] if self._loops.contains(loop, block)
                ]
        return Dominators[Block | None](
            None, lambda block: self.predecessors[block] if block else ends
        ).parent

    def _between(self, starts: Iterable[Block], join: Block | None) -> list[Block]:
        found = dict.fromkeys(start for start in starts if start is not join)
        pending = list(found)
        for block in pending:  # the list grows as it is walked
            for successor in self.successors[block]:
                if successor is not join and successor not in found:
                    found[successor] = None
                    pending.append(successor)
        return pending

    def _sides(self, branches: list[Block]) -> list[Block]:
        return [side for branch in branches for side in self.successors[branch]]

    def _add_regions(self, branches: list[Block], join: Block | None) -> None:
        while True:
            blocks = self._between(self._sides(branches), join)
            inside = set(blocks)
            # Lanes do not wait at a join inside a loop for others that are going round it again.
            around = self._loops.around(join) if join else ()
            if not any(loop.header in inside for loop in around):
                break
            join = self._post_dominator[join]

        busy = self._leading_to(self.relevant, inside)
        if shared := [b for b in branches if len(busy.intersection(self.successors[b])) > 1]:
            covered = self._between(self._sides(shared), join)
            self._shared.update(covered)
            self.regions.append(Region(shared, covered, join, True, [], []))
        if others := [b for b in branches if len(busy.intersection(self.successors[b])) <= 1]:
            quiet = self._between((side for side in self._sides(others) if side not in busy), join)
            dead_ends = [b for b in blocks if join and len(self.successors[b]) < len(b.successors)]
            self.regions.append(Region(others, blocks, join, False, quiet, dead_ends))
