"""A program: the modules that are compiled together, and which definition each name stands for."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from .. import syntax
from ..diagnostics import InputError, Problem, Source, locate
from .header import read_header
from .runtime import runtime_for
from .variables import size_and_alignment, with_known_size

# What follows the word `call`, up to the name of the function or register.
_CALL = re.compile(r"call(?<![\w$%.]call)\b(?:\.uni)?\s*(?:\([^()]*\)\s*,\s*)?([\w$%]*)")

Declaration = syntax.Function | syntax.Variable


class Symbol(NamedTuple):
    """A function or a module variable."""

    name: str  # in the code object; a private name gains a suffix where another file has it too
    declaration: Declaration
    file: File

    @property
    def is_defined(self) -> bool:
        return self.declaration.is_definition

    @property
    def kind(self) -> str:
        if isinstance(self.declaration, syntax.Variable):
            return f".{self.declaration.space} variable"
        return "kernel" if self.is_kernel else "function"

    @property
    def is_kernel(self) -> bool:
        return isinstance(self.declaration, syntax.Function) and self.declaration.is_kernel


class File:
    """One PTX module's header, and the symbols that its names stand for."""

    def __init__(self, module: syntax.Module) -> None:
        self.source = module.source
        self.symbols: dict[str, Symbol] = {}
        self.version, self.sm, self.paths = read_header(module)


class Program:
    def __init__(self, modules: Sequence[syntax.Module]) -> None:
        self._inputs = len(modules)
        modules = [*modules, *runtime_for(modules)]
        self.sources: list[Source] = [module.source for module in modules]
        self.files = [File(module) for module in modules]
        self.symbols: dict[str, Symbol] = {}
        self._problems: list[Problem] = []
        declared = [self._declarations(module) for module in modules]

        # Public names come first: the host looks them up, so they must keep their spelling.
        for file, declarations in zip(self.files, declared, strict=True):
            for name, declaration in declarations.items():
                if _is_public(declaration):
                    self._publish(Symbol(name, declaration, file))
        for number, (file, declarations) in enumerate(zip(self.files, declared, strict=True)):
            for name, declaration in declarations.items():
                unique = name
                if not _is_public(declaration):
                    unique = f"{name}.{number}" if name in self.symbols else name
                    self.symbols[unique] = Symbol(unique, declaration, file)
                file.symbols[name] = self.symbols[unique]
        for file, module, declarations in zip(self.files, modules, declared, strict=True):
            for alias in module.declarations:
                if isinstance(alias, syntax.Alias):
                    self._alias(file, alias, getattr(declarations.get(alias.name), "linkage", "") == "weak")
        if self._problems:
            raise InputError(*self._problems)

    @cached_property
    def has_indirect_calls(self) -> bool:
        """Judged from the text, since bodies are not parsed yet. A comment may make it true for nothing."""
        return any(
            found[1] not in file.symbols and not _in_line_comment(file.source.text, found.start())
            for file in self.files
            for found in _CALL.finditer(file.source.text)
        )

    @cached_property
    def functions(self) -> list[Symbol]:
        """Those that the inputs define, in the order of the text."""
        inputs = set(self.files[: self._inputs])
        found = [
            symbol
            for symbol in self.symbols.values()
            if isinstance(symbol.declaration, syntax.Function) and symbol.is_defined and symbol.file in inputs
        ]
        return sorted(found, key=lambda symbol: symbol.declaration.position)

    def _declarations(self, module: syntax.Module) -> dict[str, Declaration]:
        """For each name in a module, its definition, or else its first declaration."""
        found: dict[str, Declaration] = {}
        for item in module.declarations:
            if isinstance(item, Declaration):
                earlier = found.setdefault(item.name, item)
                if earlier is item:
                    continue
                if type(earlier) is not type(item) or (earlier.is_definition and item.is_definition):
                    self._report_duplicate(earlier, item)
                elif item.is_definition:
                    found[item.name] = item
        return found

    def _publish(self, symbol: Symbol) -> None:
        earlier = self.symbols.setdefault(symbol.name, symbol)
        if earlier is symbol:
            return
        first, second = earlier.declaration, symbol.declaration
        if _strength(first) == _strength(second) == _STRONG:
            self._report_duplicate(first, second)
        elif earlier.kind != symbol.kind:
            message = f"'{symbol.name}' is a {symbol.kind} here, but a {earlier.kind} at {self._place(first)}"
            self._problems.append(Problem(message, second.position))
        elif _precedence(second) > _precedence(first):
            self.symbols[symbol.name] = symbol

    def _alias(self, file: File, alias: syntax.Alias, is_weak: bool) -> None:
        aliasee = file.symbols.get(alias.aliasee)
        if aliasee is None or not isinstance(aliasee.declaration, syntax.Function) or not aliasee.is_defined:
            message = f"'{alias.aliasee}' is not a function defined in this module"
            self._problems.append(Problem(message, alias.position, alias.aliasee))
            return
        declared = file.symbols.setdefault(alias.name, aliasee)
        if declared is not aliasee and _strength(declared.declaration) == _STRONG:
            if not is_weak:
                self._report_duplicate(declared.declaration, alias)
            return
        for other in self.files:
            if other.symbols.get(alias.name) is declared:
                other.symbols[alias.name] = aliasee

    def _place(self, declaration: Declaration) -> str:
        found = locate(self.sources, Problem("", declaration.position))
        return f"{found.file}:{found.line}"

    def _report_duplicate(self, earlier: Declaration, later: Declaration | syntax.Alias) -> None:
        message = f"'{later.name}' is defined twice; the first is at {self._place(earlier)}"
        self._problems.append(Problem(message, later.position))


def _in_line_comment(text: str, index: int) -> bool:
    # The search is bounded, since a whole file may be one line.
    before = text[max(index - 200, 0) : index].rpartition("\n")[2]
    return "//" in before and '"' not in before and "*/" not in before


def _precedence(declaration: Declaration) -> tuple[int, ...]:
    """Of the declarations of one name, the first with the highest precedence stands for all."""
    if isinstance(declaration, syntax.Variable) and declaration.linkage == "common":
        size, align = size_and_alignment(with_known_size(declaration))
        return _strength(declaration), size, declaration.initializer is not None, align
    if isinstance(declaration, syntax.Variable) and declaration.linkage == "extern":
        return _strength(declaration), declaration.align
    return (_strength(declaration),)


_STRONG = 2


def _strength(declaration: Declaration) -> int:
    if not declaration.is_definition:
        return 0
    return 1 if declaration.linkage in ("weak", "common") else _STRONG


def _is_public(declaration: Declaration) -> bool:
    return bool(declaration.linkage)
