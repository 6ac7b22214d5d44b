"""Keeps integer code clear of the folds that LLVM 22's back end gets wrong. Each file names its fault.

Floats have their own shield, in modeopt/folding.py.
"""

from ..ir import Module
from ..optimize.ranges import Ranges
from .all_ones import hide_words_of_ones
from .byte_products import hide_products
from .distances import hide_distances
from .odd_offsets import hide_odd_offsets
from .shifted_bytes import hide_shifted_bytes
from .small_dividends import hide_dividends
from .wide_loads import widen_by_pairs


def shield(module: Module, ranges: Ranges, level: int) -> None:
    for function in module.functions:
        hide_odd_offsets(function)
        hide_dividends(function, ranges, level)
        hide_products(function)
        hide_shifted_bytes(function)
        hide_words_of_ones(function, ranges)
        hide_distances(function)
        widen_by_pairs(function)
