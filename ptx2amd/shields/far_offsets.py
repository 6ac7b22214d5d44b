"""LLVM folds the constants of an address into its variable's relocation, and aborts if they pass 32 bits."""

from ..cfg import flow_order
from ..ir import Const, Function, Module, Op, Value, Variable
from ..veils import veil_arguments

_FAR = 1 << 30
_SUMS = frozenset(("add", "sub", "or", "xor", "ptradd"))
_COPIES = frozenset(("ptrtoint", "inttoptr", "addrspacecast", "bitcast", "zext", "sext"))


def _is_relocated(value: Value) -> bool:
    return isinstance(value, Variable | Function) and value.type.bits == 64


def hide_far_offsets(module: Module, function: Function) -> None:
    if not any(map(_is_relocated, module.variables)) and not any(f.address_taken for f in module.functions):
        return
    reach: dict[Value, int] = {}  # how far the constants in a value could move an address
    addresses: set[Op] = set()

    def reach_of(value: Value) -> int:
        return abs(value.signed) if type(value) is Const else reach.get(value, 0)

    for op in (op for block in flow_order(function.blocks[0]) for op in block.ops):
        if op.opcode in _SUMS or op.opcode in _COPIES:
            reach[op] = min(sum(map(reach_of, op.args)), _FAR)
            if any(value in addresses or _is_relocated(value) for value in op.args):
                addresses.add(op)
        elif op.opcode in ("shl", "mul") and type(scale := op.args[1]) is Const:
            factor = abs(scale.signed) if op.opcode == "mul" else 1 << min(scale.bits, 64)
            reach[op] = min(reach_of(op.args[0]) * factor, _FAR)
    if any(reach[address] == _FAR for address in addresses):
        veil_arguments(function, addresses, _is_relocated)
