"""Programs whose threads take different paths."""

import numpy as np
from numpy import float32, float64, int32, uint32

from corpus.program import floats, program, wide
from tests.harness import Buffer, In, Launch, Out, Tolerance


@program(producers="nvcc clang")
def mandelbrot(random):
    c = -1.93 + 0.04 * np.arange(64) + 1j * (0.51 + 0.04 * np.arange(4))[:, None]
    z, counts = np.zeros_like(c), np.zeros(c.shape, int32)
    for _ in range(30):
        inside = abs(z) < 2
        z = np.where(inside, z * z + c, z)
        counts += inside
    return Launch([Out(counts), float64(-1.93), float64(0.51), float64(0.04), int32(30)], 4, 64)


@program()
def collatz(random):
    starts = random.integers(1, 300, 64, uint32)
    n, steps = starts.astype(np.int64), np.zeros(64, int32)
    while (running := n != 1).any():
        n = np.where(running, np.where(n % 2, 3 * n + 1, n // 2), 1)
        steps += running
    return Launch([In(starts), Out(steps)], 1, 64)


@program(held_out=True)
def binary_search(random):
    ordered, keys = (
        np.sort(random.choice(3000, 1000, replace=False)).astype(int32),
        random.integers(0, 3000, 384, int32),
    )
    places = np.where(np.isin(keys, ordered), np.searchsorted(ordered, keys), -1)
    return Launch([In(ordered), In(keys), Out(places, int32), int32(1000)], 3, 128)


def sparse_rows(random, count):
    """A random square sparse matrix: where each row starts, and the row and column of each entry."""
    sizes = random.integers(0, 20, count)
    rows = np.repeat(np.arange(count), sizes)
    return int32([0, *sizes.cumsum()]), rows, random.integers(0, count, len(rows), int32)


@program(Tolerance(1e-5, 1e-5))
def spmv(random):
    starts, rows, columns = sparse_rows(random, 350)
    values, x = floats(random, len(rows)), floats(random, 350)
    y = np.bincount(rows, values.astype(float64) * x[columns], 350)
    return Launch([In(starts), In(columns), In(values), In(x), Out(y, float32), int32(350)], 3, 128)


@program()
def relax(random):
    starts, origins, targets = sparse_rows(random, 256)
    lengths = random.integers(1, 50, len(targets), int32)
    before = np.where(random.random(256) < 0.5, random.integers(0, 100, 256), 2**31 - 1)
    after = before.copy()
    np.minimum.at(after, targets, before[origins] + lengths)
    return Launch(
        [In(starts), In(targets), In(lengths), In(int32(before)), Buffer(int32(before), after)], 2, 128
    )


def interpret(a, code):
    b, instructions = 1, iter(code)
    for instruction in instructions:
        operand, opcode = divmod(instruction, 8)
        if opcode == 5 and a & 1:
            next(instructions, None)
        if opcode == 6 and operand == 0:
            break
        a = {0: a + operand, 1: a * (b | 1), 3: a // (operand + 1) + b, 7: a - b}.get(opcode, a) % 2**32
        b = {2: b ^ a >> operand, 4: b + (a << operand)}.get(opcode, b) % 2**32
    return a ^ b


@program(producers="nvcc clang")
def interpreter(random):
    code = random.integers(0, 256, (64, 24), np.uint8)
    return Launch(
        [In(code), Out(uint32([interpret(*each) for each in enumerate(code.tolist())])), int32(24)], 1, 64
    )


@program(Tolerance(1e-3), held_out=True)
def ray_cast(random):
    rays, spheres = floats(random, 128, 4), floats(random, 30, 4)
    rays /= np.linalg.norm(rays[:, :3], axis=1, keepdims=True)
    spheres *= 5 / np.linalg.norm(spheres[:, :3], axis=1, keepdims=True)
    spheres[:, 3] = random.uniform(0.5, 2, 30)
    directions, centres, radii = wide(rays[:, :3], spheres[:, :3], spheres[:, 3])
    along = directions @ centres.T
    inside = radii**2 - (centres**2).sum(1) + along**2
    distances = np.where((along >= 0) & (inside > 0), along - np.sqrt(abs(inside)), 100)
    return Launch([In(rays), In(spheres), Out(distances.min(1), float32), int32(30)], 2, 64)


@program(held_out=True)
def hash_lookup(random):
    table, keys = np.zeros(401, uint32), random.choice(np.arange(1, 10**6, dtype=uint32), 384, replace=False)
    slots = np.full(384, -1, int32)
    for index, key in enumerate(keys[:280].tolist()):
        slot = key * 2654435761 % 2**32 % 401
        while table[slot]:
            slot = (slot + 1) % 401
        table[slot], slots[index] = key, slot
    return Launch([In(table), In(keys), Out(slots), uint32(401)], 3, 128)
