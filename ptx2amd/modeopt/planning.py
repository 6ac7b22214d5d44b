"""The steps for one group of functions whose needs conflict: schedule, model, solve, rewrite, verify, pin."""

from typing import NamedTuple

from ..ir import Block, Function
from ..loops import Loops
from ..targets import Target
from .divergence import Divergence
from .needs import Needs
from .pins import Pins
from .placement import Placement
from .schedule import group_by_need
from .solve import Solution, solve
from .states import disputed_fields, state_of
from .verify import verify


class Plan(NamedTuple):
    placement: Placement
    solution: Solution
    states: dict[Block, int]  # at the start of each block where the mode matters, as the verifier found them


def _write_cost(target: Target) -> int:
    """In instructions: the write, and a copy for a pin. Before gfx10 the wave also waits for the write."""
    return 2 if target.generation >= 10 else 4


def plan(functions: list[Function], needs: Needs, target: Target, greedy: bool, free_start: bool) -> Plan:
    union = 0
    for function in functions:
        union |= needs.of[function]
    varying = disputed_fields(union)
    for function in () if greedy else functions:
        for block in function.blocks:
            group_by_need(block, varying)

    placement = Placement(functions, union, varying, _write_cost(target), free_start)
    solution = Solution(placement.model.greedy(), "greedy") if greedy else solve(placement.model)
    placement.apply(solution.states)

    states: dict[Block, int] = {}
    for function in functions:
        # The paths are worked out afresh, from the code as it now is.
        relevant = placement.relevant[function] | {
            block
            for block in function.blocks
            if block not in placement.relevant[function]
            for op in block.ops
            if placement.changes_mode(op) or (op.mode and state_of(op.mode) & varying)
        }
        loops = Loops(function)
        paths = Divergence(function, relevant, placement.divergent, loops)
        states |= verify(function, paths, placement.exit_modes)
        Pins(function, paths, varying, placement.changes_mode).insert(loops)
    return Plan(placement, solution, states)
