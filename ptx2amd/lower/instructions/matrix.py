"""mma, ldmatrix, stmatrix and movmatrix. Products and loads become collectives, which `matrix` expands."""

import re
from collections.abc import Sequence

from ... import ir, syntax
from ...builder import Builder
from ...ir import F16, I16, I32, VOID, Access, Collective, Const, Intrinsic, Value
from ..forms import Modifiers, instruction
from ..fragments import Product, Stored, stored_8x8
from ..lanes import FULL_MASK, lane_id, permute, read_lane, where
from ..lowering import Lowering
from ..types import B32, PtxType
from .floating.conversion import from_f32, to_f32
from .floating.minifloats import as_halves
from .floating.numbers import ROUNDING, ROUNDINGS
from .memory import locate_shared

EVERYONE = Const(I32, FULL_MASK)
_NIBBLES = 0x0F0F0F0F


def dimensions(shape: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", shape)]


def _register_for(element: PtxType) -> PtxType:
    """Elements narrower than a register come packed in one."""
    return element if element.bits >= 32 and element.kind != "format" else B32


def registers_for(elements: int, type: PtxType, threads: int = 32) -> int:
    """How many each thread needs, to hold its share of a matrix."""
    return elements * type.bits // max(type.bits, 32) // threads


def read_fragment(b: Lowering, operand: syntax.Operand, count: int, type: PtxType) -> list[Value]:
    return [b.read(item, _register_for(type)) for item in b.elements(operand, count)]


def write_fragment(b: Lowering, operand: syntax.Operand, values: Sequence[Value], type: PtxType) -> None:
    for item, value in zip(b.elements(operand, len(values)), values, strict=True):
        b.write(item, value, _register_for(type))


def load_fragment(b: Lowering, stored: Stored, type: ir.Type, *place: Value) -> list[Value]:
    b.unit.module.has_matrices, count = True, len(stored.pieces)
    load = Collective("load fragment", None, aligned=True, detail=stored)
    loaded = b.collective(load, ir.vector_type(type, count), EVERYONE, *place)
    return [b.extract(loaded, index) for index in range(count)]


def _widened(b: Lowering, words: list[Value], type: PtxType) -> list[Value]:
    """Each chunk of 4-bit integers, or of 8-bit floats, as two chunks of a type that has twice the bits."""
    if type.bits == 4:
        halves = [[b.and_(b.lshr(word, shift), _NIBBLES) for word in words] for shift in (0, 4)]
        if type.signed:
            halves = [[b.or_(x, b.mul(b.and_(x, 0x08080808), 0x1E)) for x in half] for half in halves]
    else:
        pairs = zip(*(b.unpack(word, I16) for word in words), strict=True)
        halves = [[b.as_int(as_halves(b, x, f"{type.name}x2")) for x in half] for half in pairs]
    return halves[0] + halves[1]


def _halves_as_f32(b: Lowering, words: list[Value]) -> list[Value]:
    return [to_f32(b, half) for word in words for half in b.unpack(word, F16)]


def multiply(
    b: Lowering,
    m: Modifiers,
    rows: int,
    types: Sequence[PtxType],
    x: list[Value],
    y: list[Value],
    z: list[Value],
) -> list[Value]:
    """One product with 8 columns. `types` are those of D, A, B and C."""
    result_type, x_type, y_type, z_type = types
    kind, quad_pairs = x_type.name, tuple[str, ...]()
    if kind in ("s4", "u4", "e4m3", "e5m2"):
        x, y = _widened(b, x, x_type), _widened(b, y, y_type)
        kind = "f16" if kind[0] == "e" else "s8"
    elif m.shape == "m8n8k4" and kind == "f16":
        x, y, kind = _halves_as_f32(b, x), _halves_as_f32(b, y), "f32"
        ways = [
            "along" if given == usual else "across"
            for given, usual in ((m.alayout, "row"), (m.blayout, "col"))
        ]
        quad_pairs = (*ways, z_type.name, result_type.name)
    kind = {"s8": "i8", "u8": "i8", "b1": m.op}.get(kind, kind)
    signed = x_type.name != "u8", y_type.name != "u8"
    product = Product(kind, rows, 4 if quad_pairs else 4 * len(y), signed, ROUNDING[m.rnd], quad_pairs)
    addends = _halves_as_f32(b, z) if z_type.name == "f16" else z
    if m.satfinite:  # the products alone cannot overflow
        addends = [Const(I32, 0)] * len(z)
    b.unit.module.has_matrices = True
    mma = Collective("mma", None, aligned=True, detail=product)
    total = b.collective(mma, ir.vector_type(addends[0].type, len(addends)), EVERYONE, *x, *y, *addends)
    sums = [b.extract(total, index) for index in range(len(addends))]
    if m.satfinite:
        return [b.intrinsic(Intrinsic("llvm.sadd.sat"), I32, *pair) for pair in zip(sums, z, strict=True)]
    if result_type.name == "f16":
        return b.regroup([from_f32(b, each, F16, "rn") for each in sums], I32)
    return sums


def _form(shapes: str, result: str, factors: str, **choices: str) -> dict[str, str]:
    layouts = {"alayout": ".row", "blayout": ".col"}
    return (
        layouts
        | {"shape": shapes, "dtype": result, "atype": factors, "btype": factors, "ctype": result}
        | choices
    )


_MMA = "mma.sync.aligned.shape.alayout.blayout{}.dtype.atype.btype.ctype ?d, ?a, ?b, ?c"
_SUMS = ".f16 .f32"


def _sums_agree(m: Modifiers) -> bool:
    return m.dtype is m.ctype or (m.shape == "m8n8k4" and m.dtype.name == "f32")


@instruction(
    _MMA.format(""),
    valid=_sums_agree,
    **_form(".m8n8k4", _SUMS, ".f16", alayout=".row .col", blayout=".row .col"),
)
@instruction(_MMA.format(""), valid=_sums_agree, **_form(".m16n8k8 .m16n8k16", _SUMS, ".f16"))
@instruction(_MMA.format(""), valid=_sums_agree, **_form(".m16n8k16 .m16n8k32", _SUMS, ".e4m3 .e5m2"))
@instruction(_MMA.format(""), valid=None, **_form(".m16n8k8 .m16n8k16", ".f32", ".bf16"))
@instruction(_MMA.format(""), valid=None, **_form(".m16n8k4 .m16n8k8", ".f32", ".tf32"))
@instruction(
    _MMA.format("{.rnd}"),
    valid=None,
    **_form(".m8n8k4 .m16n8k4 .m16n8k8 .m16n8k16", ".f64", ".f64", rnd=ROUNDINGS),
)
@instruction(
    _MMA.format("{.satfinite}"), valid=None, **_form(".m8n8k16 .m16n8k16 .m16n8k32", ".s32", ".s8 .u8")
)
@instruction(
    _MMA.format("{.satfinite}"), valid=None, **_form(".m8n8k32 .m16n8k32 .m16n8k64", ".s32", ".s4 .u4")
)
@instruction(
    _MMA.format(".op.popc"),
    valid=None,
    **_form(".m8n8k128 .m16n8k128 .m16n8k256", ".s32", ".b1", op=".xor .and"),
)
def multiply_accumulate(b: Lowering, m: Modifiers, result: syntax.Operand, *sources: syntax.Operand) -> None:
    rows, columns, depth = dimensions(m.shape)
    types = m.dtype, m.atype, m.btype, m.ctype
    threads = 8 if m.shape == "m8n8k4" and m.atype.name == "f16" else 32
    x, y, z = (
        read_fragment(b, source, registers_for(elements, type, threads), type)
        for source, elements, type in zip(
            sources, (rows * depth, columns * depth, rows * columns), types[1:], strict=True
        )
    )
    write_fragment(b, result, multiply(b, m, rows, types, x, y, z), m.dtype)


_MATRICES = "matrix.sync.aligned.m8n8.count{.trans}{.ss}.b16"
_CHOICES = {"count": ".x1 .x2 .x4", "ss": ".shared .shared::cta"}


def _line_address(b: Lowering, m: Modifiers, address: syntax.Address) -> Value:
    return b.address(locate_shared(b, m, address), I32)


@instruction(f"ld{_MATRICES} d:b32*count, [a]", valid=None, **_CHOICES)
def load_matrices(b: Lowering, m: Modifiers, address: syntax.Address) -> list[Value]:
    return load_fragment(b, stored_8x8(int(m.count[1]), bool(m.trans)), I32, _line_address(b, m, address))


@instruction(f"st{_MATRICES} [a], r:b32*count", valid=None, **_CHOICES)
def store_matrices(b: Lowering, m: Modifiers, address: syntax.Address, words: list[Value]) -> None:
    stored = stored_8x8(len(words), bool(m.trans))

    def expand(b: Builder, members: Value, line: Value, *words: Value) -> None:
        g, t = b.lshr(lane_id(b), 2), b.and_(lane_id(b), 3)
        first, byte = (b.shl(t, 1), b.shl(g, 1)) if m.trans else (g, b.shl(t, 2))
        for pieces, word in zip(stored.pieces, words, strict=True):
            for (number, _), part in zip(
                pieces[0], b.unpack(word, ir.int_type(8 * stored.piece_bytes)), strict=True
            ):
                start = b.pointer(read_lane(b, line, b.add(first, number)), ir.SHARED)
                b.store(b.ptradd(start, byte), part, Access(stored.piece_bytes))

    b.collective(
        Collective("stmatrix", expand, aligned=True), VOID, EVERYONE, _line_address(b, m, address), *words
    )


def _transpose(b: Builder, members: Value, word: Value) -> Value:
    is_odd_row = where(b, [lane & 4 for lane in range(32)])
    halves = []
    for half in (0, 1):
        other = permute(b, word, [lane % 4 * 8 + 4 * half + lane // 8 for lane in range(32)])
        halves.append(b.select(is_odd_row, *b.unpack(other, I16)[::-1]))
    return b.pack(halves, I32)


@instruction("movmatrix.sync.aligned.m8n8.trans.b16 d:b32, a:b32")
def move_matrix(b: Lowering, m: Modifiers, word: Value) -> Value:
    return b.collective(Collective("movmatrix", _transpose, aligned=True), I32, EVERYONE, word)
