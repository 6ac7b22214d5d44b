"""Programs of integer and bit arithmetic."""

import zlib

import numpy as np
from numpy import int32, uint32

from corpus.program import program
from tests.harness import Buffer, In, Launch, Out


@program(producers="nvcc clang")
def histogram(random):
    data = random.binomial(255, 0.4, 4000).astype(np.uint8)
    return Launch(
        [In(data), Buffer(np.zeros(256, int32), np.bincount(data, minlength=256)), int32(4000)], 2, 128
    )


@program()
def scan(random):
    values = random.integers(-1000, 1000, (2, 256), int32)
    return Launch([In(values), Out(values.cumsum(1), int32)], 2, 256)


@program(producers="nvcc clang")
def hash(random):
    x = keys = random.integers(0, 2**64, 256, np.uint64)
    for turn in range(23):
        x = (x ^ x >> 29) * 0x9E3779B97F4A7C15 + turn
        x = x << 23 | x >> 41
    return Launch([Buffer(keys, x), int32(23)], 2, 128)


@program()
def modular_power(random):
    bases, moduli = random.integers(2, 2**32, (2, 64), uint32)
    expected = uint32(
        [pow(int(base), 1003, int(modulus)) for base, modulus in zip(bases, moduli, strict=True)]
    )
    return Launch([In(bases), In(moduli), Out(expected), uint32(1003)], 1, 64)


@program()
def bitonic_sort(random):
    keys = random.integers(0, 2**32, (2, 128), uint32)
    return Launch([Buffer(keys, np.sort(keys))], 2, 128)


@program()
def crc32(random):
    messages = random.integers(0, 256, (128, 21), np.uint8)
    return Launch([In(messages), Out(uint32([zlib.crc32(each) for each in messages])), int32(21)], 2, 64)


@program(held_out=True)
def quantised_dot(random):
    weights = random.integers(0, 256, (34, 256, 4), np.uint8)
    activations = random.integers(-128, 128, (34, 2, 4), np.int8)
    expected = np.einsum("hkcb,khb->c", int32([weights & 15, weights >> 4]), activations)
    return Launch([In(weights), In(activations), Out(expected, int32), int32(34)], 2, 128)


@program()
def edit_distance(random):
    words, query = random.integers(97, 101, (64, 11), np.uint8), random.integers(97, 101, 11, np.uint8)
    table = np.add.outer(np.arange(12), np.arange(12))[:, :, None].repeat(64, 2)
    for i, j in np.ndindex(11, 11):
        changed = table[i, j] + (words[:, i] != query[j])
        table[i + 1, j + 1] = np.min([changed, table[i, j + 1] + 1, table[i + 1, j] + 1], 0)
    return Launch([In(words), In(query), Out(table[-1, -1], int32), int32(11)], 1, 64)


@program(held_out=True)
def resize(random):
    image = random.integers(0, 256, (11, 21, 3), np.uint8)
    (top, down), (left, right) = (divmod(150 * np.arange(size), 256) for size in (16, 32))
    rows = image[:, left] * (256 - right)[:, None] + image[:, left + 1] * right[:, None]
    larger = rows[top] * (256 - down)[:, None, None] + rows[top + 1] * down[:, None, None] >> 16
    return Launch([In(image), Out(larger, np.uint8), int32(21), int32(32), int32(150)], 4, 128)
