"""Instructions that LLVM gets wrong when it folds them together, unless `shields` or an option stops it."""

import itertools

import numpy as np
import pytest

from tests.harness import Case, Form, Launch, Out, check, compile_case, forms_case, nvcc, ptxas_errors
from tests.harness.run import check_code
from tests.instructions.chains import CHAINS_IN_A_CASE, chains_case
from tests.instructions.integers import by_row, part
from tests.instructions.kernels import THREADS

SCRATCH = ".reg .pred p, q; .reg .b16 h; .reg .b32 x, y, z; .reg .b64 v, w;"
BYTE_PRODUCTS = """cvt.{0}64.{0}8 v, a; cvt.{0}64.{0}8 w, b; mad.lo.u64 d, v, w, c;
    shr.u32 x, a, 8; cvt.{0}64.{0}8 v, x; shr.u32 x, b, 8; cvt.{0}64.{0}8 w, x; mad.lo.u64 d, v, w, d;"""
TWELVE_BIT_PRODUCTS = """and.b32 x, a, 0xFFF; and.b32 y, b, 0xFFF; mad.lo.u32 d, x, y, c;
    bfe.u32 x, a, 16, 12; bfe.u32 y, b, 16, 12; mad.lo.u32 d, x, y, d;"""
ELSEWHERE = "setp.eq.u32 q, x, 12345; and.pred q, q, p; @q trap;"  # uses p, and then begins another block


def dot(a, b, count, width, step, sign):
    return sum(
        part(a >> n * step, 0, width, sign) * part(b >> n * step, 0, width, sign) for n in range(count)
    )


FOLDS = [
    ("and.b32 x, a, 0xFFFFFF; mad.wide.u32 d, x, 12, b;", "u64 = u32 u64", lambda a, b: a % 2**24 * 12 + b),
    (
        "mul.hi.u64 v, a, a; setp.eq.u64 p, a, -1; selp.b64 d, 0, v, p;",
        "u64 = u64",
        lambda a: (a * a >> 64) * (a != 2**64 - 1),
    ),
    ("shr.s32 x, a, 8; shl.b32 y, a, 24; or.b32 d, x, y;", "u32 = s32", lambda a: a >> 8 | a << 24),
    ("shr.s32 x, a, 24; shl.b32 y, b, 8; or.b32 d, x, y;", "u32 = s32 u32", lambda a, b: a >> 24 | b << 8),
    (
        """shr.u32 x, a, 24; shl.b32 x, x, 16; and.b32 y, a, 0xFF00; or.b32 x, x, y;
        cvt.u16.u32 h, a; shr.u16 h, h, 8; cvt.u32.u16 y, h; or.b32 d, y, x;""",
        "u32 = u32",
        lambda a: a >> 24 << 16 | (a >> 8 & 255) * 0x101,
    ),
    (BYTE_PRODUCTS.format("u"), "u64 = u32 u32 u64", lambda a, b, c: dot(a, b, 2, 8, 8, "u") + c),
    (BYTE_PRODUCTS.format("s"), "u64 = u32 u32 u64", lambda a, b, c: dot(a, b, 2, 8, 8, "s") + c),
    (TWELVE_BIT_PRODUCTS, "u32 = u32 u32 u32", lambda a, b, c: dot(a, b, 2, 12, 16, "u") + c),
    ("mov.b64 v, {a, -1}; or.b64 d, b, v;", "u64 = u32 u64", lambda a, b: a | b | -1 << 32),
    ("cvt.u64.u32 v, a; not.b64 v, v; or.b64 d, v, b;", "u64 = u32 u64", lambda a, b: ~a | b),
    (
        f"not.b32 y, a; or.b32 y, y, a; xor.b32 x, b, y; setp.eq.u32 p, a, 77; {ELSEWHERE} or.b32 d, y, b;",
        "u32 = u32 u32",
        lambda a, b: -1,
    ),
    (
        f"or.b32 y, a, 4; setp.ne.u32 p, y, 3; mov.b32 x, b; {ELSEWHERE}"
        "setp.eq.u32 q, b, 7; or.pred d, p, q;",
        "pred = u32 u32",
        lambda a, b: 1,
    ),
    (
        f"""mov.b64 v, -415; rem.s64 v, v, -53007; or.b64 w, v, 1; mov.b32 x, a; setp.eq.u32 p, a, 77;
        {ELSEWHERE} div.u64 e, v, w; mov.b64 d, w;""",
        "d:u64 e:u64 = u32",
        lambda a: (-415, 1),
    ),
    *(
        (f"{ones} mov.b64 v, {{a, x}}; or.b64 d, b, v;", "u64 = u32 u64", lambda a, b: a | b | -1 << 32)
        for ones in (
            "mov.b32 y, -1; max.u16x2 x, a, y;",
            "shf.l.wrap.b32 x, -1, -1, a;",
            "or.b32 y, a, 0x80000000; clz.b32 x, y; not.b32 x, x;",
            "not.b32 y, a; or.b32 y, y, a; brev.b32 x, y;",
            "not.b32 y, a; or.b32 y, y, a; popc.b32 x, y; sub.u32 x, x, 33;",
            "not.b32 y, a; or.b32 y, y, a; abs.s32 x, y; neg.s32 x, x;",
        )
    ),
    (
        "add.u32 x, a, b; add.cc.u32 y, c, c; addc.cc.u32 z, x, 0; addc.u32 d, 0, 0;",
        "u32 = u32 u32 u32",
        lambda a, b, c: (a + b) % 2**32 + (c >> 31) >> 32,
    ),
    (
        """add.u32 x, a, b; add.u32 y, c, a; setp.lt.u32 p, y, c; selp.u32 y, 1, 0, p;
        add.u32 z, x, y; setp.lt.u32 q, z, x; selp.u32 y, 1, 0, q; add.u32 d, z, y;""",
        "u32 = u32 u32 u32",
        lambda a, b, c: (total := (a + b) % 2**32 + (c + a >> 32)) + (total >> 32),
    ),
    *(
        (
            f"add.u32 x, a, b; mov.b64 v, {{c, x}}; add.u64 w, v, 1; setp.{test}; selp.b64 d, 5, w, p;",
            "u64 = u32 u32 u32",
            lambda a, b, c: (c + (a + b << 32) + 1) % 2**64 or 5,
        )
        for test in ("lt.u64 p, w, v", "eq.u64 p, w, 0", "eq.u64 p, v, -1")
    ),
    ("or.b64 v, a, 0xFFFF; sad.u64 d, v, 1000, 0;", "u64 = u64", lambda a: (a | 0xFFFF) - 1000),
]
# With this beside them, the unsigned v_dot4 cannot be switched off.
BESIDE_DOT = (
    TWELVE_BIT_PRODUCTS + "dp4a.u32.u32 d, a, b, d;",
    "u32 = u32 u32 u32",
    lambda a, b, c: dot(a, b, 2, 12, 16, "u") + dot(a, b, 4, 8, 8, "u") + c,
)


def folds_case(folds, level=3):
    forms = [by_row(SCRATCH + text, *rest, literals=False) for text, *rest in folds]
    return forms_case(forms, opt_level=level)


@pytest.mark.parametrize("level", [0, 3])
def test_known_folds(target, level):
    check(folds_case(FOLDS, level), target)
    check(folds_case([BESIDE_DOT], level), target)


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize("rounding", ["rn", "rp"])
def test_division_of_numbers_that_a_float_can_hold(arch, level, rounding):
    random = np.random.default_rng(0)
    b = random.integers(2, 1 << random.integers(2, 16, 1024))
    forms, ones = [], np.ones(len(b), "f4")
    for bits in (22, 23, 24):
        a = (
            random.integers(1 << bits - 1, 1 << bits, len(b)) // (7 * b) * (7 * b) - 1
        )  # just short of a multiple
        text = f"""{SCRATCH} and.b32 x, a, {(1 << bits) - 1}; and.b32 y, b, 0xFFFF; div.u32 d, x, y;
            cvt.u64.u32 v, a; shl.b64 v, v, {63 - bits}; shr.s64 v, v, {63 - bits};
            div.s64 e, v, 7; add.{rounding}.f32 f, c, c;"""
        forms.append(Form(text, "d:u32 e:s64 f:f32 = u32 u32 f32", [a, b, ones], [a // b, a // 7, 2 * ones]))
    case = forms_case(forms, opt_level=level)
    for seed in (None, 1, 2):
        check_code(case, compile_case(case, arch).code, arch, perturb=seed)


def test_a_shuffle_into_a_64_bit_instruction(target):
    a, b = THREADS, 77 * THREADS + 5
    uses = {
        "cvt.u64.u32 v, b; shl.b64 d, v, x;": b.astype("u8") << (a ^ 1),
        "mad.lo.u32 y, x, b, a; cvt.u64.u32 d, y;": (a ^ 1) * b + a,
        "mul.wide.u32 d, x, b;": (a ^ 1) * b,
        "cvt.rn.f64.u32 d, x;": np.float64(a ^ 1).view("u8"),
    }
    shuffle = f"{SCRATCH} shfl.sync.bfly.b32 x, a, 1, 31, -1;"
    detours = ["", "add.u32 x, x, b; sub.u32 x, x, b;", "xor.b32 x, x, b; xor.b32 x, x, b;"]
    forms = [
        Form(shuffle + detour + use, "u64 = u32 u32", [a, b], [d])
        for use, d in uses.items()
        for detour in detours
    ]
    check(forms_case(forms, 0), target)


def test_a_shuffle_into_an_instruction_and_a_pair(target):
    a, b = THREADS, 77 * THREADS + 5
    uses = {"cvt.rn.f32.u32 e, x;": np.float32(a ^ 1).view("u4"), "sub.u32 e, x, b;": (a ^ 1) - b}
    pairs = {"mov.b64 d, {x, b};": (a ^ 1) + (b.astype("u8") << 32), "cvt.u64.u32 d, x;": a ^ 1}
    shuffle, forms = f"{SCRATCH} shfl.sync.bfly.b32 x, a, 1, 31, -1;", []
    for (use, e), (pair, d) in itertools.product(uses.items(), pairs.items()):
        for outputs, expected in (("d:u64 e:u32", [d, e]), ("e:u32 d:u64", [e, d])):
            forms.append(Form(shuffle + use + pair, f"{outputs} = u32 u32", [a, b], expected))
    check(forms_case(forms, 0), target)


@pytest.mark.parametrize("test", ["setp.gt.u64 p, v, w; @p", "setp.le.u64 p, v, w; @!p"])
def test_a_distance_under_a_branch(target, test):
    a, b = np.random.default_rng(0).integers(0, 1 << 64, (2, 32), "u8")
    text = f"""{{.reg .pred p; .reg .b64 v, w; or.b64 v, a, 0x8000000000000000; shr.u64 w, b, 1;
        {test} bra AHEAD; sub.u64 d, w, v; bra END; AHEAD: sub.u64 d, v, w; END:}}"""
    check(forms_case([Form(text, "u64 = u64 u64", [a, b], [(a | 1 << 63) - (b >> 1)])], 0), target)


def test_a_far_offset_from_a_variable(target):
    ptx = nvcc("""__device__ unsigned near[32] = {7}; __constant__ unsigned fixed[32] = {20};
        __global__ void k(unsigned *out, long long i)
        { *out = near[i - 1000000000] + fixed[i - 1000000000]; }""")
    check(Case(ptx, Launch([Out(np.uint32([27])), np.int64(1000000000)], block=1)), target)


def test_random_chains(target, target_number):
    for batch in range(4 * target_number, 4 * target_number + 4):
        check(chains_case(batch * CHAINS_IN_A_CASE, immediates=4 * (batch % 4 == 0)), target)


def test_ptxas_takes_them():
    assert ptxas_errors(chains_case(0).ptx) == ptxas_errors(folds_case([*FOLDS, BESIDE_DOT]).ptx) == ""
