"""Seeded random sketches that mix modes with every shape of control flow.

Few registers and few constants make one expression recur under several modes, which tempts LLVM to merge,
hoist and fold. Each program draws its own few modes and kinds of statement, so that many have no conflict.
"""

import random
import struct

_READ = {"f32": "x0 x0 x1 x2 x3 x3 x4 x5 y0 y1", "f64": "d0 d1 d2 d3 e0", "f16": "h0 h1 h2"}
_WRITTEN = {"f32": "x0 x1 x2", "f64": "d0 d1", "f16": "h0"}
_CONSTANTS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.1, 1 / 3, 1e-39, 2.0**-126)
_LOOP_COUNTERS = 3  # i0 to i2; i5 is fuel for backward jumps, and i6 and i7 are scratch


class _Body:
    def __init__(self, rng, style, callees, name):
        self.rng, self.style, self.callees, self.name = rng, style, callees, name
        self.lines, self.labels, self.loops, self.pending = [], [], [], []
        self.sequence(rng.randint(2, 5) if name[0] == "k" else rng.randint(1, 3), 0)
        self.lines += [f"{label}:" for label in self.pending]

    def add(self, *lines):
        self.lines += lines

    def label(self):
        self.labels.append(f"L{len(self.labels)}")
        return self.labels[-1]

    # Arithmetic

    def register(self, type):
        return self.rng.choice(_READ[type].split())

    def constant(self, type):
        value = self.rng.choice(_CONSTANTS)
        return (
            "0f" + struct.pack(">f", value).hex() if type == "f32" else "0d" + struct.pack(">d", value).hex()
        )

    def operands(self, type, count):
        constant = self.style.constants if type != "f16" else 0
        return ", ".join(
            self.constant(type) if self.rng.random() < constant else self.register(type) for _ in range(count)
        )

    def flush(self, *types):
        return self.rng.choice(self.style.flushes) if "f32" in types or types == ("f16",) else ""

    def rounding(self):
        return self.rng.choice(self.style.roundings)

    def basic(self, type, result):
        opcode = self.rng.choice(("add", "add", "sub", "mul", "mul", "fma"))
        modifiers = (".rn" if type == "f16" else self.rounding()) + self.flush(type)
        self.add(f"{opcode}{modifiers}.{type} {result}, {self.operands(type, 3 if opcode == 'fma' else 2)}")

    def unrounded(self, type, result):
        opcode = self.rng.choice(("min", "max", "neg", "abs"))
        self.add(f"{opcode}{self.flush(type)}.{type} {result}, {self.operands(type, 1 + (opcode[0] == 'm'))}")

    def convert(self, type, result):
        source = self.rng.choice([*_READ, "u32"])
        rounding = "" if source < type else self.rounding() + "i" * (source == type)
        flush = self.flush(type, source) if source != "u32" else ""
        value = self.rng.choice(("lane", "wave")) if source == "u32" else self.operands(source, 1)
        self.add(f"cvt{rounding}{flush}.{type}.{source} {result}, {value}")

    def narrowed(self, type, result):
        """Widen, compute and narrow, which LLVM would like to do in the narrow type."""
        wide, first, second = ("f32", "x1", "x2") if type == "f16" else ("f64", "d0", "d1")
        type, result = ("f32", "x0") if type == "f64" else (type, result)
        self.add(*(f"cvt.{wide}.{type} {each}, {self.register(type)}" for each in (first, second)))
        self.add(f"{self.rng.choice(('add', 'mul'))}{self.rounding()}.{wide} {first}, {first}, {second}")
        self.add(f"cvt{self.rounding()}{self.flush(type, wide)}.{type}.{wide} {result}, {first}")

    def long(self, type, result):
        """Operations that become many instructions."""
        if type == "f16" or self.rng.random() < 0.4:
            self.add(f"or.b32 i6, {self.rng.choice(('lane', 'wave'))}, 0x10000", "shr.u32 i6, i6, 13")
            self.add(f"{self.rng.choice(('div', 'rem'))}.u32 i6, sum, i6", "keep i6")
        else:
            self.add(f"div{self.rounding()}{self.flush(type)}.{type} {result}, {self.operands(type, 2)}")

    def disguised(self, type, result):
        """A constant that takes an optimiser to see."""
        bits = "0x" + self.constant("f32")[2:]
        if self.rng.random() < 0.5:
            self.add(
                "or.b32 i6, lane, 1", "and.b32 i6, i6, 1", f"add.u32 i6, i6, {bits}", "sub.u32 i6, i6, 1"
            )
            self.add(f"mov.b32 x{self.rng.randint(0, 2)}, i6")
        else:
            choice = f"{self.constant('f32')}, {self.operands('f32', 1)}, {self.condition('q')}"
            self.add(f"selp.f32 x{self.rng.randint(0, 2)}, {choice}")

    def memory(self, type, result):
        space = self.rng.choice(("local", "shared", "global"))
        self.add(f"st.{space}.f32 [{space}], {self.operands('f32', 1)}")
        self.basic(type, result)
        self.add(f"ld.{space}.f32 x{self.rng.randint(0, 2)}, [{space}]")

    def compute(self):
        type = self.rng.choice(self.style.types)
        result = self.rng.choice(_WRITTEN[type].split())
        self.rng.choice(self.style.computations)(self, type, result)
        if self.rng.random() < 0.6:
            self.add(f"keep {result}")

    # Control flow

    def condition(self, predicate="p"):
        rng = self.rng
        is_uniform = rng.random() < self.style.uniform
        if rng.random() < 0.15:
            pair = f"y0, {rng.choice(('y1', '0f00000000'))}" if is_uniform else self.operands("f32", 2)
            self.add(f"setp.{rng.choice(('lt', 'ge', 'eq'))}{self.flush('f32')}.f32 {predicate}, {pair}")
        elif not is_uniform and rng.random() < 0.1:
            self.add(f"setp.eq.u32 {predicate}, warp, 0")
        else:
            source = "wave" if is_uniform else "lane"
            if self.loops:
                self.add(f"shr.u32 i7, {source}, i{rng.randrange(len(self.loops))}")
                source = "i7"
            mask = sum({1 << rng.randrange(6) for _ in range(rng.randint(1, 2))})
            self.add(
                f"and.b32 i7, {source}, {mask}", f"setp.{rng.choice(('eq', 'ne'))}.u32 {predicate}, i7, 0"
            )
        return predicate

    def if_then(self, depth):
        end = self.label()
        self.add(f"@{self.condition()} bra {end}")
        self.sequence(self.rng.randint(1, 2), depth)
        self.add(f"{end}:")

    def if_else(self, depth):
        other, end = self.label(), self.label()
        for _ in range(self.rng.choice((1, 1, 2))):
            self.add(f"@{self.condition()} bra {other}")
        self.sequence(self.rng.randint(1, 2), depth)
        self.add(f"bra {end}", f"{other}:")
        self.sequence(self.rng.randint(1, 2), depth)
        self.add(f"{end}:")

    def switch(self, depth):
        *cases, end = (self.label() for _ in range(4))
        source = "wave" if self.rng.random() < self.style.uniform else "lane"
        self.add(f"and.b32 i7, {source}, 3", f"brx i7 {' '.join(cases)} {end}")
        for case in cases:
            self.add(f"{case}:")
            self.sequence(1, depth + 1)
            self.add(*[f"bra {end}"] * (self.rng.random() < 0.7))
        self.add(f"{end}:")

    def loop(self, depth):
        counter, top, end = f"i{len(self.loops)}", self.label(), self.label()
        source = "wave" if self.rng.random() < self.style.uniform else "lane"
        self.add(f"and.b32 {counter}, {source}, 1", f"add.u32 {counter}, {counter}, 2", f"{top}:")
        tests_first = self.rng.random() < 0.5
        self.add(*[f"setp.le.u32 p, {counter}, 0", f"@p bra {end}"] * tests_first)
        self.add(f"add.u32 {counter}, {counter}, 3", f"and.b32 {counter}, {counter}, 3")  # one less
        self.loops.append([end, top] if tests_first else [end])
        self.sequence(self.rng.randint(1, 3), depth)
        self.loops.pop()
        self.add(*([f"bra {top}"] if tests_first else [f"setp.gt.u32 p, {counter}, 0", f"@p bra {top}"]))
        self.add(f"{end}:")

    def leave(self, depth):
        """break, continue or return, at once or after one more operation."""
        jump = self.rng.choice(["ret", *(f"bra {label}" for labels in self.loops for label in labels * 2)])
        if self.rng.random() < 0.5:
            self.add(f"@{self.condition()} {jump}")
        else:
            self.add(f"@{self.condition()} bra {(skip := self.label())}")
            self.compute()
            self.add(jump, f"{skip}:")

    def goto(self, depth):
        """Out of and into anything, which makes loops with several entries. Fuel makes it end."""
        placed = [line[:-1] for line in self.lines if line.endswith(":")]
        if not placed or self.rng.random() < 0.6:
            self.pending.append(self.label())
        target = self.rng.choice(self.pending[-1:] + placed[-3:])
        skip = self.label()
        self.add(f"@{self.condition()} bra {skip}", "add.u32 i5, i5, 1", "setp.lt.u32 p, i5, 3")
        self.add(f"@p bra {target}", f"{skip}:")

    def call(self, depth):
        if not self.callees:
            return self.compute()
        callee, other = self.rng.choices(self.callees, k=2)
        if self.style.indirect and self.rng.random() < 0.5:
            self.condition()
            callee += f" {other}"
        if self.name[0] == "k":
            self.add(f"call {callee}")
        else:
            self.add("setp.lt.u32 q, depth, 3", f"@q call {callee}")

    def sequence(self, count, depth):
        for _ in range(count):
            if self.pending and self.rng.random() < 0.3:
                self.add(f"{self.pending.pop()}:")
            if len(self.lines) < 60 and depth < _LOOP_COUNTERS and self.rng.random() < 0.55 - 0.08 * depth:
                self.rng.choice(self.style.controls)(self, depth + 1)
            else:
                for _ in range(self.rng.choice((1, 1, 2, 3))):
                    self.compute()


class _Style:
    def __init__(self, rng):
        def some(choices, chance):
            return [each for each in choices if rng.random() < chance]

        self.roundings = rng.sample([".rn", ".rz", ".rm", ".rp"], rng.choice((1, 2, 2, 3, 4)))
        self.flushes = rng.choice(([""], [".ftz"], ["", ".ftz"], ["", ".ftz"]))
        self.types = rng.choice((["f32"], ["f32"], ["f32", "f32", "f64"], ["f64"], ["f32", "f16"], [*_READ]))
        self.constants = rng.choice((0, 0.1, 0.4))
        self.uniform = rng.choice((0, 0.5, 0.5, 0.9))
        self.indirect = rng.random() < 0.25
        b = _Body
        rarer = some([b.unrounded, b.convert, b.narrowed, b.long, b.disguised, b.memory], 0.3)
        self.computations = [b.basic] * 4 + rarer
        self.controls = [
            b.if_then,
            b.if_else,
            b.loop,
            *some([b.loop, b.leave, b.leave, b.goto, b.switch], 0.4),
        ]


def random_sketch(seed):
    """One kernel, or two that share their functions. Every name holds the seed."""
    rng = random.Random(seed)
    style = _Style(rng)
    functions = [f"f{seed}_{n}" for n in range(rng.choice((0, 0, 0, 0, 1, 2)))]
    style.controls += [_Body.call] * 2 * bool(functions)
    kernels = [f"k{seed}_{n}" for n in range(1 + (bool(functions) and rng.random() < 0.3))]
    sketch = {name: _Body(rng, style, functions, name).lines for name in kernels}
    recursive = rng.random() < 0.3
    for number, name in enumerate(functions):
        sketch[name] = _Body(rng, style, functions if recursive else functions[number + 1 :], name).lines
    return sketch
