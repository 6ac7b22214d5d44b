"""What the command line prints for people: diagnostics, the -v tables and the progress bar."""

import os
import sys
import time
from collections.abc import Iterable
from typing import Any

import click

from .diagnostics import Diagnostic
from .result import Result

_COLOURS = {"error": "red", "warning": "magenta", "note": "cyan", "caret": "green"}
_QUIET_SECONDS = 1.0  # a compile that is over by then shows no progress bar


def _styled(role: str, text: str) -> str:
    # Names come from the input, and must not be able to steer the terminal.
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return text if role == "text" else click.style(text, fg=_COLOURS.get(role), bold=True)


def print_diagnostics(diagnostics: Iterable[Diagnostic], traceback: bool = False) -> None:
    for diagnostic in diagnostics:
        text = diagnostic.render(_styled)
        if traceback and diagnostic.detail:
            text += "\n" + _styled("text", diagnostic.detail.rstrip())
        click.echo(text, err=True, color=False if os.environ.get("NO_COLOR") else None)


def print_statistics(result: Result) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    # In a pipe or a log nothing wraps, so that a kernel's line can be found with grep.
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1 << 20
    headings = ("VGPRs", "SGPRs", "LDS", "Scratch", "Spills", "Waves", "MODE writes")
    for arch in dict.fromkeys(kernel.arch for kernel in result.kernels):
        numbers = (Column(heading, justify="right", no_wrap=True) for heading in headings)
        table = Table(Column(f"Kernel ({arch})", overflow="fold"), *numbers, box=SIMPLE_HEAD, show_edge=False)
        for name, *figures, kernel_arch in result.kernels:
            if kernel_arch == arch:
                table.add_row(name, *map(str, figures))
        console.print(table, "")
    times = Table("Stage", Column("ms", justify="right"), box=SIMPLE_HEAD, show_edge=False)
    for stage, seconds in result.seconds.items():
        times.add_row(stage, f"{seconds * 1000:.1f}")
    console.print(times)


def statistics_json(result: Result) -> str:
    import json

    return json.dumps(
        {"kernels": [kernel._asdict() for kernel in result.kernels], "stages": result.seconds}, indent=2
    )


class ProgressBar:
    """Appears on a terminal once a compile has proved to be long, and leaves nothing behind."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._bar: Any = None

    def __call__(self, done: float) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + 0.1
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn

            # No refreshing thread and no captured streams: this process goes on to fork workers.
            self._bar = Progress(
                *(SpinnerColumn(), "Compiling", BarColumn(), TaskProgressColumn()),
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task("", total=1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, refresh=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
