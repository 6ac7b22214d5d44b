"""NVIDIA's offline tools: nvcc makes PTX from CUDA, and ptxas judges PTX. Neither needs a GPU."""

import functools
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from tests.tools import run


@functools.cache
def cuda_tool(name):
    """The path of nvcc or ptxas: from PATH, or else from the nvidia-cuda-nvcc wheel."""
    wheel = Path(sysconfig.get_path("purelib"), "nvidia", "cu13", "bin")
    path = shutil.which(name) or shutil.which(name, path=wheel)
    if path is None:
        raise FileNotFoundError(f"{name} is neither on PATH nor in {wheel}: run `make setup`")
    return path


@functools.cache
def nvcc(source, *flags):
    """The sm_80 PTX of a CUDA source. Takes about a second, so a process builds each text once."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.cu").write_text(source)
        run([cuda_tool("nvcc"), "-ptx", "-arch=sm_80", *flags, "test.cu", "-o", "test.ptx"], cwd=folder)
        return Path(folder, "test.ptx").read_text()


def ptxas_errors(ptx):
    """What ptxas has against a text, or "" if it is valid."""
    command = [cuda_tool("ptxas"), "-O0", f"-arch={ptxas_arch(ptx)}", "test.ptx"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.ptx").write_text(ptx)
        done = subprocess.run([*command, "-o", os.devnull], cwd=folder, capture_output=True, text=True)
    return f"{done.stderr}ptxas exited with {done.returncode}" if done.returncode else ""


def ptxas_arch(ptx):
    """The oldest GPU for which ptxas 13 compiles this text."""
    target = re.search(r"\.target\s+(sm_(\d+)[af]?)", ptx)
    return target[1] if target and int(target[2]) >= 75 else "sm_75"
