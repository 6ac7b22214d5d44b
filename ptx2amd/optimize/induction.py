"""The range of a loop's counter, read off its step and its exit test before the loop's body is visited."""

from collections.abc import Callable

from ..ir import Block, Const, Op, Value
from .ranges import NEGATED, SWAPPED, Range, anything, wrapped


def counter_range(
    phi: Op, start: Range, header: Block, latch: Block, range_of: Callable[[Value], Range]
) -> Range:
    """`latch` is the loop's only one. `range_of` must know nothing of the values that are not yet visited."""
    bits, following = phi.type.bits, phi.args[phi.attr.index(latch)]
    if not (isinstance(following, Op) and following.opcode == "add" and phi in following.args):
        return anything(bits)
    least, most, zeros = range_of(following.args[following.args[0] is phi])
    zeros = min(zeros, start[2])
    bottom, top, _ = anything(bits)
    low, high = bottom, top
    if test := _repeats_while(header, latch, following):
        predicate, bound = test
        first, last, _ = range_of(bound)
        if predicate == "ne" and least == most != 0 and start[0] == start[1] and type(bound) is Const:
            steps, rest = divmod(first - start[0], least)
            if steps > 0 and not rest:
                low, high = sorted((start[0], first - least))
        elif least >= 0 and (
            predicate in ("slt", "sle") or (predicate == "ult" and min(start[0], first) >= 0)
        ):
            low, high = start[0], max(start[1], last - (predicate != "sle"))
            if high + most > top and predicate != "ult":
                low = bottom  # a step may wrap, and pass the test
        elif most <= 0 and predicate in ("sgt", "sge"):
            low, high = min(start[0], first + (predicate == "sgt")), start[1]
            if low + least < bottom:
                high = top
    return wrapped(low, high, zeros, bits)


def _repeats_while(header: Block, latch: Block, counter: Op) -> tuple[str, Value] | None:
    """The predicate and the bound, if the loop goes round only while `counter` passes a test."""
    end = latch.ops[-1]
    if end.opcode != "branch" or not isinstance(test := end.args[0], Op) or test.opcode != "icmp":
        return None
    if counter not in test.args:
        return None
    sign, relation = test.attr[:-2], test.attr[-2:]
    if latch.successors[0] is not header:
        relation = NEGATED[relation]
    if test.args[0] is counter:
        return sign + relation, test.args[1]
    return sign + SWAPPED[relation], test.args[0]
