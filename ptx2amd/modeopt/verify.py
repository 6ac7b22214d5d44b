"""Checks a placement by following MODE through the finished code. It knows nothing of the model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..ir import TERMINATORS, Block, Function, Mode, Op
from .states import meets, mode_of, overlay, state_of

if TYPE_CHECKING:
    from .divergence import Divergence

_BOUNDARIES = TERMINATORS | {"set_mode", "call"}


class PlacementError(Exception):
    """A fault in the compiler: wrong results would follow."""

    def __init__(self, function: Function, what: str, need: int, state: int) -> None:
        known = str(mode_of(state)) or "nothing"
        super().__init__(f"in '{function.name}', {what} needs {mode_of(need)}, where MODE holds {known}")


def verify_steady(function: Function) -> None:
    """For a function with no write, which runs in its entry mode throughout."""
    state = state_of(function.entry_mode)
    for mode in {op.mode for block in function.blocks for op in block.ops}:
        if not meets(state, state_of(mode)):
            raise PlacementError(function, "an operation", state_of(mode), state)


def state_after(op: Op, state: int, exit_modes: Mapping[Function, Mode]) -> int:
    if op.opcode == "set_mode":
        return overlay(state, state_of(op.attr))
    return state_of(exit_modes[op.attr]) if op.opcode == "call" and op.attr in exit_modes else state


def _wave_edges(paths: Divergence) -> dict[object, list[object]]:
    """What the wave may run next after each block. A number stands for any block of a shared region."""
    edges: dict[object, list[object]] = {block: list(after) for block, after in paths.successors.items()}
    for number, region in enumerate(paths.regions):
        if region.shared:
            edges[number] = [*region.blocks, *filter(None, [region.join])]
            for block in region.branches + region.blocks:
                edges[block].append(number)
        for block in region.dead_ends:
            edges[block].append(region.join)
    return edges


def verify(function: Function, paths: Divergence, exit_modes: Mapping[Function, Mode]) -> dict[Block, int]:
    """Returns the state at the start of each block where it matters."""
    edges = _wave_edges(paths)
    changes = {
        block: [op for op in block.ops if op.opcode in ("set_mode", "call")] for block in paths.successors
    }
    states: dict[object, int] = {function.blocks[0]: state_of(function.entry_mode)}
    pending = list(states)
    while pending:
        state = states[node := pending.pop()]
        for op in changes[node] if isinstance(node, Block) else ():
            state = state_after(op, state, exit_modes)
        for following in edges.get(node, ()):
            if (agreed := state & states.get(following, -1)) != states.get(following):
                states[following] = agreed
                pending.append(following)

    steady, promised = state_of(function.steady_mode), state_of(exit_modes[function])
    for block in paths.predecessors:
        state = states.get(block, steady)
        for op in block.ops:
            if not op.mode and op.opcode not in _BOUNDARIES:
                continue
            need = state_of(op.mode) | steady
            if op.opcode == "call" and op.attr:
                need |= state_of(op.attr.entry_mode) if op.attr in exit_modes else 0
            elif not block.successors and op is block.ops[-1] and not function.is_kernel:
                need |= promised
            if need & ~state:
                raise PlacementError(function, f"'{op.opcode}'", need, state)
            state = state_after(op, state, exit_modes)
    for number, region in enumerate(paths.regions):
        ends_function = region.shared and not region.join and not function.is_kernel
        if ends_function and not meets(states[number], promised):
            raise PlacementError(function, "a divergent return", promised, states[number])
    return {block: states[block] for block in paths.successors}
