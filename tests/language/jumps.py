"""Random webs of jumps, whose blocks copy values and predicates, for the faults of LLVM's structuriser.

python -m tests.language.jumps FIRST COUNT    runs that many, on each target in turn
"""

import random

import numpy as np

from tests.harness import Buffer, Case, In, Launch, Out
from tests.instructions.chains import CHAINS_IN_A_CASE, soak
from tests.instructions.kernels import kernels

THREADS, SIGN = 64, 1 << 31
PARAMETERS = "in, out, scratch, .param .u32 first, .param .u32 second, .param .u32 choices"
START = """.reg .b32 x, y, z, a, b, lanes, rounds, u, v, wave; .reg .b64 pair;
    ld.param.u32 u, [first]; ld.param.u32 v, [second]; ld.param.u32 wave, [choices];
    mad.wide.u32 in, t, 32, in; mad.wide.u32 out, t, 16, out; ld.global.v4.u32 {x, y, z, lanes}, [in];
    ld.global.u32 a, [in+16]; ld.global.u32 b, [in+20]; ld.global.u64 pair, [in+24];
    .reg .pred flag; setp.lt.u32 flag, x, y; and.b32 rounds, t, 7;"""
FINISH = "selp.b32 %r0, -1, NUMBER, flag; st.global.v4.u32 [out], {x, y, z, %r0}; ret;"
STEPS = {
    "mov.b32 D, S;": lambda s, values: s,
    "neg.f32 D, S;": lambda s, values: s ^ SIGN,
    "abs.f32 D, S;": lambda s, values: s & ~SIGN,
    "cvt.u32.u64 D, pair;": lambda s, values: values["low"],
    "mov.b64 {_, D}, pair;": lambda s, values: values["high"],
    "ld.global.u32 D, [in+16];": lambda s, values: values["a"],
    "mov.b32 D, 64;": lambda s, values: 64,
    "xor.b32 D, S, 0x1234;": lambda s, values: s ^ 0x1234,
    "selp.b32 D, S, u, flag;": lambda s, values: s if values["flag"] else values["u"],
}
FLAG_STEPS = {
    "not.pred flag, flag;": lambda s, values: not values["flag"],
    "setp.lt.u32 flag, S, a;": lambda s, values: s < values["a"],
}


def copies(rng):
    """Some steps. Each is PTX, and a function that does the same to a thread's values."""

    def step(text, d, s):
        name, compute = (d, STEPS[text]) if text in STEPS else ("flag", FLAG_STEPS[text])
        text = text.replace("D", d).replace("S", s)
        return text, lambda values: values.update({name: compute(values[s], values)})

    return [
        step(rng.choice([*STEPS, *FLAG_STEPS]), rng.choice("xxyz"), rng.choice("xyzabuv"))
        for _ in range(rng.randrange(3))
    ]


def random_block(rng, number, count, steps):
    """Its steps, its test (a register and a bit, or None), and where it jumps. None is a return."""
    ahead = [*range(number + 1, min(number + 5, count))]
    if not ahead or (number and rng.random() < 0.1):
        return steps, None, [None]
    if number and rng.random() < 0.2:
        return steps, ("rounds", 0), [rng.randint(max(number - 3, 1), number), rng.choice(ahead)]
    if len(ahead) == 1 or (number and rng.random() < 0.45):
        return steps, None, [rng.choice(ahead)]
    return steps, (rng.choice(["lanes", "lanes", "wave", "flag"]), 1 << number), rng.sample(ahead, 2)


def block_text(rng, number, steps, test, targets):
    text = f"B{number}: " + " ".join(text for text, _ in steps)
    text += " nanosleep.u32 0;" * (rng.random() < 0.5)  # which keeps a branch from becoming a select
    if test and test[0] == "rounds":
        text += f" sub.s32 rounds, rounds, 1; setp.gt.s32 %p0, rounds, 0; @%p0 bra B{targets[0]};"
    elif test and test[0] == "flag":
        text += f" @flag bra B{targets[0]};"
    elif test:
        text += f" and.b32 %r0, {test[0]}, {test[1]}; setp.ne.u32 %p0, %r0, 0; @%p0 bra B{targets[0]};"
    return text + (f" bra B{targets[-1]};" if targets[-1] else FINISH.replace("NUMBER", str(number)))


def run_thread(blocks, thread, values):
    number, rounds, values["flag"] = 0, thread % 8, values["x"] < values["y"]
    while True:
        steps, test, targets = blocks[number]
        for _, run in steps:
            run(values)
        if targets == [None]:
            return values["x"], values["y"], values["z"], 0xFFFFFFFF if values["flag"] else number
        if test and test[0] == "rounds":
            rounds -= 1
            number = targets[0 if rounds > 0 else 1]
        elif test and test[0] == "flag":
            number = targets[0 if values["flag"] else 1]
        else:
            number = targets[0 if test and values[test[0]] & test[1] else -1]


def jumps_case(first, unoptimised=False, count=CHAINS_IN_A_CASE, steps=copies, start=""):
    """`steps` makes those of one block, and `start` is PTX for before the first."""
    bodies, launches = {}, []
    for seed in range(first, first + count):
        rng = random.Random(seed)
        size = rng.randint(5, 12)
        blocks = [random_block(rng, number, size, steps(rng)) for number in range(size)]
        bodies[f"k{seed}"] = (
            START + start + "\n".join(block_text(rng, n, *block) for n, block in enumerate(blocks))
        )

        def normal(rng=rng):  # as floats, neither NaNs nor denormals
            return rng.getrandbits(32) & ~(1 << 30) | 1 << 29

        rows = [[normal() for _ in range(8)] for _ in range(THREADS)]
        common = {"u": normal(), "v": normal(), "wave": normal()}
        names = ("x", "y", "z", "lanes", "a", "b", "low", "high")
        expected = [
            run_thread(blocks, thread, common | dict(zip(names, row, strict=True)))
            for thread, row in enumerate(rows)
        ]
        arguments = [In(np.uint32(rows)), Out(np.uint32(expected)), Buffer(np.zeros((THREADS, 8), np.uint32))]
        arguments += map(np.uint32, common.values())
        launches.append(Launch(arguments, block=THREADS, kernel=f"k{seed}"))
    return Case(kernels(bodies, PARAMETERS), launches, options={"opt_level": 0 if unoptimised else 3})


if __name__ == "__main__":
    soak(jumps_case)
