"""LLVM makes sums of products into v_dot4 even where the factors are not bytes, or the sum is no 32-bit sum.

It does so only on a target with the unsigned v_dot4, so that is switched off except where we need it.
"""

from ..veils import veil_results
from .survey import Survey

UNSIGNED_DOT = "llvm.amdgcn.udot4"


def hide_products(code: Survey) -> None:
    if any(op.attr.name == UNSIGNED_DOT for op in code.find("intrinsic")):
        veil_results(code.function, {op for op in code.find("mul") if op.type.kind == "int"})
