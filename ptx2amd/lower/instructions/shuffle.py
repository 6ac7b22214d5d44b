"""shfl. With constant operands, its pattern is worked out here, so that a cheap move can do it."""

from functools import cache, partial

from ...builder import Builder
from ...diagnostics import NOWHERE
from ...ir import I1, I32, Block, Const, Function, Value
from ...targets import Target
from ..forms import Modifiers, instruction
from ..lanes import (
    WARP_SIZE,
    lane_id,
    permute,
    read_lane,
    where,
)
from ..lowering import Lowering
from .warp import together


def _source(b: Builder, mode: str, lane: Value, operand: Value, bounds: Value) -> tuple[Value, Value]:
    """The lane that `lane` reads in a shuffle, and whether it is in range."""
    operand, segment = b.and_(operand, 31), b.and_(b.lshr(bounds, 8), 31)
    first, free = b.and_(lane, segment), b.xor(segment, 31)
    limit = b.or_(first, b.and_(bounds, free))
    if mode == "idx":
        source = b.or_(first, b.and_(operand, free))
    else:
        source = b.binary({"up": "sub", "down": "add", "bfly": "xor"}[mode], lane, operand)
    if isinstance(bounds, Const):  # with the usual bounds, no index or butterfly is out of range
        last, fixed = bounds.bits & 31, bounds.bits >> 8 & 31
        if (mode == "idx" and last | fixed == 31) or (mode == "bfly" and (last, fixed) == (31, 0)):
            return source, Const(I1, 1)
    return source, b.icmp("sge" if mode == "up" else "sle", source, limit)


@cache
def _fixed_sources(target: Target, mode: str, operand: int, bounds: int) -> list[int | None]:
    """The lane that each lane reads, or None if that is out of range. The builder folds every step."""
    b = Builder(Function("", NOWHERE, False, target), Block())
    sources = []
    for lane in range(WARP_SIZE):
        source, valid = _source(b, mode, *(Const(I32, number) for number in (lane, operand, bounds)))
        assert isinstance(source, Const) and isinstance(valid, Const)
        sources.append(source.bits if valid.bits else None)
    return sources


def _in_range(b: Builder, mode: str, operand: Value, bounds: Value) -> Value:
    if isinstance(operand, Const) and isinstance(bounds, Const):
        sources = _fixed_sources(b.target, mode, operand.bits, bounds.bits)
        return where(b, [source is not None for source in sources])
    return _source(b, mode, lane_id(b), operand, bounds)[1]


def _shuffle(mode: str, b: Builder, members: Value, value: Value, operand: Value, bounds: Value) -> Value:
    if isinstance(operand, Const) and isinstance(bounds, Const):
        moved = permute(b, value, _fixed_sources(b.target, mode, operand.bits, bounds.bits))
        return b.select(_in_range(b, mode, operand, bounds), moved, value)
    lane = lane_id(b)
    source, valid = _source(b, mode, lane, operand, bounds)
    return read_lane(b, value, b.select(valid, source, lane))


@instruction("shfl.mode.b32 d{|p}, a, b, c", mode=".up .down .bfly .idx")
@instruction("shfl.sync.mode.b32 d{|p}, a, b, c, membermask", mode=".up .down .bfly .idx")
def shuffle(
    b: Lowering, m: Modifiers, value: Value, operand: Value, bounds: Value, members: Value | None = None
) -> tuple[Value, Value]:
    broadcasts = (
        m.mode == "idx"
        and isinstance(operand, Const)
        and isinstance(bounds, Const)
        and bounds.bits & 0x1F1F == 31
    )
    name, expand = f"shfl.{m.mode}", partial(_shuffle, m.mode)
    moved = together(b, name, expand, I32, members, value, operand, bounds, whole_warp=broadcasts)
    return moved, _in_range(b, m.mode, operand, bounds)
