"""Finds a function's hazards, and gives each region that has any to the scheduler."""

from collections import defaultdict
from collections.abc import Callable

from ..cfg import Dominators, dominators
from ..diagnostics import unsupported
from ..editing import merge_returns, new_entry, pin_condition, rewrite
from ..ir import Block, Function, Op, Value
from ..loops import Loop
from .hazards import Hazards
from .regions import Region, regions_of
from .scheduler import Scheduler
from .segments import isolate, needs_members


def interleave_where_needed(
    function: Function, waits: list[Loop], synchronizes: Callable[[Op], bool]
) -> None:
    headers = {loop.header for loop in waits}
    # Else LLVM may move what a thread does just before it leaves, such as unlocking, out of the loop.
    for source, _ in (edge for loop in waits for edge in loop.exits):
        pin_condition(source)
    if not any(Hazards(function, headers, synchronizes)):
        return
    end = _bare_ends(function)
    rewrite(function, needs_members, isolate)
    hazards = Hazards(function, headers, synchronizes)
    tree = dominators(function.blocks[0])
    regions = regions_of(hazards, tree, hazards.joins, end)
    inside = {block for region in regions for block in region.blocks}
    for op in (op for block in tree.order if block in inside for op in block.ops):
        if op.opcode == "call" and synchronizes(op):
            message = "threads wait for each other around this call, so it must be inlined, and it cannot be"
            raise unsupported(message, op.position)
    _interleave(function, regions, tree, headers)


def _bare_ends(function: Function) -> Block:
    """Give the function a first block and an only return that no region need hold. Returns the latter."""
    body, b = function.blocks[0], new_entry(function)
    b.jump(body)
    returning = function.returning()
    b.terminate("return", merge_returns(b, returning, end := Block(), function.result))
    function.blocks += [end] * bool(returning)
    return end


def _interleave(
    function: Function, regions: list[Region], tree: Dominators[Block], waits: set[Block]
) -> None:
    users: dict[Value, list[tuple[Op, Block]]] = defaultdict(list)
    rank, known = {block: number for number, block in enumerate(tree.order)}, 0
    for region in regions:
        for block in function.blocks[known:]:  # each region adds blocks, which may use a later one's values
            for op in block.phis + block.ops:
                for value in op.args:
                    users[value].append((op, block))
        known, order = len(function.blocks), sorted(region.blocks, key=rank.__getitem__)
        outside: dict[Value, list[Op]] = {
            value: found
            for block in order
            for value in block.phis + block.ops
            if (found := [op for op, place in users[value] if place not in region.blocks])
        }
        results = Scheduler(function, region, order, tree, waits, set(outside)).build()
        for op in (op for found in outside.values() for op in found):
            op.args = [results.get(value, value) for value in op.args]
