"""Random chains of integer instructions, for the faults that LLVM has only in folding several together.

python -m tests.instructions.chains FIRST COUNT    runs that many, on each target in turn
"""

import itertools
import operator
import random
import sys
from typing import NamedTuple

import numpy as np

from tests.emulator import TARGETS
from tests.harness import Form, check, forms_case
from tests.instructions.integers import clamp, part

ROWS = CHAINS_IN_A_CASE = 64
INPUTS = {"a": 32, "b": 32, "c": 64}
LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
SUMS = {"add": operator.add, "sub": operator.sub}


class Register(NamedTuple):
    name: str  # or a constant's digits
    bits: int
    rows: list

    def read(self, sign, bits=None):
        return [part(x, 0, bits or self.bits, sign) for x in self.rows]


def toward_zero(x, y):
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def permuted(low, high, selector):
    chosen = (part(selector, n, 4, "u") for n in range(4))
    pieces = (part(low | high << 32, each & 7, 8, "s") >> (each & 8) for each in chosen)
    return sum(piece % 256 << 8 * n for n, piece in enumerate(pieces))


class Chain:
    """Each step writes an instruction, and works out what it gives in every row."""

    def __init__(self, seed, in_warps=True):
        self.random = rng = random.Random(seed)
        self.lines, self.registers = [], []
        for name, bits in INPUTS.items():
            self.registers.append(
                Register(name, bits, [self.number(bits, rng.random() < 0.5) for _ in range(ROWS)])
            )
        self.convert(self.registers[0], 16, "u")
        general = [self.logic, self.arithmetic, self.shift, self.extend, self.divide, self.choose, self.bits]
        lanes = [self.shuffle, self.shuffle, self.words, self.arithmetic, self.logic, self.shift, self.extend]
        steps = rng.choice(
            [
                general,
                [self.bytes, self.bytes, self.bits, self.shift, self.logic],
                [self.dot, self.extend, self.logic],
                [self.carries, self.overflow, self.words],
                [self.packed, self.words],
                lanes if in_warps else general,
                [self.words, self.distance, self.arithmetic, self.logic, self.extend, self.choose],
            ]
        )
        for _ in range(rng.randint(2, 7)):
            rng.choice(steps if rng.random() < 0.8 else general)(
                rng.choice([16, 32, 32, 32, 64, 64]), rng.choice("us")
            )

    def number(self, bits, is_edge=True):
        rng, power = (
            self.random,
            1 << self.random.choice([8, 16, 22, 23, 24, 31, 32, self.random.randrange(bits)]),
        )
        edges = [power - 1, power - 1, power, -power, 1 - power, 255 << 8 * rng.randrange(bits // 8), 0, -1]
        return (
            rng.choice([*edges, rng.randrange(power), rng.randrange(64)])
            if is_edge
            else rng.getrandbits(bits)
        ) % (1 << bits)

    def constant(self, bits, value):
        return Register(str(value % (1 << bits)), bits, [value % (1 << bits)] * ROWS)

    def register(self, bits):
        fitting = [each for each in self.registers if each.bits == bits]
        return self.random.choice(fitting[-3:] if self.random.random() < 0.7 else fitting)

    def operand(self, bits):
        return self.constant(bits, self.number(bits)) if self.random.random() < 0.5 else self.register(bits)

    def write(self, bits, text, rows):
        name = f"v{len(self.registers)}"
        self.lines.append(f".reg .b{bits} {name}; {text.replace('#', name)}")
        self.registers.append(Register(name, bits, [x % (1 << bits) for x in rows]))
        return self.registers[-1]

    def emit(self, opcode, bits, function, *operands, sign="u"):
        text = f"{opcode} #, {', '.join(each.name for each in operands)};"
        return self.write(bits, text, map(function, *(each.read(sign) for each in operands)))

    def convert(self, x, bits, sign, source_bits=None):
        return self.write(
            bits, f"cvt.u{bits}.{sign}{source_bits or x.bits} #, {x.name};", x.read(sign, source_bits)
        )

    def shifted(self, opcode, x, amount, sign="u"):
        function = (
            (lambda x, n: x << min(n % 2**32, 64)) if opcode == "shl" else (lambda x, n: x >> n % 2**32)
        )
        amount = self.constant(32, amount) if isinstance(amount, int) else amount
        return self.emit(
            f"{opcode}.{'b' if opcode == 'shl' else sign}{x.bits}", x.bits, function, x, amount, sign=sign
        )

    def combined(self, name, x, y):
        return self.emit(
            f"{name}.{'b' if name in LOGIC else 'u'}{x.bits}", x.bits, (LOGIC | SUMS)[name], x, y
        )

    # Steps

    def logic(self, bits, sign):
        self.combined(self.random.choice(["and", *LOGIC]), self.register(bits), self.operand(bits))

    def arithmetic(self, bits, sign):
        x, y, kind = self.register(bits), self.operand(bits), f"{sign}{bits}"
        forms = [
            (f"add.{kind}", bits, operator.add, x, y),
            (f"sub.{kind}", bits, operator.sub, y, x),
            (f"mul.hi.{kind}", bits, lambda x, y: x * y >> bits, x, y),
            (f"mad.lo.{kind}", bits, lambda x, y, z: x * y + z, x, y, self.operand(bits)),
            (f"sad.{kind}", bits, lambda x, y, z: abs(x - y) + z, x, y, self.operand(bits)),
            (f"min.{kind}", bits, min, x, y),
            (f"max.{kind}", bits, max, x, y),
            (f"abs.s{bits}", bits, lambda x: abs(part(x, 0, bits, "s")), x),
        ]
        if bits < 64:
            forms += [
                (f"mad.wide.{kind}", 2 * bits, lambda x, y, z: x * y + z, x, y, self.operand(2 * bits))
            ] * 2
        self.emit(*self.random.choice(forms), sign=sign)

    def shift(self, bits, sign):
        amount = self.random.choice(
            [self.random.randrange(bits), 8, bits - 8, bits // 2, bits - 1, self.register(32)]
        )
        self.shifted(self.random.choice(["shl", "shr", "shr"]), self.register(bits), amount, sign)

    def extend(self, bits, sign):
        x, kind = self.register(self.random.choice([16, 32, 64])), f"{self.random.choice('us')}{bits}"
        if bits < x.bits and self.random.random() < 0.3:
            self.emit(f"cvt.sat.{kind}.{sign}{x.bits}", bits, lambda x: clamp(x, kind), x, sign=sign)
        else:
            self.convert(x, bits, sign, self.random.choice([8, 16, x.bits]))

    def divide(self, bits, sign):
        x, y = self.register(bits), self.operand(bits)
        if self.random.random() < 0.5:
            x, y = (
                self.shifted("shr", each, max(bits - self.random.randint(8, 25), 0), sign)
                for each in (x, self.register(bits))
            )
        y = y if all(y.rows) else self.combined("or", y, self.constant(bits, 1))
        self.emit(f"div.{sign}{bits}", bits, toward_zero, x, y, sign=sign)
        self.emit(f"rem.{sign}{bits}", bits, lambda x, y: x - toward_zero(x, y) * y, x, y, sign=sign)

    def choose(self, bits, sign):
        """A selection, or a branch with an instruction under it."""
        test = self.random.choice(["eq", "ne", "lt", "le", "gt", "ge"])
        x, y, first, second = self.register(bits), self.operand(bits), self.register(bits), self.operand(bits)
        holds = list(map(getattr(operator, test), x.read(sign), y.read(sign)))
        compare = f"setp.{test}.{sign}{bits} p, {x.name}, {y.name};"
        if self.random.random() < 0.3:  # a predicate that is used on both sides of a branch
            z = self.register(32)
            holds = [p or z < 1 << 31 for p, z in zip(holds, z.rows, strict=True)]
            compare += f"""{{.reg .pred q; .reg .b32 lane; mov.u32 lane, %tid.x;
                setp.eq.u32 q, lane, 999; and.pred q, q, p; @q trap;
                setp.ge.s32 q, {z.name}, 0; or.pred p, p, q;}}"""
        if self.random.random() < 0.5:
            text = f"selp.b{bits} #, {first.name}, {second.name}, p;"
        else:
            mark = len(self.lines)
            name = self.random.choice(["or", "or", "and", "sub"])
            first = self.combined(name, first, self.register(bits))
            self.registers[-1] = first._replace(bits=0)  # only the lanes that ran it have it
            under = f"{self.lines.pop(mark)} mov.b{bits} #, {first.name}; nanosleep.u32 0;"
            text = f"mov.b{bits} #, {second.name}; @!p bra past_#; {under} past_#:"
        self.write(bits, compare + text, map(lambda p, x, y: x if p else y, holds, first.rows, second.rows))

    def bits(self, bits, sign):
        rng, x, y = self.random, self.register(32), self.register(32)
        length = rng.choice([1, 8, 16, 24, rng.randint(1, 31)])
        start = rng.choice([0, 32 - length, rng.randint(0, 32 - length)])
        field, mask = [self.constant(32, each) for each in (start, length)], (1 << length) - 1 << start
        selector = self.constant(32, rng.getrandbits(16) & rng.choice([0x7777, 0x7777, 0xFFFF]))
        amount = self.constant(32, rng.choice([8, 16, 24, rng.randrange(32)]))
        forms = [
            (f"bfe.{sign}32", 32, lambda x, *_: part(x >> start, 0, length, sign), x, *field),
            ("bfi.b32", 32, lambda x, y, *_: x << start & mask | y & ~mask, x, y, *field),
            ("prmt.b32", 32, permuted, x, self.operand(32), selector),
            ("prmt.b32", 32, permuted, x, y, selector),
            ("shf.r.wrap.b32", 32, lambda x, y, n: (x | y << 32) >> n, x, y, amount),
            (f"mul24.lo.{sign}32", 32, lambda x, y: part(x, 0, 24, sign) * part(y, 0, 24, sign), x, y),
            ("popc.b32", 32, int.bit_count, x),
            ("clz.b32", 32, lambda x: 32 - x.bit_length(), x),
        ]
        self.emit(*rng.choice(forms))

    def piece(self, x, index, bits, sign):
        """A byte of `x`, or now and then a little more, as a register of `bits`."""
        rng = self.random
        x = self.shifted("shr", x, 8 * index % x.bits, rng.choice("us"))
        if rng.random() < 0.7:
            return self.convert(x, bits, sign, rng.choice([8, 8, 8, 8, 16, x.bits]))
        mask = rng.choice([0xFF, 0xFF, 0xFFF, 0xFF00, 0xFF00FF, 0xFFFF])
        return self.combined("and", self.convert(x, bits, sign), self.constant(bits, mask))

    def bytes(self, bits, sign):
        rng, total = self.random, None
        sources = [self.register(32), self.register(rng.choice([16, 32, 64]))]
        for place in rng.sample(range(4), rng.choice([2, 3, 4, 4])):
            byte = self.piece(rng.choice(sources), rng.randrange(8), bits, rng.choice("uuuus"))
            byte = self.shifted("shl", byte, 8 * place % bits)
            total = (
                self.combined(rng.choice(["or", "or", "or", "add", "xor"]), byte, total) if total else byte
            )

    def dot(self, bits, sign):
        rng, total = self.random, self.operand(bits)
        sources = [self.register(32), self.register(rng.choice([32, 32, 64]))]
        for index in rng.sample(range(4), rng.randint(2, 4)):
            factors = [self.piece(x, index, bits, sign if rng.random() < 0.9 else "u") for x in sources]
            product = self.emit(f"mul.lo.u{bits}", bits, operator.mul, *factors)
            total = self.combined(rng.choice(["add"] * 6 + ["sub", "xor"]), product, total)
        if rng.random() < 0.3:

            def dot4(x, y, z):
                return z + sum(part(x, n, 8, sign) * part(y, n, 8, sign) for n in range(4))

            self.emit(f"dp4a.{sign}32.{sign}32", 32, dot4, *(self.register(32) for _ in range(3)))

    def words(self, bits, sign):
        half = max(bits // 2, 16)
        low, high = self.random.sample([self.register(half), self.operand(half)], 2)
        rows = (x | y << half for x, y in zip(low.rows, high.rows, strict=True))
        pair = self.write(2 * half, f"mov.b{2 * half} #, {{{low.name}, {high.name}}};", rows)
        if self.random.random() < 0.5:
            pair = self.emit(f"not.b{pair.bits}", pair.bits, operator.invert, pair)
        self.combined(self.random.choice(["or", *LOGIC, *SUMS]), self.register(pair.bits), pair)

    def distance(self, bits, sign):
        x = self.combined("or", self.register(bits), self.operand(bits))
        y = self.combined("and", self.register(bits), self.operand(bits))
        ahead, behind = self.combined("sub", x, y), self.combined("sub", y, x)
        text = f"setp.gt.{sign}{bits} p, {x.name}, {y.name}; selp.b{bits} #, {ahead.name}, {behind.name}, p;"
        self.write(bits, text, (abs(x - y) for x, y in zip(x.read(sign), y.read(sign), strict=True)))

    def carries(self, bits, sign):
        rng, bits, carry = self.random, max(bits, 32), [0] * ROWS
        name, length = rng.choice(list(SUMS)), rng.randint(2, 4)
        for step in range(length):
            x, y = (
                self.operand(bits),
                rng.choice([self.operand(bits), self.constant(bits, rng.randint(-1, 1))]),
            )
            totals = [SUMS[name](p, q + c) for p, q, c in zip(x.rows, y.rows, carry, strict=True)]
            carry = [int(total >> bits != 0) for total in totals]
            opcode = name + "c" * (step > 0) + ".cc" * (step < length - 1)
            self.write(bits, f"{opcode}.u{bits} #, {x.name}, {y.name};", totals)

    def overflow(self, bits, sign):
        """A sum, a comparison of it with one of its terms, and that as a term of another."""
        rng, x = self.random, self.register(bits)
        y = rng.choice(
            [self.operand(bits), self.constant(bits, 1), self.convert(self.register(32), bits, "u")]
        )
        total, test = (
            self.combined(rng.choice(["add", *SUMS]), x, y),
            rng.choice(["lt", "lt", "gt", "ge", "eq"]),
        )
        other = self.constant(bits, 0) if test == "eq" else rng.choice([x, x, y])
        text = f"setp.{test}.u{bits} p, {total.name}, {other.name}; selp.b{bits} #, 1, 0, p;"
        flag = self.write(bits, text, map(getattr(operator, test), total.rows, other.rows))
        self.combined(rng.choice(list(SUMS)), self.register(bits), flag)

    def packed(self, bits, sign):
        name, function = self.random.choice([("add", operator.add), ("min", min), ("max", max)])
        y = self.emit("mov.b32", 32, int, self.operand(32))

        def by_halves(x, y):
            return sum(function(part(x, n, 16, sign), part(y, n, 16, sign)) % 65536 << 16 * n for n in (0, 1))

        self.emit(f"{name}.{sign}16x2", 32, by_halves, self.register(32), y)

    def shuffle(self, bits, sign):
        x, flip = self.register(32), self.random.choice([1, 2, 7, 8, 15, 16, 21])
        rows = (x.rows[lane ^ flip] for lane in range(ROWS))
        self.write(32, f"shfl.sync.bfly.b32 #, {x.name}, {flip}, 31, -1;", rows)

    def form(self):
        made = [each for each in self.registers[len(INPUTS) :] if each.bits]
        outputs = {
            "d": made[-1],
            "e": self.random.choice(made),
            "f": self.random.choice(made[len(made) // 2 :]),
        }
        moves = [f"mov.b{each.bits} {name}, {each.name};" for name, each in outputs.items()]
        types = " ".join(f"{name}:u{each.bits}" for name, each in outputs.items()) + " = u32 u32 u64"
        columns = [
            np.array(each.rows, np.uint64) for each in (*self.registers[: len(INPUTS)], *outputs.values())
        ]
        return Form(
            " ".join([".reg .pred p;", *self.lines, *moves]), types, columns[:3], columns[3:], literals=""
        )


def chains_case(first, immediates=0):
    # A row with constant operands runs in one thread.
    chains = (Chain(seed, in_warps=not immediates) for seed in range(first, first + CHAINS_IN_A_CASE))
    return forms_case([chain.form() for chain in chains], immediates)


def soak(case_from):
    """Runs the seeds that the command line names."""
    (first, count), status = map(int, sys.argv[1:]), 0
    settings = zip(itertools.cycle(TARGETS), itertools.cycle([0, 0, 4]))
    for start, (arch, immediates) in zip(
        range(first, first + count, CHAINS_IN_A_CASE), settings, strict=False
    ):
        try:
            check(case_from(start, immediates), arch)
        except Exception as fault:
            print(f"seeds from {start} on {arch}: {fault}", flush=True)
            status = 1
    sys.exit(status)


if __name__ == "__main__":
    soak(chains_case)
