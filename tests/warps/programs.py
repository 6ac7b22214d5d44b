"""Seeded random kernels whose threads wait for each other. Each statement is PTX with its own reference.

`python -m tests.warps.programs FIRST COUNT` runs more of them than the test suite has time for.
"""

import itertools
import random
import sys
from typing import NamedTuple

import numpy as np

from tests.emulator import TARGETS
from tests.harness import Buffer, Case, Launch, Out, check
from tests.instructions.kernels import kernels
from tests.warps.reference import BARRIER, FULL, Meet, run_block

FLAGS = 8
THREAD, WARP, BLOCK = range(3)  # who is sure to run a statement together


class Statement(NamedTuple):
    text: str
    run: object  # a generator function of the thread


class Thread:
    def __init__(self, number, memory):
        self.t, self.memory, self.x, self.y = number, memory, number * 2654435761 & FULL, number


def sequence(statements):
    def run(thread):
        for statement in statements:
            yield from statement.run(thread)

    return Statement("\n".join(statement.text for statement in statements), run)


class Generator:
    def __init__(self, seed, threads):
        self.random, self.threads = random.Random(seed), threads
        self.names, self.flags = itertools.count(), iter(range(FLAGS))

    def mix(self):
        factor = self.random.randrange(1, 1 << 20, 2)

        def run(thread):
            thread.x, thread.y = (thread.x * factor + thread.y) & FULL, thread.x >> 7
            yield from ()

        return Statement(f"shr.u32 %r0, x, 7; mad.lo.u32 x, x, {factor}, y; mov.b32 y, %r0;", run)

    def number(self, level):
        """PTX that puts a number from 0 to 3 in %r0, the same in all of `level`; and its reference."""
        if level == BLOCK:
            value = self.random.randrange(4)
            return f"ld.param.u32 %r0, [zero]; add.u32 %r0, %r0, {value};", lambda thread: value
        if level == WARP:
            return "bfe.u32 %r0, t, 5, 2;", lambda thread: thread.t >> 5 & 3
        return "bfe.u32 %r0, x, 9, 2;", lambda thread: thread.x >> 9 & 3

    def choose(self, level, first, second):
        (text, number), n, bit = self.number(level), next(self.names), self.random.choice((1, 2))
        return Statement(
            f"{text} and.b32 %r0, %r0, {bit}; setp.eq.u32 %p0, %r0, 0; @%p0 bra else{n};\n{first.text}\n"
            f"bra end{n};\nelse{n}: {second.text}\nend{n}:",
            lambda thread: (first if number(thread) & bit else second).run(thread),
        )

    def loop(self, level, body):
        (text, number), n = self.number(level), next(self.names)

        def run(thread):
            for _ in range(max(number(thread), 1)):
                yield from body.run(thread)

        return Statement(
            f".reg .b32 i{n}; {text} mov.b32 i{n}, %r0;\nloop{n}: {body.text}\n"
            f"sub.s32 i{n}, i{n}, 1; setp.gt.s32 %p0, i{n}, 0; @%p0 bra loop{n};",
            run,
        )

    def collective(self, opcode, tiles=False):
        amount = self.random.randrange(8)
        mask = "tile" if tiles else "-1"
        operands = {"shfl": f"y, x, {amount}, 31, ", "bar.": ""}.get(opcode[:4], "y, x, ")

        def run(thread):
            result = yield Meet(opcode, 0xFF << (thread.t & 24) if tiles else FULL, (thread.x, amount, 31))
            thread.y = result if operands else thread.y

        return sequence([Statement(f"{opcode} {operands}{mask};", run), self.mix()])

    def barrier(self, opcode):
        """Each thread reads what another wrote."""
        step = self.random.randrange(self.threads)

        def run(thread):
            thread.memory["cell", thread.t] = thread.x
            yield BARRIER
            thread.y = thread.memory["cell", (thread.t + step) % self.threads]
            yield BARRIER

        return Statement(
            f"mov.u32 %r1, cells; mad.lo.u32 %r0, t, 4, %r1; st.shared.u32 [%r0], x; {opcode};\n"
            f"add.u32 %r0, t, {step}; rem.u32 %r0, %r0, {self.threads}; mad.lo.u32 %r0, %r0, 4, %r1;"
            f" ld.shared.u32 y, [%r0]; {opcode};",
            run,
        )

    def locked(self):
        n, turn = next(self.names), self.random.randrange(8)

        def run(thread):
            thread.memory["total"] += thread.x * (thread.t % 8 == turn)
            yield

        return Statement(
            f"and.b32 %r0, t, 7; setp.ne.u32 %p0, %r0, {turn}; @%p0 bra free{n};\n"
            f"lock{n}: atom.acquire.global.cas.b32 %r0, [total+4], 0, 1; setp.ne.u32 %p0, %r0, 0;"
            f"@%p0 bra lock{n};\n"
            "ld.global.u32 %r0, [total]; add.u32 %r0, %r0, x; st.global.u32 [total], %r0;"
            f" st.release.gpu.global.u32 [total+4], 0;\nfree{n}:",
            run,
        )

    def handover(self):
        """One thread sets a flag, in one arm or after the branch, and all the others wait for it."""
        flag, n, setter = next(self.flags, None), next(self.names), self.random.randrange(self.threads)
        if flag is None:
            return self.mix()

        def run(thread):
            if thread.t == setter:
                thread.memory["flag", flag] = thread.x | 1
            while ("flag", flag) not in thread.memory:
                yield
            thread.y = thread.memory["flag", flag]

        place = f"[flags+{4 * flag}]"
        wait = f"wait{n}: ld.volatile.global.u32 y, {place}; setp.eq.u32 %p0, y, 0; @%p0 bra wait{n};"
        join = self.random.choice(["", f"bra end{n};"])
        return Statement(
            f"setp.eq.u32 %p1, t, {setter}; @%p1 bra set{n};\n{wait} {join}\n"
            f"set{n}: @%p1 or.b32 y, x, 1; @%p1 st.volatile.global.u32 {place}, y;\nend{n}:",
            run,
        )

    def statement(self, level, depth, in_loop):
        choice, narrower = self.random.randrange(9), self.random.randint(THREAD, level)
        opcode = self.random.choice(["shfl.sync.bfly.b32", "redux.sync.add.u32", "bar.warp.sync"])
        if choice == 0 and depth:
            return self.choose(narrower, *(self.body(narrower, depth - 1, in_loop) for _ in "ab"))
        if choice == 1 and depth:
            return self.loop(narrower, self.body(narrower, depth - 1, True))
        if choice == 2 and level >= WARP:
            return self.collective(opcode, self.random.random() < 0.3)
        if choice == 3 and level >= WARP:  # the members are in different arms
            tiles = self.random.random() < 0.3
            return self.choose(THREAD, *(self.around(self.collective(opcode, tiles), depth) for _ in "ab"))
        if choice == 4 and level == BLOCK:
            opcode = self.random.choice(["bar.sync 0", "barrier.sync 1", f"barrier.sync 2, {self.threads}"])
            narrower = max(narrower, WARP) if opcode.startswith("bar.") else narrower
            return self.choose(narrower, *(self.around(self.barrier(opcode), depth) for _ in "ab"))
        if choice == 5 and level == BLOCK and not in_loop:
            return self.handover()
        return self.locked() if choice == 6 else self.mix()

    def around(self, statement, depth):
        return sequence([self.statement(THREAD, max(depth - 1, 0), True), statement])

    def body(self, level, depth, in_loop):
        count = self.random.randint(1, 2 + depth)
        return sequence([self.statement(level, depth, in_loop) for _ in range(count)])


def _thread(program, number, memory):
    yield from program.run(thread := Thread(number, memory))
    return thread.x ^ thread.y


def random_case(first, count, **options):
    bodies, launches = {}, []
    for seed in range(first, first + count):
        threads = (64, 96)[seed % 2]
        program, memory = Generator(seed, threads).body(BLOCK, 3, False), {"total": 0}
        results = run_block([_thread(program, number, memory) for number in range(threads)])
        body = f""".reg .b32 x, y, tile; .shared .b32 cells[{threads}]; mul.lo.u32 x, t, 2654435761;
            mov.b32 y, t;
            and.b32 tile, t, 24; shl.b32 tile, 255, tile;\n{program.text}
            xor.b32 x, x, y; mad.wide.u32 out, t, 4, out; st.global.u32 [out], x;"""
        bodies[f"k{seed}"] = body
        total = Buffer(np.zeros(2, "u4"), np.array([memory["total"] & FULL, 0], "u4"))
        args = [Out(np.array(results, "u4")), total, Buffer(np.zeros(FLAGS, "u4")), np.uint32(0)]
        launches.append(Launch(args, block=threads, kernel=f"k{seed}"))
    return Case(kernels(bodies, "out, total, flags, .param .u32 zero"), launches, options=options)


if __name__ == "__main__":
    start, number = map(int, sys.argv[1:])
    for seed, arch in zip(range(start, start + number), itertools.cycle(TARGETS)):
        print(f"seed {seed} on {arch}", flush=True)
        check(random_case(seed, 1, opt_level=0 if seed % 7 == 0 else 3), arch, seed)
