"""LLVM divides operands that it knows to have 24 bits in f32, and can get a quotient that is one too large.

It does so for a 64-bit constant divisor too, where `modeopt` expects no floats.
"""

from ..builder import Builder
from ..ir import I64, Const, Op
from ..optimize.ranges import Ranges
from ..veils import hide_arguments
from .survey import Survey

_SAFE = 1 << 22  # a smaller dividend leaves room for the errors of the reciprocal and the product


def hide_dividends(code: Survey, ranges: Ranges) -> None:
    def is_at_risk(op: Op) -> bool:
        low, high, _ = ranges[op.args[0]]
        return op.type is I64 or not (isinstance(op.args[1], Const) or -_SAFE < low <= high < _SAFE)

    places = {op: [0] for op in code.find("udiv", "sdiv", "urem", "srem") if is_at_risk(op)}
    hide_arguments(code.function, places, Builder.blur)
