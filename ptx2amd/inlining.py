"""Inlining, for speed and for the passes that must see a whole kernel."""

from collections.abc import Callable

from .builder import Builder
from .calls import CallGraph
from .cfg import reaching
from .editing import clone, merge_returns, rewrite, take_slots
from .ir import Function, Module, Op, Value

_MOST_OPERATIONS = 500_000  # a function grows no further, so a deep tree of calls cannot fill the memory


def size(function: Function) -> int:
    return sum(len(block.ops) for block in function.blocks)


def inline_calls(module: Module, graph: CallGraph, wanted: Callable[[Function], bool]) -> CallGraph:
    """Inline the `wanted` functions wherever that can be done, and drop those that nothing calls any more.

    `wanted` is asked about each function once its own calls are inlined. Returns the graph as it then is.
    """
    if not any(graph.calls.values()):
        return graph
    sizes: dict[Function, int] = {}  # of the finished functions that are to be inlined
    changed = False
    for function in graph.callees_first():
        room, chosen = _MOST_OPERATIONS - size(function), set()
        for call in graph.calls[function]:
            if call.attr in sizes and sizes[call.attr] <= room:
                room -= sizes[call.attr]
                chosen.add(call)
        if chosen:
            changed = True
            _inline(function, chosen)
        if graph.callers[function] and _can_be_inlined(function, graph) and wanted(function):
            sizes[function] = size(function)
    if not changed:
        return graph
    roots = [function for function in module.functions if function.exported or function.address_taken]
    used = reaching(roots, CallGraph(module).callees.__getitem__)
    module.functions = [function for function in module.functions if function in used]
    return CallGraph(module)


def _can_be_inlined(function: Function, graph: CallGraph) -> bool:
    # Only a return gives back what `move_stack` took.
    return (
        bool(function.returning())
        and not function.find("move_stack")
        and function not in graph.callees[function]
    )


def _inline(function: Function, calls: set[Op]) -> None:
    results: dict[Value, list[Value]] = {}
    slots: list[Op] = []

    def copy_body(b: Builder, call: Op) -> None:
        blocks = list(
            clone(call.attr.blocks, dict(zip(call.attr.parameters, call.args, strict=True))).values()
        )
        slots.extend(take_slots(blocks[0]))
        b.jump(blocks[0])
        function.blocks += blocks
        returning = [block for block in blocks if block.ops[-1].opcode == "return"]
        results[call] = merge_returns(b, returning, b.new_block(), call.type)

    rewrite(function, calls.__contains__, copy_body)
    function.blocks[0].ops[:0] = slots
    rewrite(
        function,
        lambda op: op.opcode == "field" and op.args[0] in results,
        lambda b, op: results[op.args[0]][op.attr],
    )
