"""PTX's types: their sizes, which registers may hold them, and the IR type of their values."""

from .. import constants, ir, syntax
from ..builder import float_const
from ..diagnostics import error


class PtxType:
    __slots__ = ("bits", "ir", "kind", "name", "registers", "signed")

    def __init__(self, name: str, kind: str, value_type: ir.Type) -> None:
        self.name = name
        self.kind = kind  # "b", "s", "u", "f", "pred", or "format": bits in a .b register with a meaning
        self.ir = value_type
        self.bits = value_type.bits
        self.signed = name[0] == "s"
        self.registers: frozenset[PtxType] = frozenset()  # the register types that an operand may have

    def __repr__(self) -> str:
        return f".{self.name}"

    def takes_wider(self, register: PtxType) -> bool:
        """Whether ld, st and cvt may keep this type in the low bits of a wider `register`."""
        return register.bits > self.bits and self.kind != "pred" and self.mixes_with(register)

    def mixes_with(self, other: PtxType) -> bool:
        return other is self or "b" in (self.kind, other.kind) or {self.kind, other.kind} <= {"s", "u"}


def _formats(names: str, value_type: ir.Type) -> list[PtxType]:
    return [PtxType(name, "format", value_type) for name in names.split()]


REGISTER_TYPES = [
    PtxType("pred", "pred", ir.I1),
    *(PtxType(f"{kind}{bits}", kind, ir.int_type(bits)) for kind in "bsu" for bits in (8, 16, 32, 64)),
    PtxType("b128", "b", ir.I128),
    *(PtxType(value_type.name, "f", value_type) for value_type in (ir.F16, ir.F32, ir.F64)),
    PtxType("f16x2", "f", ir.vector_type(ir.F16, 2)),
]
_INSTRUCTION_TYPES = [
    *_formats("bf16", ir.BF16),
    *_formats("bf16x2", ir.vector_type(ir.BF16, 2)),
    *_formats("f32x2", ir.vector_type(ir.F32, 2)),
    *_formats("s16x2 u16x2", ir.vector_type(ir.I16, 2)),
    *_formats("tf32", ir.I32),
    *_formats("e4m3x2 e5m2x2 e2m3x2 e3m2x2 ue8m0x2 s2f6x2", ir.I16),
    *_formats("e4m3 e5m2 e2m1x2", ir.I8),
    *_formats("s4 u4", ir.int_type(4)),
    *_formats("s2 u2", ir.int_type(2)),
    *_formats("b1", ir.I1),
]
TYPES = {type.name: type for type in REGISTER_TYPES + _INSTRUCTION_TYPES}

for _type in TYPES.values():
    _type.registers = frozenset(
        register for register in REGISTER_TYPES if register.bits == _type.bits and _type.mixes_with(register)
    )

PRED, B32, B64, U32, U64 = (TYPES[name] for name in ("pred", "b32", "b64", "u32", "u64"))
SPACES = {"global": ir.GLOBAL, "const": ir.CONSTANT, "shared": ir.SHARED, "local": ir.LOCAL}


def float_constant(number: syntax.Float, bits: int) -> ir.Const:
    """A float literal as an f32 or an f64."""
    type = ir.F32 if bits == 32 else ir.F64
    if number.width == bits:
        return ir.Const(type, number.bits)
    value = constants.float_value(number)
    try:
        return float_const(type, value)
    except OverflowError:
        return float_const(type, value * float("inf"))


def constant(number: syntax.Integer | syntax.Float, type: PtxType) -> ir.Const:
    """An immediate operand. PTX never converts between integers and floats here."""
    if isinstance(number, syntax.Integer):
        if type.kind == "f":
            raise error(f"expected a {type} value, not the integer {number}")
        return ir.Const(type.ir, number.value != 0 if type is PRED else number.value)
    if type.name in ("f32", "f64") or (type.kind in ("b", "format") and type.bits == number.width):
        return ir.Const(type.ir, float_constant(number, type.bits).bits)
    raise error(f"a {number.width}-bit float constant cannot be used as {type}")
