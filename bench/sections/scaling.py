"""How the time and memory of our own stages grow: ten times the kernels, and a kernel ten times as long.
The output is .ll, so no machine code is made; the memory figure does include LLVM's optimiser."""

import json

from bench.measure import measure, measure_in_turns
from bench.modules import generated_module
from bench.report import print_table, print_verdict

LLVM_STAGES = ("llvm-opt", "codegen", "link")


def report(settings):
    def command(kernels, steps):
        path = settings.write(f"scaled{kernels}x{steps}.ptx", generated_module(kernels, steps))
        return settings.compile_command(path, "-j", "1", "--json", output="out.ll")

    def own(cost):
        stages = json.loads(cost.stdout)["stages"]
        return sum(seconds for name, seconds in stages.items() if name not in LLVM_STAGES), cost.megabytes

    floor = measure(command(1, 1), settings.repeat).megabytes
    rows = []
    for name, shapes in {"Kernels": [(25, 20), (250, 20)], "Length": [(1, 500), (1, 5000)]}.items():
        costs = measure_in_turns([command(*shape) for shape in shapes], settings.repeat)
        (seconds, megabytes), (more_seconds, more_megabytes) = map(own, costs)
        times = [seconds, more_seconds, more_seconds / seconds]
        rows.append(
            [name, *times, megabytes, more_megabytes, (more_megabytes - floor) / max(megabytes - floor, 1)]
        )
    header = ["Ten times the", "s", "s after", "Growth", "MB", "MB after", "Growth over a tiny kernel's"]
    print_table("Our own stages, from 5,000 to 50,000 instructions", header, rows)
    print_verdict("Worst growth in time", max(row[3] for row in rows), 12)
    print_verdict("Worst growth in memory", max(row[6] for row in rows), 12)
