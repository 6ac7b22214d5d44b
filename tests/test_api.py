"""ptx2amd.compile, as other programs use it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ptx2amd
from tests.emulator import Device
from tests.samples import HEADER, SAXPY, kernel, module
from tests.tools import run


def stored_by(code):
    device = Device(code)
    address = device.upload(np.uint32([0]))
    device.launch("k", 1, 1, [address])
    return device.download(address, np.uint32, 1)[0]


def test_threads_each_get_their_own_result():
    def compile_number(number):
        return ptx2amd.compile(module(f"mov.u32 %r0, {number};"), arch="gfx1100").code

    with ThreadPoolExecutor(3) as pool:
        assert list(map(stored_by, pool.map(compile_number, range(9)))) == list(range(9))


def test_a_script_needs_no_main_guard_may_fork_and_keeps_llvm_out(tmp_path):
    script = f"""
import os, sys, ptx2amd
print("started", flush=True)
first = ptx2amd.compile({SAXPY!r}, arch="gfx1100").code
child = os.fork()
print(ptx2amd.compile({SAXPY!r}, arch="gfx1100").code == first, "llvmlite" in sys.modules, flush=True)
child and os.wait()
"""
    (tmp_path / "script.py").write_text(script)
    (tmp_path / "random.py").write_text("raise SystemExit('the working folder is not for imports')")
    environment = os.environ | {"PYTHONPATH": str(Path(ptx2amd.__file__).parents[1])}
    printed = run([sys.executable, "-P", "script.py"], cwd=tmp_path, env=environment, timeout=120)
    assert sorted(printed.split()) == ["False", "False", "True", "True", "started"]


def test_the_result_describes_the_kernels_and_holds_the_dumps(tmp_path):
    result = ptx2amd.compile(SAXPY.encode(), arch="gfx942", dumps=["ir"])
    assert [(each.name, each.arch, each.lds) for each in result.kernels] == [("saxpy", "gfx942", 0)]
    assert "kernel @saxpy" in result.dumps["ir"] and not result.warnings
    assert ptx2amd.compile(SAXPY, arch="gfx942", cache_dir=tmp_path).code == result.code
    assert len(list(tmp_path.iterdir())) == 1


def test_each_call_sees_the_caller_s_environment(monkeypatch):
    for arch in ("gfx90a", "gfx1201"):
        monkeypatch.setenv("PTX2AMD_ARCH", arch)
        assert ptx2amd.compile(SAXPY).kernels[0].arch == arch


def test_errors_say_which_text_and_where():
    with pytest.raises(ptx2amd.CompileError) as caught:
        ptx2amd.compile([SAXPY, HEADER + kernel("  wgmma.fence.sync.aligned;")], arch="gfx1100")
    (found,) = caught.value.diagnostics
    assert (found.file, found.line, found.column, found.unsupported) == ("<ptx 2>", 6, 3, True)


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "gfx1"},
        {"output": "exe"},
        {"dumps": ["nothing"]},
        {"opt_level": 4},
        {"entries": "saxpy"},
        {"jobs": "2"},
        {"arch": 942},
        {"entries": [1]},
        {"fast_math": "nnan"},
    ],
)
def test_bad_options(options):
    with pytest.raises(ptx2amd.UsageError):
        ptx2amd.compile(SAXPY, **options)


def test_a_caller_that_dies_while_it_waits_leaves_no_traceback():
    script = """import os, ptx2amd, ptx2amd.server
ptx2amd.server.receive = lambda stream: os._exit(7)
ptx2amd.compile(".version 8.0 .target sm_80 .address_size 64 .entry k() { ret; }", arch="gfx1100")"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (7, "")
