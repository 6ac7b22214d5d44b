"""LLVM can hang on `x = x * t + x` in a loop, as it follows the registers that the instructions overwrite."""

from ..cfg import reaching
from ..ir import Op, Value
from ..tracing import before_bitcasts
from ..veils import hide_arguments
from .survey import Survey

_COPIES = frozenset(("bitcast", "veil", "pin", "extract", "vector"))
_FUSED = frozenset(("llvm.fma", "llvm.amdgcn.sdot4"))  # which have forms that overwrite the addend
_SUMS = frozenset(("fadd", "fsub"))  # which may be fused with a product


def _overwritten(value: Value) -> list[Value]:
    """The operands whose register may become that of the result."""
    if type(value) is not Op:
        return []
    if value.name in _FUSED:
        return [value.args[2]]
    return value.args if value.opcode in _COPIES or value.opcode in _SUMS else []


def _addends_that_are_factors(op: Op) -> list[int]:
    def is_among(x: Value, factors: list[Value]) -> bool:
        return type(x) is Op and before_bitcasts(x) in map(before_bitcasts, factors)

    if op.name in _FUSED:
        return [2] if is_among(op.args[2], op.args[:2]) else []
    terms = enumerate(zip(op.args, reversed(op.args), strict=True)) if op.opcode in _SUMS else ()
    return [n for n, (x, y) in terms if type(y) is Op and y.opcode == "fmul" and is_among(x, y.args)]


def hide_growing_sums(code: Survey) -> None:
    carried = (value for block in code.function.blocks for phi in block.phis for value in phi.args)
    ops = (value for value in reaching(carried, _overwritten) if type(value) is Op)
    hide_arguments(code.function, {op: _addends_that_are_factors(op) for op in ops})
