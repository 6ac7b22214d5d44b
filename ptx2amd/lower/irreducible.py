"""Gives each loop one way in, so that no later stage meets any other kind. LLVM 22's own pass for this
writes wrong phis where a way in is also a loop of one block."""

from ..builder import Builder
from ..cfg import flow_order, predecessors, reaching, reverse_postorder
from ..editing import funnel
from ..ir import I32, Block, Const, Function


def make_reducible(function: Function) -> None:
    pending = [flow_order(function.blocks[0])]
    sources = predecessors(function.blocks)
    while pending:
        for cycle in _cycles(pending.pop(), sources):
            inside = set(cycle)
            entries = [block for block in cycle if not inside.issuperset(sources[block])]
            if len(entries) > 1:
                _join_entries(function, entries, sources)
                sources |= {entry: [] for entry in entries}  # the new header is in no cycle that is left
            else:
                cycle.remove(entries[0])
            pending.append(cycle)


def _cycles(blocks: list[Block], sources: dict[Block, list[Block]]) -> list[list[Block]]:
    """The strongly connected parts of `blocks` that have more than one, by Kosaraju's two searches."""
    left = set(blocks)

    def onward(block: Block | None) -> list[Block]:
        return [successor for successor in block.successors if successor in left] if block else blocks

    def waiting_sources(block: Block) -> set[Block]:
        return left.intersection(sources[block])

    order = [block for block in reverse_postorder(None, onward) if block]
    rank, found = {block: number for number, block in enumerate(order)}, []
    for block in order:
        if block in left:
            part = reaching([block], waiting_sources)
            left -= part
            found += [sorted(part, key=rank.__getitem__)] * (len(part) > 1)
    return found


def _join_entries(function: Function, entries: list[Block], sources: dict[Block, list[Block]]) -> None:
    """Every edge to one of `entries` goes to a new header instead, with the number of the one it is for."""
    ways = {funnel(function, [source], entry): entry for entry in entries for source in sources[entry]}
    b = Builder(function, Block(), entries[0].ops[0].position)
    function.blocks.append(b.block)
    for way in ways:
        way.successors = [b.block]
    for phi in (phi for entry in entries for phi in entry.phis):
        given = dict(zip(phi.attr, phi.args, strict=True))
        phi.args = [b.phi(phi.type, [(given.get(way) or Const(phi.type, 0), way) for way in ways])]
    numbers = {entry: Const(I32, number) for number, entry in enumerate(entries)}
    # The pin stops LLVM from jumping past the header again.
    chosen = b.pin(b.phi(I32, [(numbers[entry], way) for way, entry in ways.items()]))
    for entry, number in numbers.items():
        for phi in entry.phis:
            phi.attr = [b.block]
        if entry is entries[-1]:
            b.jump(entry)
        else:
            b.branch(b.icmp("eq", chosen, number), entry, following := b.new_block())
            b.block = following
