"""Runs C expressions of a, b and c on the emulator and on the host, and compares the results.

Each expression becomes one kernel that evaluates it with a thread for each input, and one that evaluates it
in a uniform loop, which makes LLVM pick scalar instructions.
"""

import ctypes
import itertools
from functools import cache
from typing import NamedTuple

import numpy as np

from tests.emulator import Device
from tests.emulator.tests.toolchain import build_for_gpu, build_for_host

BLOCK = 128
UNIFORM_COUNT = 24


class Case(NamedTuple):
    result: str
    argument: str
    expression: str


def cases(signatures, *expressions):
    """`signatures` lists types: one for both argument and result, or result:argument."""
    return [
        Case(result, argument or result, expression)
        for result, _, argument in (signature.partition(":") for signature in signatures.split())
        for expression in expressions
    ]


def _layout(name):
    """The numpy type and the length of a type such as u32 or f16x2."""
    element, _, length = name.partition("x")
    return np.dtype(f"{element[0]}{int(element[1:]) // 8}"), int(length or 1)


def _edges(dtype):
    if dtype.kind != "f":
        top = 1 << 8 * dtype.itemsize
        return np.array([0, 1, 31, top // 2 - 1, top // 2, top - 1], f"u{dtype.itemsize}").view(dtype)
    info = np.finfo(dtype)
    magnitudes = [0, 1, 1 + info.eps, 2.5, info.smallest_subnormal, info.tiny * 1.25, info.max, np.inf]
    return np.array([*magnitudes, *(-value for value in magnitudes), np.nan], dtype)


@cache
def inputs(name):
    """Three rows: random values of every magnitude and of similar ones, then every pair of edge values."""
    dtype, length = _layout(name)
    rng = np.random.default_rng(1)
    values = rng.integers(0, 256, (3, 192 * length * dtype.itemsize), np.uint8).view(dtype)
    if dtype.kind == "f":
        values[np.isnan(values)] = np.nan  # what a signalling NaN gives differs between the two machines
        values[:, ::2] = rng.normal(0, 4, values[:, ::2].shape)
    else:
        values[:, ::2] >>= rng.integers(0, 8 * dtype.itemsize, values[:, ::2].shape).astype(dtype)
    edges = _edges(dtype)
    pairs = np.array(list(itertools.product(edges, edges)), dtype).T
    values = np.hstack([values, [*pairs, rng.choice(edges, pairs.shape[1])]])
    return np.array([np.resize(row, len(row) + -len(row) % (BLOCK * length)) for row in values])


_TEMPLATE = """
#define T {argument}
#define R {result}
static inline __attribute__((always_inline)) R value{n}(T a, T b, T c) {{ return {expression}; }}
#ifdef __AMDGCN__
KERNEL vector{n}(GLOBAL R *out, GLOBAL T *in, u32 count, u32 mode) {{
    u32 i = BLOCK * {block} + THREAD;
    BEFORE;
    out[i] = value{n}(in[i], in[count + i], in[2 * count + i]);
}}
#ifdef UNIFORM
KERNEL uniform{n}(GLOBAL R *restrict out, const GLOBAL T *restrict in, u32 count, u32 mode) {{
    _Pragma("nounroll") for (u32 i = 0; i < {uniform_count}; i++)
        out[i] = value{n}(in[i], in[count + i], in[2 * count + i]);
}}
#endif
#else
void host{n}(R *out, T *in, u32 count, u32 mode) {{
    BEFORE;
    for (u32 i = 0; i < count; i++) out[i] = value{n}(in[i], in[count + i], in[2 * count + i]);
    AFTER;
}}
#endif
#undef T
#undef R
"""


class Suite:
    """`header` may define BEFORE and AFTER, statements that run around the work and can see `mode`."""

    def __init__(self, all_cases, header="", uniform=True, host_flags=()):
        self.cases = all_cases
        self._kinds = ["vector", "uniform"] if uniform else ["vector"]
        self._host_flags = host_flags
        self._source = "#define BEFORE\n#define AFTER\n" + "#define UNIFORM\n" * uniform + header
        for n, case in enumerate(all_cases):
            self._source += _TEMPLATE.format(n=n, block=BLOCK, uniform_count=UNIFORM_COUNT, **case._asdict())

    def device(self, target, **options):
        return Device(build_for_gpu(self._source, target), **options)

    def mismatches(self, device, mode=0):
        """A description of the first wrong result of each kernel that has one."""
        host = build_for_host(self._source, *self._host_flags)
        found = []
        for n, case in enumerate(self.cases):
            values, length = inputs(case.argument), _layout(case.argument)[1]
            count = values.shape[1] // length
            dtype, result_length = _layout(case.result)
            expected = np.zeros((count, result_length), dtype)
            host[f"host{n}"](*(ctypes.c_void_p(x.ctypes.data) for x in (expected, values)), count, mode)
            for kind in self._kinds:
                grid, block, done = (
                    (count // BLOCK, BLOCK, count) if kind == "vector" else (1, 1, UNIFORM_COUNT)
                )
                out = device.upload(np.zeros_like(expected))
                arguments = [out, device.upload(values), np.uint32(count), np.uint32(mode)]
                device.launch(f"{kind}{n}", grid, block, arguments)
                got = device.download(out, dtype, done * result_length).reshape(done, -1)
                for i in np.flatnonzero(~_same(got, expected[:done]).all(axis=1))[:1]:
                    given = values.reshape(3, count, length)[:, i].tolist()
                    found.append(f"{kind}{n} {case} of {given}: {got[i]}, not {expected[i]}")
        return found


def _same(a, b):
    if a.dtype.kind != "f":
        return a == b
    return (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b)
