"""Expands the collectives for matrix products and for loads of fragments. docs/tensor-cores.md explains it.

`tiles` puts what it can on the matrix unit. What is left takes the plain path, which any target can run.
"""

from collections.abc import Iterable

from ..builder import Builder
from ..editing import rewrite
from ..ir import Block, Function, Module, Op, Value
from ..lower.fragments import Product, Stored
from ..optimize.dead_code import remove_dead_code
from .full_waves import full_blocks, is_full
from .loads import load_in_place
from .moves import Mover
from .plain import PlainProducts
from .tiles import Tiler, multiply_alone
from .units import unit_for
from .values import is_product

_MOST_INLINED = 128  # plain products in a function. Each is about 100 instructions


def lower_matrices(module: Module) -> None:
    plain = PlainProducts(module)
    for function in list(module.functions):
        if function.find("collective"):
            _lower_function(function, plain)


def _lower_function(function: Function, plain: PlainProducts) -> None:
    def has_unit(op: Op) -> bool:
        return is_product(op) and unit_for(function.target, op.attr.detail) is not None

    def products(blocks: Iterable[Block]) -> dict[Block, list[Op]]:
        return {block: found for block in blocks if (found := list(filter(has_unit, block.ops)))}

    full, never_full = full_blocks(function, set(products(function.blocks)))
    mover = Mover(function)
    if on_unit := products(block for block in function.blocks if block in full):
        Tiler(function, mover, full, on_unit).run()
    remove_dead_code(function)
    are_few = sum(map(is_product, function.operations())) <= _MOST_INLINED
    fall_back = {op for block in never_full for op in block.ops}

    def expand(b: Builder, op: Op) -> Value:
        detail: Product | Stored = op.attr.detail
        if isinstance(detail, Stored):
            return load_in_place(b, mover, op)
        if not has_unit(op):
            return plain.inline(b, mover, op) if are_few else plain.call(b, op)
        if op in fall_back:
            return plain.call(b, op)
        return b.either(is_full(b), lambda: [multiply_alone(b, mover, op)], lambda: [plain.call(b, op)])[0]

    rewrite(function, lambda op: op.opcode == "collective", expand)
    mover.finish()
