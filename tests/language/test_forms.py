"""Every declared form compiles for every target, and ptxas takes it too.

Forms with many spellings are sampled, so that each of their words is used. PTX2AMD_TEST_ALL=1 takes more.
"""

import functools
import os
import re

from tests.harness import Case, compile_case, ptxas_errors
from tests.language import coverage
from tests.language.statements import PER_KERNEL, module, statements

MOST = 200 if os.environ.get("PTX2AMD_TEST_ALL") else 1
HEADERS = {
    ".version 3.1 .target sm_30": r"mad(\.ftz)?(\.sat)?\.f32",
    ".version 6.2 .target sm_70": r"(shfl|vote)\.(?!sync)|wmma(?!\S*aligned)",
    ".version 9.0 .target sm_100a": "",
}
# The manual gives these to PTX 9.1, which is newer than our ptxas.
NEWER = re.compile(r"volatile\.local|cvt\S*(s2f6|\.e\dm\dx2\.bf16x2|\.e[23]m[123]x2\.f16x2)")


@functools.cache
def by_header():
    found = {header: [] for header in HEADERS}
    for text in statements(MOST):
        found[next(header for header, pattern in HEADERS.items() if re.match(pattern, text))].append(text)
    return found


def test_each_form_compiles(arch):
    for header, texts in by_header().items():
        result = compile_case(Case(module(f"{header} .address_size 64", texts)[0], []), arch)
        assert len(result.kernels) >= len(texts) / PER_KERNEL > 0


def test_ptxas_takes_each_form():
    for header, texts in by_header().items():
        known = [text for text in texts if not NEWER.search(text)]
        ptx, lines = module(f"{header} .address_size 64", known)
        # A mistake at the end stops it after its checks: its code generator dies on some valid forms.
        errors = ptxas_errors(ptx + ".entry last() { add.u32 a, a, a; }")
        blamed = {int(line) for line in re.findall(r"line (\d+); (?:error|fatal)", errors)}
        assert blamed == {ptx.count("\n") + 1}, [
            text for text, n in zip(known, lines, strict=True) if n in blamed
        ] or errors


def test_the_coverage_table_is_current():
    assert coverage.PATH.read_text() == coverage.page(), "run `python -m tests.language.coverage`"
