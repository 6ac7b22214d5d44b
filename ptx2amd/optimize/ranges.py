"""What each integer may be: its least and greatest value, read as signed, and its count of low zero bits.

Arithmetic wraps, so a result whose bounds straddle the ends of its type may be anything.
"""

from collections.abc import Callable
from functools import cache

from ..ir import Const, Op, Value, Variable

Range = tuple[int, int, int]

NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
SWAPPED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


@cache
def anything(bits: int) -> Range:
    return -1 << bits - 1, (1 << bits - 1) - 1, 0


def low_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 128


def wrapped(low: int, high: int, zeros: int, bits: int) -> Range:
    """The range of what is left of some whole numbers, once they are cut to `bits`."""
    if zeros >= bits:
        return 0, 0, bits
    half = 1 << bits - 1
    if low < -half or high >= half:
        turns = (low + half) >> bits << bits
        low, high = (low - turns, high - turns) if high - turns < half else (-half, half - 1)
    return (-(-low >> zeros) << zeros, high >> zeros << zeros, zeros) if zeros else (low, high, 0)


def unsigned(x: Range, bits: int) -> Range:
    """The bounds of the same bits, read as unsigned."""
    low, high, zeros = x
    if low >= 0:
        return x
    return (low + (1 << bits), high + (1 << bits), zeros) if high < 0 else (0, (1 << bits) - 1, zeros)


# Each rule gives bounds that have still to be wrapped.


def _add(x: Range, y: Range, bits: int) -> Range:
    return x[0] + y[0], x[1] + y[1], min(x[2], y[2])


def _sub(x: Range, y: Range, bits: int) -> Range:
    return x[0] - y[1], x[1] - y[0], min(x[2], y[2])


def _mul(x: Range, y: Range, bits: int) -> Range:
    if x[0] >= 0 and y[0] >= 0:
        return x[0] * y[0], x[1] * y[1], x[2] + y[2]
    corners = x[0] * y[0], x[0] * y[1], x[1] * y[0], x[1] * y[1]
    return min(corners), max(corners), x[2] + y[2]


def _amounts(y: Range, bits: int) -> tuple[int, int]:
    """The result of an oversized shift is never used, so only smaller amounts count."""
    return min(max(y[0], 0), bits - 1), min(max(y[1], 0), bits - 1)


def _shl(x: Range, y: Range, bits: int) -> Range:
    least, most = _amounts(y, bits)
    return _mul(x, (1 << least, 1 << most, least), bits)


def _ashr(x: Range, y: Range, bits: int) -> Range:
    least, most = _amounts(y, bits)
    return min(x[0] >> least, x[0] >> most), max(x[1] >> least, x[1] >> most), max(x[2] - most, 0)


def _lshr(x: Range, y: Range, bits: int) -> Range:
    return _ashr(unsigned(x, bits), y, bits)


def _and(x: Range, y: Range, bits: int) -> Range:
    zeros = max(x[2], y[2])
    if y[0] == y[1] and (x[0] == x[1] or y[0] == -1 << y[2]):  # it rounds down to a power of two
        return x[0] & y[0], x[1] & y[0], zeros
    if x[0] < 0 and y[0] < 0:
        return -1 << bits - 1, max(x[1], y[1]), zeros
    return 0, x[1] if y[0] < 0 else y[1] if x[0] < 0 else min(x[1], y[1]), zeros


def _xor(x: Range, y: Range, bits: int) -> Range:
    if y[0] == y[1] == -1:
        return ~x[1], ~x[0], 0
    top = 1 << max(x[1], y[1], ~x[0], ~y[0]).bit_length()
    if x[0] < 0 or y[0] < 0:
        return -top, top - 1, min(x[2], y[2])
    return 0, min(top - 1, x[1] + y[1]), min(x[2], y[2])


def _or(x: Range, y: Range, bits: int) -> Range:
    if x[0] == x[1] == -1 or y[0] == y[1] == -1:
        return -1, -1, 0
    low, high, zeros = _xor(x, y, bits)
    return max(x[0], y[0]) if low == 0 else low, high, zeros


def _udiv(x: Range, y: Range, bits: int) -> Range:
    x, y = unsigned(x, bits), unsigned(y, bits)
    return x[0] // max(y[1], 1), x[1] // max(y[0], 1), 0


def _urem(x: Range, y: Range, bits: int) -> Range:
    return 0, min(unsigned(x, bits)[1], max(unsigned(y, bits)[1] - 1, 0)), 0


def _extreme(choose: Callable[[int, int], int], signed: bool) -> Callable[[Range, Range, int], Range]:
    def rule(x: Range, y: Range, bits: int) -> Range:
        if not signed:
            x, y = unsigned(x, bits), unsigned(y, bits)
        return choose(x[0], y[0]), choose(x[1], y[1]), min(x[2], y[2])

    return rule


def _count_lanes(mask: Range, start: Range, bits: int) -> Range:
    return start[0], start[1] + 32, 0


def _magnitude(x: Range, _: Range, bits: int) -> Range:
    return max(x[0], -x[1], 0), max(-x[0], x[1]), x[2]


# By opcode, or by the name of an intrinsic.
BINARY_RULES: dict[str, Callable[[Range, Range, int], Range]] = {
    "add": _add, "sub": _sub, "mul": _mul, "udiv": _udiv, "urem": _urem,
    "shl": _shl, "lshr": _lshr, "ashr": _ashr, "and": _and, "or": _or, "xor": _xor,
    "llvm.smin": _extreme(min, True), "llvm.smax": _extreme(max, True),
    "llvm.umin": _extreme(min, False), "llvm.umax": _extreme(max, False),
    "llvm.abs": _magnitude, "llvm.amdgcn.mbcnt.lo": _count_lanes, "llvm.amdgcn.mbcnt.hi": _count_lanes,
}  # fmt: skip


def union(x: Range, y: Range) -> Range:
    return min(x[0], y[0]), max(x[1], y[1]), min(x[2], y[2])


def decide(predicate: str, x: Range, y: Range, bits: int) -> bool | None:
    """The outcome of an `icmp`, if it is always the same."""
    relation = predicate[-2:]
    if predicate[0] == "u":
        x, y = unsigned(x, bits), unsigned(y, bits)
    if relation in ("eq", "ne"):
        if x[1] < y[0] or y[1] < x[0]:
            return relation == "ne"
        return relation == "eq" if x[0] == x[1] == y[0] == y[1] else None
    if relation in ("gt", "le"):
        x, y = y, x
    if x[1] < y[0] or x[0] >= y[1]:
        return (x[1] < y[0]) == (relation in ("lt", "gt"))
    return None


def given(x: Range, signed: bool, relation: str, y: Range, bits: int) -> Range:
    """What is left of `x` where it stands in this relation to `y`."""
    (low, high, zeros), (least, most, _) = (x, y) if signed else (unsigned(x, bits), unsigned(y, bits))
    if relation in ("lt", "le", "eq"):
        high = min(high, most - (relation == "lt"))
    if relation in ("gt", "ge", "eq"):
        low = max(low, least + (relation == "gt"))
    if relation == "ne" and least == most:
        low, high = low + (low == least), high - (high == least)
    low, high, _ = wrapped(low, high, zeros, bits)
    low, high = max(low, x[0]), min(high, x[1])
    return (low, high, zeros) if low <= high else x  # nothing is left only in code that cannot run


class Ranges(dict[Value, Range]):
    """Any integer can be looked up. One that has no entry may be anything."""

    def __missing__(self, value: Value) -> Range:
        if type(value) is Const:
            number = value.signed
            return number, number, low_zeros(number)
        return anything(value.type.bits)


def alignment_zeros(pointer: Value) -> int:
    """The low zero bits in the address of a variable, or of a fixed place in one."""
    zeros = 64
    while type(pointer) is Op:
        if pointer.opcode == "alloca":
            return min(zeros, low_zeros(pointer.attr[1]))
        if pointer.opcode == "ptradd" and type(offset := pointer.args[1]) is Const:
            zeros = min(zeros, low_zeros(offset.bits))
        elif pointer.opcode != "addrspacecast":
            return 0
        pointer = pointer.args[0]
    return min(zeros, low_zeros(pointer.align)) if type(pointer) is Variable else 0
