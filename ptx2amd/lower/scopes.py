"""What the names inside a function stand for."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from .. import ir, syntax
from ..diagnostics import error, suggestion, unsupported
from ..plain import REMEMBERED
from .program import Symbol
from .types import B32, PtxType
from .variables import declared_type, word_count

if TYPE_CHECKING:
    from .blocks import BasicBlock


class Register:
    __slots__ = ("definitions", "type")

    def __init__(self, type: PtxType, definitions: set[BasicBlock]) -> None:
        self.type = type
        self.definitions = definitions  # the blocks that may write it


class Bundle:
    """Registers under one name: the elements of a vector register, or the words of a call's `.param`."""

    def __init__(self, declaration: syntax.Variable) -> None:
        self.declaration = declaration
        self.is_parameter = declaration.space == "param"
        self.definitions: set[BasicBlock] = set()
        type = B32 if self.is_parameter else declared_type(declaration)
        count = word_count(declaration) if self.is_parameter else declaration.vector
        self.registers = [Register(type, self.definitions) for _ in range(count)]
        self.home: ir.Value | None = None  # a parameter whose address is taken lives in local memory instead


class Memory:
    """A variable in memory that a function declares, or a kernel's parameter."""

    def __init__(self, declaration: syntax.Variable, pointer: ir.Value | None = None) -> None:
        self.declaration = declaration
        self.pointer = pointer  # made on first use


class Special(NamedTuple):
    """A name that nothing declares; perhaps a special register."""

    name: str


type Entity = Register | Bundle | Memory | Symbol | Special | syntax.Prototype | syntax.Targets

_COMPONENTS = {name: index for names in ("xyzw", "rgba") for index, name in enumerate(names)}


def _entity(declaration: syntax.Variable) -> Entity:
    if declaration.space == "reg":
        if declaration.dimensions or declaration.initializer is not None:
            raise error("a register cannot be an array or have an initialiser", declaration.position)
        return Register(declared_type(declaration), set()) if declaration.vector == 1 else Bundle(declaration)
    if declaration.space in ("sreg", "tex"):
        raise unsupported(f".{declaration.space} variables are not supported", declaration.position)
    return Bundle(declaration) if declaration.space == "param" else Memory(declaration)


@lru_cache(REMEMBERED)
def _readings(name: str) -> list[tuple[str, int, str]]:
    """Each way to take it for a prefix and a number, with the usual spelling of that.

    The prefix may itself end in digits, as in `.reg .b32 t0<4>`.
    """
    cuts = range(max(len(name.rstrip("0123456789")), len(name) - 20), len(name))
    return [(name[:cut], number := int(name[cut:]), f"{name[:cut]}{number}") for cut in cuts]


class Scope(dict[str, Entity]):
    """Index it with a name. As a dictionary, it holds only the names looked up so far."""

    def __init__(self, parent: Scope | None, symbols: dict[str, Symbol]) -> None:
        self.parent = parent
        self.symbols = symbols
        self.declared: dict[str, Entity] = {}
        # Each %r<n>, with its n and the type of a scalar register. A register is made when first used.
        self.numbered: dict[str, tuple[int, PtxType | None, syntax.Variable]] = {}
        self.labels: dict[str, BasicBlock] = {}

    def declare(self, name: str, position: int, entity: Entity) -> None:
        if name in self.declared or self._from_numbered(name):
            raise error(f"'{name}' is already declared in this scope", position)
        self.declared[name] = self[name] = entity

    def declare_variable(self, variable: syntax.Variable) -> None:
        if variable.copies is None:
            self.declare(variable.name, variable.position, _entity(variable))
        elif variable.name in self.numbered:
            raise error(f"'{variable.name}<n>' is already declared in this scope", variable.position)
        else:
            type = first.type if isinstance(first := _entity(variable), Register) else None
            self.numbered[variable.name] = variable.copies, type, variable

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    def _from_numbered(self, name: str) -> Entity | None:
        for prefix, number, usual in _readings(name):
            if prefix in self.numbered:
                count, type, variable = self.numbered[prefix]
                if number < count:
                    if usual not in self.declared:
                        self.declared[usual] = Register(type, set()) if type else _entity(variable)
                    return self.declared[usual]
        return None

    def __missing__(self, name: str) -> Entity:
        entity: Entity | None = None
        scope: Scope | None = self
        while entity is None and scope is not None:
            entity = scope.declared.get(name) or (scope._from_numbered(name) if scope.numbered else None)
            scope = scope.parent
        if entity is None:
            entity = self.symbols.get(name) or self._component(name) or Special(name)
        self[name] = entity
        return entity

    def _component(self, name: str) -> Register | None:
        base, _, component = name.partition(".")
        vector = self[base] if component in _COMPONENTS else None
        if (
            isinstance(vector, Bundle)
            and not vector.is_parameter
            and _COMPONENTS[component] < len(vector.registers)
        ):
            return vector.registers[_COMPONENTS[component]]
        return None

    def candidates(self, misspelt: str) -> list[str]:
        """Names that it might have meant."""
        number = misspelt[len(misspelt.rstrip("0123456789")) :]
        found = [*self.symbols]
        for scope in self.chain():
            found += scope.declared
            found += filter(scope._from_numbered, [prefix + number for prefix in scope.numbered])
        return found

    def label(self, name: str) -> BasicBlock:
        for scope in self.chain():
            if name in scope.labels:
                return scope.labels[name]
        hint = suggestion(name, (label for scope in self.chain() for label in scope.labels))
        raise error(f"label '{name}' is not defined{hint}", word=name)
