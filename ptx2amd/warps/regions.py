"""Grows hazards into regions that have one way in and one way out, and do not overlap."""

from collections.abc import Iterable
from typing import NamedTuple

from ..cfg import Dominators, reached_before
from ..ir import Block
from .hazards import Hazard


class Region(NamedTuple):
    entry: Block
    blocks: set[Block]
    pairing: set[str]


def regions_of(
    hazards: Iterable[Hazard], tree: Dominators[Block], joins: dict[Block, Block | None], end: Block
) -> list[Region]:
    """`end` is the function's only return, and does nothing else."""
    region_of: dict[Block, Region] = {}
    for blocks, pairing in hazards:
        blocks = blocks - {end}
        region = region_of.get(next(iter(blocks)))
        if region and blocks <= region.blocks:
            region.pairing.update(pairing)
            continue
        while not region or not blocks <= region.blocks:
            region = _enclose(blocks, tree, joins, end)
            blocks = set(region.blocks)
            for other in {id(region_of[b]): region_of[b] for b in region.blocks if b in region_of}.values():
                blocks |= other.blocks
                pairing = pairing | other.pairing
        region.pairing.update(pairing)
        region_of |= dict.fromkeys(region.blocks, region)
    return [
        region_of[block] for block in tree.order if block in region_of and region_of[block].entry is block
    ]


def _enclose(
    blocks: set[Block], tree: Dominators[Block], joins: dict[Block, Block | None], end: Block
) -> Region:
    entry = next(iter(blocks))
    while True:
        for block in blocks:
            while not tree.dominates(entry, block):
                entry = tree.parent[entry]
        after = joins[entry] or end
        inside = reached_before([entry], after)
        missing = blocks - inside
        while missing:
            passed, after = after, joins[after] or end
            inside |= (more := reached_before([passed], after))
            missing -= more
        side_entries = {source for block in inside - {entry} for source in tree.predecessors[block]} - inside
        if not side_entries:
            return Region(entry, inside, set())
        blocks = inside | side_entries
