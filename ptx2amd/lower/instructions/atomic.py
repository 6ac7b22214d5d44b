"""atom and red."""

from collections.abc import Callable

from ... import ir, syntax
from ...ir import F32, F64, I32, NEAREST, Access, Const, Value
from ..forms import Lower, Modifiers, instruction
from ..lowering import Lowering
from .floating.numbers import need, operate
from .memory import CACHE_HINT, SHARED, address_space, check_policy
from .ordering import SCOPES, avoid_scalar_cache, fence_after, fence_before, ordered
from .spaces import is_in
from .wide_atomic import update_under_lock

_CHOICES = {
    "sem": ".relaxed .acquire .release .acq_rel",
    "scope": SCOPES,
    "ss": f".global {SHARED}",
    "hint": CACHE_HINT,
}
_OPERATIONS = {"exch": "xchg", "inc": "uinc_wrap", "dec": "udec_wrap"}
# What HIP assumes by default too. Without these, LLVM makes most atomics a compare-and-swap loop.
_DEVICE_MEMORY = ("amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory")
# Adding 2^-101 or more swallows a denormal and cannot give one, so flushing makes no difference.
_BEYOND_DENORMALS = 127 - 101 << 23


def _access(m: Modifiers, pointer: Value, x: Value, operation: str = "", semantics: str = "") -> Access:
    access = ordered(x.type.bits // 8, semantics or "relaxed", m.scope or "gpu", pointer.type)
    hints: tuple[str, ...] = ("noalias.addrspace",) if pointer.type is ir.GENERIC else ()
    if m.scope != "sys" and pointer.type is not ir.SHARED:
        hints += _DEVICE_MEMORY
    return access._replace(operation=operation, hints=hints)


def _ordered_update(b: Lowering, m: Modifiers, opcode: str, args: list[Value], operation: str = "") -> Value:
    old = b.emit(opcode, args[1].type, args, _access(m, args[0], args[1], operation, m.sem))
    if m.sem in ("acquire", "acq_rel"):
        avoid_scalar_cache(b)
    return old


def _hint_fits(m: Modifiers) -> bool:
    return not (m.hint and m.ss.startswith("shared"))


def _atom_and_red(modifiers: str, **choices: str) -> Callable[[Lower], Lower]:
    vector = "*vec" if "vec" in choices else ""
    modifiers, operands = "{.sem}{.scope}{.ss}" + modifiers, f"[a], b{vector}{{, policy:b64}}"
    choices = _CHOICES | choices
    atom = instruction(f"atom{modifiers} d{vector}, {operands}", valid=_hint_fits, **choices)
    red = instruction(
        f"red{modifiers} {operands}", valid=_hint_fits, **choices | {"sem": ".relaxed .release"}
    )
    return lambda lower: atom(red(lower))


def _locate(b: Lowering, m: Modifiers, address: syntax.Address) -> Value:
    pointer = b.locate(address, address_space(m.ss))
    if pointer.type in (ir.LOCAL, ir.CONSTANT):
        raise b.misuse(address, "an address in global or shared memory")
    return pointer


@instruction(
    "atom{.sem}{.scope}{.ss}.op{.hint}.type d, [a], b{, policy:b64}",
    valid=_hint_fits,
    op=".exch",
    type=".b32 .b64",
    **_CHOICES,
)
@_atom_and_red(".op{.hint}.type", op=".and .or .xor", type=".b32 .b64")
@_atom_and_red(".op{.hint}.type", op=".inc .dec", type=".u32")
@_atom_and_red(".op{.hint}.type", op=".min .max", type=".u32 .s32 .u64 .s64")
@_atom_and_red(".op{.hint}.type", op=".add", type=".u32 .s32 .u64")
def integer_atomic(
    b: Lowering, m: Modifiers, address: syntax.Address, x: Value, policy: Value | None
) -> Value:
    check_policy(m, policy)
    pointer = _locate(b, m, address)
    operation = f"u{m.op}" if m.op in ("min", "max") and not m.type.signed else _OPERATIONS.get(m.op, m.op)
    return _ordered_update(b, m, "atomic", [pointer, x], operation)


@instruction("atom{.sem}{.scope}{.ss}.cas.type d, [a], b, c", valid=None, type=".b16 .b32 .b64", **_CHOICES)
def compare_and_swap(b: Lowering, m: Modifiers, address: syntax.Address, expected: Value, x: Value) -> Value:
    return _ordered_update(b, m, "cmpxchg", [_locate(b, m, address), expected, x])


_WIDE = _CHOICES | {"scope": ".cta .cluster .gpu"}  # the host would not take our locks


@instruction("atom{.sem}{.scope}{.ss}.exch{.hint}.b128 d, [a], b{, policy:b64}", valid=_hint_fits, **_WIDE)
def exchange_wide(
    b: Lowering, m: Modifiers, address: syntax.Address, x: Value, policy: Value | None
) -> Value:
    check_policy(m, policy)
    return update_under_lock(b, _locate(b, m, address), lambda old: x)


@instruction("atom{.sem}{.scope}{.ss}.cas.b128 d, [a], b, c", valid=None, **_WIDE)
def compare_and_swap_wide(
    b: Lowering, m: Modifiers, address: syntax.Address, expected: Value, x: Value
) -> Value:
    def swap(old: Value) -> Value:
        low, high = map(b.xor, b.unpack(old, ir.I64), b.unpack(expected, ir.I64))
        return b.select(b.icmp("eq", b.or_(low, high), 0), b.bitcast(x, old.type), old)

    return update_under_lock(b, _locate(b, m, address), swap)


def _update(b: Lowering, m: Modifiers, pointer: Value, x: Value, ignore_denormals: bool = False) -> Value:
    """One relaxed operation on floats. LLVM makes a loop of it where the target has no instruction."""
    access = _access(m, pointer, x, f"f{m.op}")
    if ignore_denormals:
        access = access._replace(hints=(*access.hints, "amdgpu.ignore.denormal.mode"))
    if x.type in (F32, F64):
        # If LLVM sees that all lanes have one address, it sums their values first, which rounds differently.
        pointer = b.veil(pointer)
    mode = need(x.type, NEAREST if m.op == "add" else None, None if ignore_denormals else False)
    return b.moded("atomic", x.type, [pointer, x], mode, access)


def _add_tiny(b: Lowering, m: Modifiers, pointer: Value, x: Value) -> Value:
    """A flushing addition by compare-and-swap. Most often `x` is zero, and nothing needs writing."""
    x, access = b.flush(x), _access(m, pointer, x)
    first = b.load(I32, pointer, access._replace(hints=()))

    def attempt(old: Value) -> tuple[Value, list[Value]]:
        new = b.as_int(b.flush(operate(b, "fadd", b.flush(b.bitcast(old, F32)), x, need(F32, NEAREST))))
        (found,) = b.either(
            b.icmp("eq", new, old),
            lambda: [old],
            lambda: [b.emit("cmpxchg", I32, [pointer, old, new], access._replace(retries=True))],
        )
        return b.icmp("ne", found, old), [found]

    return b.bitcast(b.repeat([first], attempt)[0], F32)


def _add_flushing(b: Lowering, m: Modifiers, pointer: Value, x: Value) -> Value:
    """f32 addition in global memory, where PTX flushes denormals and most of AMD's instructions do not."""
    if b.target.has("flushing-atomic-add") and m.scope != "sys":
        return _update(b, m, pointer, x, ignore_denormals=True)
    is_large = b.icmp("uge", b.and_(b.as_int(x), 0x7FFFFFFF), _BEYOND_DENORMALS)
    if isinstance(is_large, Const) and is_large.bits:
        return _update(b, m, pointer, x, ignore_denormals=True)
    return b.either(
        is_large,
        lambda: [_update(b, m, pointer, x, ignore_denormals=True)],
        lambda: [_add_tiny(b, m, pointer, x)],
    )[0]


def _relaxed_float(b: Lowering, m: Modifiers, pointer: Value, x: Value) -> Value:
    if x.type is not F32 or pointer.type is ir.SHARED:
        return _update(b, m, pointer, x)
    if pointer.type is ir.GLOBAL:
        return _add_flushing(b, m, pointer, x)
    return b.either(
        is_in(b, pointer, ir.SHARED),
        lambda: [_update(b, m, b.to_space(pointer, ir.SHARED), x)],
        lambda: [_add_flushing(b, m, b.to_space(pointer, ir.GLOBAL), x)],
    )[0]


def _update_run(b: Lowering, m: Modifiers, pointer: Value, values: list[Value]) -> list[Value]:
    """Update adjacent floats. PTX lets each be atomic on its own."""
    fence_before(b, m.sem, m.scope or "gpu")
    old = [_relaxed_float(b, m, b.ptradd(pointer, n * x.type.bits // 8), x) for n, x in enumerate(values)]
    fence_after(b, m.sem, m.scope or "gpu")
    return old


@_atom_and_red(".op.noftz{.hint}.type", op=".add", type=".f16 .f16x2 .bf16 .bf16x2")
@_atom_and_red(".op{.hint}.type", op=".add", type=".f32 .f64")
def float_atomic(b: Lowering, m: Modifiers, address: syntax.Address, x: Value, policy: Value | None) -> Value:
    check_policy(m, policy)
    return _update_run(b, m, _locate(b, m, address), [x])[0]


_ON_HALVES = {"op": ".add .min .max", "ss": ".global"}


@_atom_and_red(".op.noftz{.hint}.vec.type", vec=".v2 .v4", type=".f16x2 .bf16x2", **_ON_HALVES)
@_atom_and_red(".op.noftz{.hint}.vec.type", vec=".v2 .v4 .v8", type=".f16 .bf16", **_ON_HALVES)
@_atom_and_red(".op{.hint}.vec.type", op=".add", ss=".global", vec=".v2 .v4", type=".f32")
def vector_atomic(
    b: Lowering, m: Modifiers, address: syntax.Address, values: list[Value], policy: Value | None
) -> list[Value]:
    check_policy(m, policy)
    pointer = b.locate(address, ir.GLOBAL)
    if m.type.bits == 16:
        values = b.regroup(values, ir.vector_type(m.type.ir, 2))
    return [x for word in _update_run(b, m, pointer, values) for x in b.unpack(word, m.type.ir)]
