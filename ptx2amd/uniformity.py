"""Which values are the same in all the lanes of a wave that compute them together.

This is about waves, not warps: a 64-lane wave holds two warps, so a value that is only the same within
each warp is divergent. A value diverges through its arguments, through a phi where the sides of a
divergent branch meet, or by being read outside a loop that lanes leave in different iterations.
"""

from collections import defaultdict
from collections.abc import Callable
from heapq import heappop, heappush

from .cfg import dominators
from .ir import GENERIC, LOCAL, Block, Function, Op, Value
from .loops import Loop, Loops
from .tracing import homes


def _lanes_in_wave(op: Op) -> str:
    """Whether its result is "uniform", may "differ", or will "follow" its arguments."""
    if op.opcode == "intrinsic":
        return str(op.attr.lanes)
    if op.opcode == "load" and op.args[0].type in (LOCAL, GENERIC):
        return "differ"  # one address, but each lane's own memory
    return "differ" if op.opcode in ("atomic", "cmpxchg", "call", "collective") else "follow"


class Uniformity:
    """What it calls uniform is; what it calls divergent may be. A device function's parameters diverge."""

    def __init__(
        self, function: Function, loops: Loops | None = None, lanes: Callable[[Op], str] = _lanes_in_wave
    ) -> None:
        self._lanes = lanes
        self.loops = loops or Loops(function)
        self.dominators = dominators(function.blocks[0])
        self.divergent_branches: set[Block] = set()  # the blocks that end in one
        self.divergent_loops: set[Loop] = set()  # lanes may leave these in different iterations
        self.divergent_values: set[Value] = set()  # of those that some branch depends on
        self._pending: list[Op] = [] if function.is_kernel else list(function.parameters)
        self._rank = {block: rank for rank, block in enumerate(self.dominators.order)}
        self._home = homes(self._rank)
        self._users: dict[Value, list[Op]] = defaultdict(list)
        self._outside_users: dict[Loop, list[Op]] = defaultdict(list)
        self._shallowest = self._shallowest_exits()
        self._find_users()
        self._spread()

    def _find_users(self) -> None:
        users, home, in_loops = self._users, self._home, self.loops.innermost
        pending = [block.ops[-1] for block in self._rank if len(block.successors) > 1]
        seen = set(pending)
        for op in pending:  # the list grows as it is walked
            block = home.get(op, self.dominators.order[0])
            if (lanes := self._lanes(op)) == "differ":
                self._pending.append(op)
            elif lanes == "follow":
                for value in op.args:
                    if type(value) is Op:
                        users[value].append(op)
                        if value not in seen:
                            seen.add(value)
                            pending.append(value)
                        if (source := home.get(value, block)) is not block and source in in_loops:
                            for loop in self.loops.left_by(source, block):
                                self._outside_users[loop].append(op)

    def _shallowest_exits(self) -> dict[Block, int]:
        """For each block, the least loop depth among what it dominates and their successors."""
        loops, order = self.loops, self.dominators.order
        depths = {
            block: loops.depth(block)
            - max((len(loops.left_by(block, s)) for s in block.successors), default=0)
            for block in order
        }
        for block in reversed(order[1:]):
            parent = self.dominators.parent[block]
            depths[parent] = min(depths[parent], depths[block])
        return depths

    def _spread(self) -> None:
        while self._pending:
            op = self._pending.pop()
            if op in self.divergent_values:
                continue
            self.divergent_values.add(op)
            self._pending += self._users.get(op, ())
            if op.opcode == "branch":
                self._follow_sides(self._home[op])
                self.divergent_branches.add(self._home[op])

    def _mark_loop(self, loop: Loop) -> None:
        self.divergent_loops.add(loop)
        self._pending += self._outside_users[loop]

    def _follow_sides(self, branch: Block) -> None:
        """Mark the phis where lanes that part at `branch` meet, and the loops that they leave apart."""
        loop, starts = self.loops.innermost.get(branch), branch.successors
        while self._meet_inside(loop, starts) and loop and loop not in self.divergent_loops:
            self._mark_loop(loop)
            starts = [target for _, target in loop.exits]
            loop = loop.parent

    def _meet_inside(self, loop: Loop | None, starts: list[Block]) -> bool:
        """Follow a group of lanes from each start through one iteration. True if one may leave the loop.

        A group steps from a block straight to its dominance frontier, since it meets no other before that.
        """
        groups: dict[Block, object] = {}
        waiting: list[int] = []
        stopped: set[Block] = set()  # at the loop's header, or outside it
        order, frontiers, leaves = self.dominators.order, self.dominators.frontiers(), False

        def arrive(block: Block, group: object) -> None:
            if block not in groups:
                groups[block] = group
                if loop and (block is loop.header or not self.loops.contains(loop, block)):
                    stopped.add(block)
                else:
                    heappush(waiting, self._rank[block])
            elif groups[block] is not group:
                groups[block] = block
                self._pending += block.phis

        for start in starts:
            arrive(start, object())
        while waiting and len(waiting) + len(stopped) + leaves > 1:
            block = order[heappop(waiting)]
            leaves |= loop is not None and self._shallowest[block] < loop.depth
            for join in frontiers[block]:
                if join is not block:
                    arrive(join, groups[block])
        return loop is not None and (leaves or bool(stopped - {loop.header}))


def splitting_branches(function: Function, loops: Loops, within_warp: bool = False) -> set[Block]:
    """The blocks at whose end a wave, or a warp, may really part. LLVM may take more to be divergent."""
    has_local = not function.is_kernel or bool(function.find("alloca", "move_stack"))

    def lanes(op: Op) -> str:
        if op.opcode == "collective" and op.attr.whole_warp and within_warp:
            return "uniform"
        return "follow" if op.opcode == "load" and not has_local else _lanes_in_wave(op)

    return Uniformity(function, loops, lanes).divergent_branches
