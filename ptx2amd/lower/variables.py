"""What a declaration means: the type, size and alignment of a variable, and the words of a parameter."""

from .. import ir, syntax
from ..diagnostics import error, suggestion, unsupported
from .types import PRED, REGISTER_TYPES, TYPES, PtxType

MAX_VARIABLE_BYTES = 1 << 32
_OPAQUE_TYPES = ("texref", "samplerref", "surfref")


def declared_type(variable: syntax.Variable) -> PtxType:
    type = TYPES.get(variable.type)
    if type is None or type.kind == "format":
        hint = suggestion(f".{variable.type}", map(str, REGISTER_TYPES))
        raise error(f"a variable cannot have the type '.{variable.type}'{hint}", variable.position)
    if type is PRED and variable.space != "reg":
        raise error("a predicate must be a register", variable.position)
    return type


def size_and_alignment(variable: syntax.Variable) -> tuple[int, int]:
    size = natural = (declared_type(variable).bits + 7) // 8 * variable.vector
    for dimension in variable.dimensions:
        size *= dimension
        if size >= MAX_VARIABLE_BYTES:
            raise error(f"'{variable.name}' is past the limit of 4 GiB for a variable", variable.position)
    if variable.align > 1 << 16:
        raise error(f"the alignment of '{variable.name}' is past the limit of 65536", variable.position)
    return size, max(variable.align, natural)


def with_known_size(variable: syntax.Variable) -> syntax.Variable:
    """The variable, with the length of `name[] = {...}` filled in."""
    if variable.dimensions[:1] == (0,) and isinstance(variable.initializer, syntax.Group):
        return variable._replace(dimensions=(len(variable.initializer.items), *variable.dimensions[1:]))
    return variable


def is_unsized(variable: syntax.Variable) -> bool:
    return variable.dimensions == (0,)


def word_count(variable: syntax.Variable) -> int:
    """How many 32-bit words carry a device function's parameter. An unsized array goes by its address."""
    if is_unsized(variable):
        return 1
    size, _ = size_and_alignment(variable)
    if size == 0 or size > 1 << 15:
        raise unsupported(
            f"parameter '{variable.name}' must have a size of 1 to 32768 bytes", variable.position
        )
    return (size + 3) // 4


def result_type(returns: tuple[syntax.Variable, ...]) -> ir.Type:
    words = sum(map(word_count, returns))
    return ir.record_type(*[ir.I32] * words) if words else ir.VOID


def is_opaque(variable: syntax.Variable) -> bool:
    return variable.space == "tex" or variable.type in _OPAQUE_TYPES
