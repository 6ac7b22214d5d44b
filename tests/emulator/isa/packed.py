"""VOP3P: operations on pairs of 16-bit or f32 values, mixed-precision fma, and dot products."""

import numpy as np

from .. import floats
from ..errors import UnknownInstruction
from ..operands import is_constant, vector_reader, vector_writer, width_of
from . import valu
from .integer import fields
from .registry import family, instruction, look_up


def _half_reader(ins, text, kind, high):
    """A constant fills the low half of a 16-bit pair, and both halves of a 32-bit one."""
    byte = 0 if width_of(kind) == 32 and is_constant(text) else high * width_of(kind) // 8
    return vector_reader(ins, text, kind, byte)


def _refuse_float_constants(sources):
    """For the instructions in which the half that such a constant fills depends on the target."""
    if any(is_constant(text) and "." in text for text in sources):
        raise UnknownInstruction("an inline float constant is not modelled here")


def _half_readers(ins, sources, kinds):
    """Readers of the sources for the low result, then for the high one."""
    return [
        [
            valu.with_sign(_half_reader(ins, text, kind, high), kind, negate)
            for text, kind, high, negate in zip(sources, kinds, selects, negations, strict=False)
        ]
        for selects, negations in (
            (ins.take_list("op_sel"), ins.take_list("neg_lo")),
            (ins.take_list("op_sel_hi", 1), ins.take_list("neg_hi")),
        )
    ]


def _pair_writer(ins, kind, compute_low, compute_high):
    write_low, write_high = (
        vector_writer(ins, ins.operands[0], kind, n * width_of(kind) // 8) for n in (0, 1)
    )

    def run(w):
        high = compute_high(w).copy()
        write_low(w, compute_low(w), w.where)
        write_high(w, high, w.where)

    return run


@family(r"v_pk_(\w+)")
def _packed(ins, name):
    operation = look_up(valu.OPERATIONS, f"v_{name}")
    sources = [*ins.operands[1:], ins.operands[0]]  # the destination is fmac's addend
    if name == "fmac_f16":
        _refuse_float_constants(sources)
    clamp = ins.take_flag("clamp")
    halves = _half_readers(ins, sources, operation.sources)
    return _pair_writer(ins, operation.results[0], *(valu.computation(operation, h, clamp) for h in halves))


@instruction("v_pk_mov_b32")
def _move_pair(ins):
    (low, high), _ = _half_readers(ins, ins.operands[1:], ["u32", "u32"])
    return _pair_writer(ins, "u32", low, high)


@family(r"v_(fma|mad)_mix(_f32|lo_f16|hi_f16)")
def _mixed(ins, name, form):
    """Each source is an f32, or (with op_sel_hi) the f16 that op_sel picks.

    An f16 result is the f32 one rounded again, which is how LLVM selects these.
    """
    readers = []
    selections = zip(ins.operands[1:], ins.take_list("op_sel"), ins.take_list("op_sel_hi"), strict=False)
    for text, high, is_half in selections:
        bare, negate, absolute, _ = valu.split_source(text)
        kind = "f16" if is_half else "f32"
        read = valu.with_sign(vector_reader(ins, bare, kind, 2 * (high & is_half)), kind, negate, absolute)
        readers.append(lambda w, read=valu.flushing(read, kind): read(w).astype(np.float32))  # noqa: B008
    compute = valu.computation(valu.OPERATIONS[f"v_{name}_f32"], readers, ins.take_flag("clamp"))
    if form != "_f32":
        compute = valu.computation(valu.OPERATIONS["v_cvt_f16_f32"], [compute])
    write = vector_writer(ins, ins.operands[0], form[-3:], 2 * (form == "hi_f16"))
    return lambda w: write(w, compute(w), w.where)


@family(r"v_dot[248]c?_([iu])32_(i|u|iu)(4|8|16)")
def _integer_dot(ins, result, signs, width):
    a_signed, b_signed = ins.take_list("neg_lo")[:2] if signs == "iu" else [signs == "i"] * 2
    if width != "16":
        ins.take("op_sel_hi")  # has no meaning for fields that are not halves

    def dot(a, b, c):
        return (fields(a, int(width), a_signed) * fields(b, int(width), b_signed)).sum(axis=0) + c

    kind = f"{result}32"
    return valu.build(ins, valu.Operation([kind], ["u32", "u32", kind], dot, implicit="dest"))


@family(r"v_dot2(?:c|acc)?_f32_(f16|bf16)")
def _float_dot(ins, element):
    """Rounded to nearest at the end: AMD documents no order for the sum."""

    def widen(x):
        return (x if element == "f16" else floats.widen_bfloats(x)).astype(np.float64)

    if ins.opcode != "v_dot2_f32_f16":
        _refuse_float_constants(ins.operands[1:3])
    addend = [*ins.operands, ins.operands[0]][3]
    negated = ins.modifiers.get("neg_lo", "").endswith("1]")
    read_addend = valu.with_sign(vector_reader(ins, addend, "f32"), "f32", negated)
    halves = _half_readers(ins, ins.operands[1:3], ["f16", "f16"])

    def compute(w):
        total = floats.sum_to_odd(*(widen(a(w)) * widen(b(w)) for a, b in halves), floats.NEAREST)
        return floats.sum_to_odd(total, read_addend(w).astype(np.float64), floats.NEAREST).astype(np.float32)

    result = valu.clamping(compute) if ins.take_flag("clamp") else compute
    write = vector_writer(ins, ins.operands[0], "f32")
    return lambda w: write(w, result(w), w.where)
