"""What each value might turn out to be once LLVM has simplified the code around it, as a set of bits."""

from collections.abc import Sequence
from functools import cache

from ..ir import (
    F16,
    F32,
    F64,
    FLUSH,
    FRACTION_BITS,
    LOCAL,
    Block,
    Const,
    Function,
    Mode,
    Op,
    Type,
    Value,
    int_type,
)
from .states import state_of

CONSTANT, PLUS_ZERO, MINUS_ZERO, ONE, DENORMAL, LEAST_NORMAL, NOT_FINITE, HUGE = (1 << n for n in range(8))
NEGATED = 1 << 8  # rewritten with a change of sign
WIDENED = 1 << 9
RAW = 1 << 10  # a denormal at run time, since no operation has flushed it
DISGUISED = 1 << 11  # any constant, which it takes reasoning about bits or equalities to find
_MASKED = 1 << 12  # an integer of which some bits are known: one more operation might keep only those

ANY_ZERO = PLUS_ZERO | MINUS_ZERO
FOLDABLE = CONSTANT | DISGUISED
FLUSHES = state_of(Mode(denormals32=FLUSH, denormals64=FLUSH))

_ANY_CONSTANT = CONSTANT | ANY_ZERO | ONE | DENORMAL | NOT_FINITE | HUGE
_FRACTION_BITS = FRACTION_BITS | {int_type(type.bits): FRACTION_BITS[type] for type in (F16, F32, F64)}
_CHOICES = frozenset(("phi", "select", "field", "freeze"))
_FROM_INTEGER = frozenset(("sitofp", "uitofp"))
_EQUALITIES = frozenset(("eq", "ne", "oeq", "one", "ueq", "une"))


def tests_equality(op: Op) -> bool:
    return op.opcode in {"icmp", "fcmp"} and op.attr in _EQUALITIES


def is_fma(op: Op) -> bool:
    return op.name == "llvm.fma"


def inputs_with_kinds(value: Value) -> Sequence[Value]:
    """What `Kinds` must have been told of, to know about `value`."""
    if type(value) is not Op or value.opcode == "load":
        return ()
    return value.args[1:] if value.opcode in {"select", "store"} else value.args


def is_integer(type: Type) -> bool:
    return type.scalar.kind == "int"


@cache
def _classify(type: Type, bits: int) -> int:
    """An integer counts as the float with its bits."""
    if type.kind == "vector":
        kinds, size = 0, type.members[0].bits
        for index, member in enumerate(type.members):
            kinds |= _classify(member, bits >> index * size & (1 << size) - 1)
        return kinds
    if type not in _FRACTION_BITS:
        return CONSTANT
    sign, fraction = 1 << type.bits - 1, _FRACTION_BITS[type]
    magnitude, infinity = bits & ~sign, sign - (1 << fraction)
    if magnitude == 0:
        return CONSTANT | (MINUS_ZERO if bits else PLUS_ZERO)
    return (
        CONSTANT
        | ONE * (magnitude == infinity >> fraction + 1 << fraction)
        | DENORMAL * (magnitude < 1 << fraction)
        | LEAST_NORMAL * (magnitude == 1 << fraction)
        | NOT_FINITE * (magnitude >= infinity)
        | HUGE * (magnitude > infinity - (2 << fraction))  # its reciprocal is a denormal
    )


def _tested(function: Function) -> set[Value]:
    """The values that are compared with a constant, which may take their place where they equal it."""
    found: set[Value] = set()
    for op in filter(tests_equality, function.find("icmp", "fcmp")):
        # A float that equals zero may still have either sign.
        if any(type(x) is Const and (x.bits or op.opcode == "icmp") for x in op.args):
            found.update(op.args)
            found.update(x.args[0] for x in op.args if type(x) is Op and x.opcode == "bitcast")
    return found


class Kinds:
    """Is told of each block, and of the operations that matter, in reverse postorder."""

    def __init__(self, function: Function) -> None:
        self._kinds: dict[Value, int] = {}
        self._stored: dict[Type, int] = {}  # the kinds in each space, since a load may be forwarded
        self._tested = _tested(function)
        self._entered: set[Block] = set()

    def of(self, value: Value) -> int:
        return _classify(value.type, value.bits) if type(value) is Const else self._kinds.get(value, RAW)

    def enter(self, block: Block) -> None:
        for phi in block.phis:
            self.note(phi)
            if not self._entered.issuperset(phi.attr):
                self._kinds[phi] &= ~PLUS_ZERO  # a sum that starts at zero: nothing is folded round a loop
        self._entered.add(block)

    def note(self, op: Op) -> None:
        opcode, kinds = op.opcode, 0
        if opcode in _CHOICES:
            for value in op.args[opcode == "select" :]:
                kinds |= self.of(value)
        elif opcode == "load":
            kinds = -1 if op.args[0].type is LOCAL else self._stored.get(op.args[0].type, 0) | RAW
        elif opcode == "store":
            space = op.args[0].type
            self._stored[space] = self._stored.get(space, 0) | self.of(op.args[1])
        elif op.type.kind in {"void", "pointer"}:
            return
        elif opcode in {"pin", "veil"}:
            kinds = RAW if self.of(op.args[0]) & (RAW | DENORMAL) else 0
        elif opcode == "bitcast":
            kinds = self.of(source := op.args[0])
            if bool(source.type.members) != bool(op.type.members):  # the bits are grouped anew
                kinds |= RAW | (_ANY_CONSTANT if kinds & CONSTANT else 0)
        elif opcode == "fneg":
            kinds = self.of(op.args[0]) | NEGATED
            kinds |= ANY_ZERO if kinds & ANY_ZERO else 0
        elif not op.can_speculate:
            kinds = RAW
        elif is_integer(op.type):
            kinds = self._integer(op)
        elif opcode in {"vector", "extract"}:
            for value in op.args:
                kinds |= self.of(value)
        else:
            kinds = self._float(op)
        self._kinds[op] = kinds | DISGUISED if op in self._tested else kinds

    def _integer(self, op: Op) -> int:
        variables = [self.of(value) for value in op.args if type(value) is not Const]
        if op.opcode == "vector":
            if not all(kinds & FOLDABLE for kinds in variables):
                return RAW | _MASKED
        elif len(variables) == 1 and not variables[0] & (FOLDABLE | _MASKED):
            return RAW if op.opcode in {"extract", "trunc"} else RAW | NEGATED | _MASKED
        known = bool(op.args) and all(kinds & CONSTANT for kinds in variables)
        return RAW | NEGATED | (_ANY_CONSTANT if known else DISGUISED)

    def _float(self, op: Op) -> int:
        kinds, foldable = NEGATED, FOLDABLE
        if op.opcode == "fpext":
            kinds = WIDENED
        elif op.opcode not in _FROM_INTEGER and not state_of(op.mode) & FLUSHES:
            kinds |= RAW
        for value in op.args:
            if not (source := self.of(value)) & FOLDABLE:
                return kinds
            if not source & CONSTANT:
                foldable = DISGUISED
        if foldable == DISGUISED:
            return kinds | DISGUISED
        return kinds | (CONSTANT | PLUS_ZERO | ONE if op.opcode in _FROM_INTEGER else _ANY_CONSTANT)
