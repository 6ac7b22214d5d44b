"""Random chains of exact float instructions, for the faults that LLVM has only in folding several together.

python -m tests.instructions.floating.chains FIRST COUNT    runs that many, on each target in turn
"""

import itertools
import math
import random
from functools import cache
from typing import NamedTuple

import numpy as np

from tests.harness import Form, forms_case
from tests.instructions.chains import CHAINS_IN_A_CASE, LOGIC, soak
from tests.instructions.floating.formats import FORMATS
from tests.instructions.floating.semantics import Instruction, element, split, value, width

ROWS = 32
FAMILIES = (
    ["f32"], ["f32"], ["f64"], ["f16"], ["f16x2"], ["f32", "f16"], ["f32", "f16"], ["f32", "f64"],
    ["f16", "f16x2"], ["f32", "f16", "f16x2"], ["f32", "bf16", "bf16x2"], ["f16", "bf16", "f32", "f64"],
)  # fmt: skip
SIZES = (0, 0, 0, 1, 1, 1, 2, 0.5, 4, 3, 0.25, 1.5, 255, 65504, 2.0**31, 0.5 / math.pi, math.inf)
TESTS = ("eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan")

instruction = cache(Instruction)


def size(kind):
    return width(kind) * (1 + kind.endswith("x2"))


def has_nan(kind, word):
    return element(kind) in FORMATS and any(math.isnan(value(element(kind), x)) for x in split(kind, word))


class Register(NamedTuple):
    name: str
    kind: str
    rows: list  # bits, or None where they depend on the sign or payload of a NaN

    @property
    def bits(self):
        return [None if x is None or has_nan(self.kind, x) else x for x in self.rows]


class Chain:
    """Each step writes a few instructions, and works out what they give in every row."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.kinds, self.flushing = rng.choice(FAMILIES), rng.choice([0, 0, 0, 1, 1, 0.5])
        self.roundings = rng.choice([["rn"]] * 4 + [["rn", "rz", "rm", "rp"]])
        self.lines, self.names = [], (f"v{n}" for n in itertools.count())
        self.inputs = [
            Register(name, kind, [self.number(kind, rng.random() < 0.6) for _ in range(ROWS)])
            for name, kind in zip("abc", itertools.cycle(rng.sample(self.kinds, len(self.kinds))))
        ]
        self.registers = []
        for each in self.inputs:  # untyped copies, which integer instructions take too
            self.write(each.kind, f"mov.b{size(each.kind)} #, {each.name};", int, each.rows)
        everything = [self.arithmetic, self.sign, self.sign_bits, self.extreme, self.clamp, self.choose]
        everything += [self.scale, self.convert, self.whole, self.halves, self.fraction]
        steps = rng.sample(everything, rng.choice([2, 3, 4, len(everything)]))
        for _ in range(rng.randint(2, 6)):
            rng.choice(steps)(rng.choice(self.kinds))

    def number(self, kind, is_edge=True):
        rng = self.random
        if kind.endswith("x2"):
            low, high = (self.number(element(kind), is_edge) for _ in range(2))
            return low | rng.choice([low, high]) << 16
        format = FORMATS[kind]
        if not is_edge:
            return rng.choice([rng.getrandbits(width(kind)), self.encode(kind, rng.uniform(-3, 3))])
        normal = 1 << format.fraction_bits
        edges = [1, normal - 1, normal, format.largest_code, format.sign - 1, format.largest_code + 2]
        code = rng.choice(edges) if rng.random() < 0.25 else self.encode(kind, rng.choice(SIZES))
        return code | format.sign * (rng.random() < 0.4)

    def encode(self, kind, x):
        format = FORMATS[element(kind)]
        return format.encode(format.round(x, "rn")) * (0x10001 if kind.endswith("x2") else 1)

    def write(self, kind, text, function, *columns):
        name = next(self.names)
        self.lines.append(f".reg .{'pred' if kind == 'pred' else f'b{size(kind)}'} {name};")
        self.lines.append(text.replace("#", name))
        rows = [None if None in row else function(*row) for row in zip(*columns, strict=True)]
        self.registers.append(Register(name, kind, rows))
        return self.registers[-1]

    def constant(self, kind, word):
        self.write(kind, f"mov.b{size(kind)} #, {word:#x};", int, [word] * ROWS)
        return self.registers.pop()

    def register(self, kind):
        fitting = [each for each in self.registers if each.kind == kind]
        if not fitting:
            return self.converted(self.register(self.inputs[0].kind), kind)
        return self.random.choice(self.random.choice([fitting[-1:], fitting[-3:], fitting]))

    def operand(self, kind):
        return self.constant(kind, self.number(kind)) if self.random.random() < 0.45 else self.register(kind)

    def emit(self, spelling, *operands):
        meaning = instruction(spelling)
        reads_sign = "copysign" in spelling or "xorsign" in spelling
        columns = (each.bits if reads_sign else each.rows for each in operands)
        text = f"{spelling} #, {', '.join(each.name for each in operands)};"
        return self.write(meaning.outputs[0], text, lambda *row: int(meaning(*row)[0]), *columns)

    def maybe(self, word, chance=0.2):
        return word * (self.random.random() < chance)

    def ftz(self, kind):
        return self.maybe(".ftz", self.flushing) * (element(kind) in ("f16", "f32"))

    def compute(self, opcode, *operands):
        kind = operands[0].kind
        sat = self.maybe(".sat", 0.15) * (element(kind) in ("f16", "f32"))
        rounding = self.random.choice(self.roundings) if kind in ("f32", "f64") else "rn"
        return self.emit(f"{opcode}.{rounding}{self.ftz(kind)}{sat}.{kind}", *operands)

    def logic(self, name, kind, x, y):
        return self.write(kind, f"{name}.b{size(kind)} #, {x.name}, {y.name};", LOGIC[name], x.bits, y.bits)

    def half(self, pair, n):
        text = f"mov.b32 {{{'_, #' if n else '#, _'}}}, {pair.name};"
        return self.write(element(pair.kind), text, lambda x: x >> 16 * n & 0xFFFF, pair.rows)

    def pair(self, low, high):
        text = f"mov.b32 #, {{{low.name}, {high.name}}};"
        return self.write(f"{low.kind}x2", text, lambda x, y: x | y << 16, low.rows, high.rows)

    def converted(self, x, kind):
        rng = self.random
        if x.kind.endswith("x2"):
            x = self.half(x, rng.randrange(2))
        rounding = rng.choice([".rn", ".rn", ".rn", ".rz"])
        if kind.endswith("x2"):
            if x.kind == "f32" and rng.random() < 0.5:
                return self.emit(f"cvt{rounding}{self.maybe('.relu')}.{kind}.f32", x, self.operand("f32"))
            return self.pair(*(self.converted(each, element(kind)) for each in (x, self.operand(x.kind))))
        if x.kind == kind:
            return x
        kinds = (kind, x.kind)
        rounding *= width(kind) <= width(x.kind)
        modifiers = self.ftz("f32") * ("f32" in kinds) + self.maybe(".sat", 0.1) * ("bf16" not in kinds)
        return self.emit(f"cvt{rounding}{modifiers}.{kind}.{x.kind}", x)

    def condition(self, x, y):
        rng, kind = self.random, x.kind
        if kind in ("f32", "f64") and rng.random() < 0.15:
            test = rng.choice(["finite", "infinite", "number", "notanumber", "normal", "subnormal"])
            return self.emit(f"testp.{test}.{kind}", x)
        if rng.random() < 0.1:
            text = f"setp.lt.s{size(kind)} #, {x.name}, 0;"
            return self.write("pred", text, lambda x: x >> size(kind) - 1, x.bits)
        if kind.endswith("x2"):
            x, y = (self.half(each, rng.randrange(2)) for each in (x, y))
        return self.emit(f"setp.{rng.choice(TESTS)}{self.ftz(kind)}.{x.kind}", x, y)

    def selected(self, p, x, y):
        text = f"selp.b{size(x.kind)} #, {x.name}, {y.name}, {p.name};"
        if self.random.random() < 0.25:  # a branch, so that the rest of the chain is in another block
            move = f"mov.b{size(x.kind)} #"
            text = f"{move}, {x.name}; @{p.name} bra past_#; {move}, {y.name}; nanosleep.u32 0; past_#:"
        return self.write(x.kind, text, lambda p, x, y: x if p else y, p.rows, x.rows, y.rows)

    # Steps

    def arithmetic(self, kind):
        opcode = self.random.choice(["add", "sub", "mul", "fma"])
        operands = [self.register(kind), *(self.operand(kind) for _ in range(1 + (opcode == "fma")))]
        self.compute(opcode, *self.random.sample(operands, len(operands)))

    def sign(self, kind):
        if kind in ("f32", "f64") and self.random.random() < 0.3:
            return self.emit(f"copysign.{kind}", self.operand(kind), self.operand(kind))
        opcode = self.random.choice(["neg", "neg", "abs"])
        return self.emit(f"{opcode}{self.ftz(kind)}.{kind}", self.register(kind))

    def sign_bits(self, kind):
        rng, ones = self.random, (1 << size(kind)) - 1
        sign = self.encode(kind, -0.0)
        sign = rng.choice([sign] * 4 + [1 << size(kind) - 1, 1 << size(kind) // 2 - 1])
        name = rng.choice(["and", "or", "xor", "xor"])
        mask = self.constant(kind, sign ^ ones * (name == "and"))
        x = self.logic(name, kind, self.register(kind), mask)
        if rng.random() < 0.25:
            y = self.logic("and", kind, self.register(kind), self.constant(kind, sign))
            self.logic(rng.choice(["or", "xor"]), kind, x, y)

    def extreme(self, kind):
        modifiers = self.ftz(kind) + (self.maybe(".NaN", 0.1) + self.maybe(".xorsign.abs", 0.05))
        spelling = f"{self.random.choice(['min', 'max'])}{modifiers * (kind != 'f64')}.{kind}"
        self.emit(spelling, *self.random.sample([self.register(kind), self.operand(kind)], 2))

    def clamp(self, kind):
        rng, x = self.random, self.register(kind)
        limits = rng.choice([(0.0, 1.0), (0.0, 1.0), (-0.0, 1.0), (-1.0, 0.0), (-1.0, -0.0), (2.0, 4.0)])
        bounds = [self.constant(kind, self.encode(kind, each)) for each in limits]
        bounds = bounds if rng.random() < 0.7 else [self.operand(kind), self.operand(kind)]
        for opcode, bound in rng.sample(list(zip(("max", "min"), bounds, strict=True)), 2):
            x = self.emit(f"{opcode}{self.ftz(kind)}.{kind}", x, bound)

    def choose(self, kind):
        rng, compared = self.random, self.random.choice([kind, *self.kinds])
        x, y = self.register(compared), self.operand(compared)
        p = self.condition(x, y)
        if rng.random() < 0.3:
            q = self.condition(
                rng.choice([x, self.register(compared)]), rng.choice([y, self.operand(compared)])
            )
            name = rng.choice(list(LOGIC))
            p = self.write("pred", f"{name}.pred #, {p.name}, {q.name};", LOGIC[name], p.rows, q.rows)
        if compared != kind or rng.random() < 0.5:
            x, y = self.register(kind), self.operand(kind)
        arms = [self.emit(f"neg.{kind}", each) if rng.random() < 0.2 else each for each in (x, y)]
        self.selected(p, *rng.sample(arms, 2))

    def scale(self, kind):
        rng, x, sign = self.random, self.register(kind), self.random.choice([1, 1, -1])
        powers = (
            2.0 ** rng.choice([0, 1, -1, 2, rng.randint(-30, 30), rng.randint(-150, 128)]) for _ in "ab"
        )
        factor, other = (self.constant(kind, self.encode(kind, sign * each)) for each in powers)
        if rng.random() < 0.5:
            factor = self.selected(self.condition(self.register(kind), self.operand(kind)), factor, other)
        if kind in ("f32", "f64") and rng.random() < 0.2:
            return self.emit(f"div.rn{self.ftz(kind)}.{kind}", x, factor)
        return self.compute("mul", x, factor)

    def convert(self, kind):
        self.converted(self.register(self.random.choice(self.kinds)), kind)

    def whole(self, kind):
        """To an integer and back, or from some of a float's bits."""
        rng, kind = self.random, element(kind)
        x, rounding = self.register(kind), rng.choice(["rzi", "rzi", "rni", "rmi", "rpi"])
        ftz, integer = (
            self.ftz(kind) * (kind == "f32"),
            rng.choice("us") + rng.choice(["16", "32", "32", "64"]),
        )
        if rng.random() < 0.3:
            return self.emit(f"cvt.{rounding}{ftz}.{kind}.{kind}", x)
        if rng.random() < 0.5:
            x = self.emit(f"cvt.{rounding}{ftz}.{integer}.{kind}", x)
        else:
            integer = f"{integer[0]}{size(kind)}"
        if rng.random() < 0.5:
            amount, bits = rng.choice([8, 16, 24, width(integer) - 1, width(integer) - 8]), width(integer)
            text = f"shr.{integer} #, {x.name}, {amount};"
            x = self.write(integer, text, lambda x: (value(integer, x) >> amount) % (1 << bits), x.bits)
        if rng.random() < 0.4:
            x = self.logic(
                "and", integer, x, self.constant(integer, rng.choice([1, 0xFF, 0xFF, 0xFF00, 0xFFFF]))
            )
        source = integer if kind == "bf16" else rng.choice([integer, integer, f"{rng.choice('us')}8"])
        return self.emit(f"cvt.rn.{kind}.{source}", x._replace(rows=x.bits))

    def halves(self, kind):
        rng = self.random
        if size(kind) > 16 and not kind.endswith("x2"):  # a float's bits, taken apart and put together
            x, y, half = self.register(kind), self.operand(kind), size(kind) // 2
            move = f"mov.b{size(kind)}"
            text = f"{{.reg .b{half} l, h; {move} {{l, _}}, {x.name}; {move} {{_, h}}, {y.name};"
            order = rng.choice(["l, h", "l, h", "h, l"])

            def joined(x, y):
                low, high = x % (1 << half), y >> half
                return low | high << half if order == "l, h" else high | low << half

            return self.write(kind, f"{text} {move} #, {{{order}}};}}", joined, x.bits, y.bits)
        kind = element(kind)
        pieces = [
            self.half(self.register(f"{kind}x2"), rng.randrange(2))
            if rng.random() < 0.6
            else self.operand(kind)
            for _ in range(2)
        ]
        return self.pair(*(self.emit(f"neg.{kind}", x) if rng.random() < 0.2 else x for x in pieces))

    def fraction(self, kind):
        """What LLVM may take for v_fract."""
        kind = element(kind)
        x = self.register(kind)
        rest = self.compute("sub", x, self.emit(f"cvt.rmi.{kind}.{kind}", x))
        rest = self.emit(f"min{self.ftz(kind)}.{kind}", rest, self.constant(kind, self.encode(kind, 1.0) - 1))
        if self.random.random() < 0.5:
            self.selected(self.emit(f"setp.nan.{kind}", x, x), x, rest)

    def form(self):
        made = [each for each in self.registers if each.kind != "pred"]
        outputs = {"d": made[-1], "e": self.random.choice([made[-1], self.random.choice(made)])}
        moves = [f"mov.b{size(each.kind)} {name}, {each.name};" for name, each in outputs.items()]
        types = [f"{name}:{each.kind}" for name, each in outputs.items()]
        expected = [
            np.ma.array(np.array([x or 0 for x in each.rows], np.uint64), mask=[x is None for x in each.rows])
            for each in outputs.values()
        ]
        return Form(
            " ".join(self.lines + moves),
            " ".join([*types, "=", *(each.kind for each in self.inputs)]),
            [np.array(each.rows, np.uint64) for each in self.inputs],
            expected,
            literals="",
        )


def chains_case(first, immediates=0):
    chains = [Chain(seed) for seed in range(first, first + CHAINS_IN_A_CASE)]
    chains.sort(key=lambda chain: chain.flushing)  # so that some kernels have one mode, as real ones do
    return forms_case([chain.form() for chain in chains], immediates)


if __name__ == "__main__":
    soak(chains_case)
