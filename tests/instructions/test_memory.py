"""Loads, stores, address spaces and the stack."""

import functools
import itertools

import numpy as np
import pytest

import ptx2amd
from tests.harness import Buffer, Case, In, Launch, Out, check, ptxas_errors
from tests.harness.case import UNWRITTEN
from tests.instructions.kernels import THREADS, kernel, kernels

TYPES = "b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64".split()  # noqa: SIM905
DATA = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)  # 32 bytes for each thread
REGISTERS = {8: "%h", 16: "%h", 32: "%r", 64: "%d", 128: "%o"}
STAGING = ".shared .align 32 .b8 in_shared[1024]; .const .align 32 .b8 in_const[1024];"
HINTS = "createpolicy.fractional.L2::evict_last.L2::evict_first.b64 %d19, 0.25;"

# Modifiers of a load and of a store, for each place that the bytes go through.
GLOBAL_PAIRS = [
    ("ld.global", "st.global"),
    ("ld", "st"),
    ("ld.global.nc", "st.global.wb"),
    ("ld.global.ca", "st.weak.global.cg"),
    ("ld.volatile.global", "st.volatile"),
    ("ld.relaxed.gpu", "st.relaxed.cta.global"),
    ("ld.acquire.sys.global.L2::256B", "st.release.gpu.L1::no_allocate"),
    ("ld.global.cg.L2::cache_hint", "st.global.cs.L2::cache_hint"),
    ("ld.weak.cv", "st.wt"),
    ("ld.global.cs.nc.L2::64B", "st.global.L1::evict_last"),
    ("ld.global.lu", "st.global.L1::evict_first"),
]
ORDERED = [("", ""), (".volatile", ".volatile"), (".acquire.cta", ".release.gpu")]


def shapes(widest):
    for t, n in itertools.product(TYPES, (1, 2, 4, 8)):
        bits = int(t[1:])
        if bits * n <= (128 if bits == 128 else widest):
            registers = ", ".join(f"{REGISTERS[bits]}{i}" for i in range(n))
            yield (
                (f".v{n}.{t}", f"{{{registers}}}", bits * n // 8)
                if n > 1
                else (f".{t}", registers, bits // 8)
            )


def copies():
    """Statements that copy the first bytes of a thread's row from `in` to `out`, and how many."""
    pairs = itertools.cycle(GLOBAL_PAIRS)
    for (shape, registers, size), _ in itertools.product(shapes(256), range(3)):
        load, store = next(pairs)
        policy = ", %d19" * ("cache_hint" in load)
        yield f"{load}{shape} {registers}, [in]{policy}; {store}{shape} [out], {registers}{policy};", size
    for index, (shape, registers, size) in enumerate(shapes(128)):
        first, last = f"ld.global{shape} {registers}, [in];", f"st.global{shape} [out], {registers};"
        yield f"ld.const{shape} {registers}, [constant]; {last}", size
        # The two addresses are equal, but the compiler cannot tell, so both accesses are made.
        for name, space, orders in [
            ("shared", (".shared", ".shared::cta", ".shared::cluster")[index % 3], ORDERED),
            ("local", ".local", ORDERED[:1]),
            ("generic_shared", "", ORDERED),
            ("generic_local", "", ORDERED[:2]),
        ]:
            load, store = orders[index % len(orders)]
            through = f"""st{store}{space}{shape} [{name}], {registers};
                ld{load}{space}{shape} {registers}, [{name}_too];"""
            yield f"{first} {through} {last}", size


@functools.cache
def copy_case():
    start = f""".local .align 32 .b8 in_local[32];
        .reg .b64 constant, shared, local, generic_shared, generic_local;
        .reg .b64 shared_too, local_too, generic_shared_too, generic_local_too; {HINTS}
        mul.wide.u32 %d0, t, 32; add.u64 in, in, %d0; add.u64 out, out, %d0; ld.param.u64 %d1, [zero];
        mov.u64 constant, in_const; add.u64 constant, constant, %d0;
        mov.u64 shared, in_shared; add.u64 shared, shared, %d0; mov.u64 local, in_local;
        cvta.shared.u64 generic_shared, shared; cvta.local.u64 generic_local, local;"""
    for name in ("shared", "local", "generic_shared", "generic_local"):
        start += f"xor.b64 {name}_too, {name}, %d1;"
    every, bodies, launches = list(copies()), {}, []
    for index, first in enumerate(range(0, len(every), 32)):
        statements, sizes = zip(*every[first : first + 32], strict=True)
        bodies[f"k{index}"] = start + "".join(f"{each} add.u64 out, out, 1024;\n" for each in statements)
        expected = np.array([np.where(np.arange(32) < size, DATA, UNWRITTEN) for size in sizes], np.uint8)
        launches.append(Launch([In(DATA), Out(expected), np.uint64(0)], kernel=f"k{index}"))
    ptx = kernels(bodies, "in, out, .param .u64 zero", STAGING)
    return Case(ptx, launches, variables={"in_const": In(DATA)})


def test_every_type_and_vector_in_every_space(target):
    check(copy_case(), target)


def test_ptxas_takes_those_copies():
    # Having checked them, ptxas 13.0 dies of a signal on some.
    assert "error" not in ptxas_errors(copy_case().ptx)


def test_loads_extend_and_stores_cut(target):
    body, expected = "mad.wide.u32 in, t, 32, in; mad.wide.u32 out, t, 8, out;", []
    for t, (register, bits) in itertools.product(TYPES, [("%h0", 16), ("%r0", 32), ("%d0", 64)]):
        size = int(t[1:]) // 8
        if 8 * size < bits and t[0] != "f":
            values = DATA[:, :size].copy().view(f"{'i' if t[0] == 's' else 'u'}{size}")
            body += f"ld.global.{t} {register}, [in]; st.global.b{bits} [out], {register};"
            body += f"ld.global.b{bits} {register}, [in]; st.global.{t} [out+256], {register};"
            body += "add.u64 out, out, 512;"
            for written in (values.astype(f"i{bits // 8}").view("u1"), DATA[:, :size]):
                expected.append(
                    np.pad(written, ((0, 0), (0, 8 - written.shape[1])), constant_values=UNWRITTEN)
                )
    check(Case(kernel(body, "in, out"), Launch([In(DATA), Out(np.array(expected))])), target)


def test_sinks_uniform_loads_and_hints(target):
    body = """mad.wide.u32 out, t, 64, out;
        prefetch.global.L2 [in]; prefetch.L1 [in+4096]; prefetchu.L1 [in];
        prefetch.global.L2::evict_last [in];
        applypriority.global.L2::evict_normal [in], 128; discard.global.L2 [unused], 128;
        createpolicy.range.L2::evict_last.b64 %d5, [in], 256, 1024; createpolicy.cvt.L2.b64 %d6, %d5;
        ld.global.L2::evict_last.L2::cache_hint.v8.u32 {%r0, _, %r2, _, _, _, _, %r7}, [in], %d6;
        st.global.v8.u32 [out], {_, %r0, _, _, %r2, %r7, 9, _};
        ldu.global.v2.u32 {%r0, %r1}, [in+40]; ldu.s8 %r2, [in+3]; ld.mmio.relaxed.sys.u32 %r3, [in+8];
        st.global.v2.u32 [out+32], {%r0, %r1}; st.u32 [out+40], %r2;
        st.mmio.relaxed.sys.global.u32 [out+44], %r3;
        st.global.v4.b64 [out+32], {_, _, 5, _};"""
    words, blank = np.arange(12, dtype="u4") + 0xF000_0000, 0xCDCD_CDCD
    row = [blank, words[0], blank, blank, words[2], words[7], 9, blank]
    row += [words[10], words[11], 0xFFFF_FFF0, words[2], 5, 0, blank, blank]
    launch = Launch([In(words), Out(np.tile(np.array(row, "u4"), 32)), Buffer(np.zeros(128, "u1"))])
    check(Case(kernel(body, "in, out, unused"), launch), target)


def test_unified_variables(target):
    body = """ld.global.u32 %r0, [x].unified; ld.global.u32 %r1, [x+4].unified;
        st.global.v2.u32 [out], {%r1, %r0};"""
    declarations = ".global .attribute(.unified(19, 95)) .u32 x[2] = {3, 4};"
    check(
        Case(kernel(body, declarations=declarations), Launch([Out(np.array([4, 3], "u4"))], block=1)), target
    )


@pytest.mark.parametrize("size", [0, 8, 72])
def test_bulk_clear(target, size):
    body = """.shared .align 8 .u32 words[32]; mov.u32 %r0, words; mad.lo.u32 %r1, t, 4, %r0;
        st.shared.u32 [%r1], 7;
        bar.sync 0; setp.eq.u32 %p0, t, 3; ld.param.u64 %d0, [size]; cvta.shared.u64 %d1, words;
        @%p0 st.bulk.weak.shared::cta [words+16], %d0, 0; @%p0 st.bulk [%d1+120], 8, 0; bar.sync 0;
        ld.shared.u32 %r2, [%r1]; mad.wide.u32 out, t, 4, out; st.global.u32 [out], %r2;"""
    expected = np.full(32, 7, "u4")
    expected[4 : 4 + size // 4] = expected[30:] = 0
    check(Case(kernel(body, "out, .param .u64 size"), Launch([Out(expected), np.uint64(size)])), target)


def test_generic_addresses_know_their_space(target):
    """Each thread picks an address in one of five spaces, asks a function where it is, and reads it."""
    spaces = ["global", "const", "shared", "local", "param"]
    declarations = """.global .u32 g = 10; .const .u32 first = 1, c[2] = {0, 11}; .shared .u32 s;
        .func (.reg .b32 found) where(.reg .b64 address) { .reg .pred is; mov.b32 found, 0;"""
    for bit, space in enumerate([*spaces, "shared::cluster"]):
        declarations += f"isspacep.{space} is, address; @is or.b32 found, found, {1 << bit};"
    body = """.local .u32 l; st.local.u32 [l], 13; st.shared.u32 [s], 12; bar.sync 0;
        cvta.global.u64 %d0, g; cvta.const.u64 %d1, c+4; cvta.shared.u64 %d2, s; cvta.local.u64 %d3, l;
        cvta.param.u64 %d4, p;"""
    body += "".join(f"setp.eq.u32 %p0, t, {n}; selp.b64 %d0, %d{n}, %d0, %p0;" for n in range(1, 5))
    body += "call (%r0), where, (%d0); ld.u32 %r1, [%d0];"
    for n, space in enumerate(spaces):
        body += f"setp.eq.u32 %p0, t, {n}; @%p0 cvta.to.{space}.u64 %d5, %d0; @%p0 ld.{space}.u32 %r2, [%d5];"
    body += "mad.wide.u32 out, t, 16, out; st.global.v4.u32 [out], {%r0, %r1, %r2, 0};"
    expected = np.array([[found, 10 + n, 10 + n, 0] for n, found in enumerate([1, 2, 36, 8, 17])], "u4")
    ptx = kernel(body, "out, .param .u32 p", declarations + "}")
    check(Case(ptx, Launch([Out(expected), np.uint32(14)], block=5)), target)


FILL_AND_SUM = """
.func fill(.reg .b64 words, .reg .b32 count, .reg .b32 value) {
    .local .b32 frame[8]; .reg .b32 i; .reg .b64 at; .reg .pred done; mov.u32 i, 0;
    next: setp.ge.u32 done, i, count; @done ret;
    and.b32 i, i, 63; cvt.u64.u32 at, i; and.b64 at, at, 7; st.volatile.local.u32 frame[at], value;
    mad.wide.u32 at, i, 4, words; st.local.u32 [at], value; add.u32 i, i, 1; bra next;
}
.func (.reg .b32 total) sum(.reg .b64 words, .reg .b32 count) {
    .reg .b32 i, word; .reg .b64 at; .reg .pred done; mov.u32 i, 0; mov.u32 total, 0;
    next: setp.ge.u32 done, i, count; @done ret;
    mad.wide.u32 at, i, 4, words; ld.local.u32 word, [at]; add.u32 total, total, word; add.u32 i, i, 1;
    bra next;
}
.func (.reg .b32 total) temporary(.reg .b32 count) {
    .reg .b64 size, words; mul.wide.u32 size, count, 4; alloca.u64 words, size;
    call fill, (words, count, 5); call (total), sum, (words, count);
}"""


def test_alloca(target):
    """Sizes differ by thread, calls come between, and the loop would overflow a stack that never shrank."""
    body = """and.b32 %r0, t, 15; mul.wide.u32 %d0, %r0, 4; mov.u32 %r5, 0; mov.u32 %r6, 0;
        alloca.u64 %d1, %d0; call fill, (%d1, %r0, 1000);
        again: stacksave.u64 %d9; alloca.u64 %d2, %d0, 64; cvt.u32.u64 %r1, %d2; and.b32 %r1, %r1, 63;
        add.u32 %r5, %r5, %r1; call fill, (%d2, %r0, %r6); call (%r1), temporary, (%r0);
        add.u32 %r5, %r5, %r1;
        call (%r1), sum, (%d2, %r0); add.u32 %r5, %r5, %r1; stackrestore.u64 %d9;
        add.u32 %r6, %r6, 1; setp.lt.u32 %p0, %r6, 20; @%p0 bra again;
        call (%r1), sum, (%d1, %r0); add.u32 %r5, %r5, %r1; mad.wide.u32 out, t, 4, out;
        st.global.u32 [out], %r5;"""
    expected = np.arange(64, dtype="u4") % 16 * (1000 + 20 * 5 + sum(range(20)))
    check(Case(kernel(body, declarations=FILL_AND_SUM), Launch([Out(expected)], block=64)), target)


def test_one_thread_freeing_its_stack_leaves_the_others(target):
    body = """stacksave.u32 %r9; alloca.u32 %r8, 32; cvt.u64.u32 %d1, %r8; call fill, (%d1, 8, t);
        and.b32 %r0, t, 1; setp.eq.u32 %p0, %r0, 1; @%p0 stackrestore.u32 %r9;
        alloca.u64 %d2, 32, 16; call fill, (%d2, 8, 100); @%p0 mov.b64 %d1, %d2;
        call (%r1), sum, (%d1, 8); mad.wide.u32 out, t, 4, out; st.global.u32 [out], %r1;"""
    expected = np.where(THREADS % 2, 800, 8 * THREADS).astype("u4")
    check(Case(kernel(body, declarations=FILL_AND_SUM), Launch([Out(expected)])), target)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ld.global.L2::cache_hint.u32 %r0, [out];", "must come together"),
        ("atom.global.add.u32 %r0, [out], 1, %d0;", "must come together"),
        ("st.u32 [c], %r0;", "read-only"),
        ("st.param.u64 [out_param], %d0;", "read-only"),
        ("atom.add.u32 %r0, [c], 1;", "global or shared memory"),
        ("ld.shared.v4.b64 {%d0, %d1, %d2, %d3}, [out];", "not a form of 'ld'"),
        ("st.global.v2.u32 [out], {%r0, _};", "'_'"),
        ("discard.L2 [out], 64;", "must be 128"),
        ("st.bulk [out], 8, 1;", "only 0"),
        ("alloca.u64 %d0, 16, 12;", "power of two"),
    ],
)
def test_invalid_uses(text, message):
    ptx = kernel(text, declarations=".const .u32 c;")
    assert ptxas_errors(ptx)
    with pytest.raises(ptx2amd.CompileError, match=message):
        ptx2amd.compile(ptx, arch="gfx1100", jobs=1)
