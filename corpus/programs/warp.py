"""Programs that lean on shuffles and votes."""

import numpy as np
from numpy import float32, float64, int32

from corpus.program import floats, program
from tests.harness import Buffer, In, Launch, Out, Tolerance


@program(Tolerance(1e-5))
def reduction(random):
    values = abs(floats(random, 5000))
    return Launch(
        [In(values), Buffer(float32([0]), values.sum(dtype=float64, keepdims=True)), int32(5000)], 3, 192
    )


def softmax_of(rows):
    powers = np.exp(rows.astype(float64))
    return powers / powers.sum(1, keepdims=True)


@program(Tolerance(1e-5))
def softmax(random):
    rows = 3 * floats(random, 8, 300)
    return Launch([In(rows), Out(softmax_of(rows), float32), int32(300)], 2, 128)


@program(Tolerance(1e-5, 1e-5))
def layer_norm(random):
    rows, (gain, bias) = floats(random, 8, 300), floats(random, 2, 300)
    x = rows.astype(float64)
    expected = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + bias
    return Launch([In(rows), In(gain), In(bias), Out(expected, float32), int32(300)], 2, 128)


@program()
def warp_scan(random):
    values = random.integers(-1000, 1000, (3, 256), int32)
    return Launch([In(values), Out(values.cumsum(1), int32)], 3, 256)


@program()
def compact(random):
    rows = random.integers(-50, 50, (8, 320), int32)
    kept = np.zeros_like(rows)
    for row, front in zip(rows, kept, strict=True):
        front[: (row > 0).sum()] = row[row > 0]
    return Launch(
        [In(rows), Buffer(np.zeros_like(rows), kept), Out((rows > 0).sum(1), int32), int32(320)], 2, 128
    )


@program(held_out=True)
def argmax(random):
    rows = floats(random, 12, 330)
    return Launch([In(rows), Out(rows.argmax(1), int32), int32(330)], 3, 128)


@program(held_out=True)
def run_sums(random):
    keys, values = np.sort(random.integers(0, 40, 512, int32)), random.integers(-1000, 1000, 512, int32)
    sums = np.bincount(keys, values, 40).astype(int32)
    return Launch([In(keys), In(values), Buffer(np.zeros_like(sums), sums)], 4, 128)
