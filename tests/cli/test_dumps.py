"""Every stage can be shown, and what is shown can be read by the tool that it is for."""

import html
import json
import os
import re
import shutil

import pytest

from bench.modules import generated_module
from ptx2amd.options import DUMPS
from tests.samples import SAXPY, module
from tests.tools import find_tool, run


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("tokens", r"^46:2 +WORD +fma.rn.f32$"),
        ("ast", r"^ +Instruction @%p1 bra \$L__BB0_2$"),
        ("ir", r"= intrinsic.f32 \[llvm.fma\]"),
        ("cfg", r"b0 -> b\d \[label=T"),
        ("llvm", r"call +float @llvm.fma\("),
        ("llvm-opt", r"call float @llvm.fma.f32\("),
        ("asm", r"^\tv_fmac?_f32"),
    ],
)
def test_a_dump_is_printed_and_no_file_is_written(ptx2amd, name, pattern):
    assert re.search(pattern, ptx2amd("saxpy.ptx", f"--dump-{name}").stdout.decode(), re.M)
    assert ptx2amd.files() == ["saxpy.ptx"]


def test_the_front_end_s_dumps_need_only_valid_syntax(ptx2amd):
    ptx2amd.write("k.ptx", module("wgmma.fence.sync.aligned;"))
    assert ptx2amd("k.ptx", "--dump-ast", "--dump-tokens").stdout.count(b"wgmma.fence.sync.aligned") == 2


def test_dump_dir_gets_every_dump_of_the_chosen_kernel_and_the_code_is_the_same(ptx2amd):
    arguments = ptx2amd.write("k.ptx", generated_module(3, 2)), "-e", "kernel1"
    assert ptx2amd.code(*arguments, "--dump-dir", "new/dumps") == ptx2amd.code(*arguments)
    folder = ptx2amd.folder / "new/dumps"
    assert {path.name for path in folder.iterdir()} == {f"k.{suffix}" for suffix, _ in DUMPS.values()}
    for name in ("ast", "ir", "dot", "in.ll", "opt.ll", "asm", "html"):
        assert set(re.findall(r"kernel\d", (folder / f"k.{name}").read_text())) == {"kernel1"}
    assert (folder / "k.tokens").read_text().count("fma.rn.f32") == 2
    assert "kernel1" in run(["dot", "-Tsvg", folder / "k.dot"])
    run([find_tool("opt"), "-passes=verify", "-disable-output", folder / "k.in.ll"])


CLICK_ON_FMA = """<script>
  menu.selectedIndex = 1;
  menu.dispatchEvent(new Event("change"));
  [...document.querySelectorAll("main p")].find(line => line.textContent.includes("fma.rn.f32")).click();
  const lit = [...document.querySelectorAll("main article")].map(column => [
    column.querySelector("h3").textContent,
    [...column.querySelectorAll(".lit")].map(line => line.textContent)]);
  document.body.textContent = JSON.stringify([document.title, Object.fromEntries(lit)]);
</script>"""


def test_choosing_a_ptx_line_in_a_browser_lights_what_it_became(ptx2amd):
    comment = "// </template><script>document.title = 'broken'</script>"
    text = generated_module(1, 1) + SAXPY.partition(".address_size 64")[2].replace(
        "%f3;\n", f"%f3; {comment}\n"
    )
    page = ptx2amd(ptx2amd.write("<b>&.ptx", text), "--dump-html").stdout.decode()
    assert not re.search(r"\b(src|href)=|url\(", page)
    ptx2amd.write("page.html", page + CLICK_ON_FMA)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    profile, address = ptx2amd.folder / "profile", (ptx2amd.folder / "page.html").as_uri()
    shown = run(
        [shutil.which("chromium"), *flags.split(), f"--user-data-dir={profile}", address], timeout=120
    )
    title, lit = json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.S)[1]))
    assert title == "<b>&.ptx"
    assert list(lit) == ["PTX", "IR", "LLVM IR", "Optimised LLVM IR", "Assembly"]
    assert all(any("fma" in line for line in lines) and "store" not in str(lines) for lines in lit.values())
    assert len(lit["PTX"]) == 1 and lit["PTX"][0].endswith(comment)


def test_tokens_and_the_tree_need_only_valid_syntax(ptx2amd):
    ptx2amd.write("old.ptx", ".version 3.0 .target sm_20 .address_size 32 .global .u32 x; .global .u32 x;")
    assert ptx2amd("old.ptx", "--dump-ast", "--dump-tokens").stdout.count(b"name=x") == 2
