"""--dump-html: each function's stages side by side, every line tagged with the PTX line that it came from.

LLVM's stages are made again with line tables that point into the PTX, and the tags are read back from those.
"""

import os
import re
from collections.abc import Iterable, Iterator
from html import escape

from .. import ir, ir_text, syntax
from ..codegen import llvm
from ..codegen.emit import emit_module
from ..diagnostics import Origin
from ..lower.program import Program
from ..origins import Origins
from ..targets import Target

Line = tuple[int, str]  # the key of its PTX line, or 0, and its text


class _Keys:
    """One number for each line of PTX, whichever file it is in."""

    def __init__(self, program: Program) -> None:
        self._origins = Origins(program)
        self._keys: dict[Origin | None, int] = {None: 0}

    def of(self, position: int) -> int:
        return self._keys.setdefault(self._origins.in_ptx(position), len(self._keys))

    def line_number(self, position: int) -> int:
        origin = self._origins.in_ptx(position)
        return origin.line if origin else 0


def _ptx_lines(program: Program, function: ir.Function, keys: _Keys) -> Iterator[Line]:
    symbol = program.symbols.get(function.name)
    if symbol and isinstance(symbol.declaration, syntax.Function) and symbol.declaration.body:
        text, start = symbol.file.source.text, symbol.file.source.start
        index = text.rfind("\n", 0, function.position - start) + 1
        for line in text[index : symbol.declaration.body.stop - start].split("\n"):
            yield keys.of(start + index), f"{keys.line_number(start + index):5} {line.rstrip()}"
            index += len(line) + 1


def _ir_lines(function: ir.Function, keys: _Keys) -> Iterator[Line]:
    ir_text.name_values(function)
    for block in function.blocks:
        positions = [-1, *(op.position for op in block.phis + block.ops)]
        yield from zip(map(keys.of, positions), ir_text.block_lines(block), strict=True)


def _llvm_lines(text: str) -> dict[str, list[Line]]:
    keys = {node: int(key) for node, key in re.findall(r"^(!\d+) = !DILocation\(line: (\d+)", text, re.M)}
    functions = {}
    for name, body in re.findall(r'^define [^@]*@"?([^"(]+)"?\(.*\n((?:[^}\n].*\n|\n)*)', text, re.M):
        parts = (re.match(r"(.*?)(?:, !dbg (!\d+)(.*))?$", line) for line in body.splitlines() if line)
        functions[name] = [(keys.get(part[2], 0), part[1] + (part[3] or "")) for part in parts if part]
    return functions


def _assembly_lines(text: str) -> dict[str, list[Line]]:
    functions: dict[str, list[Line]] = {}
    lines: list[Line] = []
    key = 0
    for line in text.splitlines():
        if loc := re.match(r"\s*\.loc\s+\d+ (\d+)", line):
            key = int(loc[1])
        elif start := re.match(r'\s*\.type\s+"?([^"]+)"?,@function', line):
            lines, key = functions.setdefault(start[1], []), 0
        elif line.startswith(".LBB"):
            lines.append((0, line))
        elif re.match(r"\t[a-z]", line):
            lines.append((key, f"  {line.strip()}"))
        elif line.startswith(".Lfunc_end"):
            lines = []
    return functions


def _column(title: str, lines: Iterable[Line]) -> str:
    rows = "".join(
        f"<p data-line={key}>{escape(text)}" if key else f"<p>{escape(text)}" for key, text in lines
    )
    return f"<article><h3>{title}</h3><div>{rows}</div></article>"


def sections(program: Program, module: ir.Module, target: Target, level: int) -> str:
    """The part of the page for one unit."""
    keys = _Keys(program)
    emitted = emit_module(module, target, lambda position: Origin("ptx", keys.of(position), 0))
    optimized = llvm.optimize(emitted, target, level)
    later_stages = {
        "LLVM IR": _llvm_lines(emitted),
        "Optimised LLVM IR": _llvm_lines(str(optimized)),
        "Assembly": _assembly_lines(llvm.assembly(optimized, target)),
    }
    return "".join(
        f'<template data-name="{escape(function.name)} ({target.name})">'
        + _column("PTX", _ptx_lines(program, function, keys))
        + _column("IR", _ir_lines(function, keys))
        + "".join(_column(title, stage.get(function.name, ())) for title, stage in later_stages.items())
        + "</template>\n"
        for function in module.functions
    )


def whole_page(title: str, content: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "page.html"), encoding="utf-8") as file:
        head, tail = file.read().split("<!-- functions -->")
    page = head.replace("<!-- title -->", escape(title)) + content + tail
    return page.encode(errors="surrogateescape").decode(errors="replace")
