"""Integer comparison, and selection."""

from collections.abc import Iterator

from ...builder import float_const
from ...ir import F32, I32, Const, Value
from ..forms import Modifiers, instruction
from ..lowering import Lowering

BOOLEAN = ".and .or .xor"
SELECTABLE = ".b16 .b32 .b64 .u16 .u32 .u64 .s16 .s32 .s64 .f32 .f64"
_RESULTS = ".u32 .s32 .f32"
_UNSIGNED_NAMES = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
INTEGER_TESTS = {
    "cmp": ".eq .ne .lt .le .gt .ge .lo .ls .hi .hs",
    "type": ".b16 .b32 .b64 .u16 .u32 .u64 .s16 .s32 .s64",
}


def fits_type(m: Modifiers) -> bool:
    return m.cmp in ("eq", "ne") or m.type.kind == "u" or (m.type.signed and m.cmp not in _UNSIGNED_NAMES)


def combine(b: Lowering, m: Modifiers, result: Value, other: Value | None) -> Value:
    return result if other is None else b.binary(m.boolop, result, other)


def compare(b: Lowering, test: str, signed: bool, x: Value, y: Value) -> Value:
    kind = "" if test in ("eq", "ne") else "s" if signed else "u"
    return b.icmp(kind + _UNSIGNED_NAMES.get(test, test), x, y)


@instruction("setp.cmp.type p{|q}, a, b", valid=fits_type, **INTEGER_TESTS)
@instruction("setp.cmp.boolop.type p{|q}, a, b, {!}c", valid=fits_type, boolop=BOOLEAN, **INTEGER_TESTS)
def set_predicate(
    b: Lowering, m: Modifiers, x: Value, y: Value, other: Value | None = None
) -> Iterator[Value]:
    result = compare(b, m.cmp, m.type.signed, x, y)
    yield combine(b, m, result, other)
    yield combine(b, m, b.not_(result), other)


@instruction("set.cmp.dtype.type d:dtype, a, b", valid=fits_type, dtype=_RESULTS, **INTEGER_TESTS)
@instruction(
    "set.cmp.boolop.dtype.type d:dtype, a, b, {!}c",
    valid=fits_type,
    boolop=BOOLEAN,
    dtype=_RESULTS,
    **INTEGER_TESTS,
)
def set_value(b: Lowering, m: Modifiers, x: Value, y: Value, other: Value | None = None) -> Value:
    true = float_const(F32, 1) if m.dtype.ir is F32 else Const(I32, -1)
    return b.select(combine(b, m, compare(b, m.cmp, m.type.signed, x, y), other), true, 0)


@instruction("selp.type d, a, b, {!}c", type=SELECTABLE)
def select(b: Lowering, m: Modifiers, x: Value, y: Value, condition: Value) -> Value:
    return b.select(condition, x, y)


@instruction("slct.type.s32 d, a, b, c:s32", type=SELECTABLE)
def select_by_sign(b: Lowering, m: Modifiers, x: Value, y: Value, sign: Value) -> Value:
    return b.select(b.icmp("sge", sign, 0), x, y)
