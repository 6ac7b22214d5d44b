"""Instructions that the threads of a warp run together.

Each becomes a `collective`. Its expansion may take it that all members which have not exited are active.
"""

from collections.abc import Callable
from functools import partial

from ...builder import Builder
from ...ir import F32, I1, I32, VOID, Collective, Const, Intrinsic, Type, Value
from ..forms import Modifiers, instruction
from ..lanes import (
    FULL_MASK,
    WARP_SIZE,
    ballot,
    first_lane,
    in_any_lane,
    lane_id,
    matching_lanes,
    permute,
    read_lane,
)
from ..lowering import Lowering

_WAVE_BARRIER = Intrinsic("llvm.amdgcn.wave.barrier", effect=True, convergent=True)
_INFINITY, _CANONICAL_NAN, _SIGN = 0x7F800000, 0x7FFFFFFF, 0x80000000


def together(
    b: Builder,
    name: str,
    expand: Callable[..., Value | None],
    type: Type,
    members: Value | None,
    *operands: Value,
    whole_warp: bool = True,
) -> Value:
    """With no `members`, it is a form without .sync, for whichever lanes are there."""
    mask = members or Const(I32, FULL_MASK)
    collective = Collective(name, expand, members is None, whole_warp and isinstance(mask, Const))
    return b.collective(collective, type, mask, *operands)


def _present(b: Builder, members: Value) -> Value:
    return b.and_(ballot(b, Const(I1, 1)), members)


def _vote(mode: str, b: Builder, members: Value, condition: Value) -> Value:
    def voters(choice: Value) -> Value:
        return b.and_(ballot(b, choice), members)

    if mode == "ballot":
        return voters(condition)
    if mode == "any":
        return b.icmp("ne", voters(condition), 0)
    unanimous = b.icmp("eq", voters(b.not_(condition)), 0)
    return unanimous if mode == "all" else b.or_(unanimous, b.icmp("eq", voters(condition), 0))


@instruction("vote.mode.pred d, {!}a", mode=".all .any .uni")
@instruction("vote.sync.mode.pred d, {!}a, membermask:b32", mode=".all .any .uni")
@instruction("vote.mode.b32 d, {!}a", mode=".ballot")
@instruction("vote.sync.mode.b32 d, {!}a, membermask", mode=".ballot")
def vote(b: Lowering, m: Modifiers, condition: Value, members: Value | None = None) -> Value:
    type = I32 if m.mode == "ballot" else I1
    return together(b, f"vote.{m.mode}", partial(_vote, m.mode), type, members, condition)


ACTIVE_MASK = Collective("activemask", lambda b, nobody: ballot(b, Const(I1, 1)), True, True)


@instruction("activemask.b32 d")
def active_mask(b: Lowering, m: Modifiers) -> Value:
    return b.collective(ACTIVE_MASK, I32, Const(I32, 0))


def _match_any(b: Builder, members: Value, value: Value) -> Value:
    return b.and_(matching_lanes(b, value), members)


def _match_all(b: Builder, members: Value, value: Value) -> Value:
    present = _present(b, members)
    first = read_lane(b, value, first_lane(b, present))
    return b.select(_vote("all", b, members, b.icmp("eq", value, first)), present, 0)


@instruction("match.any.sync.type d:b32, a, membermask:b32", type=".b32 .b64")
def match_any(b: Lowering, m: Modifiers, value: Value, members: Value) -> Value:
    return together(b, f"match.any{m.type}", _match_any, I32, members, value, whole_warp=False)


@instruction("match.all.sync.type d:b32{|p}, a, membermask:b32", type=".b32 .b64")
def match_all(b: Lowering, m: Modifiers, value: Value, members: Value) -> tuple[Value, Value]:
    lanes = together(b, f"match.all{m.type}", _match_all, I32, members, value)
    return lanes, b.icmp("ne", lanes, 0)


def _reduce(operation: str, b: Builder, members: Value, value: Value) -> Value:
    def combine(x: Value, y: Value) -> Value:
        return b.extreme(operation, x, y) if operation[1:] in ("min", "max") else b.binary(operation, x, y)

    def butterfly() -> list[Value]:
        total = value
        for step in (1, 2, 4, 8, 16):
            total = combine(total, permute(b, total, [lane ^ step for lane in range(WARP_SIZE)]))
        return [total]

    def take_one(waiting: Value, total: Value) -> tuple[Value, list[Value]]:
        # A lane that is done stays active, since others may still read it.
        other = read_lane(b, value, b.and_(first_lane(b, waiting), WARP_SIZE - 1))
        total = b.select(b.icmp("ne", waiting, 0), combine(total, other), total)
        waiting = b.and_(waiting, b.sub(waiting, 1))
        return in_any_lane(b, b.icmp("ne", waiting, 0)), [waiting, total]

    def one_by_one() -> list[Value]:
        return [b.repeat([b.and_(present, b.not_(b.shl(1, lane_id(b)))), value], take_one)[1]]

    present = _present(b, members)
    return b.either(in_any_lane(b, b.icmp("ne", present, FULL_MASK)), one_by_one, butterfly)[0]


def _reduction(b: Builder, name: str, operation: str, members: Value, value: Value) -> Value:
    return together(b, f"redux.{name}", partial(_reduce, operation), I32, members, value)


@instruction("redux.sync.op.type d, a, membermask:b32", op=".add .min .max", type=".u32 .s32")
@instruction("redux.sync.op.type d, a, membermask", op=".and .or .xor", type=".b32")
def reduce(b: Lowering, m: Modifiers, value: Value, members: Value) -> Value:
    operation = m.type.kind + m.op if m.op in ("min", "max") else m.op
    return _reduction(b, operation, operation, members, value)


@instruction("redux.sync.op{.abs}{.NaN}.f32 d, a, membermask:b32", op=".min .max")
def reduce_floats(b: Lowering, m: Modifiers, value: Value, members: Value) -> Value:
    def flip(word: Value) -> Value:
        """Between the bits of a float and an integer in the same order, either way."""
        return b.xor(word, b.lshr(b.ashr(word, 31), 1))

    magnitude = b.and_(b.as_int(value), ~_SIGN)
    nan = _SIGN if (m.op == "min") == bool(m.NaN) else _CANONICAL_NAN  # it must win, or else lose
    key = b.select(b.icmp("ugt", magnitude, _INFINITY), nan, magnitude if m.abs else flip(b.as_int(value)))
    key = _reduction(b, f"{m.op}.{m.abs}.{m.NaN}.f32", f"s{m.op}", members, key)
    return b.bitcast(b.select(b.icmp("eq", key, nan), _CANONICAL_NAN, flip(key)), F32)


@instruction("elect.sync d|p, membermask")
def elect(b: Lowering, m: Modifiers, members: Value) -> tuple[Value, Value]:
    leader = together(b, "elect", lambda b, members: first_lane(b, _present(b, members)), I32, members)
    return leader, b.icmp("eq", leader, lane_id(b))


def _order_warp(b: Builder, members: Value) -> None:
    b.fence("release", "wavefront")
    b.intrinsic(_WAVE_BARRIER, VOID)
    b.fence("acquire", "wavefront")


@instruction("bar.warp.sync membermask:b32")
def synchronize_warp(b: Lowering, m: Modifiers, members: Value) -> None:
    together(b, "bar.warp", _order_warp, VOID, members)
