"""Barriers, locks and flags: threads that wait for each other, in one warp and across warps."""

import numpy as np
import pytest

import ptx2amd
from tests.emulator import Deadlock
from tests.harness import Buffer, Case, Launch, Out, check, check_code, compile_case, ptxas_errors
from tests.harness.patched import compile_patched
from tests.instructions.kernels import kernel, kernels
from tests.warps.programs import random_case

ORDERS = ["forward", "reverse", 5]


@pytest.mark.parametrize("order", ORDERS)
def test_random_programs(target, target_number, order):
    check(random_case(18 * target_number + 6 * ORDERS.index(order), 6), target, order)


def test_random_programs_are_valid_ptx():
    assert ptxas_errors(random_case(0, 12).ptx) == ""


def test_random_programs_need_the_scheduler(monkeypatch):
    monkeypatch.setattr("ptx2amd.warps.interleaving.interleave_where_needed", lambda *_: None)
    case = random_case(0, 12)
    code = compile_patched(case.ptx).code
    with pytest.raises((AssertionError, Deadlock)):
        check_code(case, code)


T = np.arange(128)
STORE = "mad.wide.u32 out, t, 4, out; st.global.u32 [out], %r9; ret;"
CELLS = ".shared .align 8 .b32 cells[128]; mov.u32 %r8, cells; mad.lo.u32 %r7, t, 4, %r8; shr.u32 %r6, t, 5;"
READ_MIRROR = "xor.b32 %r0, t, {}; mad.lo.u32 %r0, %r0, 4, %r8; ld.shared.u32 %r9, [%r0];"
MBARRIER = ".shared .b64 gate; setp.eq.u32 %p0, t, 0; @%p0 mbarrier.init.shared.b64 [gate], {}; bar.sync 0;"
LOCKED = """st.shared.u32 [%r7], 0; bar.sync 0; and.b32 %r0, t, 7; setp.ne.u32 %p0, %r0, 0; @%p0 bra done; {}
    ld.volatile.shared.u32 %r1, [cells+4]; add.u32 %r1, %r1, 1; st.volatile.shared.u32 [cells+4], %r1;
    st.release.cta.shared.u32 [cells], 0; done: bar.sync 0; ld.shared.u32 %r9, [cells+4];"""

# Each leaves a result in %r9.
KERNELS = {
    "exited threads write first": (
        "setp.lt.u32 %p0, t, 40; @%p0 bra stay; st.shared.u32 [%r7], t; exit;"
        "stay: bar.sync 0; ld.shared.u32 %r9, [%r7+160];",
        np.ma.array(T + 40, mask=T >= 40),
    ),
    "exited threads write last": (
        "setp.ge.u32 %p0, t, 40; @%p0 bra leave; barrier.sync 0; ld.shared.u32 %r9, [%r7+160];"
        f"{STORE} leave: st.shared.u32 [%r7], t; exit;",
        np.ma.array(T + 40, mask=T >= 40),
    ),
    "pairs of warps": (
        "and.b32 %r1, %r6, 1; add.u32 %r1, %r1, 1; st.shared.u32 [%r7], t; bar.sync %r1, 64;"
        + READ_MIRROR.format(64),
        T ^ 64,
    ),
    "an arrival meets a whole barrier": (
        "st.shared.u32 [%r7], t; mov.b32 %r9, 0; setp.eq.u32 %p0, %r6, 0; @%p0 bar.arrive 0, 128;"
        "@%p0 bra done;"
        "bar.sync 0;" + READ_MIRROR.format(32) + "done:",
        (T ^ 32) * (T >= 32),
    ),
    "an arrival and an exit count once": (
        "st.shared.u32 [%r7], 0; barrier.sync 1; setp.ne.u32 %p0, %r6, 0; @%p0 bra rest;"
        "bar.arrive 0, 128; exit;"
        "rest: setp.eq.u32 %p0, %r6, 3; @%p0 nanosleep.u32 60000; st.shared.u32 [%r7], t; bar.sync 0;"
        "ld.shared.u32 %r9, [cells+400];",
        np.ma.array(T * 0 + 100, mask=T < 32),
    ),
    "a counted name, and then exited warps": (
        "bar.sync 0, 128; setp.eq.u32 %p0, %r6, 1; @%p0 exit; setp.gt.u32 %p0, t, 100; @%p0 exit;"
        "st.shared.u32 [%r7], t; bar.sync 0; ld.shared.u32 %r9, [cells+400];",
        np.ma.array(T * 0 + 100, mask=(T // 32 == 1) | (T > 100)),
    ),
    "reductions": (
        "setp.ge.u32 %p0, t, 90; @%p0 exit; setp.lt.u32 %p0, t, 37; setp.lt.u32 %p1, t, 90;"
        "bar.red.popc.u32 %r9, 0, %p0; barrier.red.popc.u32 %r1, 0, !%p0; mad.lo.u32 %r9, %r1, 100, %r9;"
        "bar.red.and.pred %p2, 0, %p0; @%p2 trap; bar.red.and.pred %p2, 0, %p1; @!%p2 trap;"
        "bar.red.or.pred %p2, 1, !%p1; @%p2 trap; barrier.red.or.aligned.pred %p2, 1, %p0; @!%p2 trap;",
        np.ma.array(T * 0 + 5337, mask=T >= 90),
    ),
    "counted reductions": (
        "and.b32 %r1, %r6, 1; setp.lt.u32 %p0, t, 70; bar.red.popc.u32 %r9, %r1, 64, %p0;"
        "barrier.red.and.pred %p1, %r1, 64, %p0; @%p1 trap;",
        np.where(T // 32 % 2, 32, 38),
    ),
    "two loops with one header": (
        "mov.b32 %r1, 0; mov.b32 %r2, 0; mov.b32 %r9, t; and.b32 %r3, t, 3;"
        "top: add.u32 %r2, %r2, 1; setp.le.u32 %p0, %r2, %r3; @%p0 bra top;"
        "add.u32 %r9, %r9, %r2; shfl.sync.bfly.b32 %r9, %r9, 1, 31, -1; mov.b32 %r2, 0;"
        "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 2; @%p0 bra top;",
        T + T % 4 + (T ^ 1) % 4 + 2,
    ),
    "members meet in different iterations": (
        "mov.b32 %r1, 0; and.b32 %r3, t, 1; top: setp.eq.u32 %p0, %r1, %r3;"
        "@%p0 shfl.sync.bfly.b32 %r9, t, 1, 31, -1;"
        "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 2; @%p0 bra top;",
        T ^ 1,
    ),
    "half a warp first": (
        "mov.b32 %r9, t; and.b32 %r0, t, 16; setp.eq.u32 %p0, %r0, 0; @%p0 mov.b32 %r5, 0xffff;"
        "@!%p0 mov.b32 %r5, -1;"
        "@%p0 shfl.sync.bfly.b32 %r9, %r9, 1, 31, %r5; shfl.sync.bfly.b32 %r9, %r9, 16, 31, -1;",
        np.where(T & 16, T ^ 17, T ^ 16),
    ),
    "members that are at the barrier": (
        "mov.b32 %r9, t; and.b32 %r0, t, 16; setp.eq.u32 %p0, %r0, 0; @!%p0 bra other;"
        "shfl.sync.bfly.b32 %r9, t, 1, 31, -1; barrier.sync 0; bra done; other: barrier.sync 0; done:",
        np.where(T & 16, T, T ^ 1),
    ),
    "a relay through the block": (
        "st.shared.u32 [%r7], 0; bar.sync 0; setp.ge.u32 %p0, t, 70; @%p0 exit; mov.b32 %r9, 1;"
        "setp.eq.u32 %p0, t, 69; @%p0 bra pass;"
        "wait: ld.volatile.shared.u32 %r9, [%r7+4]; setp.eq.u32 %p0, %r9, 0; @%p0 bra wait;"
        "add.u32 %r9, %r9, 1;"
        "pass: st.volatile.shared.u32 [%r7], %r9;",
        np.ma.array(70 - T, mask=T >= 70),
    ),
    "the active lanes part, and meet in two arms": (
        "activemask.b32 %r5; and.b32 %r0, t, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra even;"
        "shfl.sync.bfly.b32 %r9, t, 1, 31, %r5; bra done;"
        "even: add.u32 %r1, t, 1000; shfl.sync.bfly.b32 %r9, %r1, 3, 31, %r5; done:",
        np.where(T & 1, (T ^ 1) + 1000, T ^ 3),
    ),
    "a lock taken by adding": (
        LOCKED.format("top: atom.shared.add.u32 %r1, [cells], 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra top;"),
        T * 0 + 16,
    ),
    "a lock that expects a value from elsewhere": (
        LOCKED.format(
            "top: ld.volatile.shared.u32 %r2, [cells+8]; atom.shared.cas.b32 %r1, [cells], %r2, 1;"
            "setp.ne.u32 %p0, %r1, %r2; @%p0 bra top;"
        ),
        T * 0 + 16,
    ),
    "a lock that expects what it saw, unless that was locked": (
        LOCKED.format(
            "mov.b32 %r1, 0; top: setp.ne.u32 %p0, %r1, 1; @%p0 bra swap; nanosleep.u32 1; mov.b32 %r1, 0;"
            "swap: mov.b32 %r2, %r1; atom.shared.cas.b32 %r1, [cells], %r2, 1;"
            "setp.ne.u32 %p0, %r1, %r2; @%p0 bra top;"
        ),
        T * 0 + 16,
    ),
    "a lock that skips the swap while it is held": (
        LOCKED.format(
            "top: ld.volatile.shared.u32 %r2, [cells]; mov.b32 %r1, -1; setp.eq.u32 %p0, %r2, 0;"
            "@%p0 atom.shared.cas.b32 %r1, [cells], %r2, 1; setp.ne.u32 %p0, %r1, %r2; @%p0 bra top;"
        ),
        T * 0 + 16,
    ),
    "a wait that reads its flag back from global memory": (
        "st.shared.u32 [%r7], 0; bar.sync 0; mad.wide.u32 %d0, t, 4, out; mov.b32 %r9, 1;"
        "ld.shared.u32 %r2, [cells+400]; mad.wide.u32 %d1, %r2, 4, %d0; setp.ge.u32 %p0, t, 7; @%p0 bra pass;"
        "wait: ld.volatile.shared.u32 %r1, [%r7+4]; st.global.u32 [%d0], %r1; ld.global.u32 %r9, [%d1];"
        "setp.eq.u32 %p0, %r9, 0; @%p0 bra wait; add.u32 %r9, %r9, 1;"
        "pass: setp.le.u32 %p0, t, 7; @%p0 st.volatile.shared.u32 [%r7], %r9;",
        np.maximum(8 - T, 1),
    ),
    "mbarrier phases": (
        MBARRIER.format(128) + "mov.b32 %r1, 0; mov.b32 %r9, t;"
        "top: st.shared.u32 [%r7], %r9; mbarrier.arrive.shared.b64 %d0, [gate];"
        "first: mbarrier.test_wait.shared.b64 %p0, [gate], %d0; @!%p0 bra first;"
        + READ_MIRROR.format(33)
        + "add.u32 %r9, %r9, 1;"
        "cvta.shared.u64 %d1, gate; mbarrier.arrive.release.cta.b64 _, [%d1];"
        "second: mbarrier.try_wait.parity.acquire.cta.b64 %p0, [%d1], 1, 100; @!%p0 bra second;"
        "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 3; @%p0 bra top;",
        (T ^ 33) + 3,
    ),
    "mbarrier counts": (
        MBARRIER.format(9) + "setp.ne.u32 %p0, t, 37; @%p0 bra wait;"
        "mbarrier.arrive.noComplete.shared.b64 %d0, [gate], 2;"
        "mbarrier.arrive_drop.noComplete.shared.b64 %d0, [gate], 3;"
        "mbarrier.pending_count.b64 %r1, %d0; mbarrier.arrive.expect_tx.shared.b64 _, [gate], 64;"
        "cp.async.mbarrier.arrive.shared.b64 [gate]; cp.async.mbarrier.arrive.noinc.shared.b64 [gate];"
        "mbarrier.expect_tx.shared.b64 [gate], 16; mbarrier.arrive.shared.b64 _, [gate], 2;"
        "mbarrier.test_wait.parity.shared.b64 %p1, [gate], 0; @%p1 trap; st.shared.u32 [cells], %r1;"
        "mbarrier.complete_tx.relaxed.cta.shared.b64 [gate], 80;"
        "wait: mbarrier.test_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra wait;"
        "ld.shared.u32 %r9, [cells];"
        "bar.sync 0; @%p0 bra done; mbarrier.arrive.shared.b64 %d0, [gate], 6;"
        "mbarrier.test_wait.shared.b64 %p1, [gate], %d0; @!%p1 trap; mbarrier.inval.shared.b64 [gate]; done:",
        T * 0 + 7,
    ),
}


def kernels_case(**options):
    bodies = {f"k{n}": CELLS + body + STORE for n, (body, _) in enumerate(KERNELS.values())}
    launches = [
        Launch([Out(expected, "u4")], block=128, kernel=f"k{n}")
        for n, (_, expected) in enumerate(KERNELS.values())
    ]
    return Case(kernels(bodies), launches, options=options)


@pytest.mark.parametrize("order", ORDERS)
def test_kernels(target, order):
    check(kernels_case(opt_level=0 if order == "reverse" else 3), target, order)


def test_kernels_are_valid_ptx():
    assert ptxas_errors(kernels_case().ptx) == ""


@pytest.mark.parametrize("size", [4, 8, 16])
def test_asynchronous_copies_fill_with_zeros(target, size):
    data = np.arange(1, 513).astype("u1").reshape(32, 16) | 1
    body = f""".shared .align 16 .b8 stage[1024]; mov.u32 %r0, stage; mad.lo.u32 %r0, t, 32, %r0;
        mad.wide.u32 in, t, 16, in; mad.wide.u32 out, t, 32, out; rem.u32 %r1, t, {size + 1};
        setp.lt.u32 %p0, t, 9;
        cp.async.ca.shared.global [%r0], [in], {size}, %r1; cp.async.commit_group;
        cp.async.ca.shared.global.L2::128B [%r0+16], [in], {size}, %p0; cp.async.commit_group;
        cp.async.wait_group 1; ld.shared.v2.b64 {{%d0, %d1}}, [%r0]; st.global.v2.b64 [out], {{%d0, %d1}};
        cp.async.wait_all; ld.shared.v2.b64 {{%d0, %d1}}, [%r0+16];
        st.global.v2.b64 [out+16], {{%d0, %d1}};"""
    t, byte = np.ogrid[:32, :16]
    halves = np.stack([data * (byte < t % (size + 1)), data * (t >= 9)], 1)
    expected = np.ma.array(halves, mask=np.broadcast_to(byte >= size, halves.shape))
    check(Case(kernel(body, "in, out"), Launch([Buffer(data), Out(expected)])), target)


def takes_turns(body, arch):
    """The scheduler's loop is the only thing here that pins a value."""
    case = Case(kernel(CELLS + body + STORE), [], options={"dumps": ("ir",)})
    return "pin.i32" in compile_case(case, arch).dumps["ir"]


SWAP = """ld.global.u32 %r1, [out]; top: mul.lo.u32 %r2, %r1, 3; atom.global.cas.b32 %r3, [out], {}, %r2;
    setp.ne.u32 %p0, %r3, {}; mov.b32 %r1, %r3; @%p0 bra top; red.global.add.u32 [out+4], 1;"""


def test_a_float_atomic_is_no_wait_but_can_be_polled(arch):
    """Tiny addends take a compare-and-swap loop of our own."""
    add = ".reg .f32 x; ld.global.f32 x, [out+8]; top: atom.global.add.f32 x, [out], {};"
    after = "red.global.add.f32 [out+4], x;"
    assert not takes_turns(add.format("x") + after, arch)
    for addend in ("x", "0f00000000"):
        assert takes_turns(add.format(addend) + "setp.eq.f32 %p0, x, 0f00000000; @%p0 bra top;" + after, arch)


def test_only_a_real_wait_pays(arch):
    assert takes_turns(SWAP.format(0, 0), arch)
    assert not takes_turns(SWAP.format("%r1", "%r1"), arch)
    assert not takes_turns(SWAP.format("%r1", "%r1").replace("top:", "top: ld.global.u32 %r1, [out];"), arch)
    assert not takes_turns(
        "top: ld.volatile.shared.u32 %r1, [%r7]; mul.lo.u32 %r2, %r1, 3;"
        "atom.shared.cas.b32 %r3, [%r7], %r1, %r2; setp.ne.u32 %p0, %r3, %r1; @%p0 bra top;"
        "red.global.add.u32 [out+4], 1;",
        arch,
    )
    assert not takes_turns(
        "top: atom.global.add.u32 %r1, [out], 1; setp.lt.u32 %p0, %r1, 99; @%p0 bra top;"
        "red.global.or.b32 [out+4], 1;",
        arch,
    )
    assert not takes_turns(
        "setp.ne.u32 %p0, t, 0; @%p0 bra done; top: ld.acquire.gpu.u32 %r1, [out]; setp.eq.u32 %p0, %r1, 0;"
        "@%p0 bra top; done: bar.sync 0;",
        arch,
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            "top: ld.volatile.global.u32 a, [flag]; setp.eq.u32 p, a, 0; @p bra top;",
            "waits for other threads",
        ),
        ("bar.sync 1, 64;", "has a barrier with a count"),
    ],
)
def test_a_wait_in_a_recursive_function_is_refused(body, cause):
    function = f""".global .u32 flag; .func f() {{ .reg .b32 a; .reg .pred p;\n{body}
        ld.global.u32 a, [flag]; setp.eq.u32 p, a, 2; @p call f; }}"""
    with pytest.raises(ptx2amd.CompileError, match=f"<ptx>:3:.*'f' {cause}") as refusal:
        ptx2amd.compile(kernel("call f;", declarations=function), arch="gfx942")
    assert refusal.value.diagnostics[0].unsupported
