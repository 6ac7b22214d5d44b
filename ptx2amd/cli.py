"""The command line: flags in, files and reports out."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from .diagnostics import CompileError, Diagnostic, UsageError, failure, internal_error
from .files import write_whole
from .flags import GROUPS, Command
from .inputs import MAX_FILE_BYTES, load_sources
from .options import DUMPS, OUTPUTS, Options
from .process import prepare_for_children
from .reports import ProgressBar, print_diagnostics, print_statistics, statistics_json

_STANDARD_STREAM = "-"


def _read(path: str) -> tuple[str, bytes]:
    try:
        with click.open_file(path, "rb") as file:
            return "<stdin>" if path == _STANDARD_STREAM else path, file.read(MAX_FILE_BYTES + 1)
    except OSError as cause:
        raise failure(f"cannot read '{path}': {cause.strerror}") from None


def _write(contents: dict[str, bytes], dump_dir: str | None) -> None:
    try:
        if printed := contents.pop(_STANDARD_STREAM, None):
            sys.stdout.buffer.write(printed)
            sys.stdout.buffer.flush()
        if dump_dir:
            os.makedirs(dump_dir, exist_ok=True)
        write_whole(contents)
    except BrokenPipeError:
        raise  # the reader has seen enough; click ends quietly
    except OSError as cause:
        raise failure(f"cannot write '{cause.filename or '<stdout>'}': {cause.strerror}") from None


def _check_destinations(inputs: Sequence[str], destinations: Sequence[str], binary_path: str | None) -> None:
    if destinations.count(_STANDARD_STREAM) > 1:
        raise UsageError("-o -, --json and dumps cannot share standard output; use -o FILE or --dump-dir")
    if binary_path == _STANDARD_STREAM and sys.stdout.isatty():
        raise UsageError("a code object is not text; name a file with -o, or use --emit s")
    sources = ["/dev/stdin" if path == _STANDARD_STREAM else path for path in inputs]
    for path in filter(os.path.isfile, destinations):
        if any(os.path.exists(source) and os.path.samefile(path, source) for source in sources):
            raise UsageError(f"'{path}' is an input, and would be overwritten")


def _compile(
    inputs: Sequence[str],
    path: str | None,
    dump_dir: str | None,
    verbose: bool,
    as_json: bool,
    quiet: bool,
    strict: bool,
    **flags: Any,
) -> None:
    dumps = [name for name in DUMPS if flags.pop(f"dump_{name.replace('-', '_')}")] or [*DUMPS] * bool(
        dump_dir
    )
    stem = "stdin" if inputs[0] == _STANDARD_STREAM else os.path.splitext(os.path.basename(inputs[0]))[0]
    suffix = os.path.splitext(path or "")[1][1:]
    kind = flags.pop("output") or (suffix if suffix in OUTPUTS else "hsaco")
    if flags["check"]:
        path = None
    elif not (path or dumps):
        path = _STANDARD_STREAM if inputs[0] == _STANDARD_STREAM else f"{stem}.{kind}"
    flags["arch"] = ",".join(flags["arch"])
    flags["entries"] = [name for names in flags["entries"] for name in names.split(",")]
    given = {name: value for name, value in flags.items() if value is not None}
    options = Options(output=kind if path or verbose or as_json else "", dumps=dumps, **given)

    dump_paths = {
        name: os.path.join(dump_dir, f"{stem}.{DUMPS[name][0]}") if dump_dir else _STANDARD_STREAM
        for name in dumps
    }
    destinations = [*set(dump_paths.values()), *[_STANDARD_STREAM] * as_json, *filter(None, [path])]
    _check_destinations(inputs, destinations, path if kind in ("hsaco", "o") else None)
    sources = load_sources(map(_read, inputs))

    from .driver import compile_sources  # late, so that --help and mistakes in the flags are answered at once

    with contextlib.closing(ProgressBar()) as progress:
        result = compile_sources(sources, options, progress)
    warnings: Sequence[Diagnostic] = () if quiet else result.warnings
    if strict and (errors := [w._replace(severity="error") for w in warnings if w.severity == "warning"]):
        raise CompileError(*errors)
    print_diagnostics(warnings)
    if verbose:
        print_statistics(result)
    contents = {_STANDARD_STREAM: f"{statistics_json(result)}\n".encode()} if as_json else {}
    for name, destination in dump_paths.items():
        contents[destination] = contents.get(destination, b"") + result.dumps[name].encode(
            errors="surrogateescape"
        )
    _write(contents | ({path: result.code} if path else {}), dump_dir)


@click.command(
    "ptx2amd",
    cls=Command,
    params=[
        click.Argument(["inputs"], nargs=-1, required=True, metavar="FILE.ptx..."),
        *(option for options in GROUPS.values() for option in options),
    ],
    add_help_option=False,
    no_args_is_help=True,
    context_settings={"max_content_width": 110},
)
def command(traceback: bool, **flags: Any) -> None:
    """Compile NVIDIA PTX to AMD GPU code. Several files are linked into one; - reads standard input."""
    try:
        return _compile(**flags)
    except UsageError as cause:
        raise click.UsageError(str(cause)) from None
    except CompileError as rejected:
        print_diagnostics(rejected.diagnostics, traceback)
    except MemoryError:
        print_diagnostics([Diagnostic("out of memory")])
    except BrokenPipeError:
        raise
    except Exception as cause:
        print_diagnostics([internal_error(cause)], traceback)
    sys.exit(1)


class _Stopped(BaseException):
    """A signal asked us to stop. Raising it lets workers and half-written files be cleared away first."""


def _stop(number: int, frame: object) -> NoReturn:
    raise _Stopped(number)


def main() -> NoReturn:
    gc.disable()  # the process is short, and nearly all that it makes lives to the end
    prepare_for_children()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    status = 0
    try:
        command(prog_name="ptx2amd")
    except SystemExit as ending:
        status = int(ending.code or 0)
    except _Stopped as stopped:
        # Make and the shell stop too only if they see that the signal ended us.
        signal.signal(stopped.args[0], signal.SIG_DFL)
        signal.raise_signal(stopped.args[0])
    os._exit(status)  # all output is flushed, and taking LLVM and the interpreter apart costs 15 ms
