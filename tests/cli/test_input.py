"""Files as people save them, files that are not PTX, mistakes, and the limits."""

import gzip
import re
import resource

import numpy as np
import pytest

from ptx2amd.inputs import MAX_FILE_BYTES
from tests.emulator import Device
from tests.harness import Case, Launch, Out, check_code
from tests.harness.cuda import cuda_tool
from tests.samples import HEADER, SAXPY, kernel, module
from tests.tools import find_tool, run

CLEAN = SAXPY.encode()
ANY_BYTES = bytes(range(256)).replace(b"\n", b"")


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1536 << 20, 1536 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(b"\xef\xbb\xbf" + CLEAN, id="BOM"),
        pytest.param(CLEAN + b"\0", id="last NUL"),
        pytest.param(CLEAN.rstrip(), id="no last newline"),
        pytest.param(CLEAN.replace(b";\n", b"; // " + ANY_BYTES + b"\n"), id="line comments"),
        pytest.param(CLEAN.replace(b", %", b", /* " + ANY_BYTES + b"\n */%"), id="block comments"),
        pytest.param(CLEAN + b'.file 1 "C:\\\\caf\xe9\\"{//\xff.cu"\n', id="file name"),
    ],
)
def test_files_as_people_save_them(ptx2amd, content):
    assert ptx2amd.code(ptx2amd.write("saved.ptx", content)) == ptx2amd.code("saxpy.ptx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAXPY.encode("utf-16"), "UTF-16"),
        (SAXPY.encode("utf-16-be"), "UTF-16"),
        (b"__global__ void k() {}\n", "CUDA source"),
        (CLEAN.replace(b"\n", b"\r"), "end in CR alone"),
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (gzip.compress(CLEAN), "gzip"),
        (b"hello\n", "no '.version'"),
        (CLEAN[: CLEAN.index(b"%rd5")], "cut off"),
        (CLEAN[: CLEAN.index(b"saxpy_param_2")], "cut off"),
        (CLEAN.replace(b"ret;", b"ret; /* "), "comment is never closed"),
        (CLEAN.replace(b"ret;", b"\0\0\0\0"), r"unexpected character '\x00'"),
        (CLEAN.replace(b"size 64", b"size 32"), "'.address_size 32' is not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named_for_what_is_not_ptx(ptx2amd, content, cause):
    heading = ptx2amd.errors(content).splitlines()[0]
    assert heading.startswith("bad.ptx") and cause in heading


@pytest.mark.parametrize(("flag", "cause"), [("-cubin", "cubin"), ("-fatbin", "fat binary")])
def test_nvcc_s_binaries_are_recognised(ptx2amd, flag, cause):
    run([cuda_tool("nvcc"), flag, "-arch=sm_80", "saxpy.ptx", "-o", "binary"], cwd=ptx2amd.folder)
    assert cause in ptx2amd("binary", status=1).stderr


def test_a_missing_file_or_a_folder(ptx2amd):
    assert "cannot read 'none.ptx': No such file" in ptx2amd("none.ptx", status=1).stderr
    assert "cannot read '.': Is a directory" in ptx2amd(".", status=1).stderr


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("add.s32 %r0, %r1 %r2;", 18, "expected ',' or ';', found '%r2'"),
        ("addd.s32 %r0, %r1, %r2;", 1, "unknown instruction 'addd'; did you mean 'add'?"),
        ("add.s32 %r0, %r1, %f2;", 19, "'%f2' is .f32, but this operand must be .s32"),
        ("ld.globl.u32 %r0, [%rd0];", 3, "'ld' does not take the modifier '.globl'; did you mean '.global'?"),
        ("mov.u32 %r0, %tid.z0;", 14, "'%tid.z0' is not declared; did you mean '%tid.z'?"),
        ("mov.b64 %rdd1, 1;", 9, "'%rdd1' is not declared; did you mean '%rd1'?"),
    ],
)
def test_a_mistake_gets_a_caret_and_leaves_the_output_alone(ptx2amd, line, column, message):
    ptx2amd.write("k.hsaco", "the last good build")
    said = ptx2amd(ptx2amd.write("k.ptx", module(line)), status=1).stderr
    assert said == f"k.ptx:6:{column}: error: {message}\n{line}\n{'^':>{column}}\n"
    assert ptx2amd.read("k.hsaco") == b"the last good build"


def test_many_errors_in_one_run_with_no_cascade(ptx2amd):
    text = (
        HEADER
        + kernel("mov.u32 %r0 1;\nadd.s32 %r0, , 1;\nmov.u32 %r0, 2;", "syntax")
        + kernel("mov.u32 %x, 1;\nadd.s32 %r0, %x, %x;\nbra NOWHERE;\nmul.s32 %r0, 1, 2;", "names")
        + kernel(".reg .b33 %y;\nmov.u32 %y, 1;\nmov.u32 %r0, %y;", "declaration")
        + ".func unused() { addd; }\n"
    )
    assert re.findall(r"^bad.ptx:(\d+)", ptx2amd.errors(text), re.M) == [
        "6",
        "7",
        "13",
        "15",
        "16",
        "21",
        "26",
    ]


def test_an_error_names_the_cuda_line(ptx2amd):
    text = module(".loc 1 3 1\nmov.u32 %r0, 1;\n.loc 2 41 7\nwgmma.fence.sync.aligned;")
    assert ptx2amd.errors(text + '.file 1 "a.cu"\n.file 2 "b.cuh"\n').endswith("note: from b.cuh:41:7\n")


def test_the_input_cannot_steer_the_terminal(ptx2amd):
    said = ptx2amd.errors(module(".loc 1 1 1\naddd; // \x1b]0;x\x07") + '.file 1 "[red]\x1b[2J.cu"')
    assert said.replace("\n", "").isprintable() and r"[red]\x1b[2J.cu" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(module("{" * 100_000 + "}" * 100_000), "nested past the limit of 200", id="scopes"),
        pytest.param(
            module(f"mov.u32 %r0, {'(' * 1_000_000}1;"), "nested past the limit of 200", id="brackets"
        ),
        pytest.param(module("", ".global .b8 a[4294967296];"), "limit of 4 GiB", id="array"),
        pytest.param(
            module("", ".global .b8 a" + "[99999999999]" * 999 + ";"), "limit of 4 GiB", id="dimensions"
        ),
        pytest.param(module("", ".global .b8 a[2][2000000000] = {{1}, {1}};"), "256 MiB", id="initialiser"),
        pytest.param(module(f"mov.u32 %r0, {'9' * 100_000};"), "'99999", id="number"),
    ],
)
def test_input_past_a_limit_is_refused_quickly(ptx2amd, text, message):
    assert message in ptx2amd.errors(text, preexec_fn=capped)


def test_a_file_past_the_limit_is_not_read_to_its_end(ptx2amd):
    with open(ptx2amd.folder / "huge.ptx", "wb") as file:
        file.truncate(64 * MAX_FILE_BYTES)
    assert "limit of 256 MiB" in ptx2amd("huge.ptx", status=1, preexec_fn=capped).stderr


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        pytest.param(
            ".reg .b32 %x<2000000000>; mov.u32 %x1999999999, 3; mov.u32 %r0, %x1999999999;", 3, id="%r<n>"
        ),
        pytest.param(f"mov.u32 %r0, {'1+' * 20_000}1;", 20_001, id="sum"),
        pytest.param(f"mov.u32 %r0, {'- ' * 20_000}5;", 5, id="signs"),
        pytest.param("{" * 190 + "mov.u32 %r0, 4;" + "}" * 190, 4, id="scopes"),
        pytest.param(
            "mov.u32 %r0, %ctaid.x;"
            + "".join(f"bra L{n}; L{n}: add.u32 %r0, %r0, 1;\n" for n in range(5000)),
            5000,
            id="blocks",
        ),
        pytest.param(
            "mov.u32 %r0, %ctaid.x;" + "add.u32 %r0, %r0, %r0; xor.b32 %r0, %r0, 1;\n" * 3000,
            2**32 - 1,
            id="values",
        ),
    ],
)
def test_long_chains_compile(ptx2amd, body, expected):
    case = Case(module(body), Launch([Out(np.uint32([expected]))]))
    check_code(case, ptx2amd.code(ptx2amd.write("k.ptx", case.ptx), preexec_fn=capped))


NAMES = ["$k", "%k", "_$a$b", "memcpy", "sqrtf", "v0", "s1", "exec", "null", "b0", "t1", "K" * 2000]


def test_odd_names_stay_intact_in_every_output(ptx2amd):
    text = HEADER + "".join(
        f".visible .global .u32 {name}_v = {number};\n" + kernel(f"ld.global.u32 %r0, [{name}_v];", name)
        for number, name in enumerate(NAMES)
    )
    odd_file = ptx2amd.write("""a $b "c" [red] <d> %e.ptx""", text)
    statistics = ptx2amd(odd_file, "-o", "k.hsaco", "-v", "--dump-dir", "dumps").stderr
    device = Device(ptx2amd.read("k.hsaco"))
    for number, name in enumerate(NAMES):
        address = device.upload(np.uint32([99]))
        device.launch(name, 1, 1, [address])
        assert device.download(address, np.uint32, 1) == number
        assert device.download(device.global_address(f"{name}_v")[0], np.uint32, 1) == number
        assert f" {name} " in statistics
    for dump in (ptx2amd.folder / "dumps").iterdir():
        assert dump.suffix == ".lp" or all(name in dump.read_text() for name in NAMES), dump.name
    ptx2amd(odd_file, "-o", "k.s")
    assembler = [find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj"]
    run([*assembler, "k.s", "-o", "k.o"], cwd=ptx2amd.folder)
    run([find_tool("ld.lld"), "-shared", "k.o", "-o", "again.hsaco"], cwd=ptx2amd.folder)
    assert list(Device(ptx2amd.read("again.hsaco")).kernels) == NAMES
