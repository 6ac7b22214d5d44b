"""`make corpus`: makes the PTX again from the sources, for all programs or for those named."""

import sys

from bench.wild import ROOT, packages
from corpus.program import PTX, SOURCES
from corpus.programs import PROGRAMS
from tests.harness.cuda import cuda_tool
from tests.tools import find_tool, run

CLANG_FLAGS = (
    "-x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx80 -nocudainc -nocudalib -O3 -S"
)

if __name__ == "__main__":
    programs = [PROGRAMS[name] for name in sys.argv[1:] or PROGRAMS]
    commands = {
        "nvcc": [cuda_tool("nvcc"), "-ptx", "-arch=sm_80"],
        "clang": [find_tool("clang"), *CLANG_FLAGS.split()],
    }
    for each in programs:
        if each.producer in commands:
            run([*commands[each.producer], each.source.name, "-o", each.ptx], cwd=SOURCES)
    for package in {each.producer for each in programs} - commands.keys():
        run([packages.install(package), "-m", f"corpus.sources.{package}_kernels", PTX], cwd=ROOT)
