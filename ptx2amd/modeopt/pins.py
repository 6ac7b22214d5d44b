"""Keeps operations between the writes around them. LLVM moves a pure operation wherever its data allow.

An *epoch* is code that no write can come between. A pin is a copy that stays in its place, so an operation
stays in its epoch if one of its inputs comes from a pin there, and its result leaves the epoch only through
one. Whatever reaches or leaves an operation through others is pinned once, at the end of the chain.
"""

from collections.abc import Callable

from ..cfg import dominators
from ..editing import mark, pin_condition
from ..ir import CONSTANT, GENERIC, LOCAL, Block, Function, Op, Value
from ..loops import Loops
from ..tracing import users_of
from .divergence import Divergence
from .states import state_of

_COPIES = frozenset(("bitcast", "extract", "field", "fneg"))  # no rewrite frees these from their input
# LLVM expands most intrinsics, and these, into several instructions, of which some may read one input alone.
_SEQUENCES = frozenset(("fdiv", "udiv", "sdiv", "urem", "srem"))
_WHOLE = frozenset(("llvm.fma", "llvm.ldexp"))
_FORWARDED = (LOCAL, GENERIC, CONSTANT)  # a load from these can become a value from anywhere earlier


def _pin(value: Value, position: int) -> Op:
    return Op("pin", value.type, [value], None, position)


class Pins:
    def __init__(
        self, function: Function, paths: Divergence, varying: int, changes: Callable[[Op], bool]
    ) -> None:
        self._function, self._paths = function, paths
        self._tree = dominators(function.blocks[0])
        self._changes = set(filter(changes, function.find("set_mode", "call")))
        self._changing = {block for block in self._tree.order if not self._changes.isdisjoint(block.ops)}
        self._sensitive = {
            op
            for block in self._tree.order
            for op in block.ops
            if op.mode and state_of(op.mode) & varying and not op.has_effect
        }
        self._epoch: dict[Value, object] = {}  # each is named by the block or the operation that begins it
        self._first_phis: set[Op] = set()  # of the blocks that begin an epoch

    def insert(self, loops: Loops) -> None:
        if self._changing:
            self._find_epochs()
            self._pin_results()
            self._pin_inputs()
            self._keep_shape(loops)

    def _find_epochs(self) -> None:
        live = self._paths.successors
        # Lanes that wait at these blocks may find MODE changed by other lanes.
        starts = {successor for block in live for successor in block.successors if successor not in live}
        for region in self._paths.regions:
            if not self._changing.isdisjoint(region.blocks):
                starts.update(region.blocks if region.shared else region.quiet, filter(None, [region.join]))
        starts |= self._tree.iterated_frontier(starts | self._changing)
        self._first_phis = {phi for block in starts for phi in block.phis}
        last: dict[Block, object] = {}
        for block in self._tree.order:
            parent = self._tree.parent.get(block)
            epoch = block if block in starts or not parent else last[parent]
            for op in block.phis + block.ops:
                epoch = op if op in self._changes else epoch
                self._epoch[op] = epoch
            last[block] = epoch

    def _pin_results(self) -> None:
        """Pin what comes from a sensitive operation before it leaves its epoch, or goes to memory."""
        users = users_of(op for block in self._tree.order for op in block.phis + block.ops)
        pending = list(self._sensitive)
        tainted, leaving = set[Value](pending), set[Value]()
        for op in pending:  # the list grows as it is walked
            for user in users[op]:
                if self._epoch[user] is not self._epoch[op] or user in self._first_phis:
                    leaving.add(op)
                elif user not in tainted and not user.has_effect:
                    tainted.add(user)
                    pending.append(user)

        elsewhere: dict[Value, Op] = {}
        is_unpinned = elsewhere.keys().isdisjoint
        for block in self._tree.order:
            ops, block.ops = block.ops, []
            unpinned: dict[Value, None] = dict.fromkeys(phi for phi in block.phis if phi in leaving)
            for op in ops:
                if op in self._changes or op is ops[-1]:
                    for result in unpinned:
                        elsewhere[result] = self._append(block, result, op.position)
                    unpinned.clear()
                if not is_unpinned(op.args):
                    op.args = [elsewhere.get(value, value) for value in op.args]
                if op.opcode == "store" and op.args[1] in tainted:  # a later load may be given this value
                    value = op.args[1]
                    op.args[1] = pin = self._append(block, value, op.position)
                    if value in unpinned:
                        del unpinned[value]
                        elsewhere[value] = pin
                block.ops.append(op)
                if op in leaving:
                    unpinned[op] = None
        for block in self._tree.order:
            for phi in block.phis:
                phi.args = [elsewhere.get(value, value) for value in phi.args]

    def _append(self, block: Block, value: Value, position: int) -> Op:
        block.ops.append(pin := _pin(value, position))
        self._epoch[pin] = self._epoch[value]
        return pin

    def _pin_inputs(self) -> None:
        """Give each sensitive operation an input that cannot be had before its epoch begins."""
        anchored: dict[Value, object] = {}  # and in which epoch
        stored: set[object] = set()
        age: dict[Value, int] = {op: number for number, op in enumerate(self._function.operations())}
        for block in self._tree.order:
            ops, block.ops = block.ops, []
            pinned: dict[Value, Value] = {}  # the latest pin of each value
            originals: dict[Value, Value] = {}
            for op in ops:
                epoch = self._epoch[op]
                if (op.mode or op.opcode == "pin") and not pinned.keys().isdisjoint(op.args):
                    op.args = [pinned.get(value, value) for value in op.args]  # so that no copy is kept
                if op in self._sensitive and op.args and epoch is not self._tree.order[0]:
                    loose = [value for value in op.args if anchored.get(value) is not epoch]
                    for value in _inputs_to_pin(op, loose, age):
                        block.ops.append(pin := _pin(value, op.position))
                        anchored[pin], age[pin] = epoch, age[op]
                        op.args = [pin if each is value else each for each in op.args]
                        if type(value) is Op:
                            pinned[originals.setdefault(pin, originals.get(value, value))] = pin
                    anchored[op] = epoch
                elif op.opcode == "store":
                    stored.add(epoch)
                elif op.opcode in _COPIES:
                    anchored[op] = anchored.get(op.args[0])
                elif op.opcode in {"pin", "call"} or (
                    op.opcode == "load" and _stays(op) and epoch not in stored
                ):
                    anchored[op] = epoch
                block.ops.append(op)

    def _keep_shape(self, loops: Loops) -> None:
        """Stop LLVM from removing the joins and loops that `Divergence` counted on."""
        marked = {loop.header for block in self._changing for loop in loops.around(block)}
        for region in self._paths.regions:
            # Even a region that needs no mode must end: its code could else run after a later write.
            marked.update(filter(None, [region.join]))
            if region.join and not self._paths.relevant.isdisjoint(region.blocks):
                for block in region.blocks:
                    if len(self._paths.successors[block]) < len(block.successors):
                        # If LLVM proved that all lanes leave here, it could run the join before this block.
                        pin_condition(block)
        for block in marked if self._paths.regions else ():
            mark(block)


def _inputs_to_pin(op: Op, loose: list[Value], age: dict[Value, int]) -> list[Value]:
    """`loose` are the inputs of `op` that could be had before its epoch."""
    is_one_instruction = op.attr.name in _WHOLE if op.opcode == "intrinsic" else op.opcode not in _SEQUENCES
    if not is_one_instruction and (variables := [value for value in loose if type(value) is Op]):
        return list(dict.fromkeys(variables))
    if len(loose) < len(op.args):
        return []
    # The latest input is the likeliest to die here, and so to need no copy.
    return [max(loose, key=lambda value: (type(value) is Op, value.type.kind != "int", age.get(value, -1)))]


def _stays(load: Op) -> bool:
    return load.args[0].type not in _FORWARDED and "invariant.load" not in load.attr.hints
