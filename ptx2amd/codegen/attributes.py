"""Function attributes: above all, which of the wave's inputs a function can do without.

Each input that a kernel might need costs registers and set-up. LLVM's own attributor would find this
out, but it is one of its slowest passes.
"""

from .. import ir
from ..calls import CallGraph
from ..shields.byte_products import UNSIGNED_DOT
from .mode_register import mode_attributes

# The intrinsics that read each input.
_INPUTS = {
    **{
        f"{kind}-id-{axis}": (f"llvm.amdgcn.{kind}.id.{axis}",)
        for kind in ("workitem", "workgroup")
        for axis in "xyz"
    },
    **{f"cluster-id-{axis}": (f"llvm.amdgcn.workgroup.id.{axis}",) for axis in "xyz"},
    "implicitarg-ptr": ("llvm.amdgcn.implicitarg.ptr",),
    "multigrid-sync-arg": ("llvm.amdgcn.implicitarg.ptr",),
    "dispatch-ptr": ("llvm.amdgcn.dispatch.ptr",),
    "dispatch-id": ("llvm.amdgcn.dispatch.id",),
    **dict.fromkeys(("queue-ptr", "hostcall-ptr", "heap-ptr", "default-queue", "completion-action"), ()),
}


class Attributes:
    def __init__(self, module: ir.Module) -> None:
        self._graph = CallGraph(module)
        self._uses: dict[ir.Function, set[str]] = {function: set() for function in module.functions}
        for function, uses in self._uses.items():
            for op in function.find("intrinsic", "call", "addrspacecast"):
                if op.opcode == "intrinsic":
                    uses.add(op.attr.name)
                elif op.opcode == "call":
                    uses.add("call" if op.attr else "indirect call")
                elif op.args[0].type is ir.LOCAL:
                    uses.add("generic address of local memory")
        self._max_threads = dict.fromkeys(module.functions, 1)
        for kernel in module.functions:
            if kernel.exported:
                for function in self._graph.reached_by(kernel):
                    self._max_threads[function] = max(self._max_threads[function], kernel.max_threads)

    def of(self, function: ir.Function) -> str:
        uses = set().union(*(self._uses[callee] for callee in self._graph.reached_by(function)))
        threads = function.max_threads if function.address_taken else self._max_threads[function]
        attributes = [
            "convergent nounwind nobuiltin",
            f'"amdgpu-flat-work-group-size"="{threads if function.block_shape else 1},{threads}"',
            '"uniform-work-group-size"="true"',
            *mode_attributes(function),
        ]
        if function.is_kernel:
            attributes.append("norecurse")
        elif not function.returning():
            attributes.append("noreturn")
        if "indirect call" not in uses:
            attributes += [
                f'"amdgpu-no-{name}"' for name, readers in _INPUTS.items() if uses.isdisjoint(readers)
            ]
        if function.is_kernel and uses.isdisjoint(
            ("call", "indirect call", "generic address of local memory")
        ):
            attributes.append('"amdgpu-no-flat-scratch-init"')
        if UNSIGNED_DOT not in self._uses[function]:
            attributes.append('"target-features"="-dot7-insts"')
        if not any(".mfma." in name for name in uses):
            attributes.append('"amdgpu-agpr-alloc"="0"')
        return " ".join(attributes)
