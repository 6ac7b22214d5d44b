"""Runs tasks in forked children, so that all cores work and a crash in LLVM ends only a child.

Forking is safe only in a process with one thread: the command line, or the API's own server.
"""

import contextlib
import ctypes
import gc
import os
import resource
import select
import signal
from collections.abc import Callable, Generator, Sequence
from typing import IO, Any, NamedTuple, NoReturn

from .messages import receive, send
from .process import memory_file

_PR_SET_PDEATHSIG = 1
_KEPT_FREE = 16 << 20  # bytes
_GARBAGE = 400_000  # objects, or about 50 MB: most workers end sooner, and never pay for collecting


class Crash(NamedTuple):
    """What stands for the result of a task whose process died."""

    status: int  # the exit status, or minus the signal
    output: str  # what it wrote to standard error


class _Worker:
    def __init__(self, run: Callable[[int], Any]) -> None:
        self.task = -1
        self.errors = memory_file("stderr")
        (tasks_in, tasks_out), (results_in, results_out) = os.pipe(), os.pipe()
        parent = os.getpid()
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, ())
        try:
            # The parent decides on these. The worker keeps them blocked, from its first instant on.
            signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
            self.pid = os.fork()
            if self.pid == 0:
                self._serve(run, parent, os.fdopen(tasks_in, "rb"), os.fdopen(results_out, "wb"))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        os.close(tasks_in)
        os.close(results_out)
        self.tasks, self.results = os.fdopen(tasks_out, "wb", buffering=0), os.fdopen(results_in, "rb")

    def _serve(
        self, run: Callable[[int], Any], parent: int, tasks: IO[bytes], results: IO[bytes]
    ) -> NoReturn:
        try:
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # never outlive the parent
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.dup2(self.errors.fileno(), 2)
            gc.disable()  # a task's objects nearly all live until it ends
            bytes(_KEPT_FREE)  # freeing this teaches glibc not to give memory back after each function
            while os.getppid() == parent:
                send(results, run(receive(tasks)))
                if gc.get_count()[0] > _GARBAGE:
                    gc.collect()
        except BaseException:
            import traceback

            os.write(2, traceback.format_exc().encode())
        finally:
            os._exit(1)

    def fileno(self) -> int:
        return self.results.fileno()

    def start(self, task: int) -> None:
        self.task = task
        with contextlib.suppress(BrokenPipeError):  # it has died, which reading its result will show
            send(self.tasks, task)

    def stop(self) -> Crash:
        os.kill(self.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self.tasks, self.results, self.errors:
            self.errors.seek(0)
            output = self.errors.read().decode(errors="replace")
        return Crash(code, output)


def run_in_workers(
    run: Callable[[int], Any], tasks: Sequence[int], jobs: int, tick: Callable[[], None]
) -> Generator[tuple[int, Any]]:
    """Each task with `run(task)`, or with a `Crash`, as they finish. Tasks start in the order given.

    `tick` is called several times a second meanwhile.
    """
    waiting = list(reversed(tasks))
    busy: list[_Worker] = []
    gc.freeze()  # so that collecting in a child does not copy the parent's pages
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                busy.append(_Worker(run))
                busy[-1].start(waiting.pop())
            tick()
            for worker in select.select(busy, [], [], 0.2)[0]:
                task = worker.task
                try:
                    result = receive(worker.results)
                except EOFError:
                    busy.remove(worker)
                    yield task, worker.stop()
                    continue
                if waiting:
                    worker.start(waiting.pop())
                else:
                    busy.remove(worker)
                    worker.stop()
                yield task, result
    finally:
        for worker in busy:
            worker.stop()
        gc.unfreeze()
