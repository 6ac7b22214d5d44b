"""The first value of a module variable: its bytes, and the addresses among them."""

from collections.abc import Callable, Iterator
from math import prod

from .. import ir, syntax
from ..diagnostics import error, unsupported
from .types import PtxType, float_constant
from .variables import declared_type

MAX_INITIALIZED_BYTES = 1 << 28


def _elements(
    value: syntax.Operand, shape: tuple[int, ...], first: int
) -> Iterator[tuple[int, syntax.Operand]]:
    """Each element that an initialiser gives, with its index in the flattened array."""
    if isinstance(value, syntax.Group) != bool(shape):
        raise error("the braces of this initialiser do not match the variable's dimensions")
    if not isinstance(value, syntax.Group):
        yield first, value
        return
    if len(value.items) > shape[0]:
        raise error(f"{len(value.items)} initialisers for {shape[0]} elements")
    if len(shape) == 1:
        yield from enumerate(value.items, first)
    else:
        for index, row in enumerate(value.items):
            yield from _elements(row, shape[1:], first + index * prod(shape[1:]))


def _number(value: syntax.Operand, type: PtxType) -> int:
    if isinstance(value, syntax.Integer) and type.kind != "f":
        return value.value & ((1 << type.bits) - 1)
    if isinstance(value, syntax.Float) and type.kind in ("f", "b") and type.bits in (32, 64):
        return float_constant(value, type.bits).bits
    raise error(f"'{value}' cannot initialise a {type} variable")


def initial_value(
    variable: syntax.Variable, resolve: Callable[[str], ir.Symbol]
) -> tuple[bytes, list[ir.Relocation]]:
    if variable.initializer is None:
        return b"", []
    element = declared_type(variable)
    size = element.bits // 8
    shape = variable.dimensions + (variable.vector,) * (variable.vector > 1)
    if prod(shape) * size > MAX_INITIALIZED_BYTES:
        raise error(f"'{variable.name}' is past the limit of 256 MiB for an initialised variable")
    items = getattr(variable.initializer, "items", ())
    if len(shape) == size == 1 and len(items) <= shape[0] and {*map(type, items)} == {syntax.Integer}:
        return bytes([item.value & 0xFF for item in items]), []  # how nvcc writes every table
    data = bytearray()
    addresses: dict[int, syntax.Symbolic] = {}
    for index, value in _elements(variable.initializer, shape, 0):
        if isinstance(value, str | syntax.Symbolic):
            addresses[index * size] = syntax.Symbolic(value) if isinstance(value, str) else value
        else:
            data += bytes(index * size - len(data)) + _number(value, element).to_bytes(size, "little")

    relocations = []
    while addresses:
        offset = next(iter(addresses))
        address = addresses.pop(offset)
        if address.mask:
            # A packed struct spells an address byte by byte. The loader can only write all eight.
            whole = [address, *(addresses.pop(offset + n, None) for n in range(1, 8))]
            if size != 1 or whole != [address._replace(mask=0xFF << 8 * n) for n in range(8)]:
                raise unsupported(
                    f"only part of the address of '{address.name}' is stored", word=address.name
                )
        elif size != 8:
            raise unsupported(f"the address of '{address.name}' needs 64 bits", word=address.name)
        symbol = resolve(address.name)
        if symbol.type is ir.SHARED:
            raise error("an initialiser cannot hold the address of a .shared variable", word=address.name)
        relocations.append(ir.Relocation(offset, symbol, address.offset))
    return bytes(data), relocations
