"""Several modules in one code object."""

import numpy as np
import pytest

import ptx2amd
from tests.harness import Case, Launch, Out, check, nvcc
from tests.instructions.kernels import THREADS, kernel
from tests.samples import HEADER


def test_relocatable_cuda(target):
    shared = "template <class T> __device__ __noinline__ T twice(T x) { return 2 * x; }"
    first = f"""{shared} extern __device__ int table[4]; __device__ int scaled(int);
        static __device__ int own = 100; static __device__ __noinline__ int local() {{ return own++; }}
        extern "C" __global__ void k(int *out) {{
          int t = threadIdx.x;
          out[t] = twice(scaled(t)) + table[t % 4] + (t ? 0 : local());
        }}"""
    second = f"""{shared} __device__ int table[4] = {{1, 2, 3, 4}};
        static __device__ volatile int own = 7; static __device__ __noinline__ int local() {{ return own; }}
        __device__ int scaled(int x) {{ return twice(x) * local(); }}"""
    expected = 28 * THREADS + THREADS % 4 + 1 + 100 * (THREADS == 0)
    texts = [nvcc(source, "-rdc=true") for source in (first, second)]
    check(Case(texts, Launch([Out(expected, "i4")]), results={"table": Out(np.arange(1, 5), "i4")}), target)


def giving(name, number, linkage=".visible"):
    return f"{linkage} .func (.reg .b32 r) {name}() {{ mov.b32 r, {number}; }}\n"


def test_weak_common_and_alias(target):
    declarations = giving("chosen", 1, ".weak") + giving("kept", 20, ".weak")
    declarations += ".extern .func (.reg .b32 r) other(); .common .global .u32 pool[1];"
    body = """call (%r0), chosen; call (%r1), kept; call (%r2), other; add.u32 %r0, %r0, %r1;
        add.u32 %r0, %r0, %r2; st.global.u32 [out], %r0; st.global.u32 [pool], 5;"""
    second = HEADER + giving("chosen", 2) + giving("real", 300) + ".common .global .u32 pool[3];"
    second += ".visible .func (.reg .b32 r) other(); .alias other, real;"
    launch = Launch([Out(np.array([322], "u4"))], block=1)
    texts = [kernel(body, declarations=declarations), second]
    check(Case(texts, launch, results={"pool": Out(np.array([5, 0, 0], "u4"))}), target)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("", r"<ptx 1>:9:\d+: error: function 'f' is not defined in any input"),
        (giving("f", 1), r"<ptx 1>:10:\d+: error: variable 'x' is not defined in any input"),
        (
            giving("f", 1) + giving("g", 2),
            r"<ptx 2>:5:\d+: error: 'g' is defined twice; the first is at <ptx 1>:3",
        ),
        (".visible .global .u32 f;", r"'f' is a .global variable here, but a function at <ptx 1>:2"),
    ],
)
def test_a_symbol_at_fault_is_named_with_its_line(second, message):
    declarations = ".extern .func (.reg .b32 r) f(); .extern .global .u32 x;\n" + giving("g", 1).strip()
    first = kernel("call (%r0), f;\nst.global.u32 [x], %r0;", declarations=declarations)
    with pytest.raises(ptx2amd.CompileError, match=message):
        ptx2amd.compile([first, HEADER + second], arch="gfx1100")
