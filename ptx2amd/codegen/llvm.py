"""LLVM itself. An error inside it ends the process, so only worker processes may call these."""

import re
from functools import cache
from typing import Any

import llvmlite.binding as binding

from ..targets import TARGETS, Target
from .emit import TRIPLE

# PTX is already optimised, and `optimize` tidies what lowering leaves. Even instcombine costs a tenth more
# time, and makes the code no better.
_PASSES = ("sroa", "simplify_cfg")
_OPTIONS = (
    "-disable-promote-alloca-to-lds",  # a kernel may need all its shared memory, and a launch may add more
    # PTX's producer has run the like of these. They cost a fifth more time, and gain about 1%.
    "-amdgpu-scalar-ir-passes=0",
    "-disable-lsr",
    # These find nothing to do in our IR, but only after analyses of their own.
    "-amdgpu-enable-uniform-intrinsic-combine=0",
    "-disable-constant-hoisting",
    "-disable-mergeicmps",
    "-disable-partial-libcall-inlining",
    # It would drop the mask of a 24-bit factor, and then multiply all 32 bits in v_mad_u64_u32.
    "-amdgpu-codegenprepare-mul24=0",
    "-disable-peephole",  # it would cut a 64-bit constant to 32 bits, in a copy between scalar registers
    # With XNACK, forming a clause works out live ranges again, and can lose one word of a vector.
    "-amdgpu-max-memory-clause=0",
    # Either would copy a matrix's sums in every round of a loop.
    "-amdgpu-mfma-vgpr-form",
    "-amdgpu-codegenprepare-break-large-phis=0",
)


@cache
def _machine(arch: str) -> Any:
    """Options hold for the whole process, and a worker compiles for only one target."""
    for option in _OPTIONS:
        binding.set_option("ptx2amd", option)
    if TARGETS[arch].generation == 9:
        # There it folds a 16-bit shift into a 32-bit user as a sign extension, where zeros are due.
        binding.set_option("ptx2amd", "-amdgpu-sdwa-peephole=0")
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    # One back end for all our levels: its own -O0 gets some divergent loops wrong.
    return binding.Target.from_triple(TRIPLE).create_target_machine(
        cpu=arch, opt=2, reloc="pic", codemodel="small"
    )


def version() -> str:
    return ".".join(map(str, binding.llvm_version_info))


def optimize(text: str, target: Target, level: int) -> Any:
    machine = _machine(target.name)
    module = binding.parse_assembly(text, binding.create_context())
    module.name = "ptx2amd"
    module.verify()
    passes = binding.create_new_module_pass_manager()
    for name in _PASSES if level else ():
        getattr(passes, f"add_{name}_pass")()
    passes.run(
        module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=2))
    )
    return module


def assembly(module: Any, target: Target) -> str:
    # The back end changes the module that it is given.
    text = _machine(target.name).emit_assembly(module.clone())
    # LLVM leaves a kernel's name bare in this one directive, even where its assembler needs quotes.
    return re.sub(r"(?<=^\t\.amdhsa_kernel )%.*", r'"\g<0>"', text, flags=re.MULTILINE)


def machine_code(module: Any, target: Target) -> bytes:
    return bytes(_machine(target.name).emit_object(module))
