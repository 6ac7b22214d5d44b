"""One group of functions with conflicting needs: its model, and the writes that a solution stands for."""

from math import inf
from typing import NamedTuple

from ..editing import funnel
from ..ir import VOID, Block, Function, Mode, Op
from ..uniformity import Uniformity
from .divergence import Divergence
from .emulation import FLUSH32, emulate, emulation_cost
from .frequency import ITERATIONS, Frequencies
from .model import Edge, Model, Point
from .needs import keeps_convention
from .states import DEFAULT, FIELDS, fields_of, meets, mode_of, overlay, state_of

ONE_RUN = 16  # prices are whole numbers, in this fraction of an instruction
_MOST_CALLS = ITERATIONS**3
_HALVES = (FIELDS[0] | FIELDS[1], FIELDS[2] | FIELDS[3])


class Site(NamedTuple):
    """Where the write of an edge goes: before an operation, or in a new block on the way to a successor."""

    function: Function
    block: Block
    before: Op | Block


class Placement:
    def __init__(
        self, functions: list[Function], needs: int, varying: int, write_cost: int, free_start: bool
    ):
        self.functions = functions
        self.varying = varying
        self.steady = overlay(DEFAULT, needs & ~varying) & ~varying
        self.model = Model()
        self.relevant: dict[Function, set[Block]] = {}
        self.divergent: set[Block] = set()
        self.exit_modes: dict[Function, Mode] = {}
        self.prices: dict[Op, float] = {}  # of each write that was placed
        self.emulated: list[Op] = []
        self._write_cost = write_cost
        self._sites: dict[int, Site] = {}  # by the edge's number
        self._runs: dict[int, list[Op]] = {}  # the operations of each point that has a need
        self._calls = {f: float(f.is_kernel or keeps_convention(f)) for f in functions}
        self._entry, self._exit = {}, {}
        default = Point(DEFAULT & varying)
        for function in functions:
            is_fixed = keeps_convention(function)
            starts_fixed = is_fixed or (function.is_kernel and not free_start)
            self._entry[function] = self.model.add_point(default if starts_fixed else Point())
            self._exit[function] = self.model.add_point(default if is_fixed else Point())
        for function in functions:
            self._add_function(function)

    def changes_mode(self, op: Op) -> bool:
        if op.opcode == "call":
            return op.attr in self._entry and not keeps_convention(op.attr)
        return op.opcode == "set_mode"

    def _price(self, function: Function, frequency: float, instructions: int) -> int:
        runs = min(self._calls[function], _MOST_CALLS) * frequency
        return max(1, round(runs * ONE_RUN)) * instructions

    def _connect(self, source: int, target: int, price: float = inf, site: Site | None = None) -> None:
        if site:
            self._sites[len(self.model.edges)] = site
        self.model.edges.append(Edge(source, target, price))

    def _add_function(self, function: Function) -> None:
        steps = {
            block: [
                op
                for op in block.ops
                if (op.mode and state_of(op.mode) & self.varying)
                or (op.opcode == "call" and self.changes_mode(op))
            ]
            for block in function.blocks
        }
        self.relevant[function] = {block for block, ops in steps.items() if ops}
        uniformity = Uniformity(function)
        self.divergent |= uniformity.divergent_branches
        paths = Divergence(function, self.relevant[function], uniformity.divergent_branches, uniformity.loops)
        frequencies = Frequencies(uniformity.dominators.order, uniformity.loops)
        if any(op.attr is function for ops in steps.values() for op in ops):
            self._calls[function] *= ITERATIONS

        shared = self._shared_points(paths)
        quiet = {block for region in paths.regions for block in region.quiet}
        first: dict[Block, int] = {}
        last: dict[Block, int] = {}
        for block in paths.successors:
            sources = paths.predecessors[block]
            if block in shared:
                first[block] = shared[block]
            elif not sources:
                first[block] = self._entry[function]
            elif len(sources) == 1 and sources[0] not in shared:
                first[block] = last[sources[0]]
            else:
                first[block] = self.model.add_point()
            if not steps[block] and (block in shared or block in quiet):
                last[block] = first[block]
            else:
                last[block] = shared[block] if block in shared else self.model.add_point()
                self._add_block(
                    function, block, steps[block], frequencies.of_block[block], first[block], last[block]
                )

        # A write on an edge is a block of its own. It may not be one more path for the wave to switch to.
        closed = {*shared, *quiet}
        parted = {branch: region.join for region in paths.regions for branch in region.branches}
        for block, successors in paths.successors.items():
            for successor in successors:
                is_critical = len(block.successors) > 1 and len(paths.predecessors[successor]) > 1
                is_side = block in parted and (successor in closed or successor is parted[block])
                if is_critical and block not in closed and not is_side:
                    price = self._price(function, frequencies.of_edge[block, successor], self._write_cost + 1)
                    self._connect(last[block], first[successor], price, Site(function, block, successor))
                elif last[block] != first[successor]:
                    self._connect(last[block], first[successor])
            if not block.successors and not function.is_kernel:
                self._connect(last[block], self._exit[function])
        for region in paths.regions:
            for block in region.dead_ends:
                self._connect(last[block], first[region.join or block])

    def _shared_points(self, paths: Divergence) -> dict[Block, int]:
        """One point for the start and end of all the blocks in shared regions that overlap."""
        groups: dict[Block, list[Block]] = {}
        for region in paths.regions:
            if region.shared:
                known = {id(groups[block]): groups[block] for block in region.blocks if block in groups}
                group = [
                    *(b for old in known.values() for b in old),
                    *(b for b in region.blocks if b not in groups),
                ]
                groups |= dict.fromkeys(group, group)
        points = {group[0]: self.model.add_point() for block, group in groups.items() if block is group[0]}
        return {block: points[group[0]] for block, group in groups.items()}

    def _add_block(
        self, function: Function, block: Block, steps: list[Op], frequency: float, at: int, end: int
    ) -> None:
        price = self._price(function, frequency, self._write_cost)
        points, run = self.model.points, None
        for op in steps:
            if self.changes_mode(op):
                if op.attr is not function:
                    self._calls[op.attr] += min(self._calls[function], _MOST_CALLS) * frequency
                self._connect(at, self._entry[op.attr], price, Site(function, block, op))
                at, run = self._exit[op.attr], None
                continue
            need = state_of(op.mode) & self.varying
            cost = emulation_cost(op) if need & FLUSH32 else None
            point = (
                Point(need) if cost is None else Point(need, FLUSH32, self._price(function, frequency, cost))
            )
            if run and meets(points[at].required, need):
                continue
            if run and point[:2] == points[at][:2]:
                points[at] = point._replace(emulation=point.emulation + points[at].emulation)
                run.append(op)
            else:
                self._connect(at, at := self.model.add_point(point), price, Site(function, block, op))
                run = self._runs[at] = [op]
        self._connect(at, end, price, Site(function, block, block.ops[-1]))

    def apply(self, states: list[int]) -> None:
        """Change the functions to do what the solution says."""
        writes: dict[Op, Op] = {}
        for number, (function, block, before) in self._sites.items():
            source, target, price = self.model.edges[number]
            if not meets(states[source], states[target]):
                if isinstance(before, Block):
                    before = funnel(function, [block], before).ops[-1]
                mode = self._written(states[source], states[target])
                writes[before] = write = Op("set_mode", VOID, [], mode, before.position)
                self.prices[write], function.writes_mode = price, True
        for point, run in self._runs.items():
            if not meets(states[point], self.model.points[point].need):
                self.emulated += run
        emulated = set(self.emulated)
        for function in self.functions:
            for block in function.blocks:
                if writes.keys().isdisjoint(block.ops) and emulated.isdisjoint(block.ops):
                    continue
                ops, block.ops = block.ops, []
                for op in ops:
                    if op in writes:
                        block.ops.append(writes[op])
                    block.ops += emulate(function, op) if op in emulated else (op,)
            entry = states[self._entry[function]] | self.steady
            function.entry_mode = mode_of(overlay(DEFAULT, entry) if function.is_kernel else entry)
            function.steady_mode = mode_of(self.steady)
            self.exit_modes[function] = mode_of(states[self._exit[function]] | self.steady)

    def _written(self, before: int, after: int) -> Mode:
        """Hardware writes both rounding fields or both denormal fields fastest, so fill each pair."""
        changed = fields_of(after & ~before)
        whole = overlay(overlay(DEFAULT, before), after | self.steady)
        return mode_of(whole & sum(half for half in _HALVES if half & changed))
