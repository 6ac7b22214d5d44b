"""What a thread can learn from the others in its warp. A 64-lane wave holds two warps, which never mix."""

from collections import defaultdict
from collections.abc import Sequence

from ..builder import Builder
from ..ir import I1, I32, Const, Intrinsic, Value, int_type
from .lane_moves import cheapest_move

WARP_SIZE = 32
FULL_MASK = (1 << WARP_SIZE) - 1

_COUNT_LOW = Intrinsic("llvm.amdgcn.mbcnt.lo", lanes="differ")
_COUNT_HIGH = Intrinsic("llvm.amdgcn.mbcnt.hi", lanes="differ")
_INVERSE_BALLOT = Intrinsic("llvm.amdgcn.inverse.ballot", lanes="differ")
_BALLOT = Intrinsic("llvm.amdgcn.ballot", convergent=True, lanes="uniform")
_PULL = Intrinsic("llvm.amdgcn.ds.bpermute", convergent=True, lanes="differ")
_READ_LANE = Intrinsic("llvm.amdgcn.readlane", convergent=True, lanes="uniform")


def wave_lane(b: Builder) -> Value:
    """The thread's place in its wave."""
    everyone = Const(I32, -1)
    low = b.intrinsic(_COUNT_LOW, I32, everyone, Const(I32, 0))
    return low if b.target.wave_size == WARP_SIZE else b.intrinsic(_COUNT_HIGH, I32, everyone, low)


def lane_id(b: Builder) -> Value:
    """The thread's place in its warp: 0 to 31."""
    return wave_lane(b) if b.target.wave_size == WARP_SIZE else b.and_(wave_lane(b), WARP_SIZE - 1)


def wave_ballot(b: Builder, condition: Value) -> Value:
    """A bit for each active lane of the whole wave in which `condition` holds."""
    return b.intrinsic(_BALLOT, int_type(b.target.wave_size), condition)


def in_any_lane(b: Builder, condition: Value) -> Value:
    """Of the whole wave, so a branch on it is uniform."""
    return b.icmp("ne", wave_ballot(b, condition), 0)


def own_warp(b: Builder, lanes: Value) -> Value:
    """The 32 bits of a wave's set of lanes that stand for the thread's warp."""
    if b.target.wave_size == WARP_SIZE:
        return lanes
    return b.resize(b.lshr(lanes, b.resize(b.and_(wave_lane(b), WARP_SIZE), lanes.type)), I32)


def ballot(b: Builder, condition: Value) -> Value:
    """A bit for each active lane of the warp in which `condition` holds."""
    return own_warp(b, wave_ballot(b, condition))


def first_lane(b: Builder, lanes: Value) -> Value:
    """The lowest in a set of lanes, or any number if it is empty."""
    return b.resize(b.intrinsic(Intrinsic("llvm.cttz"), lanes.type, lanes, Const(I1, 0)), I32)


def matching_lanes(b: Builder, value: Value) -> Value:
    """The active lanes of the warp that hold the same integer. Each round settles one value."""

    def settle(waiting: Value, found: Value) -> tuple[Value, list[Value]]:
        lane = first_lane(b, waiting)
        other = read_wave_lane(b, value, lane)
        same = wave_ballot(b, is_same := b.icmp("eq", value, other))
        waiting = b.and_(waiting, b.not_(same))
        return b.icmp("ne", waiting, 0), [waiting, b.select(is_same, own_warp(b, same), found)]

    return b.repeat([wave_ballot(b, Const(I1, 1)), Const(I32, 0)], settle)[1]


def read_wave_lane(b: Builder, value: Value, lane: Value) -> Value:
    """`value`, of whole words, in one lane of the wave. `lane` must be uniform, and so is the result."""
    return b.pack([b.intrinsic(_READ_LANE, I32, word, lane) for word in b.unpack(value, I32)], value.type)


def read_lane(b: Builder, value: Value, lane: Value) -> Value:
    """`value`, of whole words, in an active lane of the warp. Each thread may name its own, from 0 to 31."""
    if value.type.bits > 32:
        return b.pack([read_lane(b, word, lane) for word in b.unpack(value, I32)], value.type)
    if isinstance(lane, Const):
        return permute(b, value, [lane.bits] * WARP_SIZE)
    if b.target.wave_size > WARP_SIZE:
        lane = b.or_(lane, b.and_(wave_lane(b), WARP_SIZE))
    return pull(b, value, b.shl(lane, 2))


def pull(b: Builder, value: Value, offset: Value) -> Value:
    """A 32-bit `value` in the lane of the wave whose number is a quarter of `offset`."""
    return b.bitcast(b.intrinsic(_PULL, I32, offset, b.as_int(value)), value.type)


def permute(b: Builder, value: Value, sources: Sequence[int | None]) -> Value:
    """Lane `n` gets the 32-bit `value` of lane `sources[n]`, or anything where that is None."""
    return permute_cheaply(b, value, sources) or read_lane(b, value, look_up(b, [n or 0 for n in sources]))


def permute_cheaply(b: Builder, value: Value, sources: Sequence[int | None]) -> Value | None:
    """The same, or None if it takes a general permute."""
    wanted = {source for source in sources if source is not None}
    if isinstance(value, Const) or all(source in (None, lane) for lane, source in enumerate(sources)):
        return value
    if len(wanted) == 1 and b.target.wave_size == WARP_SIZE:
        return read_wave_lane(b, value, Const(I32, wanted.pop()))
    move = cheapest_move(tuple(sources), b.target.generation)
    return b.bitcast(move.apply(b, b.as_int(value)), value.type) if move else None


def where(b: Builder, truths: Sequence[object]) -> Value:
    """`truths[lane]`, given for each lane of a warp or of the wave. It costs a scalar constant."""
    mask = sum(1 << lane for lane in range(b.target.wave_size) if truths[lane % len(truths)])
    lanes = Const(int_type(b.target.wave_size), mask)
    return Const(I1, mask) if lanes.signed in (0, -1) else b.intrinsic(_INVERSE_BALLOT, I1, lanes)


def look_up(b: Builder, numbers: Sequence[int]) -> Value:
    """`numbers[lane]`, given likewise. The bits that are set in the same lanes go in together."""
    groups: dict[tuple[int, ...], int] = defaultdict(int)
    for bit in range(32 if min(numbers) < 0 else max(numbers).bit_length()):
        groups[tuple(number >> bit & 1 for number in numbers)] |= 1 << bit
    result: Value = Const(I32, 0)
    for truths, bits in groups.items():
        result = b.or_(result, b.select(where(b, truths), Const(I32, bits), 0))
    return result
