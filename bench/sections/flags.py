"""The Python API and each dump flag, against a plain compile of the same module."""

import sys

from bench.measure import measure
from bench.modules import Module
from bench.report import print_table
from ptx2amd.options import DUMPS

API = "import sys, pathlib, ptx2amd; ptx2amd.compile(pathlib.Path(sys.argv[1]).read_text(), arch='gfx1100')"


def report(settings):
    path = Module("convert").path
    commands = {
        "Plain": settings.compile_command(path),
        "ptx2amd.compile()": [sys.executable, "-c", API, path],
    }
    for dump in DUMPS:
        commands[f"--dump-{dump}"] = settings.compile_command(path, f"--dump-{dump}")
    costs = {name: measure(command, settings.repeat) for name, command in commands.items()}
    rows = [
        [name, cost.seconds, cost.seconds / costs["Plain"].seconds, cost.megabytes]
        for name, cost in costs.items()
    ]
    print_table("The API and the dumps, on llama.cpp's convert", ["Compile", "s", "Over plain", "MB"], rows)
