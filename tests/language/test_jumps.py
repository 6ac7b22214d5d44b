"""Control flow that LLVM's structuriser gets wrong, unless `shields` stops it."""

import numpy as np
import pytest

from tests.harness import Case, In, Launch, Out, check, ptxas_errors
from tests.instructions.chains import CHAINS_IN_A_CASE
from tests.instructions.kernels import THREADS, kernel
from tests.language.accesses import accesses_case
from tests.language.jumps import jumps_case

START = "mad.wide.u32 out, t, 4, out;"


@pytest.mark.parametrize("level", [0, 2])
def test_a_free_value_after_either_of_two_tests(target, level):
    body = """mad.wide.u32 in, t, 4, in; ld.global.f32 %f0, [in]; ld.global.f32 %f1, [in];
        setp.lt.u32 %p0, t, 4; @%p0 bra EITHER; nanosleep.u32 0; setp.lt.u32 %p0, t, 8; @%p0 bra EITHER;
        setp.ge.u32 %p0, t, 16; @%p0 bra JOIN; st.global.u32 [out], 0; ret;
        EITHER: nanosleep.u32 0; neg.f32 %f0, %f1; JOIN: st.global.f32 [out], %f0;"""
    x = np.float32(THREADS + 1)
    expected = np.select([THREADS < 8, THREADS < 16], [-x, 0 * x], x)
    launch = Launch([In(x), Out(expected)])
    check(Case(kernel(START + body, "in, out"), launch, options={"opt_level": level}), target)


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(
    "loop",
    [
        "L: FIRST @%p2 bra L; SECOND @%p2 bra L;",
        "L: FIRST @%p2 bra NEXT; SECOND @!%p2 bra END; NEXT: bra L; END:",
        "OUTER: bra L; L: FIRST @%p2 bra L; SECOND @%p2 bra OUTER;",
        ".local .b32 slot; L: FIRST @%p2 bra NEXT; SECOND @!%p2 bra END;"
        "NEXT: st.local.u32 [slot], t; bra L; END:",
    ],
    ids=["two latches", "an empty latch", "an empty outer header", "a latch with a dead store"],
)
def test_a_predicate_survives_two_back_edges(target, loop, level):
    def flag(t):
        value, count = t < 16, 0
        while True:
            value, count = not value, count + 1
            if count >= t & 7 and (count := count + 1) >= t & 3:
                return value

    loop = loop.replace("FIRST", "not.pred %p1, %p1; add.u32 %r0, %r0, 1; setp.lt.u32 %p2, %r0, %r1;")
    loop = loop.replace("SECOND", "add.u32 %r0, %r0, 1; setp.lt.u32 %p2, %r0, %r2;")
    body = f"""setp.lt.u32 %p1, t, 16; and.b32 %r1, t, 7; and.b32 %r2, t, 3; mov.b32 %r0, 0; {loop}
        selp.b32 %r0, 1, 0, %p1; st.global.u32 [out], %r0;"""
    launch = Launch([Out(np.uint32([flag(t) for t in range(32)]))])
    check(Case(kernel(START + body), launch, options={"opt_level": level}), target)


@pytest.mark.parametrize(
    "settled",
    [
        "or.b32 %r4, t, 4; and.b32 %r4, %r4, 4; setp.ne.u32 %p1, %r4, 0;",
        ".local .b32 slot; st.local.u32 [slot], 0; ld.local.u32 %r4, [slot]; setp.eq.u32 %p1, %r4, 0;",
        "mov.f32 %f1, 0f3F800000; setp.gt.f32 %p1, %f1, 0f00000000;",
    ],
    ids=["bits", "a slot", "floats"],
)
def test_a_test_that_always_holds_shares_its_target(target, settled):
    body = f"""{settled} selp.b32 %r1, 1, 2, %p1; st.global.u32 [out], %r1;
        setp.ge.u32 %p0, t, 16; @%p0 bra END; nanosleep.u32 0; @%p1 bra EITHER;
        and.b32 %r0, t, 2; setp.ne.u32 %p0, %r0, 0; @%p0 bra EITHER; bra END;
        EITHER: st.global.u32 [out], 7; END:"""
    check(Case(kernel(START + body), Launch([Out(np.uint32(np.where(THREADS < 16, 7, 1)))])), target)


@pytest.mark.parametrize("unoptimised", [False, True])
def test_random_jumps(target, target_number, unoptimised):
    check(jumps_case((2 * target_number + unoptimised) * CHAINS_IN_A_CASE, unoptimised), target)


def test_random_accesses(target, target_number):
    check(accesses_case(target_number * CHAINS_IN_A_CASE), target)


def test_a_word_of_a_vector_outlives_a_clause_of_loads(target):
    check(accesses_case(16916, count=1), target)


def test_ptxas_takes_them():
    assert ptxas_errors(jumps_case(0).ptx) == ptxas_errors(accesses_case(0).ptx) == ""
