"""The matrix units: WMMA on gfx11 and gfx12, and MFMA on CDNA, in their dense, single-block forms.

They ignore EXEC and MODE. AMD documents no order for the sum, so it is rounded once, to nearest; f64 takes
one fused step for each k.
"""

import numpy as np

from .. import floats
from ..errors import EmulatorError, UnknownInstruction
from ..operands import DTYPES, is_vgpr, vector_reader, vgpr_offset
from .registry import family, look_up


def _nibbles(data, signed):
    values = np.stack([data & 15, data >> 4], axis=-1).reshape(len(data), -1).astype(np.int64)
    return (values ^ 8) - 8 if signed else values


# The bits of an element, and its values from a row of bytes for each lane.
_ELEMENTS = {
    "f16": (16, lambda data, _: data.view(np.float16)),
    "bf16": (16, lambda data, _: floats.widen_bfloats(data)),
    "xf32": (32, lambda data, _: (data.view(np.uint32) & 0xFFFFE000).view(np.float32)),
    "f32": (32, lambda data, _: data.view(np.float32)),
    "f64": (64, lambda data, _: data.view(np.float64)),
    "i8": (8, lambda data, _: data.view(np.int8)),
    "iu8": (8, lambda data, signed: data.view(np.int8) if signed else data),
    "iu4": (4, _nibbles),
}


def _registers(ins, text, size):
    """`size` bytes of every lane."""
    first = vgpr_offset(ins, text)
    return lambda w: w.v.bytes[:, first : first + size]


def _factor(ins, text, element, size, depth, signed):
    """Reads A, or the transpose of B. Lane `n` holds part of row `n % size`; on gfx11, all of it."""
    bits, decode = look_up(_ELEMENTS, element)
    replicated = ins.target.generation == 11
    parts = 1 if replicated else ins.target.lanes // size
    registers = _registers(ins, text, depth * bits // 8 // parts)
    flushes = ins.target.name == "gfx90a" and bits == 16

    def read(w):
        data = registers(w)
        if replicated:
            if not np.array_equal(data[:size], data[size:]):
                raise EmulatorError(f"the two halves of the wave hold different values in {text}")
            data = data[:size]
        values = decode(np.ascontiguousarray(data), signed)
        values = floats.flush(values) if flushes else values
        # gfx12 numbers k differently, but alike in A and B, which leaves the sum as it is.
        return np.hstack(values.reshape(parts, size, -1)).astype(np.int64 if "i" in element else np.float64)

    return read


def _result_rows(target, size, kind):
    """The row of C and D in each lane and register. The column is the lane modulo `size`."""
    groups = target.lanes // size
    group, register = np.arange(target.lanes)[:, None] // size, np.arange(size // groups)
    run = 1 if target.generation == 11 or kind == "f64" else 8 if target.generation == 12 else 4
    return (register // run * groups + group) * run + register % run


@family(r"v_(wmma|mfma)_(f32|i32|f64)_(16|32)x\3x(\d+)_?([a-z]+\d+)(?:_1k)?")
def _multiply(ins, unit, kind, size, depth, element):
    size, depth, dtype = int(size), int(depth), DTYPES[kind]
    rows = _result_rows(ins.target, size, kind)
    columns = np.arange(ins.target.lanes)[:, None] % size
    result, left, right, addend = ins.operands
    length = rows.shape[1] * np.dtype(dtype).itemsize
    first, last = map(int, result[2:-1].split(":"))
    if 4 * (last - first + 1) != length:
        raise UnknownInstruction("forms with several blocks are not modelled")
    signs = ins.take_list("neg_lo") if "iu" in element else [True, True]
    clamp = unit == "wmma" and kind == "i32" and ins.take_flag("clamp")
    read_a = _factor(ins, left, element, size, depth, signs[0])
    read_b = _factor(ins, right, element, size, depth, signs[1])
    destination = _registers(ins, result, length)
    registers = _registers(ins, addend, length) if is_vgpr(addend) else None
    constant = vector_reader(ins, addend, kind)

    def run(w):
        a, b = read_a(w), read_b(w)
        total = np.ascontiguousarray(registers(w)).view(dtype) if registers else constant(w)[:, None]
        if kind == "f64":
            for k in range(depth):
                x, y, z = (each.ravel() for each in np.broadcast_arrays(a[rows, k], b[columns, k], total))
                total = floats.fma(x, y, z, floats.NEAREST).reshape(rows.shape)
        else:
            total = total + np.einsum("ik,jk->ij", a, b)[rows, columns]
        if clamp:
            total = total.clip(-(1 << 31), (1 << 31) - 1)
        destination(w)[:] = total.astype(dtype).view(np.uint8)

    return run
