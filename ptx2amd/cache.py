"""The cache of compiled units.

A unit's key covers this compiler, the options, every declaration in the program and the unit's own
kernels. Which device functions it calls is known only after compiling it, so the entry lists them with
their digests, and holds only while they all match. Entries are renamed into place, and carry a checksum.
"""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

import msgpack

from . import syntax
from .files import write_whole
from .lower.program import Program, Symbol
from .options import Options
from .stages import UnitResult


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()


@cache
def _compiler() -> bytes:
    """Changes when any of our files does, or when LLVM or the solver is installed again."""
    paths = [spec.origin for name in ("llvmlite", "pulp", "highspy") if (spec := find_spec(name))]
    for folder, _, names in os.walk(os.path.dirname(__file__)):
        paths += [os.path.join(folder, name) for name in names if name.endswith((".py", ".ptx"))]
    states = {path: os.stat(path) for path in paths if path}
    return _digest(sorted((path, state.st_size, state.st_mtime_ns) for path, state in states.items()))


def _declared(symbol: Symbol) -> object:
    """A declaration, without the positions that an edit elsewhere would move."""
    declaration = symbol.declaration._replace(position=0)
    if isinstance(declaration, syntax.Function):
        returns, parameters = (
            tuple(variable._replace(position=0) for variable in variables)
            for variables in (declaration.returns, declaration.parameters)
        )
        declaration = declaration._replace(returns=returns, parameters=parameters, body=None)
    return symbol.name, symbol.is_defined, declaration


class Cache:
    def __init__(self, program: Program, options: Options) -> None:
        self._program = program
        self._folder = options.cache_dir
        # Kernels cannot refer to each other, so one may come, go or change without disturbing the rest.
        files = [
            (
                (file.version, file.sm, file.paths if options.lineinfo else None),
                [(name, _declared(symbol)) for name, symbol in file.symbols.items() if not symbol.is_kernel],
            )
            for file in program.files
        ]
        relevant = options._replace(entries=(), skip_unsupported=False, jobs=0, linker="", cache_dir="")
        self._context = _digest(_compiler(), msgpack.packb(relevant), files)

    def _text_digest(self, symbol: Symbol) -> bytes:
        declaration, source = symbol.declaration, symbol.file.source
        text = ""
        if isinstance(declaration, syntax.Function) and declaration.body:
            text = source.text[declaration.position - source.start : declaration.body.stop - source.start]
        heading = _digest(symbol.name, symbol.is_kernel, self._program.files.index(symbol.file))
        return hashlib.sha256(heading + text.encode(errors="surrogateescape")).digest()

    def _path(self, roots: Sequence[Symbol]) -> str:
        return os.path.join(self._folder, _digest(self._context, *map(self._text_digest, roots)).hex())

    def _callees(self, roots: Sequence[Symbol], result: UnitResult) -> tuple[bytes, ...]:
        names = sorted(set(result.functions) - {root.name for root in roots})
        return tuple(
            self._text_digest(self._program.symbols[name]) for name in names if name in self._program.symbols
        )

    def get(self, roots: Sequence[Symbol]) -> UnitResult | None:
        with contextlib.suppress(OSError), open(self._path(roots), "rb") as file:
            checksum, content = file.read(32), file.read()
            if hashlib.sha256(content).digest() == checksum:
                callees, fields = msgpack.unpackb(content, use_list=False)
                result = UnitResult(*fields)
                if callees == self._callees(roots, result):
                    return result
        return None

    def put(self, roots: Sequence[Symbol], result: UnitResult) -> None:
        """Raises OSError if the folder cannot be written."""
        content = msgpack.packb((self._callees(roots, result), result._replace(seconds={})))
        os.makedirs(self._folder, exist_ok=True)
        write_whole({self._path(roots): hashlib.sha256(content).digest() + content})
