"""Each warp instruction against the per-thread reference."""

import itertools

import numpy as np
import pytest

from corpus.native import build_native
from corpus.program import SOURCES
from tests.harness import Buffer, Case, In, Launch, Out, check, check_code, nvcc, ptxas_errors
from tests.instructions.kernels import instructions, kernel
from tests.warps.reference import FULL, outcome, source_lane

MODES = ("up", "down", "bfly", "idx")
RANK = """mov.u32 %r0, %tid.z; mov.u32 %r1, %ntid.y; mov.u32 %r2, %tid.y; mad.lo.u32 %r0, %r0, %r1, %r2;
    mov.u32 %r1, %ntid.x; mad.lo.u32 t, %r0, %r1, t;"""
START = f"""{RANK} .reg .b32 a, b, c, d, e, mask, runs; .reg .b64 wide; .reg .pred p, q, skip;
    mad.wide.u32 in, t, 32, in; mad.wide.u32 out, t, 8, out; ld.global.v4.b32 {{a, b, c, mask}}, [in];
    ld.global.b32 runs, [in+16]; setp.eq.u32 skip, runs, 0; and.b32 %r0, a, 1; setp.ne.u32 q, %r0, 0;
    and.b32 %r3, a, 3; shr.u32 %r4, a, 31; mov.b64 wide, {{%r3, %r4}};"""

# The statement, with MASK for its member mask, and the thread's operands.
FORMS = [
    *((f"shfl.sync.{mode}.b32 d|p, a, b, c, MASK", lambda a, b, c: (a, b, c)) for mode in MODES),
    *(
        (f"vote.sync.{mode}.pred p, !q, MASK; selp.b32 d, 1, 0, p", lambda a, *_: (~a & 1,))
        for mode in ("all", "any", "uni")
    ),
    ("vote.sync.ballot.b32 d, q, MASK", lambda a, *_: (a & 1,)),
    ("match.any.sync.b32 d, %r3, MASK", lambda a, *_: (a & 3,)),
    ("match.any.sync.b64 d, wide, MASK", lambda a, *_: (a & 0x80000003,)),
    ("match.all.sync.b32 d|p, %r3, MASK", lambda a, *_: (a & 3,)),
    ("match.all.sync.b64 d|p, wide, MASK", lambda a, *_: (a & 0x80000003,)),
    *(
        (f"redux.sync.{operation} d, a, MASK", lambda a, *_: (a,))
        for operation in [
            "add.u32",
            "add.s32",
            "min.u32",
            "min.s32",
            "max.u32",
            "max.s32",
            "and.b32",
            "or.b32",
            "xor.b32",
        ]
    ),
    ("elect.sync d|p, MASK", lambda *_: ()),
]


def predicate(opcode, lane, d, operands):
    if opcode.startswith("shfl"):
        return source_lane(opcode.split(".")[2], lane, *operands[1:])[1]
    if opcode.startswith(("match.all", "elect")):
        return d == lane if opcode.startswith("elect") else d != 0
    return None


def inputs(threads, masks, seed):
    """Warp 1 holds values that mostly agree, so that votes and matches come out both ways."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 1 << 32, (threads, 8), np.uint32)
    rows[32:64, 0] &= 0x7FFFFFFC
    rows[60:64, 0] |= 0x80000000
    rows[:, 2] = rng.choice([0x1F, 0, 0x181F, 0x1800, 0x1007, 0xFFFFFFFF], threads)
    rows[:, 3] = [masks(t) for t in range(threads)]
    rows[:, 4] = rows[:, 3] != 0
    return rows


def collectives_case(block, masks, mask_operand, leave, forms=FORMS):
    """Threads whose mask is empty skip the instructions, by `leave`."""
    threads = int(np.prod(block))
    rows = inputs(threads, masks, threads)
    body, expected = START + f"@skip {leave};", np.ma.masked_all((len(forms), threads, 2), np.uint32)
    for index, (text, operands) in enumerate(forms):
        body += f"{text.replace('MASK', mask_operand)}; selp.b32 e, 1, 0, p;"
        body += f"st.global.v2.b32 [out+{index * threads * 8}], {{d, e}};\n"
        opcode = text.split()[0]
        for t in filter(masks, range(threads)):
            warp = [
                n for n in range(t & ~31, min(threads, (t | 31) + 1)) if masks(n) and masks(t) >> n % 32 & 1
            ]
            group = {n % 32: operands(*rows[n, :3].tolist()) for n in warp}
            d = outcome(opcode, t % 32, group)
            for place, value in enumerate((d, predicate(opcode, t % 32, d, group[t % 32]))):
                if value is not None:
                    expected[index, t, place] = value
    ptx = kernel(body + "end: ret;", "in, out").replace("sm_100", "sm_100a")
    return Case(ptx, Launch([In(rows), Out(expected)], block=block))


def scattered(t):
    """Each warp has its own three groups, and some threads are in none."""
    group_of = np.random.default_rng(t // 32).integers(0, 4, 32)
    return sum(1 << n for n in range(32) if group_of[n] == group_of[t % 32] != 0)


SITUATIONS = {
    "full": (96, lambda t: FULL, "-1", "exit"),
    "ragged block": ((7, 5, 3), lambda t: FULL, "-1", "exit"),
    "exited threads": ((16, 6), lambda t: FULL * (t % 5 != 0), "-1", "exit"),
    "one warp of a wave": (128, lambda t: FULL * (t // 32 in (1, 2)), "-1", "bra end"),
    "constant mask": (96, lambda t: 0xFF00F0F0 * (0xFF00F0F0 >> t % 32 & 1), "0xff00f0f0", "bra end"),
    "tiles": (96, lambda t: 0xFF << (t & 24), "mask", "exit"),
    "groups": (100, scattered, "mask", "bra end"),
}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_collectives(target, situation):
    check(collectives_case(*SITUATIONS[situation]), target, "reverse")


def test_ptxas_takes_them():
    assert ptxas_errors(collectives_case(*SITUATIONS["groups"]).ptx) == ""


@pytest.mark.parametrize("situation", ["full", "exited threads", "constant mask"])
def test_forms_without_sync_take_the_active_threads(target, situation):
    forms = [(text.replace(", MASK", ""), operands) for text, operands in FORMS[:8]]
    case = collectives_case(*SITUATIONS[situation], forms)
    case.ptx = case.ptx.replace(".sync", "").replace("9.0 .target sm_100a", "6.0 .target sm_60")
    check(case, target)


def constant_shuffles(amounts):
    return [
        (f"shfl.sync.{mode}.b32 d|p, a, {b}, {c}, MASK", lambda a, *_, b=b, c=c: (a, b, c))
        for mode, width, b in itertools.product(MODES, (32, 16, 8, 4), amounts)
        for c in [(32 - width) << 8 | (0 if mode == "up" else 31)]
    ]


def test_constant_shuffles(target):
    forms = constant_shuffles((0, 1, 2, 3, 4, 7, 8, 15, 16, 21, 31, 33))
    check(collectives_case(*SITUATIONS["full"], forms), target)
    check(collectives_case(*SITUATIONS["exited threads"], forms), target)


def test_constant_shuffles_need_no_general_permute(arch):
    case = collectives_case(*SITUATIONS["full"], constant_shuffles((1, 2, 4, 8, 16)))
    assert not [line for line in instructions(case.ptx, arch)["k"] if "ds_bpermute" in line]


@pytest.mark.parametrize("flags", ["", ".abs", ".NaN", ".abs.NaN"])
def test_reductions_of_floats(target, flags):
    x = np.random.default_rng(1).standard_normal((5, 32)).astype("f4")
    x[1], x[2, ::3], x[3], x[4] = np.nan, np.nan, [0.0, -0.0] * 16, -abs(x[4])
    seen = abs(x) if "abs" in flags else x
    low, high = (
        each.reduce(seen, 1) for each in ((np.minimum, np.maximum) if "NaN" in flags else (np.fmin, np.fmax))
    )
    low[3], high[3] = (0.0 if "abs" in flags else -0.0), 0.0
    expected = np.repeat(np.stack([low, high], 1), 32, 0)
    expected.view("u4")[np.isnan(expected)] = 0x7FFFFFFF
    body = f"""mad.wide.u32 in, t, 4, in; mad.wide.u32 out, t, 8, out; ld.global.f32 %f0, [in];
        redux.sync.min{flags}.f32 %f1, %f0, -1; redux.sync.max{flags}.f32 %f2, %f0, -1;
        st.global.v2.f32 [out], {{%f1, %f2}};"""
    ptx = kernel(body, "in, out").replace("sm_100", "sm_100a")
    check(Case(ptx, Launch([In(x), Out(expected)], block=160)), target)


@pytest.mark.parametrize("block", [96, (7, 5, 3), (40, 2)])
def test_registers(target, block):
    names = ["laneid", "warpid", *(f"lanemask_{relation}" for relation in ("eq", "le", "lt", "ge", "gt"))]
    body = RANK + "mad.wide.u32 out, t, 32, out;"
    body += "".join(
        f"mov.u32 %r0, %{name}; st.global.u32 [out+{4 * n}], %r0;" for n, name in enumerate(names)
    )
    body += "and.b32 %r1, t, 3; setp.eq.u32 %p0, %r1, 1; mov.b32 %r0, 0; @%p0 activemask.b32 %r0;"
    threads, rows = int(np.prod(block)), []
    for t in range(threads):
        own, warp = 1 << t % 32, (1 << min(32, threads - (t & ~31))) - 1
        masks = [own, 2 * own - 1, own - 1, -own, -2 * own]
        rows.append([t % 32, t // 32, *(each & FULL for each in masks), 0x22222222 & warp * (t % 4 == 1)])
    ptx = kernel(body + "st.global.u32 [out+28], %r0;")
    check(Case(ptx, Launch([Out(np.array(rows, "u4"))], block=block)), target)


def test_a_butterfly_sum_is_no_longer_than_hip_s(arch, tmp_path):
    source = tmp_path / "sum.cu"
    source.write_text(
        f"""#include "{SOURCES / "portable.h"}"
        extern "C" __global__ void sum(float *x) {{
          float total = x[threadIdx.x];
          for (int step = 16; step; step /= 2) total += __shfl_xor_sync(~0u, total, step);
          x[threadIdx.x] = total;
        }}"""
    )
    x = np.arange(64, dtype="f4")
    case = Case(nvcc(source.read_text()), Launch([Buffer(x, x.reshape(2, 32).sum(1).repeat(32))], block=64))
    native = check_code(case, build_native(source, arch), "the native build")
    assert check(case, arch).stats[0].instructions <= native.stats[0].instructions
