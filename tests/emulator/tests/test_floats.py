"""Float expressions give the host's bits, under every rounding and denormal mode."""

import numpy as np
import pytest

from tests.emulator import TARGETS, Device
from tests.emulator.tests.expressions import Suite, cases
from tests.emulator.tests.toolchain import build_for_gpu, run_on

# The host has no f16 arithmetic. Working in f64 and rounding again changes no result.
FUSED = "EITHER(FMA(a, b, c), sizeof a == 2 ? (R)FMA((f64)a, (f64)b, (f64)c) : FMA(a, b, c))"

NEAREST = Suite(
    [
        *cases(
            "f16 f32 f64",
            "(R)(-ABS(a) * b) - c",
            "(R)(a * (T)0.5) + (T)3.25",
            FUSED,
            "a / b",
            "__builtin_elementwise_sqrt(a)",
            "MAX(MIN(a, b), c) + (T)0",  # C leaves the sign of a zero open
            *(
                f"__builtin_elementwise_{name}(a)"
                for name in ("floor", "ceil", "trunc", "roundeven", "round")
            ),
            "__builtin_elementwise_copysign(a, b)",
            "a < b ? -c : ABS(b)",
            "MIN(MAX((T)(a * b), (T)0), (T)1) + (T)0",
        ),
        *cases(
            "i32:f16 i32:f32 i32:f64",
            "(a < b) + 2 * (a >= c) + 4 * (b == c) + 8 * !(a > c) + 16 * (a != b) + 32 * (a < c | a > c)",
            "__builtin_isfpclass(a, 0x2a6) + 2 * __builtin_isfpclass(b, 0x133)",
            "__builtin_isunordered(a, c)",
            "ABS(a) < 6e4 ? (i32)a : 0",
        ),
        *cases("f32", "__builtin_ldexpf(a, BITS(i32, b) % 300)", "FMA(a, 1.7f, b) + FMA(b, c, 9.1f)"),
        *cases("f64", "__builtin_ldexp(a, BITS(i64, b) % 2200)", "a * 0.15915494309189532"),
        *cases("f32 f64", "({ int e; R m = __builtin_frexp(a, &e); __builtin_isfinite(a) ? m + e : m; })"),
        *cases("i64:f32 i64:f64 u64:f64", "a > -1 && a < 9e18 ? (R)a : 0"),
        *cases("f32:i64 f32:u64 f64:i64 f64:u64 f32:u8 f16:i16 f16:u32 f32:f16 f64:f32 f16:f64", "(R)a"),
        *cases("f32:f16", "FMA((R)a, (R)-b, (R)c)"),
        *cases("f32:f16x2", "FMA((R)a.y, (R)b.x, 2.0f)"),
        *cases("f16x2:f32", "(R){FMA(a, b, c), FMA(a, c, b)}"),
        *cases("f16x2 f32x2", "a * b.yx", "a.yy - b", "a + (T){1, 2}", "-a * 4"),
        *cases("f32x2", "FMA(a, -b, c.yx)"),
    ]
)


@pytest.mark.parametrize("target", TARGETS)
def test_float_expressions_match_the_host(target):
    assert NEAREST.mismatches(NEAREST.device(target)) == []


# Away from ties, LLVM's own sequences for division and roots are exact from any unit within AMD's bounds.
REFINED = Suite(cases("f32 f64", "a / b", "1 / a", "__builtin_elementwise_sqrt(a)"), uniform=False)


@pytest.mark.parametrize("seed", range(3))
def test_division_and_roots_survive_perturbed_approximations(seed):
    assert REFINED.mismatches(REFINED.device("gfx1100", perturb=seed)) == []


# The mode is MODE's low byte. The host rounds by fesetround, and flushes by hand.
MODE_HEADER = """
#undef BEFORE
#undef AFTER
#ifdef __AMDGCN__
#define BEFORE __asm__ volatile("s_setreg_b32 hwreg(HW_REG_MODE, 0, 8), %0" : : "s"(mode) : "memory")
#define IN(x) x
#define OUT(x) x
#else
#include <fenv.h>
static u32 now;
#define FIELD(x, base) (now >> (base + (sizeof(x) == 4 ? 0 : 2)) & 3)
#define BEFORE now = mode
#define AFTER fesetround(FE_TONEAREST)
#define FLUSH(x, keep) (FIELD(x, 4) & keep || !__builtin_issubnormal(x) ? x : x * 0)
#define IN(x) (__typeof__(x))FLUSH(x, 1)
#define OUT(x) ({ fesetround((int[]){FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[FIELD(R, 0)]); \\
    R r = x; FLUSH(r, 2); })
#endif
#define ASM(text) ({ R r; __asm__ volatile(text : "=v"(r) : "v"(a), "v"(b), "v"(c)); r; })
"""


def _under_mode(signature, instruction, reference):
    return cases(signature, f'EITHER(ASM("{instruction}"), OUT({reference}))')


DIRECTED = Suite(
    [
        case
        for t, wide in (("f16", "f64"), ("f32", "f32"), ("f64", "f64"))
        for instruction, reference in (
            (f"v_add_{t} %0, %1, %2", f"({wide})IN(a) + IN(b)"),
            (f"v_mul_{t} %0, %1, %2", f"({wide})IN(a) * IN(b)"),
            (f"v_fma_{t} %0, %1, %2, %3", f"FMA(({wide})IN(a), ({wide})IN(b), ({wide})IN(c))"),
            (f"v_ldexp_{t} %0, %1, -7", f"({wide})IN(a) * ({wide})0x1p-7"),
        )
        for case in _under_mode(t, instruction, reference)
    ]
    + _under_mode("f16:f32", "v_cvt_f16_f32 %0, %1", "IN(a)")
    + _under_mode("f32:f16", "v_cvt_f32_f16 %0, %1", "IN(a)")
    + _under_mode("f32:i32", "v_cvt_f32_i32 %0, %1", "a")
    + _under_mode("f32:u32", "v_cvt_f32_u32 %0, %1", "(i64)a")
    + _under_mode("f16:i16", "v_cvt_f16_i16 %0, %1", "(f32)a"),
    MODE_HEADER,
    uniform=False,
    host_flags=("-frounding-math",),
)


@pytest.mark.parametrize("target", ["gfx1030", "gfx942"])
@pytest.mark.parametrize("rounding", range(4))
@pytest.mark.parametrize("denormals", range(4))
def test_each_rounding_and_denormal_mode_matches_the_host(target, rounding, denormals):
    """The f16 and f64 fields always differ from the f32 ones, so that reading the wrong field shows."""
    mode = rounding | (rounding + 1) % 4 << 2 | denormals << 4 | (denormals + 1) % 4 << 6
    assert DIRECTED.mismatches(DIRECTED.device(target), mode) == []


UNARY = """
#define UNARY(T, name) KERNEL name##_##T(GLOBAL T *x) { x[THREAD] = GPU(name)(x[THREAD]); }
UNARY(f32, rcpf) UNARY(f32, rsqf) UNARY(f32, sqrtf) UNARY(f32, exp2f) UNARY(f32, logf)
UNARY(f32, sinf) UNARY(f32, cosf) UNARY(f64, rcp) UNARY(f64, rsq)
KERNEL halve_f32(GLOBAL f32 *x) { x[THREAD] *= 0.5f; }
KERNEL segments_f64(GLOBAL f64 *x) { x[THREAD] = GPU(trig_preop)(x[THREAD], THREAD); }
"""


def _apply(name, values, *flags, **options):
    device = Device(build_for_gpu(UNARY, "gfx1100", *flags), **options)
    return run_on(device, f"{name}_f{8 * values.itemsize}", 1, len(values), values)[0]


@pytest.mark.parametrize(
    ("name", "dtype", "reference"),
    [
        ("rcpf", np.float32, lambda x: 1 / x),
        ("rsqf", np.float32, lambda x: x**-0.5),
        ("sqrtf", np.float32, np.sqrt),
        ("exp2f", np.float32, lambda x: 2**x),
        ("logf", np.float32, np.log2),
        ("sinf", np.float32, lambda x: np.sin(2 * np.pi * x)),
        ("cosf", np.float32, lambda x: np.cos(2 * np.pi * x)),
        ("rcp", np.float64, lambda x: 1 / x),
        ("rsq", np.float64, lambda x: x**-0.5),
    ],
)
def test_approximations_move_under_perturbation_but_stay_within_their_bound(name, dtype, reference):
    values = np.random.default_rng(0).uniform(0.01, 9, 128).astype(dtype)
    true = reference(values.astype(np.float64))
    plain, perturbed = _apply(name, values), _apply(name, values, perturb=1)
    ulp = np.spacing(np.abs(true).astype(np.float32))
    assert (np.abs(plain - true) <= 0.501 * ulp).all()
    assert (np.abs(perturbed - true) < ulp).all()
    assert (perturbed != plain).sum() > 32


def test_f32_approximations_flush_denormals_whatever_the_mode():
    assert _apply("rcpf", np.float32([-1e-38, 1e38, 2])).tolist() == [-np.inf, 0, 0.5]


def test_a_kernel_starts_in_its_descriptors_mode():
    values = np.float32([2**-126])
    assert _apply("halve", values) == 2**-127
    assert _apply("halve", values, "-fdenormal-fp-math=preserve-sign") == 0


def test_trig_preop_gives_successive_segments_of_two_over_pi():
    # 2/pi is 0.a2f9836e4e441529fc2757d1f534ddc0... in hexadecimal.
    digits = 0xA2F9836E4E441529FC2757D1F534DDC0
    expected = [(digits >> 75) * 2.0**-53, (digits >> 22) % 2**53 * 2.0**-106]
    assert _apply("segments", np.ones(2)).tolist() == expected
