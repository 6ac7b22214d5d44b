"""PTX's orderings and scopes in LLVM's memory model, and fences."""

from ... import ir, syntax
from ...builder import Builder
from ...diagnostics import error
from ...ir import Access
from ..forms import Modifiers, instruction
from ..lowering import Lowering

SCOPES = ".cta .cluster .gpu .sys"
# A launch without clusters has one block in each.
_SCOPES = {"cta": "workgroup", "cluster": "workgroup", "gpu": "agent", "gl": "agent", "sys": ""}
_ORDERINGS = {"relaxed": "monotonic", "sc": "seq_cst"}


def ordered(align: int, semantics: str, scope: str, space: ir.Type = ir.GENERIC) -> Access:
    """An atomic access, from the words that PTX uses."""
    if semantics == "relaxed" and space is ir.SHARED:
        scope = "cta"  # nobody else can see it, and it orders nothing else
    return Access(align, ordering=_ORDERINGS.get(semantics, semantics), scope=_SCOPES[scope])


def avoid_scalar_cache(b: Builder) -> None:
    """Follow an acquire with this. No fence empties the scalar cache, yet LLVM sends a uniform load through
    it whenever it sees no earlier write to that place, and it does not count fences or unrelated atomics."""
    b.emit("forget", ir.VOID, [])


def fence(b: Lowering, semantics: str, scope: str) -> None:
    b.fence(_ORDERINGS.get(semantics, semantics), _SCOPES[scope])
    if semantics != "release":
        avoid_scalar_cache(b)


def fence_before(b: Lowering, semantics: str, scope: str) -> None:
    """With `fence_after`, this gives a run of relaxed accesses the ordering of one that has `semantics`."""
    if semantics in ("release", "acq_rel"):
        fence(b, "release", scope)


def fence_after(b: Lowering, semantics: str, scope: str) -> None:
    if semantics in ("acquire", "acq_rel"):
        fence(b, "acquire", scope)


@instruction("fence.mbarrier_init.sem.scope", sem=".release", scope=".cluster")
@instruction("fence.sem.sync_restrict::shared::cta.scope", sem=".release", scope=".cluster")
@instruction("fence.sem.sync_restrict::shared::cluster.scope", sem=".acquire", scope=".cluster")
@instruction("fence{.sem}.scope", sem=".sc .acq_rel .acquire .release", scope=SCOPES)
@instruction("membar.scope", scope=".cta .gl .sys")
def thread_fence(b: Lowering, m: Modifiers) -> None:
    fence(b, "sc" if m.opcode == "membar" else m.sem or "acq_rel", m.scope)


@instruction("fence|membar.proxy.alias")
def alias_fence(b: Lowering, m: Modifiers) -> None:
    # The first-level caches go by virtual address; a fence for the whole device empties them.
    fence(b, "acq_rel", "gpu")


@instruction("fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster")
@instruction("fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster")
@instruction("fence.proxy.async{.space}", space=".global .shared::cta .shared::cluster")
def asynchronous_fence(b: Lowering, m: Modifiers) -> None:
    fence(b, "acq_rel", "cta")


@instruction("fence.proxy.tensormap::generic.sem.scope [a], #size", sem=".acquire", scope=SCOPES)
@instruction("fence.proxy.tensormap::generic.sem.scope", sem=".release", scope=SCOPES)
def tensor_map_fence(
    b: Lowering, m: Modifiers, address: syntax.Address | None = None, size: int = 128
) -> None:
    if address:
        check_cache_line(b, address, size)
    fence(b, m.sem, m.scope)


def check_cache_line(b: Lowering, address: syntax.Address, size: int) -> None:
    b.locate(address, ir.GENERIC)
    if size != 128:
        raise error(f"the size must be 128, not {size}")
