"""Turns operand text into functions that read or write a wave's registers.

Types go by the ISA's suffixes (u32, i16, f64...). Scalar values are Python ints; vector values are numpy
arrays with an item for each lane, and may be views of the registers, so nothing changes them in place.
"""

import re
from functools import lru_cache

import numpy as np

from .errors import EmulatorError, UnknownInstruction
from .memory import PRIVATE_APERTURE, SHARED_APERTURE
from .wave import EXEC, FLAT_SCRATCH, M0, TTMP, VCC, pack_mask, unpack_mask

DTYPES = {
    **{f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}").type for kind in "ui" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"f{bits // 8}").type for bits in (16, 32, 64)},
}
UNSIGNED = {dtype: DTYPES[f"u{name[1:]}"] for name, dtype in DTYPES.items()}

_REGISTER = re.compile(r"(s|v|a|ttmp)(?:(\d+)(\.[lh])?|\[(\d+):(\d+)\])")
_NUMBER = re.compile(r"(?:lit\()?(-?(?:0x[0-9a-f]+|\d+(\.\d+)?))\)?")
_NAMED_SGPRS = {"m0": M0} | {
    name + half: index + (half == "_hi")
    for name, index in (("vcc", VCC), ("exec", EXEC), ("flat_scratch", FLAT_SCRATCH))
    for half in ("", "_lo", "_hi")
}
_FIXED_VALUES = {
    "null": 0,
    "src_shared_base": SHARED_APERTURE << 32,
    "src_shared_limit": SHARED_APERTURE << 32 | 0xFFFFFFFF,
    "src_private_base": PRIVATE_APERTURE << 32,
    "src_private_limit": PRIVATE_APERTURE << 32 | 0xFFFFFFFF,
}


def width_of(kind):
    return int(kind[1:])


def bits_of(values):
    return values.view(UNSIGNED[values.dtype.type])


def is_vgpr(text):
    return text[0] in "va" and _REGISTER.fullmatch(text) is not None


def is_constant(text):
    return _NUMBER.fullmatch(text) is not None


def sgpr_index(text):
    if text in _NAMED_SGPRS:
        return _NAMED_SGPRS[text]
    match = _REGISTER.fullmatch(text)
    if not match or is_vgpr(text):
        raise UnknownInstruction(f"unknown scalar operand {text}")
    return int(match[2] or match[4]) + (TTMP if match[1] == "ttmp" else 0)


def vgpr_offset(ins, text, byte=0):
    """Where the given byte of a VGPR or AGPR operand lies in a lane's registers.

    The text (v0.h) and `byte` may both name the high half, which then counts once.
    """
    if not is_vgpr(text):
        raise UnknownInstruction(f"unknown vector operand {text}")
    file, single, half, first, last = _REGISTER.fullmatch(text).groups()
    kernel = ins.kernel
    start, end = (kernel.first_agpr, kernel.vgprs) if file == "a" else (0, kernel.first_agpr)
    if start + int(single or last) >= end:
        raise EmulatorError(f"{text} is beyond the {end - start} registers that the descriptor allocates")
    return 4 * (start + int(single or first)) + (byte | 2 * (half == ".h"))


def _constant(text, kind):
    """The bits of an inline constant or literal, as an operand of the given type."""
    number, fraction = _NUMBER.fullmatch(text).groups()
    if fraction:
        float_type = np.float64 if width_of(kind) == 64 else np.float16 if kind == "f16" else np.float32
        return int(bits_of(np.array(float(number), float_type)))
    value = int(number, 0)
    if number.startswith("0x") and value < 1 << 32:
        if kind == "f64":
            return value << 32
        if kind == "i64":
            value = (value ^ 1 << 31) - (1 << 31)
    return value & (1 << max(32, width_of(kind))) - 1


def scalar_reader(text, kind="u32"):
    """Reads the raw bits of a scalar operand: 64 for a 64-bit type, else 32."""
    wide = width_of(kind) == 64
    if text in _FIXED_VALUES or is_constant(text):
        value = _FIXED_VALUES[text] if text in _FIXED_VALUES else _constant(text, kind)
        value &= (1 << (64 if wide else 32)) - 1
        return lambda w: value
    if text == "src_scc":
        return lambda w: int(w.scc)
    index = sgpr_index(text)
    if wide:
        return lambda w: w.s[index] | w.s[index + 1] << 32
    return lambda w: w.s[index]


def scalar_writer(text, width=32):
    """Writes an int, wrapped to the width."""
    if text == "null":
        return lambda w, value: None
    index = sgpr_index(text)

    def write32(w, value):
        w.s[index] = value & 0xFFFFFFFF

    def write64(w, value):
        w.s[index] = value & 0xFFFFFFFF
        w.s[index + 1] = value >> 32 & 0xFFFFFFFF

    write = write64 if width == 64 else write32

    def write_exec(w, value):
        write(w, value)
        w.set_exec(w.s[EXEC] | w.s[EXEC + 1] << 32)

    return write_exec if index in (EXEC, EXEC + 1) else write


@lru_cache(maxsize=8192)
def _broadcast(bits, dtype, lanes):
    values = np.full(lanes, bits, np.uint64).astype(UNSIGNED[dtype]).view(dtype)
    values.flags.writeable = False
    return values


def vector_reader(ins, text, kind, byte=0, constant_kind=None):
    """Reads any operand into lanes, from the given byte of it on."""
    dtype, lanes = DTYPES[kind], ins.target.lanes
    if is_vgpr(text):
        offset = vgpr_offset(ins, text, byte)
        return lambda w: w.v[dtype][offset]
    read = scalar_reader(text, constant_kind or ("u64" if byte >= 4 else kind))
    if is_constant(text):
        values = _broadcast(read(None) >> 8 * byte, dtype, lanes)
        return lambda w: values
    return lambda w: _broadcast(read(w) >> 8 * byte, dtype, lanes)


def vector_writer(ins, text, kind, byte=0):
    """Writes the lanes that `where` selects. Integers of another type wrap."""
    dtype = DTYPES[kind]
    offset = vgpr_offset(ins, text, byte)
    return lambda w, values, where: np.copyto(w.v[dtype][offset], values, "unsafe", where)


def mask_reader(ins, text):
    """Reads a lane mask from SGPRs, as booleans."""
    lanes = ins.target.lanes
    read = scalar_reader(text, f"u{lanes}")
    return lambda w: unpack_mask(read(w), lanes)[0]


def mask_writer(ins, text):
    """Writes booleans as a lane mask, with zero for the lanes that `where` leaves out."""
    write = scalar_writer(text, ins.target.lanes)
    return lambda w, values, where: write(w, pack_mask(values if where is True else values & where))
