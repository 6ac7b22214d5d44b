"""Calls, by name and through a pointer."""

from ... import ir, syntax
from ...diagnostics import error
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from ..parameters import argument_words, assign_words, check_size, holder
from ..program import Symbol
from ..refusals import refused_function
from ..scopes import Memory, Special
from ..types import U64
from ..variables import is_unsized, result_type

Signature = syntax.Function | syntax.Prototype


def _items(operand: syntax.Operand | None) -> tuple[syntax.Operand, ...]:
    if operand is None:
        return ()
    return operand.items if isinstance(operand, syntax.Group) else (operand,)  # the grammar reads `(1)` as 1


def _function(b: Lowering, name: syntax.Operand) -> tuple[Symbol, syntax.Function]:
    callee = b.scope[name] if isinstance(name, str) else None
    if not isinstance(callee, Symbol) or not isinstance(callee.declaration, syntax.Function):
        # OptiX programs do not declare what they call.
        raise (isinstance(callee, Special) and refused_function(callee.name)) or b.misuse(name, "a function")
    if callee.is_kernel:
        raise error(f"'{name}' is a kernel, and cannot be called", word=str(name))
    return callee, callee.declaration


def _indirect_signature(b: Lowering, name: str) -> Signature:
    """From a prototype, or from the first function in a list of targets or in a table."""
    entity = b.scope[name]
    if isinstance(entity, syntax.Prototype):
        return entity
    targets: tuple[syntax.Operand, ...] = ()
    if isinstance(entity, syntax.Targets) and entity.kind == "calltargets":
        targets = entity.targets
    elif isinstance(entity, Symbol | Memory) and isinstance(entity.declaration, syntax.Variable):
        targets = _items(entity.declaration.initializer)
    if not targets:
        raise b.misuse(name, "a .callprototype, a .calltargets list or a table of functions")
    return _function(b, targets[0])[1]


@instruction("call{.uni} ?d{, ?func}{, ?arguments}{, ?prototype}")
def call(b: Lowering, m: Modifiers, *written: syntax.Operand | None) -> None:
    operands = [operand for operand in written if operand is not None]
    results = _items(operands.pop(0)) if isinstance(operands[0], syntax.Group) else ()
    prototype = operands.pop() if len(operands) > 1 and isinstance(operands[-1], str) else None
    if len(operands) not in (1, 2):
        raise error("expected 'call (results), function, (arguments)', and a prototype if it is indirect")
    target, arguments = operands[0], _items(operands[1] if len(operands) == 2 else None)

    signature: Signature
    if prototype and not isinstance(
        b.scope[str(target)], Symbol
    ):  # nvcc may give both a name and a prototype
        b.register(target)
        signature, function = _indirect_signature(b, str(prototype)), None
        words = [b.pointer(b.read(target, U64), ir.GENERIC)]
    else:
        callee, signature = _function(b, target)
        function, words = b.unit.function(callee), []

    formals = signature.parameters
    omitted = len(arguments) == len(formals) - 1 and is_unsized(formals[-1])
    if (len(results), len(arguments) + omitted) != (len(signature.returns), len(formals)):
        raise error(
            f"'{signature.name}' takes {len(formals)} arguments and gives {len(signature.returns)} results"
        )
    for argument, formal in zip(arguments, formals, strict=False):
        words += argument_words(b, argument, formal)
    words += [ir.Const(ir.I32, 0)] * omitted

    record = b.emit("call", result_type(signature.returns), words, function)
    returned = (b.field(record, index) for index in range(len(record.type.members)))
    for operand, formal in zip(results, signature.returns, strict=True):
        check_size(operand, holder(b, operand), formal)
        assign_words(b, holder(b, operand), returned)
