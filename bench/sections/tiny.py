"""Start-up: a kernel of about 30 instructions, against a process that only imports LLVM."""

import sys

from bench.measure import measure
from bench.modules import generated_module
from bench.report import print_table, print_verdict


def report(settings):
    path = settings.write("tiny.ptx", generated_module(1, 2))
    ours = measure(settings.compile_command(path), 10)
    floor = measure([sys.executable, "-c", "import llvmlite.binding"], 10)
    rows = [["ptx2amd", 1000 * ours.seconds], ["import llvmlite.binding", 1000 * floor.seconds]]
    print_table("A kernel of 29 instructions", ["Process", "ms"], rows)
    print_verdict("Time over the import", ours.seconds / floor.seconds, 2.5)
