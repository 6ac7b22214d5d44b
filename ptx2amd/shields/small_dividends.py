"""LLVM divides operands that it knows to have 24 bits in f32, and can get a quotient that is one too large.

It does so for a 64-bit constant divisor too, where `modeopt` expects no floats.
"""

from ..builder import Builder
from ..editing import rewrite
from ..ir import I64, Const, Function, Intrinsic, Op
from ..optimize.ranges import Ranges

_SAFE = 1 << 22  # a smaller dividend leaves room for the errors of the reciprocal and the product
_EXPECT = Intrinsic("llvm.expect")


def hide_dividends(function: Function, ranges: Ranges, level: int) -> None:
    def is_at_risk(op: Op) -> bool:
        low, high, _ = ranges[op.args[0]]
        return op.type is I64 or not (isinstance(op.args[1], Const) or -_SAFE < low <= high < _SAFE)

    def hide(b: Builder, op: Op) -> None:
        x = op.args[0]
        # Only a pass on LLVM's IR is blind to `expect`, but unlike a veil it leaves a uniform value uniform.
        op.args[0] = b.intrinsic(_EXPECT, x.type, x, Const(x.type, 0)) if level else b.veil(x)
        b.block.ops.append(op)

    if at_risk := set(filter(is_at_risk, function.find("udiv", "sdiv", "urem", "srem"))):
        rewrite(function, at_risk.__contains__, hide)
