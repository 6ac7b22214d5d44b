"""Builds C source for an emulated target, and for the host as the reference, and runs kernels."""

import ctypes
import tempfile
from functools import cache
from pathlib import Path

from tests.tools import find_tool, run

HERE = Path(__file__).parent


def _clang(source, output, *flags):
    common = ["-include", HERE / "prelude.h", "-ffp-contract=off", "-fno-math-errno", "-fwrapv", "-w"]
    command = [find_tool("clang"), *common, "-x", "c", "-", "-o", output, *flags]
    run(command, input=source)


@cache
def build_for_gpu(source, target, *flags):
    """The bytes of the linked code object."""
    with tempfile.TemporaryDirectory() as folder:
        unlinked, linked = Path(folder, "kernel.o"), Path(folder, "kernel.hsaco")
        machine = ["--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-mcode-object-version=5", "-nogpulib"]
        _clang(source, unlinked, *machine, "-O2", "-c", *flags)
        run([find_tool("ld.lld"), "-shared", unlinked, "-o", linked])
        return linked.read_bytes()


@cache
def build_for_host(source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "host.so")
        _clang(source, library, "-O0", "-shared", "-fPIC", "-lm", *flags)
        return ctypes.CDLL(str(library))


def run_on(device, kernel, grid, block, *arrays, **options):
    """Launches a kernel whose arguments all point to arrays, and returns those as it leaves them."""
    addresses = [device.upload(array) for array in arrays]
    device.launch(kernel, grid, block, addresses, **options)
    return [device.download(at, array.dtype, array.size) for at, array in zip(addresses, arrays, strict=True)]
