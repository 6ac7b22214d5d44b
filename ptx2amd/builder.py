"""Builds IR one operation at a time, and folds what is constant or undoes the step before.

A Python `int` may stand for a constant wherever another operand gives its type.
"""

import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

from .diagnostics import NOWHERE
from .ir import (
    F16,
    F32,
    F64,
    FRACTION_BITS,
    I1,
    I32,
    VOID,
    Access,
    Block,
    Collective,
    Const,
    Function,
    Intrinsic,
    Mode,
    Op,
    Type,
    Value,
    int_type,
    vector_type,
)

_FOLDS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
}  # fmt: skip
COMMUTATIVE = frozenset(("add", "mul", "and", "or", "xor"))
ZERO_IS_IDENTITY = frozenset(("add", "sub", "or", "xor", "shl", "lshr", "ashr"))
# Masks for llvm.is.fpclass, by PTX's names. It counts zeros as normal.
FLOAT_CLASSES = {
    "finite": 0x1F8, "infinite": 0x204, "number": 0x3FC, "notanumber": 0x003,
    "normal": 0x168, "subnormal": 0x090,
}  # fmt: skip
_FLOAT_FORMATS = {F16: "<e", F32: "<f", F64: "<d"}


def float_const(type: Type, value: float) -> Const:
    return Const(type, int.from_bytes(struct.pack(_FLOAT_FORMATS[type], value), "little"))


def _fold_binary(opcode: str, x: Value, y: Const) -> Value | None:
    if isinstance(x, Const):
        if opcode in _FOLDS:
            return Const(x.type, _FOLDS[opcode](x.bits, y.bits))
        if opcode in ("udiv", "urem") and y.bits:
            return Const(x.type, divmod(x.bits, y.bits)[opcode == "urem"])
        if opcode in ("shl", "lshr", "ashr") and y.bits < x.type.bits:
            bits = x.signed if opcode == "ashr" else x.bits
            return Const(x.type, bits << y.bits if opcode == "shl" else bits >> y.bits)
    if y.bits == 0:
        return x if opcode in ZERO_IS_IDENTITY else y if opcode in ("and", "mul") else None
    if (opcode == "mul" and y.bits == 1) or (opcode == "and" and y.signed == -1):
        return x
    return None


class Builder:
    def __init__(self, function: Function, block: Block, position: int = NOWHERE) -> None:
        self.function = function
        self.target = function.target
        self.block = block  # operations go at its end
        self.position = position  # and are blamed on this place in the source

    def emit(self, opcode: str, type: Type, args: list[Value], attr: Any = None) -> Op:
        op = Op(opcode, type, args, attr, self.position)
        self.block.ops.append(op)
        return op

    # Integers

    def binary(self, opcode: str, x: Value | int, y: Value | int, flags: str | None = None) -> Value:
        if isinstance(x, int):
            assert isinstance(y, Value)
            x = Const(y.type, x)
        elif isinstance(y, int):
            y = Const(x.type, y)
        assert isinstance(y, Value)
        if type(x) is Const and opcode in COMMUTATIVE:
            x, y = y, x
        if type(y) is Const and x.type.kind == "int" and (folded := _fold_binary(opcode, x, y)):
            return folded
        return self.emit(opcode, x.type, [x, y], flags)

    def add(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("add", x, y)

    def sub(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("sub", x, y)

    def mul(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("mul", x, y)

    def and_(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("and", x, y)

    def or_(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("or", x, y)

    def xor(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("xor", x, y)

    def shl(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("shl", x, y)

    def lshr(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("lshr", x, y)

    def ashr(self, x: Value | int, y: Value | int) -> Value:
        return self.binary("ashr", x, y)

    def not_(self, x: Value) -> Value:
        return self.binary("xor", x, -1)

    def icmp(self, predicate: str, x: Value, y: Value | int) -> Value:
        if isinstance(y, int):
            y = Const(x.type, y)
        if isinstance(x, Const) and isinstance(y, Const):
            pair = (x.signed, y.signed) if predicate[0] == "s" else (x.bits, y.bits)
            return Const(I1, getattr(operator, predicate[-2:])(*pair))
        return self.emit("icmp", I1, [x, y], predicate)

    def select(self, condition: Value, if_true: Value | int, if_false: Value | int) -> Value:
        if isinstance(if_true, int):
            assert isinstance(if_false, Value)
            if_true = Const(if_false.type, if_true)
        if isinstance(if_false, int):
            if_false = Const(if_true.type, if_false)
        if isinstance(condition, Const):
            return if_true if condition.bits else if_false
        if if_true is if_false:
            return if_true
        return self.emit("select", if_true.type, [condition, if_true, if_false])

    def extreme(self, name: str, x: Value, y: Value | int) -> Value:
        """`name` is umin, umax, smin or smax."""
        if isinstance(y, int):
            y = Const(x.type, y)
        if isinstance(x, Const) and isinstance(y, Const) and x.type.kind == "int":
            return self.select(self.icmp(name[0] + ("lt" if name.endswith("min") else "gt"), x, y), x, y)
        return self.intrinsic(Intrinsic(f"llvm.{name}"), x.type, x, y)

    def count_ones(self, x: Value) -> Value:
        return self.resize(self.intrinsic(Intrinsic("llvm.ctpop"), x.type, x), I32)

    # Floats and intrinsics

    def moded(self, opcode: str, type: Type, args: list[Value], mode: Mode | None, attr: Any = None) -> Op:
        """An operation whose result depends on the fields of MODE that `mode` sets."""
        op = self.emit(opcode, type, args, attr)
        op.mode = mode
        return op

    def intrinsic(self, intrinsic: Intrinsic, type: Type, *args: Value, mode: Mode | None = None) -> Op:
        return self.moded("intrinsic", type, list(args), mode, intrinsic)

    def collective(self, collective: Collective, type: Type, members: Value, *operands: Value) -> Op:
        return self.emit("collective", type, [members, *operands], collective)

    def field(self, record: Value, index: int) -> Value:
        return self.emit("field", record.type.members[index], [record], index)

    def is_in_class(self, x: Value, name: str) -> Value:
        return self.intrinsic(Intrinsic("llvm.is.fpclass"), I1, x, Const(I32, FLOAT_CLASSES[name]))

    def flush(self, x: Value) -> Value:
        """A scalar float with a denormal made zero. It goes by the bits, so any mode will do."""
        sign = 1 << x.type.bits - 1
        if isinstance(x, Const):
            return x if x.bits % sign >> FRACTION_BITS[x.type] else Const(x.type, x.bits & sign)
        return self.select(
            self.is_in_class(x, "subnormal"), self.bitcast(self.and_(self.as_int(x), sign), x.type), x
        )

    def veil(self, x: Value) -> Value:
        return self.emit("veil", x.type, [x])

    def blur(self, x: Value) -> Value:
        """Hides an integer only from passes on LLVM's IR. Unlike a veil, it leaves a uniform one uniform."""
        return self.intrinsic(Intrinsic("llvm.expect"), x.type, x, Const(x.type, 0))

    def pin(self, x: Value) -> Value:
        return self.emit("pin", x.type, [x])

    # Changes of type

    def bitcast(self, x: Value, type: Type) -> Value:
        if isinstance(x, Op) and x.opcode == "bitcast":
            x = x.args[0]
        if x.type is type:
            return x
        assert x.type.bits == type.bits, f"bitcast from {x.type} to {type}"
        return Const(type, x.bits) if isinstance(x, Const) else self.emit("bitcast", type, [x])

    def as_int(self, x: Value) -> Value:
        return self.bitcast(x, int_type(x.type.bits))

    def resize(self, x: Value, type: Type, signed: bool = False) -> Value:
        """An integer, cut or extended to `type`."""
        if x.type is type:
            return x
        if isinstance(x, Const):
            return Const(type, x.signed if signed else x.bits)
        if type.bits > x.type.bits:
            return self.emit("sext" if signed else "zext", type, [x])
        if isinstance(x, Op) and x.opcode in ("zext", "sext", "trunc"):
            return self.resize(x.args[0], type, x.opcode == "sext")
        return self.emit("trunc", type, [x])

    def vector(self, elements: Sequence[Value]) -> Value:
        type = vector_type(elements[0].type, len(elements))
        constants = [x.bits << n * x.type.bits for n, x in enumerate(elements) if isinstance(x, Const)]
        if len(constants) == len(elements):
            return Const(type, sum(constants))
        wholes = {
            x.args[0] if isinstance(x, Op) and x.opcode == "extract" and x.attr == n else None
            for n, x in enumerate(elements)
        }
        if len(wholes) == 1 and (whole := wholes.pop()) and whole.type is type:
            return whole
        return self.emit("vector", type, list(elements))

    def extract(self, vector: Value, index: int) -> Value:
        element = vector.type.members[index]
        if isinstance(vector, Const):
            return Const(element, vector.bits >> index * element.bits)
        if isinstance(vector, Op) and vector.opcode == "vector":
            return vector.args[index]
        return self.emit("extract", element, [vector], index)

    def pack(self, parts: Sequence[Value], type: Type) -> Value:
        """One value from the bits of `parts`, which have one type; the first is lowest."""
        return self.bitcast(self.vector(parts) if len(parts) > 1 else parts[0], type)

    def regroup(self, parts: Sequence[Value], type: Type) -> list[Value]:
        """Values of `type`, each packed from as many of `parts` as it takes."""
        step = type.bits // parts[0].type.bits
        return [self.pack(parts[n : n + step], type) for n in range(0, len(parts), step)]

    def unpack(self, x: Value, part: Type) -> list[Value]:
        count = x.type.bits // part.bits
        if count == 1:
            return [self.bitcast(x, part)]
        vector = self.bitcast(x, vector_type(part, count))
        return [self.extract(vector, index) for index in range(count)]

    # Memory

    def pointer(self, address: Value, space: Type) -> Value:
        address = self.resize(address, int_type(space.bits))
        if isinstance(address, Op) and address.opcode == "ptrtoint" and address.args[0].type is space:
            return address.args[0]
        return self.emit("inttoptr", space, [address])

    def address(self, pointer: Value, type: Type) -> Value:
        if isinstance(pointer, Op) and pointer.opcode == "inttoptr":
            return self.resize(pointer.args[0], type)
        return self.resize(self.emit("ptrtoint", int_type(pointer.type.bits), [pointer]), type)

    def ptradd(self, pointer: Value, offset: Value | int) -> Value:
        index = int_type(pointer.type.bits)
        offset = Const(index, offset) if isinstance(offset, int) else self.resize(offset, index, signed=True)
        if isinstance(offset, Const) and offset.bits == 0:
            return pointer
        return self.emit("ptradd", pointer.type, [pointer, offset])

    def to_space(self, pointer: Value, space: Type) -> Value:
        """The same byte's address in another space. One of the two is generic."""
        if isinstance(pointer, Op) and pointer.opcode == "addrspacecast" and pointer.args[0].type is space:
            return pointer.args[0]
        if pointer.type is space:
            return pointer
        if isinstance(pointer, Op) and pointer.opcode == "inttoptr" and pointer.type.bits == space.bits:
            return self.pointer(pointer.args[0], space)  # global and generic addresses are the same numbers
        return self.emit("addrspacecast", space, [pointer])

    def load(self, type: Type, pointer: Value, access: Access) -> Op:
        return self.emit("load", type, [pointer], access)

    def store(self, pointer: Value, value: Value, access: Access) -> Op:
        return self.emit("store", VOID, [pointer, value], access)

    def fence(self, ordering: str, scope: str) -> None:
        self.emit("fence", VOID, [], Access(ordering=ordering, scope=scope))

    # Control flow

    def new_block(self, label: str = "") -> Block:
        block = Block(label)
        self.function.blocks.append(block)
        return block

    def terminate(
        self, opcode: str, args: list[Value], successors: Sequence[Block] = (), attr: Any = None
    ) -> None:
        self.emit(opcode, VOID, args, attr)
        self.block.successors = list(successors)

    def jump(self, target: Block) -> None:
        self.terminate("jump", [], [target])

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> None:
        self.terminate("branch", [condition], [if_true, if_false])

    def phi(self, type: Type, incoming: Sequence[tuple[Value, Block]] = ()) -> Op:
        op = Op(
            "phi", type, [value for value, _ in incoming], [block for _, block in incoming], self.position
        )
        self.block.phis.append(op)
        return op

    def repeat(
        self, start: Sequence[Value], body: Callable[..., tuple[Value, Sequence[Value]]]
    ) -> Sequence[Value]:
        """A loop that runs at least once. `body` takes the carried values, and gives the condition for going
        round again and their next values. The last of those are returned."""
        before, header = self.block, self.new_block()
        self.jump(header)
        self.block = header
        phis = [self.phi(value.type, [(value, before)]) for value in start]
        again, latest = body(*phis)
        for phi, value in zip(phis, latest, strict=True):
            phi.args.append(value)
            phi.attr.append(self.block)
        self.branch(again, header, after := self.new_block())
        self.block = after
        return latest

    def when(self, condition: Value, build: Callable[[], object]) -> None:
        then, join = self.new_block(), self.new_block()
        self.branch(condition, then, join)
        self.block = then
        build()
        self.jump(join)
        self.block = join

    def either(
        self,
        condition: Value,
        if_true: Callable[[], Sequence[Value]],
        if_false: Callable[[], Sequence[Value]],
    ) -> list[Value]:
        """Branch to the code that each function builds, and join the values that they return."""
        arms = [self.new_block(), self.new_block()]
        join = self.new_block()
        self.branch(condition, *arms)
        results, ends = [], []
        for self.block, build in zip(arms, (if_true, if_false), strict=True):
            results.append(build())
            ends.append(self.block)
            self.jump(join)
        self.block = join
        return [self.phi(x.type, [(x, ends[0]), (y, ends[1])]) for x, y in zip(*results, strict=True)]
