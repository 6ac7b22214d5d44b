"""The process behind the Python API.

The driver forks, which a host program with threads or a GPU runtime cannot safely do. So the API sends
its requests to a fresh interpreter, and keeps that for the next call. It ends when its input closes.
"""

import atexit
import os
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from .diagnostics import CompileError, Diagnostic, UsageError, failure, internal_error
from .messages import receive, send
from .options import Options
from .process import prepare_for_children
from .result import Kernel, Result

_idle: list[subprocess.Popen[bytes]] = []  # a list's append and pop are atomic, so threads need no lock
os.register_at_fork(after_in_child=_idle.clear)


def _start() -> subprocess.Popen[bytes]:
    # The server must find the packages that this program found, wherever it has since moved to.
    path = [os.path.dirname(os.path.dirname(os.path.abspath(__file__))), *filter(os.path.isabs, sys.path)]
    program = "import sys; sys.path[:] = sys.argv[1:]; from ptx2amd.server import serve; serve()"
    return subprocess.Popen(
        [sys.executable, "-c", program, *path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )


def _stop(server: subprocess.Popen[bytes]) -> None:
    server.kill()
    server.communicate()


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _stop(_idle.pop())


def _running_server() -> subprocess.Popen[bytes]:
    try:
        while (server := _idle.pop()).poll() is not None:
            _stop(server)
    except IndexError:
        return _start()
    return server


def request(files: Sequence[tuple[str, bytes]], options: Options) -> Result:
    server = _running_server()
    assert server.stdin and server.stdout
    try:
        send(server.stdin, (files, options, os.getcwd(), dict(os.environ)))
        outcome, fields = receive(server.stdout)
    except BaseException as cause:
        _stop(server)
        if isinstance(cause, EOFError | BrokenPipeError):
            raise failure(f"the compiler's process ended with status {server.returncode}") from None
        raise
    _idle.append(server)
    if outcome == "usage":
        raise UsageError(fields)
    if outcome == "rejected":
        raise CompileError(*(Diagnostic(*item) for item in fields))
    result = Result(*fields)
    return result._replace(
        kernels=[Kernel(*item) for item in result.kernels],
        warnings=[Diagnostic(*item) for item in result.warnings],
    )


def serve() -> None:
    from .driver import compile_sources
    from .inputs import load_sources

    prepare_for_children()
    while True:
        try:
            files, options, folder, environment = receive(sys.stdin.buffer)
        except EOFError:
            return
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        reply: tuple[str, Any]
        try:
            reply = "compiled", compile_sources(load_sources(files), Options(*options))
        except CompileError as rejected:
            reply = "rejected", rejected.diagnostics
        except UsageError as cause:
            reply = "usage", str(cause)
        except Exception as cause:
            reply = "rejected", [internal_error(cause)]
        try:
            send(sys.stdout.buffer, reply)
        except BrokenPipeError:
            os._exit(0)  # the caller was killed; a plain exit would fail again, flushing the reply
