"""Turns PTX's integer addresses back into a pointer and offsets, in a named space where that is known.

LLVM can then tell variables apart, widen accesses, keep .local arrays in registers, and use the instructions
of one space in place of the slower flat ones.
"""

from collections.abc import Iterable

from ..builder import Builder
from ..cfg import reaching
from ..editing import rewrite
from ..ir import CONSTANT, GENERIC, GLOBAL, I32, LOCAL, SHARED, Const, Function, Op, Type, Value
from ..tracing import users_of
from .ranges import Ranges, alignment_zeros, low_zeros

_WINDOWS = (SHARED, LOCAL)
_SAME_ADDRESS = frozenset(("ptrtoint", "inttoptr", "addrspacecast", "zext", "trunc"))
_LONGEST_SUM = 8
_FAR = 1 << 46  # a shorter step from a window reaches no other memory
_WIDEST_ZEROS = 4  # no access needs an alignment above 16 bytes


def recover_pointers(function: Function, ranges: Ranges) -> None:
    ops = list(function.operations())
    casts = [op for op in ops if op.opcode == "addrspacecast" and op.args[0].type in _WINDOWS]
    # A kernel can come by the generic address of shared or local memory only by making one, or from a call.
    is_alone = function.is_kernel and not any(op.opcode == "call" for op in ops)
    all_global = is_alone and not casts
    # Another function may hand over a distance between two variables, directly or through memory.
    received = (
        [] if is_alone else [*function.parameters, *(op for op in ops if op.opcode in ("call", "load"))]
    )
    addresses = _made_from_addresses(ops, [op for op in received if op.type is not CONSTANT])
    spaces = _spaces(ops, casts, ranges) if casts else {}
    steps: dict[tuple[object, Value, Value], Value] = {}

    def space_of(pointer: Value) -> Type | None:
        if pointer.type is GENERIC:
            return GLOBAL if all_global else spaces.get(pointer)
        return pointer.type if pointer.type in _WINDOWS and isinstance(pointer, Op) else None

    accesses = {op for op in function.find("load", "store") if space_of(op.args[0])}

    def stepped(b: Builder, pointer: Value, offset: Value) -> Value:
        if (key := (b.block, pointer, offset)) not in steps:
            steps[key] = b.ptradd(pointer, offset)
        return steps[key]

    def rebuild(b: Builder, op: Op) -> None:
        pointer, space = op.args[0], space_of(op.args[0])
        assert space
        if space is GLOBAL:
            pointer = _in_global(b, pointer)
        elif (found := _terms(pointer, space)) and addresses.isdisjoint(found[1]):
            pointer, offsets = found
            fixed = sum(offset.signed for offset in offsets if isinstance(offset, Const))
            zeros = min(alignment_zeros(pointer), low_zeros(fixed), _WIDEST_ZEROS)
            for offset in offsets:
                if not isinstance(offset, Const):
                    pointer, zeros = stepped(b, pointer, offset), min(zeros, ranges[offset][2])
            pointer, op.attr = (
                b.ptradd(pointer, fixed),
                op.attr._replace(align=max(op.attr.align, 1 << zeros)),
            )
        elif pointer.type is not space:  # the low half of a generic address is the offset in its window
            pointer = b.pointer(b.address(pointer, I32), space)
        op.args[0] = pointer
        b.block.ops.append(op)

    rewrite(function, accesses.__contains__, rebuild)


def _made_from_addresses(ops: list[Op], received: list[Op]) -> set[Op]:
    """Added to one variable's address, such an integer may lead into another."""
    sources = [op for op in ops if op.opcode == "ptrtoint" and op.args[0].type is not CONSTANT]
    if not sources:
        return set(received)
    users = users_of(op for op in ops if op.opcode not in ("load", "atomic", "cmpxchg", "icmp"))

    def made_from(values: Iterable[Op]) -> set[Op]:
        return reaching(values, users.__getitem__)

    found = made_from(sources + received)
    distances = made_from(op for op in found if op.opcode == "sub" and op.args[1] in found)
    if any(op.opcode == "store" and op.args[1] in distances for op in distances):
        found |= made_from(op for op in ops if op.opcode == "load")
    return found


def _carriers(op: Op) -> list[Value]:
    """The arguments that `op` may be an address derived from."""
    if op.opcode in ("add", "phi") or (op.opcode in ("ptrtoint", "inttoptr") and op.type.bits == 64):
        return op.args
    return op.args[1:] if op.opcode == "select" else op.args[:1] if op.opcode == "ptradd" else []


def _spaces(ops: list[Op], casts: list[Op], ranges: Ranges) -> dict[Value, Type]:
    """The generic addresses that are sure to be in one window."""
    users = users_of(ops, _carriers)
    reached = {
        space: reaching([cast for cast in casts if cast.args[0].type is space], users.__getitem__)
        for space in _WINDOWS
    }
    spaces: dict[Value, Type] = {op: space for space in _WINDOWS for op in reached[space]}

    def is_doubtful(op: Op) -> bool:
        if op.opcode == "add":
            return not any(ranges[value][0] > -_FAR and ranges[value][1] < _FAR for value in op.args)
        return any(spaces.get(value) is not spaces[op] for value in _carriers(op))

    for op in reaching([op for op in ops if op in spaces and is_doubtful(op)], users.__getitem__):
        del spaces[op]
    return spaces


def _in_global(b: Builder, pointer: Value) -> Value:
    if isinstance(pointer, Op) and pointer.opcode == "ptradd":
        return b.ptradd(b.to_space(pointer.args[0], GLOBAL), pointer.args[1])
    return b.to_space(pointer, GLOBAL)


def _terms(value: Value, space: Type, depth: int = 0) -> tuple[Value, list[Value]] | None:
    """The variable or slot that `value` is an address in, and what is added to it."""
    if value.type is space and (not isinstance(value, Op) or value.opcode == "alloca"):
        return None if isinstance(value, Const) else (value, [])
    if not isinstance(value, Op) or depth == _LONGEST_SUM or value.type.bits < 32:
        return None
    if value.opcode in _SAME_ADDRESS:
        return _terms(value.args[0], space, depth)
    if value.opcode in ("add", "ptradd"):
        for base, offset in (value.args, value.args[::-1]):
            if offset.type.kind == "int" and (found := _terms(base, space, depth + 1)):
                return found[0], [*found[1], offset]
    return None
