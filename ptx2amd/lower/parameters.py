"""Parameters. A kernel's stay in its argument buffer; a device function's travel as 32-bit words.

A `.param` variable is a bundle of registers, one for each word, so a call touches no memory.
"""

from collections.abc import Iterator

from .. import ir, syntax
from ..diagnostics import InputError, error
from ..ir import I32, Access, Value
from .lowering import Lowering
from .refusals import TEXTURES, refuse
from .scopes import Bundle, Memory, Register, Scope
from .types import constant
from .variables import declared_type, is_opaque, is_unsized, size_and_alignment, word_count

_WORD = Access(4)
_MAX_KERNEL_PARAMETER_BYTES = 32764  # CUDA's


def declare_parameters(declaration: syntax.Function, function: ir.Function, scope: Scope) -> None:
    if not declaration.is_kernel:
        for variable in declaration.returns + declaration.parameters:
            if variable.space not in ("reg", "param") or variable.copies is not None:
                raise error("a parameter must be one .param or .reg variable", variable.position)
            if is_unsized(variable) and declaration.parameters[-1:] != (variable,):
                raise error("only the last parameter may be an array with no size", variable.position)
            scope.declare_variable(variable)
        words = sum(map(word_count, declaration.parameters))
        function.parameters = [ir.Op("parameter", I32, [], n, function.position) for n in range(words)]
        return
    if declaration.returns:
        raise error("a kernel cannot return a value", declaration.returns[0].position)
    end = 0
    for index, variable in enumerate(declaration.parameters):
        if is_opaque(variable):
            raise InputError(*refuse(variable.name, TEXTURES).placed(variable.position))
        size, align = size_and_alignment(variable)
        if variable.space != "param" or not size:
            raise error("a kernel's parameter must be a .param with a size", variable.position)
        end += -end % align + size
        if end > _MAX_KERNEL_PARAMETER_BYTES:
            message = f"the parameters take {end} bytes; a kernel may have {_MAX_KERNEL_PARAMETER_BYTES}"
            raise error(message, variable.position)
        function.layout.append((end - size, size, align))
        function.parameters.append(ir.Op("parameter", ir.CONSTANT, [], index, variable.position))
        scope.declare(variable.name, variable.position, Memory(variable, function.parameters[-1]))


def receive_parameters(b: Lowering, declaration: syntax.Function) -> None:
    parameters = list(declaration.parameters)
    if parameters and is_unsized(parameters[-1]):
        *parameters, unsized = parameters
        array = b.scope[unsized.name]
        assert isinstance(array, Bundle)
        array.home = b.pointer(b.function.parameters[-1], ir.LOCAL)
    for bundle in b.body.addressed:
        if bundle.home is None:
            align = size_and_alignment(bundle.declaration)[1]
            bundle.home = b.alloca(4 * len(bundle.registers), max(align, 4))
    if not declaration.is_kernel:
        b.results = [holder(b, variable.name) for variable in declaration.returns]
        words = iter(b.function.parameters)
        for variable in parameters:
            assign_words(b, holder(b, variable.name), words)


def holder(b: Lowering, operand: syntax.Operand) -> Register | Bundle:
    entity = b.scope[operand] if isinstance(operand, str) else None
    if not isinstance(entity, Register | Bundle):
        raise b.misuse(operand, "a register or a .param variable")
    return entity


def _registers(source: Register | Bundle) -> tuple[list[Register], ir.Type, int]:
    """Its registers, their integer type, and how many words they fill."""
    registers = source.registers if isinstance(source, Bundle) else [source]
    bits = registers[0].type.bits
    return registers, ir.int_type(bits), (bits * len(registers) + 31) // 32


def _split(b: Lowering, value: Value) -> list[Value]:
    return b.unpack(value, I32) if value.type.bits >= 32 else [b.resize(b.as_int(value), I32)]


def words_of(b: Lowering, source: Register | Bundle) -> list[Value]:
    registers, type, count = _registers(source)
    if isinstance(source, Bundle) and source.home:
        return [b.load(I32, b.ptradd(source.home, 4 * n), _WORD) for n in range(count)]
    values = [b.get(register, type) for register in registers]
    if type.bits < 32:
        values = [b.pack(values, ir.int_type(type.bits * len(values)))]
    return [word for value in values for word in _split(b, value)]


def _store_words(b: Lowering, pointer: Value, words: list[Value]) -> None:
    for n, word in enumerate(words):
        b.store(b.ptradd(pointer, 4 * n), word, _WORD)


def assign_words(b: Lowering, target: Register | Bundle, words: Iterator[Value]) -> None:
    registers, type, count = _registers(target)
    taken = [next(words) for _ in range(count)]
    if isinstance(target, Bundle) and target.home:
        _store_words(b, target.home, taken)
        return
    if type is not I32:
        whole = b.pack(taken, ir.int_type(32 * count))
        taken = b.unpack(b.resize(whole, ir.int_type(type.bits * len(registers))), type)
    for register, value in zip(registers, taken, strict=True):
        b.set(register, value)


def check_size(operand: syntax.Operand, actual: Register | Bundle, formal: syntax.Variable) -> None:
    if _registers(actual)[2] != word_count(formal):
        raise error(f"'{operand}' does not have the size of parameter '{formal.name}'", word=str(operand))


def argument_words(b: Lowering, operand: syntax.Operand, formal: syntax.Variable) -> list[Value]:
    if isinstance(operand, syntax.Integer | syntax.Float) and not formal.dimensions and formal.vector == 1:
        return _split(b, constant(operand, declared_type(formal)))
    actual = holder(b, operand)
    if is_unsized(formal):
        words = words_of(b, actual)
        copy = b.alloca(4 * len(words), max(size_and_alignment(formal)[1], 8))
        _store_words(b, copy, words)
        return [b.address(copy, I32)]
    check_size(operand, actual, formal)
    return words_of(b, actual)


def _pieces(bundle: Bundle, offset: int, size: int) -> Iterator[tuple[Register, int, int]]:
    """Aligned parts of a run of bytes: each one's word, its first bit there, and its width."""
    if not 0 <= offset <= 4 * len(bundle.registers) - size:
        raise error(f"this access is outside parameter '{bundle.declaration.name}'")
    step = min(size, 4) if offset % min(size, 4) == 0 else 1
    for byte in range(offset, offset + size, step):
        yield bundle.registers[byte // 4], byte % 4 * 8, step * 8


def load_parameter(b: Lowering, bundle: Bundle, offset: int, type: ir.Type) -> Value:
    pieces = _pieces(bundle, offset, type.bits // 8)
    return b.pack(
        [b.resize(b.lshr(b.get(word, I32), low), ir.int_type(bits)) for word, low, bits in pieces], type
    )


def store_parameter(b: Lowering, bundle: Bundle, offset: int, value: Value) -> None:
    pieces = list(_pieces(bundle, offset, value.type.bits // 8))
    for (word, low, bits), part in zip(pieces, b.unpack(value, ir.int_type(pieces[0][2])), strict=True):
        if bits < 32:
            kept = b.and_(b.get(word, I32), ~((1 << bits) - 1 << low))
            part = b.or_(kept, b.shl(b.resize(part, I32), low))
        b.set(word, part)


def leave(b: Lowering) -> None:
    """Return from the function."""
    b.terminate("return", [word for result in b.results for word in words_of(b, result)])
