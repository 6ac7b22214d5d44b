"""Reading the matrix collectives, and tracing a register back to the one that made it."""

from ..ir import Op, Value
from ..lower.fragments import Product, Stored
from ..tracing import before_bitcasts


def is_product(op: Op) -> bool:
    return op.opcode == "collective" and isinstance(op.attr.detail, Product)


def is_load(op: Op) -> bool:
    return op.opcode == "collective" and isinstance(op.attr.detail, Stored)


def operands(product: Op) -> tuple[tuple[Value, ...], ...]:
    """The registers of A, B and C."""
    first, second, *_ = product.attr.detail.sizes()
    values = tuple(map(before_bitcasts, product.args[1:]))
    return values[:first], values[first : first + second], values[first + second :]


def maker(value: Value | None) -> tuple[Op, int] | None:
    """The collective of which it is a result, and which result."""
    if isinstance(value, Op) and value.opcode == "extract":
        whole = value.args[0]
        if isinstance(whole, Op) and whole.opcode == "collective":
            return whole, value.attr
    return None
