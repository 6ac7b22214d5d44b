"""Keeps our code clear of the folds that LLVM 22's back end gets wrong. Each file names its fault.

Those of floats need what `modeopt` knows, and are in modeopt/float_faults.py.
"""

from ..ir import Module
from ..optimize.ranges import Ranges
from ..targets import Target
from .all_ones import hide_settled_tests, hide_words_of_ones
from .byte_products import hide_products
from .carries import hide_carries, hide_overflow_tests
from .distances import hide_distances
from .far_offsets import hide_far_offsets
from .growing_sums import hide_growing_sums
from .joins import hide_free_values
from .lane_moves import hide_lane_moves
from .latches import keep_one_latch
from .odd_offsets import hide_odd_offsets
from .samples import samples_of
from .shifted_bytes import hide_shifted_bytes
from .small_dividends import hide_dividends
from .survey import Survey
from .traps import isolate_traps
from .wide_loads import widen_by_pairs


def shield(module: Module, target: Target, ranges: Ranges) -> None:
    isolate_traps(module, target)
    for function in module.functions:
        code, samples = Survey(function), samples_of(function, ranges)
        hide_odd_offsets(code)
        hide_far_offsets(module, function)
        hide_dividends(code, ranges)
        hide_products(code)
        hide_shifted_bytes(code)
        hide_settled_tests(code, samples)
        hide_words_of_ones(code, samples)
        hide_carries(code, samples)
        hide_overflow_tests(code)
        hide_distances(code)
        hide_growing_sums(code)
        hide_lane_moves(code)
        widen_by_pairs(code)
        keep_one_latch(function)
        hide_free_values(function)
