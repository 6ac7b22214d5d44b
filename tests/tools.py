"""Finds LLVM's programs, and runs any program."""

import shutil
import subprocess
from functools import cache

LLVM_VERSION = 22


@cache
def find_tool(name: str) -> str:
    """The path of an LLVM tool on PATH, preferring the version that the tests are written for."""
    path = shutil.which(f"{name}-{LLVM_VERSION}") or shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"neither {name}-{LLVM_VERSION} nor {name} is on PATH")
    return path


def run(command, **options):
    """Runs a tool and returns its stdout. A failure raises, with what the tool said."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout
