"""LLVM's structuriser hoists a phi's value out of an "else" block if it costs nothing, as a cast does.

It then takes it that only lanes that skipped the "then" come that way, which fails for `if (a || b)`.
A blur is not free to it, and leaves no code.
"""

from ..builder import Builder
from ..cfg import flow_order
from ..ir import Block, Function, Op, Value

# All else is free, or may become so: a load, for one, becomes an element of a wider load.
_COSTLY = frozenset(
    (
        *("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "select", "phi"),
        *("fadd", "fsub", "fmul", "fcmp", "sitofp", "uitofp", "llvm.fma", "pin", "veil", "parameter"),
        *("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.minimumnum", "llvm.maximumnum"),
        *(f"llvm.amdgcn.{name}" for name in ("rcp", "rsq", "sqrt", "exp2", "log")),
    )
)


def _may_be_free(value: Value) -> bool:
    return type(value) is Op and value.name not in _COSTLY


def _hide(b: Builder, value: Value) -> Value:
    if value.type.kind in ("pointer", "record"):
        return b.veil(value)
    return b.bitcast(b.blur(b.as_int(value)), value.type)


def hide_free_values(function: Function) -> None:
    """Each loop must have one latch."""
    seen: set[Block] = set()
    for join in flow_order(function.blocks[0]):
        arms = seen.intersection(join.phis[0].attr) if join.phis else set()
        seen.add(join)
        for phi in join.phis if len(arms) > 1 else ():
            for index, (value, source) in enumerate(zip(phi.args, phi.attr, strict=True)):
                if source in arms and len(source.successors) == 1 and _may_be_free(value):
                    end = source.ops.pop()
                    phi.args[index] = _hide(Builder(function, source, end.position), value)
                    source.ops.append(end)
