"""Rebuilds a region so that its threads take turns, as independent threads would.

The region is cut into *segments*, which never wait. Each thread has a state: the segment that it runs next.
The wave goes round one loop that offers every segment, in order, to the threads whose state names it:

    do {
        if (state == 1) { ...; state = 2; }
        if (state == 2) { ...; state = flag ? 3 : 2; }                 // one try of a waiting loop
        if (state == 3 && all members are in state 3) { shuffle; ...; state = DONE; }
    } while (any thread is not DONE);

It follows ElTantawy and Aamodt, "MIMD Synchronization on SIMT Architectures", MICRO 2016, and adds the
gathering for collectives. Values that cross segments become variables of that loop.
"""

from collections.abc import Hashable

from ..builder import Builder
from ..cfg import Dominators
from ..editing import funnel
from ..ir import I1, I32, VOID, Block, Const, Function, Op, Value
from ..lower.lanes import ballot, in_any_lane, matching_lanes
from ..tracing import homes
from .barriers import is_block_barrier
from .regions import Region
from .segments import Segments

_DONE = 0
# A variable is named by the value that it carries, by `_argument(phi)`, or by one of these.
_STATE, _RESUME = "state", "resume"
Variables = dict[Hashable, Value]


def _argument(phi: Op) -> Hashable:
    """What a phi at the head of a segment is to be when the thread gets there."""
    return phi, "argument"


class Scheduler:
    def __init__(
        self,
        function: Function,
        region: Region,
        order: list[Block],
        tree: Dominators[Block],
        waits: set[Block],
        escaping: set[Value],
    ) -> None:
        """`order` is the region in reverse postorder. `waits` head the waiting loops. Of the region's
        values, `escaping` are used after it."""
        self._tree = tree
        self._before = funnel(
            function, [b for b in tree.predecessors[region.entry] if b not in region.blocks], region.entry
        )
        self._after = Block()
        if leaving := {block: to for block in order for to in block.successors if to not in region.blocks}:
            self._after = funnel(function, list(leaving), to := next(iter(leaving.values())))
            # Another region may begin there.
            tree.predecessors[to] = [
                self._after,
                *(b for b in tree.predecessors.get(to, ()) if b not in leaving),
            ]
        else:
            function.blocks.append(self._after)
            Builder(function, self._after, function.position).terminate("unreachable", [])
        self._segments = segments = Segments(order, waits, region.pairing)
        self._heads = [self._after, *segments.blocks]
        self._number = {each: number for number, each in enumerate([*self._heads, *segments.shared])}
        self._home = homes(order)
        self._crossing: dict[Block, list[Op]] = {head: [] for head in segments.blocks}  # by their segment
        crossing = set(escaping)
        for block in [*order, self._after]:
            for op in block.phis + block.ops:
                places = op.attr if op.opcode == "phi" else [block] * len(op.args)
                crossing.update(
                    value
                    for value, place in zip(op.args, places, strict=True)
                    if value in self._home
                    and segments.head[self._home[value]] is not segments.head.get(place)
                )
        self._escaping = escaping
        # The collectives that are run in a shared copy, and the state in which a thread goes on from each.
        self._sites = {
            site.ops[0]: self._number[site.successors[0]]
            for sites in segments.shared.values()
            for site in sites
        }
        for op, block in self._home.items():
            if op in crossing and op not in self._sites:
                self._crossing[segments.head[block]].append(op)
        self._b = Builder(function, self._before, order[0].ops[0].position)

    def build(self) -> dict[Value, Value]:
        """Returns what stands for each escaping value afterwards."""
        b, segments = self._b, self._segments
        start: Variables = {op: Const(op.type, 0) for ops in self._crossing.values() for op in ops}
        start |= {_argument(phi): Const(phi.type, 0) for head in self._heads for phi in head.phis}
        for name, (site, *_) in segments.shared.items():
            start |= {(name, index): Const(value.type, 0) for index, value in enumerate(site.ops[0].args)}
            start[_RESUME] = Const(I32, _DONE)
        start |= {op: Const(op.type, 0) for op in self._sites if op.type is not VOID}
        start |= self._entering(self._before, self._before.successors[0])
        self._before.ops.pop()
        names = list(start)

        def one_round(stuck: Value, *values: Value) -> tuple[Value, list[Value]]:
            self._now: Variables = dict(zip(names, values, strict=True))
            self._stuck = stuck
            moved: Value = Const(I1, 0)
            for head in segments.blocks:
                moved = b.or_(moved, self._offer(head))
            stuck = b.icmp("eq", ballot(b, moved), 0) if segments.gathers or self._sites else stuck
            return in_any_lane(b, b.icmp("ne", self._now[_STATE], _DONE)), [stuck, *self._now.values()]

        b.repeat([Const(I1, 0), *start.values()], one_round)
        b.jump(self._after)
        for phi in self._after.phis:
            phi.args, phi.attr = [self._now[_argument(phi)]], [b.block]
        return {op: self._now[op] for op in self._home if op in self._escaping}

    def _entering(self, source: Block, head: Block) -> Variables:
        """What a thread sets on its way from `source` to a segment. The edge leaves that segment's phis."""
        changes: Variables = {_STATE: Const(I32, self._number[head])}
        for phi in head.phis:
            index = phi.attr.index(source)
            phi.attr.pop(index)
            changes[_argument(phi)] = phi.args.pop(index)
        return changes

    def _seen_in(self, head: Block, value: Value) -> Value:
        is_foreign = (
            isinstance(value, Op)
            and value in self._home
            and self._segments.head[self._home[value]] is not head
        )
        return self._now[value] if is_foreign or value in self._sites else value

    def _offer(self, head: Block) -> Value:
        """Add a segment to the round, with the shared collective that it leads to. Returns who ran."""
        b, segments = self._b, self._segments
        for block in segments.blocks[head]:
            for op in block.ops + block.phis * (block is not head):
                op.args = [self._seen_in(head, value) for value in op.args]
        ran = self._may_run(self._number[head], head.ops[0] if head in segments.gathers else None)
        start, exits = b.block, [each for block in segments.blocks[head] for each in self._exits(head, block)]
        for phi in head.phis:
            # Edges from later segments are still here, and go when those are built.
            phi.args = [
                self._seen_in(head, value) if segments.head.get(source) is head else value
                for value, source in zip(phi.args, phi.attr, strict=True)
            ]
            phi.args.append(self._now[_argument(phi)])
            phi.attr.append(start)
        self._join(start, ran, head, exits)
        for name, sites in segments.shared.items():
            if segments.head[sites[-1]] is head:
                ran = b.or_(ran, self._offer_shared(name))
        return ran

    def _exits(self, head: Block, block: Block) -> list[tuple[Block, Variables]]:
        """Cut the edges that leave the segment from `block`. Each then ends in a block with no terminator."""
        exits = []
        for index, target in enumerate(block.successors):
            if self._segments.stays(block, target):
                continue
            changes = self._entering(block, target)
            if (op := block.ops[0]) in self._sites:
                changes[_RESUME], changes[_STATE] = changes[_STATE], Const(I32, self._number[op.attr.name])
                changes |= {(op.attr.name, place): value for place, value in enumerate(block.ops.pop(0).args)}
            changes = {name: self._seen_in(head, value) for name, value in changes.items()}
            # A value that may not have been computed on the way here is not needed from here on.
            changes |= {op: op for op in self._crossing[head] if self._tree.dominates(self._home[op], block)}
            block.successors[index] = self._b.new_block()
            exits.append((block.successors[index], changes))
        return exits

    def _offer_shared(self, name: str) -> Value:
        """One copy of a collective, for the threads of all the places that pair."""
        b, ops = self._b, [op for op in self._sites if op.attr.name == name]
        op = Op("collective", ops[0].type, [], ops[0].attr, ops[0].position)
        op.args = [self._now[name, place] for place in range(len(ops[0].args))]
        ran = self._may_run(self._number[name], op)
        start, body = b.block, b.new_block()
        body.ops.append(op)
        results: Variables = {_STATE: self._now[_RESUME]}
        # Which place a thread came from decides which result it gets: it may still need the others.
        b.block = body
        for site in ops if op.type is not VOID else ():
            resumes_here = b.icmp("eq", self._now[_RESUME], self._sites[site])
            results[site] = b.select(resumes_here, op, self._now[site])
        self._join(start, ran, body, [(body, results)])
        return ran

    def _may_run(self, number: int, collective: Op | None) -> Value:
        b = self._b
        # LLVM must not see where a thread goes next: it would jump there, and the thread not take turns.
        state = self._now[_STATE] = b.pin(self._now[_STATE])
        here = b.icmp("eq", state, number)
        if collective is None:
            return here
        away = b.and_(b.not_(here), b.icmp("ne", state, _DONE))
        if is_block_barrier(collective):
            return b.and_(here, b.not_(in_any_lane(b, away)))
        members = collective.args[0]
        missing = ballot(b, away)
        if not isinstance(members, Const):  # lanes that wait here for another group are missing too
            missing = b.or_(missing, b.and_(ballot(b, here), b.not_(matching_lanes(b, members))))
        # If a whole round moved nobody in the warp, the missing members will never come.
        ready = b.or_(b.icmp("eq", b.and_(missing, members), 0), self._stuck)
        self._stuck = b.and_(self._stuck, b.icmp("eq", ballot(b, here), 0))
        return b.and_(here, ready)

    def _join(self, start: Block, runs: Value, body: Block, exits: list[tuple[Block, Variables]]) -> None:
        b, join = self._b, self._b.new_block()
        b.block = start
        b.branch(runs, body, join)
        for b.block, _ in exits:
            b.jump(join)
        b.block = join
        for name in {name: None for _, changes in exits for name in changes}:
            old = self._now[name]
            self._now[name] = b.phi(
                old.type, [(old, start), *((new.get(name, old), end) for end, new in exits)]
            )
