"""Numba's PTX for kernels that between them use most of its CUDA features."""

import cmath
import math
import sys
from pathlib import Path

from numba import complex64, complex128, cuda, float32, float64, int16, int32, int64, uint8, uint32

from corpus.sources.numba_kernels import build, haversine


def block_sum(x, out):
    partial = cuda.shared.array(32, x.dtype)
    total = x[cuda.grid(1)]
    for step in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, step)
    if cuda.laneid == 0:
        partial[cuda.threadIdx.x // 32] = total
    if cuda.syncthreads_count(int32(total > 0)) and cuda.threadIdx.x < cuda.blockDim.x // 32:
        cuda.atomic.add(out, 0, partial[cuda.threadIdx.x])


def extremes(x, out):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        cuda.atomic.max(out, 0, x[i])
        cuda.atomic.min(out, 1, x[i])


def special(x, out):
    i = cuda.grid(1)
    value = x[i]
    out[i] = math.gamma(value) + math.erfc(value) + math.atan2(value, out[i]) + value % out[i] + round(value)


def spiral(z, out):
    i = cuda.grid(1)
    out[i] = cmath.exp(z[i]) / cmath.sqrt(z[i] + 1) + abs(z[i])


def median(image, out):
    x, y = cuda.grid(2)
    window = cuda.local.array(9, image.dtype)
    for count in range(9):
        value, place = image[(y + count // 3) % image.shape[0], (x + count % 3) % image.shape[1]], count
        while place and window[place - 1] > value:
            window[place] = window[place - 1]
            place -= 1
        window[place] = value
    out[y, x] = window[4]


def bits(x, out):
    i = cuda.grid(1)
    votes = cuda.ballot_sync(0xFFFFFFFF, x[i] > 7)
    out[i] = cuda.popc(x[i]) + cuda.clz(x[i]) + cuda.brev(x[i]) // cuda.ffs(votes) + x[i] ** 3


def report(x, out):
    i = cuda.grid(1)
    print("value", i, x[i])
    out[i] = x[i] / out[i]


def builds():
    for kernel, types in [
        (block_sum, (float32, float64, int32)),
        (extremes, (float32, float64, int64)),
        (special, (float32, float64)),
        (spiral, (complex64, complex128)),
        (bits, (uint32, int64)),
        (report, (float32,)),
    ]:
        for t in types:
            yield f"{kernel.__name__}_{t}", build(kernel, t[:], t[:])
    for t in (uint8, int16, float32):
        yield f"median_{t}", build(median, t[:, :], t[:, :])
    yield "haversine_fast", build(haversine, *[float32[:]] * 3, fastmath=True)
    yield "median_debug", build(median, *[float32[:, :]] * 2, debug=True, opt=False)


if __name__ == "__main__":
    for name, ptx in builds():
        Path(sys.argv[1], f"{name}.ptx").write_text(ptx)
