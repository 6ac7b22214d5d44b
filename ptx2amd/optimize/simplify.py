"""One walk down the dominator tree, which merges equal integer operations and uses their ranges.

Ranges come from the limits of a launch, from loop counters, and from the branches on the way to a block.
They decide comparisons, and so guards and branches; they make signed operations unsigned, and wide ones
narrow. What needs no range is left to LLVM. Nothing is moved.
"""

from collections.abc import Callable, Hashable

from ..builder import COMMUTATIVE, ZERO_IS_IDENTITY, Builder
from ..cfg import dominators
from ..editing import set_edges
from ..ir import I1, I32, I64, Block, Const, Function, Op, Value
from ..tracing import negated
from .induction import counter_range
from .ranges import (
    BINARY_RULES,
    NEGATED,
    SWAPPED,
    Range,
    Ranges,
    alignment_zeros,
    anything,
    decide,
    given,
    union,
    unsigned,
    wrapped,
)
from .remainders import remainder_range

_MAY_WRAP = frozenset(("add", "sub", "mul", "shl"))
_NARROWED = frozenset(("mul", "udiv", "urem"))
_UNSIGNED = {"ashr": "lshr", "sdiv": "udiv", "srem": "urem"}
_KEEPS_FIRST_IF = {"llvm.smin": "sle", "llvm.smax": "sge", "llvm.umin": "ule", "llvm.umax": "uge"}
_COUNTS_BITS = frozenset(("llvm.ctpop", "llvm.ctlz", "llvm.cttz"))
_MAX_ASSUMPTIONS = 16  # of one branch


def simplify(function: Function, replaced: dict[Value, Value]) -> Ranges:
    """Returns the range of each integer, which holds wherever it is used.

    On the way, it uses the values of `replaced` for its keys.
    """
    return _Simplifier(function, replaced).run()


class _Simplifier:
    def __init__(self, function: Function, replaced: dict[Value, Value]) -> None:
        self.function = function
        self.tree = dominators(function.blocks[0])
        self.ranges = Ranges()
        self.replaced = replaced
        self.numbers: dict[Hashable, tuple[Op, Block]] = {}
        self.path: dict[Block, list[tuple[Value, Range]]] = {}  # the dominators, and the ranges that each hid
        self.reached: set[Block] = set()
        self.passed: set[Block] = set()  # reached or not
        self.block = function.blocks[0]
        self.position = function.position  # of the operation in hand

    def run(self) -> Ranges:
        # In this order, all the blocks that jump forward to one come before it.
        children: dict[Block, list[Block]] = {block: [] for block in self.tree.order}
        for block in reversed(self.tree.order[1:]):
            children[self.tree.parent[block]].append(block)
        pending = [self.block]
        while pending:
            block = pending.pop()
            if block in self.path:
                self.ranges.update(reversed(self.path.pop(block)))
                continue
            self.path[block] = []
            pending += [block, *children[block]]
            self._visit(block)
            self.passed.add(block)
        self._finish()
        return self.ranges

    def _finish(self) -> None:
        self.function.blocks = [block for block in self.function.blocks if block in self.reached]
        for block in self.function.blocks:
            for phi in block.phis:
                edges = zip(phi.args, phi.attr, strict=True)
                set_edges(phi, [(self.replaced.get(x, x), at) for x, at in edges if self._jumps(at, block)])

    def _jumps(self, source: Block, target: Block) -> bool:
        return source in self.reached and target in source.successors

    def _visit(self, block: Block) -> None:
        sources = self.tree.predecessors[block]
        earlier = [source for source in sources if self._jumps(source, block)]
        later = [source for source in sources if source not in self.passed]
        if sources and not earlier:
            return
        self.block = block
        self.reached.add(block)
        if len(earlier) == 1 and (end := earlier[0].ops[-1]).opcode == "branch":
            self._assume(end.args[0], earlier[0].successors[0] is block)
        if block.phis:
            self._visit_phis(block, set(earlier), later)

        ops, block.ops = block.ops, []
        replaced, keep = self.replaced, block.ops.append
        for op in ops:
            for value in op.args:
                if value in replaced:
                    op.args = list(map(replaced.get, op.args, op.args))
                    break
            if op.opcode not in _VISITORS:
                keep(op)
            elif (result := self._add(op)) is not op:
                replaced[op] = result
        end = block.ops[-1]
        if end.opcode == "branch" and (condition := self.ranges[end.args[0]])[0] == condition[1]:
            end.opcode, end.args, block.successors = "jump", [], [block.successors[not condition[0]]]

    def _visit_phis(self, block: Block, earlier: set[Block], later: list[Block]) -> None:
        def range_of(value: Value) -> Range:
            return self.ranges[self.replaced.get(value, value)]

        phis, block.phis = block.phis, []
        found = Ranges()  # kept apart, because the phis of a block all change at once
        for phi in phis:
            pairs = zip(phi.args, phi.attr, strict=True)
            values = [self.replaced.get(value, value) for value, source in pairs if source in earlier]
            if not later and values.count(values[0]) == len(values):
                self.replaced[phi] = values[0]
                continue
            block.phis.append(phi)
            if phi.type.kind == "int" and values and len(later) <= 1:
                bounds = self.ranges[values[0]]
                for value in values[1:]:
                    bounds = union(bounds, self.ranges[value])
                found[phi] = counter_range(phi, bounds, block, later[0], range_of) if later else bounds
        self.ranges.update(found)

    def _assume(self, condition: Value, holds: bool) -> None:
        """Narrow the ranges, for the blocks that the current one dominates."""
        ranges, hidden, facts = self.ranges, self.path[self.block], [(condition, holds)]
        for test, holds in facts:  # the list grows as it is walked
            if type(test) is not Op or len(facts) > _MAX_ASSUMPTIONS:
                continue
            narrowed: list[tuple[Value, Range]] = [(test, (-holds, -holds, 0))]
            if test.opcode == ("and" if holds else "or"):
                facts += [(part, holds) for part in test.args]
            elif opposite := negated(test):
                facts.append((opposite, not holds))
            elif test.opcode == "icmp" and test.args[0].type.kind == "int":
                (x, y), signed = test.args, test.attr[0] != "u"
                relation = test.attr[-2:] if holds else NEGATED[test.attr[-2:]]
                narrowed.append((x, given(ranges[x], signed, relation, ranges[y], x.type.bits)))
                narrowed.append((y, given(ranges[y], signed, SWAPPED[relation], ranges[x], x.type.bits)))
            for value, bounds in narrowed:
                if type(value) is Op:
                    hidden.append((value, ranges[value]))
                    ranges[value] = bounds

    # Operations. A visitor returns the range of the result, a value to use instead, or None.

    def _add(self, op: Op) -> Value:
        """Put `op` at the end of the block, unless some other value will do."""
        self.position = op.position
        found = _VISITORS[op.opcode](self, op) if op.type.kind == "int" or op.opcode in _ADDRESSES else None
        if found is None:
            self.block.ops.append(op)
            return op
        if not isinstance(found, tuple):
            return found
        if found[0] == found[1]:
            return Const(op.type, found[0])
        key: tuple[object, ...] = op.opcode, op.type, op.attr
        for x in op.args:
            key += (x.bits if type(x) is Const else x,)
        if (known := self.numbers.get(key)) and known[1] in self.path:
            return known[0]
        self.numbers[key] = op, self.block
        self.ranges[op] = found
        self.block.ops.append(op)
        return op

    def _resized(self, opcode: str, x: Value) -> Value:
        return self._add(Op(opcode, I32 if opcode == "trunc" else I64, [x], None, self.position))

    def _binary(self, op: Op) -> Range | Value | None:
        opcode, bits, (x, y) = op.opcode, op.type.bits, op.args
        if type(x) is Const and opcode in COMMUTATIVE:
            op.args = [x, y] = [y, x]
        if x is y and opcode in ("sub", "xor"):
            return Const(op.type, 0)
        first, second = self.ranges[x], self.ranges[y]
        if second[0] == second[1]:
            if first[0] == first[1] and opcode in COMMUTATIVE:
                builder = Builder(self.function, self.block)
                return builder.binary(opcode, Const(op.type, first[0]), second[0])
            if _changes_nothing(opcode, first, second[0]):
                return x
            if opcode == "mul" and second[0].bit_count() == 1 and second[0] > 0 and self._prefers_shift(bits):
                opcode, y = "shl", Const(op.type, second[0].bit_length() - 1)
                op.opcode, op.args, second = opcode, [x, y], self.ranges[y]
        if opcode in _UNSIGNED:
            if first[0] >= 0 and second[0] >= 0:
                op.opcode = opcode = _UNSIGNED[opcode]
            elif opcode != "ashr":
                return anything(bits)
        if bits == 64 and opcode in _NARROWED and (narrow := self._narrow(op, first, second)):
            return narrow
        low, high, zeros = BINARY_RULES[opcode](first, second, bits)
        if opcode in _MAY_WRAP:
            if opcode == "sub" and (remainder := remainder_range(x, y, self.ranges)):
                low, high = max(low, remainder[0]), min(high, remainder[1])
            if -1 << bits - 1 <= low and high < 1 << bits - 1:
                op.attr = "nuw nsw" if low >= 0 and first[0] >= 0 and second[0] >= 0 else "nsw"
        elif opcode == "or" and (
            0 <= second[0] <= second[1] < 1 << first[2] or 0 <= first[0] <= first[1] < 1 << second[2]
        ):
            op.attr = "disjoint"
        return wrapped(low, high, zeros, bits)

    def _prefers_shift(self, bits: int) -> bool:
        """Elsewhere, one instruction widens an index, multiplies it and adds it to an address."""
        return bits < 64 or self.function.target.has("shift-add")

    def _narrow(self, op: Op, first: Range, second: Range) -> Value | None:
        """Drop the high words of a division or a product, where they are zero."""
        if op.opcode == "mul":
            for index, bounds in enumerate((first, second)):
                if type(value := op.args[index]) is Op and value.opcode != "zext" and _is_word(bounds):
                    op.args[index] = self._resized("zext", self._resized("trunc", value))
        elif _is_word(first) and _is_word(second):
            words = [self._resized("trunc", value) for value in op.args]
            return self._resized("zext", self._add(Op(op.opcode, I32, words, None, op.position)))
        return None

    def _cast(self, op: Op) -> Range | Value:
        (x,) = op.args
        bounds = self.ranges[x]
        if op.opcode == "trunc":
            if type(x) is Op and x.opcode in ("zext", "sext") and x.args[0].type is op.type:
                return x.args[0]
            if bounds[0] >= 0 and bounds[1] < 1 << op.type.bits:
                op.attr = "nuw"
        elif bounds[0] >= 0:
            op.opcode = "zext"
        elif op.opcode == "zext":
            bounds = unsigned(bounds, x.type.bits)
        return wrapped(*bounds, op.type.bits)

    def _compare(self, op: Op) -> Range | Value | None:
        x, y = op.args
        if x.type.kind != "int":
            return None
        first, second = self.ranges[x], self.ranges[y]
        if x is y:
            return Const(I1, op.attr[-2:] in ("eq", "le", "ge"))
        if (outcome := decide(op.attr, first, second, x.type.bits)) is not None:
            return Const(I1, outcome)
        if type(x) is Op and x.opcode == "select" and x.args[0].type is I1:
            outcomes = [decide(op.attr, self.ranges[arm], second, x.type.bits) for arm in x.args[1:]]
            if outcomes == [True, False]:  # as where a predicate became a number of bytes to copy
                return x.args[0]
        if x.type is I64:  # the scalar unit cannot order 64-bit numbers
            low, high, _ = union(first, second)
            if low >= 0 and high < 1 << 32:
                op.attr = op.attr.replace("s", "u")
            elif low < -1 << 31 or high >= 1 << 31:
                return anything(1)
            op.args = [self._resized("trunc", x), self._resized("trunc", y)]
        return anything(1)

    def _select(self, op: Op) -> Range | Value | None:
        condition, x, y = op.args
        low, high, _ = self.ranges[condition]
        if low == high and condition.type is I1:
            return x if low else y
        return union(self.ranges[x], self.ranges[y]) if op.type.kind == "int" else None

    def _intrinsic(self, op: Op) -> Range | Value | None:
        intrinsic, bits = op.attr, op.type.bits
        if intrinsic.effect or intrinsic.convergent or op.mode:
            return None
        if intrinsic.bounds:
            return intrinsic.bounds[0], intrinsic.bounds[1], 0
        if intrinsic.name in _COUNTS_BITS:
            return 0, bits, 0
        if op.type.kind != "int" or intrinsic.name not in BINARY_RULES:
            return None if op.args else anything(max(bits, 1))
        x, y = op.args
        first, second = self.ranges[x], self.ranges[y]
        if predicate := _KEEPS_FIRST_IF.get(intrinsic.name):
            if (outcome := decide(predicate, first, second, bits)) is not None:
                return x if outcome else y
        elif intrinsic.name == "llvm.abs" and first[0] >= 0:
            return x
        return wrapped(*BINARY_RULES[intrinsic.name](first, second, bits), bits)

    def _load(self, op: Op) -> Range | None:
        """Only what the loader gives a launch has bounds, and that never changes."""
        return (op.attr.bounds[0], op.attr.bounds[1], 0) if op.attr.bounds else None

    def _address(self, op: Op) -> Range:
        if op.opcode == "ptrtoint":
            return wrapped(*anything(op.type.bits)[:2], alignment_zeros(op.args[0]), op.type.bits)
        return anything(op.type.bits)


def _is_word(bounds: Range) -> bool:
    return bounds[0] >= 0 and bounds[1] < 1 << 32


def _changes_nothing(opcode: str, x: Range, y: int) -> bool:
    if opcode == "and":
        possible = (1 << x[1].bit_length()) - 1 if x[0] >= 0 else -1
        return not possible >> x[2] << x[2] & ~y
    return opcode in ZERO_IS_IDENTITY if y == 0 else y == 1 and opcode in ("mul", "udiv")


_ADDRESSES = frozenset(("select", "intrinsic", "ptradd"))  # visited even where they give no integer
_VISITORS: dict[str, Callable[[_Simplifier, Op], Range | Value | None]] = {
    **dict.fromkeys(("add", "sub", "mul", "udiv", "sdiv", "urem", "srem"), _Simplifier._binary),
    **dict.fromkeys(("and", "or", "xor", "shl", "lshr", "ashr"), _Simplifier._binary),
    **dict.fromkeys(("zext", "sext", "trunc"), _Simplifier._cast),
    **dict.fromkeys(("ptrtoint", "ptradd"), _Simplifier._address),
    "icmp": _Simplifier._compare,
    "select": _Simplifier._select,
    "intrinsic": _Simplifier._intrinsic,
    "load": _Simplifier._load,
}
