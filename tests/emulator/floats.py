"""IEEE arithmetic on lanes under each of MODE's roundings, always rounded once.

f16 and f32 work in f64, rounded to odd so that the final rounding sees the exact result's side of every
boundary. f64 has no wider type, so its directed roundings use Python's integers, a lane at a time.
"""

import ctypes
import ctypes.util
import math
import sys

import numpy as np

from .operands import bits_of

NEAREST, UP, DOWN, ZERO = range(4)
KEEP_INPUTS, KEEP_OUTPUTS = 1, 2  # the bits of a denormal field

_TINY = {dtype: np.finfo(dtype).tiny for dtype in (np.float16, np.float32, np.float64)}

_libm_fma = ctypes.CDLL("libm.so.6" if sys.platform == "linux" else ctypes.util.find_library("m")).fma
_libm_fma.restype = ctypes.c_double
_libm_fma.argtypes = [ctypes.c_double] * 3


def rounding_of(mode, dtype):
    return mode & 3 if dtype == np.float32 else mode >> 2 & 3


def denormal_shift(dtype):
    """Where in MODE the type's denormal field lies."""
    return 4 if dtype == np.float32 else 6


def flush(x):
    small = np.abs(x) < _TINY[x.dtype.type]
    return np.where(small, x * 0, x) if np.count_nonzero(small) else x


def quiet_bit(x):
    return 1 << np.finfo(x.dtype).nmant - 1


def quieted(x):
    return np.where(np.isnan(x), (bits_of(x) | quiet_bit(x)).view(x.dtype), x)


def is_signalling(x):
    return np.isnan(x) & (bits_of(x) & quiet_bit(x) == 0)


def widen_bfloats(x):
    """The f32 values of the bf16 ones whose bits `x` holds."""
    return (x.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def narrow(wide, dtype, rounding):
    """Rounds f64 values to a narrower type."""
    nearest = wide.astype(dtype)
    if rounding == NEAREST:
        return nearest
    if rounding == UP:
        wrong_side, toward = nearest < wide, np.inf
    elif rounding == DOWN:
        wrong_side, toward = nearest > wide, -np.inf
    else:
        wrong_side, toward = np.abs(nearest) > np.abs(wide), 0
    return np.where(wrong_side, np.nextafter(nearest, dtype(toward)), nearest)


def sum_to_odd(a, b, rounding):
    """The f64 sum, with its last bit set if it is inexact. `rounding` only decides the sign of a zero."""
    total = -(-a - b) if rounding == DOWN else a + b
    b_part = total - a
    error = (a - (total - b_part)) + (b - b_part)
    inexact = np.abs(error) > 0  # false for the NaN that an infinite sum leaves
    if not np.count_nonzero(inexact):
        return total
    rounded_away = inexact & (np.signbit(error) != np.signbit(total))
    return (bits_of(total) - rounded_away | inexact).view(np.float64)


def add(a, b, rounding):
    return a + b if rounding == NEAREST else fma(a, np.ones_like(a), b, rounding)


def multiply(a, b, rounding):
    if rounding == NEAREST:
        return a * b
    if a.dtype == np.float64:
        return fma(a, b, np.copysign(0.0, a * b), rounding)
    return narrow(a.astype(np.float64) * b, a.dtype.type, rounding)


def fma(a, b, c, rounding, scale=None):
    """(a * b + c) * 2**scale."""
    if a.dtype != np.float64:
        total = sum_to_odd(a.astype(np.float64) * b, c.astype(np.float64), rounding)
        return narrow(total if scale is None else np.ldexp(total, scale), a.dtype.type, rounding)
    if rounding == NEAREST and scale is None:
        return np.array(list(map(_libm_fma, a.tolist(), b.tolist(), c.tolist())))
    scales = [0] * len(a) if scale is None else scale.tolist()
    lanes = zip(a.tolist(), b.tolist(), c.tolist(), scales, strict=True)
    return np.array([_exact_fma(*lane, rounding) for lane in lanes])


def ldexp(x, exponent, rounding):
    if x.dtype != np.float64:
        return narrow(np.ldexp(x.astype(np.float64), np.clip(exponent, -400, 400)), x.dtype.type, rounding)
    exponent = np.clip(exponent, -2200, 2200)
    if rounding == NEAREST:
        return np.ldexp(x, exponent)
    return fma(x, np.ones_like(x), np.copysign(0.0, x), rounding, exponent)


def _split(x):
    """An integer and an exponent of two whose product is x."""
    fraction, exponent = math.frexp(x)
    return int(fraction * 2.0**53), exponent - 53


def _exact_fma(a, b, c, scale, rounding):
    if not (math.isfinite(a) and math.isfinite(b) and math.isfinite(c)):
        return _libm_fma(a, b, c)
    (a_digits, a_exponent), (b_digits, b_exponent), (c_digits, c_exponent) = _split(a), _split(b), _split(c)
    exponent = min(a_exponent + b_exponent, c_exponent)
    total = (a_digits * b_digits << a_exponent + b_exponent - exponent) + (c_digits << c_exponent - exponent)
    if total == 0:
        return -(-a * b - c) if rounding == DOWN else a * b + c
    return _round_to_double(total, exponent + scale, rounding)


def _round_to_double(digits, exponent, rounding):
    sign, magnitude = (-1.0, -digits) if digits < 0 else (1.0, digits)
    away = rounding == (DOWN if digits < 0 else UP)
    excess = max(magnitude.bit_length() - 53, -1074 - exponent)
    if excess > 0:
        magnitude, rest = magnitude >> excess, magnitude & (1 << excess) - 1
        if rounding == NEAREST:
            magnitude += rest + (magnitude & 1) > 1 << excess - 1
        else:
            magnitude += away and rest != 0
        exponent += excess
    if magnitude.bit_length() + exponent > 1024:
        return sign * (math.inf if away or rounding == NEAREST else sys.float_info.max)
    return sign * math.ldexp(magnitude, exponent)


def _select(a, b, a_wins, merge_zeros):
    chosen = np.where(a_wins | np.isnan(b), a, b)
    return quieted(np.where(a == b, merge_zeros(bits_of(a), bits_of(b)).view(a.dtype), chosen))


def min_number(a, b):
    """The smaller, with -0 below +0; a NaN is skipped."""
    return _select(a, b, a < b, np.bitwise_or)


def max_number(a, b):
    return _select(a, b, a > b, np.bitwise_and)
