"""LLVM makes sums of products into v_dot4 even where the factors are not bytes, or the sum is no 32-bit sum.

It does so only on a target with the unsigned v_dot4, so that is switched off except where we need it.
"""

from ..ir import Function
from ..veils import veil_results

UNSIGNED_DOT = "llvm.amdgcn.udot4"


def hide_products(function: Function) -> None:
    if any(op.attr.name == UNSIGNED_DOT for op in function.find("intrinsic")):
        veil_results(function, {op for op in function.find("mul") if op.type.kind == "int"})
