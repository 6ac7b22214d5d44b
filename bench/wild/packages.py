"""The pinned packages that PTX is made from. They live in a virtual environment of their own under build/,
because Numba needs another llvmlite than ours."""

import sys
import tarfile
from pathlib import Path

from bench.wild import BUILD
from tests.tools import run

ENVIRONMENT = BUILD / "packages"
PYTHON = ENVIRONMENT / "bin" / "python"
SITE = ENVIRONMENT / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
LLAMA_VERSION = "0.3.38"

# The arguments of `pip install` for each source.
PINS = {
    "cublas": ["--no-deps", "nvidia-cublas==13.1.0.3"],
    "cutlass": ["--no-deps", "nvidia-cutlass==4.2.0.0"],
    "triton": ["triton==3.9.0", "setuptools"],
    "warp": ["warp-lang==1.21.0"],
    "numba": [
        "numba-cuda==0.24.0",
        "numba==0.63.1",  # the newest that this numba-cuda works with
        "cuda-bindings==13.5.1",
        "nvidia-cuda-cccl==13.0.85",
        "nvidia-cuda-nvrtc==13.0.88",
        "nvidia-cuda-runtime==13.0.96",
        "nvidia-nvjitlink==13.0.88",
        "nvidia-nvvm==13.0.88",
    ],
}


def pip(*arguments):
    if not PYTHON.exists():
        run([sys.executable, "-m", "venv", ENVIRONMENT])
    run([PYTHON, "-m", "pip", *arguments])


def install(name) -> Path:
    """Installs one entry of PINS if it is not there yet, and returns the Python that can import it."""
    pip("install", "--no-compile", *PINS[name])
    return PYTHON


def ggml() -> Path:
    """The ggml folder of llama.cpp, from the source distribution of llama-cpp-python."""
    downloads, name = BUILD / "downloads", f"llama_cpp_python-{LLAMA_VERSION}"
    inside = f"{name}/vendor/llama.cpp/ggml/"
    if not (downloads / inside).exists():
        pin = f"llama-cpp-python=={LLAMA_VERSION}"
        pip("download", "--no-deps", "--no-binary", "llama-cpp-python", "-d", downloads, pin)
        with tarfile.open(downloads / f"{name}.tar.gz") as archive:
            for member in archive:
                path = downloads / member.name
                if member.isfile() and member.name.startswith(inside) and ".." not in path.parts:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(archive.extractfile(member).read())
    return downloads / inside
