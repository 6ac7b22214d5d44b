"""The loops of a function and how they nest, by Tarjan's algorithm. Nothing here recurses."""

from collections.abc import Iterator

from .ir import Block, Function


class Loop:
    __slots__ = ("depth", "exits", "header", "latches", "parent")

    def __init__(self, header: Block, latches: list[Block]) -> None:
        self.header = header
        self.latches = latches  # the blocks in it that jump to the header
        self.exits: list[tuple[Block, Block]] = []  # the edges that leave it
        self.parent: Loop | None = None
        self.depth = 1


class Loops:
    """Only blocks that the entry reaches count."""

    def __init__(self, function: Function) -> None:
        self.all: list[Loop] = []  # each after the loops around it
        self.innermost: dict[Block, Loop] = {}  # of each block that is in a loop
        self._find(function.blocks[0])
        for loop in self.all:
            loop.depth = loop.parent.depth + 1 if loop.parent else 1
        for block in self.innermost:
            for successor in block.successors:
                for loop in self.left_by(block, successor):
                    loop.exits.append((block, successor))

    def _find(self, entry: Block) -> None:
        first, last, sources = _search(entry)
        merged: dict[Block, Block] = {}  # a block of a finished loop stands aside for that loop's header

        def outermost(block: Block) -> Block:
            path = []
            while block in merged:
                path.append(block)
                block = merged[block]
            merged.update(dict.fromkeys(path, block))
            return block

        for header in reversed(first):
            below = range(first[header], last[header])
            if not (latches := [source for source in sources[header] if first[source] in below]):
                continue
            loop = self.innermost[header] = Loop(header, latches)
            self.all.append(loop)
            pending = list(latches)
            while pending:
                block = outermost(pending.pop())
                if block is not header:
                    merged[block] = header
                    if (inner := self.innermost.setdefault(block, loop)) is not loop:
                        inner.parent = loop
                    pending += sources[block]
        self.all.reverse()

    def depth(self, block: Block) -> int:
        return self.innermost[block].depth if block in self.innermost else 0

    def around(self, block: Block) -> Iterator[Loop]:
        """The loops that hold `block`, from the inside out."""
        loop = self.innermost.get(block)
        while loop:
            yield loop
            loop = loop.parent

    def contains(self, loop: Loop, block: Block) -> bool:
        inner = self.innermost.get(block)
        while inner and inner.depth > loop.depth:
            inner = inner.parent
        return inner is loop

    def left_by(self, source: Block, target: Block) -> list[Loop]:
        """The loops that hold `source` but not `target`, from the inside out."""
        left = []
        loop, other = self.innermost.get(source), self.innermost.get(target)
        while loop and loop is not other:
            if other and other.depth >= loop.depth:
                other = other.parent
            else:
                left.append(loop)
                loop = loop.parent
        return left


def _search(entry: Block) -> tuple[dict[Block, int], dict[Block, int], dict[Block, list[Block]]]:
    """Depth first: each block's number, the first number past its descendants, and its predecessors."""
    first, last = {entry: 0}, {}
    sources: dict[Block, list[Block]] = {entry: []}
    stack = [(entry, iter(entry.successors))]
    while stack:
        block, successors = stack[-1]
        for successor in successors:
            sources.setdefault(successor, []).append(block)
            if successor not in first:
                first[successor] = len(first)
                stack.append((successor, iter(successor.successors)))
                break
        else:
            last[stack.pop()[0]] = len(first)
    return first, last, sources
