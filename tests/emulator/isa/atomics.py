"""Atomics on global memory, flat addresses and LDS. Lanes that share an address act in lane order.

Float atomics round to nearest whatever MODE says. They obey its denormal fields, but for two
kinds of addition: f64 keeps denormals, and in global memory the target alone decides.
"""

import re

import numpy as np

from .. import floats
from ..errors import MemoryFault, UnknownInstruction
from ..operands import DTYPES, vgpr_offset
from .addressing import check_writable, locator
from .registry import family, look_up


def _add_bfloats(old, data):
    a, b = map(floats.widen_bfloats, (old, data))
    total = (a + b).view(np.uint32)  # f32 has over twice the precision, so rounding twice is harmless
    return np.where(np.isnan(a + b), 0x7FC0, total + 0x7FFF + (total >> 16 & 1) >> 16).astype(np.uint16)


def _compare_and_swap(old, data, expected):
    return np.where(old == expected, data, old)


_INTEGER = {
    **dict.fromkeys(["swap", "wrxchg", "storexchg"], lambda old, data: data),
    **dict.fromkeys(["cmpswap", "cmpstore"], _compare_and_swap),
    **dict.fromkeys(["csub", "sub_clamp"], lambda old, data: old - np.minimum(old, data)),
    "cmpst": lambda old, expected, data: _compare_and_swap(old, data, expected),
    "cond_sub": lambda old, data: np.where(old >= data, old - data, old),
    "add": np.add,
    "sub": np.subtract,
    "rsub": lambda old, data: data - old,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "mskor": lambda old, mask, data: old & ~mask | data,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}
_FLOAT = {
    **dict.fromkeys(["add", "pk_add"], np.add),
    **dict.fromkeys(["min", "min_num"], floats.min_number),
    **dict.fromkeys(["max", "max_num"], floats.max_number),
    **{name: _INTEGER[name] for name in ("cmpswap", "cmpstore", "cmpst")},
}


def _parse(name):
    """The operation and the type that a name gives, in the spelling of any generation."""
    if typed := re.fullmatch(r"(\w+)_([biuf]|bf)(16|32|64)", name):
        operation, letter, bits = typed.groups()
        return operation, ("u" if letter == "b" else letter) + bits
    old = re.fullmatch(r"(?:([suf])(?=min|max|cmpswap))?([a-z]+)(_x2)?", name)
    if not old:
        raise UnknownInstruction(f"unknown atomic {name}")
    return old[2], {"s": "i", "f": "f"}.get(old[1], "u") + ("64" if old[3] else "32")


def _float_update(ins, operation, dtype):
    function, adds = look_up(_FLOAT, operation), operation.endswith("add")
    keep_both = floats.KEEP_INPUTS | floats.KEEP_OUTPUTS

    def denormal_field(w, region):
        if adds and (dtype == np.float64 or region is not w.block.lds):
            return 0 if dtype == np.float32 and ins.target.atomic_add_flushes else keep_both
        return w.mode >> floats.denormal_shift(dtype) | (0 if adds else floats.KEEP_OUTPUTS)

    def update(w, region, *values):
        keeps = denormal_field(w, region)
        result = function(*(values if keeps & floats.KEEP_INPUTS else map(floats.flush, values)))
        return result if keeps & floats.KEEP_OUTPUTS else floats.flush(result)

    return update


def _turns(offsets):
    """Splits lanes into successive groups, in each of which all addresses differ."""
    seen, groups = {}, []
    for position, offset in enumerate(offsets.tolist()):
        turn = seen[offset] = seen.get(offset, -1) + 1
        if turn == len(groups):
            groups.append([])
        groups[turn].append(position)
    return [slice(group[0], group[0] + 1) if len(group) == 1 else np.array(group) for group in groups]


def _atomic(ins, space, name, returns):
    operation, kind = _parse(name)
    width = max(4, int(kind[-2:]) // 8)
    dtype = np.uint16 if kind == "bf16" else DTYPES[kind]
    if kind[0] == "f":
        update = _float_update(ins, operation, dtype)
    else:
        function = _add_bfloats if kind == "bf16" else look_up(_INTEGER, operation)
        update = lambda w, region, *values: function(*values)  # noqa: E731
    result = vgpr_offset(ins, ins.operands[0]) if returns else None
    address, *rest = ins.operands[returns:]
    data, base = (rest, []) if space == "ds" else (rest[:1], rest[1:])
    starts = [vgpr_offset(ins, text) for text in data]
    if operation == "cmpswap":
        starts.append(starts[0] + width)
    locate = locator(ins, space, [address, *base], width)

    def run(w):
        for region, lanes, offsets in locate(w) if w.exec else ():
            if region is w.scratch or (offsets % width).any():
                raise MemoryFault(f"an atomic in {region.name} is misaligned, or in scratch")
            check_writable(region, offsets)
            cells = region.window(width)[:, None].view(dtype)
            sources = [w.v.bytes[lanes, start : start + width].view(dtype) for start in starts]
            before = cells[offsets]
            old = before.copy()
            for turn in _turns(offsets):
                old[turn] = values = cells[offsets[turn]]
                cells[offsets[turn]] = update(w, region, values, *[source[turn] for source in sources])
            if not before.tobytes() == old.tobytes() == cells[offsets].tobytes():
                w.dispatch.events += 1
            if returns:
                w.v.bytes[lanes, result : result + width] = old.view(np.uint8)

    return run


@family(r"(global|flat)_atomic_(\w+)")
def _memory_atomic(ins, space, name):
    return _atomic(ins, space, name, returns=len(ins.operands) == (4 if space == "global" else 3))


@family(r"ds_(?!read|load|write|store_)(\w+?)(_rtn)?(_(?:[biuf]|bf)(?:16|32|64))")
def _lds_atomic(ins, operation, returns, suffix):
    return _atomic(ins, "ds", operation + suffix, bool(returns))
