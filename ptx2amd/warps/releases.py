"""Finds the writes that could end another thread's wait."""

from collections.abc import Callable

from ..ir import GENERIC, LOCAL, Function, Op, Symbol, Value
from ..tracing import sources_of
from .waiting import COMMON, is_strong, polls_of

_SAME_OBJECT = frozenset(("ptradd", "inttoptr", "ptrtoint", "addrspacecast", "add", "phi", "select", "veil"))


def _objects(pointer: Value) -> set[object]:
    """The variables and kernel arguments that it may point into. None stands for any."""
    found: set[object] = set()
    for source in sources_of(pointer, _SAME_OBJECT):
        if isinstance(source, Symbol):
            found.add(source)
        elif isinstance(source, Op) and source.type.bits == 64 and source.opcode == "load":
            place = sources_of(source.args[0], ("ptradd",))
            found.add(next((each for each in place if each.opcode == "parameter"), None))
        elif isinstance(source, Op) and source.opcode in ("bitcast", "extract"):
            found.add(None)
    return found or {None}


def releases(function: Function) -> Callable[[Op], bool]:
    """A test for writes that may end a wait. A plain store is a race, but is trusted on what is polled."""
    polled: dict[object, set[object]] = {space: set() for space in COMMON}
    for op in polls_of(function):
        if op.args:
            for space in COMMON if op.args[0].type is GENERIC else (op.args[0].type, GENERIC):
                polled[space] |= _objects(op.args[0])

    def test(op: Op) -> bool:
        if op.opcode != "store" or op.args[0].type is LOCAL:
            return op.opcode in ("atomic", "cmpxchg", "call")
        if is_strong(op) or not any(polled.values()):
            return True
        watched = polled[op.args[0].type]
        return bool(watched) and (None in watched or not _objects(op.args[0]).isdisjoint({None, *watched}))

    return test
