"""MODE as LLVM sees it: writes, the copies that keep arithmetic in place, and what it may assume."""

from collections.abc import Callable

from .. import ir
from ..targets import register_field
from .spelling import TYPE

_MODE = 1  # the hardware register's number
_DENORMALS = {ir.KEEP: "ieee,ieee", ir.FLUSH: "preserve-sign,preserve-sign", None: "dynamic,dynamic"}
# With MODE's IEEE bit clear, min and max skip a signalling NaN as PTX's do. With it set, LLVM spends an
# instruction on quieting each operand, and forgets to for v_min3 and v_max3.
_SKIP_SIGNALLING_NANS = '"amdgpu-ieee"="false"'


def encoded(mode: ir.Mode) -> int:
    return sum((value or 0) << 2 * field for field, value in enumerate(mode))


def set_mode(mode: ir.Mode) -> str:
    """The fields that `mode` sets must be next to each other."""
    fields = [field for field, value in enumerate(mode) if value is not None]
    offset, width = 2 * fields[0], 2 * len(fields)
    register = register_field(_MODE, offset, width)
    # `convergent nomerge` stops LLVM from hoisting equal writes out of the arms of a branch.
    return (
        f"call void @llvm.amdgcn.s.setreg(i32 {register}, i32 {encoded(mode) >> offset}) convergent nomerge"
    )


def opaque_copy(op: ir.Op, temporary: Callable[[str], str]) -> str:
    """A pin or a veil: inline assembly with no text, whose result is in the register of its input."""
    if op.type is ir.VOID:
        return 'call void asm sideeffect "", ""() convergent nomerge'
    form = 'call {0} asm sideeffect "", "=v,0"({0} {1})'
    if op.opcode == "veil":
        operands = f'"=v,0,n"({{0}} {{1}}, i32 {op.attr})' if op.attr else '"=v,0"({0} {1})'
        form = f'call {{0}} asm "", {operands} nounwind willreturn memory(none)'

    def copy(type: ir.Type, value: str) -> str:
        name = TYPE[type]
        if type.kind == "record":
            for index, member in enumerate(type.members):
                field = temporary(copy(member, temporary(f"extractvalue {name} {value}, {index}")))
                last = f"insertvalue {name} {value}, {TYPE[member]} {field}, {index}"
                value = temporary(last)
            return last
        if type.scalar.bits in (32, 64) or (type.scalar in (ir.F16, ir.I16) and type.bits <= 32):
            return form.format(name, value)
        if type.bits % 32 == 0:
            words = TYPE[ir.vector_type(ir.I32, type.bits // 32) if type.bits > 32 else ir.I32]
            copied = temporary(form.format(words, temporary(f"bitcast {name} {value} to {words}")))
            return f"bitcast {words} {copied} to {name}"
        # No register has this type, so it goes in whole words.
        bits, words = f"i{type.bits}", f"i{type.bits + -type.bits % 32}"
        wide = temporary(f"zext {bits} {temporary(f'bitcast {name} {value} to {bits}')} to {words}")
        narrow = temporary(f"trunc {words} {temporary(form.format(words, wide))} to {bits}")
        return f"bitcast {bits} {narrow} to {name}"

    return copy(op.type, op.args[0].ref)


def mode_attributes(function: ir.Function) -> list[str]:
    """What LLVM may assume of MODE. For a kernel, LLVM also takes the start mode from these."""
    if function.steady_mode is None:
        return [_SKIP_SIGNALLING_NANS]
    return [
        _SKIP_SIGNALLING_NANS,
        f'"denormal-fp-math"="{_DENORMALS[function.steady_mode.denormals64]}"',
        f'"denormal-fp-math-f32"="{_DENORMALS[function.steady_mode.denormals32]}"',
        # Without it, the back end puts the f16/f64 rounding back to nearest after our writes.
        *["strictfp"] * function.writes_mode,
        # A call stays between two writes; the operations of an inlined body would not.
        *["noinline"] * (not function.is_kernel),
    ]
