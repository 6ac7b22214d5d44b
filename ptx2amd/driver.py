"""Where a compile begins and ends, for the command and the API alike."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from .arch import choose_targets
from .codegen.linker import Linker
from .diagnostics import CompileError, InputError, Source
from .options import Options, check_options
from .result import Result


def compile_sources(
    sources: Sequence[Source], options: Options, progress: Callable[[float], None] = lambda done: None
) -> Result:
    """Raises CompileError or UsageError. This forks, so the calling process must have only one thread."""
    targets, notes = choose_targets(options.arch)
    options = options._replace(
        output="" if options.check else options.output,
        cache_dir=options.cache_dir or os.environ.get("PTX2AMD_CACHE_DIR", ""),
    )
    check_options(options, targets)
    with ExitStack() as running:
        linkers = {
            arch: running.enter_context(Linker(options.linker, shared=options.output == "hsaco"))
            for arch in targets
            if options.output in ("hsaco", "o")
        }
        from .compilation import Compilation  # meanwhile, another core loads the linkers

        compilation = Compilation(sources, options, notes)
        try:
            return compilation.run(targets, linkers, progress)
        except InputError as rejected:
            raise CompileError(*compilation.diagnose(rejected.problems)) from None
