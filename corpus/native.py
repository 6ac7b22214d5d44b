"""Builds a program's source natively for an AMD GPU, as the yardstick for our generated code."""

import tempfile
from pathlib import Path

from tests.tools import find_tool, run

DEVICE_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu/amdgcn/bitcode")  # Debian's rocm-device-libs

# The last tells the math library that fma is fast and denormals cheap, as on all our targets. Debian's
# release is older than most of them, so it has no file under their own numbers.
LIBRARIES = """ocml oclc_daz_opt_off oclc_finite_only_off oclc_unsafe_math_off
    oclc_correctly_rounded_sqrt_on oclc_isa_version_1030"""

# -munsafe-fp-atomics gives hardware float atomics, which is what CUDA's atomicAdd is.
FLAGS = """-x hip -O3 --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib
    -mcode-object-version=5 -munsafe-fp-atomics"""


def build_native(source, arch):
    """The code object that clang makes of a CUDA source."""
    command = [find_tool("clang"), *FLAGS.split(), f"--offload-arch={arch}", source]
    for name in LIBRARIES.split():
        command += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", DEVICE_LIBRARIES / f"{name}.bc"]
    with tempfile.TemporaryDirectory() as folder:
        run([*command, "-o", Path(folder, "native.hsaco")])
        return Path(folder, "native.hsaco").read_bytes()
