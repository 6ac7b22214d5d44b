"""Flushing f32 denormals by hand, which lets an operation run whatever that field of MODE holds."""

from ..builder import Builder
from ..ir import F32, FLUSH, Block, Const, Function, Mode, Op
from .states import state_of

FLUSH32 = state_of(Mode(denormals32=FLUSH))
_INSTRUCTIONS_A_FLUSH = 3


def emulation_cost(op: Op) -> int | None:
    """In instructions, or None if `op` cannot be emulated."""
    values = [op, *op.args]
    if not state_of(op.mode) & FLUSH32 or not op.can_speculate or any(v.type.members for v in values):
        return None
    return _INSTRUCTIONS_A_FLUSH * sum(value.type is F32 and type(value) is not Const for value in values)


def emulate(function: Function, op: Op) -> list[Op]:
    """The operations that replace `op`. It is the last of them, so that its users need no change."""
    assert op.mode
    b = Builder(function, Block(), op.position)
    inputs = [b.flush(value) if value.type is F32 else value for value in op.args]
    result = b.moded(op.opcode, op.type, inputs, op.mode._replace(denormals32=None), op.attr)
    if result.type is F32:
        b.flush(result)
    last = b.block.ops.pop()
    op.opcode, op.args, op.attr, op.mode = last.opcode, last.args, last.attr, last.mode
    return [*b.block.ops, op]
