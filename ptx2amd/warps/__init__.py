"""Gives threads that wait for each other the right to do so, on a wave whose lanes move in lock step.

docs/warps.md explains the whole. Most kernels need nothing but the last step, which expands each
`collective` and `barrier` where it stands.
"""

from ..calls import CallGraph
from ..diagnostics import unsupported
from ..editing import rewrite
from ..inlining import inline_calls
from ..ir import Module
from .barriers import build_barriers
from .waiting import polls_of, waiting_loops

_MEETINGS = ("collective", "barrier")


def synchronize(module: Module) -> None:
    graph = CallGraph(module)
    polling = graph.reaching(f for f in module.functions if polls_of(f))
    # Whether a wave holds back the lanes that another waits for can be seen only in the whole kernel.
    graph = inline_calls(
        module, graph, lambda f: bool(f.find(*_MEETINGS) or waiting_loops(f, graph, polling))
    )
    together = graph.reaching(f for f in module.functions if f.find(*_MEETINGS))
    for function in [f for f in module.functions if f in together or f in polling]:
        counters = build_barriers(module, function)
        # A warp waits at a counter as one, and on 32 lanes that holds nobody back.
        harmless = counters if function.target.wave_size == 32 else set()
        waits = waiting_loops(function, graph, polling, harmless) if counters or function in polling else []
        if waits and not function.is_kernel:
            message = f"'{function.name}' waits for other threads, so it must be inlined, and it cannot be"
            raise unsupported(message, waits[0].header.ops[0].position)
        if len(function.blocks) > 1 and (waits or function in together):
            from .interleaving import interleave_where_needed

            interleave_where_needed(function, waits, lambda call: graph.may_enter(call, together))
        rewrite(
            function,
            lambda op: op.opcode == "collective" and op.attr.expand,
            lambda b, op: op.attr.expand(b, *op.args),
        )
