"""What each pass gains, and cases that it must leave right."""

import itertools
import random

import numpy as np
import pytest

import ptx2amd
from ptx2amd.optimize import ranges
from tests.harness import Buffer, Case, Form, Launch, Out, check, compile_case, forms_case, nvcc
from tests.harness.run import check_code
from tests.instructions.kernels import THREADS, instructions, kernel


def opcodes(ptx, arch="gfx1100"):
    return [line.split()[0] for line in instructions(ptx, arch)["k"]]


def count(ptx, word, arch="gfx1100"):
    return sum(word in opcode for opcode in opcodes(ptx, arch))


@pytest.mark.parametrize("rounding", ["rn", "rp", "rm"])
def test_long_division_in_any_mode(arch, rounding):
    """Quotients of every size, with remainders at both ends, and the worst reciprocals that AMD allows."""
    rng, rows = random.Random(0), []
    for _ in range(1024):
        bits = rng.randint(1, 64)
        y = rng.choice([rng.getrandbits(bits), (1 << bits) - 1, 1 << bits - 1]) or 1
        quotient = rng.choice([(2**64 - 1) // y, rng.randrange(2**64 // y) >> rng.randrange(40)])
        rows.append((min(quotient * y + rng.choice([0, y - 1, rng.randrange(y)]), 2**64 - 1), y))
    a, b = (np.array(column, "u8") for column in zip(*rows, strict=True))
    text = f"div.u64 d, a, b; rem.u64 e, a, b; add.{rounding}.f32 f, c, c;"
    ones = np.ones(len(a), "f4")
    case = forms_case(
        [Form(text, "d:u64 e:u64 f:f32 = u64 u64 f32", [a, b, ones], [a // b, a % b, 2 * ones])]
    )
    check_code(case, compile_case(case, arch).code, arch, perturb=1)


@pytest.mark.parametrize("name", [name for name in ranges.BINARY_RULES if "mbcnt" not in name])
def test_a_range_holds_every_result(name):
    def signed(x):
        return (x + 128) % 256 - 128

    compute = {
        "add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "and": int.__and__, "or": int.__or__,
        "xor": int.__xor__, "shl": int.__lshift__, "ashr": int.__rshift__, "lshr": lambda x, y: x % 256 >> y,
        "udiv": lambda x, y: x % 256 // (y % 256), "urem": lambda x, y: x % 256 % (y % 256),
        "llvm.smin": min, "llvm.smax": max, "llvm.abs": lambda x, y: abs(x),
        "llvm.umin": lambda x, y: min(x % 256, y % 256), "llvm.umax": lambda x, y: max(x % 256, y % 256),
    }[name]  # fmt: skip
    rng = random.Random(name)

    def some_values(low, high):
        values = [
            signed(rng.randint(low, high) >> rng.randrange(4) << zeros) for zeros in [rng.randrange(3)] * 3
        ]
        values = values[: rng.randint(1, 3)]
        return values, (min(values), max(values), min(map(ranges.low_zeros, values)))

    for _ in range(3000):
        (xs, x), (ys, y) = some_values(-128, 127), some_values(*((0, 7) if "sh" in name else (-128, 127)))
        low, high, zeros = ranges.wrapped(*ranges.BINARY_RULES[name](x, y, 8), 8)
        for first, second in ((first, second) for first in xs for second in ys):
            if (second or name not in ("udiv", "urem")) and (second < 8 or "sh" not in name):
                result = signed(compute(first, second))
                assert low <= result <= high and result % (1 << min(zeros, 8)) == 0, (x, y, first, second)


@pytest.mark.parametrize(
    ("start", "step", "test", "bound"),
    [
        (2**31 - 20, 16, "lt.s32", 2**31 - 2),
        (8, -3, "gt.s32", -9),
        (0, 2**30, "lt.u32", 2**31 + 1),
        (3, 5, "ne.s32", 33),
    ],
)
def test_a_counter_may_wrap(target, start, step, test, bound):
    """The loop gives up after six rounds, and notes the sign of the counter in each."""
    body = f"""mov.b32 %r0, {start}; mov.b32 %r1, 0; mov.b32 %r2, 0; top: shr.u32 %r3, %r0, 31;
        mad.lo.u32 %r1, %r1, 2, %r3; add.u32 %r2, %r2, 1; setp.eq.u32 %p0, %r2, 6; @%p0 bra end;
        add.s32 %r0, %r0, {step}; setp.{test} %p0, %r0, {bound}; @%p0 bra top;
        end: st.global.u32 [out], %r1;"""
    signs, counter = 0, start
    for _ in range(6):
        signs, counter = 2 * signs + (counter >> 31 & 1), (counter + step) % 2**32
        value = counter - (counter >> 31 << 32) * ("s32" in test)
        if not {"lt": value < bound, "gt": value > bound, "ne": value != bound}[test[:2]]:
            break
    check(Case(kernel(body), Launch([Out(np.array([signs], "u4"))], block=1)), target)


def test_guards_that_cannot_fire_are_dropped():
    body = "and.b32 %r0, t, 15; shl.b32 %r1, t, %r0; div.s32 %r1, %r1, 7; st.global.u32 [out], %r1;"
    assert count(kernel(body), "cndmask") == count(kernel(body), "ashr") == 0


def test_arguments_come_in_one_load():
    body = "setp.eq.u32 %p0, t, 0; @%p0 st.global.u64 [a], b; @!%p0 st.global.u64 [c], d;"
    assert count(kernel(body, "a, b, c, d"), "s_load") == 1


def test_generic_addresses_find_their_space():
    body = """.shared .b32 cells[64]; .local .b32 slots[4]; cvta.shared.u64 %d0, cells;
        cvta.local.u64 %d1, slots;
        mad.wide.u32 %d0, t, 4, %d0; st.u32 [%d1+4], t; ld.u32 %r0, [%d1+4]; st.u32 [%d0], %r0; bar.sync 0;
        ld.u32 %r0, [%d0+4]; st.global.u32 [out], %r0;"""
    assert count(kernel(body), "flat_") == count(kernel(body), "scratch_") == 0
    assert count(kernel("ld.u32 %r0, [out]; add.u32 %r0, %r0, t; st.u32 [out], %r0;"), "flat_") == 0


def test_neighbours_in_shared_memory_are_loaded_together():
    body = """.shared .f32 rows[256]; mov.u32 %r0, rows; mad.lo.u32 %r0, t, 16, %r0;
        st.shared.b32 [%r0], t; bar.sync 0;"""
    body += "".join(f"ld.shared.f32 %f{n}, [%r0+{4 * n}];" for n in range(4))
    assert count(kernel(body + "st.global.v4.f32 [out], {%f0, %f1, %f2, %f3};"), "ds_load_b128") == 1


def test_addresses_that_only_look_distinct(target):
    """Dynamic arrays overlap; a difference leads from one variable to another; a choice spans two spaces."""
    declarations = ".extern .shared .b32 first[]; .extern .shared .b32 second[]; .shared .b32 x[32], y[32];"
    body = """shl.b32 %r0, t, 2; mov.u32 %r1, first; mov.u32 %r2, second; add.u32 %r1, %r1, %r0;
        add.u32 %r2, %r2, %r0;
        st.shared.u32 [%r1], 1; st.shared.u32 [%r2], 2; ld.shared.u32 %r5, [%r1];
        mov.u32 %r1, x; mov.u32 %r2, y; sub.u32 %r3, %r2, %r1; add.u32 %r3, %r3, %r0; add.u32 %r3, %r1, %r3;
        add.u32 %r2, %r2, %r0; st.shared.u32 [%r2], 10; st.shared.u32 [%r3], 20; ld.shared.u32 %r6, [%r2];
        mad.wide.u32 out, t, 4, out; st.global.u32 [out], 100; cvt.u64.u32 %d0, %r2; cvta.shared.u64 %d0, %d0;
        setp.lt.u32 %p0, t, 9; selp.b64 %d0, %d0, out, %p0; ld.u32 %r7, [%d0];
        add.u32 %r5, %r5, %r6; add.u32 %r5, %r5, %r7; st.global.u32 [out], %r5;"""
    launch = Launch([Out(np.where(THREADS < 9, 42, 122), "u4")], shared=128)
    check(Case(kernel(body, declarations=declarations), launch), target)


def test_a_distance_between_variables_may_come_from_a_call(target):
    declarations = """.shared .b32 x[32], y[32];
        .func (.reg .b32 r) distance() { .reg .b32 s; mov.u32 r, y; mov.u32 s, x; sub.u32 r, r, s; }"""
    body = """call (%r3), distance; mov.u32 %r1, x; mov.u32 %r2, y; mad.lo.u32 %r1, t, 4, %r1;
        mad.lo.u32 %r2, t, 4, %r2; add.u32 %r1, %r1, %r3; st.shared.u32 [%r2], 10; st.shared.u32 [%r1], 20;
        ld.shared.u32 %r0, [%r2]; mad.wide.u32 out, t, 4, out; st.global.u32 [out], %r0;"""
    launch = Launch([Out(np.full(32, 20, "u4"))])
    check(Case(kernel(body, declarations=declarations), launch, options={"opt_level": 1}), target)


@pytest.mark.parametrize("place", ["param.u32 {}, [out_param+{}]", "global.u32 {}, [out+{}]"])
def test_misaligned_loads_that_overlap_compile(arch, place):
    body = "".join(f"ld.{place.format(f'%r{n}', offset)};" for n, offset in enumerate((0, 3, 4)))
    assert any(
        "store" in each
        for each in opcodes(kernel(body + "st.global.v4.b32 [out], {%r0, %r1, %r2, t};"), arch)
    )


def test_an_odd_offset_from_an_odd_address(target):
    body = "xor.b64 %d0, out, 1; ld.global.u32 %r0, [%d0+3]; st.global.u32 [%d0+-1], %r0;"
    check(Case(kernel(body), Launch([Buffer(np.array([5, 7], "u4"), np.array([7, 7]))], block=1)), target)


def test_small_functions_are_inlined():
    function = ".func (.reg .b32 r) twice(.reg .b32 x) { add.u32 r, x, x; }"
    ptx = kernel("call (t), twice, (t); call (t), twice, (t); st.global.u32 [out], t;", declarations=function)
    assert count(ptx, "swappc") == 0


def test_sums_in_a_loop_are_packed():
    ptx = nvcc("""extern "C" __global__ void k(float4 *x, int n) {
        float4 sum = {1, 2, 3, 4};
        #pragma unroll 1
        for (int i = 1; i < n; i++) {
          float4 v = x[i];
          sum.x += v.x * sum.w, sum.y += v.y * sum.w, sum.z += v.z * v.x, sum.w += v.w * sum.z;
        }
        x[threadIdx.x] = sum; }""")
    x = np.random.default_rng(0).integers(-2, 3, (4, 4)).astype("f4")
    total = [1, 2, 3, 4]
    for v in x[1:]:
        total[:3] = total[0] + v[0] * total[3], total[1] + v[1] * total[3], total[2] + v[2] * v[0]
        total[3] += v[3] * total[2]
    run = check(
        Case(ptx, Launch([Buffer(x, np.array([total, *x[1:]])), np.int32(4)], block=1), np.equal), "gfx942"
    )
    assert run.stats[0].by_opcode["v_pk_fma_f32"] == 3  # the last sum needs the one before it


def test_a_stored_distance_may_lead_to_another_space(target):
    """A self-relative pointer, kept in shared memory, to a word of global memory."""
    body = """.shared .b64 cells[32]; cvta.shared.u64 %d0, cells; mad.wide.u32 %d0, t, 8, %d0;
        mad.wide.u32 out, t, 4, out; sub.u64 %d1, out, %d0; st.u64 [%d0], %d1; bar.sync 0;
        ld.u64 %d1, [%d0]; add.u64 %d1, %d0, %d1; st.u32 [%d1], t;"""
    check(Case(kernel(body), Launch([Out(THREADS, "u4")])), target)


def test_a_stored_distance_may_lead_to_another_variable(target):
    body = """.shared .b32 x[32], y[32]; mov.u32 %r0, x; mov.u32 %r1, y; sub.u32 %r2, %r1, %r0;
        mad.lo.u32 %r2, t, 4, %r2; mad.lo.u32 %r1, t, 4, %r1; mad.wide.u32 out, t, 4, out;
        st.global.u32 [out], %r2; bar.sync 0; ld.volatile.global.u32 %r2, [out]; add.u32 %r0, %r0, %r2;
        st.shared.u32 [%r1], 1; st.shared.u32 [%r0], 2; ld.shared.u32 %r3, [%r1]; st.global.u32 [out], %r3;"""
    check(Case(kernel(body), Launch([Out(np.full(32, 2), "u4")])), target)


def test_a_multiple_of_a_smaller_divisor_leaves_no_remainder(target):
    body = """mov.u32 %r0, 5; max.u32 %r1, %r0, t; add.u32 %r2, t, 100; div.u32 %r3, %r2, %r1;
        mul.lo.u32 %r3, %r3, %r0; sub.u32 %r3, %r2, %r3; shr.u32 %r3, %r3, 3;
        mad.wide.u32 out, t, 4, out; st.global.u32 [out], %r3;"""
    x = THREADS + 100
    check(Case(kernel(body), Launch([Out((x - x // np.maximum(THREADS, 5) * 5) >> 3, "u4")])), target)


def test_short_arms_lose_their_branches(arch):
    body = """ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [out]; add.u32 %r1, %r1, t;
        setp.lt.u32 %p1, %r1, %r2; @%p1 bra DONE; add.u32 %r2, %r2, %r1; xor.b32 %r3, %r3, %r2;
        setp.lt.u32 %p2, %r3, %r4; @%p2 bra DONE; sub.u32 %r4, %r4, %r3; mov.u32 %r1, 7; OTHER
        DONE: st.global.v4.u32 [out], {%r1, %r2, %r3, %r4};"""
    assert not count(kernel(body.replace("OTHER", "")), "exec", arch)
    assert count(kernel(body.replace("OTHER", "div.u32 %r2, %r2, %r4;")), "exec", arch)


def test_nests_of_short_arms(target, target_number):
    """An arm's shift is in range only where its branch says so, and `simplify` knows that."""
    rng, labels = random.Random(target_number), itertools.count()
    steps = {
        "add.u32": lambda x, y: x + y, "xor.b32": lambda x, y: x ^ y, "min.u32": min,
        "shr.u32": lambda x, y: x >> y, "shl.b32": lambda x, y: x << min(y, 32),
    }  # fmt: skip

    def statement(depth):
        d, x, y = (rng.choice("abc") for _ in range(3))
        if not depth or rng.random() < 0.2:
            opcode = rng.choice(list(steps))
            return f"{opcode} {d}, {x}, {y};", lambda v: v.update({d: steps[opcode](v[x], v[y]) % 2**32})
        n, bound = next(labels), rng.choice([32, 32, 1 << 31])
        taken, other = ([statement(depth - 1) for _ in range(rng.randint(least, 2))] for least in (1, 0))
        text = f"""setp.ge.u32 p, {y}, {bound}; @p bra ELSE{n}; {" ".join(text for text, _ in taken)}
            bra END{n}; ELSE{n}: {" ".join(text for text, _ in other)} END{n}:"""
        return text, lambda v: [run(v) for _, run in (taken if v[y] < bound else other)]

    def form():
        text, run = statement(rng.randint(1, 3))

        def expected(a, b, c):
            run(values := {"a": a, "b": b, "c": c})
            return values["a"], values["b"], values["c"]

        columns = [[rng.getrandbits(rng.choice([3, 5, 6, 32])) for _ in range(128)] for _ in range(3)]
        text = f".reg .pred p; {text} mov.b32 d, a; mov.b32 e, b; mov.b32 f, c;"
        return Form(text, "d:u32 e:u32 f:u32 = u32 u32 u32", columns, expected)

    check(forms_case([form() for _ in range(40)], 0), target)


@pytest.mark.parametrize(("halves", "is_joined"), [("{%h0, %h1}", True), ("{%h1, %h0}", False)])
def test_halves_go_round_a_loop_as_one_word(target, halves, is_joined):
    ptx = kernel(f"""mad.wide.u32 out, t, 4, out; mov.b16 %h0, 3; mov.b16 %h1, 5; and.b32 %r0, t, 3;
        AGAIN: mov.b32 %r1, {{%h0, %h1}}; mad.lo.u32 %r2, %r1, 7, t; mov.b32 {halves}, %r2;
        sub.s32 %r0, %r0, 1; setp.ge.s32 %p0, %r0, 0; @%p0 bra AGAIN; st.global.u32 [out], %r1;""")

    def last_word(t):
        word = 3 | 5 << 16
        for _ in range(t & 3):
            word = (7 * word + t) % 2**32
            word = word if is_joined else word >> 16 | word % 2**16 << 16
        return word

    case = Case(ptx, Launch([Out(np.uint32([last_word(t) for t in range(32)]))]))
    check(case, target)
    assert ("phi i16" not in ptx2amd.compile(ptx, arch="gfx1100", dumps=["llvm"]).dumps["llvm"]) == is_joined
