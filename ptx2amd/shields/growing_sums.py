"""LLVM can hang on `x = x * t + x` in a loop, as it follows the registers that the instructions overwrite."""

from collections import defaultdict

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
    """The registers form a ring only where the sum both comes from a phi and goes to one."""
    phis = [phi for block in code.function.blocks for phi in block.phis]
    heirs: defaultdict[Value, list[Value]] = defaultdict(list)
    for value in reaching((value for phi in phis for value in phi.args), _overwritten):
        for operand in _overwritten(value):
            heirs[operand].append(value)
    ring = (value for value in reaching(list[Value](phis), heirs.__getitem__) if type(value) is Op)
    hide_arguments(code.function, {op: _addends_that_are_factors(op) for op in ring})
