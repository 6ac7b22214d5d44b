"""Wall time and peak memory of a whole cold process on large real modules, beside ptxas's and those of any
compiler given with --compiler."""

import shlex
from statistics import geometric_mean

from bench.measure import measure_in_turns, ptx_instructions
from bench.modules import LARGE_MODULES
from bench.report import groups, label, print_means, print_table
from tests.harness.cuda import cuda_tool


def report(settings):
    others = [shlex.split(command) for command in settings.compilers]
    rows, ratios, other_ratios = [], [], [[] for _ in others]
    for module in settings.select(LARGE_MODULES):
        path, output = module.path, settings.folder / "other.out"
        commands = [settings.compile_command(path), [cuda_tool("ptxas"), "-arch=sm_80", path, "-o", output]]
        commands += [[word.format(input=path, output=output) for word in command] for command in others]
        ours, ptxas, *rest = costs = measure_in_turns(commands, settings.repeat)
        ratios.append((module, ours.seconds / ptxas.seconds))
        for results, cost in zip(other_ratios, rest, strict=True):
            results.append((module, ours.seconds / cost.seconds))
        text = path.read_text()
        cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in costs]
        rows.append([label(module), ptx_instructions(text), text.count(".entry "), ratios[-1][1], *cells])
    if not rows:
        return
    header = ["Module", "PTX", "Kernels", "Over ptxas", "ptx2amd", "ptxas", *settings.compilers]
    print_table("Compile time and peak memory", header, rows)
    print_means("Wall time over ptxas", ratios, 1.65)
    for command, results in zip(settings.compilers, other_ratios, strict=True):
        for title, figures in groups(results):
            print(f"Wall time over `{command}`, geometric mean of {title}: {geometric_mean(figures):.2f}")
