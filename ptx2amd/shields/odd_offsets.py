"""Hides misaligned addresses from LLVM's vectoriser. It aborts if accesses overlap by part of an element."""

from ..ir import Op
from ..tracing import split_offset
from ..veils import hide_arguments
from .survey import Survey


def hide_odd_offsets(code: Survey) -> None:
    def is_odd(op: Op) -> bool:
        if op.args[0].opcode != "ptradd":
            return False
        type = (op if op.opcode == "load" else op.args[1]).type
        return bool(split_offset(op.args[0])[1] % (type.scalar.bits // 8))

    hide_arguments(code.function, {op: [0] for op in code.find("load", "store") if is_odd(op)})
