"""alloca, stacksave and stackrestore.

AMD's stack pointer belongs to the wave, and threads that diverge each need their own. So a thread counts the
bytes that it has taken since the function began. The wave's stack grows to cover the greediest thread, and
shrinks only when the function returns.
"""

from ... import ir
from ...diagnostics import error
from ...ir import I32, Const, Intrinsic, Value
from ..forms import Modifiers, instruction
from ..lowering import Lowering

_TYPES = ".u32 .u64"
_TAKEN = "stack"
_STACK_POINTER = Intrinsic("llvm.stacksave", effect=True)
_WAVE_MAXIMUM = Intrinsic("llvm.amdgcn.wave.reduce.umax", convergent=True, lanes="uniform")
_LEAST_ALIGNMENT, _FRAME_ALIGNMENT, _GREATEST_ALIGNMENT = 8, 16, 1 << 23


def _round_up(b: Lowering, x: Value, align: int) -> Value:
    return b.and_(b.add(x, align - 1), -align)


@instruction("stacksave.type d", type=_TYPES)
def save(b: Lowering, m: Modifiers) -> Value:
    return b.resize(b.get(b.hidden(_TAKEN), I32), m.type.ir)


@instruction("stackrestore.type a", type=_TYPES, writes=_TAKEN)
def restore(b: Lowering, m: Modifiers, saved: Value) -> None:
    b.set(b.hidden(_TAKEN), b.resize(saved, I32))


@instruction("alloca.type d, size{, #align}", type=_TYPES, writes=_TAKEN)
def allocate(b: Lowering, m: Modifiers, size: Value, align: int | None) -> Value:
    if align is not None and not (0 < align <= _GREATEST_ALIGNMENT and align.bit_count() == 1):
        raise error(f"the alignment must be a power of two up to 2^23, not {align}")
    align = max(align or 0, _LEAST_ALIGNMENT)
    # LLVM divides the stack pointer by the wave's size, even where the register is not scaled by it.
    unit = b.target.wave_size if b.target.has("flat-scratch") else 1
    at_entry = b.at_entry("intrinsic", ir.LOCAL, [], _STACK_POINTER)
    bottom, taken = b.add(b.mul(b.address(at_entry, I32), unit), unit - 1), b.hidden(_TAKEN)
    start = _round_up(b, b.add(bottom, b.get(taken, I32)), align)
    end = b.add(start, b.resize(size, I32))
    b.set(taken, b.sub(end, bottom))
    needed = b.lshr(_round_up(b, end, max(unit, _FRAME_ALIGNMENT)), unit.bit_length() - 1)
    needed = b.intrinsic(_WAVE_MAXIMUM, I32, needed, Const(I32, 0))
    top = b.extreme("umax", needed, b.address(b.intrinsic(_STACK_POINTER, ir.LOCAL), I32))
    b.emit("move_stack", ir.VOID, [b.pointer(top, ir.LOCAL)])
    return b.resize(start, m.type.ir)
