"""Writes each kernel's start mode into its descriptor, after LLVM has run.

No attribute makes a kernel start with directed rounding, or flushing if it later stops.
"""

import re
import struct

from .. import ir
from .elf import symbols
from .mode_register import encoded

_DIRECTIVES = ("round_mode_32", "round_mode_16_64", "denorm_mode_32", "denorm_mode_16_64")
_RSRC1_OFFSET, _RSRC1_MODE_SHIFT = 48, 12  # in a kernel descriptor


def _start_modes(module: ir.Module) -> dict[str, ir.Mode]:
    return {f.name: f.entry_mode for f in module.functions if f.is_kernel and f.steady_mode is not None}


def assembly_with_start_modes(text: str, module: ir.Module) -> str:
    modes = _start_modes(module)

    def descriptor(found: re.Match[str]) -> str:
        text = found[0]
        for directive, value in zip(_DIRECTIVES, modes.get(found[1], ()), strict=False):
            text = re.sub(rf"(\.amdhsa_float_{directive}) \d", rf"\1 {value}", text)
        return text

    return re.sub(r'\.amdhsa_kernel "?([^"\n]+).*?\.end_amdhsa_kernel', descriptor, text, flags=re.DOTALL)


def object_with_start_modes(elf: bytes, module: ir.Module) -> bytes:
    if not (modes := {f"{name}.kd".encode(): mode for name, mode in _start_modes(module).items()}):
        return elf
    patched = bytearray(elf)
    for name, descriptor in symbols(elf):
        if mode := modes.get(name):
            at = descriptor + _RSRC1_OFFSET
            (word,) = struct.unpack_from("<I", elf, at)
            word = word & ~(0xFF << _RSRC1_MODE_SHIFT) | encoded(mode) << _RSRC1_MODE_SHIFT
            struct.pack_into("<I", patched, at, word)
    return bytes(patched)
