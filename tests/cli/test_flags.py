"""Flags, outputs and reports."""

import json
import os
import re
import subprocess

import numpy as np
import pytest

from bench.modules import generated_module
from corpus.programs import PROGRAMS
from ptx2amd import arch
from ptx2amd.targets import TARGETS
from tests.emulator import Device
from tests.harness import Case, Launch, Out, check_code, nvcc, ptxas_errors
from tests.samples import HEADER, SAXPY, kernel, module
from tests.tools import find_tool, run

MIXED = (
    HEADER
    + ".func helper() { wgmma.fence.sync.aligned; }\n"
    + kernel("mov.u32 %r0, 7;", "good")
    + kernel("call helper;\ntcgen05.wait::ld.sync.aligned;", "first")
    + kernel("call helper;", "second")
)


def runs_right(code, name="saxpy"):
    check_code(PROGRAMS[name].case(), code)


def test_success_is_silent_and_names_the_output_after_the_input(ptx2amd):
    done = ptx2amd("saxpy.ptx")
    assert (done.stdout, done.stderr) == (b"", "")
    runs_right(ptx2amd.read("saxpy.hsaco"))


def test_standard_input_and_output(ptx2amd):
    assert ptx2amd("-", input=SAXPY.encode()).stdout == ptx2amd.code("saxpy.ptx")


@pytest.mark.parametrize("suffix", ["ll", "s", "o"])
def test_each_output_can_be_finished_by_llvm_s_own_tools(ptx2amd, suffix):
    ptx2amd("saxpy.ptx", "-o", f"k.{suffix}")
    target = ["-mcpu=gfx1100", "-filetype=obj", "-o", "k.o"]
    if suffix == "ll":
        run([find_tool("llc"), *target, "k.ll"], cwd=ptx2amd.folder)
    elif suffix == "s":
        run([find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", *target, "k.s"], cwd=ptx2amd.folder)
    run([find_tool("ld.lld"), "-shared", "k.o", "-o", "k.hsaco"], cwd=ptx2amd.folder)
    runs_right(ptx2amd.read("k.hsaco"))


def test_one_version_5_note_lists_every_kernel(ptx2amd):
    ptx2amd(ptx2amd.write("many.ptx", generated_module(30, 8)))
    described = run([find_tool("llvm-readelf"), "-h", "-n", ptx2amd.folder / "many.hsaco"])
    assert described.count("NT_AMDGPU_METADATA") == 1
    assert re.search(r"ABI Version: +3\n", described)  # of code object version 5
    assert list(Device(ptx2amd.read("many.hsaco")).kernels) == [f"kernel{n}" for n in range(30)]


def test_the_same_bytes_for_any_jobs_folder_or_hash_seed(ptx2amd):
    text = generated_module(12, 20) + "".join(
        PROGRAMS[name].ptx.read_text().partition(".address_size 64")[2]
        for name in ("interval", "softmax", "fft")
    )
    (ptx2amd.folder / "elsewhere").mkdir()
    ptx2amd.write("a.ptx", text)
    ptx2amd.write("elsewhere/b.ptx", text)
    first = ptx2amd.code("a.ptx", "-j", 1, env={"PYTHONHASHSEED": "1"})
    assert (
        ptx2amd.code("b.ptx", "-j", 5, env={"PYTHONHASHSEED": "2"}, cwd=ptx2amd.folder / "elsewhere") == first
    )


@pytest.mark.parametrize(
    "flags",
    [
        "-arch=gfx942",
        "-arch gfx942 -m64 -w -Werror",
        "--gpu-name gfx942:xnack-",
        "--arch=gfx942 -O3 --fmad=true",
    ],
)
def test_spellings_of_the_target(ptx2amd, flags):
    assert Device(ptx2amd.code("saxpy.ptx", *flags.split())).target == "gfx942"


@pytest.mark.parametrize("level", "012")
def test_optimisation_levels(ptx2amd, level):
    runs_right(ptx2amd.code(PROGRAMS["softmax"].ptx, f"-O{level}"), "softmax")


@pytest.mark.parametrize(("flag", "expected"), [("--fmad=true", 2**-24), ("-fmad=false", 0)])
def test_fmad(ptx2amd, flag, expected):
    body = "ld.global.f32 %f0, [%rd0]; mul.f32 %f1, %f0, %f0; sub.f32 %r0, %f1, 1.00048828125;"
    device = Device(ptx2amd.code(ptx2amd.write("k.ptx", module(body)), flag))
    address = device.upload(np.float32([1 + 2**-12]))
    device.launch("k", 1, 1, [address])
    assert device.download(address, np.float32, 1) == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-arch=sm_80", "'sm_80' is an NVIDIA target; name an AMD one: gfx90a"),
        ("--arch gfx803", "unknown target 'gfx803'; the targets are " + ", ".join(TARGETS)),
        ("--arch gfx1100,gfx942 -o k.s", "a .s file holds one target"),
        ("-o - --dump-ir", "cannot share standard output"),
        ("-O7", "not in the range"),
        ("--nonsense", "No such option"),
    ],
)
def test_usage_errors(ptx2amd, flags, message):
    assert message in ptx2amd("saxpy.ptx", *flags.split(), status=2).stderr


def test_with_no_target_named_one_line_says_which_is_used(ptx2amd):
    said = ptx2amd("saxpy.ptx", "-Werror", env={"PTX2AMD_ARCH": ""}).stderr
    expected = arch.installed_gpu() or "gfx1100"
    assert said.count("\n") == said.count("compiling for gfx1100") == (arch.installed_gpu() is None)
    assert Device(ptx2amd.read("saxpy.hsaco")).target == expected


def test_the_largest_installed_gpu_is_the_default(tmp_path, monkeypatch):
    for node, (version, simds) in enumerate([(0, 0), (100306, 4), (90010, 416)]):
        (tmp_path / str(node)).mkdir()
        (tmp_path / str(node) / "properties").write_text(
            f"simd_count {simds}\ngfx_target_version {version}\n"
        )
    monkeypatch.setattr(arch, "TOPOLOGY", str(tmp_path))
    monkeypatch.delenv("PTX2AMD_ARCH", raising=False)
    assert arch.choose_targets("") == (["gfx90a"], [])


def test_several_targets_give_a_bundle_that_clang_can_open(ptx2amd):
    ptx2amd(PROGRAMS["softmax"].ptx, "--arch", ",".join(TARGETS), "-o", "all.hsaco")
    bundler = [find_tool("clang-offload-bundler"), "-type=o", "-input=all.hsaco"]
    names = [f"hipv4-amdgcn-amd-amdhsa--{name}" for name in TARGETS]
    assert set(run([*bundler, "-list"], cwd=ptx2amd.folder).split()) == {
        "host-x86_64-unknown-linux-gnu-",
        *names,
    }
    for name in ("gfx942", "gfx1201"):
        run(
            [*bundler, "-unbundle", f"-targets=hipv4-amdgcn-amd-amdhsa--{name}", "-output=one"],
            cwd=ptx2amd.folder,
        )
        assert Device(ptx2amd.read("one")).target == name
        runs_right(ptx2amd.read("one"), "softmax")


def test_version_targets_and_help(ptx2amd):
    assert re.fullmatch(
        r"ptx2amd [\d.]+\nLLVM 22[\d.]+\nLLD [\d.]+ \(.*\)\n", ptx2amd("--version").stdout.decode()
    )
    assert [line.split()[0] for line in ptx2amd("--list-targets").stdout.decode().splitlines()] == list(
        TARGETS
    )
    headings = re.findall(r"^(\w+):$", ptx2amd("--help").stdout.decode(), re.M)
    assert headings == ["Output", "Code", "Reports", "Dumps", "Running", "Examples"]


def test_statistics_agree_with_the_code_object(ptx2amd):
    done = ptx2amd(PROGRAMS["matmul"].ptx, "-v", "--json")
    report, actual = json.loads(done.stdout), Device(ptx2amd.read("matmul.hsaco")).kernels["matmul"]
    (figures,) = report["kernels"]
    assert figures["lds"] == actual[".group_segment_fixed_size"] > 0
    assert (figures["vgprs"], figures["sgprs"]) == (actual[".vgpr_count"], actual[".sgpr_count"])
    assert re.search(r" +".join(str(value) for value in list(figures.values())[:-1]), done.stderr)
    assert {"parse", "lower", "modeopt", "codegen", "link"} <= report["stages"].keys()
    assert all(stage in done.stderr for stage in report["stages"])


def test_entry_chooses_kernels(ptx2amd):
    ptx2amd.write("many.ptx", generated_module(4, 1))
    assert list(Device(ptx2amd.code("many.ptx", "-e", "kernel3,kernel1")).kernels) == ["kernel1", "kernel3"]
    assert (
        "no kernel 'kernal2'; did you mean 'kernel2'?"
        in ptx2amd("many.ptx", "--entry=kernal2", status=1).stderr
    )


def test_check_lists_what_each_kernel_needs_and_writes_nothing(ptx2amd):
    said = ptx2amd(ptx2amd.write("mixed.ptx", MIXED), "--check", status=1).stderr
    assert re.findall(
        r"mixed.ptx:(\d+):\d+: error: kernel '(\w+)' cannot be compiled: .*?(wgmma|tcgen05)", said
    ) == [
        ("4", "first", "wgmma"),
        ("13", "first", "tcgen05"),
        ("4", "second", "wgmma"),
    ]
    assert ptx2amd("saxpy.ptx", "--check").stderr == ""
    assert ptx2amd.files() == ["mixed.ptx", "saxpy.ptx"]


def test_skip_unsupported_names_each_kernel_left_out(ptx2amd):
    ptx2amd(ptx2amd.write("mixed.ptx", MIXED), status=1)
    assert "error: kernel 'first'" in ptx2amd("mixed.ptx", "--skip-unsupported", "-Werror", status=1).stderr
    assert "mixed.hsaco" not in ptx2amd.files()
    assert ptx2amd("mixed.ptx", "--skip-unsupported", "-w").stderr == ""
    said = ptx2amd("mixed.ptx", "--skip-unsupported").stderr
    assert set(re.findall(r"warning: kernel '(\w+)' is left out", said)) == {"first", "second"}
    case = Case(MIXED, Launch([Out(np.uint32([7]))], kernel="good"))
    assert list(check_code(case, ptx2amd.read("mixed.hsaco")).device.kernels) == ["good"]


POINTERS = """.func lacking() { .reg .b32 r; mov.u32 r, %cluster_ctarank; }
.global .u64 table[1] = {lacking};
.global .u64 object = table;
.global .u32 seven = 7;
"""


@pytest.mark.parametrize(
    "call", ["", "proto: .callprototype _ (); setp.eq.u32 %p0, %r0, 0; @%p0 call %rd0, proto;"]
)
def test_a_variable_that_points_to_what_we_lack_is_left_out_with_its_users(ptx2amd, call):
    text = module(f"ld.global.u32 %r0, [seven]; {call}", POINTERS) + kernel(
        "ld.global.u32 %r0, [object];", "user"
    )
    expected = {".global variable 'table'", ".global variable 'object'", "kernel 'user'"}
    assert set(re.findall(r"error: (.*) cannot be compiled", ptx2amd.errors(text, "--check"))) == expected
    said = ptx2amd("bad.ptx", "--skip-unsupported").stderr
    assert set(re.findall(r"warning: (.*) is left out", said)) == expected
    check_code(Case(text, Launch([Out(np.uint32([7]))], kernel="k")), ptx2amd.read("bad.hsaco"))


@pytest.mark.parametrize(
    "body",
    [
        ".reg .b128 q; atom.sys.global.exch.b128 q, [%rd0], q;",
        "cvt.rs.satfinite.e4m3x4.f32 %r0, {%f0, %f1, %f2, %f3}, %r1;",
    ],
)
def test_valid_forms_of_a_supported_opcode_can_be_skipped(ptx2amd, body):
    text = module(body).replace("8.0", "9.0").replace("sm_80", "sm_100a")
    assert ptxas_errors(text) == ""
    assert "kernel 'k' is left out" in ptx2amd(ptx2amd.write("k.ptx", text), "--skip-unsupported").stderr


def test_skip_unsupported_does_not_excuse_wrong_ptx(ptx2amd):
    assert "unknown instruction 'addd'" in ptx2amd.errors(MIXED + kernel("addd;"), "--skip-unsupported")


def test_lineinfo_gives_dwarf_the_cuda_lines(ptx2amd):
    source = 'extern "C" __global__ void k(int *x) {\n\n\n  x[threadIdx.x] = 5;\n}\n'
    ptx2amd(ptx2amd.write("k.ptx", nvcc(source, "-lineinfo")), "-lineinfo")
    listing = run([find_tool("llvm-objdump"), "-d", "-l", ptx2amd.folder / "k.hsaco"])
    assert re.findall(r"test\.cu:(\d+)", listing.partition("global_store")[0])[-1] == "4"
    run([find_tool("llvm-dwarfdump"), "--verify", ptx2amd.folder / "k.hsaco"])
    assert b".debug_line" not in ptx2amd.code("k.ptx")


def test_the_linker_is_found_by_a_versioned_name_or_under_rocm(ptx2amd):
    expected, lld = ptx2amd.code("saxpy.ptx"), os.path.realpath(find_tool("ld.lld"))
    for folder, name in (("bin", "ld.lld-19"), ("rocm/llvm/bin", "ld.lld")):
        (ptx2amd.folder / folder).mkdir(parents=True)
        (ptx2amd.folder / folder / name).symlink_to(lld)
    nowhere = {"PATH": "/nonexistent", "ROCM_PATH": "/nonexistent"}
    assert ptx2amd.code("saxpy.ptx", env=nowhere | {"PATH": str(ptx2amd.folder / "bin")}) == expected
    assert ptx2amd.code("saxpy.ptx", env=nowhere | {"ROCM_PATH": str(ptx2amd.folder / "rocm")}) == expected
    assert ptx2amd.code("saxpy.ptx", "--linker", "bin/ld.lld-19", env=nowhere) == expected
    assert re.search(
        "ld.lld was not found.*apt install lld-22", ptx2amd("saxpy.ptx", env=nowhere, status=1).stderr
    )


def test_an_old_linker_is_named_as_the_cause(ptx2amd):
    old = ptx2amd.folder / ptx2amd.write(
        "old-lld", '#!/bin/sh\necho "Debian LLD 14.0.6"\n[ "$1" = --version ]\n'
    )
    old.chmod(0o755)
    assert (
        "is LLD 14, which is too old; install LLD 16"
        in ptx2amd("saxpy.ptx", "--linker", old, status=1).stderr
    )


def on_a_terminal(ptx2amd, *arguments, env=None):
    reader, writer = os.openpty()
    with ptx2amd.start(*arguments, stdout=writer, stderr=writer, stdin=subprocess.DEVNULL, env=env):
        os.close(writer)
        shown = b""
        try:
            while chunk := os.read(reader, 4096):
                shown += chunk
        except OSError:  # how Linux says that a terminal's other end has closed
            os.close(reader)
    return shown.decode()


def test_a_terminal_gets_colour_unless_told_not_to_and_never_gets_binary(ptx2amd):
    ptx2amd.write("bad.ptx", module("addd;"))
    assert "\x1b[31m" in on_a_terminal(ptx2amd, "bad.ptx")
    assert "\x1b" not in on_a_terminal(ptx2amd, "bad.ptx", env={"NO_COLOR": "1"})
    assert "a code object is not text" in on_a_terminal(ptx2amd, "saxpy.ptx", "-o", "-")


def test_only_a_terminal_sees_a_long_compile_s_progress(ptx2amd):
    ptx2amd.write("long.ptx", generated_module(160, 20))
    assert re.search(r"Compiling.*\d+%", on_a_terminal(ptx2amd, "long.ptx", "-j", 1))
    assert ptx2amd("long.ptx", "-j", 1).stderr == ""


def test_check_follows_a_long_chain_of_pointers(ptx2amd):
    links = "".join(f".global .u64 v{n + 1} = v{n};\n" for n in range(2000))
    text = module("ld.global.u32 %r0, [v2000];", ".global .u64 v0;\n" + links)
    assert ptx2amd(ptx2amd.write("k.ptx", text), "--check").stderr == ""
