"""`exit` in a device function.

The hardware can only end a whole wave. So the thread returns instead, with one more result that says it
has exited, and each caller that sees this returns too, up to the kernel.
"""

from collections import defaultdict

from .. import ir
from ..builder import Builder
from ..cfg import reaching
from ..editing import rewrite

_EXIT = "exit"  # marks a return that has no results yet


def exit_thread(b: Builder) -> None:
    b.terminate("return", [], attr=_EXIT)


def pass_exits_up(module: ir.Module) -> None:
    exiting = _exiting(module)
    for function in module.functions:
        if function in exiting and not function.is_kernel:
            function.result = _with_flag(function.result)
    for function in module.functions:
        if function in exiting:
            _test_after_calls(function, exiting)
            for op in function.find("return"):
                _complete_return(function, op)


def _exiting(module: ir.Module) -> set[ir.Function | None]:
    """The functions in which a thread may exit. None stands for the target of any indirect call."""
    affected: dict[object, list[ir.Function | None]] = defaultdict(list)
    for function in module.functions:
        for op in function.find("call", "return"):
            if op.opcode == "call" or op.attr == _EXIT:
                affected[op.attr].append(function)
    if None in affected:  # all that a pointer may reach must return alike
        for function in module.functions:
            if function.address_taken:
                affected[function].append(None)
                affected[None].append(function)
    return reaching(affected[_EXIT], affected.__getitem__)


def _with_flag(result: ir.Type) -> ir.Type:
    return ir.record_type(*result.members, ir.I32)


def _complete_return(function: ir.Function, op: ir.Op) -> None:
    if not function.is_kernel:
        missing = len(function.result.members) - 1 - len(op.args)
        op.args += [ir.Const(ir.I32, 0)] * missing + [ir.Const(ir.I32, op.attr == _EXIT)]
    op.attr = None


def _test_after_calls(function: ir.Function, exiting: set[ir.Function | None]) -> None:
    leaving = ir.Block()

    def test(b: Builder, call: ir.Op) -> None:
        b.block.ops.append(call)
        call.type = _with_flag(call.type)
        b.branch(b.icmp("ne", b.field(call, len(call.type.members) - 1), 0), leaving, rest := b.new_block())
        b.block = rest

    if rewrite(function, lambda op: op.opcode == "call" and op.attr in exiting, test):
        function.blocks.append(leaving)
        exit_thread(Builder(function, leaving, function.position))
