"""`Lowering`: the builder that instructions are handed. It adds PTX's operands to the IR builder."""

from functools import cached_property
from typing import Any

from .. import ir, syntax
from ..builder import Builder
from ..diagnostics import InputError, Problem, error, suggestion, unsupported
from ..ir import Value
from .blocks import BasicBlock, Body
from .forms import OperandRule
from .program import File, Symbol
from .scopes import Bundle, Memory, Register, Scope, Special
from .special_registers import SPECIAL_REGISTERS
from .ssa import Ssa
from .types import PRED, TYPES, PtxType, constant
from .unit import Unit
from .variables import size_and_alignment


class Lowering(Builder):
    def __init__(self, unit: Unit, symbol: Symbol, function: ir.Function, body: Body, scope: Scope) -> None:
        super().__init__(function, body.entry.start, function.position)
        self.unit = unit
        self.options = unit.options
        self.file: File = symbol.file
        self.body = body
        self.ssa = Ssa(function, body.entry)
        self.scope = scope  # of the instruction being lowered
        self.source_block = body.entry  # the PTX block that holds it
        self.results: list[Register | Bundle] = []  # the function's return parameters
        self.overwritten: dict[Register, Value] | None = None  # under a guard: what registers held before
        self.reciprocals: dict[Value, Value] = {}  # of f64 roots, which come with them

    # Registers

    def get(self, register: Register, type: ir.Type) -> Value:
        block = self.source_block
        value = block.values.get(register) or self.ssa.value(register, block, type)
        return value if value.type is type else self.bitcast(value, type)

    def set(self, register: Register, value: Value) -> None:
        if self.overwritten is not None and register not in self.overwritten:
            block = self.source_block
            self.overwritten[register] = block.values.get(register) or self.ssa.value(
                register, block, value.type
            )
        self.source_block.values[register] = value

    def hidden(self, name: str) -> Register:
        """A register that no operand names. Forms that set it must list it in `writes`."""
        return self.body.hidden_register(name)

    def register(self, operand: syntax.Operand) -> Register:
        entity = self.scope[operand] if isinstance(operand, str) else None
        if not isinstance(entity, Register):
            raise self.misuse(operand, "a register")
        return entity

    def misuse(self, operand: syntax.Operand, expected: str) -> InputError:
        if not isinstance(operand, str):
            return error(f"expected {expected}, not '{operand}'")
        if isinstance(self.scope[operand], Special) and operand not in SPECIAL_REGISTERS:
            hint = suggestion(operand, [*self.scope.candidates(operand), *SPECIAL_REGISTERS])
            return InputError(Problem(f"'{operand}' is not declared{hint}", word=operand, once=True))
        return error(f"expected {expected}, not '{operand}'", word=operand)

    # Operands

    def read(self, operand: syntax.Operand, type: PtxType, wider: bool = False) -> Value:
        if isinstance(operand, str):
            entity = self.scope[operand]
            if isinstance(entity, Register):
                if entity.type in type.registers:
                    value = self.source_block.values.get(entity)
                    return value if value and value.type is type.ir else self.get(entity, type.ir)
                if not (wider and type.takes_wider(entity.type)):
                    raise _wrong_type(operand, entity, type)
                whole = self.get(entity, ir.int_type(entity.type.bits))
                return self.bitcast(self.resize(whole, ir.int_type(type.bits)), type.ir)
            if operand in SPECIAL_REGISTERS and isinstance(entity, Special) and type.ir.kind == "int":
                return self.resize(SPECIAL_REGISTERS[operand](self), type.ir)
        elif isinstance(operand, (syntax.Integer, syntax.Float)):
            return constant(operand, type)
        elif isinstance(operand, syntax.Negated) and operand.sign == "!" and type is PRED:
            return self.not_(self.read(operand.name, PRED))
        return self._read_address(operand, type)

    def _read_address(self, operand: syntax.Operand, type: PtxType) -> Value:
        name, offset = operand, 0
        if isinstance(operand, syntax.Symbolic) and not operand.mask:
            name, offset = operand.name, operand.offset
        elif isinstance(operand, syntax.Element):
            name = operand.array
        pointer = self.variable_pointer(name) if isinstance(name, str) else None
        if pointer is None or type.ir.kind != "int" or type.bits < 32:
            raise self.misuse(name if pointer is None else operand, f"a {type} value")
        if isinstance(operand, syntax.Element):
            pointer = self.locate(operand, pointer.type)
        if isinstance(operand, syntax.Symbolic) and operand.generic:
            pointer = self.to_space(pointer, ir.GENERIC)
        if pointer.type.bits > type.bits:
            raise unsupported(f"the address of '{name}' needs 64 bits", word=str(name))
        return self.address(self.ptradd(pointer, offset), type.ir)

    def write(self, operand: syntax.Operand, value: Value, type: PtxType, wider: bool = False) -> None:
        register = self.scope[operand] if isinstance(operand, str) else None
        if not isinstance(register, Register):
            if operand == "_":
                return
            raise self.misuse(operand, "a register")
        assert value.type.bits == type.bits, f"a {value.type} result for a {type} destination"
        if register.type not in type.registers:
            if not (wider and type.takes_wider(register.type)):
                raise _wrong_type(str(operand), register, type)
            value = self.resize(self.as_int(value), ir.int_type(register.type.bits), type.signed)
        self.set(register, value)

    def elements(self, operand: syntax.Operand, length: int) -> tuple[syntax.Operand, ...]:
        """The operands that a vector is made of. One of length 1 needs no braces."""
        items: tuple[syntax.Operand, ...] = (operand,)
        if isinstance(operand, syntax.Group) and operand.kind == "{}":
            items = operand.items
        elif isinstance(operand, str) and isinstance(vector := self.scope[operand], Bundle):
            items = tuple(f"{operand}.{name}" for name in "xyzw"[: vector.declaration.vector])
        elif f"{operand}.x" in SPECIAL_REGISTERS:
            items = (*(f"{operand}.{name}" for name in "xyz"), syntax.Integer(0))
        if length and len(items) != length:
            raise self.misuse(operand, f"a vector of {length} elements" if length > 1 else "a single value")
        return items

    def read_by_rule(self, operand: syntax.Operand, rule: OperandRule) -> Any:
        kind, type, wider, length = rule
        if length:
            return [self.read(item, type, wider) for item in self.elements(operand, length)]
        if kind in ("", "{!}"):
            return self.read(operand, type, wider)
        if kind == "#":
            if not isinstance(operand, syntax.Integer):
                raise self.misuse(operand, "an integer constant")
            return operand.value
        if kind == "[" and not isinstance(operand, (syntax.Address, syntax.Element)):
            raise self.misuse(operand, "an address in brackets")
        return operand

    def write_by_rule(self, operand: syntax.Operand, result: Any, rule: OperandRule) -> None:
        if rule.length:
            for item, value in zip(self.elements(operand, rule.length), result, strict=True):
                self.write(item, value, rule.type, rule.wider)
        else:
            self.write(operand, result, rule.type, rule.wider)

    # Memory

    def at_entry(self, opcode: str, type: ir.Type, args: list[Value], attr: Any = None) -> Value:
        """Like `emit`, but where the function begins."""
        self.body.entry.start.ops.insert(0, op := ir.Op(opcode, type, args, attr, self.position))
        return op

    def alloca(self, size: int, align: int) -> Value:
        """Local memory that lasts for the whole call."""
        return self.at_entry("alloca", ir.LOCAL, [], (size, align))

    @cached_property
    def zeros(self) -> Value:
        """The address of 16 zero bytes. The veil keeps it in vector registers, where each use wants it."""
        return self.at_entry(
            "veil", ir.GLOBAL, [self.unit.module.own_variable("zeros", ir.GLOBAL, 16, self.position)]
        )

    def variable_pointer(self, name: str) -> Value | None:
        """The address of `name` in its own space, if it is a variable in memory or a function."""
        entity = self.scope[name]
        if isinstance(entity, Symbol):
            return self.unit.address(entity)
        if isinstance(entity, Bundle):
            return entity.home
        if not isinstance(entity, Memory):
            return None
        if entity.pointer is None:
            entity.pointer = self._allocate(entity.declaration._replace(name=name))
        return entity.pointer

    def _allocate(self, variable: syntax.Variable) -> Value:
        if variable.space == "local":
            if variable.initializer is not None:
                raise error("a .local variable cannot have an initialiser", variable.position)
            return self.alloca(*size_and_alignment(variable))
        # Its place in the function tells it from a namesake in another scope.
        name = f"{self.function.name}.{variable.name}.{variable.position - self.function.position}"
        if variable.space == "shared":
            return self.unit.variable(name, variable)
        return self.unit.define(name, variable, self.file)

    def locate(self, address: syntax.Address | syntax.Element, space: ir.Type) -> Value:
        """The pointer that a memory operand stands for. A generic one may come back in a named space."""
        offset: Value | int
        if isinstance(address, syntax.Element):
            base, offset = address.array, self._element_offset(address)
        elif address.rest:
            raise error(f"expected one address in '{address}'")
        elif not address.base:
            return self.pointer(ir.Const(ir.I64, address.offset), space)
        else:
            base, offset = address.base, address.offset
        entity = self.scope[base]
        if isinstance(entity, Register):
            if entity.type.ir.kind != "int" or entity.type is PRED:
                raise error(f"'{base}' is {entity.type}; an address must be an integer", word=base)
            if entity.type.bits < space.bits and space.bits == 64:
                raise unsupported(f"'{base}' is {entity.type}; this address needs 64 bits", word=base)
            return self.ptradd(self.pointer(self.get(entity, entity.type.ir), space), offset)
        pointer = self.variable_pointer(base)
        if pointer is None or isinstance(pointer, ir.Function):
            raise self.misuse(base, "a register or a variable in memory")
        if space not in (pointer.type, ir.GENERIC):
            actual, wanted = (kind.name.removeprefix("ptr") for kind in (pointer.type, space))
            raise error(f"'{base}' is in {actual} memory, not {wanted}", word=base)
        return self.ptradd(pointer, offset)

    def _element_offset(self, element: syntax.Element) -> Value:
        array, index, extra = getattr(self.scope[element.array], "declaration", None), element.subscript, 0
        if not isinstance(array, syntax.Variable):
            raise self.misuse(element.array, "an array")
        if isinstance(index, syntax.Symbolic):
            extra, index = index.offset, index.name
        type = (
            TYPES["s64"]
            if isinstance(index, syntax.Integer)
            else TYPES[f"s{max(self.register(index).type.bits, 8)}"]
        )
        count = self.add(self.resize(self.read(index, type), ir.I64, signed=True), extra)
        return self.mul(count, size_and_alignment(array._replace(dimensions=()))[0])

    # Control flow

    def edge_to(self, target: BasicBlock) -> ir.Block:
        """The IR block where `target` begins, for the terminator that the current block is about to get."""
        target.incoming.append((self.source_block, self.block))
        return target.start


def _wrong_type(name: str, register: Register, expected: PtxType) -> InputError:
    return error(f"'{name}' is {register.type}, but this operand must be {expected}", word=name)
