"""Runs the short arms of a branch in all lanes, and selects among their results.

LLVM does so only for an operation or two. But a branch costs a wave several instructions, and each block
costs LLVM as much time as ten operations.
"""

from ..cfg import flow_order, predecessors
from ..editing import rename_source, set_edges
from ..ir import F64, Block, Function, Op, Value

_BUDGET = 12  # instructions, for the arms of one branch and their selects
_LONGEST = 4 * _BUDGET  # operations in a block that might be within it
_MOST_SOURCES = 16  # of a join, since each one that goes means new edges for all its phis
_FREE = frozenset(("bitcast", "zext", "trunc", "extract", "vector", "inttoptr", "ptrtoint", "freeze", "fneg"))
_ARITHMETIC = frozenset(("fadd", "fsub", "fmul", "llvm.fma", "llvm.minimumnum", "llvm.maximumnum"))
# No division: `simplify` may have dropped its guard, because of the branch.
_CHEAP = _ARITHMETIC | {
    *("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "sext", "ptradd", "icmp", "fcmp"),
    *("select", "phi", "fpext", "llvm.fabs", "llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"),
}


def flatten_branches(function: Function) -> None:
    sources = predecessors(function.blocks)
    replaced: dict[Value, Value] = {}
    # Inner branches first, so that what is left of them may be an arm.
    for head in reversed(flow_order(function.blocks[0])):
        if len(head.successors) == 2 and (join := _near_join(head, sources)) and _is_worthwhile(head, join):
            _flatten(head, join, sources)
            is_small = len(join.ops) <= _LONGEST and all(
                len(sources[each]) <= _MOST_SOURCES for each in join.successors
            )
            if len(sources[join]) == 1 and is_small:
                replaced.update((phi, phi.args[0]) for phi in join.phis)
                _absorb(head, join, sources)
    function.blocks = [block for block in function.blocks if block in sources]
    function.replace_uses(replaced)


def _near_join(head: Block, sources: dict[Block, list[Block]]) -> Block | None:
    """Where the two sides meet, if each has one short block before that, or none."""

    def beyond(side: Block) -> Block:
        is_arm = len(sources[side]) == len(side.successors) == 1 and not side.phis
        return side.successors[0] if is_arm and len(side.ops) <= _LONGEST else side

    first, second = head.successors
    join = second if beyond(first) is second else beyond(second)
    return join if join in (first, beyond(first)) and len(sources[join]) <= _MOST_SOURCES else None


def _arms(head: Block, join: Block) -> list[Block]:
    return [side for side in head.successors if side is not join]


def _choices(phi: Op, head: Block, join: Block) -> list[Value]:
    """What it gets if the condition holds, and if not."""
    return [phi.args[phi.attr.index(head if side is join else side)] for side in head.successors]


def _cost(op: Op) -> int:
    if op.opcode in _FREE:
        return 0
    if op.name not in _CHEAP:
        return _BUDGET + 1
    is_slow = op.opcode == "mul" or (op.type is F64 and op.name in _ARITHMETIC)
    return -(-op.type.bits // 32) * (3 if is_slow else 1)


def _is_worthwhile(head: Block, join: Block) -> bool:
    if head.ops[-1].args[0].opcode == "pin":
        return False  # `warps` needs this branch
    ops = [op for arm in _arms(head, join) for op in arm.ops[:-1]]
    selects = [phi for phi in join.phis if len(set(_choices(phi, head, join))) > 1]
    if sum(map(_cost, ops + selects)) > _BUDGET:
        return False
    # Another mode could mean writes of MODE that a uniform branch would skip.
    modes = {op.mode for op in ops if op.mode}
    return not modes or modes <= {op.mode for op in head.ops}


def _flatten(head: Block, join: Block, sources: dict[Block, list[Block]]) -> None:
    branch, arms = head.ops.pop(), _arms(head, join)
    gone = {head, *arms}
    for arm in arms:
        head.ops += arm.ops[:-1]
        del sources[arm]
    for phi in join.phis:
        value, other = _choices(phi, head, join)
        if value is not other:
            head.ops.append(
                value := Op("select", phi.type, [*branch.args, value, other], None, branch.position)
            )
        edges = zip(phi.args, phi.attr, strict=True)
        set_edges(phi, [*(edge for edge in edges if edge[1] not in gone), (value, head)])
    sources[join] = [*(source for source in sources[join] if source not in gone), head]
    branch.opcode, branch.args, head.successors = "jump", [], [join]
    head.ops.append(branch)


def _absorb(head: Block, join: Block, sources: dict[Block, list[Block]]) -> None:
    """Make one block of the two, without the phis."""
    head.ops[-1:] = join.ops
    head.successors = join.successors
    for successor in join.successors:
        rename_source(successor, join, head)
        sources[successor][sources[successor].index(join)] = head
    del sources[join]
