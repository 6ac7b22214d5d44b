"""Programs that do little but move memory."""

import numpy as np
from numpy import float32, float64, int32

from corpus.program import floats, program, wide
from tests.harness import Buffer, In, Launch, Out, Tolerance

CLOSE = Tolerance(1e-6, 2e-6)


@program(CLOSE, "nvcc clang")
def saxpy(random):
    x, y = floats(random, 2, 2000)
    return Launch([int32(2000), float32(2.5), In(x), Buffer(y, 2.5 * x.astype(float64) + y)], 8, 256)


@program()
def vector_add(random):
    a, b = floats(random, 2, 1500, 4)
    return Launch([In(a), In(b), Out(a + b), int32(1500)], 2, 128)


@program(producers="nvcc clang")
def transpose(random):
    matrix = floats(random, 40, 60)
    return Launch([In(matrix), Out(matrix.T), int32(40), int32(60)], (2, 2), (32, 8))


@program(CLOSE)
def stencil(random):
    heat = floats(random, 30, 45)
    after = heat.astype(float64)
    after[1:-1, 1:-1] += 0.125 * (
        after[:-2, 1:-1] + after[2:, 1:-1] + after[1:-1, :-2] + after[1:-1, 2:] - 4 * after[1:-1, 1:-1]
    )
    return Launch([In(heat), Out(after, float32), int32(45), int32(30), float32(0.125)], (3, 4), (16, 8))


@program(held_out=True)
def embedding(random):
    table, tokens = floats(random, 20, 600).astype(np.float16), random.integers(0, 20, 6, int32)
    return Launch([In(table), In(tokens), Out(table[tokens], float32), np.uint64(600)], 6, 128)


@program()
def half_scale(random):
    x, (scale, shift) = floats(random, 25, 80).astype(np.float16), floats(random, 2, 80).astype(np.float16)
    expected = x.astype(float64) * scale + shift
    return Launch([In(x), In(scale), In(shift), Out(expected, np.float16), int32(40), int32(1000)], 4, 256)


@program(held_out=True)
def particles(random):
    # Eighths, so that the arithmetic is exact whether or not it is fused.
    position, velocity = (random.integers(-40, 40, (2, 500, 3)) / 8 + 1 / 64).astype(float32)
    bounces, gravity = random.integers(0, 9, (500, 1), int32), float32([0.5, 0, -8])
    before = np.hstack([position.view(int32), velocity.view(int32), bounces])
    velocity = velocity + gravity / 4
    position = position + velocity / 4
    below = position[:, 2] < 0
    position[below, 2] *= -1
    velocity[below, 2] *= -1
    after = np.hstack([position.view(int32), velocity.view(int32), bounces + below[:, None]])
    return Launch(
        [Buffer(before, after), gravity.tobytes() + float32(0.25).tobytes() + int32(500).tobytes()], 4, 128
    )


@program(Tolerance(1e-6, 1e-5))
def convolution(random):
    signal, taps = floats(random, 1024 + 8), floats(random, 9)
    expected = np.correlate(*wide(signal, taps))
    return Launch([In(signal), Out(expected, float32)], 8, 128, shared=4 * (128 + 8)), {"taps": In(taps)}


@program(CLOSE, held_out=True)
def adam(random):
    (weights, gradients, means), squares = floats(random, 3, 1500), 1 + abs(floats(random, 1500))
    mean, square = 0.9 * means + 0.1 * gradients, 0.999 * squares + 0.001 * gradients**2
    after = weights - 0.01 * mean / (np.sqrt(square) + 1e-8)
    buffers = [Buffer(weights, after), In(gradients), Buffer(means, mean), Buffer(squares, square)]
    return Launch([*buffers, float32(0.01), int32(1500)], 2, 128)
