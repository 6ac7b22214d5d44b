"""The note that tells the loader about each kernel.

Each object has its own, and a linker would keep them all, but the loader can lose kernels when it meets
several. So the first object gets one note for all, and the others get none.
"""

import struct
from collections.abc import Sequence
from typing import Any

import msgpack

from .elf import Section, sections, with_content

_NOTE = struct.Struct("<III8s")  # sizes of the owner's name and of the content, type, owner
_SHT_NOTE = 7
_NT_AMDGPU_METADATA = 32


def _note_section(elf: bytes) -> tuple[int, Section]:
    return next((at, section) for at, section in sections(elf).items() if section.type == _SHT_NOTE)


def read_metadata(elf: bytes) -> dict[str, Any]:
    start = _note_section(elf)[1].offset
    size = _NOTE.unpack_from(elf, start)[1]
    return dict(msgpack.unpackb(elf[start + _NOTE.size :][:size]))


def merge_metadata(objects: Sequence[bytes]) -> tuple[list[bytes], dict[str, Any]]:
    """The objects with one note among them, and what it says."""
    notes = [read_metadata(elf) for elf in objects]
    merged = {key: value for note in notes for key, value in note.items()}
    merged["amdhsa.kernels"] = [kernel for note in notes for kernel in note["amdhsa.kernels"]]
    content = msgpack.packb(merged)
    note = _NOTE.pack(7, len(content), _NT_AMDGPU_METADATA, b"AMDGPU") + content + bytes(-len(content) % 4)
    return [
        with_content(elf, _note_section(elf)[0], b"" if index else note) for index, elf in enumerate(objects)
    ], merged
