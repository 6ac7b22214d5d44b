"""Makes each `barrier` into the hardware's one barrier, or into a counter in shared memory.

The hardware's waits for every wave of the block that has not ended, so it serves all the names that are
never given a count. A counter has 64 bits: how many warps have arrived (8), its phase (24), and which (32).
"""

from functools import partial
from math import prod

from ..builder import Builder
from ..diagnostics import unsupported
from ..editing import rewrite
from ..ir import (
    I1,
    I32,
    I64,
    SHARED,
    VOID,
    Access,
    Block,
    Collective,
    Const,
    Function,
    Intrinsic,
    Module,
    Op,
    Type,
    Value,
)
from ..lower.instructions.barrier import NAMES
from ..lower.instructions.machine import SLEEP
from ..lower.instructions.ordering import avoid_scalar_cache
from ..lower.lanes import FULL_MASK, WARP_SIZE, ballot, first_lane, lane_id, read_lane
from ..lower.special_registers import block_size, thread_rank

_S_BARRIER = Intrinsic("llvm.amdgcn.s.barrier", effect=True, convergent=True)
_RELAXED = Access(8, ordering="monotonic", scope="workgroup")
_ARRIVALS = 0xFF
# After the counters: the threads of each warp that have exited, then the set of warps that have.
_EXITED_THREADS, _EXITED_WARPS = 8 * NAMES, 8 * NAMES + 4 * 32


def _hardware(b: Builder, members: Value) -> None:
    b.fence("release", "workgroup")
    b.intrinsic(_S_BARRIER, VOID)
    b.fence("acquire", "workgroup")


BLOCK_BARRIER = "barrier"
_HARDWARE = {aligned: Collective(BLOCK_BARRIER, _hardware, aligned) for aligned in (False, True)}


def is_block_barrier(op: Op) -> bool:
    return op.opcode == "collective" and op.attr.name == BLOCK_BARRIER


def _is_counted(function: Function, op: Op) -> bool:
    count = op.args[1]
    if not op.attr.waits or not isinstance(count, Const):
        return True
    return count.bits != 0 and not (function.block_shape and count.bits >= prod(function.block_shape))


def build_barriers(module: Module, function: Function) -> set[Op]:
    """Returns the loads with which it waits at counters."""
    barriers = function.find("barrier")
    if not barriers:
        return set()
    counted = [op for op in barriers if _is_counted(function, op)]
    if counted and not function.is_kernel:
        message = f"'{function.name}' has a barrier with a count, so it must be inlined, and it cannot be"
        raise unsupported(message, counted[0].position)
    names = {getattr(op.args[0], "bits", None) for op in counted}  # None may be any
    counters = _Counters(module, function) if counted else None

    def build(b: Builder, op: Op) -> None:
        name = op.args[0]
        if counters and (None in names or not isinstance(name, Const) or name.bits in names):
            counters.build(b, op)
        else:
            b.collective(_HARDWARE[op.attr.aligned], VOID, Const(I32, FULL_MASK))

    rewrite(function, lambda op: op.opcode == "barrier", build)
    return counters.finish() if counters else set()


def _block_threads(b: Builder) -> Value:
    return b.mul(b.mul(block_size(0, b), block_size(1, b)), block_size(2, b))


def _next_phase(b: Builder, word: Value) -> Value:
    return b.resize(b.add(b.or_(b.resize(word, I32), _ARRIVALS), 1), I64)


def _own_warp_bit(b: Builder) -> Value:
    return b.shl(1, b.lshr(thread_rank(b), 5))


def _arrive(b: Builder, members: Value, counter: Value, warps: Value) -> Value:
    """Count the warp in, and give all its lanes the phase that it arrived in."""

    def attempt(old: Value) -> tuple[Value, list[Value]]:
        is_last = b.icmp("uge", b.add(b.and_(b.resize(old, I32), _ARRIVALS), 1), warps)
        counted = b.or_(b.add(old, 1), b.shl(b.resize(_own_warp_bit(b), I64), 32))
        new = b.select(is_last, _next_phase(b, old), counted)
        found = b.emit("cmpxchg", I64, [counter, old, new], _RELAXED)
        return b.icmp("ne", found, old), [found]

    b.fence("release", "workgroup")
    leader, first = first_lane(b, ballot(b, Const(I1, 1))), b.load(I64, counter, _RELAXED)
    (old,) = b.either(b.icmp("eq", lane_id(b), leader), lambda: b.repeat([first], attempt), lambda: [first])
    return read_lane(b, b.resize(old, I32), leader)


ARRIVAL = "arrive"
_ARRIVE = {aligned: Collective(ARRIVAL, _arrive, aligned, whole_warp=True) for aligned in (False, True)}


class _Counters:
    def __init__(self, module: Module, function: Function) -> None:
        self.function = function
        self.table = module.own_variable("barriers", SHARED, _EXITED_WARPS + 4, function.position)
        self.polls: set[Op] = set()
        self.counts_exits = False

    def build(self, b: Builder, op: Op) -> None:
        name, count = op.args
        counter = b.ptradd(self.table, b.shl(name, 3))
        is_whole = b.icmp("eq", count, 0)
        warps = b.lshr(b.add(b.select(is_whole, _block_threads(b), count), WARP_SIZE - 1), 5)
        ticket = b.collective(_ARRIVE[op.attr.aligned], I32, Const(I32, FULL_MASK), counter, warps)
        if op.attr.waits:
            b.repeat([], partial(self._look, b, counter, ticket, warps, is_whole))
            b.fence("acquire", "workgroup")
            avoid_scalar_cache(b)

    def _poll(self, b: Builder, type: Type, pointer: Value) -> Value:
        self.polls.add(load := b.load(type, pointer, _RELAXED._replace(align=type.bits // 8)))
        return load

    def _look(
        self, b: Builder, counter: Value, ticket: Value, warps: Value, is_whole: Value
    ) -> tuple[Value, list[Value]]:
        word = self._poll(b, I64, counter)
        waiting = b.icmp("ule", b.xor(b.resize(word, I32), ticket), _ARRIVALS)
        if not isinstance(is_whole, Const) or is_whole.bits:
            # A barrier for the whole block does not wait for warps that have exited.
            self.counts_exits = True
            exited = self._poll(b, I32, b.ptradd(self.table, _EXITED_WARPS))
            seen = b.count_ones(b.or_(b.unpack(word, I32)[1], exited))
            b.when(
                b.and_(b.and_(waiting, is_whole), b.icmp("uge", seen, warps)),
                lambda: b.emit("cmpxchg", I64, [counter, word, _next_phase(b, word)], _RELAXED),
            )
        b.when(waiting, lambda: b.intrinsic(SLEEP, VOID, Const(I32, 1)))
        return waiting, []

    def finish(self) -> set[Op]:
        function = self.function
        if self.counts_exits:
            for block in function.returning():
                b = Builder(function, block, block.ops.pop().position)
                self._count_exit(b)
                b.terminate("return", [])
        b = Builder(function, Block(), function.position)
        for offset in range(0, self.table.size if self.counts_exits else _EXITED_THREADS, 4):
            b.store(b.ptradd(self.table, offset), Const(I32, 0), Access(4))
        _hardware(b, Const(I32, FULL_MASK))
        function.blocks[0].ops[:0] = b.block.ops
        return self.polls

    def _count_exit(self, b: Builder) -> None:
        def add(offset: Value | int, amount: Value) -> Value:
            access = _RELAXED._replace(align=4, operation="add", ordering="acq_rel")
            return b.emit("atomic", I32, [b.ptradd(self.table, offset), amount], access)

        first = b.and_(thread_rank(b), -WARP_SIZE)
        exited = b.add(add(b.add(b.lshr(first, 3), _EXITED_THREADS), Const(I32, 1)), 1)
        is_last = b.or_(
            b.icmp("eq", exited, WARP_SIZE), b.icmp("eq", b.add(first, exited), _block_threads(b))
        )
        b.when(is_last, lambda: add(_EXITED_WARPS, _own_warp_bit(b)))
