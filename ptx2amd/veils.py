"""Puts veils into finished code, to hide values from LLVM's folds."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from .builder import Builder
from .editing import rewrite
from .ir import Function, Op, Value


def veil_in_place(op: Op) -> Op:
    """Make it the veil of a copy of itself, so that its users need no change. The copy must go before it."""
    copy = Op(op.opcode, op.type, op.args, op.attr, op.position)
    op.opcode, op.args, op.attr, op.mode, copy.mode = "veil", [copy], None, None, op.mode
    return copy


def veil_results(function: Function, ops: Collection[Op]) -> None:
    if ops:
        rewrite(function, ops.__contains__, lambda b, op: b.block.ops.extend((veil_in_place(op), op)))


def hide_arguments(
    function: Function,
    places: Mapping[Op, Sequence[int]],
    hide: Callable[[Builder, Value], Value] = Builder.veil,
) -> None:
    """`places` has the indices of the arguments to hide."""

    def build(b: Builder, op: Op) -> None:
        for index in places[op]:
            op.args[index] = hide(b, op.args[index])
        b.block.ops.append(op)

    if any(places.values()):
        rewrite(function, places.get, build)


def veil_arguments(function: Function, ops: Iterable[Op], chosen: Callable[[Value], bool]) -> None:
    hide_arguments(function, {op: [index for index, x in enumerate(op.args) if chosen(x)] for op in ops})
