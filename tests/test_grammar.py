"""The syntax of PTX, with the oddities of real files."""

import numpy as np
import pytest
from ply import yacc

import ptx2amd
from corpus.programs import PROGRAMS
from ptx2amd import grammar, lexer, parsetab
from ptx2amd.diagnostics import Source
from ptx2amd.syntax import Function
from tests.harness import Case, Launch, Out, check, ptxas_errors
from tests.samples import HEADER, module


def test_the_shipped_tables_are_those_of_the_grammar():
    rules = yacc.ParserReflect(vars(grammar))
    rules.get_all()
    assert rules.signature() == parsetab._lr_signature, "run `python -m ptx2amd.grammar`"


def test_plain_statements_parse_as_the_grammar_would(monkeypatch):
    def trees():
        sources = [Source(name, program.ptx.read_text()) for name, program in PROGRAMS.items()]
        sources.append(Source("oddities", ODDITIES))
        return [
            repr((item, grammar.parse_body(source, item.body)))
            for source in sources
            for item in grammar.parse_module(source).declarations
            if isinstance(item, Function) and item.body
        ]

    fast = trees()
    monkeypatch.setattr(grammar, "make_lexer", lambda *place: lexer.make_lexer(*place, runs=False))
    assert trees() == fast


EXPRESSIONS = {
    "0x3f803f80U": 0x3F803F80,
    "0b101": 5,
    "017": 15,
    "WARP_SZ -1": 31,
    "2+3*4": 14,
    "1 << 2 + 1": 8,
    "-7 / 2": -3,
    "-7U / 2": (2**64 - 7) // 2,
    "-7 % 4": 1,
    "-8 >> 1": -4,
    "~0 >> 60": 15,
    "(.s64)~0 >> 60": -1,
    "(.u64)-1 > 0": 1,
    "-1 < 0U": 0,
    "!5 + !0": 1,
    "1 | 6 ^ 3 & 2": 5,
    "2 && 0 || 3 == 3": 1,
    "0 ? 1 : 1 ? 2 : 3": 2,
    "0xfabc123400000000 > 0": 1,
    "1.5 < 2.0": 1,
    "-1.5e3": int(np.float64(-1500).view(np.int64)),
    "1. / 4. + .5": int(np.float64(0.75).view(np.int64)),
    "0d4000000000000000": 1 << 62,
}


def test_constant_expressions():
    lines = (
        f"mov.b64 %rd1, {text}; st.global.b64 [%rd0 + 8*{n + 1}], %rd1;" for n, text in enumerate(EXPRESSIONS)
    )
    text = module("mov.u32 %r0, 0; st.global.u32 [%rd0+4], 0;\n" + "\n".join(lines))
    assert ptxas_errors(text) == ""
    check(Case(text, Launch([Out(np.int64([0, *EXPRESSIONS.values()]))])), "gfx1100")


ODDITIES = """
.version 8.0
.target sm_80, debug, texmode_independent
.file 1 "a.cu", 1700000000, 512
# 12 "a.ptx"
.pragma "nounroll";
.global .texref texture;
.common .global .u32 common;
.weak .global .attribute(.managed) .align 8 .u32 table[][2] = {{1, 2}, {3}};
.visible .func (.param .b32 r) twice (.param .u64 a)
.global .u64 pointers[2] = {twice, generic(table)+8};
.extern .func abort() .noreturn;
.visible .func (.param .b32 r) twice (.param .u64 a)
{.reg.b32 x;ld.param.u32 x,[a];add.u32 x,x,x;st.param.b32[r],x;}
.func mixed(.reg .b32 a, .param .align 32 .b8 b[010], .param .align 8 .b8 c[8], .param .u64 .ptr d) {
  .reg .b32 x<010>; .reg .b32 y, z; mov.b32 y, 1 ? WARP_SZ: 2;
  .reg .pred p; @p /* why */ ld.local.u32 y, [WARP_SZ]; @!p // why not
  ld.local.u32 y, [WARP_SZ+4];
  A: B: // between
  ret; list: /* of */ .branchtargets A, B; }
.func returns() { .reg .f16 low,high; .reg .b32 a<2>, b; .reg .pred p,q; mov.b32 { low ,high } , a0 ;
  setp.eq.u32 p|q, a0, b; setp.eq.u32 p | _, a0, 1|2; shfl.sync.up.b32 b|p, a0, /* , */ 1, 0, -1; ret;
  bra /* to */ ret; ret: ret; }
.func unused() { proto: .callprototype ()_ (.param .b64 _); .reg .b32 a<4>; .reg .b64 t;
  tex.2d.v4.u32.f32 {a0, a1, a2, a3}, [t, {a0, a1}]; cp.async.bulk.wait_group.read 0; }
.entry k(.param .u64 .ptr .global .align 1 out) .maxntid 32, 1, 1 .minnctapersm 2 {
  .reg .b64 a, b, c<8>; .reg .b32 %r<4>; .reg.pred %p; .reg .v4 .u32 %vec0; .local .align 4 .u32 local0[2];
  .loc 1 505 24, function_name $L__info_string0, inlined_at 1 594 14
  ld.param.u64 a, [out]; add.u64 b, a, 8;
  { .reg .b32 t; mov.u32 t, 1; bra L; mov.u32 t, 9; L: st.global.u32 [b+-8], t; }
  { .reg .b32 t; mov.u32 t, 2; bra L; mov.u32 t, 9; L: st .global .u32 [ a + 2*2 ], t; }
  mov.b64 c7, 0x900000003; mov.b64 {%r1,_}, c7; st.u32 local0[1], %r1; ld.local.u32 %vec0.w, [local0+4];
  st.cs.global.b32 [a+8], %vec0.w;
  mov.pred %p, 0; mov.u32 %r2, 4; @!%p bra DONE; mov.u32 %r2, 9;
DONE: cvt.u64.u32 c0, %tid.y; add.u64 a, a, c0; st.global.v2.u32 [a+16], {%r2, WARP_SZ};
  ld.global.u64 c1, [pointers+8]; ld.u32 %r3, [c1]; st.global.u32 [a+12], %r3;
}
.section .debug_info { .b32 .debug_loc+67 $L__info_string0: .b8 1, 2 }
@@DWARF .section .debug_pubnames, "", @progbits
"""


def test_the_oddities_of_real_files(target):
    check(Case(ODDITIES, Launch([Out(np.uint32([1, 2, 3, 3, 4, 32]))])), target)


def test_ptx_1_4(target):
    text = """.version 1.4
    .target sm_13
    .entry k (.param .u64 __cudaparm_k_out) {
    .reg .u16 %rh<3>; .reg .u32 %r<3>; .reg .u64 %rd<3>;
    mov.u16 %rh1, %ctaid.x; mov.u16 %rh2, %ntid.x; mul.wide.u16 %r1, %rh1, %rh2;
    cvt.u32.u16 %r2, %tid.x; add.u32 %r1, %r1, %r2; cvt.u64.u32 %rd1, %r1; mul.lo.u64 %rd1, %rd1, 4;
    ld.param.u64 %rd2, [__cudaparm_k_out]; add.u64 %rd2, %rd2, %rd1; st.global.u32 [%rd2+0], %r1;
    exit;
    $LDWend_k: }"""
    check(Case(text, Launch([Out(np.arange(6, dtype=np.uint32))], grid=2, block=3)), target)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (module("mov.u32 %r0, 1/0;"), "division by zero"),
        (module("mov.u32 %r0, 09;"), "'09' is not a number"),
        (module("mov.u32 %r0, 1 + 2.0;"), "'+' cannot be applied"),
        (module("mov.u32 %r0, 1,;"), "expected an operand, found ';'"),
        (module("ld.global.u32 %r0, [%rd0;"), "expected ',' or ']'"),
        (module("mov.f32 %f0, 1;"), "expected a .f32 value, not the integer 1"),
        (module("add.s32 %r0, %r1;"), "'add.s32' has 2 operands; expected 'd, a, b'"),
        (module("L: L:"), "label 'L' is defined twice"),
        (module(".reg .b32 %r1;"), "'%r1' is already declared"),
        (module("mov.u32 %r9, 1;"), "'%r9' is not declared"),
        (module("", ".global .align 3 .b8 x;"), "not a power of two"),
        (module("", ".global .u32 x[1] = {1, 2};"), "2 initialisers for 1 elements"),
        (module("", ".global .u32 x;\n.global .u32 x;"), "'x' is defined twice"),
        (HEADER.replace("8.0", "10.0"), "PTX 10.0 is not supported"),
        (".version 8.0\n", "no '.target'"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_wrong_ptx_is_rejected_as_ptxas_rejects_it(text, message):
    with pytest.raises(ptx2amd.CompileError) as caught:
        ptx2amd.compile(text, arch="gfx1100")
    assert [message in each.message for each in caught.value.diagnostics] == [True], caught.value
    assert ptxas_errors(text)
