"""Loads and stores."""

from collections.abc import Callable
from functools import cache

from ... import ir, syntax
from ...diagnostics import error
from ...ir import Access, Value
from ..forms import Lower, Modifiers, instruction
from ..lowering import Lowering
from ..parameters import load_parameter, store_parameter
from ..scopes import Bundle, Register
from ..types import SPACES, U32
from .ordering import SCOPES, fence_after, fence_before, ordered
from .wide_atomic import update_under_lock

SHARED = ".shared .shared::cta .shared::cluster"
CACHE_HINT = ".L2::cache_hint"
_TYPES = ".b8 .b16 .b32 .b64 .b128 .u8 .u16 .u32 .u64 .s8 .s16 .s32 .s64 .f32 .f64"
_CHOICES = {
    "type": _TYPES,
    "vec": ".v2 .v4 .v8",
    "scope": SCOPES,
    "l1": ".L1::evict_normal .L1::evict_unchanged .L1::evict_first .L1::evict_last .L1::no_allocate",
    "l2": ".L2::evict_normal .L2::evict_first .L2::evict_last",
    "hint": CACHE_HINT,
    "prefetch": ".L2::64B .L2::128B .L2::256B",
}
_STREAMING = frozenset(("cs", "lu", "L1::evict_first", "L1::no_allocate", "L2::evict_first"))
_WIDEST_ATOMIC = 64  # bits


@cache
def address_space(word: str) -> ir.Type:
    """The pointer type for a state-space modifier, which is empty for a generic address."""
    name = word.partition("::")[0]
    return ir.CONSTANT if name == "param" else SPACES.get(name, ir.GENERIC)


def locate_shared(b: Lowering, m: Modifiers, address: syntax.Address) -> Value:
    """For an instruction whose address is in shared memory, even if it is given as a generic one."""
    return b.to_space(b.locate(address, address_space(m.ss)), ir.SHARED)


@cache
def vector_length(m: Modifiers) -> int:
    return int(m.vec[1:] or 1)


def check_policy(m: Modifiers, policy: Value | None) -> None:
    if bool(m.hint) != (policy is not None):
        raise error(f"'{CACHE_HINT}' and a cache policy operand must come together")


def _parameter_in_registers(b: Lowering, m: Modifiers, address: syntax.Address) -> Bundle | None:
    if not (m.ss.startswith("param") and isinstance(address, syntax.Address) and address.base):
        return None
    entity = b.scope[address.base]
    return entity if isinstance(entity, Bundle) and entity.is_parameter and not entity.home else None


def _pointer(b: Lowering, m: Modifiers, address: syntax.Address) -> Value:
    space = address_space(m.ss)
    if m.ss.startswith("param") and isinstance(address, syntax.Address) and address.base:
        entity = b.scope[address.base]
        # A device function's parameter moves to local memory when its address is taken.
        if isinstance(entity, Bundle) or (isinstance(entity, Register) and b.body.addressed):
            space = ir.LOCAL
    return b.locate(address, space)


def _is_valid(m: Modifiers) -> bool:
    bits, is_global = m.type.bits * vector_length(m), m.ss in ("", "global")
    if m.cop and (m.l1 or m.l2):
        return False
    if bits > 128:
        return bits == 256 and is_global and m.type.bits < 128 and m.opcode != "ldu"
    return not m.l2 and (is_global or not (m.l1 or m.hint or vars(m).get("prefetch")))


@cache
def _access(m: Modifiers, space: ir.Type, bits: int) -> Access:
    size = bits // 8
    if space is ir.CONSTANT or (m.opcode == "ld" and m.nc):
        hints: tuple[str, ...] = ("invariant.load",)
    elif space is ir.LOCAL:
        return Access(size, volatile=bool(m.volatile))
    elif m.sem or m.volatile or m.cop in ("cv", "wt"):
        if bits > _WIDEST_ATOMIC:
            return Access(size, volatile=True)  # it goes past every cache that is not coherent
        access = ordered(size, m.sem or "relaxed", m.scope or "sys", space)
        return access._replace(volatile=bool(m.volatile or m.mmio))
    elif m.cop == "cg" and m.opcode == "ld" and bits <= _WIDEST_ATOMIC:
        return ordered(size, "relaxed", "gpu", space)
    else:
        hints = ()
    return Access(
        size, hints=hints if _STREAMING.isdisjoint((m.cop, m.l1, m.l2)) else (*hints, "nontemporal")
    )


def _form(notation: str, **choices: str) -> Callable[[Lower], Lower]:
    return instruction(notation, valid=_is_valid, **{**_CHOICES, **choices})


_LOADED = "{.vec}.type d+*vec, [a]"
_POLICY = "{, policy:b64}"


@_form("ld.mmio.sem.scope{.ss}.type d+*vec, [a]", sem=".relaxed", scope=".sys", ss=".global")
@_form("ldu{.ss}" + _LOADED, ss=".global", vec=".v2 .v4")
@_form("ld.volatile{.ss}{.prefetch}" + _LOADED, ss=f".global .local {SHARED}")
@_form(
    "ld.sem.scope{.ss}{.l1}{.l2}{.hint}{.prefetch}" + _LOADED + _POLICY,
    sem=".relaxed .acquire",
    ss=f".global {SHARED}",
)
@_form("ld.ss{.cop}.nc{.l1}{.l2}{.hint}{.prefetch}" + _LOADED + _POLICY, ss=".global", cop=".ca .cg .cs")
@_form(
    "ld{.weak}{.ss}{.cop}{.l1}{.l2}{.hint}{.prefetch}" + _LOADED + _POLICY,
    ss=f".global .local .const .param .param::entry .param::func {SHARED}",
    cop=".ca .cg .cs .lu .cv",
)
def load(b: Lowering, m: Modifiers, address: syntax.Address, policy: Value | None = None) -> list[Value]:
    check_policy(m, policy)
    type = ir.vector_type(m.type.ir, vector_length(m)) if m.vec else m.type.ir
    if bundle := _parameter_in_registers(b, m, address):
        return b.unpack(load_parameter(b, bundle, address.offset, type), m.type.ir)
    pointer = _pointer(b, m, address)
    access = _access(m, pointer.type, type.bits)
    loaded = b.load(ir.int_type(type.bits) if access.ordering else type, pointer, access)
    if not access.ordering:
        fence_after(b, m.sem, m.scope)
    return b.unpack(loaded, m.type.ir)


_STORED = "{.vec}.type [a], ?b"


@_form("st.mmio.sem.scope{.ss}.type [a], ?b", sem=".relaxed", scope=".sys", ss=".global")
@_form("st.volatile{.ss}" + _STORED, ss=f".global .local {SHARED}")
@_form(
    "st.sem.scope{.ss}{.l1}{.l2}{.hint}" + _STORED + _POLICY, sem=".relaxed .release", ss=f".global {SHARED}"
)
@_form(
    "st{.weak}{.ss}{.cop}{.l1}{.l2}{.hint}" + _STORED + _POLICY,
    ss=f".global .local .param .param::func {SHARED}",
    cop=".wb .cg .cs .wt",
)
def store(
    b: Lowering, m: Modifiers, address: syntax.Address, source: syntax.Operand, policy: Value | None = None
) -> None:
    check_policy(m, policy)
    items = b.elements(source, vector_length(m))
    if "_" in items and m.type.bits * len(items) == 256:
        values = {n: b.read(item, m.type, wider=True) for n, item in enumerate(items) if item != "_"}
    else:
        elements = [b.read(item, m.type, wider=True) for item in items]
        values = {0: b.vector(elements) if m.vec else elements[0]}
    if bundle := _parameter_in_registers(b, m, address):
        store_parameter(b, bundle, address.offset, values[0])
        return
    pointer = _pointer(b, m, address)
    if pointer.type is ir.CONSTANT:
        raise error(f"'{address}' is read-only")
    for index, value in values.items():
        access = _access(m, pointer.type, value.type.bits)
        if not access.ordering:
            fence_before(b, m.sem, m.scope)
        place = b.ptradd(pointer, index * m.type.bits // 8)
        if m.sem and m.type.bits == 128 and not m.mmio and place.type is not ir.LOCAL:
            update_under_lock(b, place, lambda old: values[0])
        else:
            b.store(place, b.as_int(value) if access.ordering else value, access)


@instruction("st.bulk{.weak}{.ss} [a], ?size, #value", ss=".shared::cta")
def clear(b: Lowering, m: Modifiers, address: syntax.Address, size: syntax.Operand, value: int) -> None:
    if value:
        raise error(f"'st.bulk' can store only 0, not {value}")
    start, length = locate_shared(b, m, address), b.read(size, U32, wider=True)

    def clear_eight(offset: Value) -> tuple[Value, list[Value]]:
        b.store(b.ptradd(start, offset), ir.Const(ir.I64, 0), Access(8))
        offset = b.add(offset, 8)
        return b.icmp("ult", offset, length), [offset]

    b.when(b.icmp("ne", length, 0), lambda: b.repeat([ir.Const(ir.I32, 0)], clear_eight))
