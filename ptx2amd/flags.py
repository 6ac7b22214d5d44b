"""The command line's flags, in the groups that --help shows. Those that ptxas has keep its spellings."""

from collections.abc import Callable

import click
from click import Option

from . import __version__
from .diagnostics import CompileError
from .options import DUMPS, OUTPUTS, RANGES
from .targets import MAX_THREADS, TARGETS


def _version() -> str:
    from .codegen import linker, llvm

    try:
        path = linker.find_linker(click.get_current_context().params.get("linker") or "")
        lld = f"{'.'.join(map(str, linker.linker_version(path))) or 'of unknown version'} ({path})"
    except CompileError, OSError:
        lld = "not found"
    return f"ptx2amd {__version__}\nLLVM {llvm.version()}\nLLD {lld}"


def _targets() -> str:
    return "\n".join(
        f"{name:8} wave{target.wave_size}  {target.lds_bytes >> 10:3} KiB of shared memory"
        for name, target in TARGETS.items()
    )


def _answering(flag: str, answer: Callable[[], str], help: str) -> Option:
    """A flag that prints something and ends the run."""

    def callback(context: click.Context, option: click.Parameter, given: bool) -> None:
        if given:
            click.echo(answer())
            context.exit()

    return Option(flag.split(), is_flag=True, expose_value=False, callback=callback, help=help)


def _switch(names: str, help: str) -> Option:
    return Option(names.split(), is_flag=True, help=help)


def _value(names: str, metavar: str, help: str, type: object = None, multiple: bool = False) -> Option:
    if bounds := RANGES.get(names.split()[0]):
        type = click.IntRange(*bounds)
    return Option(names.split(), metavar=metavar, help=help, type=type, multiple=multiple)


GROUPS = {
    "Output": [
        _value(
            "path -o --output-file",
            "FILE",
            "Where to write; - is standard output. The suffix picks the kind.",
        ),
        _value("output --emit", "KIND", "hsaco, o, s or ll, whatever the suffix.", click.Choice(OUTPUTS)),
        _value(
            "arch -arch --arch --gpu-name",
            "GFX,...",
            "The AMD targets. Several give one bundle.",
            multiple=True,
        ),
        _value("entries -e --entry", "NAME,...", "Compile and dump only these kernels.", multiple=True),
        _switch("check --check", "Write nothing; list what each kernel needs that we lack."),
        _switch(
            "skip_unsupported --skip-unsupported", "Leave out, and name, kernels that need what we lack."
        ),
        _switch("lineinfo -lineinfo --generate-line-info", "Carry .file and .loc into DWARF line tables."),
    ],
    "Code": [
        _value("opt_level -O --opt-level", "0..3", "How hard to optimise; 3 by default."),
        _value(
            "fmad -fmad --fmad",
            "true|false",
            "Whether unrounded mul and add may fuse; true by default.",
            bool,
        ),
        _value(
            "fast_math --fast-math",
            "RULE",
            "[KERNEL:][TYPE=]FLAG,... Flags: nnan, ninf, nsz, arcp, contract, reassoc, all, no-FLAG.",
            multiple=True,
        ),
        _value(
            "max_threads --max-threads",
            "N",
            f"The largest block, for kernels with no .maxntid; {MAX_THREADS} by default.",
        ),
        _value(
            "max_registers -maxrregcount --maxrregcount",
            "N",
            "The most vector registers, for kernels with no .maxnreg.",
        ),
    ],
    "Reports": [
        _switch("verbose -v --verbose", "Print each kernel's registers and memory, and each stage's time."),
        _switch("as_json --json", "Print the same as JSON, on standard output."),
        _switch("quiet -w --disable-warnings", "Print no warnings or notes."),
        _switch("strict -Werror --warning-as-error", "Fail on a warning."),
        _switch("traceback --traceback", "Show the details of an internal error."),
    ],
    "Dumps": [
        *(_switch(f"--dump-{name}", f"Print {what}.") for name, (_, what) in DUMPS.items()),
        _value("dump_dir --dump-dir", "DIR", "Write the chosen dumps there instead; all, if none is chosen."),
    ],
    "Running": [
        _value("jobs -j --jobs", "N", "Processes to use; one for each core by default."),
        _value("cache_dir --cache-dir", "DIR", "Keep compiled kernels there, and reuse them."),
        Option(["--linker"], metavar="PATH", is_eager=True, help="The ld.lld to run."),
        _answering("--list-targets", _targets, "List the AMD targets."),
        _answering("-V --version", _version, "Show the versions of ptx2amd, LLVM and LLD."),
        _answering("-h --help", lambda: click.get_current_context().get_help(), "Show this text."),
        # ptxas's -m64
        Option(["-m", "--machine"], type=click.Choice(["64"]), expose_value=False, hidden=True),
    ],
}

_EXAMPLES = {
    "ptx2amd k.ptx -o k.hsaco --arch gfx1100": "A code object for hipModuleLoad",
    "ptx2amd a.ptx b.ptx -o ab.hsaco": "Link modules from nvcc -rdc=true",
    "ptx2amd k.ptx --check": "What does this module need that we lack?",
    "ptx2amd k.ptx -e saxpy --dump-html > k.html": "See what each line became",
}


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in GROUPS.items():
            with formatter.section(title):
                records = filter(None, (option.get_help_record(ctx) for option in options))
                formatter.write_dl([(flags, help.partition("  [")[0]) for flags, help in records], col_max=32)
        with formatter.section("Examples"):
            formatter.write_dl(list(_EXAMPLES.items()), col_max=44)
