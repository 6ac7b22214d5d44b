"""Runs integer operations on made-up inputs. What differs between two runs is no constant in disguise."""

import random
from collections.abc import Callable
from functools import cached_property

from ..builder import Builder
from ..constants import toward_zero
from ..ir import Block, Const, Function, Op, Value
from ..optimize.ranges import Ranges
from ..tracing import split_offset

_SAMPLES = 16
_DEEPEST = 24
_BINARY = frozenset(("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "urem"))
_EXTREMES = frozenset(("llvm.umin", "llvm.umax", "llvm.smin", "llvm.smax"))


def _funnel(high: Const, low: Const, amount: int) -> int:
    return (high.bits << low.type.bits | low.bits) >> amount


def _permuted(high: Const, low: Const, selector: Const) -> int:
    """Bytes that are signs or constants count as ones."""
    picks = selector.bits.to_bytes(4, "little")
    return sum(
        (_funnel(high, low, 8 * pick) & 255 if pick < 8 else 255) << 8 * n for n, pick in enumerate(picks)
    )


# What the builder does not fold.
_FORMULAS: dict[str, Callable[..., int]] = {
    "sdiv": lambda x, y: toward_zero(x.signed, y.signed or 1),
    "srem": lambda x, y: x.signed - toward_zero(x.signed, y.signed or 1) * y.signed,
    "llvm.abs": lambda x, _: abs(x.signed),
    "llvm.amdgcn.perm": _permuted,
    "llvm.bitreverse": lambda x: int(f"{x.bits:0{x.type.bits}b}"[::-1], 2),
    "llvm.ctlz": lambda x, _: x.type.bits - x.bits.bit_length(),
    "llvm.ctpop": lambda x: x.bits.bit_count(),
    "llvm.expect": lambda x, _: x.bits,
    "llvm.fshl": lambda high, low, n: _funnel(high, low, low.type.bits - n.bits % low.type.bits),
    "llvm.fshr": lambda high, low, n: _funnel(high, low, n.bits % low.type.bits),
}


class Sample:
    """One run. The inputs of the first are nearest to 0, of the second -1 or their greatest, then random."""

    def __init__(self, b: Builder, ranges: Ranges, number: int) -> None:
        self._b, self._ranges, self._number = b, ranges, number
        self._values: dict[Value, Const | None] = {}

    @cached_property
    def _random(self) -> random.Random:
        return random.Random(self._number)

    def of(self, value: Value, depth: int = 0) -> Const | None:
        """None if it depends on a constant that LLVM can compute and we cannot."""
        if type(value) is Const:
            return value
        if value not in self._values:
            if type(value) is Op and _is_pure(value) and depth < _DEEPEST:
                self._values[value] = self._result(value, depth + 1)
            else:
                self._values[value] = None if _reads_slot(value) else self._input(value)
        return self._values[value]

    def _input(self, value: Value) -> Const:
        low, high, zeros = self._ranges[value]
        edges = (min(max(low, 0), high), -1 if low <= -1 <= high else high)
        number = edges[self._number] if self._number < len(edges) else self._random.randint(low, high)
        return Const(value.type, number >> zeros << zeros)

    def _result(self, op: Op, depth: int) -> Const | None:
        b, opcode = self._b, op.opcode
        args = [sample for value in op.args if (sample := self.of(value, depth))]
        if len(args) < len(op.args):
            return None
        result: Value | None = None
        name = op.name
        if (
            op.type.kind == "vector"
            and op.type.scalar.kind == "int"
            and (name in _EXTREMES or name in _BINARY)
        ):
            return None
        if name in _FORMULAS:
            return Const(op.type, _FORMULAS[name](*args))
        if opcode in _BINARY:
            result = b.binary(opcode, args[0], args[1])
        elif opcode in ("zext", "sext", "trunc"):
            result = b.resize(args[0], op.type, opcode == "sext")
        elif opcode in ("bitcast", "freeze"):
            result = b.bitcast(args[0], op.type)
        elif opcode == "icmp":
            result = b.icmp(op.attr, args[0], args[1])
        elif opcode == "select":
            result = b.select(args[0], args[1], args[2])
        elif opcode == "vector":
            result = b.vector(args)
        elif opcode == "extract":
            result = b.extract(args[0], op.attr)
        elif name in _EXTREMES:
            result = b.extreme(name.removeprefix("llvm."), args[0], args[1])
        if type(result) is Const:
            return result
        return None if all(type(value) is Const for value in op.args) else self._input(op)


def samples_of(function: Function, ranges: Ranges) -> list[Sample]:
    b = Builder(function, Block())  # it folds whatever we can run
    return [Sample(b, ranges, number) for number in range(_SAMPLES)]


def _reads_slot(value: Value) -> bool:
    """LLVM may put what was stored in the place of such a load."""
    return type(value) is Op and value.opcode == "load" and split_offset(value.args[0])[0].opcode == "alloca"


def _is_pure(op: Op) -> bool:
    if op.opcode == "intrinsic" and op.attr.lanes != "follow":
        return False
    return bool(op.args) and op.can_speculate and op.opcode not in ("phi", "pin", "veil")
