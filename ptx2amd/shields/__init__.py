"""Keeps our code clear of the folds that LLVM 22's back end gets wrong. Each file names its fault.

Those of floats need what `modeopt` knows, and are in modeopt/float_faults.py.
"""

from ..ir import Module
from ..optimize.ranges import Ranges
from ..targets import Target
from .all_ones import hide_words_of_ones
from .byte_products import hide_products
from .carries import hide_carries, hide_overflow_tests
from .distances import hide_distances
from .far_offsets import hide_far_offsets
from .odd_offsets import hide_odd_offsets
from .samples import Sample
from .shifted_bytes import hide_shifted_bytes
from .small_dividends import hide_dividends
from .traps import isolate_traps
from .wide_loads import widen_by_pairs

_SAMPLES = 8


def shield(module: Module, target: Target, ranges: Ranges, level: int) -> None:
    isolate_traps(module, target)
    for function in module.functions:
        samples = [Sample(function, ranges, number) for number in range(_SAMPLES)]
        hide_odd_offsets(function)
        hide_far_offsets(module, function)
        hide_dividends(function, ranges, level)
        hide_products(function)
        hide_shifted_bytes(function)
        hide_words_of_ones(function, samples)
        hide_carries(function, samples)
        hide_overflow_tests(function)
        hide_distances(function)
        widen_by_pairs(function)
