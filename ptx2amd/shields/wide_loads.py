"""LLVM widens a load, and its comparisons with constants, to the 128 bits of a product. It then aborts."""

from ..editing import rewrite
from ..ir import I64, I128, Const
from .survey import Survey


def widen_by_pairs(code: Survey) -> None:
    if wide := {op for op in code.find("zext") if op.type is I128 and op.args[0].type is I64}:
        rewrite(code.function, wide.__contains__, lambda b, op: b.pack([op.args[0], Const(I64, 0)], I128))
