"""One round of the main loop of Triton's f16 matmul, for a whole block, against Triton's own AMD back end.
A round is the difference between two depths. These are counts on the emulator, not times on a GPU."""

import json

import numpy as np

from bench.report import print_table, print_verdict
from bench.wild import ROOT, packages
from corpus.programs.python_kernels import matmul_launch
from ptx2amd.targets import TARGETS
from tests.harness import Case, check_code, compile_case
from tests.tools import run

ARCHES = ("gfx1100", "gfx1201", "gfx942")
SHAPES = ((64, 4), (128, 8), (128, 4))  # the side of a block's tile, and its warps


def one_round(code, tile, threads, shared):
    """All instructions, those of the matrix unit, and the kernel's spills."""
    counts = []
    for depth in (96, 128):
        launch = matmul_launch(np.random.default_rng(0), np.float16, tile, depth)
        launch.block, launch.shared, launch.kernel = threads, shared, "matmul"
        result = check_code(Case("", launch), code, "the matmul")
        (stats,) = result.stats
        matrix = sum(
            count for name, count in stats.by_opcode.items() if name.startswith(("v_wmma", "v_mfma"))
        )
        counts.append(np.array([stats.instructions, matrix]) // launch.grid)
    return (*(counts[1] - counts[0]).tolist(), result.device.kernels["matmul"][".vgpr_spill_count"])


def report(settings):
    rows = []
    for tile, warps in SHAPES:
        command = [
            packages.install("triton"),
            "-m",
            "bench.triton_matmul",
            settings.folder,
            str(tile),
            str(warps),
        ]
        shared = json.loads(run([*command, *ARCHES], cwd=ROOT))
        for arch in ARCHES:
            code = compile_case(Case((settings.folder / "ptx").read_text(), []), arch).code
            ours = one_round(code, tile, 32 * warps, shared["ptx"])
            threads = TARGETS[arch].wave_size * warps
            theirs = one_round((settings.folder / arch).read_bytes(), tile, threads, shared[arch])
            pairs = [f"{first} / {second}" for first, second in zip(ours, theirs, strict=True)]
            rows.append([f"{tile}x{tile}x32, {warps} warps", arch, ours[0] / theirs[0], *pairs])
    header = ["Tile", "Target", "Ratio", "Executed", "Matrix", "Spills"]
    print_table("A round of the f16 matmul, ours / Triton's for AMD", header, rows)
    print_verdict("Executed instructions, worst", max(row[2] for row in rows), 2)
