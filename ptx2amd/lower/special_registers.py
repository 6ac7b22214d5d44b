"""The special registers that say where a thread is in its grid. `machine_registers` adds the rest."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ..ir import CONSTANT, I16, I32, I64, Access, Const, Intrinsic, Type, Value

if TYPE_CHECKING:
    from ..builder import Builder
    from .lowering import Lowering

SPECIAL_REGISTERS: dict[str, Callable[[Lowering], Value]] = {}

HIDDEN_ARGUMENTS = Intrinsic("llvm.amdgcn.implicitarg.ptr", lanes="uniform")
_DISPATCH_PACKET = Intrinsic("llvm.amdgcn.dispatch.ptr", lanes="uniform")
_MOST_BLOCKS = ((1 << 31) - 1, 65535, 65535)  # PTX's limits on a grid


def hidden_argument(b: Builder, offset: int, type: Type, bounds: tuple[int, int] | None = None) -> Value:
    """A value that the loader puts after the kernel's own arguments, at its code object v5 offset."""
    return _launch_value(b, HIDDEN_ARGUMENTS, offset, type, bounds)


def packet_field(b: Builder, offset: int, type: Type) -> Value:
    """A field of the HSA packet that launched the kernel."""
    return _launch_value(b, _DISPATCH_PACKET, offset, type, None)


def _launch_value(
    b: Builder, table: Intrinsic, offset: int, type: Type, bounds: tuple[int, int] | None
) -> Value:
    pointer = b.ptradd(b.intrinsic(table, CONSTANT), offset)
    return b.load(type, pointer, Access(type.bits // 8, hints=("invariant.load",), bounds=bounds))


def launch_number(b: Builder) -> Value:
    """Its place in the queue."""
    return b.intrinsic(Intrinsic("llvm.amdgcn.dispatch.id", lanes="uniform"), I64)


def _most_threads(axis: int, b: Builder) -> int:
    return b.function.block_shape[axis] if b.function.block_shape else b.function.max_threads


def thread_index(axis: int, b: Builder) -> Value:
    if b.function.block_shape and b.function.block_shape[axis] == 1:
        return Const(I32, 0)
    name, bounds = f"llvm.amdgcn.workitem.id.{'xyz'[axis]}", (0, _most_threads(axis, b) - 1)
    return b.intrinsic(Intrinsic(name, lanes="differ", bounds=bounds), I32)


def block_size(axis: int, b: Builder) -> Value:
    if b.function.block_shape:
        return Const(I32, b.function.block_shape[axis])
    return b.resize(hidden_argument(b, 12 + 2 * axis, I16, (1, _most_threads(axis, b))), I32)


def thread_rank(b: Builder) -> Value:
    """The thread's number in its block. Warps and waves are both filled in this order."""
    rank = thread_index(2, b)
    for axis in (1, 0):
        rank = b.add(b.mul(rank, block_size(axis, b)), thread_index(axis, b))
    return rank


def block_index(axis: int, b: Builder) -> Value:
    name, bounds = f"llvm.amdgcn.workgroup.id.{'xyz'[axis]}", (0, _MOST_BLOCKS[axis] - 1)
    return b.intrinsic(Intrinsic(name, lanes="uniform", bounds=bounds), I32)


def grid_size(axis: int, b: Builder) -> Value:
    return hidden_argument(b, 4 * axis, I32, (1, _MOST_BLOCKS[axis]))


for _name, _read in (
    ("tid", thread_index),
    ("ntid", block_size),
    ("ctaid", block_index),
    ("nctaid", grid_size),
):
    for _axis, _letter in enumerate("xyz"):
        SPECIAL_REGISTERS[f"%{_name}.{_letter}"] = partial(_read, _axis)
    SPECIAL_REGISTERS[f"%{_name}.w"] = lambda b: Const(I32, 0)
