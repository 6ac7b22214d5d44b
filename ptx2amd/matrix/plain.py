"""The product that any target can run: each lane fetches the rows and columns that its own sums need."""

from collections.abc import Sequence
from functools import cache

from ..builder import Builder
from ..editing import new_function
from ..ir import BF16, F16, F32, I32, Function, Module, Op, Type, Value, record_type
from ..lower.fragments import Product
from ..lower.instructions.dot import dot4
from ..lower.instructions.floating.conversion import to_f32
from ..lower.instructions.floating.numbers import call, need
from .moves import Mover, Source
from .values import operands

Sources = tuple[Source, ...]
TF32_BITS = 0xFFFFE000


@cache
def _steps(product: Product) -> list[tuple[Sources, list[tuple[Sources, Sources]]]]:
    """For each register of D, where each lane finds C, and then each pair of chunks."""
    first, second, addend, result = product.layouts()
    cell = {place: at for at, place in result.items()}
    steps = []
    for register in range(len(result) // 32):
        cells = [cell[register, lane] for lane in range(32)]
        pairs = [
            (tuple(first[row, k] for row, _ in cells), tuple(second[column, k] for _, column in cells))
            for k in range(product.chunks)
        ]
        steps.append((tuple(addend[at] for at in cells), pairs))
    return steps


def _elements(b: Builder, kind: str, chunk: Value) -> list[Value]:
    if kind in ("f16", "bf16"):
        return [to_f32(b, each) for each in b.unpack(chunk, F16 if kind == "f16" else BF16)]
    if kind == "tf32":
        return [b.bitcast(b.and_(b.as_int(chunk), TF32_BITS), F32)]
    return [chunk]


def _accumulate(b: Builder, product: Product, x: Value, y: Value, total: Value) -> Value:
    if product.kind == "i8":
        return dot4(b, x, y, total, *product.signed)
    if product.kind in ("xor", "and"):
        return b.add(b.count_ones(b.binary(product.kind, x, y)), total)
    # The manual leaves f32 denormals open here, so they are no reason to write MODE.
    return call(
        b, "fma", x, y, total, mode=need(total.type, product.rounding, None if total.type is F32 else False)
    )


def _multiply(
    b: Builder, mover: Mover, product: Product, type: Type, fragments: Sequence[Sequence[Value]]
) -> Value:
    steps, element = _steps(product), type.members[0]
    factor = element if product.kind in ("f32", "f64") else I32
    factors = [[b.bitcast(value, factor) for value in fragment] for fragment in fragments[:2]]
    totals = [b.bitcast(mover.gather(b, fragments[2], sources), element) for sources, _ in steps]
    for k in range(product.chunks):
        fetched: dict[tuple[int, Sources], list[Value]] = {}
        for register, (_, pairs) in enumerate(steps):
            for key in enumerate(pairs[k]):
                if key not in fetched:
                    fetched[key] = _elements(b, product.kind, mover.gather(b, factors[key[0]], key[1]))
            for x, y in zip(*(fetched[key] for key in enumerate(pairs[k])), strict=True):
                totals[register] = _accumulate(b, product, x, y, totals[register])
    return b.vector(totals)


class PlainProducts:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._functions: dict[Product, Function] = {}

    def inline(self, b: Builder, mover: Mover, op: Op) -> Value:
        return _multiply(b, mover, op.attr.detail, op.type, operands(op))

    def call(self, b: Builder, op: Op) -> Value:
        """Slower to run, but only one copy is compiled."""
        words = [word for value in op.args[1:] for word in b.unpack(value, I32)]
        if op.attr.detail not in self._functions:
            self._functions[op.attr.detail] = self._function(b, op, len(words))
        function = self._functions[op.attr.detail]
        record = b.emit("call", function.result, words, function)
        return b.pack([b.field(record, n) for n in range(len(function.result.members))], op.type)

    def _function(self, caller: Builder, op: Op, count: int) -> Function:
        b = new_function(self._module, f"ptx2amd.mma.{len(self._functions)}", op.position, caller.target)
        function = b.function
        function.parameters = [Op("parameter", I32, [], index, op.position) for index in range(count)]
        function.result = record_type(*[I32] * (op.type.bits // 32))
        mover, words = Mover(function), iter(function.parameters)
        fragments = [
            [b.pack([next(words) for _ in range(value.type.bits // 32)], value.type) for value in fragment]
            for fragment in operands(op)
        ]
        b.terminate("return", b.unpack(_multiply(b, mover, op.attr.detail, op.type, fragments), I32))
        mover.finish()
        return function
