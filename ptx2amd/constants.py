"""Literals and constant expressions, by section 4.5 of the PTX manual."""

import operator
import struct
from collections.abc import Callable
from typing import Any

from .diagnostics import error
from .syntax import Float, Group, Integer, Negated, Operand, Symbolic

_ALL_BITS = (1 << 64) - 1
_BASES = {"0x": 16, "0b": 2}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


def integer(value: int, unsigned: bool = False) -> Integer:
    """`value`, wrapped to .u64 or .s64."""
    value &= _ALL_BITS
    return Integer(value if unsigned or value < 1 << 63 else value - (1 << 64), unsigned)


def toward_zero(x: int, y: int) -> int:
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def double(value: float) -> Float:
    return Float(int.from_bytes(struct.pack("<d", value), "little"), 64)


def float_value(number: Float) -> float:
    encoded = number.bits.to_bytes(number.width // 8, "little")
    return float(struct.unpack("<f" if number.width == 32 else "<d", encoded)[0])


def literal(text: str) -> Integer | Float:
    """The value of a number token."""
    prefix = text[:2].lower()
    try:
        if prefix in ("0f", "0d") and len(text) == (10 if prefix == "0f" else 18):
            return Float(int(text[2:], 16), (len(text) - 2) * 4)
        if prefix != "0x" and ("." in text or "e" in text or "E" in text):
            return double(float(text))
        value = int(text.removesuffix("U"), _BASES.get(prefix, 8 if text[0] == "0" else 10))
    except ValueError:
        raise error(f"'{text[:40]}' is not a number") from None
    if value > _ALL_BITS:
        raise error(f"'{text[:40]}' does not fit in 64 bits")
    return integer(value, text[-1] == "U" or value >= 1 << 63)


def unary(sign: str, operand: Operand) -> Operand:
    match sign, operand:
        case "+", Integer() | Float():
            return operand
        case "-", Integer(value, unsigned):
            return integer(-value, unsigned)
        case "-", Float(bits, width):
            return Float(bits ^ 1 << width - 1, width)
        case "!", Integer(value):
            return Integer(int(not value))
        case "~" | ".u64" | ".s64", Integer(value):
            return integer(~value if sign == "~" else value, sign != ".s64")
        case "!" | "-", str(name):
            return Negated(sign, name)
    raise error(f"'{sign}' cannot be applied to '{operand}'")


def binary(sign: str, left: Operand, right: Operand) -> Operand:
    match left, sign, right:
        case Integer() as x, _, Integer() as y:
            return _integer_binary(sign, x, y)
        case Float() as x, _, Float() as y:
            return _float_binary(sign, float_value(x), float_value(y))
        case str(name), "+" | "-", Integer(value):
            return Symbolic(name, _ARITHMETIC[sign](0, value))
        case Symbolic(mask=0) as address, "+" | "-", Integer(value):
            return address._replace(offset=_ARITHMETIC[sign](address.offset, value))
        case str() | Group("{}"), "|", str():
            return Group("|", (left, right))
    raise error(f"'{sign}' cannot be applied to '{left}' and '{right}'")


def conditional(condition: Operand, if_true: Operand, if_false: Operand) -> Operand:
    match condition, if_true, if_false:
        case Integer(test), Integer() as x, Integer() as y:
            return integer((x if test else y).value, x.unsigned or y.unsigned)
        case Integer(test), Float(), Float():
            return if_true if test else if_false
    raise error("'?:' needs an integer condition, and two integers or two floats")


def masked(mask: Operand, operand: Operand) -> Operand:
    """`0xff00(x)`: one byte of `x`."""
    if not isinstance(mask, Integer) or mask.value not in (0xFF << shift for shift in range(0, 64, 8)):
        raise error(f"'{mask}' is not a mask of one byte")
    match operand:
        case Integer(value):
            return Integer((value & mask.value) >> mask.value.bit_length() - 8)
        case str(name):
            return Symbolic(name, mask=mask.value)
        case Symbolic(mask=0):
            return operand._replace(mask=mask.value)
    raise error(f"a mask cannot be applied to '{operand}'")


def _integer_binary(sign: str, left: Integer, right: Integer) -> Integer:
    unsigned = left.unsigned or right.unsigned or sign == "%"
    x, y = integer(left.value, unsigned).value, integer(right.value, unsigned).value
    if sign in _COMPARISONS:
        return Integer(int(_COMPARISONS[sign](x, y)))
    if sign in ("&&", "||"):
        return Integer(int(bool(x and y if sign == "&&" else x or y)))
    if sign in ("<<", ">>"):
        places = min(y & _ALL_BITS, 64)
        return integer(left.value << places if sign == "<<" else left.value >> places, left.unsigned)
    if sign in ("/", "%"):
        if y == 0:
            raise error("division by zero in a constant expression")
        return integer(x % y) if sign == "%" else integer(toward_zero(x, y), unsigned)
    return integer((_ARITHMETIC | _BITWISE)[sign](x, y), unsigned)


def _float_binary(sign: str, x: float, y: float) -> Operand:
    if sign in _COMPARISONS:
        return Integer(int(_COMPARISONS[sign](x, y)))
    if sign in _ARITHMETIC:
        return double(_ARITHMETIC[sign](x, y))
    if sign != "/":
        raise error(f"'{sign}' needs integers")
    if y == 0:
        raise error("division by zero in a constant expression")
    return double(x / y)
