"""Pairs products that share A, so that their 8 columns each fill one instruction of 16."""

from collections import defaultdict
from typing import NamedTuple

from ..ir import Block, Op, Value
from .values import maker, operands


class Pair(NamedTuple):
    products: tuple[Op, ...]  # one or two
    place: Op  # the one at which both can be computed


def pair_up(block: Block, products: list[Op], partners: dict[Op, tuple[Op, ...]]) -> list[Pair]:
    """`partners` has the pair of each earlier product, and gains these."""
    position: dict[Value, int] = {op: index for index, op in enumerate(block.ops)}
    first_use: dict[Value, int] = {}  # of a product's results, by anything but a copy
    source: dict[Value, Value] = {}
    for index, op in enumerate(block.ops):
        for value in op.args:
            if op.opcode == "bitcast" or maker(op):
                source[op] = source.get(value, value)
            else:
                first_use.setdefault(source.get(value, value), index)

    def place(first: Op, second: Op) -> Op | None:
        if first_use.get(first, len(position)) > position[second]:
            return second
        inputs = [source.get(value, value) for value in second.args]
        is_ready = all(settled.get(value, position.get(value, -1)) < position[first] for value in inputs)
        return first if is_ready else None

    def earlier(product: Op) -> Op | None:
        made = maker(operands(product)[2][0])
        return made[0] if made else None

    # Stacks of the products that share A: all of them, and by the product whose sums they go on with.
    groups: dict[object, list[Op]] = defaultdict(list)
    for product in reversed(products):
        for follows in {None, earlier(product)}:
            groups[product.attr.detail, operands(product)[0], follows].append(product)

    def next_free(first: Op, follows: Op | None) -> list[Op]:
        group = groups[first.attr.detail, operands(first)[0], follows]
        while group and (group[-1] is first or group[-1] in partners):
            group.pop()
        return group[-1:]

    pairs, settled = [], dict[Value, int]()
    for first in products:
        if first in partners:
            continue
        # Those that went together before go together again, in the same order: their sums then never move.
        before = partners.get(earlier(first) or first)
        others = [other for follows in before or [None] for other in next_free(first, follows)]
        pair = Pair((first,), first)
        if others and (at := place(first, second := min(others, key=position.__getitem__))):
            swapped = before and earlier(first) is not before[0]
            pair = Pair((second, first) if swapped else (first, second), at)
        pairs.append(pair)
        for product in pair.products:
            partners[product], settled[product] = pair.products, position[pair.place]
    return sorted(pairs, key=lambda pair: position[pair.place])
