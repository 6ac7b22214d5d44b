"""LLVM divides operands that it knows to have 24 bits in f32, and can get a quotient that is one too large.

It does so for a 64-bit constant divisor too, where `modeopt` expects no floats.
"""

from ..builder import Builder
from ..editing import rewrite
from ..ir import I64, Const, Function, Op
from ..optimize.ranges import Ranges

_SAFE = 1 << 22  # a smaller dividend leaves room for the errors of the reciprocal and the product


def hide_dividends(function: Function, ranges: Ranges, level: int) -> None:
    def is_at_risk(op: Op) -> bool:
        low, high, _ = ranges[op.args[0]]
        return op.type is I64 or not (isinstance(op.args[1], Const) or -_SAFE < low <= high < _SAFE)

    def hide(b: Builder, op: Op) -> None:
        op.args[0] = (b.blur if level else b.veil)(op.args[0])  # at -O0 it divides in instruction selection
        b.block.ops.append(op)

    if at_risk := set(filter(is_at_risk, function.find("udiv", "sdiv", "urem", "srem"))):
        rewrite(function, at_risk.__contains__, hide)
