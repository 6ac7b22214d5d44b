"""The Triton kernels. `python -m corpus.sources.triton_kernels FOLDER` writes the corpus's PTX."""

import os
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

os.environ["TRITON_DISABLE_LINE_INFO"] = "1"  # it holds absolute paths
SM_80 = GPUTarget("cuda", 80, 32)


def build(kernel, types, target=SM_80, aligned=None, warps=4, **constants):
    """Compiles a kernel. `types` are those of its run-time arguments; the arguments named in `aligned`
    (by default, the pointers) are promised to be multiples of 16."""
    signature = dict(zip(kernel.arg_names, types.split(), strict=False))
    aligned = aligned or [name for name, kind in signature.items() if kind.startswith("*")]
    attributes = {(kernel.arg_names.index(name),): [["tt.divisibility", 16]] for name in aligned}
    source = ASTSource(kernel, signature | dict.fromkeys(constants, "constexpr"), constants, attributes)
    return triton.compile(source, target=target, options={"num_warps": warps, "num_stages": 2})


@triton.jit
def swiglu(gate, up, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + i, mask=i < n).to(tl.float32)
    u = tl.load(up + i, mask=i < n).to(tl.float32)
    tl.store(out + i, g * tl.sigmoid(g) * u, mask=i < n)


@triton.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    i = tl.program_id(0) * width + column
    row = tl.load(x + i, mask=column < width, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + i, powers / tl.sum(powers, 0), mask=column < width)


@triton.jit
def rms_norm(x, weight, out, width, epsilon, BLOCK: tl.constexpr):
    start = tl.program_id(0) * width
    squares = tl.zeros([BLOCK], tl.float32)
    for offset in range(0, width, BLOCK):
        column = offset + tl.arange(0, BLOCK)
        value = tl.load(x + start + column, mask=column < width, other=0.0).to(tl.float32)
        squares += value * value
    scale = tl.rsqrt(tl.sum(squares, 0) / width + epsilon)
    for offset in range(0, width, BLOCK):
        column = offset + tl.arange(0, BLOCK)
        value = tl.load(x + start + column, mask=column < width).to(tl.float32)
        gain = tl.load(weight + column, mask=column < width).to(tl.float32)
        tl.store(out + start + column, value * scale * gain, mask=column < width)


@triton.jit
def cumsum(x, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.cumsum(tl.load(x + i), 0))


@triton.jit
def matmul(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """c = a @ b, all row-major, with sizes that are multiples of the tile's."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    left = a + rows[:, None] * K + depth[None, :]
    right = b + depth[:, None] * N + columns[None, :]
    total = tl.zeros([BM, BN], tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32)
    for _ in range(0, K, BK):
        total = tl.dot(tl.load(left), tl.load(right), total, out_dtype=total.dtype)
        left += BK
        right += BK * N
    tl.store(c + rows[:, None] * N + columns[None, :], total)


@triton.jit
def attention(
    q, k, v, out, length, scale, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, CAUSAL: tl.constexpr
):
    """Flash attention over [head, length, D]: one pass over the keys, with a running softmax."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    features = tl.program_id(1) * length * D + tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + features[None, :])
    peak = tl.full([BM], -float("inf"), tl.float32)
    mass = tl.zeros([BM], tl.float32)
    total = tl.zeros([BM, D], tl.float32)
    for start in range(0, length, BN):
        columns = start + tl.arange(0, BN)
        scores = tl.dot(queries, tl.load(k + columns[None, :] * D + features[:, None])) * scale
        if CAUSAL:
            scores = tl.where(rows[:, None] >= columns[None, :], scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        values = tl.load(v + columns[:, None] * D + features[None, :])
        total = tl.dot(weights.to(values.dtype), values, total * decay[:, None])
        mass, peak = mass * decay + tl.sum(weights, 1), new_peak
    tl.store(out + rows[:, None] * D + features[None, :], total / mass[:, None])


if __name__ == "__main__":
    for name, compiled in {
        "swiglu": build(swiglu, "*fp16 *fp16 *fp16 i32", BLOCK=512),
        "softmax": build(softmax, "*fp32 *fp32 i32", BLOCK=256),
        "rms_norm": build(rms_norm, "*fp32 *fp32 *fp32 i32 fp32", BLOCK=256),
        "cumsum": build(cumsum, "*i32 *i32", BLOCK=512),
        **{
            f"matmul_{name}": build(
                matmul, f"*{t} *{t} *{t} i32 i32 i32", aligned=list("abcMNK"), BM=64, BN=64, BK=32
            )
            for name, t in [("f16", "fp16"), ("bf16", "bf16"), ("tf32", "fp32")]
        },
        "attention": build(attention, "*fp16 *fp16 *fp16 *fp16 i32 fp32", D=32, BM=64, BN=32, CAUSAL=True),
    }.items():
        Path(sys.argv[1], f"triton_{name}.ptx").write_text(compiled.asm["ptx"])
