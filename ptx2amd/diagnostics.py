"""Source text, positions in it, and the errors that point at them.

A position is one integer. Each source owns a range of them, so that a position names its file too.
Stages raise `InputError` with bare positions; `locate` turns those into the `Diagnostic` that users see.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

NOWHERE = -1


class Source(NamedTuple):
    name: str
    text: str
    start: int = 0  # the position of the text's first character


class Origin(NamedTuple):
    """A place in a file that we do not read, such as the CUDA source."""

    file: str
    line: int
    column: int


def source_at(sources: Sequence[Source], position: int) -> Source:
    return next(source for source in reversed(sources) if source.start <= position)


class Problem(NamedTuple):
    message: str
    position: int = NOWHERE
    word: str = ""  # the caret goes under this word's first use in the statement at `position`
    unsupported: bool = False  # the PTX may be valid, but we cannot compile it
    once: bool = False  # say it at its first place only
    detail: str = ""  # of our own failure: the traceback, or what LLVM printed


class InputError(Exception):
    """The input is wrong, or needs what we lack."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def placed(self, position: int) -> list[Problem]:
        """The problems, with `position` for those raised by code that did not know where it was."""
        return [p._replace(position=position) if p.position == NOWHERE else p for p in self.problems]


def error(message: str, position: int = NOWHERE, word: str = "") -> InputError:
    return InputError(Problem(message, position, word))


def unsupported(message: str, position: int = NOWHERE, word: str = "") -> InputError:
    return InputError(Problem(message, position, word, unsupported=True, once=True))


class Diagnostic(NamedTuple):
    """An error or a warning. `line` and `column` count from 1, and are 0 where there is no place to name."""

    message: str
    file: str = ""
    line: int = 0
    column: int = 0
    source_line: str = ""
    unsupported: bool = False
    severity: str = "error"  # or "warning" or "note"
    notes: Sequence[str] = ()
    detail: str = ""  # of an internal error: the traceback, or what LLVM printed

    def __str__(self) -> str:
        return self.render()

    def render(self, style: Callable[[str, str], str] = lambda role, text: text) -> str:
        """`style` dresses each part, whose role is "place", "caret", "text" or a severity."""
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file or "ptx2amd"
        heading = style("place", f"{place}: ") + style(self.severity, f"{self.severity}: ")
        lines = [heading + style("text", self.message)]
        if self.line:
            first = self.column - 61 if self.column > 100 else 0  # a long line is cut to around the caret
            shown = "".join(c if c.isprintable() else " " for c in self.source_line[first : first + 160])
            lines += [shown.rstrip(), style("caret", " " * (self.column - 1 - first) + "^")]
        return "\n".join(lines + [style("note", "note: ") + style("text", note) for note in self.notes])


class CompileError(Exception):
    """Nothing was compiled; `diagnostics` says why."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class UsageError(ValueError):
    """The options make no sense, whatever the input."""


REPORT_IT = (
    "this is a bug in ptx2amd, not in your input; please send its maintainers the input, "
    "and what the same command prints with --traceback and with --version"
)


def internal_error(cause: Exception) -> Diagnostic:
    import traceback

    detail = "".join(traceback.format_exception(cause))
    return Diagnostic(f"internal error: {type(cause).__name__}: {cause}", notes=[REPORT_IT], detail=detail)


def failure(message: str) -> CompileError:
    """An error that belongs to no line of the input."""
    return CompileError(Diagnostic(message))


def locate(sources: Sequence[Source], problem: Problem) -> Diagnostic:
    diagnostic = Diagnostic(problem.message, unsupported=problem.unsupported, detail=problem.detail)
    if problem.detail:
        diagnostic = diagnostic._replace(notes=[REPORT_IT])
    if problem.position == NOWHERE:
        return diagnostic
    source = source_at(sources, problem.position)
    text, index = source.text, problem.position - source.start
    if problem.word:
        before = "" if problem.word.startswith(".") else r"(?<![\w$%.])"
        pattern = re.compile(rf"[^;]*?{before}({re.escape(problem.word)})(?![\w$])")
        if found := pattern.match(text, index):
            index = found.start(1)
    first = text.rfind("\n", 0, index) + 1
    last = text.find("\n", index)
    return diagnostic._replace(
        file=source.name,
        line=text.count("\n", 0, index) + 1,
        column=index - first + 1,
        source_line=text[first : last if last >= 0 else len(text)].rstrip("\r"),
    )


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """The end of a message that offers the nearest spelling, if there is a near one."""
    import difflib

    near = difflib.get_close_matches(word, sorted(candidates), n=1, cutoff=0.66)
    return f"; did you mean '{near[0]}'?" if near else ""
