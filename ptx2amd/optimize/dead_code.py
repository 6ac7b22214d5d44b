"""Drops operations whose results nothing needs."""

from .. import ir


def remove_dead_code(function: ir.Function) -> None:
    pending = [op for op in function.find(*ir.MAY_HAVE_EFFECT) if op.has_effect]
    live: set[ir.Value] = set(pending)
    for op in pending:  # the list grows as it is walked
        for value in op.args:
            if value not in live and isinstance(value, ir.Op):
                live.add(value)
                pending.append(value)
    for block in function.blocks:
        block.phis = list(filter(live.__contains__, block.phis))
        block.ops = list(filter(live.__contains__, block.ops))
