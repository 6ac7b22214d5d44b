"""Vector loads and stores: global, flat, scratch, the scratch buffer, and LDS."""

import numpy as np

from ..memory import chunk_type
from ..operands import DTYPES, vgpr_offset, width_of
from .addressing import check_writable, lds_locator, locator
from .registry import family, look_up

# The type in memory for each name of a size; anything of 32 bits or more is copied as it is.
_SIZES = {
    **{"ubyte": "u8", "sbyte": "i8", "byte": "u8", "ushort": "u16", "sshort": "i16", "short": "u16"},
    **{"dword": "u32", "dwordx2": "u64", "dwordx3": "u96", "dwordx4": "u128"},
    **{name: name for name in ("u8", "i8", "u16", "i16")},
    **{f"b{width}": f"u{width}" for width in (8, 16, 32, 64, 96, 128)},
}
_SPACE = "(global|flat|scratch|buffer|ds)"


def _parse_size(name):
    """The type in memory, whether only half a register is involved, and the byte at which that starts."""
    parts = name.split("_")
    size = "_".join(part for part in parts if part not in ("d16", "hi"))
    return look_up(_SIZES, size), "d16" in parts, 2 * ("hi" in parts)


def _loader(parts, width, stored=None, extended=None):
    """`parts` pairs each locator with the register byte that it loads. All are located before any loads.

    A narrow value of the type `stored` is converted to `extended`.
    """
    in_register = extended or chunk_type(width)

    def run(w):
        if w.exec:
            for places, start in [(locate(w), start) for locate, start in parts]:
                for region, lanes, offsets in places:
                    data = region.window(width)[offsets]
                    w.v[in_register][start][lanes] = data.view(stored) if stored else data

    return run


def _storer(parts, width):
    chunk = chunk_type(width)

    def run(w):
        if w.exec:
            w.dispatch.events += 1
            for locate, start in parts:
                for region, lanes, offsets in locate(w):
                    check_writable(region, offsets)
                    region.window(width)[offsets] = w.v[chunk][start][lanes]

    return run


@family(rf"{_SPACE}_(?:load|read)_(?!2addr)(\w+)")
def _load(ins, space, size):
    kind, is_half, byte = _parse_size(size)
    width, start = width_of(kind) // 8, vgpr_offset(ins, ins.operands[0], byte)
    parts = [(locator(ins, space, ins.operands[1:], width), start)]
    if width >= 4:
        return _loader(parts, width)
    return _loader(parts, width, DTYPES[kind], np.uint16 if is_half else np.uint32)


@family(rf"{_SPACE}_(?:store|write)_(?!2addr)(\w+)")
def _store(ins, space, size):
    kind, _, byte = _parse_size(size)
    width, address = width_of(kind) // 8, list(ins.operands)
    data = address.pop(0 if space == "buffer" else 1)
    return _storer([(locator(ins, space, address, width), vgpr_offset(ins, data, byte))], width)


@family(r"ds_(read|load|write|store)(?:2|_2addr)(st64|_stride64)?_b(32|64)")
def _two_addresses(ins, direction, strided, bits):
    width, loads = int(bits) // 8, direction in ("read", "load")
    address = ins.operands[1 if loads else 0]
    unit = width * (64 if strided else 1)
    locators = [lds_locator(ins, address, unit * ins.take_int(f"offset{n}"), width) for n in (0, 1)]
    if loads:
        start = vgpr_offset(ins, ins.operands[0])
        return _loader(list(zip(locators, (start, start + width), strict=True)), width)
    starts = [vgpr_offset(ins, text) for text in ins.operands[1:]]
    return _storer(list(zip(locators, starts, strict=True)), width)
