"""Reorders a block so that independent operations with the same need run together, under one write.

Interval arithmetic alternates two chains, and an unrolled loop repeats one switch; both then switch once.
"""

from ..ir import Block, Op, Value
from .states import disputed_fields, state_of

_MOST_WAITING = 96  # operations held back at once: their inputs stay in registers meanwhile


def _switches(ops: list[Op], varying: int) -> int:
    count = state = 0
    for mode in [op.mode for op in ops if op.mode]:
        need = state_of(mode) & varying
        if need & ~state:
            clash = disputed_fields(state | need)
            count, state = count + bool(clash), state & ~clash | need
    return count


def _one_run(ops: list[Op], varying: int, ordered: list[Op]) -> list[Op]:
    """Move what can run in the first mode needed from the end of `ops` to `ordered`. Returns the rest."""
    waiting: dict[Value, Op] = {}
    state, effect_waits, load_waits = 0, False, False
    while ops and len(waiting) < _MOST_WAITING:
        op = ops.pop()
        need = state_of(op.mode) & varying
        has_effect = not op.can_speculate and (op.opcode != "load" or op.has_effect)
        may_read_effect = op.opcode == "load" and "invariant.load" not in op.attr.hints
        if (
            (need & ~state and disputed_fields(state | need))
            or not waiting.keys().isdisjoint(op.args)
            or (has_effect and (effect_waits or load_waits))
            or (may_read_effect and effect_waits)
            or (op.opcode == "call" and waiting)
        ):
            waiting[op] = op
            effect_waits, load_waits = effect_waits or has_effect, load_waits or op.opcode == "load"
        else:
            ordered.append(op)
            state |= need
    return list(waiting.values())


def group_by_need(block: Block, varying: int) -> None:
    before = _switches(block.ops, varying)
    if before < 2:
        return
    *body, terminator = block.ops
    ordered: list[Op] = []
    body.reverse()
    while body:
        body += reversed(_one_run(body, varying, ordered))
    if _switches(ordered, varying) < before:
        block.ops = [*ordered, terminator]
