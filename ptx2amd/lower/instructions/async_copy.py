"""cp.async. Each copy is done at once, so its groups are always complete."""

from ... import ir, syntax
from ...diagnostics import error
from ...ir import I8, I32, Access, Const, Op, Value
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from ..scopes import Register
from ..types import B64, PRED, U32

_LARGEST = 16


def _bytes_to_read(b: Lowering, operand: syntax.Operand | None, size: int) -> Value:
    if operand is None:
        return Const(I32, size)
    entity = b.scope[operand] if isinstance(operand, str) else None
    if isinstance(operand, syntax.Negated) or (isinstance(entity, Register) and entity.type is PRED):
        return b.select(b.read(operand, PRED), 0, Const(I32, size))
    count = b.read(operand, U32)
    if isinstance(count, Const) and count.bits > size:
        raise error(f"cannot read {count.bits} bytes for a copy of {size}")
    return count


def _is_all_or_nothing(count: Value, size: int) -> bool:
    choices = count.args[1:] if isinstance(count, Op) and count.opcode == "select" else [count]
    return all(isinstance(choice, Const) and choice.bits in (0, size) for choice in choices)


def _copy_bytes(b: Lowering, destination: Value, source: Value, count: Value) -> None:
    def copy_one(index: Value) -> tuple[Value, list[Value]]:
        b.store(b.ptradd(destination, index), b.load(I8, b.ptradd(source, index), Access()), Access())
        following = b.add(index, 1)
        return b.icmp("ult", following, count), [following]

    b.repeat([Const(I32, 0)], copy_one)


@instruction(
    "cp.async.level.to.global{.L2::cache_hint}{.prefetch} [dst], [src], #size{, ?read}{, ?policy}",
    level=".ca .cg",
    to=".shared .shared::cta",
    prefetch=".L2::64B .L2::128B .L2::256B",
)
def copy(
    b: Lowering,
    m: Modifiers,
    to: syntax.Address,
    from_: syntax.Address,
    size: int,
    read: syntax.Operand | None,
    policy: syntax.Operand | None,
) -> None:
    sizes = (_LARGEST,) if m.level == "cg" else (4, 8, _LARGEST)
    if size not in sizes:
        raise error(f"'cp.async.{m.level}' copies {' or '.join(map(str, sizes))} bytes, not {size}")
    if getattr(m, "L2::cache_hint"):
        if read is None:
            raise error("'.L2::cache_hint' needs a cache policy as the last operand")
        b.read(policy or read, B64)
        read = read if policy else None
    elif policy is not None:
        raise error("a cache policy needs '.L2::cache_hint'")
    destination, source = b.locate(to, ir.SHARED), b.locate(from_, ir.GLOBAL)
    count = _bytes_to_read(b, read, size)
    whole = source
    if read is not None:
        # Reading zeros in place of a source that is left out needs no branch, so copies can overlap.
        whole = b.select(b.icmp("uge", count, size), source, b.zeros)
    b.store(destination, b.load(ir.vector_type(I32, size // 4), whole, Access(size)), Access(size))
    if not _is_all_or_nothing(count, size):
        b.when(b.icmp("ult", b.sub(count, 1), size - 1), lambda: _copy_bytes(b, destination, source, count))


@instruction("cp.async.commit_group")
@instruction("cp.async.wait_all")
@instruction("cp.async.wait_group #n")
def complete(b: Lowering, m: Modifiers, pending: int = 0) -> None:
    pass
