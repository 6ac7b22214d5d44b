"""Integer arithmetic, comparison and carry chains, against Python's unbounded integers."""

import functools
import itertools
import operator
import re

import numpy as np

from tests.harness import Form, check, check_code, compile_case, forms_case, operands
from tests.instructions.integers import by_row, clamp, limits, part

INTEGERS = ["u16", "u32", "u64", "s16", "s32", "s64"]
BITS = ["b16", "b32", "b64"]
WORDS = ["u32", "s32"]


def quotient(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def arithmetic(t):
    n, wide = int(t[1:]), f"{t[0]}{2 * int(t[1:])}"
    two, three = f"{t} = {t} {t}", f"{t} = {t} {t} {t}"
    yield by_row(f"add.{t}", two, operator.add)
    yield by_row(f"sub.{t}", two, operator.sub)
    yield by_row(f"min.{t}", two, min)
    yield by_row(f"max.{t}", two, max)
    yield by_row(f"mul.lo.{t}", two, operator.mul)
    yield by_row(f"mul.hi.{t}", two, lambda a, b: a * b >> n)
    yield by_row(f"mad.lo.{t}", three, lambda a, b, c: a * b + c)
    yield by_row(f"mad.hi.{t}", three, lambda a, b, c: (a * b >> n) + c)
    yield by_row(f"sad.{t}", three, lambda a, b, c: abs(a - b) + c)
    yield by_row(f"div.{t}", two, lambda a, b: quotient(a, b) if b else None)
    yield by_row(f"rem.{t}", two, lambda a, b: a - b * quotient(a, b) if b else None)
    if n < 64:
        yield by_row(f"mul.wide.{t}", f"{wide} = {t} {t}", operator.mul)
        yield by_row(f"mad.wide.{t}", f"{wide} = {t} {t} {wide}", lambda a, b, c: a * b + c)
    if t[0] == "s":
        yield by_row(f"neg.{t}", f"{t} = {t}", operator.neg)
        yield by_row(f"abs.{t}", f"{t} = {t}", abs)


def narrow_products(t):
    def product(a, b):
        return part(a, 0, 24, t) * part(b, 0, 24, t)

    yield by_row(f"mul24.lo.{t}", f"{t} = {t} {t}", product)
    yield by_row(f"mul24.hi.{t}", f"{t} = {t} {t}", lambda a, b: product(a, b) >> 16)
    yield by_row(f"mad24.lo.{t}", f"{t} = {t} {t} {t}", lambda a, b, c: product(a, b) + c)
    yield by_row(f"mad24.hi.{t}", f"{t} = {t} {t} {t}", lambda a, b, c: (product(a, b) >> 16) + c)
    if t == "s32":
        yield by_row(
            "mad24.hi.sat.s32", "s32 = s32 s32 s32", lambda a, b, c: clamp((product(a, b) >> 16) + c, t)
        )


def dot_products(x, y):
    def dot(width, first):
        return lambda a, b, c: (
            c + sum(part(a, i, width, x) * part(b, first + i, 8, y) for i in range(32 // width))
        )

    yield by_row(f"dp4a.{x}.{y}", "b32 = b32 b32 b32", dot(8, 0))
    yield by_row(f"dp2a.lo.{x}.{y}", "b32 = b32 b32 b32", dot(16, 0))
    yield by_row(f"dp2a.hi.{x}.{y}", "b32 = b32 b32 b32", dot(16, 2))


def saturating_and_packed():
    def on_halves(text, function):
        t = text.rpartition(".")[2]
        return by_row(
            text, f"{t} = {t} {t}", lambda a, b: [function(*pair) for pair in zip(a, b, strict=True)]
        )

    yield by_row("add.sat.s32", "s32 = s32 s32", lambda a, b: clamp(a + b, "s32"))
    yield by_row("sub.sat.s32", "s32 = s32 s32", lambda a, b: clamp(a - b, "s32"))
    yield by_row("mad.hi.sat.s32", "s32 = s32 s32 s32", lambda a, b, c: clamp((a * b >> 32) + c, "s32"))
    yield by_row("min.relu.s32", "s32 = s32 s32", lambda a, b: max(0, min(a, b)))
    yield by_row("max.relu.s32", "s32 = s32 s32", lambda a, b: max(0, a, b))
    yield on_halves("min.relu.s16x2", lambda a, b: max(0, min(a, b)))
    yield on_halves("max.relu.s16x2", lambda a, b: max(0, a, b))
    for t in ("u16x2", "s16x2"):
        yield from (
            on_halves(f"{name}.{t}", f) for name, f in [("add", operator.add), ("min", min), ("max", max)]
        )


def packing(t):
    n = int(t[1:])

    def pack(a, b, c=0):
        return c << 2 * n | clamp(a, t) % 2**n << n | clamp(b, t) % 2**n

    if n == 16:
        return by_row(f"cvt.pack.sat.{t}.s32", "u32 = s32 s32", pack)
    return by_row(f"cvt.pack.sat.{t}.s32.b32", "u32 = s32 s32 b32", pack)


@functools.cache
def arithmetic_case():
    return forms_case(
        [
            *(form for t in INTEGERS for form in arithmetic(t)),
            *(form for t in WORDS for form in narrow_products(t)),
            *(form for pair in itertools.product(WORDS, WORDS) for form in dot_products(*pair)),
            *saturating_and_packed(),
            *(packing(f"{kind}{n}") for kind in "us" for n in (2, 4, 8, 16)),
        ],
        immediates=8,
    )


def test_arithmetic(target):
    check(arithmetic_case(), target)


def test_dividing_by_zero_gives_some_value(target):
    """Were it undefined in LLVM, the store, or the whole kernel, could vanish."""
    forms = []
    for opcode, t in itertools.product(["div", "rem"], INTEGERS):
        (a,) = operands(t, random=8)
        text = f"{opcode}.{t} d, a, b; or.b{t[1:]} d, d, 1; and.b{t[1:]} d, d, 1;"
        forms.append(Form(text, f"{t} = {t} {t}", [a, np.zeros_like(a)], [np.ones_like(a)]))
    check(forms_case(forms, immediates=3), target)


def test_dot_products_without_dot_instructions():
    """gfx1010 has none. The emulator runs its code as gfx1030's, which encodes all of this the same way."""
    case = forms_case([next(dot_products(*pair)) for pair in itertools.product(WORDS, WORDS)])
    code = bytearray(compile_case(case, "gfx1010").code)
    machine = 48  # the low byte of the ELF header's flags
    code[machine] = compile_case(case, "gfx1030").code[machine]
    run = check_code(case, code, "gfx1010")
    assert not any("dot" in name for name in run.stats[0].by_opcode)


def conversions():
    types = ["u8", "s8", *INTEGERS]
    for source in types:
        plain = {f"to_{t}": (f"cvt.{t}.{source}", t, lambda a: a) for t in types}
        (least, most), saturating = limits(source), {}
        for t in types:
            if limits(t)[0] > least or limits(t)[1] < most:
                saturating[f"sat_{t}"] = (f"cvt.sat.{t}.{source}", t, functools.partial(clamp, t=t))
        every = plain | saturating
        yield by_row(
            " ".join(f"{opcode} {name}, a;" for name, (opcode, _, _) in every.items()),
            " ".join(f"{name}:{t}" for name, (_, t, _) in every.items()) + f" = {source}",
            lambda a, every=every: tuple(function(a) for _, _, function in every.values()),
        )
    # In a wider register, a source is cut first, and a result is extended by its own type.
    yield by_row("cvt.s8.u32", "b64 = b64", lambda a: part(a, 0, 8, "s"))
    yield by_row("cvt.u16.s8", "b32 = b32", lambda a: part(a, 0, 8, "s") % 2**16)


def test_conversions(target):
    check(forms_case(list(conversions()), immediates=1), target)


TESTS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
UNSIGNED_TESTS = {"lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge}
JOINS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def comparisons(t):
    tests = {"b": {name: TESTS[name] for name in ("eq", "ne")}, "s": TESTS, "u": TESTS | UNSIGNED_TESTS}[t[0]]
    yield by_row(
        " ".join(f"setp.{name}.{t} is_{name}, a, b;" for name in tests),
        " ".join(f"is_{name}:pred" for name in tests) + f" = {t} {t}",
        lambda a, b: tuple(test(a, b) for test in tests.values()),
    )
    turn = [*BITS, *INTEGERS].index(t)
    name, join = list(tests)[turn % len(tests)], list(JOINS)[turn % 3]
    result, true = [("u32", -1), ("s32", -1), ("f32", 0x3F800000)][turn // 3]
    test, combine = tests[name], JOINS[join]
    yield by_row(
        f"setp.{name}.{join}.{t} p|q, a, b, !c; set.{name}.{result}.{t} d, a, b;"
        f"set.{name}.{join}.{result}.{t} e, a, b, c;",
        f"p:pred q:pred d:{result} e:{result} = {t} {t} pred",
        lambda a, b, c: (
            combine(test(a, b), 1 - c),
            combine(not test(a, b), 1 - c),
            true * test(a, b),
            true * combine(test(a, b), c),
        ),
    )


def selections(t):
    word = f"b{t[1:]}"
    yield by_row(f"selp.{t}", f"{word} = {word} {word} pred", lambda a, b, c: a if c else b, t[0] != "f")
    yield by_row(
        f"slct.{t}.s32", f"{word} = {word} {word} s32", lambda a, b, c: a if c >= 0 else b, t[0] != "f"
    )


def test_comparison_and_selection(target):
    forms = [form for t in BITS + INTEGERS for form in comparisons(t)]
    forms += [form for t in ["b16", "u32", "s64", "f32", "f64"] for form in selections(t)]
    check(forms_case(forms, immediates=2), target)


def carry_chains(t):
    """Three-word numbers, and a product of two-word ones."""
    n, word = int(t[1:]), f"b{t[1:]}"
    types = " ".join(f"d{i}:{word}" for i in range(4)) + " = "
    types += " ".join(f"{name}{i}:{word}" for name in "ab" for i in range(3))

    def on_numbers(text, function):
        def row(*words):
            a, b = (sum(w << n * i for i, w in enumerate(half)) for half in (words[:3], words[3:]))
            return tuple(function(a, b) >> n * i for i in range(4))

        return by_row(text, types, row)

    for name, function in [("add", operator.add), ("sub", operator.sub)]:
        yield on_numbers(
            f"{name}.cc.{t} d0, a0, b0; {name}c.cc.{t} d1, a1, b1; {name}c.cc.{t} d2, a2, b2;"
            f"{name}c.{t} d3, 0, 0;",
            function,
        )
    if t[0] == "u":
        yield on_numbers(
            f"""mul.lo.{t} d0, a0, b0; mul.hi.{t} d1, a0, b0;
            mad.lo.cc.{t} d1, a1, b0, d1; madc.hi.{t} d2, a1, b0, 0;
            mad.lo.cc.{t} d1, a0, b1, d1; madc.hi.cc.{t} d2, a0, b1, d2; addc.{t} d3, 0, 0;
            mad.lo.cc.{t} d2, a1, b1, d2; madc.hi.{t} d3, a1, b1, d3;""",
            lambda a, b: (a % 4**n) * (b % 4**n),
        )

    def high_then_low(a, b, c):
        first = (a * b >> n) % 2**n + c % 2**n
        second = a * b % 2**n + c % 2**n + (first >> n)
        return first, second, second >> n

    yield by_row(
        f"mad.hi.cc.{t} d, a, b, c; madc.lo.cc.{t} e, a, b, c; addc.{t} f, 0, 0;",
        f"d:{t} e:{t} f:{t} = {t} {t} {t}",
        high_then_low,
    )


def test_carry_chains(target):
    forms = [form for t in ("u32", "s32", "u64", "s64") for form in carry_chains(t)]
    two = "u32 = u32 u32"
    forms += [
        # ptxas folds these two the same way: a borrow clears the flag.
        by_row("sub.cc.u32 d, a, b; addc.u32 d, 0, 0;", two, lambda a, b: a >= b),
        by_row("add.cc.u32 d, a, b; subc.u32 d, 0, 0;", two, lambda a, b: (a + b >> 32) - 1),
        by_row(
            "add.cc.u32 d, a, b; addc.u32 d, 0, 0; addc.u32 d, d, 0;", two, lambda a, b: 2 * (a + b >> 32)
        ),
        by_row(
            "sub.cc.u32 d, 0, 0; @c sub.cc.u32 d, a, b; subc.u32 d, 0, 0;",
            "u32 = u32 u32 pred",
            lambda a, b, c: -(c and a < b),
        ),
        by_row(  # adds b to a in each of five words, round a loop
            """.reg .u32 i; .reg .pred more; mov.u32 i, 0; add.cc.u32 d, 0, 0;
            again: addc.cc.u32 d, a, b; add.u32 i, i, 1; setp.lt.u32 more, i, 5; @more bra again;""",
            two,
            lambda a, b: (a + b) * sum(1 << 32 * i for i in range(5)) >> 128,
        ),
    ]
    check(forms_case(forms, immediates=2), target)


def test_a_carry_chain_takes_one_instruction_a_word(arch):
    forms = list(carry_chains("u32"))[:2]
    stats = check(forms_case(forms, immediates=0), arch).stats[0].by_opcode
    waves = stats["s_endpgm"]
    with_carry = sum(
        count for name, count in stats.items() if re.match(r"v_(addc|subb|(add|sub)_co_ci)", name)
    )
    assert with_carry >= 4 * waves
    assert not any(name.startswith("v_cmp") for name in stats)
