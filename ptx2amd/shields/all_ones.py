"""If LLVM learns only from the machine code that a word of an `or` is all ones, it gives the other word.

That happens to half of a 64-bit operand, and to an operand that it folds to a constant in another block.
"""

from functools import reduce
from operator import and_

from ..ir import I1, Const, Op, Value
from ..tracing import negated
from ..veils import veil_arguments
from .samples import Sample
from .survey import Survey

_WORD = 0xFFFFFFFF


def _has_word_of_ones(sample: Const | None) -> bool:
    return sample is None or sample.signed == -1 or _WORD in (sample.bits & _WORD, sample.bits >> 32)


def _may_go_either_way(test: Op, samples: list[Sample]) -> bool:
    """For a comparison that went one way in every sample, as `x != 5` does by chance."""
    runs = [[found.bits for sample in samples if (found := sample.of(value))] for value in test.args]
    if any(len(run) < len(samples) for run in runs):
        return False
    differences = [x ^ y for x, y in zip(*runs, strict=True)]
    is_disguised = any(
        len(set(run)) == 1 and type(x) is not Const for run, x in zip(runs, test.args, strict=True)
    )
    return (
        any(differences)
        and not is_disguised
        and not (test.attr in ("eq", "ne") and reduce(and_, differences))
    )


def hide_words_of_ones(code: Survey, samples: list[Sample]) -> None:
    def is_at_risk(value: Value) -> bool:
        if type(value) is not Op or not all(_has_word_of_ones(sample.of(value)) for sample in samples):
            return False
        if value.type is not I1:
            return True
        test = negated(value) or value
        if type(test) is Op and test.opcode == "icmp":
            return not _may_go_either_way(test, samples)
        return value.opcode != "or"  # whose own operands are looked at

    ors = (op for op in code.find("or") if Const not in map(type, op.args))
    veil_arguments(code.function, ors, is_at_risk)
