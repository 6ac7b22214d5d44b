"""Finds the loops that wait on memory."""

from collections import defaultdict
from collections.abc import Collection

from ..calls import CallGraph
from ..cfg import Joins, reaching
from ..ir import GENERIC, GLOBAL, LOCAL, SHARED, Block, Const, Function, Op, Value
from ..loops import Loop, Loops
from ..tracing import homes, negated, sources_of, split_offset, users_of

COMMON = (GLOBAL, SHARED, GENERIC)  # where threads can meet
_MAY_POLL = ("load", "atomic", "cmpxchg", "forget")
_SAME_BITS = frozenset(("bitcast", "phi", "veil", "freeze"))


def is_strong(op: Op) -> bool:
    return bool(op.attr.volatile or op.attr.ordering)


def _is_poll(op: Op) -> bool:
    """Whether it may see another thread's write with no barrier between; after a `forget`, any load may."""
    if op.opcode == "load":
        return is_strong(op) and op.args[0].type in COMMON
    return op.opcode in _MAY_POLL and not (op.opcode == "cmpxchg" and op.attr.retries)


def polls_of(function: Function) -> list[Op]:
    return list(filter(_is_poll, function.find(*_MAY_POLL)))


def waiting_loops(
    function: Function, graph: CallGraph, polling: set[Function], harmless: Collection[Op] = ()
) -> list[Loop]:
    """Those that end or go on because of what they poll. `polling` are the functions whose calls count."""
    loops = Loops(function)
    bodies: dict[Loop, list[Block]] = defaultdict(list)
    for block in loops.innermost:
        for loop in loops.around(block):
            bodies[loop].append(block)
    found, joins = [], None
    for loop, blocks in bodies.items():
        ops = [op for block in blocks for op in block.ops]
        polls = [op for op in ops if _is_poll(op) or (op.opcode == "call" and graph.may_enter(op, polling))]
        if any(op.opcode == "forget" for op in polls):
            polls += [op for op in ops if op.opcode == "load" and op.args[0].type in COMMON]
        polls = [op for op in polls if op not in harmless and not _draws_tickets(op, polls, ops)]
        if polls and not _retries_swap(loop, blocks):
            joins = joins or Joins(function.blocks[0])
            if _decides_exit(polls, loop, blocks, joins):
                found.append(loop)
    return found


def _draws_tickets(op: Op, polls: list[Op], body: list[Op]) -> bool:
    """Counting up gets somewhere by itself, unless the loop may take the count back, as a semaphore does,
    or looks for the first ticket, as a lock does."""

    def counts(each: Op) -> bool:
        step = each.args[1] if each.opcode == "atomic" and each.attr.operation == "add" else None
        return isinstance(step, Const) and step.signed > 0

    def tests_for_first(each: Op) -> bool:
        is_test = each.opcode == "icmp" and op in each.args
        return is_test and any(isinstance(bound, Const) and bound.bits <= 1 for bound in each.args)

    return (
        counts(op)
        and all(counts(other) or other.type is not op.type for other in polls if other.args[1:])
        and not any(map(tests_for_first, body))
    )


def _retries_swap(loop: Loop, blocks: list[Block]) -> bool:
    """Whether it goes round only after failing to swap the value last seen, which means that another won."""
    if len(loop.latches) != 1:
        return False
    latch = loop.latches[0]
    # The test ends the latch, or the only block that leads to it.
    sources = [block for block in blocks if latch in block.successors]
    tester = sources[0] if len(latch.successors) == len(sources) == 1 else latch
    test = tester.ops[-1].args[0] if tester.ops[-1].opcode == "branch" else None
    again = tester.successors[0] in blocks
    while opposite := negated(test):
        test, again = opposite, not again
    if not (isinstance(test, Op) and test.opcode == "icmp" and test.attr == ("ne" if again else "eq")):
        return False
    if all(successor in blocks for successor in tester.successors):
        return False
    for result, expected in (test.args, test.args[::-1]):
        swap, *others = sources_of(result, _SAME_BITS)
        if others or not (isinstance(swap, Op) and swap.opcode == "cmpxchg"):
            continue
        if sources_of(swap.args[1], ("bitcast",)) == sources_of(expected, ("bitcast",)):
            return _expects_last_seen(swap, blocks)
    return False


def _expects_last_seen(swap: Op, blocks: list[Block]) -> bool:
    """Whether each round after the first expects what this loop has read from the swap's own address."""
    inside, ops = set(blocks), homes(blocks)

    def copied(value: Value) -> list[Value]:
        if not (isinstance(value, Op) and value in ops and value.opcode in _SAME_BITS):
            return []
        if value.opcode != "phi":
            return value.args
        return [each for each, source in zip(value.args, value.attr, strict=True) if source in inside]

    def is_reading(value: Value) -> bool:
        if not (isinstance(value, Op) and value in ops and value.opcode in ("cmpxchg", "load")):
            return False
        return _place(value.args[0]) == _place(swap.args[0])

    seen = [value for value in reaching([swap.args[1]], copied) if not copied(value)]
    return bool(seen) and all(map(is_reading, seen))


def _place(pointer: Value) -> tuple[set[Value], int]:
    """The terms of an address, which each access may have added up anew."""
    base, offset = split_offset(pointer)
    return sources_of(base, ("addrspacecast", "inttoptr", "ptrtoint", "add", "ptradd")), offset


def _decides_exit(polls: list[Op], loop: Loop, blocks: list[Block], joins: dict[Block, Block | None]) -> bool:
    """Follows the polled values through operations, through branches, and through memory."""
    home = homes(blocks)
    users = users_of(home)
    # Many loops store by what an atomic gave, and load their bound from global memory. Those do not wait.
    spaces = (LOCAL, SHARED, GENERIC) + (GLOBAL,) * any(op.opcode == "load" for op in polls)
    loads = [op for op in home if op.opcode == "load" and op.args[0].type in spaces]
    inside, exits = set(blocks), {source for source, _ in loop.exits}

    def affected(op: Op) -> list[Op]:
        if op.opcode == "branch":
            join = joins[home[op]]
            sides = reaching(
                [home[op]], lambda each: (s for s in each.successors if s is not join and s in inside)
            )
            decided = [each for block in sides - {home[op]} for each in block.phis + block.ops]
            return decided + (join.phis if join in inside and join else [])
        if op.opcode == "call" or (op.opcode == "store" and op.args[0].type in spaces):
            space = GENERIC if op.opcode == "call" else op.args[0].type
            return users[op] + [
                each for each in loads if GENERIC in (space, each.args[0].type) or each.args[0].type is space
            ]
        return users[op]

    return any(op.opcode == "branch" and home[op] in exits for op in reaching(polls, affected))
