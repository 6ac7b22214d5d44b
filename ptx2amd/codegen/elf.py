"""As much of the ELF format as it takes to patch LLVM's objects."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_SYMBOL = struct.Struct("<IBBHQQ")  # name, info, other, section, value, size
_SHT_SYMTAB = 2
_SECTION = struct.Struct("<IIQQQQIIQQ")


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    align: int
    entry_size: int


def sections(elf: bytes) -> dict[int, Section]:
    """Each section's header, by where it is in the file."""
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    (count,) = struct.unpack_from("<H", elf, 0x3C)
    headers = (table + index * _SECTION.size for index in range(count))
    return {at: Section(*_SECTION.unpack_from(elf, at)) for at in headers}


def with_content(elf: bytes, header: int, content: bytes) -> bytes:
    """The file, with new content for the section whose header is at `header`."""
    changed = bytearray(elf + bytes(-len(elf) % 8))
    _SECTION.pack_into(
        changed, header, *sections(elf)[header]._replace(offset=len(changed), size=len(content))
    )
    return bytes(changed + content)


def symbols(elf: bytes) -> Iterator[tuple[bytes, int]]:
    """The name of each symbol that a relocatable object defines, and where it is in the file."""
    headers = list(sections(elf).values())
    table = next(header for header in headers if header.type == _SHT_SYMTAB)
    for name, _, _, section, value, _ in _SYMBOL.iter_unpack(elf[table.offset : table.offset + table.size]):
        start = headers[table.link].offset + name
        if 0 < section < len(headers):
            yield elf[start : elf.index(0, start)], headers[section].offset + value
