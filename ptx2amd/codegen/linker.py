"""Finds ld.lld and runs it."""

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from typing import Self

from ..diagnostics import failure
from ..process import memory_file

OLDEST_LLD = 16  # the first that links code object version 5
_ADVICE = (
    f"install LLD {OLDEST_LLD} or newer (Debian and Ubuntu: apt install lld-22; ROCm has one too), "
    "or name one with --linker"
)


def find_linker(requested: str = "") -> str:
    """The newest ld.lld-N on PATH, else ROCm's, else plain ld.lld, which is often too old."""
    if requested:
        if path := shutil.which(requested):
            return path
        raise failure(f"cannot run the linker '{requested}'; {_ADVICE}")
    versioned = [
        (int(number), path)
        for folder in os.get_exec_path()
        for path in glob.glob(os.path.join(glob.escape(folder), "ld.lld-*"))
        if (number := path.rpartition("-")[2]).isdigit()
    ]
    versioned.sort(key=lambda found: -found[0])
    rocm = os.environ.get("ROCM_PATH") or "/opt/rocm"
    for candidate in (
        *(path for number, path in versioned if number >= OLDEST_LLD),
        *(os.path.join(rocm, folder, "ld.lld") for folder in ("llvm/bin", "lib/llvm/bin")),
        "ld.lld",
        *(path for _, path in versioned),
    ):
        if path := shutil.which(candidate):
            return path
    raise failure(f"ld.lld was not found on PATH or under {rocm}; {_ADVICE}")


def linker_version(linker: str) -> tuple[int, ...]:
    """Empty if it is not LLD."""
    printed = subprocess.run([linker, "--version"], stdin=subprocess.DEVNULL, capture_output=True).stdout
    found = re.search(rb"LLD (\d+(?:\.\d+)*)", printed)
    return tuple(map(int, found[1].split(b"."))) if found else ()


def _archive(objects: Sequence[bytes]) -> bytes:
    members = (
        f"{f'{index}.o/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(code):<10}`\n".encode()
        + code
        + b"\n" * (len(code) % 2)
        for index, code in enumerate(objects)
    )
    return b"!<arch>\n" + b"".join(members)


class Linker:
    """One run of ld.lld, which makes a loadable code object or else one relocatable object.

    Loading lld takes longer than linking does, so it starts before the objects exist. It then waits to read
    an empty response file, its standard input, until we close that. The objects reach it in memory, so no
    file is left behind, whatever happens.
    """

    def __init__(self, requested: str, shared: bool) -> None:
        self.path = find_linker(requested)
        self.flags = ["-shared", "--no-undefined"] if shared else ["-r"]

    def __enter__(self) -> Self:
        self.archive = memory_file("objects")
        pipe, objects = subprocess.PIPE, ["--whole-archive", f"/dev/fd/{self.archive.fileno()}"]
        try:
            self.process = subprocess.Popen(
                [self.path, "@/dev/stdin", *self.flags, "--threads=1", "-o", "-", *objects],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                pass_fds=[self.archive.fileno()],
            )
        except OSError as cause:
            self.archive.close()
            raise failure(f"cannot run the linker '{self.path}': {cause.strerror}; {_ADVICE}") from None
        return self

    def __exit__(self, *exception: object) -> None:
        with self.process, self.archive:
            self.process.kill()

    def link(self, objects: Sequence[bytes]) -> bytes:
        self.archive.write(_archive(objects))
        self.archive.flush()
        code, complaints = self.process.communicate()
        if self.process.returncode == 0 and code.startswith(b"\x7fELF"):
            return code
        # Asking for the version costs a process, so it is done only to explain a failure.
        version = linker_version(self.path)
        if version < (OLDEST_LLD,):
            what = f"LLD {version[0]}, which is too old" if version else "not LLD"
            raise failure(f"'{self.path}' is {what}; {_ADVICE}")
        raise failure(f"'{self.path}' failed: {complaints.decode(errors='replace').strip()}")
