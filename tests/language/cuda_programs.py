"""Seeded random programs in the C++ that CUDA and the host share: integers, structs, pointers, loops, calls.

No operation in them is undefined. `python -m tests.language.cuda_programs FIRST COUNT` runs many.
A difference on every target may be nvcc's: 13.0 gives wrong PTX for seed 303 at -O3.
"""

import ctypes
import itertools
import random
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.emulator import TARGETS
from tests.harness import Case, In, Launch, Out, check, nvcc
from tests.tools import run

THREADS = 40
TYPES = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
PRELUDE = """#include <stdint.h>
#ifndef __CUDACC__
#define __device__
#define __noinline__
#endif
struct Record { int8_t tag; uint16_t counts[3]; int64_t total; uint32_t bits : 11; int32_t more : 13;
uint32_t *link; };
template <class T> __device__ T quotient(T x, T y) { return y == 0 || y == T(-1) ? x : x / y; }
template <class T> __device__ T remainder_of(T x, T y) { return y == 0 || y == T(-1) ? y : x % y; }
"""


class Generator:
    def __init__(self, seed):
        self.random, self.seed, self.functions, self.numbers = (
            random.Random(seed),
            seed,
            [],
            itertools.count(),
        )

    def place(self, depth):
        index = self.expression(depth - 1) if depth > 0 else self.random.choice("abcd")
        record = self.random.choice(["r.", "p->"])
        return self.random.choice(
            [
                *"abcd" * 2,
                *(
                    record + field
                    for field in ("tag", "total", "bits", "more", f"counts[(uint8_t){index} % 3]")
                ),
                f"table[{index} & 7]",
                "(*r.link)",
            ]
        )

    def expression(self, depth):
        choose = self.random.choice
        if depth <= 0 or self.random.random() < 0.15:
            number = choose(
                [0, 1, 3, 7, 10, 31, 255, 1 << 31, self.random.getrandbits(choose([5, 16, 32, 63]))]
            )
            return self.place(depth) if self.random.random() < 0.75 else f"{number}ull"
        type, wrapping = choose(TYPES), choose(["uint32_t", "uint32_t", "uint64_t"])
        x, y = self.expression(depth - 1), self.expression(depth - 1)
        return choose(
            [
                *[f"({type})(({wrapping}){x} {choose('++-*&|^')} ({wrapping}){y})"] * 4,
                f"({type})(({wrapping}){x} << ({y} & 31))",
                f"(({type}){x} >> ({y} & {63 if '64' in type else 31}))",
                f"{choose(['quotient', 'remainder_of'])}<{type}>({x}, {y})",
                f"(({type}){x} {choose(['<', '<=', '==', '!=', '>'])} ({type}){y})",
                f"(({type}){x} < ({type}){y} ? ({type}){x} : ({type}){self.expression(depth - 1)})",
                f"({x} {choose(['&&', '||'])} {y})",
            ]
        )

    def condition(self):
        return f"({self.expression(2)} {self.random.choice(['& 1', '& 6', '% 3', '> 99'])})"

    def statement(self, depth, in_loop):
        kind, i = self.random.randrange(12), f"i{next(self.numbers)}"
        if kind == 0 and depth:
            return f"if {self.condition()} {self.block(depth, in_loop)} else {self.block(depth, in_loop)}"
        if kind in (1, 2) and depth:
            head = f"for (int {i} = {self.expression(1)} & 3; {i} < 5; {i}++)"
            return f"{head} {{ c = 1ull * c + {i}; {self.block(depth, True)} }}"
        if kind == 3 and depth:
            cases = (
                f"case {n}: {self.block(depth, in_loop)} {self.random.choice(['', 'break;'])}"
                for n in range(3)
            )
            return f"switch ({self.expression(1)} & 3) {{ {' '.join(cases)} }}"
        if kind == 4:
            jump = self.random.choice(["break", "continue"] if in_loop else ["goto end"])
            return f"if {self.condition()} {jump};"
        if kind == 5:
            return f"r.link = table + ({self.expression(1)} & 7); p = {self.condition()} ? &r : shared;"
        if kind == 6 and self.functions:
            first, second = self.random.choices(self.functions, k=2)
            callee = self.random.choice([first, f"({self.condition()} ? {first} : {second})"])
            return f"{{ Record got = {callee}(r, p, {self.expression(2)}); got.link = r.link; r = got; }}"
        return f"{{ uint64_t value = {self.expression(3)}; {self.place(1)} = value; }}"

    def block(self, depth, in_loop):
        count = self.random.randint(1, 2 * depth)
        return "{ " + "\n".join(self.statement(depth - 1, in_loop) for _ in range(count)) + " }"

    def function(self, depth):
        name, types = f"f{self.seed}_{len(self.functions)}", self.random.choices(TYPES, k=4)
        variables = "".join(
            f"{type} {each} = x >> {5 * n};" for n, (type, each) in enumerate(zip(types, "abcd", strict=True))
        )
        text = f"""static __device__ {self.random.choice(["", "__noinline__"])}
            Record {name}(Record r, Record *shared, uint64_t x) {{
            uint32_t table[8] = {{1, (uint32_t)x, 3, 4, (uint32_t)(x >> 9), 6, 7, 8}}; {variables}
            Record *p = shared; r.link = table; uint32_t *kept = shared->link;
            {self.block(depth, False)} {self.block(depth, False)}
            end: for (int i = 0; i < 8; i++) r.total = r.total * 3ull + table[i];
            r.total ^= 1ull * a + 3ull * b + 5ull * c + 7ull * d; shared->link = kept;
            return r; }}\n"""
        self.functions.append(name)
        return text

    def program(self):
        return (
            "".join(self.function(depth) for depth in (1, 2, 3))
            + f"""
            static __device__ uint64_t run{self.seed}(uint64_t x) {{
              Record first = {{(int8_t)x, {{1, 2, (uint16_t)x}}, (int64_t)x, 5, -5, 0}}, second = first;
              first = {self.functions[-1]}(first, &second, x);
              return first.total + 3ull * second.total + first.tag + second.counts[1]
                + first.more + second.bits; }}
            #ifdef __CUDACC__
            extern "C" __global__ void k{self.seed}(uint64_t *x, uint64_t *y) {{
              y[threadIdx.x] = run{self.seed}(x[threadIdx.x]); }}
            #else
            extern "C" uint64_t k{self.seed}(uint64_t x) {{ return run{self.seed}(x); }}
            #endif\n"""
        )


def random_case(seeds, flag):
    source = PRELUDE + "".join(Generator(seed).program() for seed in seeds)
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "host.so")
        run(["g++", "-w", "-shared", "-fPIC", "-x", "c++", "-", "-o", library], input=source)
        host = ctypes.CDLL(str(library))
    launches = []
    for seed in seeds:
        x, reference = np.random.default_rng(seed).integers(0, 1 << 64, THREADS, np.uint64), host[f"k{seed}"]
        reference.restype, reference.argtypes = ctypes.c_uint64, [ctypes.c_uint64]
        launches.append(
            Launch(
                [In(x), Out(np.array([*map(reference, x.tolist())], "u8"))], block=THREADS, kernel=f"k{seed}"
            )
        )
    return Case(nvcc(source, flag, "-w"), launches)


if __name__ == "__main__":
    (first, count), status = map(int, sys.argv[1:]), 0
    settings = zip(itertools.cycle(TARGETS), itertools.cycle(["-O3", "-O3", "-G"]))
    for start, (arch, flag) in zip(range(first, first + count, 4), settings, strict=False):
        print(f"seeds from {start} on {arch} with {flag}", flush=True)
        try:
            check(random_case(range(start, start + 4), flag), arch)
        except AssertionError as difference:
            print(difference)
            status = 1
    sys.exit(status)
