"""Takes a program's sources to code for each target: parse, plan, compile the units, link."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from .codegen.bundle import bundle
from .codegen.linker import Linker
from .codegen.metadata import merge_metadata
from .diagnostics import CompileError, Diagnostic, InputError, Problem, Source, locate
from .float_controls import check_rules
from .grammar import MAX_ERRORS, parse_module
from .lower.program import Program, Symbol
from .options import Options
from .origins import Origins
from .plan import defined_variables, plan_units, wanted_functions
from .result import Kernel, Result, describe_kernel
from .stages import LAST_CHECK, UnitResult, last_stage
from .targets import TARGETS
from .units import Progress, run_units, run_units_with_cache


def _problems(results: Iterable[UnitResult]) -> list[Problem]:
    return [Problem(*fields) for result in results for fields in result.problems]


class Compilation:
    def __init__(self, sources: Sequence[Source], options: Options, notes: list[Diagnostic]) -> None:
        self.sources = sources
        self.options = options
        self.program = Program([])
        self.warnings = notes
        self.kernels: list[Kernel] = []
        self.dumps = dict.fromkeys(options.dumps, "")
        self.seconds: dict[str, float] = {}

    def run(self, targets: list[str], linkers: Mapping[str, Linker], progress: Progress) -> Result:
        """Each target has a linker, unless the output is text."""
        with self._timed("parse"):
            modules = [parse_module(source) for source in self.sources]
        for name in self.dumps.keys() & {"tokens", "ast"}:
            from .dumps.front_end import front_end_dump

            self.dumps[name] = front_end_dump(name, modules, self.options.entries)
        if not last_stage(self.options):
            return Result(b"", [], [], self.dumps, self.seconds)
        self.program = Program(modules)
        functions = wanted_functions(self.program, self.options.entries)
        check_rules(self.options, {symbol.name for symbol in self.program.functions if symbol.is_kernel})

        codes: dict[str, bytes] = {}
        for arch in targets:
            codes[arch] = self._compile_for(
                self.options._replace(arch=arch),
                functions,
                linkers.get(arch),
                lambda done: progress((len(codes) + done) / len(targets)),
            )
        if "html" in self.dumps:
            from .dumps.page import whole_page

            self.dumps["html"] = whole_page(
                ", ".join(source.name for source in self.sources), self.dumps["html"]
            )
        code = bundle(codes) if len(targets) > 1 and self.options.output else b"".join(codes.values())
        return Result(code, self.kernels, self.warnings, self.dumps, self.seconds)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._spent(stage, time.perf_counter() - started)

    def _spent(self, stage: str, seconds: float) -> None:
        self.seconds[stage] = self.seconds.get(stage, 0) + seconds

    def _compile_for(
        self, options: Options, functions: list[Symbol], linker: Linker | None, progress: Progress
    ) -> bytes:
        results = self._compile_units(options, functions, progress)
        if linker is None:
            return b"".join(result.code for result in results)
        with self._timed("link"):
            objects, metadata = merge_metadata([result.code for result in results])
            code = linker.link(objects)
        writes = Counter({name: count for result in results for name, count in result.mode_writes.items()})
        for kernel in metadata["amdhsa.kernels"]:
            self.kernels.append(describe_kernel(kernel, TARGETS[options.arch], writes[kernel[".name"]]))
        return code

    def _compile_units(
        self, options: Options, functions: list[Symbol], progress: Progress
    ) -> list[UnitResult]:
        variables = defined_variables(self.program)
        if options.check or options.skip_unsupported:
            variables, functions = self._supported(options, variables, functions)
        # Text is one LLVM module, so that it can be given to LLVM's tools as it is.
        units = plan_units(self.program, variables, functions, split=options.output not in ("ll", "s"))
        results, warnings = run_units_with_cache(self.program, units, options, last_stage(options), progress)
        self.warnings += warnings
        if problems := _problems(results) + self._errors_in_unused_functions(options, results):
            raise InputError(*problems)
        for result in results:
            for stage, seconds in result.seconds.items():
                self._spent(stage, seconds)
        for name in self.dumps:
            self.dumps[name] += "".join(result.dumps.get(name, "") for result in results)
        return results

    def _supported(
        self, options: Options, variables: list[Symbol], functions: list[Symbol]
    ) -> tuple[list[Symbol], list[Symbol]]:
        """Try each alone. Under `check` any that fails is an error; else it is left out."""
        trial = options._replace(dumps=(), check=True)
        found: dict[str, list[Problem]] = {}

        def passing(symbols: list[Symbol], others: list[Symbol]) -> list[Symbol]:
            units = [[symbol, *others] for symbol in symbols]
            results = run_units(self.program, units, trial, LAST_CHECK)
            for symbol, result in zip(symbols, results, strict=True):
                found[f"{symbol.kind} '{symbol.name}'"] = _problems([result])
            return [symbol for symbol, result in zip(symbols, results, strict=True) if not result.problems]

        # Together first: one by one, each would follow its whole chain of pointers.
        if _problems(run_units(self.program, [variables], trial, LAST_CHECK)):
            variables = passing(variables, [])
        # A table of function pointers brings in the functions that an indirect call may reach.
        functions = passing(functions, variables if self.program.has_indirect_calls else [])
        outcome, severity = ("cannot be compiled", "error") if options.check else ("is left out", "warning")
        refusals = [
            diagnostic._replace(message=f"{what} {outcome}: {diagnostic.message}", severity=severity)
            for what, problems in found.items()
            for diagnostic in self.diagnose(problem for problem in problems if problem.unsupported)
        ]
        errors = [problem for problems in found.values() for problem in problems if not problem.unsupported]
        if errors or (refusals and options.check):
            raise CompileError(*self.diagnose(errors), *refusals)
        self.warnings += refusals
        return variables, functions

    def _errors_in_unused_functions(self, options: Options, results: list[UnitResult]) -> list[Problem]:
        """A function that nothing calls must still be valid PTX, but may need what we lack."""
        read = {name for result in results for name in result.functions}
        unused = [
            symbol for symbol in self.program.functions if symbol.name not in read and not symbol.is_kernel
        ]
        if options.entries or not unused:
            return []
        units = plan_units(self.program, [], unused, split=True)
        results = run_units(self.program, units, options._replace(dumps=()), "lower")
        return [problem for problem in _problems(results) if not problem.unsupported]

    def diagnose(self, problems: Iterable[Problem]) -> list[Diagnostic]:
        """What the user is shown: each problem once, in the order of the text, with its CUDA line."""
        distinct: dict[object, Problem] = {}
        for problem in sorted(problems, key=lambda problem: (problem.position, problem.message)):
            distinct.setdefault(problem.message if problem.once else problem, problem)
        origins, diagnostics = Origins(self.program), []
        for problem in list(distinct.values())[:MAX_ERRORS]:
            diagnostics.append(locate(self.sources, problem))
            if (origin := origins.in_cuda(problem.position)) and origin.line:
                note = f"from {origin.file}:{origin.line}:{origin.column}"
                diagnostics[-1] = diagnostics[-1]._replace(notes=[note])
        if len(distinct) > MAX_ERRORS:
            diagnostics.append(
                Diagnostic(f"{len(distinct) - MAX_ERRORS} more errors are not shown", severity="note")
            )
        return diagnostics
