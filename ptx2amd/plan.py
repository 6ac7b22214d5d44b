"""Splits a program into units, each of which one LLVM run compiles.

The split depends on the program alone, so the output is the same for any number of processes.
"""

import zlib
from collections.abc import Sequence

from . import syntax
from .diagnostics import error, suggestion
from .lower.program import Program, Symbol
from .lower.variables import is_opaque

# An LLVM run costs about as much as 30 instructions, before it compiles any. This is about 600.
_BYTES_IN_A_UNIT = 24_000


def text_size(symbols: Sequence[Symbol]) -> int:
    return sum(len(getattr(symbol.declaration, "body", None) or ()) for symbol in symbols)


def wanted_functions(program: Program, entries: Sequence[str]) -> list[Symbol]:
    """The kernels to compile. A program with none is a library, and all its functions are wanted."""
    kernels = {symbol.name: symbol for symbol in program.functions if symbol.is_kernel}
    for name in entries:
        if name not in kernels:
            raise error(f"there is no kernel '{name}'{suggestion(name, kernels)}")
    return [symbol for name, symbol in kernels.items() if not entries or name in entries] or program.functions


def defined_variables(program: Program) -> list[Symbol]:
    return [
        symbol
        for symbol in program.symbols.values()
        if isinstance(symbol.declaration, syntax.Variable)
        and symbol.is_defined
        and symbol.declaration.space in ("global", "const")
        and not is_opaque(symbol.declaration)
    ]


def plan_units(
    program: Program, variables: list[Symbol], functions: list[Symbol], split: bool
) -> list[list[Symbol]]:
    """The roots of each unit: some of `functions`, and those of `variables` that it defines."""
    # LLVM sizes an indirect call's registers and shared memory from the functions in its own module.
    if not split or program.has_indirect_calls or len(functions) <= 1:
        return [variables + functions]
    units: list[list[Symbol]] = [[]]
    for function in functions:
        # Whether a unit ends here depends on this kernel alone, so editing one disturbs no other unit.
        size = text_size([function])
        if size >= _BYTES_IN_A_UNIT:
            units.append([])
        units[-1].append(function)
        if zlib.crc32(function.name.encode()) % _BYTES_IN_A_UNIT < size:
            units.append([])
    return [unit for unit in (variables, *units) if unit]
