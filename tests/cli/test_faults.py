"""Whatever goes wrong, the output is whole or untouched, and nothing is left behind."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from bench.modules import generated_module
from tests.samples import SAXPY


def children(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def compiling(ptx2amd):
    """A long compile over an old output, with its linker and two workers; afterwards, checks what is left."""
    ptx2amd.write("long.ptx", generated_module(400, 20))
    ptx2amd.write("long.hsaco", "old")
    before = ptx2amd.files()
    # A test run in the background of a script inherits an ignored SIGINT.
    foreground = {"process_group": 0, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with ptx2amd.start("long.ptx", "-j", 2, env={"TMPDIR": str(ptx2amd.folder)}, **foreground) as process:
        wait_for(lambda: len(children(process.pid)) == 3)
        process.helpers = children(process.pid)
        yield process
    wait_for(lambda: not any(map(is_running, process.helpers)))
    assert (ptx2amd.files(), ptx2amd.read("long.hsaco")) == (before, b"old")


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)]
)
def test_stopped_by_a_signal(compiling, send, number):
    send(compiling.pid, number)
    assert compiling.communicate(timeout=60) == (b"", b"")
    assert compiling.returncode == -number


def test_a_signal_to_a_worker_that_has_just_forked():
    program = """import os, signal
from ptx2amd.workers import run_in_workers
os.register_at_fork(after_in_child=lambda: signal.raise_signal(signal.SIGINT))
print(list(run_in_workers(lambda task: task + 1, [6], 1, lambda: None)))"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.stdout, ended.stderr) == (b"[(6, 7)]\n", b"")


def test_a_killed_worker(compiling):
    os.kill(compiling.helpers[-1], signal.SIGKILL)
    said = compiling.communicate(timeout=60)[1].decode()
    assert compiling.returncode == 1
    assert "the process compiling 'kernel" in said and "was killed" in said


def sabotaged(ptx2amd, action):
    """An environment in which LLVM's back end does `action` when it meets kernel2."""
    ptx2amd.write(
        "sitecustomize.py",
        f"""
import os, llvmlite.binding
emit = llvmlite.binding.TargetMachine.emit_object
def emit_or_fail(machine, module):
    if "@kernel2(" in str(module):
        {action}
    return emit(machine, module)
llvmlite.binding.TargetMachine.emit_object = emit_or_fail
""",
    )
    return {"PYTHONPATH": str(ptx2amd.folder)}


@pytest.mark.parametrize(
    ("action", "cause", "detail"),
    [
        ("os.write(2, b'LLVM ERROR: Cannot select\\n'); os.abort()", "LLVM ERROR: Cannot select", "signal 6"),
        ("{}['x']", "KeyError: 'x'", "Traceback"),
    ],
)
def test_our_own_failure_names_the_function_and_is_called_a_bug(ptx2amd, action, cause, detail):
    text, env = generated_module(5, 1), sabotaged(ptx2amd, action)
    said = ptx2amd.errors(text, env=env)
    assert f"error: internal error while compiling 'kernel2': {cause}\n" in said
    assert "a bug in ptx2amd" in said and detail not in said
    assert detail in ptx2amd.errors(text, "--traceback", env=env)


def test_a_disk_that_fills_leaves_no_part_of_any_file(ptx2amd):
    ptx2amd.write("k.s", "old")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # noqa: E731
    assert (
        "cannot write 'k.s': File too large"
        in ptx2amd("saxpy.ptx", "-o", "k.s", status=1, preexec_fn=limit).stderr
    )
    assert (ptx2amd.files(), ptx2amd.read("k.s")) == (["k.s", "saxpy.ptx"], b"old")
    assert (
        "cannot write '/dev/full': No space left" in ptx2amd("saxpy.ptx", "-o", "/dev/full", status=1).stderr
    )
    assert "cannot write 'none/k.o': No such file" in ptx2amd("saxpy.ptx", "-o", "none/k.o", status=1).stderr


def test_devices_and_links_are_written_through(ptx2amd):
    ptx2amd("saxpy.ptx", "-o", os.devnull)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)
    (ptx2amd.folder / "link").symlink_to("real")
    ptx2amd("saxpy.ptx", "-o", "link")
    assert (ptx2amd.folder / "link").is_symlink() and ptx2amd.read("real").startswith(b"\x7fELF")


@pytest.mark.parametrize("output", ["saxpy.ptx", "./saxpy.ptx", "link"])
def test_the_input_is_never_overwritten(ptx2amd, output):
    (ptx2amd.folder / "link").symlink_to("saxpy.ptx")
    assert "is an input" in ptx2amd("saxpy.ptx", "-o", output, status=2).stderr
    assert ptx2amd.read("saxpy.ptx").decode() == SAXPY


def test_a_reader_that_stops_early_causes_no_message(ptx2amd):
    with ptx2amd.start("saxpy.ptx", "--dump-ir") as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    "prepare",
    [
        *(partial(os.close, number) for number in range(3)),
        partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN),
    ],
)
def test_a_closed_stream_or_an_ignored_sigchld_changes_nothing(ptx2amd, prepare):
    ptx2amd("saxpy.ptx", preexec_fn=prepare)
    assert ptx2amd.read("saxpy.hsaco") == ptx2amd.code("saxpy.ptx")


def test_code_for_a_closed_standard_output_is_an_error(ptx2amd):
    said = ptx2amd("saxpy.ptx", "-o", "-", status=1, preexec_fn=partial(os.close, 1)).stderr
    assert "cannot write '<stdout>'" in said
