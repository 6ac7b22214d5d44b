"""Finds where the matrix unit may be used. MFMA reads and writes all 64 lanes, active or not, so both warps
of the wave must be there. A wave of 32 is one warp, which a matrix instruction needs whole anyway."""

from math import prod

from ..builder import Builder
from ..cfg import Joins, dominators, flow_order, reached_before
from ..editing import clone, rename_source, take_slots
from ..ir import I1, Block, Const, Function, Value
from ..loops import Loops
from ..lower.lanes import WARP_SIZE, wave_ballot
from ..uniformity import splitting_branches


def is_full(b: Builder) -> Value:
    return b.icmp("eq", wave_ballot(b, Const(I1, 1)), -1)


def parted_by(branches: list[Block], joins: dict[Block, Block | None]) -> set[Block]:
    """The blocks that may run without some of the lanes, if these branches diverge."""
    parted: set[Block] = set()
    for branch in branches:
        if branch not in parted:
            join = joins[branch]
            sides = [side for side in branch.successors if side is not join]
            parted |= reached_before(sides, join)
    return parted


def full_blocks(function: Function, wanted: set[Block]) -> tuple[set[Block], set[Block]]:
    """The blocks that only full waves run, and those left to waves that are known not to be full.

    Where it helps the `wanted` blocks, the rest of the function gets a copy for waves that prove full.
    """
    if function.target.wave_size == WARP_SIZE or not wanted:
        return set(function.blocks), set()
    if function.max_threads < 2 * WARP_SIZE:
        return set(), set(function.blocks)
    loops, joins, tree = Loops(function), Joins(function.blocks[0]), dominators(function.blocks[0])
    splitting = splitting_branches(function, loops)

    def staying_full(start: Block) -> set[Block]:
        blocks = set(flow_order(start))
        branches = [block for block in tree.order if block in blocks and block in splitting]
        return blocks - parted_by(branches, joins)

    start = next(iter(wanted))
    while start in loops.innermost or not all(tree.dominates(start, block) for block in wanted):
        start = tree.parent[start]
    full = staying_full(start)
    starts_full = function.block_shape and prod(function.block_shape) % (2 * WARP_SIZE) == 0
    if starts_full and start in (always := staying_full(function.blocks[0])):
        return always, set()
    if full.isdisjoint(wanted):
        return set(), set()

    # The test goes between the start's phis and the rest of it.
    b = Builder(function, start, start.ops[0].position)
    rest = b.new_block()
    slots = take_slots(start)
    rest.ops, rest.successors, start.ops = start.ops, start.successors, slots
    for successor in rest.successors:
        rename_source(successor, start, rest)
    following = set(flow_order(rest))
    copies = clone([rest, *(block for block in tree.order if block in following)], {})
    function.blocks += copies.values()
    b.branch(is_full(b), copies[rest], rest)
    return {copy for block, copy in copies.items() if block in full or block is rest}, following
