"""Follows values back to what they were made from, and on to their users."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter

from .cfg import reaching
from .ir import Block, Const, Op, Value


def before_bitcasts(value: Value) -> Value:
    while isinstance(value, Op) and value.opcode == "bitcast":
        value = value.args[0]
    return value


def split_offset(address: Value) -> tuple[Value, int]:
    """A pointer or an integer, and the constant that `address` adds to it."""
    offset = 0
    while isinstance(address, Op) and address.args and address.args[0].type.bits == address.type.bits:
        if address.opcode in ("add", "ptradd") and isinstance(step := address.args[1], Const):
            offset += step.signed
        elif address.opcode not in ("ptrtoint", "inttoptr"):
            break
        address = address.args[0]
    return address, offset


def sources_of(value: Value, through: Collection[str]) -> set[Value]:
    def is_passed(each: Value) -> bool:
        return isinstance(each, Op) and each.opcode in through

    found = reaching([value], lambda each: each.args if isinstance(each, Op) and is_passed(each) else ())
    return {each for each in found if not is_passed(each)}


def users_of(
    ops: Iterable[Op], inputs: Callable[[Op], Iterable[Value]] = attrgetter("args")
) -> dict[Value, list[Op]]:
    """Any value can be looked up."""
    users: dict[Value, list[Op]] = defaultdict(list)
    for op in ops:
        for value in inputs(op):
            users[value].append(op)
    return users


def homes(blocks: Iterable[Block]) -> dict[Op, Block]:
    return {op: block for block in blocks for op in block.phis + block.ops}


def negated(condition: Value | None) -> Value | None:
    """The predicate that it is the opposite of, if it was made so."""
    if isinstance(condition, Op) and condition.opcode == "xor":
        value, mask = condition.args
        if isinstance(mask, Const) and mask.bits:
            return value
    return None
