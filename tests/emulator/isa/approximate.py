"""The transcendental unit: reciprocal, roots, exp2, log2, sine and cosine.

AMD documents an error bound (1 ulp; 2**29 ulp for f64), not the results. By default each is the true value
rounded to nearest, at 24 bits for f64. A device with `perturb` moves it within the bound instead, by a hash
of the input. Results that are exact stay exact.
"""

import numpy as np

from .. import floats
from ..operands import bits_of
from .valu import define


def _sine_of_turns(x):
    turn = x - np.rint(x)
    folded = np.where(np.abs(turn) > 0.25, np.copysign(0.5, turn) - turn, turn)
    return np.where(x == 0, x, np.sin(2 * np.pi * folded))


_FUNCTIONS = {
    "rcp": np.reciprocal,
    "rcp_iflag": np.reciprocal,
    "sqrt": np.sqrt,
    "rsq": lambda x: 1 / np.sqrt(x),
    "exp": np.exp2,
    "log": np.log2,
    "sin": _sine_of_turns,
    "cos": lambda x: _sine_of_turns(0.25 - np.abs(x - np.rint(x))),
}


def _hash(x, seed):
    mixed = (bits_of(x).astype(np.uint64) + np.uint64(seed)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)


def _round(x, value, seed):
    dtype = x.dtype.type
    nearest = value.astype(dtype)
    if seed is None:
        return nearest
    rounds_up = np.bitwise_count(_hash(x, seed)) & 1 == 1
    either = np.where(
        rounds_up, floats.narrow(value, dtype, floats.UP), floats.narrow(value, dtype, floats.DOWN)
    )
    return np.where(np.isfinite(nearest) & np.isfinite(either) & (nearest != 0), either, nearest)


def _coarsen(x, value, seed):
    fraction, exponent = np.frexp(value)
    coarse = fraction.astype(np.float32).astype(np.float64)
    if seed is not None:
        ulps = _hash(x, seed).view(np.int64) >> 34
        coarse = np.where(coarse == fraction, coarse, fraction + ulps * 2.0**-53)
    return np.ldexp(coarse, exponent)


def _converging(x, guess):
    """The guides also promise that one Newton step from v_rcp_f32 gives the nearest."""
    error = floats.fma(-x, guess, np.ones_like(x), floats.NEAREST)
    return np.where(floats.fma(error, guess, guess, floats.NEAREST) == 1 / x, guess, 1 / x)


def _approximation(function):
    def operation(w, x):
        seed, shorten = w.dispatch.device.perturb, _coarsen if x.dtype == np.float64 else _round
        result = shorten(x, function(x.astype(np.float64)), seed)
        must_converge = seed is not None and function is np.reciprocal and x.dtype == np.float32
        return _converging(x, result) if must_converge else result

    return operation


for _name, _function in _FUNCTIONS.items():
    for _type in ("f16", "f32", "f64"):
        _flush = True if _type == "f32" and _name not in ("sin", "cos") else None
        define(
            f"{_name}_{_type}",
            f"{_type} = {_type}",
            _approximation(_function),
            takes_wave=True,
            flush_inputs=_flush,
            flush_result=_flush,
        )
