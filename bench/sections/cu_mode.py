"""RDNA's two ways to place a block: on a whole workgroup processor (WGP), which we use, or on one of its
compute units (CU). Both sides are our .ll output, finished by llc."""

import re

from bench.measure import measure
from bench.modules import Module
from bench.report import print_table
from corpus.programs import PROGRAMS
from tests.harness import check_code
from tests.tools import find_tool, run

WITH_BARRIERS = ("matmul", "scan", "reduction", "bitonic_sort", "transpose")
HUNGRY = Module("mmf-instance-ncols_1"), Module("solve_tri"), Module("wkv")


def both_ways(settings, path):
    """The assembly and the code object of each."""
    measure(settings.compile_command(path, output="out.ll"))
    text, unlinked, linked = (settings.folder / f"out.{suffix}" for suffix in ("s", "o", "hsaco"))
    for sign in "-+":
        run(
            [
                find_tool("llc"),
                f"-mattr={sign}cumode",
                "-mcpu=gfx1100",
                settings.folder / "out.ll",
                "-o",
                text,
            ]
        )
        assembler = [
            find_tool("llvm-mc"),
            "-triple=amdgcn-amd-amdhsa",
            "-mcpu=gfx1100",
            "-mattr=+real-true16",
        ]
        run([*assembler, "-filetype=obj", text, "-o", unlinked])
        run([find_tool("ld.lld"), "-shared", unlinked, "-o", linked])
        yield text.read_text(), linked.read_bytes()


def report(settings):
    rows = []
    for program in settings.select([PROGRAMS[name] for name in WITH_BARRIERS]):
        rows.append([program.name, "executed instructions"])
        for _, code in both_ways(settings, program.ptx):
            rows[-1].append(check_code(program.case(), code, program.name).stats[0].instructions)
    for module in settings.select(HUNGRY):
        texts = [text for text, _ in both_ways(settings, module.path)]
        spills = (sum(map(int, re.findall(r"\.vgpr_spill_count: (\d+)", text))) for text in texts)
        rows.append([module.name, "spilled VGPRs", *spills])
    if rows:
        print_table("WGP mode against CU mode on gfx1100", ["Input", "Measure", "WGP", "CU"], rows)
