"""Logic, shifts, bit fields and permutations. The references go bit by bit, as the manual does."""

import functools
import operator

import numpy as np

from tests.harness import Form, check, forms_case, operands, random_values
from tests.instructions.integers import by_row, input_kinds

POSITIONS = [0, 1, 5, 16, 31, 32, 33, 63, 64, 65, 200, 255, 256, 259, 2**32 - 1]


def bit(x, index):
    return x >> index & 1


def from_bits(bits):
    return sum(each << index for index, each in enumerate(bits))


def with_positions(text, types, function, count):
    """A form whose last `count` operands are bit positions or lengths."""
    values = input_kinds(types)[:-count]
    positions = [grid.ravel() for grid in np.meshgrid(*[POSITIONS] * count)]
    random = np.random.default_rng(1)
    positions = [np.concatenate([np.resize(each, 450), random.integers(0, 40, 62)]) for each in positions]
    columns = [random.permutation(random_values(kind, 512, seed)) for seed, kind in enumerate(values)]
    return Form(text, types, columns + positions, function)


def logic():
    for t in ("pred", "b16", "b32", "b64"):
        yield by_row(
            f"and.{t} d, a, b; or.{t} e, a, b; xor.{t} f, a, b; not.{t} g, a;",
            f"d:{t} e:{t} f:{t} g:{t} = {t} {t}",
            lambda a, b, t=t: (a & b, a | b, a ^ b, 1 - a if t == "pred" else ~a),
        )
        if t != "pred":
            yield by_row(f"cnot.{t}", f"{t} = {t}", operator.not_)


def shifts():
    for t in ("b16", "b32", "b64"):
        yield with_positions(f"shl.{t}", f"{t} = {t} u32", lambda a, b: a << min(b, 64), 1)
    for t in (f"{kind}{n}" for kind in "bus" for n in (16, 32, 64)):
        yield with_positions(f"shr.{t}", f"{t} = {t} u32", operator.rshift, 1)
    for mode, amount in [("clamp", lambda c: min(c, 32)), ("wrap", lambda c: c % 32)]:
        types = "b32 = b32 b32 u32"
        yield with_positions(
            f"shf.l.{mode}.b32", types, lambda a, b, c, n=amount: (b << 32 | a) << n(c) >> 32, 1
        )
        yield with_positions(f"shf.r.{mode}.b32", types, lambda a, b, c, n=amount: (b << 32 | a) >> n(c), 1)


def counts(n):
    def highest(a):
        return (~a if a < 0 else a).bit_length() - 1

    yield by_row(f"popc.b{n}", f"u32 = b{n}", int.bit_count)
    yield by_row(f"clz.b{n}", f"u32 = b{n}", lambda a: n - a.bit_length())
    yield by_row(f"brev.b{n}", f"b{n} = b{n}", lambda a: int(f"{a:0{n}b}"[::-1], 2))
    for t in (f"u{n}", f"s{n}"):
        yield by_row(f"bfind.{t}", f"u32 = {t}", highest)
        yield by_row(
            f"bfind.shiftamt.{t}", f"u32 = {t}", lambda a: -1 if highest(a) < 0 else n - 1 - highest(a)
        )


def nth_set_bit():
    def find(mask, base, offset):
        if offset == 0:
            return base if bit(mask, base) else -1
        ones = [i for i in (range(base, 32) if offset > 0 else range(base, -1, -1)) if bit(mask, i)]
        return ones[abs(offset) - 1] if abs(offset) <= len(ones) else -1

    random = np.random.default_rng(2)
    masks = np.resize(operands("b32")[0], 512)
    offsets = [*random.integers(-6, 7, 400), *random.integers(-33, 34, 108), -(2**31), 2**31 - 1, 32, -32]
    return Form("fns.b32", "b32 = b32 u32 s32", [masks, random.integers(0, 32, 512), offsets], find)


def fields(n):
    def extract(signed, a, start, length):
        start, length = start % 256, length % 256
        sign = bit(a, min(start + length - 1, n - 1)) if signed and length else 0
        return from_bits(bit(a, start + i) if i < length and start + i < n else sign for i in range(n))

    def insert(a, b, start, length):
        start, length = start % 256, length % 256
        return from_bits(bit(a, i - start) if start <= i < start + length else bit(b, i) for i in range(n))

    for t in (f"u{n}", f"s{n}"):
        yield with_positions(f"bfe.{t}", f"{t} = {t} u32 u32", functools.partial(extract, t[0] == "s"), 2)
    yield with_positions(f"bfi.b{n}", f"b{n} = a:b{n} b:b{n} c:u32 e:u32", insert, 2)


def masks(mode):
    def limit(x):
        return min(x, 32) if mode == "clamp" else x % 32

    def extend(signed, a, length):
        sign = bit(a, limit(length) - 1) if signed and limit(length) else 0
        return from_bits(bit(a, i) if i < limit(length) else sign for i in range(32))

    for t in ("u32", "s32"):
        yield with_positions(f"szext.{mode}.{t}", f"{t} = {t} u32", functools.partial(extend, t == "s32"), 1)
    yield with_positions(f"bmsk.{mode}.b32", "b32 = u32 u32", lambda a, b: 2 ** limit(b) - 1 << limit(a), 2)


# For each mode and selector, the source of bytes 3 to 0.
PERMUTATIONS = {
    "f4e": lambda c: [c + 3, c + 2, c + 1, c],
    "b4e": lambda c: [(c - 3) % 8, (c - 2) % 8, (c - 1) % 8, c],
    "rc8": lambda c: [c] * 4,
    "ecl": lambda c: [max(c, i) for i in (3, 2, 1, 0)],
    "ecr": lambda c: [min(c, i) for i in (3, 2, 1, 0)],
    "rc16": lambda c: [3, 2, 3, 2] if c % 2 else [1, 0, 1, 0],
}


def permutations():
    def permute(mode, a, b, c):
        source = (b << 32 | a).to_bytes(8, "little")
        picks = PERMUTATIONS[mode](c % 4) if mode else [c >> shift & 15 for shift in (12, 8, 4, 0)]
        return int.from_bytes(source[i] if i < 8 else 255 * (source[i - 8] > 127) for i in picks)

    columns = [random_values("b32", 512, seed) for seed in range(3)]
    for mode in ("", *PERMUTATIONS):
        yield Form(
            f"prmt.b32.{mode}".rstrip("."), "b32 = b32 b32 b32", columns, functools.partial(permute, mode)
        )
    for c in (0x3210, 0x7654, 0x5140, 0x8880, 0xBA98, 0xFEDC, 0x12349180):
        yield Form(
            f"prmt.b32 d, a, b, {c};", "b32 = b32 b32", columns[:2], lambda a, b, c=c: permute("", a, b, c)
        )


@functools.cache
def bits_case():
    sized = [form for n in (32, 64) for form in (*counts(n), *fields(n))]
    return forms_case(
        [*logic(), *shifts(), *sized, nth_set_bit(), *masks("clamp"), *masks("wrap"), *permutations()],
        immediates=12,
    )


def test_bits(target):
    check(bits_case(), target)


def test_fields_at_constant_places(target):
    """Nearly all real uses have both numbers constant, and take other paths through the compiler."""
    forms = []
    for n in (32, 64):
        a, b = (random_values(f"b{n}", 32, seed) for seed in (0, 1))
        for start, length in [(0, 0), (0, n), (3, 5), (8, 8), (n - 4, 9), (n, 1), (1, 200), (260, 258)]:
            low, size = start % 256, min(length % 256, n)
            mask = 2**size - 1

            def results(a, b, low=low, size=size, mask=mask, n=n):
                signed = a - (a >> n - 1 << n) >> low & mask
                extended = signed - (signed >> size - 1 << size) if size else 0
                return a >> low & mask, extended, b & ~(mask << low) | (a & mask) << low

            text = f"bfe.u{n} d, a, @; bfe.s{n} e, a, @; bfi.b{n} f, a, b, @;".replace(
                "@", f"{start}, {length}"
            )
            forms.append(Form(text, f"d:b{n} e:b{n} f:b{n} = b{n} b{n}", [a, b], results))
    check(forms_case(forms, immediates=0), target)


def test_every_truth_table(target):
    def apply(table, a, b, c):
        return from_bits(bit(table, 4 * bit(a, i) + 2 * bit(b, i) + bit(c, i)) for i in range(32))

    columns = [np.append(random_values("b32", 31, seed), np.uint32(0)) for seed in range(3)]
    forms = [
        Form(
            " ".join(f"lop3.b32 d{table}, a, b, c, {table};" for table in tables),
            " ".join(f"d{table}:b32" for table in tables) + " = b32 b32 b32",
            columns,
            lambda *row, tables=tables: tuple(apply(table, *row) for table in tables),
        )
        for tables in (range(first, first + 32) for first in range(0, 256, 32))
    ]
    check(forms_case(forms, immediates=0), target)
    with_predicate = Form(
        "lop3.and.b32 d|p, a, b, c, 0x80, f; lop3.or.b32 _|q, a, b, c, ~0xF0 & 0xCC, f;",
        "d:b32 p:pred q:pred = a:b32 b:b32 c:b32 f:pred",
        operands("b32 b32 b32 pred", edges=96, random=32),
        lambda a, b, c, f: (a & b & c, bool(a & b & c and f), bool(~a & b or f)),
    )
    check(forms_case([with_predicate]), target)


def test_a_shifted_half_is_widened_with_zeros(target):
    (a,) = operands("s16")
    text = """.reg .b16 h; .reg .b32 w; shl.b16 h, a, 8; neg.s16 h, h; shr.s16 h, h, 8; cvt.u32.u16 w, h;
        add.u32 d, w, 762;"""
    check(
        forms_case([Form(text, "u32 = s16", [a], [(-(a << 8) >> 8).view("u2").astype("u4") + 762])]), target
    )
