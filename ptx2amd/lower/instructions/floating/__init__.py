"""Floating-point instructions and conversions. docs/floating-point.md says what they promise."""

from . import approximate, arithmetic, comparison, conversion, division, minifloats, shortening  # noqa: F401
