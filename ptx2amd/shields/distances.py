"""If LLVM knows which of two unsigned 64-bit numbers is greater, it takes their distance for a signed one."""

from ..ir import I64, Op, Value
from ..tracing import negated
from ..veils import veil_results
from .survey import Survey


def _orders_unsigned(value: Value) -> bool:
    if type(value) is not Op:
        return False
    if value.opcode == "select":
        test = value.args[0]
        while opposite := negated(test):
            test = opposite
        return type(test) is Op and test.opcode == "icmp" and test.attr[0] == "u"
    return value.name in ("llvm.umin", "llvm.umax")


def _is_distance(op: Op) -> bool:
    if op.opcode == "sub":
        return all(map(_orders_unsigned, op.args))
    return _orders_unsigned(op) and all(arm.opcode == "sub" for arm in op.args[1:])


def hide_distances(code: Survey) -> None:
    last_terms = (op.args[-1] for op in code.find("sub", "select") if op.type is I64 and _is_distance(op))
    veil_results(code.function, {term for term in last_terms if type(term) is Op})
