"""The video instructions: arithmetic on bytes, halves or words that selectors such as `a.b2` pick."""

import re

from ... import syntax
from ...diagnostics import error
from ...ir import I8, I16, I32, I64, Const, Intrinsic, Type, Value, int_type
from ..forms import Modifiers, instruction
from ..lowering import Lowering
from ..types import TYPES, U32
from .bits import MODES, blend
from .compare import compare
from .convert import clamp
from .integer import WORDS, difference

_SELECTOR = re.compile(r"(.+)\.([bh]\d+)")
_PARTS = {"b": I8, "h": I16}
_SUM_OF_DIFFERENCES = {I8: Intrinsic("llvm.amdgcn.sad.u8"), I16: Intrinsic("llvm.amdgcn.sad.u16")}
_TESTS = ".eq .ne .lt .le .gt .ge"
_SECONDARY = ".add .min .max"
_ARITHMETIC = "vadd|vsub|vabsdiff|vmin|vmax"
_SIMD = "|".join(f"{name}{count}" for count in (2, 4) for name in (*_ARITHMETIC.split("|"), "vavrg"))


def _split(operand: syntax.Operand, allowed: str) -> tuple[syntax.Operand, str]:
    """An operand without its selector, and the selector, which must match `allowed`."""
    found = _SELECTOR.fullmatch(operand) if isinstance(operand, str) else None
    if not found:
        return operand, ""
    if not re.fullmatch(allowed, found[2]):
        raise error(f"this operand cannot have the selector '.{found[2]}'", word=found[0])
    return found[1], found[2]


def _source(b: Lowering, operand: syntax.Operand, signed: bool) -> Value:
    name, selector = _split(operand, "b[0-3]|h[01]")
    value = b.read(name, U32)
    if selector:
        value = b.unpack(value, _PARTS[selector[0]])[int(selector[1])]
    return b.resize(value, I64, signed)


def _wrap(b: Lowering, x: Value, bits: int) -> Value:
    """`x` as the signed number of that many bits in which the manual holds it."""
    return b.ashr(b.shl(x, 64 - bits), 64 - bits)


def _operate(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value:
    """The main operation, in a signed type that has room for its result."""
    name = m.opcode[1:].rstrip("24")
    if name in ("add", "sub"):
        return b.binary(name, x, y)
    if name in ("min", "max"):
        return b.extreme(f"s{name}", x, y)
    if name == "absdiff":
        return difference(b, x, y, signed=True)
    if name == "set":
        return b.resize(compare(b, m.cmp, True, x, y), x.type)
    if name == "avrg":  # halves round away from zero
        total = b.add(x, y)
        return b.ashr(b.add(total, b.resize(b.icmp("sge", total, 0), x.type)), 1)
    amount = b.and_(y, 31) if m.mode == "wrap" else b.extreme("umin", y, 32)
    return _wrap(b, b.shl(x, amount), 34) if name == "shl" else b.ashr(x, amount)


def _saturated(b: Lowering, m: Modifiers, x: Value, part: Type) -> Value:
    if not m.sat:
        return x
    return b.resize(clamp(b, x, True, TYPES[f"{m.dtype.kind}{part.bits}"]), x.type, m.dtype.signed)


_TYPES = {"dtype": WORDS, "atype": WORDS, "btype": WORDS, "op2": _SECONDARY, "cmp": _TESTS, "mode": MODES}


def _has_unsigned_amount(m: Modifiers) -> bool:
    return not m.btype.signed


@instruction("vset.atype.btype.cmp.op2 ?d, ?a, ?b, c", valid=None, **_TYPES)
@instruction("vset.atype.btype.cmp ?d, ?a, ?b{, c}", valid=None, **_TYPES)
@instruction("vshl|vshr.dtype.atype.btype{.sat}.mode.op2 ?d, ?a, ?b, c", valid=_has_unsigned_amount, **_TYPES)
@instruction("vshl|vshr.dtype.atype.btype{.sat}.mode ?d, ?a, ?b{, c}", valid=_has_unsigned_amount, **_TYPES)
@instruction(_ARITHMETIC + ".dtype.atype.btype{.sat}.op2 ?d, ?a, ?b, c", valid=None, **_TYPES)
@instruction(_ARITHMETIC + ".dtype.atype.btype{.sat} ?d, ?a, ?b{, c}", valid=None, **_TYPES)
def scalar(
    b: Lowering, m: Modifiers, target: syntax.Operand, x: syntax.Operand, y: syntax.Operand, z: Value | None
) -> None:
    name, selector = _split(target, "" if m.op2 or z is None else "b[0-3]|h[01]")
    part = _PARTS[selector[0]] if selector else I32
    result = _operate(b, m, _source(b, x, m.atype.signed), _source(b, y, m.btype.signed))
    result = _saturated(b, m, result, part)
    if z and m.op2:
        other = b.resize(z, I64, bool(m.dtype and m.dtype.signed))
        result = (
            b.add(result, other) if m.op2 == "add" else b.extreme(f"s{m.op2}", _wrap(b, result, 33), other)
        )
    result = b.resize(result, I32)
    if z and selector:
        start = part.bits * int(selector[1])
        result = blend(b, Const(I32, (1 << part.bits) - 1 << start), b.shl(result, start), z)
    b.write(name, result, U32)


def _without_sign(operand: syntax.Operand) -> tuple[syntax.Operand, bool]:
    if isinstance(operand, syntax.Negated) and operand.sign == "-":
        return operand.name, True
    return operand, False


@instruction(
    "vmad.dtype.atype.btype{.po}{.sat}{.scale} d, ?a, ?b, ?c", valid=None, scale=".shr7 .shr15", **_TYPES
)
def multiply_add(b: Lowering, m: Modifiers, *operands: syntax.Operand) -> Value:
    (x, minus_x), (y, minus_y), (z, minus_z) = map(_without_sign, operands)
    minus_product = minus_x != minus_y
    if (minus_product and minus_z) or (m.po and (minus_x or minus_y or minus_z)):
        raise error("'vmad' may negate its product or its last operand, but not both, and neither with .po")
    signed = m.atype.signed or m.btype.signed or minus_product or minus_z
    wide = int_type(128 if m.sat else 64)
    factors = (
        b.resize(_source(b, each, type.signed), wide, True) for each, type in ((x, m.atype), (y, m.btype))
    )
    product, addend = b.mul(*factors), b.resize(b.read(z, U32), wide, signed)
    total = (
        b.sub(addend, product) if minus_product else b.binary("sub" if minus_z else "add", product, addend)
    )
    total = b.ashr(b.add(total, int(bool(m.po))), int(m.scale[3:] or 0))
    return clamp(b, total, True, TYPES["s32" if signed else "u32"]) if m.sat else b.resize(total, I32)


@instruction("vset2|vset4.atype.btype.cmp{.add} ?d, ?a, ?b, c", valid=None, **_TYPES)
@instruction(
    _SIMD + ".dtype.atype.btype{.sat}{.add} ?d, ?a, ?b, c", valid=lambda m: not (m.sat and m.add), **_TYPES
)
def simd(
    b: Lowering, m: Modifiers, target: syntax.Operand, x: syntax.Operand, y: syntax.Operand, z: Value
) -> None:
    if m.opcode.endswith("2"):
        part, masks, selectors, defaults = I16, "h1?0?", "h[0-3]{2}", ("h10", "h32")
    else:
        part, masks, selectors, defaults = I8, "b3?2?1?0?", "b[0-7]{4}", ("b3210", "b7654")
    name, mask = _split(target, masks)
    sources = [_split(operand, selectors) for operand in (x, y)]
    pool = [piece for source, _ in sources for piece in b.unpack(b.read(source, U32), part)]
    xs, ys = (
        [pool[int(digit)] for digit in (selector or default)[:0:-1]]
        for (_, selector), default in zip(sources, defaults, strict=True)
    )
    chosen = [int(digit) for digit in (mask or defaults[0])[1:]]
    if m.opcode.startswith("vabsdiff") and m.add and len(chosen) == len(xs) and m.atype is m.btype:
        bias = sum(1 << (n + 1) * part.bits - 1 for n in chosen) if m.atype.signed else 0
        unsigned = (b.xor(b.pack(pieces, I32), bias) for pieces in (xs, ys))
        b.write(name, b.intrinsic(_SUM_OF_DIFFERENCES[part], I32, *unsigned, z), U32)
        return
    for n in chosen:
        result = _operate(b, m, b.resize(xs[n], I32, m.atype.signed), b.resize(ys[n], I32, m.btype.signed))
        if m.add:
            z = b.add(z, result)
        else:
            place = Const(I32, (1 << part.bits) - 1 << n * part.bits)
            z = blend(b, place, b.shl(_saturated(b, m, result, part), n * part.bits), z)
    b.write(name, z, U32)
