"""Orderings, scopes and cache hints.

The emulator has no caches, so most of this reads the machine code, and compares it with the code sequences
under "Memory Model" in LLVM's AMDGPUUsage.
"""

import re

import numpy as np
import pytest

from tests.harness import Buffer, Case, In, Launch, Out, check, nvcc
from tests.instructions.kernels import instructions, kernel, kernels

# For cta, gpu and sys: the cache bits of a load and of a store, what a release writes back, and what an
# acquire invalidates. Then the bits of a streaming load and store.
GL0, GL1 = "buffer_gl0_inv", "buffer_gl1_inv"
SCOPES_12 = ["scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS"]
CACHES = {
    "gfx1030": {
        "load": ["glc", "glc dlc", "glc dlc"], "store": ["", "", ""], "release": [[], [], []],
        "acquire": [[GL0], [GL1, GL0], [GL1, GL0]], "streaming": ["slc", "glc slc"],
    },
    "gfx1100": {
        "load": ["glc", "glc", "glc"], "store": ["", "", ""], "release": [[], [], []],
        "acquire": [[GL0], [GL1, GL0], [GL1, GL0]], "streaming": ["slc dlc", "glc slc dlc"],
    },
    "gfx1201": {
        "load": SCOPES_12, "store": SCOPES_12, "release": [[], [], ["global_wb scope:SCOPE_SYS"]],
        "acquire": [[f"global_inv {scope}"] for scope in SCOPES_12],
        "streaming": ["th:TH_LOAD_NT", "th:TH_STORE_NT"],
    },
    "gfx90a": {
        "load": ["", "glc", "glc"], "store": ["", "", ""], "release": [[], [], ["buffer_wbl2"]],
        "acquire": [[], ["buffer_wbinvl1_vol"], ["buffer_invl2", "buffer_wbinvl1_vol"]],
        "streaming": ["glc slc", "glc slc"],
    },
    "gfx942": {
        "load": ["sc0", "sc1", "sc0 sc1"], "store": ["sc0", "sc1", "sc0 sc1"],
        "release": [[], ["buffer_wbl2 sc1"], ["buffer_wbl2 sc0 sc1"]],
        "acquire": [[], ["buffer_inv sc1"], ["buffer_inv sc0 sc1"]], "streaming": ["nt", "nt"],
    },
}  # fmt: skip
OPERANDS = {"ld": "%r1, [%d0]", "st": "[%d0], t", "atom": "%r1, [%d0], t", "red": "[%d0], t"}
WIDE_OPERANDS = {"ld": "{%r1, %r2, %r3, %r4}, [%d0]", "st": "[%d0], {t, t, t, t}"}


def expectations(caches):
    """Each instruction, with the accesses and cache operations that it must become."""
    load, store = ([f"{kind} {bits}".strip() for bits in caches[kind]] for kind in ("load", "store"))
    yield "ld.global.u32", ["load"]
    yield "st.global.u32", ["store"]
    for level, scope in [(0, "cta"), (0, "cluster"), (1, "gpu"), (2, "sys")]:
        release, acquire = caches["release"][level], caches["acquire"][level]
        yield f"ld.relaxed.{scope}.global.u32", [load[level]]
        yield f"ld.acquire.{scope}.global.u32", [load[level], *acquire]
        yield f"st.relaxed.{scope}.global.u32", [store[level]]
        yield f"st.release.{scope}.global.u32", [*release, store[level]]
        yield f"atom.{scope}.global.add.u32", ["atomic"]
        yield f"atom.acquire.{scope}.global.add.u32", ["atomic", *acquire]
        yield f"atom.acq_rel.{scope}.global.exch.b32", [*release, "atomic", *acquire]
        yield f"red.release.{scope}.global.add.u32", [*release, "atomic"]
        yield f"fence.acquire.{scope}", acquire
        yield f"fence.release.{scope}", release
        for fence in ("fence", "fence.sc", "fence.acq_rel"):
            yield f"{fence}.{scope}", release + acquire
        if scope != "cluster":
            yield f"membar.{scope.replace('gpu', 'gl')}", release + acquire
        # Wider than LLVM's atomics: one volatile access, which bypasses at least as much, and a fence.
        yield f"ld.acquire.{scope}.global.v4.u32", [load[2], *acquire]
        yield f"st.release.{scope}.global.v4.u32", [*release, store[2]]
    for word in ("volatile", "mmio.relaxed.sys", "cv"):
        yield f"ld.global.{word}.u32", [load[2]]
    for word in ("volatile", "mmio.relaxed.sys", "wt"):
        yield f"st.global.{word}.u32", [store[2]]
    yield "ld.global.cg.u32", [load[1]]
    for word in ("cs", "lu", "L1::evict_first", "nc.L1::no_allocate"):
        yield f"ld.global.{word}.u32", [f"load {caches['streaming'][0]}"]
    yield "st.global.cs.u32", [f"store {caches['streaming'][1]}"]


def memory_operations(lines):
    """Accesses of a word or more, each with its cache bits, and cache operations."""
    for line in lines:
        opcode, *words = line.split()
        bits = [word for word in words if re.fullmatch(r"[gsd]lc|sc[01]|nt|(scope|th):.*", word)]
        if re.fullmatch(r"global_(inv|wb)|buffer_\w+", opcode):
            yield line
        elif opcode.startswith("global_atomic"):
            yield "atomic"
        elif found := re.fullmatch(r"global_(load|store)_(dword(x4)?|b32|b128)", opcode):
            yield " ".join([found[1], *bits])


def test_cache_bits_and_fences(arch):
    expected, bodies = dict(expectations(CACHES[arch])), {}
    for index, spelling in enumerate(expected):
        operands = (WIDE_OPERANDS if ".v4" in spelling else OPERANDS).get(spelling.partition(".")[0], "")
        body = f"""mad.wide.u32 %d0, t, 16, out; st.global.u8 [%d0+512], t; {spelling} {operands};
            shr.u32 %r5, %r1, 20; add.u32 %r5, %r5, %r1; st.global.u8 [%d0+1024], %r5;"""
        bodies[f"k{index}"] = body
    code = instructions(kernels(bodies), arch)
    for index, (spelling, operations) in enumerate(expected.items()):
        lines = code[f"k{index}"]
        if ".v4" in spelling and arch == "gfx1100":  # where a volatile access also skips the last-level cache
            lines = [line.removesuffix(" dlc") for line in lines]
        assert list(memory_operations(lines)) == operations, spelling
        if re.search(r"(release|acq_rel|sc|membar)\.(gpu|gl|sys)", spelling):
            earlier = next(n for n, line in enumerate(lines) if re.match(r"global_store_(byte|b8)", line))
            later = next(
                n for n, line in enumerate(lines) if n > earlier and re.match("global_(store|atomic)", line)
            )
            assert re.search(r"vmcnt\(0\)|vscnt|storecnt", " ".join(lines[earlier:later])), spelling


@pytest.mark.parametrize(
    "wait",
    [
        "ld.acquire.gpu.global.u32 %r1, [flag];",
        "ld.volatile.global.u32 %r1, [flag]; membar.gl;",
        "ld.volatile.global.v4.u32 {%r1, %r2, %r3, %r4}, [flag]; membar.gl;",
        "atom.acquire.gpu.global.add.u32 %r1, [flag], 1;",
        "atom.shared.exch.b32 %r1, [turn], 0; fence.acq_rel.cta;",
    ],
)
def test_data_behind_an_acquire_avoids_the_scalar_cache(wait):
    body = f"""again: {wait} setp.eq.u32 %p0, %r1, 0; @%p0 bra again;
        ld.global.u32 %r2, [data+1028]; mad.wide.u32 out, t, 4, out; st.global.u32 [out], %r2;"""
    declarations = ".global .align 16 .u32 flag[4], data[300]; .shared .u32 turn;"
    loads = [
        line
        for line in instructions(kernel(body, declarations=declarations), "gfx1100")["k"]
        if "_load_b32" in line
    ]
    assert loads[-1].startswith("global_load")


SOURCE = """
extern "C" __global__ void relay(volatile int *turn, int *values) {
    if (threadIdx.x) return;
    while (*turn != gridDim.x - 1 - blockIdx.x) {}
    __threadfence();
    values[blockIdx.x] = 2 * values[blockIdx.x + 1] + 1;
    __threadfence();
    *turn = *turn + 1;
}

extern "C" __global__ void locked(int *lock, int *total) {
    if (threadIdx.x % 32) return;
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    *total = *total + threadIdx.x + blockIdx.x;
    __threadfence();
    atomicExch(lock, 0);
}

extern "C" __global__ void warp_synchronous(const int *in, int *out) {
    __shared__ int storage[96];
    volatile int *sums = storage + threadIdx.x / 32 * 48;
    int lane = threadIdx.x % 32;
    sums[lane] = in[threadIdx.x];
    if (lane < 16) sums[lane + 32] = 0;
    for (int step = 16; step; step /= 2) sums[lane] += sums[lane + step];
    if (!lane) out[threadIdx.x / 32] = sums[0];
}
"""


@pytest.mark.parametrize("order", ["forward", 3])
def test_volatile_idioms(target, order):
    x = np.arange(64, dtype="i4") ** 2
    values = Buffer(np.zeros(5, "i4"), np.array([15, 7, 3, 1, 0]))
    lock, total = In(np.zeros(1, "i4")), Buffer(np.zeros(1, "i4"), np.array([3 * 192 + 4 * 3]))
    launches = [
        Launch([Buffer(np.zeros(1, "i4"), np.array([4])), values], grid=4, kernel="relay"),
        Launch([lock, total], grid=3, block=128, kernel="locked"),
        Launch([In(x), Out(x.reshape(2, 32).sum(axis=1), "i4")], block=64, kernel="warp_synchronous"),
    ]
    check(Case(nvcc(SOURCE), launches), target, order)
