"""Hides misaligned addresses from LLVM's vectoriser. It aborts if accesses overlap by part of an element."""

from ..ir import Function, Op
from ..tracing import split_offset
from ..veils import hide_arguments


def hide_odd_offsets(function: Function) -> None:
    def is_odd(op: Op) -> bool:
        if getattr(op.args[0], "opcode", "") != "ptradd":
            return False
        type = (op if op.opcode == "load" else op.args[1]).type
        return bool(split_offset(op.args[0])[1] % (type.scalar.bits // 8))

    hide_arguments(function, {op: [0] for op in function.find("load", "store") if is_odd(op)})
