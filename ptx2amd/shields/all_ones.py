"""If LLVM learns only from the machine code that a word of an `or` is all ones, it gives the other word.

That happens to half of a 64-bit operand, and to an operand that it folds to a constant in another block.
"""

from ..ir import I1, Const, Op, Value
from ..tracing import negated
from ..veils import veil_arguments, veil_results
from .samples import Sample
from .survey import Survey

_WORD = 0xFFFFFFFF


def _has_word_of_ones(sample: Const | None) -> bool:
    return sample is None or sample.signed == -1 or _WORD in (sample.bits & _WORD, sample.bits >> 32)


def _may_be_settled(test: Op, samples: list[Sample]) -> bool:
    """Whether LLVM may know its outcome. That `x != 5` goes one way in every sample is no sign of that."""
    if test.args[0].type.kind != "int":
        return samples[0].of(test) is None
    outcomes: set[int] = set()
    runs = {value: set[int]() for value in test.args if type(value) is not Const}
    ever_differ = 0  # bits of the operands
    always_differ = -1 if test.attr in ("eq", "ne") else 0  # such a bit settles only equality
    for sample in samples:
        outcome, x, y = (sample.of(value) for value in (test, *test.args))
        if not (outcome and x and y):
            return True
        outcomes.add(outcome.bits)
        for value, run in runs.items():
            run.add((x if value is test.args[0] else y).bits)
        ever_differ, always_differ = ever_differ | x.bits ^ y.bits, always_differ & (x.bits ^ y.bits)
        all_vary = all(len(run) > 1 for run in runs.values())
        if len(outcomes) > 1 or (ever_differ and all_vary and not always_differ):
            return False
    return True


def hide_settled_tests(code: Survey, samples: list[Sample]) -> None:
    """Any predicate may meet an `or`, since LLVM makes one of two branches that share a target."""
    if code.function.target.wave_size == 32:  # a mask of 64 lanes is no word
        veil_results(code.function, {op for op in code.find("icmp", "fcmp") if _may_be_settled(op, samples)})


def hide_words_of_ones(code: Survey, samples: list[Sample]) -> None:
    def is_at_risk(value: Value) -> bool:
        if type(value) is not Op or not all(_has_word_of_ones(sample.of(value)) for sample in samples):
            return False
        # Comparisons have been looked at, and the operands of an `or` are.
        return value.type is not I1 or (negated(value) or value).opcode not in ("icmp", "veil", "or")

    ors = (op for op in code.find("or") if Const not in map(type, op.args))
    veil_arguments(code.function, ors, is_at_risk)
