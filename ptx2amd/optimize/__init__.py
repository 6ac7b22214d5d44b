"""Passes over our IR. They do what LLVM cannot know to do, or would take too long over.

docs/generated-code.md says what each is for.
"""

from collections import Counter

from ..calls import CallGraph
from ..inlining import inline_calls, size
from ..ir import Function, Module
from .addresses import recover_pointers
from .arguments import load_arguments_together
from .dead_code import remove_dead_code
from .division import expand_long_divisions
from .halves import join_halves
from .ranges import Ranges
from .simplify import simplify

_SMALL = 60  # operations: about what a call costs in moves and saved registers
_CALLED_ONCE = 5000


def optimize(module: Module, level: int) -> Ranges:
    """Returns what it learnt of the integers."""
    ranges = Ranges()
    if level >= 2:
        graph = CallGraph(module)
        calls = Counter(call.attr for each in graph.calls.values() for call in each)
        inline_calls(
            module,
            graph,
            lambda function: size(function) <= (_CALLED_ONCE if calls[function] == 1 else _SMALL),
        )
    for function in module.functions:
        if level >= 1:
            ranges |= _improve(function)
        remove_dead_code(function)
    return ranges


def _improve(function: Function) -> Ranges:
    join_halves(function)
    ranges = simplify(function, load_arguments_together(function))
    # After `simplify`, which settles branches and narrows divisions.
    recover_pointers(function, ranges)
    expand_long_divisions(function)
    if function.target.has("packed-f32"):
        from .packing import pack_floats

        pack_floats(function)
    return ranges
