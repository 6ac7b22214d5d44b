"""Lowers one function: its blocks in dominance order, each instruction by its declared form."""

from collections.abc import Sequence
from math import prod

from .. import ir, syntax
from ..diagnostics import InputError, Problem, error
from ..options import Options
from ..targets import MAX_THREADS
from .blocks import ENDS_BLOCK, BasicBlock, Body
from .forms import Match
from .irreducible import make_reducible
from .lowering import Lowering
from .parameters import declare_parameters, leave, receive_parameters
from .program import Symbol
from .refusals import CLUSTER_DIRECTIVES, CLUSTERS, refuse
from .scopes import Register, Scope
from .types import PRED
from .unit import Unit

_DIRECTIVES = (
    *("maxntid", "reqntid", "minnctapersm", "maxnctapersm", "maxnreg", "maxclusterrank", "noreturn"),
    *("abi_preserve", "abi_preserve_control"),
)


def lower_function(unit: Unit, symbol: Symbol, tree: syntax.Scope, function: ir.Function) -> None:
    declaration = symbol.declaration
    assert isinstance(declaration, syntax.Function)
    _apply_directives(declaration, function, unit.options)
    scope = Scope(None, symbol.file.symbols)
    declare_parameters(declaration, function, scope)
    body = Body(tree, scope)
    if not body.is_declared:
        raise InputError(*body.problems)  # going on would blame every use of the missing names
    b = Lowering(unit, symbol, function, body, scope)
    receive_parameters(b, declaration)
    problems = body.problems
    for block in b.ssa.tree.order:
        _lower_block(b, block, problems)
    if problems:
        raise InputError(*problems)
    b.ssa.fill_phis()
    if not b.ssa.tree.is_reducible():
        make_reducible(function)


def _apply_directives(declaration: syntax.Function, function: ir.Function, options: Options) -> None:
    function.directives = declaration.directives
    if function.is_kernel:  # a device function may be called by a kernel that states a larger limit
        function.max_threads = options.max_threads
    if options.max_registers:
        function.directives = {"maxnreg": (options.max_registers,), **declaration.directives}
    for name, values in declaration.directives.items():
        if name in CLUSTER_DIRECTIVES:
            raise refuse(f".{name}", CLUSTERS)
        if name not in _DIRECTIVES:
            raise error(f"unknown directive '.{name}'", word=f".{name}")
        if name in ("maxntid", "reqntid") and not (1 <= len(values) <= 3 and all(values)):
            raise error(f"'.{name}' needs one to three sizes above zero", word=f".{name}")
        if name in ("maxnreg", "minnctapersm", "maxnctapersm") and not (len(values) == 1 and values[0]):
            raise error(f"'.{name}' needs one number above zero", word=f".{name}")
    if "noreturn" in declaration.directives and (declaration.is_kernel or declaration.returns):
        raise error("only a device function with no results can be '.noreturn'", word=".noreturn")
    if shape := declaration.directives.get("reqntid"):
        if prod(shape) > MAX_THREADS:
            raise error(f"a block has at most {MAX_THREADS} threads", word=".reqntid")
        function.block_shape, function.max_threads = (*shape, 1, 1)[:3], prod(shape)
    elif shape := declaration.directives.get("maxntid"):
        function.max_threads = min(prod(shape), MAX_THREADS)


def _lower_block(b: Lowering, block: BasicBlock, problems: list[Problem]) -> None:
    b.source_block, b.block = block, block.start
    b.function.blocks.append(block.start)
    for (_, operands, guard, b.position), match, b.scope in block.steps:
        try:
            if guard is None:
                _lower_instruction(b, match, operands)
            else:
                _lower_guarded(b, match, operands, b.read(guard, PRED))
        except InputError as failure:
            problems += failure.placed(b.position)
            b.overwritten = None
    if not b.block.ops or b.block.ops[-1].opcode not in ir.TERMINATORS:
        if block.following:
            b.jump(b.edge_to(block.following))
        else:
            leave(b)


def _lower_instruction(b: Lowering, match: Match, operands: Sequence[syntax.Operand]) -> None:
    destinations = match.destinations
    if match.is_scalar:
        values = map(b.read, operands[1:], match.source_types)
        b.write(
            operands[0], match.form.lower(b, match.modifiers, *values, *match.missing), destinations[0].type
        )
        return
    sources = map(b.read_by_rule, operands[1:] if destinations else operands, match.sources)
    result = match.form.lower(b, match.modifiers, *sources, *match.missing)
    if len(destinations) == 1:
        b.write_by_rule(operands[0], result, destinations[0])
    elif destinations:
        first = operands[0]
        pair = first.items if isinstance(first, syntax.Group) and first.kind == "|" else (first,)
        if match.needs_pair and len(pair) != 2:
            raise b.misuse(first, "two destinations joined by '|'")
        for operand, value, rule in zip(pair, result, destinations, strict=False):
            b.write_by_rule(operand, value, rule)


def _lower_guarded(b: Lowering, match: Match, operands: Sequence[syntax.Operand], guard: ir.Value) -> None:
    before, opcode = b.block, match.opcode
    if opcode == "bra":
        target, following = b.scope.label(str(operands[0])), b.source_block.following
        if following and target is not following:
            b.branch(guard, b.edge_to(target), b.edge_to(following))
        return

    b.block = guarded = b.new_block()
    overwritten: dict[Register, ir.Value] = {}
    b.overwritten = overwritten
    _lower_instruction(b, match, operands)
    b.overwritten, values, end = None, b.source_block.values, b.block

    if end is guarded and all(op.can_speculate for op in guarded.ops):
        # Cheaper than a branch: every lane computes it, and the guard picks the result.
        b.function.blocks.pop()
        b.block = before
        before.ops += guarded.ops
        for register, old in overwritten.items():
            values[register] = b.select(guard, values[register], b.bitcast(old, values[register].type))
        return

    join = b.new_block()
    if opcode not in ENDS_BLOCK:
        b.jump(join)
    b.block = before
    kept = {register: b.bitcast(old, values[register].type) for register, old in overwritten.items()}
    b.branch(guard, guarded, join)
    b.block = join
    for register, old in kept.items():
        values[register] = b.phi(old.type, [(values[register], end), (old, before)])
