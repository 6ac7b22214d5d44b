"""What the sections share: their settings, timing a process, counting instructions, and printing."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from bench.wild import ROOT
from tests.tools import find_tool, run

# A child's peak memory starts at its parent's size, so a small process stands between us and the command.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss / 1024}")
sys.exit(status != 0)
"""


@dataclass
class Settings:
    folder: Path  # for files that last as long as the run
    names: list
    repeat: int
    compilers: list
    matched: set = field(default_factory=set)

    def select(self, items):
        """Those of `items` that the command line names, or all if it names none."""
        chosen = [item for item in items if not self.names or item.name in self.names]
        self.matched.update(item.name for item in chosen)
        return chosen

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def compile_command(self, path, *flags, output="out.hsaco"):
        return [
            sys.executable,
            "-m",
            "ptx2amd",
            path,
            "-o",
            self.folder / output,
            "--arch",
            "gfx1100",
            *flags,
        ]


@dataclass(order=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the largest single process
    stdout: str


def measure(command, repeat=1):
    """The cost of a whole cold process, in the fastest of `repeat` runs."""
    # A cache set in the environment would change the figures, and so would compiling bytecode in each run.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PTX2AMD_", "PYTHONDONTWRITE"))
    }
    costs = []
    for _ in range(repeat):
        output = run([sys.executable, "-ISc", LAUNCHER, *command], cwd=ROOT, env=environment)
        stdout, figures = output.rstrip("\n").rsplit("\n", 1)
        costs.append(Cost(*map(float, figures.split()), stdout))
    return min(costs)


def ptx_instructions(text):
    return len(
        re.findall(
            r"(?:^|[;{])\s*(?:@!?%?\w+\s+)?[a-z][\w.:]*(?:\s[^;]*)?(?=;)", re.sub(r"//.*", "", text), re.M
        )
    )


def machine_opcodes(path):
    """The opcode of each instruction of a code object, less padding."""
    opcodes = re.findall(r"^\t([a-z]\w+)", run([find_tool("llvm-objdump"), "-d", path]), re.M)
    return [each for each in opcodes if each not in ("s_nop", "s_delay_alu", "s_code_end")]


def print_table(title, header, rows):
    """Prints a Markdown table, with floats to two places."""
    cells = [
        [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in [header, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for first, *rest in cells:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print(flush=True)


def print_verdict(what, value, limit):
    print(f"{what}: {value:.2f} ({'within' if value <= limit else 'OVER'} the limit of {limit})", flush=True)


def label(item):
    return item.name + (" (held out)" if item.held_out else "")


def groups(results):
    """Splits (item, figure) pairs into the figures of the tuned items and of the held-out ones."""
    for title, held_out in (("tuned", False), ("held out", True)):
        if figures := [figure for item, figure in results if item.held_out == held_out]:
            yield f"{len(figures)} {title}", figures


def print_means(what, results, limit):
    for title, figures in groups(results):
        print_verdict(f"{what}, geometric mean of {title}", geometric_mean(figures), limit)
