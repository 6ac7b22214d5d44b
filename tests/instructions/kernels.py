"""Small kernels written out in PTX, for tests of memory and of the language's core."""

import subprocess

import numpy as np

from tests.harness import Case, compile_case
from tests.tools import find_tool

THREADS = np.arange(32, dtype=np.uint32)


def kernel(body, parameters="out", declarations=""):
    """A module whose one kernel is `k`."""
    return kernels({"k": body}, parameters, declarations)


def kernels(bodies, parameters="out", declarations=""):
    """A module with a kernel for each name in `bodies`. Each has plenty of registers: %r, %d, %h, %o
    (128 bits), %f and %p, and `t`, the thread's index.
    A parameter given by its name alone is an address, which is loaded into a register of that name."""
    names = [each.strip() for each in parameters.split(",") if each.strip()]
    addresses = [each for each in names if each.isidentifier()]
    signature = ", ".join(f".param .u64 {each}_param" if each in addresses else each for each in names)
    loads = "".join(f".reg .b64 {each}; ld.param.u64 {each}, [{each}_param];\n" for each in addresses)
    return f".version 9.0 .target sm_100 .address_size 64\n{declarations}\n" + "".join(
        f""".visible .entry {name}({signature})
{{
.reg .b32 t, %r<20>; .reg .b64 %d<20>; .reg .b16 %h<20>; .reg .b128 %o<4>; .reg .f32 %f<8>; .reg .pred %p<8>;
mov.u32 t, %tid.x;
{loads}{body}
}}
"""
        for name, body in bodies.items()
    )


def instructions(ptx, arch):
    """The machine code of each function, as lines of text."""
    command = [find_tool("llvm-objdump"), "-d", "-"]
    listing = subprocess.run(
        command, input=compile_case(Case(ptx, []), arch).code, capture_output=True, check=True
    )
    functions = {}
    for line in listing.stdout.decode().splitlines():
        if line.endswith(">:"):
            lines = functions[line[line.index("<") + 1 : -2]] = []
        elif line.startswith("\t"):
            lines.append(" ".join(line.partition("//")[0].split()))
    return functions
