"""wmma. As on NVIDIA's GPUs since sm_80, a fragment is those of the mma instructions that cover its matrix.

The operand with more rows is mma's A, so for m8n32k16 the product is transposed.
"""

from collections.abc import Callable, Iterator

from ... import ir, syntax
from ...ir import I32, Access, Const, Value
from ..forms import Lower, Modifiers, instruction
from ..fragments import stored_operand, sum_layout
from ..lanes import lane_id
from ..lowering import Lowering
from ..types import TYPES, PtxType
from .floating.numbers import ROUNDINGS
from .matrix import dimensions, load_fragment, multiply, read_fragment, registers_for, write_fragment
from .memory import address_space

_USUAL = ".m16n16k16 .m8n32k16 .m32n8k16"
_EITHER = ".row .col"
_F16_REGISTERS = 8  # whatever the shape: the fragment repeats


def _height(shape: str) -> int:
    """The rows of one mma."""
    return min(max(dimensions(shape)[:2]), 16)


def _tile_rows(shape: str, matrix: str) -> int:
    """How many of the rows of "a", or the columns of "b", go into one mma."""
    m, n, _ = dimensions(shape)
    return _height(shape) if (m >= n) == (matrix == "a") else 8


def _registers(shape: str, matrix: str, type: PtxType) -> int:
    m, n, k = dimensions(shape)
    return registers_for({"a": m * k, "b": n * k, "c": m * n}[matrix], type)


def _may_be_spelt(m: Modifiers) -> bool:
    """PTX 6.0 to 6.2 had no .aligned, and only f16 factors."""
    words = {str(word).lstrip(".") for word in vars(m).values()}
    return bool(m.aligned) or (
        m.shape in _USUAL and words.isdisjoint(("bf16", "s8", "u8", "s32", "shared::cta"))
    )


def _memory_forms(
    action: str, operands: str, matrix: str, *rows: tuple[str, str, str]
) -> Callable[[Lower], Lower]:
    def declare(lower: Lower) -> Lower:
        for shapes, types, layouts in rows:
            instruction(
                f"wmma.{action}.matrix.sync{{.aligned}}.layout.shape{{.ss}}.type {operands}{{, stride:u32}}",
                valid=_may_be_spelt,
                matrix=matrix,
                layout=layouts,
                shape=shapes,
                ss=".global .shared .shared::cta",
                type=types,
            )(lower)
        return lower

    return declare


_FACTORS = (
    (_USUAL, ".f16 .bf16 .s8 .u8", _EITHER),
    (".m16n16k8", ".tf32", _EITHER),
    (".m8n8k4", ".f64", _EITHER),
)
_SUMS = (
    (_USUAL, ".f16 .f32 .s32", _EITHER),
    (".m16n16k8", ".f32", _EITHER),
    (".m8n8k4", ".f64", _EITHER),
    (".m8n8k32 .m8n8k128", ".s32", _EITHER),
)


@_memory_forms("load", "?d, [p]", ".a .b", *_FACTORS)
@_memory_forms("load", "?d, [p]", ".a", (".m8n8k32", ".s4 .u4", ".row"), (".m8n8k128", ".b1", ".row"))
@_memory_forms("load", "?d, [p]", ".b", (".m8n8k32", ".s4 .u4", ".col"), (".m8n8k128", ".b1", ".col"))
def load_factor(
    b: Lowering, m: Modifiers, result: syntax.Operand, address: syntax.Address, stride: Value | None
) -> None:
    *sides, depth = dimensions(m.shape)
    rows, bits = sides[m.matrix == "b"], m.type.bits
    k_is_contiguous = (m.matrix == "a") == (m.layout == "row")
    chunks = registers_for(depth, m.type, threads=1)
    stored = stored_operand(rows, _tile_rows(m.shape, m.matrix), chunks, bits, k_is_contiguous)
    stride = stride or Const(I32, depth if k_is_contiguous else rows)
    step = b.mul(stride, bits // 8) if bits >= 8 else b.lshr(stride, (8 // bits).bit_length() - 1)
    values = load_fragment(
        b, stored, ir.F64 if bits == 64 else I32, b.locate(address, address_space(m.ss)), step
    )
    write_fragment(b, result, values * (_F16_REGISTERS // len(values) if m.type.name == "f16" else 1), m.type)


def _sum_pointers(
    b: Lowering, m: Modifiers, address: syntax.Address, stride: Value | None
) -> Iterator[tuple[Value, ir.Type]]:
    """Where the fragment's elements lie, in order, and as what: two together where they are neighbours."""
    rows, columns, _ = dimensions(m.shape)
    stride = stride or Const(I32, columns if m.layout == "row" else rows)
    pairs_are_neighbours = (m.layout == "row") == (rows >= columns)
    size, tile = m.type.bits // 8, _height(m.shape)
    down, across = (b.mul(stride, size), Const(I32, size))[:: 1 if pairs_are_neighbours else -1]
    own = b.add(b.mul(b.lshr(lane_id(b), 2), down), b.mul(b.shl(b.and_(lane_id(b), 3), 1), across))
    start = b.ptradd(b.locate(address, address_space(m.ss)), own)
    in_first_lane = sorted((register, at) for at, (register, lane) in sum_layout(tile).items() if lane == 0)
    for top in range(0, max(rows, columns), tile):
        for left in range(0, min(rows, columns), 8):
            for _, (row, column) in in_first_lane[:: 1 + pairs_are_neighbours]:
                pointer = b.ptradd(b.ptradd(start, b.mul(down, top + row)), b.mul(across, left + column))
                yield pointer, ir.vector_type(m.type.ir, 2) if pairs_are_neighbours else m.type.ir


@_memory_forms("load", "?d, [p]", ".c", *_SUMS)
def load_sum(
    b: Lowering, m: Modifiers, result: syntax.Operand, address: syntax.Address, stride: Value | None
) -> None:
    loaded = [b.load(type, at, Access(type.bits // 8)) for at, type in _sum_pointers(b, m, address, stride)]
    values = [value for each in loaded for value in b.unpack(each, m.type.ir)]
    if m.type.bits == 16:
        values = b.regroup(values, I32)
    write_fragment(b, result, values, m.type)


@_memory_forms("store", "[p], ?r", ".d", *_SUMS)
def store_sum(
    b: Lowering, m: Modifiers, address: syntax.Address, source: syntax.Operand, stride: Value | None
) -> None:
    registers = read_fragment(b, source, _registers(m.shape, "c", m.type), m.type)
    values = (value for register in registers for value in b.unpack(register, m.type.ir))
    for pointer, type in _sum_pointers(b, m, address, stride):
        b.store(pointer, b.pack([next(values) for _ in type.members or [type]], type), Access(type.bits // 8))


def _product_form(
    modifiers: str, shapes: str, sums: str, factors: str = "", **choices: str
) -> Callable[[Lower], Lower]:
    types = ".dtype.atype.btype.ctype" if factors else ".dtype.ctype"
    choices = {"alayout": _EITHER, "blayout": _EITHER, "atype": factors, "btype": factors} | choices
    return instruction(
        f"wmma.mma{modifiers}.sync{{.aligned}}.alayout.blayout.shape{types} ?d, ?a, ?b, ?c",
        valid=lambda m: _may_be_spelt(m) and m.atype is m.btype,
        shape=shapes,
        dtype=sums,
        ctype=sums,
        **choices,
    )


@_product_form("", _USUAL, ".f16 .f32")
@_product_form("", _USUAL, ".f32", ".bf16")
@_product_form("", ".m16n16k8", ".f32", ".tf32")
@_product_form("{.rnd}", ".m8n8k4", ".f64", ".f64", rnd=ROUNDINGS)
@_product_form("{.satfinite}", _USUAL, ".s32", ".s8 .u8")
@_product_form("{.satfinite}", ".m8n8k32", ".s32", ".s4 .u4", alayout=".row", blayout=".col")
@_product_form(".op.popc", ".m8n8k128", ".s32", ".b1", alayout=".row", blayout=".col", op=".xor .and")
def multiply_accumulate(b: Lowering, m: Modifiers, result: syntax.Operand, *sources: syntax.Operand) -> None:
    rows, columns, _ = dimensions(m.shape)
    type = m.atype or TYPES["f16"]
    factors = []
    for matrix, source, side in zip("ab", sources, (rows, columns), strict=False):
        count = _registers(m.shape, matrix, type)
        values = read_fragment(b, source, _F16_REGISTERS if type.name == "f16" else count, type)
        step = count * _tile_rows(m.shape, matrix) // side
        factors.append([values[n : n + step] for n in range(0, count, step)])
    first, second = factors if rows >= columns else factors[::-1]
    addends = read_fragment(b, sources[2], _registers(m.shape, "c", m.ctype), m.ctype)
    step, sums = len(addends) // len(first) // len(second), []
    for index, (x, y) in enumerate((x, y) for x in first for y in second):
        z = addends[index * step : index * step + step]
        sums += multiply(b, m, _height(m.shape), (m.dtype, type, type, m.ctype), x, y, z)
    write_fragment(b, result, sums, m.dtype)
