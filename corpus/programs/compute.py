"""Programs bound by floating-point arithmetic, some of it in directed rounding modes."""

import math
from fractions import Fraction

import numpy as np
from numpy import float32, float64, int32

from corpus.program import floats, program, wide
from tests.harness import Buffer, In, Launch, Out, Tolerance

CLOSE = Tolerance(2e-5, 2e-5)


@program(CLOSE, "nvcc clang")
def matmul(random):
    a, b = floats(random, 16, 64), floats(random, 64, 32)
    return Launch(
        [In(a), In(b), Out(np.matmul(*wide(a, b)), float32), int32(64), int32(32)], (2, 1), (16, 16)
    )


@program(CLOSE)
def blocked_matmul(random):
    a, b = floats(random, 2, 22, 64)
    return Launch([In(a), In(b), Out(np.matmul(*wide(a.T, b)), float32), int32(22)], 1, 64)


@program(CLOSE)
def nbody(random):
    bodies = abs(floats(random, 128, 4))
    offsets = bodies[None, :, :3].astype(float64) - bodies[:, None, :3]
    force = bodies[:, 3] * ((offsets**2).sum(2) + 0.25) ** -1.5
    pull = np.pad((offsets * force[:, :, None]).sum(1), [(0, 0), (0, 1)])
    return Launch([In(bodies), Out(pull, float32), int32(128), float32(0.25)], 2, 64)


@program(CLOSE, held_out=True)
def black_scholes(random):
    inputs = random.uniform(0.5, 4, (3, 512)).astype(float32)
    spot, strike, years = wide(*inputs)
    cdf = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)
    spread = 0.25 * np.sqrt(years)
    d = (np.log(spot / strike) + 0.03 * years) / spread + spread / 2
    price = spot * cdf(d) - strike * np.exp(-0.03 * years) * cdf(d - spread)
    return Launch([*map(In, inputs), Out(price, float32), float32(0.03), float32(0.25)], 4, 128)


@program(Tolerance(1e-6, 1e-6))
def gelu(random):
    values = 2 * floats(random, 1500)
    x = values.astype(float64)
    expected = x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return Launch([In(values), Out(expected, float32), int32(1500)], 2, 128)


@program(Tolerance(5e-6))
def density(random):
    points, samples = floats(random, 128), floats(random, 50)
    expected = np.exp(-1.5 * np.subtract.outer(*wide(points, samples)) ** 2).sum(1)
    return Launch([In(points), In(samples), Out(expected, float32), int32(50), float32(1.5)], 2, 64)


@program()
def sawtooth(random):
    times, periods = 300 * floats(random, 128), random.uniform(0.5, 40, 12).astype(float32)
    return Launch(
        [In(times), In(periods), Out(sum(np.fmod(times, each) for each in periods)), int32(12)], 2, 64
    )


@program()
def quantise(random):
    values = floats(random, 30, 128)
    values[0] = (np.arange(128) - 63.5) / 64  # ties, which roundf takes away from zero
    levels, error = [], float32(0)
    for row in values:
        wanted = row * 64 + error
        levels.append(
            np.clip(np.trunc(wanted + np.copysign(0.5, wanted, dtype=float64)), -127, 127).astype(float32)
        )
        error = wanted - levels[-1]
    return Launch([In(values), Out(np.array(levels), np.int8), int32(30), float32(64)], 2, 64)


def rounded_towards(limit, value):
    nearest = float(value)
    overshot = nearest > value if limit < 0 else nearest < value
    return Fraction(math.nextafter(nearest, limit) if overshot else nearest)


@program(native=False)
def interval(random):
    points, terms = random.uniform(0.1, 1.5, 64), random.standard_normal(26)

    def bound(x, limit):
        value = 0
        for term in map(Fraction, terms):
            value = rounded_towards(limit, rounded_towards(limit, value * Fraction(x)) + term)
        return float(value)

    bounds = np.array([[bound(x, -math.inf), bound(x, math.inf)] for x in points])
    return Launch([In(points), In(terms), Out(bounds), int32(26)], 1, 64)


@program(Tolerance(1e-12, 1e-13))
def pendulum(random):
    start = random.uniform(0.5, 2, (2, 128))
    place, velocity = start, 0
    for _ in range(20):
        velocity = velocity + 0.05 * ((1 / np.hypot(*place) - 1) * place - [[0], [0.5]])
        place = place + 0.05 * velocity
    return Launch([*map(Buffer, start, place), int32(20), float64(0.05)], 2, 64)


@program(Tolerance(absolute=5e-4))
def fft(random):
    signal = floats(random, 3, 512)
    spectrum = np.fft.fft(signal.astype(float64).view(np.complex128))
    return Launch([In(signal), Out(spectrum.view(float64), float32)], 3, 128)


@program(Tolerance(1e-12, 1e-12), held_out=True)
def springs(random):
    points, anchors = random.uniform(-2, 2, (128, 2)), random.uniform(-2, 2, (22, 2))
    dx, dy = anchors.T[:, None] - points.T[:, :, None]
    stretch = np.hypot(dx, dy) - 1
    energies, pulls = (stretch**2).sum(1), (stretch * dx / (stretch + 1)).sum(1)
    return Launch([In(points), In(anchors), Out(energies), Out(pulls), int32(22)], 2, 64)
