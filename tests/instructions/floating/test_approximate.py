"""The .approx and .full forms against the manual's bounds and special cases.

The emulator's own approximations are perturbed within AMD's bounds, so ours must hold for any that may be.
"""

import math

import numpy as np

from tests.harness import Buffer, Case, In, Launch, check, compile_case, operands, ptxas_errors
from tests.harness.compare import unit_in_last_place, widen
from tests.harness.run import emulate
from tests.harness.values import element, to_bits
from tests.instructions.floating.declared import declared
from tests.instructions.floating.formats import FORMATS
from tests.instructions.kernels import kernels

ROWS = 2048
FUNCTIONS = {
    "div": np.divide, "rcp": np.reciprocal, "sqrt": np.sqrt, "rsqrt": lambda x: 1 / np.sqrt(x),
    "lg2": np.log2, "ex2": np.exp2, "sin": np.sin, "cos": np.cos, "tanh": np.tanh,
}  # fmt: skip
SPELLINGS = [spelling for spelling, _ in declared("approximate")]


def kind_of(spelling):
    return spelling.rpartition(".")[2].removesuffix("x2")


def inputs(spelling):
    kind, count = kind_of(spelling), 1 + spelling.startswith("div")
    columns = operands(" ".join([kind] * count), random=ROWS)
    rng = np.random.default_rng(0)
    # Where angles, powers, logarithms and tanh change their ways.
    near = np.concatenate([rng.uniform(-size, size, 160) for size in (0.02, 2, 7, 160, 314)])
    return [
        np.concatenate([column[: ROWS - len(near)], rng.permutation(near).astype(element(kind))])
        for column in columns
    ]


def allowed_error(spelling, x, true, rounded):
    opcode, kind = spelling.partition(".")[0], kind_of(spelling)
    largest = FORMATS[kind].largest
    ulp = unit_in_last_place(widen(rounded).clip(-largest, largest).astype(rounded.dtype))
    if kind == "f64":  # the manual has no bound: 20 bits are kept, and without .ftz we promise 2 ulp
        return abs(true) * 2.0**-19 if "ftz" in spelling else 2 * ulp
    if kind != "f32":
        bound = 2 ** {"ex2f16": -9.9, "ex2bf16": -7, "tanhf16": -10.987, "tanhbf16": -8}[opcode + kind]
        return np.maximum(bound * abs(true), ulp * (abs(true) < 2.0**-14)) if opcode == "ex2" else bound
    if opcode in ("sin", "cos"):
        return np.select([abs(x) <= 2 * math.pi, abs(x) <= 100 * math.pi], [2**-20.5, 2**-14.7], np.inf)
    if opcode == "lg2":
        return 2**-22 * np.where((x > 0.5) & (x < 2), 1, abs(true))
    if opcode in ("sqrt", "rsqrt", "tanh"):
        return abs(true) * 2 ** {"sqrt": -23, "rsqrt": -22.9, "tanh": -11}[opcode]
    return ulp * (1 if opcode == "rcp" else 2)


def faults(spelling, columns, got):
    """The rows whose result the manual does not allow."""
    kind, flushes = kind_of(spelling), "ftz" in spelling
    tiny = FORMATS[kind].smallest_normal
    if kind == "f64" and flushes:
        columns = [(column.view("u8") & 0xFFFFFFFF00000000).view("f8") for column in columns]
    values = [widen(column).astype(np.longdouble) for column in columns]
    values = [np.where(abs(x) < tiny, np.copysign(0, x), x) if flushes else x for x in values]
    if spelling.startswith("div.approx"):
        values[1] = np.where(abs(values[1]) > 2.0**126, np.copysign(np.inf, values[1]), values[1])
    true = FUNCTIONS[spelling.partition(".")[0]](*values)
    rounded, got = true.astype("f8").astype(element(kind)), widen(got)
    error = allowed_error(spelling, values[0], true, rounded)
    is_same = ((got == widen(rounded)) & (np.signbit(got) == np.signbit(true))) | (
        np.isnan(got) & np.isnan(true)
    )
    is_special = (values[0] == 0) | ~np.isfinite(values[0]) | np.isnan(true)
    # NVIDIA counts units in the last place from the correctly rounded result.
    counts_ulps = kind == "f32" and spelling.startswith(("div", "rcp", "ex2"))
    centre = np.where(np.isfinite(rounded), widen(rounded), true) if counts_ulps else true
    is_near = (abs(got - centre) <= error) | (np.isinf(error) & np.isfinite(true))
    if flushes:
        is_near = (is_near & ~((got != 0) & (abs(got) < tiny))) | ((got == 0) & (abs(true) < tiny + error))
        is_same &= (got == 0) | ~(abs(got) < tiny)
    return np.flatnonzero(~(is_same | (is_near & ~is_special)))


def approximate_case():
    bodies, launches = {}, []
    for spelling in SPELLINGS:
        columns = inputs(spelling)
        size = columns[0].itemsize * (1 + spelling.endswith("x2"))
        register = {2: "%h", 4: "%r", 8: "%d"}[size]
        body = f"mov.u32 %r9, %ctaid.x; mad.lo.u32 t, %r9, 256, t; mul.wide.u32 %d9, t, {size};"
        for n, name in enumerate("ab"[: len(columns)], 1):
            body += f"add.u64 {name}, {name}, %d9; ld.global.b{8 * size} {register}{n}, [{name}];"
        body += f"{spelling} {', '.join(f'{register}{n}' for n in range(len(columns) + 1))};"
        body += f"add.u64 out, out, %d9; st.global.b{8 * size} [out], {register}0;"
        name = spelling.replace(".", "_")
        bodies[name] = body
        args = [Buffer(np.zeros_like(columns[0])), In(columns[0]), In(columns[-1])]
        launches.append(Launch(args, columns[0].nbytes // size // 256, 256, name))
    return Case(kernels(bodies, "out, a, b"), launches)


def test_bounds_and_special_cases(target):
    case = approximate_case()
    assert_within_bounds(case, check(case, target).outputs)


def test_the_bounds_hold_on_the_least_exact_hardware(arch):
    case = approximate_case()
    assert_within_bounds(case, emulate(case, compile_case(case, arch).code, perturb=1).outputs)


@np.errstate(all="ignore")
def assert_within_bounds(case, outputs):
    report = []
    for spelling, launch in zip(SPELLINGS, case.launches, strict=True):
        got, columns = outputs[launch.args[0]], inputs(spelling)
        wrong = faults(spelling, columns, got)
        report += [
            f"{spelling}: {len(wrong)} wrong, as {[c[row] for c in columns]} -> {got[row]}"
            for row in wrong[:2]
        ]
    assert not report, "\n".join(report)


@np.errstate(all="ignore")
def test_the_bounds_can_fail():
    (x,) = inputs("ex2.approx.f32")
    three_ulps_out = (to_bits("f32", np.exp2(x.astype("f8"))) + 3).view("f4")
    assert len(faults("ex2.approx.f32", [x], three_ulps_out)) > ROWS * 0.9


def test_ptxas_takes_them():
    assert ptxas_errors(approximate_case().ptx) == ""
