"""MODE writes as placed, against greedy placement; and the time that placing them takes."""

import json
import random

from bench.measure import measure
from bench.modules import LARGE_MODULES
from bench.report import print_table, print_verdict
from corpus.programs import PROGRAMS
from tests.harness import check
from tests.modeopt.sketch import module_text

# Their loops have expf, fmodf, roundf, and interval arithmetic.
MIXING = ("softmax", "gelu", "density", "black_scholes", "sawtooth", "quantise", "interval")


def executed(settings, arch):
    rows, totals = [], [0, 0]
    for program in settings.select([PROGRAMS[name] for name in MIXING]):
        runs = []
        for greedy in (False, True):
            case = program.case()
            case.options["greedy_modes"] = greedy
            runs += check(case, arch).stats
            totals[greedy] += runs[-1].mode_writes
        ours, other = runs
        rows.append(
            [
                program.name,
                f"{ours.mode_writes} / {other.mode_writes}",
                f"{ours.instructions} / {other.instructions}",
            ]
        )
    if rows:
        print_table(f"Executed on {arch}, ours / greedy", ["Program", "MODE writes", "Instructions"], rows)
        print_verdict("MODE writes over greedy's, in total", totals[0] / max(totals[1], 1), 0.5)


def mixed_kernel(blocks):
    """Diamonds and loops, under uniform and divergent branches, with any mode in any block."""
    rng, lines = random.Random(0), []

    def add():
        return f"add.{rng.choice(['rn', 'rn', 'rz', 'rm', 'rp'])}{rng.choice(['', '.ftz'])}.f32 x0, x0, x3"

    for n in range(blocks // 4):
        test = f"and.b32 i7, {rng.choice(['wave', 'lane'])}, {1 << n % 32}; setp.eq.u32 p, i7, 0"
        lines += [f"A{n}: {add()}; {test}; @p bra B{n}; {add()}; bra C{n}; B{n}: {add()}"]
        lines += [f"C{n}: {add()}", *[f"setp.lt.f32 q, x0, x4; @q bra A{n}"] * (n % 3 == 0)]
    return module_text({"k": "; ".join(lines)})


def stage_seconds(settings, path, *flags):
    return json.loads(measure(settings.compile_command(path, "--json", *flags)).stdout)["stages"]


def report(settings):
    for arch in ("gfx1100", "gfx942"):
        executed(settings, arch)
    rows = []
    for module in settings.select(LARGE_MODULES):
        seconds = stage_seconds(settings, module.path)
        rows.append([module.name, 100 * seconds["modeopt"] / sum(seconds.values())])
    if rows:
        print_table("The share of modeopt in the time of all stages", ["Module", "%"], rows)
        print_verdict("Percent of compile time, worst", max(share for _, share in rows), 10)
    if not settings.names:
        seconds = stage_seconds(settings, settings.write("mixed.ptx", mixed_kernel(5000)), "--check")
        print_verdict("Seconds in modeopt, for 5,000 blocks with mixed modes", seconds["modeopt"], 5)
