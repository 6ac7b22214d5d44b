"""The examples, and installing the project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from corpus.programs import PROGRAMS
from tests.harness import check_code, gpu
from tests.harness.cuda import cuda_tool
from tests.tools import run

ROOT = Path(__file__).parents[2]


def test_the_examples_build_in_parallel_and_only_when_out_of_date(ptx2amd):
    folder = shutil.copytree(ROOT / "examples", ptx2amd.folder / "examples")
    (folder / "other.cu").write_text('#include "scale.h"\n__global__ void other(int *x) { *x *= SCALE; }\n')
    (folder / "scale.h").write_text("#define SCALE 3\n")
    make = ["make", "-C", folder, f"NVCC={cuda_tool('nvcc')}", f"PTX2AMD={ptx2amd.path}", "ARCH=gfx942"]
    run([*make, "clean"])
    run([*make, "-j4", "kernels", "host"])
    check_code(PROGRAMS["saxpy"].case(), (folder / "saxpy.hsaco").read_bytes())

    (folder / "scale.h").write_text("#define SCALE 5\n")
    rebuilt = run([*make, "-j4"])
    assert "other.hsaco" in rebuilt and "saxpy" not in rebuilt

    # With no GPU, both launchers get as far as HIP's refusal to load the module.
    card = gpu.find("hip")
    if card:
        run([*make, "-B", f"ARCH={card.arch}"])
    for command in ([folder / "host"], [sys.executable, "launch.py"]):
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)}
        )
        assert (
            done.stdout == "saxpy is right\n" if card else done.returncode and "hipModuleLoad" in done.stderr
        )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout_and_writes_nothing_there(ptx2amd, source):
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-index", "--no-build-isolation"]
    requirement, home = f"git+{ROOT.as_uri()}", ptx2amd.folder / "home"
    if source == "wheel":
        run(["git", "clone", ROOT, ptx2amd.folder / "clone"])
        run([*pip, "wheel", *offline, "./clone"], cwd=ptx2amd.folder)
        (requirement,) = ptx2amd.folder.glob("*.whl")
    run([*pip, "install", *offline, "--target", home, requirement])
    run(["chmod", "-R", "a-w", home])
    before = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
    assert not (home / "tests").exists()

    ptx2amd.path = home / "bin/ptx2amd"
    code = ptx2amd.code("saxpy.ptx", "--dump-dir", "dumps", env={"PYTHONPATH": str(home)})
    check_code(PROGRAMS["saxpy"].case(), code)
    assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == before  # root ignores permissions
    run(["chmod", "-R", "u+w", home])
