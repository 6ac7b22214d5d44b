"""Gets the result of each unit: from the cache where it is there, else from a worker process."""

import os
import re
import signal
from collections.abc import Callable, Sequence

from .diagnostics import NOWHERE, Diagnostic, InputError, Problem
from .lower.program import Program, Symbol
from .options import Options
from .plan import text_size
from .resources import too_much_shared, too_much_stack
from .stages import UnitResult, run_stages
from .workers import Crash, run_in_workers

Unit = Sequence[Symbol]
Progress = Callable[[float], None]  # is given the part that is done, from 0 to 1


def run_units(
    program: Program,
    units: Sequence[Unit],
    options: Options,
    last: str,
    progress: Progress = lambda done: None,
) -> list[UnitResult]:
    """Take each unit through the stages, up to and including `last`."""
    sizes = [text_size(unit) + 1 for unit in units]
    # The largest first, so that no core is left with a long one at the end.
    order = sorted(range(len(units)), key=lambda index: -sizes[index])
    results: dict[int, UnitResult] = {}
    done, total = 0, sum(sizes)
    finished = run_in_workers(
        lambda index: run_stages(program, units[index], options, last),
        order,
        options.jobs or os.process_cpu_count() or 1,
        lambda: progress(done / total),
    )
    for index, result in finished:
        if isinstance(result, Crash):
            finished.close()
            if len(units[index]) > 1 and not _was_killed(result):
                run_units(program, [[root] for root in units[index]], options, last)  # names the one at fault
            raise InputError(_crash_problem(units[index], result))
        results[index] = UnitResult(*result)
        done += sizes[index]
    return [results[index] for index in range(len(units))]


def run_units_with_cache(
    program: Program, units: Sequence[Unit], options: Options, last: str, progress: Progress
) -> tuple[list[UnitResult], list[Diagnostic]]:
    """The results, and a warning if they could not be kept."""
    if not (options.cache_dir and options.output) or options.dumps:
        return run_units(program, units, options, last, progress), []
    from .cache import Cache

    cache = Cache(program, options)
    cached = [cache.get(unit) for unit in units]
    missing = [unit for unit, result in zip(units, cached, strict=True) if result is None]
    fresh = run_units(program, missing, options, last, progress)
    warnings = []
    try:
        for unit, result in zip(missing, fresh, strict=True):
            if not result.problems:
                cache.put(unit, result)
    except OSError as cause:
        message = f"cannot write to the cache in '{options.cache_dir}': {cause.strerror}"
        warnings.append(Diagnostic(message, severity="warning"))
    compiled = iter(fresh)
    return [result or next(compiled) for result in cached], warnings


def _was_killed(crash: Crash) -> bool:
    return crash.status == -signal.SIGKILL


def _crash_problem(unit: Unit, crash: Crash) -> Problem:
    names = ", ".join(f"'{root.name}'" for root in unit[:3]) + (" and others" if len(unit) > 3 else "")
    position = unit[0].declaration.position if unit else NOWHERE
    lines = crash.output.strip().splitlines()
    if _was_killed(crash) or any(
        word in crash.output for word in ("MemoryError", "out of memory", "bad_alloc")
    ):
        return Problem(f"the process compiling {names} was killed or ran out of memory", position)
    # Padding and spills, which only LLVM knows, can take a kernel past a limit.
    if found := re.search(r"(local memory|stack frame size) \((\d+)\) exceeds limit \((\d+)\)", crash.output):
        refusal = too_much_shared if found[1] == "local memory" else too_much_stack
        return refusal(unit[-1].name, int(found[2]), int(found[3]), unit[-1].declaration.position)
    ending = f"signal {-crash.status}" if crash.status < 0 else f"exit status {crash.status}"
    cause = (lines[-1] if lines[0].startswith("Traceback") else lines[0]) if lines else ending
    return Problem(
        f"internal error while compiling {names}: {cause}", position, detail=f"{ending}\n{crash.output}"
    )
