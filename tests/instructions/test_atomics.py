"""atom and red: each operation on its own cell, then many threads on one."""

import functools
import itertools
import operator

import numpy as np
import pytest

from tests.harness import Buffer, Case, Form, In, Launch, Out, check, forms_case, operands, random_values
from tests.harness.values import element
from tests.instructions.kernels import instructions, kernel, kernels

CELLS = ".global .align 16 .b8 in_global[32768]; .shared .align 16 .b8 in_shared[1024];"
# The modifier, and how the address of the thread's cell is made.
GLOBAL = "mov.u64 at, in_global; mad.wide.u32 at, %row, 16, at;"
SHARED = "mov.u64 at, in_shared; mad.wide.u32 at, %tid_x, 16, at;"
# The offset is zero, but the compiler cannot tell, so the address stays generic.
HIDDEN = ".reg .b64 zero; shr.u64 zero, %outputs, 62; sub.u64 at, at, zero;"
PLACES = {
    "global": (".global", GLOBAL),
    "shared": (".shared", SHARED),
    "generic global": ("", f"{GLOBAL} cvta.global.u64 at, at; {HIDDEN}"),
    "generic shared": ("", f"{SHARED} cvta.shared.u64 at, at; {HIDDEN}"),
}
ORDERS = ["", ".relaxed.cta", ".release.gpu", ".sys", ".acq_rel.cluster", ".acquire.sys", ".release.sys"]
INTEGER_OPERATIONS = {
    "and": (operator.and_, "b32 b64"),
    "or": (operator.or_, "b32 b64"),
    "xor": (operator.xor, "b32 b64"),
    "exch": (lambda old, b: b, "b32 b64"),
    "add": (operator.add, "u32 s32 u64"),
    "min": (min, "u32 s32 u64 s64"),
    "max": (max, "u32 s32 u64 s64"),
    "inc": (lambda old, b: 0 if old >= b else old + 1, "u32"),
    "dec": (lambda old, b: b if old == 0 or old > b else old - 1, "u32"),
}


def on_cell(place, bits, text):
    """Puts a in the cell, runs `text`, and reads the cell into e."""
    space, locate = PLACES[place]
    return f".reg .b64 at; {locate} st{space}.b{bits} [at], a; {text} ld.volatile{space}.b{bits} e, [at];"


def updates(place, order, operation, t, columns, function):
    bits, space = 8 * element(t).itemsize * (1 + t.endswith("x2")), PLACES[place][0]
    text = on_cell(place, bits, f"atom{order}{space}.{operation}.{t} d, [at], b;")
    yield Form(text, f"d:{t} e:{t} = {t} {t}", columns, lambda a, b: (a, function(a, b)))
    if operation != "exch" and "acq" not in order:
        text = on_cell(place, bits, f"red{order}{space}.{operation}.{t} [at], b;")
        yield Form(text, f"e:{t} = {t} {t}", columns, function)


@functools.cache
def integer_case():
    forms, orders = [], itertools.cycle(ORDERS)
    for place, (operation, (function, types)) in itertools.product(PLACES, INTEGER_OPERATIONS.items()):
        for t in types.split():
            forms += updates(place, next(orders), operation, t, operands(f"{t} {t}", 96, 32), function)
    for place, t in itertools.product(PLACES, ["b16", "b32", "b64"]):
        a, b, c = operands(f"{t} {t} {t}", 96, 32)
        b[::2] = a[::2]
        text = on_cell(place, t[1:], f"atom{next(orders)}{PLACES[place][0]}.cas.{t} d, [at], b, c;")
        forms.append(Form(text, f"d:{t} e:{t} = {t} {t} {t}", [a, b, c], [a, np.where(a == b, c, a)]))
    return forms_case(forms, immediates=1, declarations=CELLS)


def test_integers(target):
    check(integer_case(), target)


def flushed(x):
    return np.copysign(np.float32(0), x) if abs(x) < 2.0**-126 else x


def near_denormals():
    """Pairs around the least addend for which flushing cannot matter."""
    sizes = [np.float32(2.0**n * k) for n in range(-105, -97) for k in (1, 1 + 2.0**-23, 2 - 2.0**-23)]
    largest_denormal = np.float32(2.0**-126 - 2.0**-149)
    pairs = [
        (a, b) for b in sizes for a in (largest_denormal, -largest_denormal, -np.nextafter(b, np.float32(0)))
    ]
    return np.array(pairs, np.float32).T


@functools.cache
def float_case():
    forms, orders = [], itertools.cycle(ORDERS)
    for place, t in itertools.product(PLACES, ["f32", "f64", "f16", "bf16", "f16x2", "bf16x2"]):
        columns, add = operands(f"{t} {t}", random=23), operator.add
        if t == "f32":
            columns = [np.append(*pair) for pair in zip(columns, near_denormals(), strict=True)]
            if "global" in place:
                add = lambda a, b: flushed(flushed(a) + flushed(b))  # noqa: E731
        for order in ("", next(orders)) if "global" in place else ("",):
            with np.errstate(all="ignore"):
                forms += updates(place, order, "add.noftz" if "16" in t else "add", t, columns, add)
    return forms_case(forms, immediates=2, declarations=CELLS)


def test_floats(target):
    check(float_case(), target)


@pytest.mark.parametrize("neighbour", ["add.rz.ftz.f32 %f1, %f1, %f1;", "add.rp.f64 %d5, %d5, %d5;"])
def test_floats_ignore_the_mode_of_their_neighbours(target, neighbour):
    body = f"""mad.wide.u32 %d0, t, 16, cells; mad.wide.u32 %d1, t, 16, values;
        ld.global.f32 %f0, [%d1]; ld.global.f64 %d2, [%d1+8]; ld.global.b16 %h0, [%d1+4];
        mov.f32 %f1, %f0; mov.f64 %d5, %d2; {neighbour}
        red.global.add.f32 [%d0], %f0; red.global.add.f64 [%d0+8], %d2; red.global.add.noftz.f16 [%d0+4], %h0;
        {neighbour} mad.wide.u32 %d0, t, 16, sink; st.global.f32 [%d0], %f1; st.global.f64 [%d0+8], %d5;"""
    record = np.dtype([("f32", "f4"), ("f16", "f2"), ("pad", "u2"), ("f64", "f8")])
    cells, values, sums = (np.zeros(32, record) for _ in range(3))
    random = np.random.default_rng(0)
    for name in ("f32", "f16", "f64"):
        cells[name], values[name] = random.standard_normal((2, 32))
        sums[name] = cells[name] + values[name]
    arguments = [
        Buffer(cells.view("u4"), sums.view("u4")),
        In(values.view("u4")),
        Buffer(np.zeros(512, "u1")),
    ]
    check(Case(kernel(body, "cells, values, sink"), Launch(arguments)), target)


def test_vectors(target):
    functions = {"add": operator.add, "min": np.fmin, "max": np.fmax}
    shapes = [("add", "f32", 2), ("add", "f32", 4)]
    for operation, t in itertools.product(functions, ["f16", "bf16"]):
        shapes += [(operation, t, n) for n in (2, 4, 8)] + [(operation, f"{t}x2", n) for n in (2, 4)]
    bodies, launches = {}, []
    for index, (operation, t, n) in enumerate(shapes):
        name, bits = ("%h", 16) if t in ("f16", "bf16") else ("%r", 32)
        x, old = ("{" + ", ".join(f"{name}{first + i}" for i in range(n)) + "}" for first in (0, 8))
        at = "; ".join(
            f"mad.wide.u32 {each}, t, {n * bits // 8}, {each}" for each in ("cells", "values", "out")
        )
        modifiers = f"{operation}{'.noftz' * (t != 'f32')}.v{n}.{t}"
        body = f"""{at}; ld.global.v{n}.b{bits} {x}, [values];
            atom.acq_rel.gpu.{modifiers} {old}, [cells], {x};
            red.global.{modifiers} [cells], {x}; st.global.v{n}.b{bits} [out], {old};"""
        bodies[f"k{index}"] = body
        cells, values = (random_values(t, 64 * n, seed)[32 * n :] for seed in (index, 99))
        twice = functions[operation](functions[operation](cells, values), values)
        launches.append(Launch([Buffer(cells, twice), In(values), Out(cells)], kernel=f"k{index}"))
    check(Case(kernels(bodies, "cells, values, out"), launches), target)


def test_128_bits(target):
    forms = []
    for place in PLACES:
        space, locate = PLACES[place]
        a, b, x, y = operands("b64 b64 b64 b64", 96, 32)
        same_low, same_high = np.where(np.arange(128) % 4, a, y), np.where(np.arange(128) % 3, b, x)
        hit = (same_low == a) & (same_high == b)
        for text, low, high in [
            (f"atom{space}.exch.b128 old, [at], new;", x, y),
            (
                f"atom.acq_rel.cta{space}.cas.b128 old, [at], guess, new;",
                np.where(hit, x, a),
                np.where(hit, y, b),
            ),
            (f"ld.acquire.gpu{space}.b128 old, [at]; st.release.gpu{space}.b128 [at], new;", x, y),
        ]:
            text = f""".reg .b64 at; .reg .b128 old, guess, new; {locate} st{space}.v2.b64 [at], {{a, b}};
                mov.b128 new, {{x, y}}; mov.b128 guess, {{u, v}}; {text}
                mov.b128 {{d, e}}, old; ld.volatile{space}.v2.b64 {{f, g}}, [at];"""
            types = "d:b64 e:b64 f:b64 g:b64 = a:b64 b:b64 x:b64 y:b64 u:b64 v:b64"
            forms.append(Form(text, types, [a, b, x, y, same_low, same_high], [a, b, low, high]))
    check(forms_case(forms, immediates=1, declarations=CELLS), target)


@pytest.mark.parametrize("order", ["forward", 1])
def test_contention(target, order):
    """192 threads update the same cells. No update may be lost, and each thread must get its own ticket."""
    body = """
        atom.global.add.u32 %r1, [cells], 1; mad.wide.u32 %d1, %r1, 4, tickets; st.global.u32 [%d1], %r1;
        atom.global.inc.u32 _, [cells+4], 49;
        red.global.add.f32 [cells+8], 0f3F800000;
        mov.b16 %h0, 0x3C00; red.global.add.noftz.f16 [cells+12], %h0;
        red.global.add.noftz.bf16 [cells+14], %h0;
        red.add.f64 [cells+16], 0d3FF0000000000000;
        red.global.add.f32 [cells+24], 0f00800000;
        red.global.add.f32 [cells+28], 0f3F800000;"""
    final = [192, 192 % 50, np.float32(192).view("u4"), 0x3FC0_5A00, 0, 0x4068_0000]
    final += [np.float32(192 * 2.0**-126).view("u4"), 0x4B80_0000]  # each 1 alone is too small to change 2^24
    cells = Buffer(np.array([0] * 7 + [0x4B80_0000], "u4"), np.array(final, "u4"))
    launch = Launch([cells, Out(np.arange(192, dtype="u4"))], grid=2, block=96)
    check(Case(kernel(body, "cells, tickets"), launch), target, order)


@pytest.mark.parametrize("order", ["forward", 1])
def test_contention_for_128_bits(target, order):
    """Each thread counts by compare-and-swap in one of eight cells, with a carry into the upper half."""
    body = """and.b32 %r0, t, 7; mad.wide.u32 cells, %r0, 16, cells;
        ld.relaxed.gpu.global.b128 %o0, [cells];
        again: mov.b128 {%d0, %d1}, %o0; add.cc.u64 %d2, %d0, 1; addc.u64 %d3, %d1, 0;
        mov.b128 %o1, {%d2, %d3};
        atom.global.cas.b128 %o0, [cells], %o0, %o1; mov.b128 {%d2, %d3}, %o0;
        setp.ne.u64 %p0, %d2, %d0; @%p0 bra again;"""
    cells = Buffer(np.array([2**64 - 5, 7] * 8, "u8"), np.array([11, 8] * 8, "u8"))
    check(Case(kernel(body, "cells"), Launch([cells], grid=2, block=64)), target, order)


EVERYWHERE = "gfx1030 gfx1100 gfx1201 gfx90a gfx942"
NATIVE = {
    **{f"{space}.{name}.{t}": EVERYWHERE
       for space in ("global", "shared")
       for name, (_, types) in INTEGER_OPERATIONS.items() for t in types.split()},
    "and.b64": EVERYWHERE,
    "global.add.f32": "gfx1100 gfx1201 gfx90a gfx942",
    "shared.add.f32": EVERYWHERE,
    "global.add.f64": "gfx90a gfx942",
    "shared.add.f64": "gfx90a gfx942",
    "global.add.noftz.f16x2": "gfx1201 gfx90a gfx942",
    "shared.add.noftz.f16x2": "gfx1201 gfx942",
    "global.add.noftz.bf16x2": "gfx1201 gfx942",
    "shared.add.noftz.bf16x2": "gfx1201 gfx942",
}  # fmt: skip


def test_native_instructions_are_used(arch):
    bodies = {}
    for index, spelling in enumerate(NATIVE):
        x, bits = ("%d1", 64) if spelling.endswith("64") else ("%r1", 32)
        body = f"""mad.wide.u32 out, t, 16, out; ld.global.b{bits} {x}, [out]; ld.global.u64 %d0, [out+8];
            atom.{spelling} {x}, [%d0], {"0f3F800000" if spelling.endswith("f32") else x};
            st.global.b{bits} [out], {x};"""
        bodies[f"k{index}"] = body
    code = instructions(kernels(bodies), arch)
    loops = [name for index, name in enumerate(NATIVE) if any("branch" in line for line in code[f"k{index}"])]
    assert loops == [name for name, targets in NATIVE.items() if arch not in targets]
