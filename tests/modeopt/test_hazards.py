"""Things that LLVM or a wave would do to a placement, each as a small kernel.

Which of them go wrong without their guard depends on LLVM's passes.
"""

import numpy as np
import pytest

from tests.harness import Buffer, Case, Launch, check
from tests.instructions.kernels import kernel
from tests.modeopt.guards import GUARDS, remove_guard, wrong_kernels
from tests.modeopt.sketch import sketch_case

DIVERGE = "and.b32 i7, lane, 1; setp.eq.u32 p, i7, 0"
ONE = "or.b32 i6, lane, 1; and.b32 i6, i6, 1"  # which only an optimiser sees

MOVED = {
    "merged": "add.rn.f32 x1, x3, x4; add.rz.f32 x2, x3, x4; keep x1; keep x2",
    "merged_f64": "mul.rm.f64 d0, d2, d3; mul.rp.f64 d1, d2, d3; keep d0; keep d1",
    "merged_f16": "mul.rn.f16 h0, h1, h2; keep h0; mul.rn.ftz.f16 h0, h1, h2; keep h0; "
    "add.rn.ftz.f16 h0, h0, h1; keep h0",
    "sunk": f"add.rz.f32 x1, x3, x4; add.rn.f32 x0, x5, x4; {DIVERGE}; @p bra A; "
    "st.global.f32 [global], x1; keep x1; A:",
    "hoisted_from_loop": "mul.rn.f32 x0, x0, x3; keep x0; A: add.rz.f32 x1, x3, x4; add.rz.f32 x0, x0, x1; "
    "add.u32 i0, i0, 1; and.b32 i1, wave, 3; setp.le.u32 p, i0, i1; @p bra A",
    "part_of_max": "max.ftz.f32 x1, x3, x4; mul.rn.ftz.f32 x1, x1, x5; add.rn.ftz.f32 x1, x1, x1; keep x1; "
    "add.rn.f32 x1, x1, x0; min.f32 x2, x3, x1; keep x2; add.rn.f32 x0, x1, x4",
}

FOLDED = {
    "constants": "add.rz.f32 x0, 0f3f800000, 0f33ffffff",
    "disguised_constant": f"{ONE}; add.u32 i6, i6, 0x33fffffe; mov.b32 x1, i6; add.rz.f32 x0, x1, 0f3f800000",
    "tested_constant": "mov.f32 x1, 0f33ffffff; setp.gt.f32 q, x3, x4; selp.f32 x1, x1, x3, q; keep x1; "
    "setp.eq.f32 p, x1, 0f33ffffff; add.rz.f32 x2, x1, 0f3f800000; selp.f32 x0, x2, x4, p",
    "times_one": "mul.rn.ftz.f32 x0, x3, 0f3f800000",
    "times_disguised_one": f"{ONE}; cvt.rn.f32.u32 x1, i6; mul.rn.ftz.f32 x0, x3, x1",
    "one_times_denormal": "mul.rp.ftz.f32 x0, 0f3f800000, 0f000ae398",
    "fma_of_zero": "fma.rn.ftz.f32 x0, 0f40000000, 0f80000000, x3",
    "max_of_itself": "st.local.f32 [local], x3; ld.local.f32 x1, [local]; max.ftz.f32 x0, x1, x3",
    "bits_of_zero": "and.b32 i6, lane, 0x807fffff; mov.b32 x1, i6; setp.eq.ftz.f32 p, x1, 0f00000000; "
    "selp.f32 x0, x3, x4, p",
    "bits_of_tiny": "shr.u32 i6, lane, 9; add.u32 i6, i6, depth; xor.b32 i6, i6, warp; mov.b32 x1, i6; "
    "abs.f32 x1, x1; setp.lt.f32 p, x1, 0f00800000; "
    "selp.f32 x0, x3, x4, p; add.rn.ftz.f32 x0, x0, x5",
    "minus_one": "mul.rm.f32 x0, 0f80000000, 0fbf800000",
    "negated_result": "mul.rm.f32 x1, x3, 0f3eaaaaab; neg.f32 x0, x1",
    "negated_operands": "abs.f32 x1, x3; abs.f32 x2, x4; mul.rp.f32 x0, x1, x2",
    "narrowed": "cvt.f32.f16 x1, h1; cvt.f32.f16 x2, h2; add.rz.f32 x1, x1, x2; cvt.rn.f16.f32 h0, x1; "
    "keep h0",
}

DIVERGENT = {
    "arms": f"{DIVERGE}; @p bra A; add.rz.f32 x0, x3, x4; bra B; A: add.rn.f32 x0, x5, x4; "
    "mul.rn.f32 x0, x0, x0; B:",
    "longer_arms": f"add.rn.f32 x0, x0, x3; {DIVERGE}; @p bra A; add.rn.f32 x0, x0, x4; keep x0; "
    "st.shared.f32 [shared], x0; bra B; A: add.rz.f32 x0, x5, x4; st.global.f32 [global], x0; B:",
    "guarded_return": f"sub.rz.f32 x0, x3, x5; {DIVERGE}; @p ret; sub.rn.f32 x0, y1, x5",
    "side_entry": f"{DIVERGE}; @p bra B; and.b32 i0, lane, 2; A: add.u32 i0, i0, 3; and.b32 i0, i0, 3; "
    "keep i0; setp.gt.u32 q, i0, 0; @q bra A; B: add.u32 i5, i5, 1; setp.lt.u32 q, i5, 3; @q bra A",
    "loop_exits": "A: add.rn.f32 x0, x0, x3; add.u32 i0, i0, 1; shr.u32 i7, lane, i0; and.b32 i7, i7, 3; "
    "setp.eq.u32 p, i7, 0; @p bra B; setp.lt.u32 p, i0, 3; @p bra A; add.rn.f32 x0, x0, x4; "
    "st.shared.f32 [shared], x0; ret; B: mul.rm.f32 x0, x0, x5",
}


def _case(kernels, **options):
    return sketch_case({f"k_{name}": body for name, body in kernels.items()}, threads=64, rows=32, **options)


@pytest.mark.parametrize("level", [0, 3])
def test_guarded_kernels_are_right(target, level):
    check(_case(MOVED | FOLDED | DIVERGENT, opt_level=level), target)


@pytest.mark.parametrize(
    ("guard", "kernels"), [*zip(GUARDS, (MOVED, FOLDED, DIVERGENT), strict=True)], ids=GUARDS
)
def test_kernels_go_wrong_without_their_guard(monkeypatch, guard, kernels):
    remove_guard(monkeypatch, guard)
    assert len(wrong_kernels(_case(kernels))) >= len(kernels) / 3


def test_a_loop_that_adds_a_multiple_of_its_sum_compiles(target):
    """Without its shield, LLVM never returns."""
    count = "and.b32 i0, lane, 1; add.u32 i0, i0, 2"
    step = "add.u32 i0, i0, 3; and.b32 i0, i0, 3"
    body = f"""{DIVERGE}; @p bra END; and.b32 i7, lane, 3; setp.ne.u32 p, i7, 0; @p bra JOIN; {count}
        GROW: {step}; add.rz.ftz.f32 x2, x4, x3; keep x2; fma.rm.ftz.f32 x0, x0, x3, x0; keep x0
        setp.gt.u32 p, i0, 0; @p bra GROW; max.ftz.f32 x0, x5, x3
        JOIN: {count}; IDLE: setp.le.u32 p, i0, 0; @p bra END; {step}; bra IDLE
        END: mul.rm.ftz.f32 x2, x5, y1; keep x2"""
    check(_case({"growing": body}), target)


def test_a_value_of_any_type_can_be_pinned(target):
    """Each vector that is stored comes from a rounded sum, and so is pinned."""
    body = "ld.global.v2.f32 {%f0, %f1}, [out]; add.rz.f32 %f2, %f0, %f1; mov.b32 t, %f2;"
    for index, (count, bits) in enumerate([(2, 8), (4, 8), (2, 16), (4, 16), (8, 16)], 1):
        body += f"st.global.v{count}.b{bits} [out+{16 * index}], {{{', '.join('t' * count)}}};"
    body += "add.rp.f32 %f2, %f0, %f1; st.global.f32 [out], %f2;"
    start = np.zeros(24, "u4")
    start[:2] = 0x3F800101, 1
    expected = np.ma.masked_all(24, "u4")
    expected[[0, 8, 12, 16, 17, 23]] = 0x3F800102, *[0x01010101] * 5
    check(Case(kernel(body), Launch([Buffer(start, expected)], block=1)), target)
