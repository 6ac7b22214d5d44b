"""LLVM makes `(x + y) + 0 + carry` one addition with carry, whose own carry is then that of all three.

It gets there from our carry chains, and from any comparison that tests a sum for overflow.
"""

from ..ir import I1, I32, I64, Const, Op, Value
from ..veils import hide_arguments, veil_arguments
from .samples import Sample
from .survey import Survey

_ONE = Const(I64, 1)


def _is_flag(value: Value) -> bool:
    return type(value) is Op and value.opcode == "zext" and value.args[0].type is I1


def _may_be_sum(value: Value) -> bool:
    return type(value) is Op and value.opcode not in ("phi", "load") and not _is_flag(value)


def _same(x: Value, y: Value) -> bool:
    return x is y or (type(x) is Const and type(y) is Const and x.bits == y.bits)


def hide_carries(code: Survey, samples: list[Sample]) -> None:
    steps = (op.args[0] for op in code.find("field") if op.attr == 1)
    # In order, because what a sample draws depends on what it was asked before.
    carrying = dict.fromkeys(op for op in steps if type(op) is Op and op.name.endswith(".with.overflow"))

    def adds_a_bit(step: Op) -> bool:
        x, y = step.args
        if _is_flag(y) and type(x) is Op and x.opcode == "field" and x.args[0] in carrying:
            return False  # the second half of one `addc`, which LLVM must see whole
        return any(
            all((found := sample.of(term)) is None or found.bits <= 1 for sample in samples)
            for term in (x, y)
        )

    veil_arguments(code.function, filter(adds_a_bit, carrying), _may_be_sum)


def hide_overflow_tests(code: Survey) -> None:
    incremented = {op.args[0] for op in code.find("add") if op.type is I64 and _same(op.args[1], _ONE)}

    def is_tested(test: Op, x: Value, other: Value) -> bool:
        if type(x) is not Op or x.type not in (I32, I64):
            return False
        is_sum = x.opcode in ("add", "sub") and any(map(_may_be_sum, x.args))
        if test.attr[0] == "u":
            is_complement = x.opcode == "xor" and _same(x.args[1], Const(x.type, -1))
            return is_complement or (is_sum and any(_same(term, other) for term in x.args))
        if test.attr not in ("eq", "ne") or x.type is not I64 or type(other) is not Const:
            return False
        if other.signed == -1:
            return x in incremented and _may_be_sum(x)
        return is_sum and not other.bits and _same(x.args[1], _ONE)

    places = {
        test: [index]
        for test in code.find("icmp")
        for index in (0, 1)
        if is_tested(test, test.args[index], test.args[1 - index])
    }
    # Instruction selection has a fold of its own for 64 bits.
    hide_arguments(code.function, places, lambda b, x: b.veil(x) if x.type is I64 else b.blur(x))
