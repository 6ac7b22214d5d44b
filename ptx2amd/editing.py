"""Changes to functions and their blocks that keep the IR's rules."""

from collections.abc import Callable, Iterable, Sequence

from .builder import Builder
from .ir import VOID, Block, Function, Module, Op, Type, Value
from .targets import Target


def set_edges(phi: Op, edges: Sequence[tuple[Value, Block]]) -> None:
    phi.args, phi.attr = [value for value, _ in edges], [source for _, source in edges]


def rename_source(block: Block, old: Block, new: Block) -> None:
    """The edge into `block` from `old` now comes from `new`."""
    for phi in block.phis:
        phi.attr = [new if source is old else source for source in phi.attr]


def rewrite(
    function: Function, chosen: Callable[[Op], object], build: Callable[[Builder, Op], Value | None]
) -> bool:
    """Put what `build` makes, branches and all, in the place of each chosen operation. True if any was.

    A value that `build` returns replaces the operation's result. Terminators cannot be chosen.
    """
    blocks, function.blocks, changed = function.blocks, [], False
    results: dict[Value, Value] = {}
    for block in blocks:
        function.blocks.append(block)
        if not any(map(chosen, block.ops)):
            continue
        b, ops, successors = Builder(function, block), block.ops, block.successors
        block.ops, changed = [], True
        for op in ops:
            if results and not results.keys().isdisjoint(op.args):
                op.args = [results.get(value, value) for value in op.args]
            if not chosen(op):
                b.block.ops.append(op)
                continue
            b.position = op.position
            if (result := build(b, op)) is not None:
                results[op] = result
        b.block.successors = successors
        for successor in successors if b.block is not block else ():
            rename_source(successor, block, b.block)
    function.replace_uses(results)
    return changed


def pin_condition(block: Block) -> None:
    """Hide from LLVM which way the branch at the end of `block` goes."""
    branch = block.ops[-1]
    if not (isinstance(condition := branch.args[0], Op) and condition.opcode == "pin"):
        branch.args = [pin := Op("pin", condition.type, [condition], None, branch.position)]
        block.ops.insert(-1, pin)


def mark(block: Block) -> None:
    """Stop LLVM from removing `block`."""
    block.ops.insert(0, Op("pin", VOID, [], None, block.ops[0].position))


def take_slots(block: Block) -> list[Op]:
    """Remove its allocas, which must end up in the function's first block."""
    slots = [op for op in block.ops if op.opcode == "alloca"]
    block.ops = [op for op in block.ops if op.opcode != "alloca"]
    return slots


def new_function(module: Module, name: str, position: int, target: Target) -> Builder:
    """A builder in the first block of a device function of our own."""
    module.functions.append(function := Function(name, position, False, target))
    function.blocks.append(Block())
    return Builder(function, function.blocks[0], position)


def new_entry(function: Function) -> Builder:
    """A builder in a new first block, which takes over the frame's slots and still lacks its terminator."""
    first = Block()
    first.ops = take_slots(function.blocks[0])
    function.blocks.insert(0, first)
    return Builder(function, first, function.position)


def merge_returns(b: Builder, returning: Sequence[Block], after: Block, result: Type) -> list[Value]:
    """Make the returns that end these blocks jump to `after`, where `b` is left. Gives the result's words."""
    returns = []
    for b.block in returning:
        returns.append((b.block.ops.pop().args, b.block))
        b.jump(after)
    b.block = after
    return [
        b.phi(type, [(words[index], block) for words, block in returns])
        for index, type in enumerate(result.members)
    ]


def funnel(function: Function, sources: Sequence[Block], target: Block) -> Block:
    """A new block, through which the edges from `sources` to `target` then pass."""
    b = Builder(
        function, Block(), target.ops[0].position if len(sources) != 1 else sources[0].ops[-1].position
    )
    function.blocks.append(b.block)
    moved = set(sources)
    for phi in target.phis:
        edges = list(zip(phi.args, phi.attr, strict=True))
        through = [edge for edge in edges if edge[1] in moved]
        value = through[0][0] if len(through) == 1 else b.phi(phi.type, through)
        set_edges(phi, [*(edge for edge in edges if edge[1] not in moved), (value, b.block)])
    for source in sources:
        source.successors[source.successors.index(target)] = b.block
    b.jump(target)
    return b.block


def clone(blocks: Iterable[Block], values: dict[Value, Value]) -> dict[Block, Block]:
    """Copies of `blocks`, which must hold all their successors. `values` gains the copy of each operation."""
    copies = {block: Block(block.label) for block in blocks}
    for block, copy in copies.items():
        copy.successors = [copies[each] for each in block.successors]
        for originals, made in ((block.phis, copy.phis), (block.ops, copy.ops)):
            for op in originals:
                made.append(Op(op.opcode, op.type, op.args, op.attr, op.position))
                made[-1].mode, values[op] = op.mode, made[-1]
    for copy in copies.values():
        for op in copy.phis + copy.ops:
            op.args = [values.get(value, value) for value in op.args]
        for phi in copy.phis:
            edges = zip(phi.args, phi.attr, strict=True)
            set_edges(phi, [(value, copies[at]) for value, at in edges if at in copies])
    return copies
