"""The video instructions, against the manual's pseudocode, with seeded choices of modifiers and selectors."""

import functools
import operator
import random

import numpy as np
import pytest

import ptx2amd
from tests.harness import Form, check, forms_case, operands, ptxas_errors
from tests.instructions.integers import clamp, part

TESTS = ["eq", "ne", "lt", "le", "gt", "ge"]
OPERATIONS = {
    "add": operator.add,
    "sub": operator.sub,
    "absdiff": lambda a, b: abs(a - b),
    "min": min,
    "max": max,
    "avrg": lambda a, b: a + b + (a + b >= 0) >> 1,
    **{name: getattr(operator, name) for name in TESTS},
}
SELECTORS = ["", "", "", ".b0", ".b1", ".b2", ".b3", ".h0", ".h1"]
WIDTHS = {"b": 8, "h": 16}
TYPES = "b32 = b32 b32 b32"


@functools.cache
def columns():
    """Edges of words, and words made of the edges of bytes."""
    packed = np.random.default_rng(0).choice(np.array([0, 1, 127, 128, 254, 255], np.uint8), (3, 64, 4))
    words = operands("b32 b32 b32", edges=128, random=64)
    return [np.append(each, more.view(np.uint32)) for each, more in zip(words, packed, strict=True)]


def select(x, selector, t):
    return part(x, int(selector[2]), WIDTHS[selector[1]], t) if selector else part(x, 0, 32, t)


def scalar(rng, name, ending):
    dtype, atype, btype = (rng.choice(["u32", "s32"]) for _ in range(3))
    asel, bsel, sat, mode = rng.choice(SELECTORS), rng.choice(SELECTORS), rng.choice(["", ".sat"]), ""
    dsel = rng.choice(SELECTORS[3:]) if ending == "merge" else ""
    op2 = ending if ending in OPERATIONS else ""
    if name in TESTS:
        dtype, sat, opcode = "u32", "", f"vset.{atype}.{btype}.{name}"
    else:
        if name in ("shl", "shr"):
            btype, mode = "u32", rng.choice([".clamp", ".wrap"])
        opcode = f"v{name}.{dtype}.{atype}.{btype}{sat}{mode}"

    def reference(a, b, c):
        x, y = select(a, asel, atype), select(b, bsel, btype)
        if mode:
            y = min(y, 32) if mode == ".clamp" else y % 32
        result = part(x << y if name == "shl" else x >> y if mode else OPERATIONS[name](x, y), 0, 34, "s")
        width = WIDTHS[dsel[1]] if dsel else 32
        if sat:
            result = clamp(result, f"{dtype[0]}{width}")
        if op2:
            return OPERATIONS[op2](part(result, 0, 33, "s"), part(c, 0, 32, dtype))
        start = width * int(dsel[2:] or 0)
        return c & ~(2**width - 1 << start) | result % 2**width << start

    text = f"{opcode}{op2 and '.' + op2} d{dsel}, a{asel}, b{bsel}{', c' * bool(ending)};"
    return Form(text, TYPES, columns(), reference, literals="c" + " a" * (not asel) + " b" * (not bsel))


def multiply_add(rng, signs, sat):
    dtype, atype, btype = (rng.choice(["u32", "u32", "s32"]) for _ in range(3))
    asel, bsel, scale = rng.choice(SELECTORS), rng.choice(SELECTORS), rng.choice([0, 7, 15])
    minus = ["-" * (name in signs) for name in "abc"]

    def reference(a, b, c):
        negated = minus[0] != minus[1]
        final = "s32" if "s32" in (atype, btype) or negated or minus[2] else "u32"
        product, c = select(a, asel, atype) * select(b, bsel, btype), part(c, 0, 32, final)
        total = (-product if negated else product) + (-c if minus[2] else c) + (signs == ".po") >> scale
        return clamp(total, final) if sat else total

    opcode = f"vmad.{dtype}.{atype}.{btype}{'.po' * (signs == '.po')}{sat}{f'.shr{scale}' * bool(scale)}"
    text = f"{opcode} d, {minus[0]}a{asel}, {minus[1]}b{bsel}, {minus[2]}c;"
    return Form(text, TYPES, columns(), reference, literals="")


def simd(rng, name, count, ending, types=None):
    width, letter = 32 // count, "h" if count == 2 else "b"
    dtype, atype, btype = types or (rng.choice(["u32", "s32"]) for _ in range(3))
    picks, lanes = [range(count), range(count, 2 * count)], range(count)
    suffixes = ["", "", ""]
    if not types and rng.random() < 0.6:
        picks = [rng.choices(range(2 * count), k=count) for _ in "ab"]
        lanes = sorted(rng.sample(lanes, rng.randint(1, count)))
        suffixes = [f".{letter}" + "".join(map(str, reversed(each))) for each in (lanes, *picks)]

    def reference(a, b, c):
        both = b << 32 | a
        results = {
            i: OPERATIONS[name](part(both, picks[0][i], width, atype), part(both, picks[1][i], width, btype))
            for i in lanes
        }
        if ending == ".add":
            return c + sum(results.values())
        if ending == ".sat":
            results = {i: clamp(each, f"{dtype[0]}{width}") for i, each in results.items()}
        return sum(results.get(i, c >> width * i) % 2**width << width * i for i in range(count))

    opcode = (
        f"vset{count}.{atype}.{btype}.{name}" if name in TESTS else f"v{name}{count}.{dtype}.{atype}.{btype}"
    )
    text = "{}{} d{}, a{}, b{}, c;".format(opcode, ending, *suffixes)
    return Form(text, TYPES, columns(), reference, literals="")


@functools.cache
def video_case():
    rng = random.Random(0)
    arithmetic, endings = ["add", "sub", "absdiff", "min", "max"], ["", "merge", "add", "min", "max"]
    forms = [scalar(rng, name, ending) for name in [*arithmetic, "shl", "shr"] for ending in endings]
    forms += [scalar(rng, name, endings[i % 5]) for i, name in enumerate(TESTS)]
    signs = ["", ".po", "a", "b", "c", "ab", "abc"]
    forms += [multiply_add(rng, each, sat) for each in signs for sat in ("", ".sat")]
    for count in (2, 4):
        forms += [
            simd(rng, name, count, end) for name in [*arithmetic, "avrg"] for end in ("", ".sat", ".add")
        ]
        forms += [simd(rng, name, count, ".add" * (i % 2)) for i, name in enumerate(TESTS)]
        forms += [simd(rng, "absdiff", count, ".add", [t] * 3) for t in ("u32", "s32")]
    return forms_case(forms, immediates=3)


def test_video(target):
    check(video_case(), target)


def test_ptxas_takes_these_selectors():
    assert ptxas_errors(video_case().ptx) == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vadd.u32.u32.u32 d.h0, a, b;", "selector '.h0'"),
        ("vadd.u32.u32.u32.add d.h0, a, b, c;", "selector '.h0'"),
        ("vadd.u32.u32.u32 d, a.b4, b;", "selector '.b4'"),
        ("vadd4.u32.u32.u32 d.b01, a, b, c;", "selector '.b01'"),
        ("vadd2.u32.u32.u32 d, a.h0, b, c;", "selector '.h0'"),
        ("vmad.u32.u32.u32 d, -a, b, -c;", "not both"),
        ("vmad.u32.u32.u32.po d, -a, b, c;", "neither with .po"),
    ],
)
def test_invalid_operands(text, message):
    ptx = forms_case([Form(text, TYPES, columns(), columns()[:1])], immediates=0).ptx
    assert ptxas_errors(ptx)
    with pytest.raises(ptx2amd.CompileError, match=message):
        ptx2amd.compile(ptx, arch="gfx1100", jobs=1)
