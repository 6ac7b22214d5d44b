"""Whole kernels from wmma and CUTLASS, and the matrix pass on loops. Triton's are in the corpus."""

import importlib.metadata
from pathlib import Path

import numpy as np
import pytest

from corpus.programs import PROGRAMS
from corpus.programs.python_kernels import matmul_launch
from tests.harness import Buffer, Case, In, Launch, Out, check, nvcc

A, B, C = np.random.default_rng(0).integers(-8, 9, (3, 64, 64)) / 4
SIZE = np.int32(64)


def ptx():
    include = importlib.metadata.distribution("nvidia-cutlass").locate_file("cutlass_library/source/include")
    source = Path(__file__).with_name("kernels.cu").read_text()
    return nvcc(source, f"-I{include}", "-std=c++17", "--expt-relaxed-constexpr", "-DNDEBUG")


def launch(kernel, result, grid=4, block=128, b=B, **options):
    result.compare = np.equal  # either zero will do
    return Launch(
        [In(A.astype("f2")), In(b.astype("f2", order="C")), result, SIZE], grid, block, kernel, **options
    )


def matrix_instructions(by_opcode):
    return sum(count for name, count in by_opcode.items() if name.startswith(("v_wmma", "v_mfma")))


def test_kernels(target):
    row, k = np.ogrid[:64, :64]
    uneven = 2 * (A * (k // 16 <= row // 16) * ~((row >= 48) & (k // 16 == 1))) @ B + 1
    swapping = np.where(k // 2 % 2, (A * (k // 16 % 2 == 0)) @ B, A @ B)  # odd lanes hold these columns
    launches = [
        launch("wmma_gemm", Buffer(C.astype("f4"), 2 * A @ B + C)),
        launch("wmma_gemm", Buffer(C.astype("f4"), np.where(row < 48, 2 * A @ B + C, C)), block=96),
        launch("uneven", Out(uneven, "f2")),
        launch("swapping", Out(swapping, "f4")),
        launch("cutlass_gemm", Out(A @ B, "f4"), 1, b=B.T, shared=32768),
        launch("lingering", Out((A * (4 - k // 16)) @ B + (k // 2 % 2) * (A @ B), "f4")),
    ]
    run = check(Case(ptx(), launches), target)
    if target in ("gfx1100", "gfx1201", "gfx90a", "gfx942"):
        counts = [matrix_instructions(stats.by_opcode) for stats in run.stats]
        assert counts[0] == counts[4] == 64


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201", "gfx942"])
def test_the_main_loop_moves_no_sums(arch):
    def counts(depth):
        launch = matmul_launch(np.random.default_rng(0), np.float16, depth=depth)
        return check(Case(PROGRAMS["triton_matmul_f16"].ptx.read_text(), launch), arch).stats[0].by_opcode

    one_round = counts(128) - counts(96)
    assert matrix_instructions(one_round) == 2 * 4 * 4 * 2
    assert not [name for name in one_round if "bpermute" in name or "readlane" in name]
