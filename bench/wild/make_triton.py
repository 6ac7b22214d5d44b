"""Triton's PTX for the corpus's kernels over many types and tiles, and for a few more."""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.language.extra import libdevice

from corpus.sources import triton_kernels as kernels
from corpus.sources.triton_kernels import build


@triton.jit
def dropout(x, out, rate, seed, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.where(tl.rand(seed, i) > rate, tl.load(x + i) / (1 - rate), 0.0))


@triton.jit
def scatter_add(x, index, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(out + tl.load(index + i), tl.load(x + i))


@triton.jit
def rank(x, ordered, best, counts, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    values = tl.load(x + i)
    tl.store(ordered + i, tl.sort(values))
    tl.store(best, tl.argmax(values, 0))
    tl.store(counts + tl.arange(0, 64), tl.histogram(values.to(tl.int32) & 63, 64))


@triton.jit
def special(x, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    value = tl.load(x + i)
    tl.store(out + i, libdevice.pow(tl.erf(value), tl.sin(value)) + libdevice.log1p(libdevice.tanh(value)))


def builds():
    for t in ("fp16", "bf16", "fp32"):
        yield f"swiglu_{t}", build(kernels.swiglu, f"*{t} *{t} *{t} i32", BLOCK=1024)
        yield f"softmax_{t}", build(kernels.softmax, f"*{t} *{t} i32", warps=8, BLOCK=2048)
        yield f"rms_norm_{t}", build(kernels.rms_norm, f"*{t} *{t} *{t} i32 fp32", BLOCK=1024)
        yield f"dropout_{t}", build(dropout, f"*{t} *{t} fp32 i32", BLOCK=512)
        yield f"scatter_add_{t}", build(scatter_add, f"*{t} *i64 *{t}", BLOCK=512)
    for t in ("fp32", "fp64"):
        yield f"cumsum_{t}", build(kernels.cumsum, f"*{t} *{t}", BLOCK=1024)
        yield f"special_{t}", build(special, f"*{t} *{t}", BLOCK=128)
        yield f"rank_{t}", build(rank, f"*{t} *{t} *i32 *i32", BLOCK=256)
    for name, t, result in [
        ("f16", "fp16", "fp16"),
        ("bf16", "bf16", "bf16"),
        ("tf32", "fp32", "fp32"),
        ("s8", "i8", "i32"),
    ]:
        for tile in (64, 128):
            types = f"*{t} *{t} *{result} i32 i32 i32"
            tiles = {"BM": tile, "BN": tile, "BK": 32}
            yield f"matmul_{name}_{tile}", build(kernels.matmul, types, aligned=list("abcMNK"), **tiles)
    for name, t, causal in [("f16", "fp16", False), ("f16_causal", "fp16", True), ("bf16", "bf16", False)]:
        types = f"*{t} *{t} *{t} *{t} i32 fp32"
        yield f"attention_{name}", build(kernels.attention, types, D=64, BM=64, BN=32, CAUSAL=causal)


if __name__ == "__main__":
    for name, compiled in builds():
        Path(sys.argv[1], f"{name}.ptx").write_text(compiled.asm["ptx"])
