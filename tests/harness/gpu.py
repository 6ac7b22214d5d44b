"""Real GPUs, through ctypes: NVIDIA's driver API runs the PTX itself, and HIP runs our code object.
A loaded Module has the emulator's interface. The two APIs differ in little but their names."""

import ctypes
import functools
import re
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_void_p
from types import MappingProxyType
from unittest import SkipTest

import numpy as np


class GpuError(Exception):
    pass


class Runtime:
    """The first GPU of one vendor. Calls are made by their CUDA names, less the `cu`."""

    def __init__(self, library):
        self.library = ctypes.CDLL(str(library))
        self.call("Init", 0)
        self.device = self.fetch(c_int, "DeviceGet", 0)
        name = ctypes.create_string_buffer(256)
        self.call("DeviceGetName", name, len(name), self.device)
        self.name = name.value.decode()

    def call(self, name, *arguments):
        symbol = self.PREFIX + self.RENAMED.get(name, name)
        if status := getattr(self.library, symbol)(*arguments):
            raise GpuError(f"{symbol} returned {status}")

    def fetch(self, kind, name, *arguments):
        """Calls a function that returns a value through its first argument."""
        result = kind()
        self.call(name, byref(result), *arguments)
        return result

    @contextmanager
    def load(self, image):
        module = Module(self, self.load_image(image))
        yield module
        for address in module.allocations:
            self.call("MemFree", address)
        self.call("ModuleUnload", module.handle)


class Cuda(Runtime):
    LIBRARY, PREFIX = "libcuda.so.1", "cu"
    RENAMED = MappingProxyType(
        {
            name: f"{name}_v2"
            for name in (
                "MemAlloc",
                "MemFree",
                "MemcpyHtoD",
                "MemcpyDtoH",
                "ModuleGetGlobal",
                "LinkCreate",
                "LinkAddData",
            )
        }
    )
    CAPABILITY_MAJOR, CAPABILITY_MINOR, JIT_INPUT_PTX, MAX_DYNAMIC_SHARED = 75, 76, 1, 8  # from cuda.h

    def __init__(self, library):
        super().__init__(library)
        self.call("CtxSetCurrent", self.fetch(c_void_p, "DevicePrimaryCtxRetain", self.device))
        major, minor = (
            self.fetch(c_int, "DeviceGetAttribute", each, self.device).value
            for each in (self.CAPABILITY_MAJOR, self.CAPABILITY_MINOR)
        )
        self.capability = 10 * major + minor

    def load_image(self, texts):
        needed = max(map(int, re.findall(r"\.target\s+sm_(\d+)", "\n".join(texts))))
        if needed <= self.capability:
            return self.link(texts)
        try:  # most cases use nothing of the target that they name
            return self.link(
                [re.sub(r"(?<=\.target )sm_\w+", f"sm_{self.capability}", text) for text in texts]
            )
        except GpuError:
            raise SkipTest(f"the {self.name} cannot run this PTX for sm_{needed}") from None

    def link(self, texts):
        link, cubin = c_void_p(), c_void_p()
        self.call("LinkCreate", 0, None, None, byref(link))
        for text in map(str.encode, texts):
            self.call(
                "LinkAddData", link, self.JIT_INPUT_PTX, text, c_size_t(len(text) + 1), None, 0, None, None
            )
        self.call("LinkComplete", link, byref(cubin), byref(c_size_t()))
        module = self.fetch(c_void_p, "ModuleLoadData", cubin)
        self.call("LinkDestroy", link)
        return module

    def allow_shared(self, function, size):
        self.call("FuncSetAttribute", function, self.MAX_DYNAMIC_SHARED, size)


class Hip(Runtime):
    LIBRARY, PREFIX = "libamdhip64.so", "hip"
    RENAMED = MappingProxyType(
        {
            "MemAlloc": "Malloc",
            "MemFree": "Free",
            "CtxSynchronize": "DeviceSynchronize",
            "LaunchKernel": "ModuleLaunchKernel",
            "LaunchCooperativeKernel": "ModuleLaunchCooperativeKernel",
        }
    )

    def __init__(self, library):
        super().__init__(library)
        # The layout of hipDeviceProp_t changes between releases, so its gcnArchName is found by its look.
        properties = ctypes.create_string_buffer(8192)
        self.call("GetDeviceProperties", properties, self.device)
        self.arch = re.search(rb"gfx[0-9a-f]+", properties.raw)[0].decode()

    def load_image(self, code):
        return self.fetch(c_void_p, "ModuleLoadData", code)

    def allow_shared(self, function, size):
        """All of the LDS is open to a kernel without asking."""


class Module:
    def __init__(self, runtime, handle):
        self.runtime, self.handle, self.allocations = runtime, handle, []

    def upload(self, array):
        address = self.runtime.fetch(c_void_p, "MemAlloc", c_size_t(max(array.nbytes, 1)))
        self.allocations.append(address)
        self.write(address.value, array)
        return address.value

    def write(self, address, array):
        self.runtime.call("MemcpyHtoD", c_void_p(address), array.tobytes(), c_size_t(array.nbytes))

    def download(self, address, dtype, count):
        array = np.empty(count, dtype)
        self.runtime.call(
            "MemcpyDtoH", c_void_p(array.ctypes.data), c_void_p(address), c_size_t(array.nbytes)
        )
        return array

    def global_address(self, name):
        size = c_size_t()
        address = self.runtime.fetch(c_void_p, "ModuleGetGlobal", byref(size), self.handle, name.encode())
        return address.value, size.value

    def launch(self, name, grid, block, args, shared=0, cooperative=False):
        function = self.runtime.fetch(c_void_p, "ModuleGetFunction", self.handle, name.encode())
        self.runtime.allow_shared(function, shared)
        values = [np.array(each, np.uint64 if isinstance(each, int) else None, order="C") for each in args]
        pointers = (c_void_p * len(values))(*(each.ctypes.data for each in values))
        if cooperative:
            self.runtime.call("LaunchCooperativeKernel", function, *grid, *block, shared, None, pointers)
        else:
            self.runtime.call("LaunchKernel", function, *grid, *block, shared, None, pointers, None)
        self.runtime.call("CtxSynchronize")


RUNTIMES = {"cuda": Cuda, "hip": Hip}


@functools.cache
def find(target):
    """The GPU that "cuda" or "hip" stands for on this machine, or None."""
    runtime = RUNTIMES[target]
    try:
        return runtime(runtime.LIBRARY)
    except OSError, GpuError:
        return None
