"""Hides misaligned addresses from LLVM's vectoriser. It aborts if accesses overlap by part of an element."""

from ..editing import veil_arguments
from ..ir import Function, Op
from ..tracing import split_offset


def hide_odd_offsets(function: Function) -> None:
    def is_odd(op: Op) -> bool:
        if getattr(op.args[0], "opcode", "") != "ptradd":
            return False
        type = (op if op.opcode == "load" else op.args[1]).type
        return bool(split_offset(op.args[0])[1] % (type.scalar.bits // 8))

    odd = set(filter(is_odd, function.find("load", "store")))
    veil_arguments(function, odd, lambda value: value.type.kind == "pointer")
