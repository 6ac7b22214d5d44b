"""From the syntax tree to IR: scopes, parameters, predicates, blocks and SSA."""

from collections.abc import Callable, Sequence

from .. import ir, syntax
from ..diagnostics import InputError, Problem
from ..options import Options
from ..targets import Target
from . import instructions, machine_registers  # noqa: F401  (importing them declares them)
from .exits import pass_exits_up
from .function import lower_function
from .program import Program, Symbol
from .unit import Unit


def lower(
    program: Program,
    roots: Sequence[Symbol],
    target: Target,
    options: Options,
    body_of: Callable[[Symbol], syntax.Scope],
) -> ir.Module:
    """One module with the functions and variables in `roots`, and every function that they reach."""
    unit = Unit(program, target, options)
    problems: list[Problem] = []
    for symbol in roots:
        try:
            if isinstance(symbol.declaration, syntax.Variable):
                unit.define(symbol.name, symbol.declaration, symbol.file)
            else:
                unit.function(symbol).exported = True
        except InputError as failure:
            problems += failure.placed(symbol.declaration.position)
    for symbol, function in unit.pending:  # the list grows as calls are met
        try:
            if function:
                lower_function(unit, symbol, body_of(symbol), function)
            elif isinstance(symbol.declaration, syntax.Variable):
                unit.define(symbol.name, symbol.declaration, symbol.file)
        except InputError as failure:
            problems += failure.placed(symbol.declaration.position)
    if problems:
        raise InputError(*problems)
    if unit.has_exits:
        pass_exits_up(unit.module)
    return unit.module
