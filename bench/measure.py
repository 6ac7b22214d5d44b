"""Measures a process, and the size of a program."""

import os
import re
import sys
from dataclasses import dataclass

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


def measure_in_turns(commands, repeat):
    """The same for several commands, so that a slow spell of the machine falls on all alike."""
    rounds = [[measure(command) for command in commands] for _ in range(repeat)]
    return [min(runs) for runs in zip(*rounds, strict=True)]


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
