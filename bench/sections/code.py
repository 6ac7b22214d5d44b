"""Generated code against native HIP: each corpus program is built both ways from one source, run on the
emulator, checked against its reference, and counted. These are counts, not times on a GPU."""

from dataclasses import dataclass

from bench.report import groups, label, print_means, print_table, print_verdict
from corpus.native import build_native
from corpus.programs import PROGRAMS
from ptx2amd.result import describe_kernel
from ptx2amd.targets import TARGETS
from tests.harness import check_code, compile_case

ARCHES = ("gfx1100", "gfx942")


@dataclass
class Counts:
    executed: int
    memory: int
    vgprs: int
    sgprs: int
    waves: int  # on a SIMD, as far as vector registers decide it
    spills: int


def count(program, case, code, arch):
    run = check_code(case, code, f"{arch}, in {program.name}")
    (stats,), (metadata,) = run.stats, run.device.kernels.values()
    kernel = describe_kernel(metadata, TARGETS[arch], 0)
    resources = kernel.vgprs, kernel.sgprs, kernel.occupancy, kernel.spills
    return Counts(stats.instructions, stats.memory_instructions, *resources)


def report(settings):
    programs = settings.select([each for each in PROGRAMS.values() if each.native])
    for arch in ARCHES if programs else ():
        rows, ratios, new_spills = [], [], []
        for program in sorted(programs, key=lambda each: each.held_out):
            case = program.case()
            ours = count(program, case, compile_case(case, arch).code, arch)
            native = count(program, case, build_native(program.source, arch), arch)
            ratios.append((program, ours.executed / native.executed))
            pairs = [f"{figure} / {getattr(native, name)}" for name, figure in vars(ours).items()]
            rows.append([label(program), ratios[-1][1], *pairs])
            if ours.spills and not native.spills:
                new_spills.append(program.name)
        header = ["Program", "Ratio", "Executed", "Memory", "VGPRs", "SGPRs", "Waves", "Spills"]
        print_table(f"Generated code on {arch}, ours / native HIP", header, rows)
        print_means("Executed instructions", ratios, 1.05)
        for title, figures in groups(ratios):
            print_verdict(f"Executed instructions, worst of {title}", max(figures), 1.3)
        print("Spills where the native build has none:", ", ".join(new_spills) or "none")
