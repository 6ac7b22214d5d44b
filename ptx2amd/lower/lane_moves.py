"""The instructions that move a value between lanes in a fixed pattern, and which one fits a pattern."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ..builder import Builder
from ..ir import I1, I32, Const, Intrinsic, Unused, Value

_SWIZZLE, DPP, _DPP8, _PERMUTE_ROW, _PERMUTE_OTHER_ROW = (
    Intrinsic(f"llvm.amdgcn.{name}", convergent=True, lanes="differ")
    for name in ("ds.swizzle", "update.dpp", "mov.dpp8", "permlane16", "permlanex16")
)


class Move(NamedTuple):
    intrinsic: Intrinsic
    controls: tuple[int, ...]

    def apply(self, b: Builder, word: Value) -> Value:
        controls = [Const(I1 if isinstance(n, bool) else I32, n) for n in self.controls]
        # These take the value of a lane that is not written first. With bound control, none is unwritten.
        unwritten = [Unused(I32)] * (self.intrinsic in (DPP, _PERMUTE_ROW, _PERMUTE_OTHER_ROW))
        return b.intrinsic(self.intrinsic, I32, *unwritten, word, *controls)


_Pattern = Callable[[int], int | None]  # the lane that a lane reads


@cache
def cheapest_move(sources: tuple[int | None, ...], generation: int) -> Move | None:
    wanted = {lane: source for lane, source in enumerate(sources) if source is not None}
    for move, pattern in _candidates(wanted, generation):
        if all(pattern(lane) == source for lane, source in wanted.items()):
            return move
    return None


def _candidates(wanted: dict[int, int], generation: int) -> Iterator[tuple[Move, _Pattern]]:
    """Moves that may do, cheapest first: DPP is one plain move, and a swizzle waits for LDS."""
    lane, source = next(iter(wanted.items()))
    ahead, flipped = source - lane, source ^ lane

    def selectors(group: int) -> tuple[int, _Pattern]:
        """The fields of a permutation that is the same in every `group` lanes."""
        table = {n % group: other % group for n, other in wanted.items()}
        fields = sum(other << n * (group.bit_length() - 1) for n, other in table.items())
        return fields, lambda n: n - n % group + table[n % group]

    def dpp(control: int) -> Move:
        return Move(DPP, (control, 15, 15, True))

    fields, pattern = selectors(4)
    yield dpp(fields), pattern
    yield dpp(0x120 | -ahead % 16), lambda n: n & 16 | (n + ahead) % 16 if ahead % 16 else None  # row_ror
    yield dpp(0x140), lambda n: n ^ 15  # row_mirror
    yield dpp(0x141), lambda n: n ^ 7  # row_half_mirror
    if generation == 9:
        yield dpp(0x130), lambda n: n + 1  # wave_shl
        yield dpp(0x138), lambda n: n - 1  # wave_shr
    else:
        yield dpp(0x150 | source % 16), lambda n: n & 16 | source % 16  # row_share
        yield dpp(0x160 | flipped % 16), lambda n: n ^ flipped % 16  # row_xmask
        fields, pattern = selectors(8)
        yield Move(_DPP8, (fields,)), pattern
        fields, in_row = selectors(16)
        controls = (fields % (1 << 32), fields >> 32, False, True)
        yield Move(_PERMUTE_ROW, controls), in_row
        yield Move(_PERMUTE_OTHER_ROW, controls), lambda n: in_row(n ^ 16)

    # A swizzle keeps, flips or fixes each bit of the lane's number, or rotates the bits outside a mask.
    kept = 31
    for n, other in wanted.items():
        kept &= ~(n ^ other ^ flipped)
    toggled = source ^ lane & kept
    yield Move(_SWIZZLE, (kept | toggled << 10,)), lambda n: n & kept ^ toggled
    yield Move(_SWIZZLE, (0xC000 | ahead % 32 << 5,)), lambda n: (n + ahead) % 32
