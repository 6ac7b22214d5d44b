"""Each kernel's shared memory and stack: refuses too much, and reserves what LLVM cannot see."""

from collections import Counter

from . import ir
from .calls import CallGraph
from .diagnostics import InputError, Problem
from .editing import new_entry, new_function
from .lower.special_registers import launch_number
from .targets import Target

# Four times CUDA's default limit, since our frames also hold saved registers.
STACK_FOR_RECURSION = 4096


def too_much_shared(name: str, size: int, limit: int, position: int) -> Problem:
    message = f"'{name}' needs {size} bytes of shared memory, and this target has {limit}"
    return Problem(message, position, unsupported=True)


def too_much_stack(name: str, size: int, limit: int, position: int) -> Problem:
    message = f"'{name}' needs {size} bytes of local memory for each thread, and this target allows {limit}"
    return Problem(message, position, unsupported=True)


def _frame(function: ir.Function) -> int:
    return sum(op.attr[0] for op in function.find("alloca"))


def _shared_used_by(functions: list[ir.Function]) -> list[ir.Variable]:
    used = {value for function in functions for op in function.operations() for value in op.args}
    return [value for value in used if isinstance(value, ir.Variable) and value.type is ir.SHARED]


def budget_memory(module: ir.Module, target: Target) -> None:
    may_overflow = _shared_size([v for v in module.variables if v.type is ir.SHARED]) > target.lds_bytes
    graph, frames = CallGraph(module), {function: _frame(function) for function in module.functions}
    problems = []
    for kernel in [function for function in module.functions if function.is_kernel]:
        order = graph.reached_by(kernel)
        if may_overflow and (shared := _shared_size(_shared_used_by(order))) > target.lds_bytes:
            problems.append(too_much_shared(kernel.name, shared, target.lds_bytes, kernel.position))

        # The deepest chain of frames, going round no cycle.
        depth: Counter[ir.Function] = Counter()
        is_open_ended = any(call.attr is None for each in order for call in graph.calls[each])
        for each in reversed(order):
            is_open_ended |= any(callee not in depth for callee in graph.callees[each])
            depth[each] = frames[each] + max((depth[callee] for callee in graph.callees[each]), default=0)
        stack = depth[kernel] + STACK_FOR_RECURSION * is_open_ended
        if stack > target.stack_bytes:
            problems.append(too_much_stack(kernel.name, stack, target.stack_bytes, kernel.position))
        elif is_open_ended:
            _reserve_stack(module, kernel, stack - frames[kernel])
    if problems:
        raise InputError(*problems)


def _shared_size(variables: list[ir.Variable]) -> int:
    """Without the padding between them, which LLVM chooses."""
    return sum(variable.size for variable in variables)


def _reserve_stack(module: ir.Module, kernel: ir.Function, size: int) -> None:
    """LLVM counts no frame behind a pointer or a recursive call, and HIP would then give only 1 KiB.

    So the kernel gets a call, which never runs, to a function with a frame of `size` bytes.
    """
    holder = new_function(module, f"{kernel.name}.stack", kernel.position, kernel.target)
    frame = holder.emit("alloca", ir.LOCAL, [], (size, 4))
    holder.store(frame, frame, ir.Access(4, volatile=True))  # once its address escapes, LLVM cannot shrink it
    holder.terminate("return", [])

    body, b = kernel.blocks[0], new_entry(kernel)
    unused = b.new_block()
    b.branch(b.icmp("eq", launch_number(b), -1), unused, body)  # a queue never counts so far
    b.block = unused
    b.emit("call", ir.VOID, [], holder.function)
    b.jump(body)
