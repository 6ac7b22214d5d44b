"""LLVM folds a DPP move into its users, and drops it even if a vector or a pair of words still holds it.

From gfx11 it also folds one into 64-bit instructions, which have no such form. So a move is left in sight
only for one 32-bit user. That user's result is hidden, so that if it is folded away, nothing gets the move.
"""

from ..ir import F32, I32, Op
from ..lower.lane_moves import DPP
from ..tracing import before_bitcasts, users_of
from ..veils import veil_results
from .survey import Survey

_NARROW = frozenset(
    (
        *("add", "sub", "and", "or", "xor", "llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "select"),
        *("fadd", "fsub", "fmul", "llvm.fma", "llvm.minimumnum", "llvm.maximumnum", "llvm.amdgcn.perm"),
    )
)


def _is_narrow(user: Op) -> bool:
    adds_product = user.opcode == "add" and any(x.opcode == "mul" for x in user.args)  # as v_mad_u64_u32
    return user.name in _NARROW and user.type in (I32, F32) and not adds_product


def hide_lane_moves(code: Survey) -> None:
    moves = {op for op in code.find("intrinsic") if op.attr is DPP}
    if not moves:
        return
    copies = moves | {op for op in code.find("bitcast") if before_bitcasts(op) in moves}
    users = users_of(
        (
            op
            for op in code.function.operations()
            if op.opcode != "bitcast" and not copies.isdisjoint(op.args)
        ),
        lambda op: map(before_bitcasts, op.args),
    )
    veil_results(
        code.function,
        {users[op][0] if len(users[op]) == 1 and _is_narrow(users[op][0]) else op for op in moves},
    )
