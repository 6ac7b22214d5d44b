"""The special registers that describe the machine and the launch: lanes, clocks, shared memory."""

from collections.abc import Callable
from functools import partial

from .. import ir
from ..ir import I32, I64, Const, Intrinsic, Value
from ..targets import register_field
from .lanes import lane_id
from .lowering import Lowering
from .refusals import CLUSTERS, refuse
from .special_registers import SPECIAL_REGISTERS, hidden_argument, launch_number, packet_field, thread_rank

_NOMINAL_CYCLES_IN_10_NS = 25
_HW_ID, _XCC_ID, _HW_ID1 = 4, 20, 23  # hardware registers
_GROUP_SEGMENT_SIZE = 28  # in the dispatch packet
_PRINTF_BUFFER, _GRID_SYNC_INFO = 72, 88  # among the hidden arguments
_GRID_BARRIER = 32  # in that info: two words, which HIP zeroes for each launch
_RESERVED_SHARED_BYTES = 1024


def _counter(b: Lowering, name: str) -> Value:
    return b.intrinsic(Intrinsic(name, effect=True, lanes="uniform"), I64)


def _nanoseconds(b: Lowering) -> Value:
    return b.mul(_counter(b, "llvm.readsteadycounter"), 40 if b.target.has("25-mhz-timer") else 10)


def _cycles(b: Lowering) -> Value:
    if b.target.generation <= 10:
        return _counter(b, "llvm.amdgcn.s.memtime")
    if b.target.generation == 11:  # its cycle counter has 20 bits, so a long wait on it would never end
        return b.mul(_counter(b, "llvm.readsteadycounter"), _NOMINAL_CYCLES_IN_10_NS)
    return _counter(b, "llvm.readcyclecounter")


def _half(read: Callable[[Lowering], Value], shift: int, b: Lowering) -> Value:
    return b.resize(b.lshr(read(b), shift), I32)


def _processor_fields(b: Lowering) -> list[tuple[int, int, int]]:
    """The register, first bit and width of each part of a processor's place on the chip, lowest first."""
    if b.target.generation >= 10:  # workgroup processor, shader array, shader engine
        return [(_HW_ID1, 10, 4), (_HW_ID1, 16, 1), (_HW_ID1, 18, 3)]
    # Compute unit, shader array and shader engine lie side by side.
    return [(_HW_ID, 8, 8), (_XCC_ID, 0, 3)] if b.target.has("chiplets") else [(_HW_ID, 8, 8)]


def _processor(b: Lowering) -> Value:
    get = Intrinsic("llvm.amdgcn.s.getreg", effect=True, lanes="uniform")
    number: Value = Const(I32, 0)
    for register, first, width in reversed(_processor_fields(b)):
        field = b.intrinsic(get, I32, Const(I32, register_field(register, first, width)))
        number = b.or_(b.shl(number, width), field)
    return number


def _shared_address(b: Lowering, name: str, size: int) -> Value:
    return b.address(b.unit.module.own_variable(name, ir.SHARED, size, b.position), I32)


def _all_shared(b: Lowering) -> Value:
    return packet_field(b, _GROUP_SEGMENT_SIZE, I32)


def _allocated_shared(b: Lowering) -> Value:
    unit = 128 if b.file.sm >= 80 else 256
    return b.and_(b.add(_all_shared(b), unit - 1), -unit)


def _reserved_shared(offset: int, b: Lowering) -> Value:
    """Cooperative groups keep the barriers of their large tiles here."""
    return b.add(_shared_address(b, "reserved", _RESERVED_SHARED_BYTES), offset)


def _printf_buffer(b: Lowering) -> Value:
    b.unit.module.prints = True
    return hidden_argument(b, _PRINTF_BUFFER, I64)


def _grid_workspace(b: Lowering) -> Value:
    """Cooperative groups count arrivals in its second word. It is null unless the launch is cooperative."""
    info = hidden_argument(b, _GRID_SYNC_INFO, I64)
    return b.select(b.icmp("eq", info, 0), info, b.add(info, _GRID_BARRIER))


def _constant(type: ir.Type, value: int, b: Lowering) -> Value:
    return Const(type, value)


def _cluster_register(name: str, b: Lowering) -> Value:
    raise refuse(name, CLUSTERS)


_CLUSTER_VECTORS = ("%clusterid", "%nclusterid", "%cluster_ctaid", "%cluster_nctaid")
CLUSTER_REGISTERS = (
    *("%is_explicit_cluster", "%cluster_ctarank", "%cluster_nctarank"),
    *(f"{vector}.{axis}" for vector in _CLUSTER_VECTORS for axis in "xyzw"),
)

SPECIAL_REGISTERS.update(
    {
        "%laneid": lane_id,
        "%warpid": lambda b: b.lshr(thread_rank(b), 5),
        "%nwarpid": lambda b: Const(I32, 32),
        "%lanemask_eq": lambda b: b.shl(1, lane_id(b)),
        "%lanemask_ge": lambda b: b.shl(-1, lane_id(b)),
        "%lanemask_gt": lambda b: b.shl(-2, lane_id(b)),
        "%lanemask_lt": lambda b: b.not_(b.shl(-1, lane_id(b))),
        "%lanemask_le": lambda b: b.not_(b.shl(-2, lane_id(b))),
        "%clock64": _cycles,
        "%clock": partial(_half, _cycles, 0),
        "%clock_hi": partial(_half, _cycles, 32),
        "%globaltimer": _nanoseconds,
        "%globaltimer_lo": partial(_half, _nanoseconds, 0),
        "%globaltimer_hi": partial(_half, _nanoseconds, 32),
        "%smid": _processor,
        "%nsmid": lambda b: Const(I32, 1 << sum(width for _, _, width in _processor_fields(b))),
        "%gridid": launch_number,
        # Dynamic shared memory begins where the static variables end.
        "%dynamic_smem_size": lambda b: b.sub(_all_shared(b), _shared_address(b, "dynamic", 0)),
        "%total_smem_size": _allocated_shared,
        "%aggr_smem_size": _allocated_shared,
        "%reserved_smem_offset_begin": partial(_reserved_shared, 0),
        "%reserved_smem_offset_0": partial(_reserved_shared, 0),
        "%reserved_smem_offset_1": partial(_reserved_shared, _RESERVED_SHARED_BYTES // 2),
        "%reserved_smem_offset_end": partial(_reserved_shared, _RESERVED_SHARED_BYTES),
        "%reserved_smem_offset_cap": partial(_constant, I32, _RESERVED_SHARED_BYTES),
        "%current_graph_exec": partial(_constant, I64, 0),
        "%hip_printf_buffer": _printf_buffer,  # ours, for runtime.ptx
        **{f"%pm{number}": partial(_constant, I32, 0) for number in range(8)},
        **{f"%pm{number}_64": partial(_constant, I64, 0) for number in range(8)},
        "%envreg1": partial(_half, _grid_workspace, 32),
        "%envreg2": partial(_half, _grid_workspace, 0),
        **{f"%envreg{number}": partial(_constant, I32, 0) for number in (0, *range(3, 32))},
        **{name: partial(_cluster_register, name) for name in CLUSTER_REGISTERS},
    }
)
