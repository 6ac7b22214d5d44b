"""Where writes go, what the dumps say of it, and what a kernel with no conflict is spared."""

import subprocess
import sys
from pathlib import Path

import pytest

from ptx2amd import CompileError
from ptx2amd.ir import Mode
from tests.harness import check, compile_case
from tests.harness.patched import compile_patched
from tests.modeopt.sketch import module_text, sketch_case
from tests.tools import run

LOOP = "A: {}; add.u32 i0, i0, 1; and.b32 i1, wave, 1; add.u32 i1, i1, 9; setp.lt.u32 p, i0, i1; @p bra A"
RN, RZ = "add.rn.f32 x0, x0, x3", "mul.rz.f32 x0, x0, x4"
PASSING = "add.u32 i2, i2, 1; and.b32 i3, wave, 3; setp.lt.u32 q, i2, i3"

# A sketch, and the writes that each of its kernels executes.
SKETCHES = {
    "starts in its one mode": ({"k": "add.rz.ftz.f32 x0, x0, x3; mul.rp.f64 d0, d0, d1; keep d0"}, [0]),
    "widening needs nothing": ({"k": "cvt.f32.f16 x1, h0; add.rn.ftz.f32 x0, x0, x1"}, [0]),
    "out of the loop": ({"k": f"{RN}; {LOOP.format(RZ)}; {RN}"}, [2]),
    "one write for two fields": (
        {"k": f"{RN}; cvt.f64.f32 d1, x0; add.rn.f64 d0, d0, d1; cvt.rz.f32.f64 x0, d0"},
        [1],
    ),
    "through a cycle that needs nothing": ({"k": f"{RZ}; B: {PASSING}; @q bra B; keep i2; {RZ}; {RN}"}, [1]),
    "a lone flush is done by hand": (
        {"k": LOOP.format(f"{RN}; mul.rn.ftz.f32 x0, x0, 0f3f400000; {RN}")},
        None,
    ),
    "a function entered and left as its callers like": (
        {"k": f"{RN}; call f; {RZ}", "k2": f"{RZ}; call f; {RN}", "f": f"{RN}; {RZ}"},
        [1, 3],
    ),
}


@pytest.mark.parametrize("name", SKETCHES)
def test_executed_writes(arch, name):
    sketch, writes = SKETCHES[name]
    case = sketch_case(sketch, opt_level=1)  # which keeps the calls
    executed = [stats.mode_writes for stats in check(case, arch).stats]
    if writes:
        assert executed == writes
    elif arch in ("gfx90a", "gfx942"):  # where a write is dear
        assert executed == [0]


def test_no_conflict_needs_no_pin_and_no_solver(tmp_path):
    (tmp_path / "k.ptx").write_text(module_text(SKETCHES["starts in its one mode"][0]))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "ptx2amd",
        tmp_path / "k.ptx",
        "--arch=gfx942",
        "--dump-ir",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2])
    assert "round32=rz" in done.stdout and "pin" not in done.stdout and "set_mode" not in done.stdout
    assert "modeopt.needs" in done.stderr and "pulp" not in done.stderr and "modeopt.solve" not in done.stderr


def test_dumps():
    case = sketch_case(SKETCHES["out of the loop"][0], dumps=("modes", "lp", "cfg"))
    dumps = compile_case(case, "gfx1100").dumps
    (line,) = [line for line in dumps["modes"].splitlines() if "mul.rz.f32" in line]
    assert case.ptx.splitlines()[int(line.split()[0]) - 1].strip() == f"{RZ};" and "needs round32=rz" in line
    assert dumps["modes"].count("WRITE") == 2 and "cost: 4 instructions" in dumps["modes"]
    assert "Minimize" in dumps["lp"] and "write_" in dumps["lp"]
    picture = run(["dot", "-Tsvg"], input=dumps["cfg"])
    assert picture.count("set_mode") == 2 and "#d6e6f5" in picture and "#fde0b8" in picture


def test_the_verifier_stops_a_wrong_placement(monkeypatch):
    monkeypatch.setattr("ptx2amd.modeopt.placement.Placement._written", lambda *_: Mode(round32=0))
    with pytest.raises(CompileError, match="needs round32=rz"):
        compile_patched(module_text(SKETCHES["out of the loop"][0]))
