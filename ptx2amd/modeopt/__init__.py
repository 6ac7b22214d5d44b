"""Makes every operation run in the mode that it needs, with few writes of the MODE register.

Most kernels need one mode: they start in it, and that is all. The rest go through `planning`.
docs/modes.md explains the whole.
"""

from typing import TYPE_CHECKING

from ..calls import CallGraph
from ..ir import Module
from ..targets import Target
from .folding import hide_from_folding
from .needs import Needs
from .states import DEFAULT, mode_of, overlay
from .verify import verify_steady

if TYPE_CHECKING:
    from .planning import Plan


def place_modes(module: Module, target: Target, greedy: bool = False, free_start: bool = True) -> list[Plan]:
    """Returns a plan for each conflict. Without `free_start`, kernels start as LLVM alone can make them."""
    needs, plans = Needs(module, free_start), []
    for functions in needs.groups():
        from .planning import plan

        plans.append(plan(functions, needs, target, greedy, free_start))
    is_plain = needs.all_default()
    for function in module.functions:
        if not needs.conflicts(function):
            if not is_plain:
                state = overlay(DEFAULT, needs.of[function]) if function.is_kernel else needs.of[function]
                function.entry_mode = function.steady_mode = mode_of(state)
            verify_steady(function)
        hide_from_folding(function)
    return plans


def count_writes(module: Module) -> dict[str, int]:
    """The writes in each kernel and in all that it may call."""
    own = {f: len(f.find("set_mode")) for f in module.functions if f.writes_mode}
    if not own:
        return {}
    graph = CallGraph(module)
    return {
        kernel.name: sum(own.get(function, 0) for function in graph.reached_by(kernel))
        for kernel in module.functions
        if kernel.is_kernel
    }
