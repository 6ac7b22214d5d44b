"""Finds where lock step is wrong: where a wave holds back lanes that the running ones need.

After a divergent branch one side runs up to the join, the branch's post-dominator, while the other is held.
That is a hazard if the running side has
- a waiting loop, and the held lanes would make a write that could end it;
- a collective or a barrier, and the held lanes would run one that pairs with it;
- a way round a loop that has the join in it, since the held lanes then do not wait there.

What each block does is a set of facts, as bits.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from ..cfg import Joins, flow_order, reaching
from ..ir import LOCAL, Block, Const, Function, Op, Value
from ..loops import Loop, Loops
from ..lower.instructions.warp import ACTIVE_MASK
from ..uniformity import splitting_branches
from .barriers import ARRIVAL, BLOCK_BARRIER, is_block_barrier
from .releases import releases

_WAIT, _RELEASE, _WRITE, _ALIGNED_BARRIER, _LOOSE_BARRIER = (1 << n for n in range(5))
_BARRIER = _ALIGNED_BARRIER | _LOOSE_BARRIER


class Hazard(NamedTuple):
    blocks: set[Block]  # all that the lanes must be free to run in any order
    pairing: set[str]  # the collectives whose members may be at different places


def _active_mask_behind(members: Value) -> Op | None:
    """The `activemask` whose lanes, or some of them, the mask names."""
    while isinstance(members, Op) and members.opcode == "collective" and members.attr is not ACTIVE_MASK:
        if not members.attr.name.startswith(("vote.ballot", "match")):
            return None
        members = members.args[0]
    return members if isinstance(members, Op) and members.attr is ACTIVE_MASK else None


class Hazards:
    def __init__(self, function: Function, waits: set[Block], synchronizes: Callable[[Op], bool]) -> None:
        """`waits` are the headers of the waiting loops; `synchronizes` says if a call may meet lanes."""
        self.function, self.loops = function, Loops(function)
        self.order = flow_order(function.blocks[0])
        self.joins = Joins(function.blocks[0])
        self._bits: dict[Hashable, int] = defaultdict(lambda: 1 << 5 + len(self._bits))
        self._own = dict.fromkeys(self.order, 0)
        self._ahead = dict.fromkeys(self.order, 0)  # what lanes would do from here up to a block's barrier
        self._stops: set[Block] = set()  # the blocks that have one
        self._meeting_loops: set[Loop] = set()
        self._followed: dict[int, set[Block]] = defaultdict(set)
        self._read_blocks(releases(function) if waits else lambda op: False, synchronizes)
        self._back_edges = {
            (latch, loop.header): _WAIT * (loop.header in waits) | self._loop_bit(loop)
            for loop in self.loops.all
            for latch in loop.latches
        }
        self._span = dict(self._own)  # what lanes may do from a block up to its join
        self._spread()

    def _loop_bit(self, loop: Loop) -> int:
        return self._bits[loop] if loop in self._meeting_loops else 0

    def _are_together(self, members: Value, block: Block) -> bool:
        """Whether the mask names lanes that were active together, and that no branch has parted since."""
        origin = _active_mask_behind(members)
        return origin is not None and self.joins.must_reach(self._home[origin], block)

    @cached_property
    def _home(self) -> dict[Op, Block]:
        return {op: block for block in self.order for op in block.ops if op.attr is ACTIVE_MASK}

    def _read_blocks(self, is_release: Callable[[Op], bool], synchronizes: Callable[[Op], bool]) -> None:
        masks: dict[str, set[int | None]] = defaultdict(set)
        for op in self.function.find("collective"):
            masks[op.attr.name].add(getattr(op.args[0], "bits", None))
        for block in self.order:
            for op in block.ops:
                facts, meets = 0, False
                if op.opcode == "collective":
                    name = op.attr.name
                    meets = op.attr is not ACTIVE_MASK and not self._are_together(op.args[0], block)
                    if name == BLOCK_BARRIER:
                        facts = _ALIGNED_BARRIER if op.attr.aligned else _LOOSE_BARRIER
                    elif meets and not op.attr.aligned:
                        for mask in [op.args[0].bits] if isinstance(op.args[0], Const) else masks[name]:
                            facts |= self._bits[name, mask]
                    facts |= _RELEASE * (name == ARRIVAL)
                elif op.opcode in ("store", "atomic", "cmpxchg", "call"):
                    facts = _RELEASE * is_release(op) | _WRITE * (
                        op.opcode == "call" or op.args[0].type is not LOCAL
                    )
                    if meets := op.opcode == "call" and synchronizes(op):
                        facts |= _ALIGNED_BARRIER
                else:
                    continue
                self._own[block] |= facts
                self._ahead[block] |= facts * (block not in self._stops)
                if is_block_barrier(op):
                    self._stops.add(block)
                if meets:
                    self._meeting_loops.update(self.loops.around(block))

    def _spread(self) -> None:
        changed = True
        while changed:
            changed = False
            for block in reversed(self.order):
                span, ahead = self._span[block], self._ahead[block]
                for side in block.successors:
                    span |= self._before_join(block, side)
                    ahead |= 0 if block in self._stops else self._ahead[side]
                if (span, ahead) != (self._span[block], self._ahead[block]):
                    self._span[block], self._ahead[block], changed = span, ahead, True

    def _before_join(self, branch: Block, side: Block) -> int:
        facts, at = self._back_edges.get((branch, side), 0), side or None
        while at and at is not self.joins[branch]:
            facts, at = facts | self._span[at], self.joins[at]
        return facts

    @cached_property
    def _splits_warp(self) -> set[Block]:
        return splitting_branches(self.function, self.loops, within_warp=True)

    @cached_property
    def _splits_wave(self) -> set[Block]:
        return (
            self._splits_warp
            if self.function.target.wave_size == 32
            else splitting_branches(self.function, self.loops)
        )

    def __iter__(self) -> Iterator[Hazard]:
        for branch in self.order:
            if len(branch.successors) == 2:
                for running, held in (branch.successors, branch.successors[::-1]):
                    if (facts := self._before_join(branch, running)) and (
                        hazard := self._hazard(branch, facts, held)
                    ):
                        yield hazard

    def _hazard(self, branch: Block, running: int, held: Block) -> Hazard | None:
        ahead, join = self._ahead[held], self.joins[branch]
        needed = _RELEASE * bool(running & _WAIT) & ahead
        if running & _LOOSE_BARRIER:
            needed |= (_BARRIER | _WRITE) & ahead
        elif running & _ALIGNED_BARRIER and not ahead & _BARRIER:
            needed |= _WRITE & self._before_join(branch, held)  # the barrier waits for these lanes to exit
        elif running & _ALIGNED_BARRIER and self.function.target.wave_size > 32:
            # A warp runs such a barrier as one, but the wave's other warp may run another.
            needed |= _BARRIER & ahead & self._before_join(branch, held)
        if needed and branch not in self._splits_wave:
            return None
        paired = (running & ahead) >> 5 << 5
        if paired and branch in self._splits_warp:
            needed |= paired
        around = [loop for loop in self.loops.around(join) if running & self._loop_bit(loop)] if join else []
        if not needed and not (around and branch in self._splits_wave):
            return None

        def leads_on(block: Block) -> list[Block]:
            onward = block.successors if block not in self._stops and block not in followed else ()
            return [successor for successor in onward if self._ahead[successor] & needed]

        # Hazards that share a block share a region, so none need list what follows an earlier one's blocks.
        followed = self._followed[needed]
        followed |= (blocks := reaching([held], leads_on) if needed else set())
        blocks.add(branch)
        blocks.update(block for loop in around for block in self.order if self.loops.contains(loop, block))
        names = {key[0] for key, bit in self._bits.items() if isinstance(key, tuple) and bit & needed}
        return Hazard(blocks, names)
