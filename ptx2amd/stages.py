"""The stages that turn one unit into machine code, in order, and the one loop that runs them."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import ir, ir_text, syntax
from .codegen import llvm
from .codegen.emit import emit_module
from .codegen.start_modes import assembly_with_start_modes, object_with_start_modes
from .diagnostics import InputError, Problem
from .grammar import parse_body
from .lower import lower
from .lower.program import Program, Symbol
from .modeopt import count_writes, place_modes
from .optimize import optimize
from .optimize.flatten import flatten_branches
from .optimize.ranges import Ranges
from .options import Options
from .origins import Origins
from .resources import budget_memory
from .shields import shield
from .targets import TARGETS
from .warps import synchronize


class UnitResult(NamedTuple):
    """Made of plain values, so that it can cross a pipe and rest in the cache."""

    code: bytes
    problems: Sequence[Sequence[Any]]  # the fields of each Problem
    functions: Sequence[str]  # every function whose body the unit read
    mode_writes: dict[str, int]
    dumps: dict[str, str]
    seconds: dict[str, float]


class Job:
    """One unit on its way through the stages."""

    def __init__(self, program: Program, roots: Sequence[Symbol], options: Options) -> None:
        self.program = program
        self.roots = roots
        self.options = options
        self.target = TARGETS[options.arch]
        self.functions_read: list[str] = []
        self.module = ir.Module()
        self.ranges = Ranges()
        self.mode_plans: list[Any] = []
        self.llvm_text = ""
        self.llvm_module: Any = None
        self.code = b""

    def body_of(self, symbol: Symbol) -> syntax.Scope:
        assert isinstance(symbol.declaration, syntax.Function) and symbol.declaration.body is not None
        self.functions_read.append(symbol.name)
        return parse_body(symbol.file.source, symbol.declaration.body)


def _lower(job: Job) -> None:
    job.module = lower(job.program, job.roots, job.target, job.options, job.body_of)


def _optimize(job: Job) -> None:
    job.ranges = optimize(job.module, job.options.opt_level)


def _use_matrix_units(job: Job) -> None:
    if job.module.has_matrices:
        from .matrix import lower_matrices

        lower_matrices(job.module)


def _flatten(job: Job) -> None:
    for function in job.module.functions if job.options.opt_level else ():
        flatten_branches(function)


def _place_modes(job: Job) -> None:
    # Other outputs get their kernels' start modes after LLVM has run.
    free_start = job.options.output != "ll"
    job.mode_plans = place_modes(job.module, job.target, job.options.greedy_modes, free_start)


def _emit(job: Job) -> None:
    job.llvm_text = emit_module(
        job.module, job.target, Origins(job.program).in_cuda if job.options.lineinfo else None
    )


def _optimize_llvm(job: Job) -> None:
    job.llvm_module = llvm.optimize(job.llvm_text, job.target, job.options.opt_level)


def _assembly(job: Job) -> str:
    text = llvm.assembly(job.llvm_module, job.target)
    return assembly_with_start_modes(text, job.module)


def _generate(job: Job) -> None:
    if job.options.output == "ll":
        job.code = str(job.llvm_module).encode()
    elif job.options.output == "s":
        job.code = _assembly(job).encode()
    else:
        elf = llvm.machine_code(job.llvm_module, job.target)
        job.code = object_with_start_modes(elf, job.module)


def _graphs(job: Job) -> str:
    from .dumps.graph import module_graphs

    return module_graphs(job.module, job.mode_plans)


def _modes(job: Job) -> str:
    from .dumps.modes import modes_text

    return modes_text(job.program, job.module, job.mode_plans)


def _programs(job: Job) -> str:
    from .dumps.modes import programs_text

    return programs_text(job.mode_plans)


def _html(job: Job) -> str:
    from .dumps.page import sections

    return sections(job.program, job.module, job.target, job.options.opt_level)


class Stage(NamedTuple):
    name: str
    run: Callable[[Job], None]
    dumps: dict[str, Callable[[Job], str]]  # what can be shown once it has run


STAGES = (
    Stage("lower", _lower, {}),
    Stage("optimize", _optimize, {}),
    # After `optimize`, which settles branches that would look divergent.
    Stage("warps", lambda job: synchronize(job.module), {}),
    # After `warps`, which gathers the lanes for each matrix operation.
    Stage("matrix", _use_matrix_units, {}),
    # After inlining, which would undo its reserve of stack.
    Stage("resources", lambda job: budget_memory(job.module, job.target), {}),
    # After all that reads the shape of a loop or a branch.
    Stage("flatten", _flatten, {}),
    # After all that builds or inlines code.
    Stage("shields", lambda job: shield(job.module, job.target, job.ranges), {}),
    # Last of our passes: it must see every operation and every branch that LLVM will.
    Stage(
        "modeopt",
        _place_modes,
        {
            "ir": lambda job: ir_text.module_text(job.module),
            "cfg": _graphs,
            "modes": _modes,
            "lp": _programs,
        },
    ),
    Stage("emit", _emit, {"llvm": lambda job: job.llvm_text, "html": _html}),
    Stage("llvm-opt", _optimize_llvm, {"llvm-opt": lambda job: str(job.llvm_module), "asm": _assembly}),
    Stage("codegen", _generate, {}),
)
LAST_CHECK = "modeopt"  # no later stage refuses anything


def last_stage(options: Options) -> str:
    """The last stage that has to run for what was asked; empty if none has."""
    needed = [
        stage.name
        for stage in STAGES
        if options.output
        or stage.dumps.keys() & options.dumps
        or (options.check and stage.name == LAST_CHECK)
    ]
    return needed[-1] if needed else ""


def run_stages(program: Program, roots: Sequence[Symbol], options: Options, last: str) -> UnitResult:
    job = Job(program, roots, options)
    problems: Sequence[Problem] = ()
    dumps: dict[str, str] = {}
    seconds = {}
    for stage in STAGES:
        started = time.process_time()
        try:
            stage.run(job)
        except InputError as failure:
            problems = failure.problems
            break
        seconds[stage.name] = time.process_time() - started
        dumps |= {name: show(job) for name, show in stage.dumps.items() if name in options.dumps}
        if stage.name == last:
            break
    return UnitResult(job.code, problems, job.functions_read, count_writes(job.module), dumps, seconds)
