"""setp, set, slct and testp, where a float is compared or is the result."""

from collections.abc import Callable, Iterator

from ....builder import FLOAT_CLASSES
from ....ir import F32, I16, Const, Value
from ...forms import Lower, Modifiers, instruction
from ...lowering import Lowering
from .. import compare as integers
from .numbers import compare, flushes, input_need, is_constant_beyond, number, unflushed
from .truncated import widen

_ORDERED = {name: f"o{name}" for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_PREDICATES = _ORDERED | {f"{name}u": f"u{name}" for name in _ORDERED} | {"num": "ord", "nan": "uno"}
_FLOAT_TESTS = " ".join(f".{name}" for name in _PREDICATES)


def _compare(b: Lowering, m: Modifiers, name: str, x: Value, y: Value) -> Value:
    if x.type.kind == "int":
        return integers.compare(b, name, m.type.signed, x, y)
    flush = flushes(b, m, x.type) and x.type.bits < 64
    x, y = (unflushed(widen(b, operand), flush) for operand in (x, y))
    # Against a normal number, a denormal compares as zero does.
    free = name in ("num", "nan") or is_constant_beyond(y, 1) or is_constant_beyond(x, 1)
    return compare(b, _PREDICATES[name], x, y, None if free else input_need(flush, x, y))


def _compare_elements(b: Lowering, m: Modifiers, x: Value, y: Value) -> list[Value]:
    if not x.type.members:
        return [_compare(b, m, m.cmp, x, y)]
    return [_compare(b, m, m.cmp, b.extract(x, n), b.extract(y, n)) for n in range(2)]


def _combine(b: Lowering, m: Modifiers, results: list[Value], other: Value | None) -> list[Value]:
    return [integers.combine(b, m, result, other) for result in results]


def _valid(m: Modifiers) -> bool:
    if m.type.ir.kind == "int":
        return integers.fits_type(m) and not m.ftz
    return not m.ftz or (
        m.type.name in ("f32", "f16", "f16x2") and not (m.opcode == "set" and m.dtype.name == "bf16")
    )


def _with_and_without_predicate(
    head: str, operands: str, cmp: str = _FLOAT_TESTS, **choices: str
) -> Callable[[Lower], Lower]:
    common = {"cmp": cmp, "boolop": integers.BOOLEAN, **choices}
    plain, combined = (
        instruction(notation, valid=_valid, **common)
        for notation in (f"{head} {operands}", f"{head.replace('.cmp', '.cmp.boolop')} {operands}, {{!}}c")
    )
    return lambda lower: combined(plain(lower))


@_with_and_without_predicate("setp.cmp{.ftz}.type", "p{|q}, a, b", type=".f32 .f64")
@_with_and_without_predicate("setp.cmp{.ftz}.type", "p|q, a, b", type=".f16x2 .bf16x2")
def set_predicates(
    b: Lowering, m: Modifiers, x: Value, y: Value, other: Value | None = None
) -> Iterator[Value]:
    results = _compare_elements(b, m, x, y)
    yield from _combine(b, m, results, other)
    if len(results) == 1:
        yield integers.combine(b, m, b.not_(results[0]), other)


@_with_and_without_predicate("setp.cmp{.ftz}.type", "p, a, b", type=".f16 .bf16")
def set_predicate(b: Lowering, m: Modifiers, x: Value, y: Value, other: Value | None = None) -> Value:
    return _combine(b, m, _compare_elements(b, m, x, y), other)[0]


_SET = ("set.cmp{.ftz}.dtype.type", "d:dtype, a, b")


@_with_and_without_predicate(*_SET, dtype=".u32 .s32 .f32", type=".f32 .f64")
@_with_and_without_predicate(*_SET, dtype=".f16 .bf16", type=".f16 .f32 .f64")
@_with_and_without_predicate(*_SET, dtype=".f16 .bf16", **integers.INTEGER_TESTS)
@_with_and_without_predicate(*_SET, dtype=".u16 .s16 .u32 .s32", type=".f16 .bf16")
@_with_and_without_predicate(*_SET, dtype=".bf16", type=".bf16")
@_with_and_without_predicate(*_SET, dtype=".f16x2 .u32 .s32", type=".f16x2")
@_with_and_without_predicate(*_SET, dtype=".bf16x2 .u32 .s32", type=".bf16x2")
def set_value(b: Lowering, m: Modifiers, x: Value, y: Value, other: Value | None = None) -> Value:
    results = _combine(b, m, _compare_elements(b, m, x, y), other)
    type = m.dtype.ir.scalar
    true = number(type, 1) if type.kind == "float" else Const(I16 if len(results) == 2 else type, -1)
    return b.pack([b.select(result, true, 0) for result in results], m.dtype.ir)


@instruction("slct{.ftz}.type.f32 d, a, b, c:f32", type=integers.SELECTABLE)
def select_by_sign(b: Lowering, m: Modifiers, x: Value, y: Value, sign: Value) -> Value:
    return b.select(_compare(b, m, "ge", sign, number(F32, 0)), x, y)


@instruction("testp.op.type p, a", op=" ".join(f".{name}" for name in FLOAT_CLASSES), type=".f32 .f64")
def test_property(b: Lowering, m: Modifiers, x: Value) -> Value:
    return b.is_in_class(x, m.op)
