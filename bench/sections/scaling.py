"""How the time and memory of our own stages grow: ten times the kernels, and a kernel ten times as long.
The output is .ll, so no machine code is made; the memory figure does include LLVM's optimiser."""

import json

from bench.measure import measure
from bench.modules import generated_module
from bench.report import print_table, print_verdict

LLVM_STAGES = ("llvm-opt", "codegen", "link")


def report(settings):
    def own_cost(kernels, steps):
        path = settings.write("scaled.ptx", generated_module(kernels, steps))
        cost = measure(settings.compile_command(path, "-j", "1", "--json", output="out.ll"), settings.repeat)
        stages = json.loads(cost.stdout)["stages"]
        return sum(seconds for name, seconds in stages.items() if name not in LLVM_STAGES), cost.megabytes

    _, floor = own_cost(1, 1)
    rows = []
    for name, shapes in {"Kernels": [(25, 20), (250, 20)], "Length": [(1, 500), (1, 5000)]}.items():
        (seconds, megabytes), (more_seconds, more_megabytes) = (own_cost(*shape) for shape in shapes)
        times = [seconds, more_seconds, more_seconds / seconds]
        rows.append(
            [name, *times, megabytes, more_megabytes, (more_megabytes - floor) / max(megabytes - floor, 1)]
        )
    header = ["Ten times the", "s", "s after", "Growth", "MB", "MB after", "Growth over a tiny kernel's"]
    print_table("Our own stages, from 5,000 to 50,000 instructions", header, rows)
    print_verdict("Worst growth in time", max(row[3] for row in rows), 12)
    print_verdict("Worst growth in memory", max(row[6] for row in rows), 12)
