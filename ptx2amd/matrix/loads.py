"""Loads fragments from memory straight into the layout that is wanted, whether NVIDIA's or AMD's."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from ..builder import Builder
from ..ir import I32, SHARED, Access, Const, Op, Type, Value, int_type, vector_type
from ..lower.fragments import Stored
from ..lower.instructions.permute import BYTE_PERMUTE
from ..lower.lanes import WARP_SIZE, permute, read_wave_lane
from ..tracing import split_offset
from .moves import Mover, Source

# By register and lane: which load, its register and lane.
Wanted = tuple[tuple[tuple[int, int, int], ...], ...]
_Piece = tuple[int, int, int]  # which load, its line, and the byte in that line


class _Run(NamedTuple):
    """One load in each lane."""

    lines: tuple[Source, ...]
    offsets: tuple[int, ...]
    size: int
    crossed: int = 0  # lanes that differ in this bit then exchange halves


def _run(starts: Sequence[_Piece], size: int, crossed: int = 0) -> _Run:
    return _Run(tuple(start[:2] for start in starts), tuple(start[2] for start in starts), size, crossed)


def _follows(first: _Piece, second: _Piece, distance: int) -> bool:
    return second == (*first[:2], first[2] + distance)


def _crossed_run(lanes: Sequence[Sequence[_Piece]]) -> _Run | None:
    """Where two lanes want the columns of a square of four 16-bit elements, each can load one row."""
    for bit in (1, 2, 4, 8, 16):
        if all(
            first[2] % 4 == 0 and _follows(first, second, 2)
            for lane, pieces in enumerate(lanes)
            for first, second in zip(pieces, lanes[lane | bit], strict=True)
            if not lane & bit
        ):
            return _run([lanes[lane & ~bit][bool(lane & bit)] for lane in range(len(lanes))], 4, bit)
    return None


@cache
def _plan(stored: tuple[Stored, ...], wanted: Wanted) -> list[_Run]:
    size = stored[0].piece_bytes
    lanes = [
        [(load, *piece) for load, register, lane in column for piece in stored[load].pieces[register][lane]]
        for column in zip(*wanted, strict=True)
    ]
    runs, done = [], 0
    while done < len(lanes[0]):
        run = _crossed_run([pieces[done : done + 2] for pieces in lanes]) if size == 2 else None
        count = 16 // size
        while not run:
            if count == 1 or all(
                done + count <= len(pieces)
                and pieces[done][2] % (count * size) == 0
                and all(_follows(pieces[done], pieces[done + n], n * size) for n in range(count))
                for pieces in lanes
            ):
                run = _run([pieces[done] for pieces in lanes], count * size)
            count //= 2
        runs.append(run)
        done += run.size // size
    return runs


def _cross(b: Builder, mover: Mover, word: Value, bit: int) -> Value:
    other = permute(b, word, [lane ^ bit for lane in range(WARP_SIZE)])
    halves = mover.number([0x03020706 if lane & bit else 0x05040100 for lane in range(WARP_SIZE)])
    return b.intrinsic(BYTE_PERMUTE, I32, other, word, halves)


Hoist = Callable[[Sequence[Value], object, Callable[[Builder], Value]], Value]


def _pointer(b: Builder, mover: Mover, loads: Sequence[Op], run: _Run, warp: int, hoist: Hoist) -> Value:
    if len(loads[0].args) == 3:
        _, start, stride = loads[0].args
        if len(run.lines) > WARP_SIZE:
            leader = Const(I32, WARP_SIZE * warp)
            address = read_wave_lane(b, b.address(start, int_type(start.type.bits)), leader)
            start = b.pointer(address, start.type)
            stride = stride if isinstance(stride, Const) else read_wave_lane(b, stride, leader)
        first_line, least = min(line for _, line in run.lines), min(run.offsets)
        line = b.add(mover.number([line - first_line for _, line in run.lines]), first_line)
        offset = b.add(b.mul(line, stride), mover.number([offset - least for offset in run.offsets]))
        return b.ptradd(b.ptradd(start, offset), least)

    # Constants stay out of what is moved, so that loads which differ only in those share the move.
    bases, constants = zip(*(split_offset(load.args[1]) for load in loads), strict=True)
    offsets = [constants[load] + offset for (load, _), offset in zip(run.lines, run.offsets, strict=True)]
    least = min(offsets)
    sources = tuple((load, line + WARP_SIZE * warp) for load, line in run.lines)
    rest = tuple(offset - least for offset in offsets)

    def line_address(b: Builder) -> Value:
        numbers = {base: b.address(base, I32) if base.type is SHARED else base for base in bases}
        return b.add(mover.gather(b, [numbers[base] for base in bases], sources), mover.number(rest))

    return b.ptradd(b.pointer(hoist(bases, (bases, sources, rest), line_address), SHARED), least)


def load(
    b: Builder, mover: Mover, loads: Sequence[Op], wanted: Wanted, warp: int, hoist: Hoist
) -> list[Value]:
    """If `wanted` spans a wave of two warps, they are the fragments of `warp` that are loaded."""
    stored, type = tuple(each.attr.detail for each in loads), loads[0].type.members[0]
    parts: list[Value] = []
    for run in _plan(stored, wanted):
        whole: Type = vector_type(I32, run.size // 4) if run.size > 4 else int_type(8 * run.size)
        value = b.load(
            whole, _pointer(b, mover, loads, run, warp, hoist), Access(min(run.size, stored[0].align))
        )
        parts += [_cross(b, mover, value, run.crossed)] if run.crossed else b.unpack(value, whole.scalar)
    return b.regroup(parts, type)


def load_in_place(b: Builder, mover: Mover, op: Op) -> Value:
    wanted = tuple(
        tuple((0, register, lane) for lane in range(WARP_SIZE)) for register in range(len(op.type.members))
    )
    return b.vector(load(b, mover, [op], wanted, 0, lambda values, key, build: build(b)))
