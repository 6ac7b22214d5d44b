"""On gfx11, moves each trap into a function of its own.

LLVM 22 expands a trap there into a loop at the function's end, and then forgets to expand whatever else
needs it in the blocks between.
"""

from ..editing import new_function
from ..ir import VOID, Module
from ..targets import Target


def isolate_traps(module: Module, target: Target) -> None:
    if target.generation != 11:
        return
    traps = [op for each in module.functions for op in each.find("intrinsic") if op.attr.name == "llvm.trap"]
    if not traps:
        return
    b = new_function(module, "ptx2amd.trap", traps[0].position, target)
    b.intrinsic(traps[0].attr, VOID)
    b.terminate("unreachable", [])
    for op in traps:
        op.opcode, op.attr = "call", b.function
