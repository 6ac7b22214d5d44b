"""What a caller may ask for. Every stage reads these; none changes them."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from .diagnostics import UsageError
from .targets import MAX_THREADS

OUTPUTS = ("hsaco", "o", "s", "ll")
RANGES = {"opt_level": (0, 3), "max_threads": (1, MAX_THREADS), "max_registers": (0, 256), "jobs": (0, 256)}

# Each dump's file suffix under --dump-dir, and what it shows.
DUMPS = {
    "tokens": ("tokens", "the tokens"),
    "ast": ("ast", "the syntax tree"),
    "ir": ("ir", "our IR, as LLVM is given it"),
    "cfg": ("dot", "the control-flow graphs, for Graphviz"),
    "modes": ("modes", "what each line needs of the MODE register, and the writes with their costs"),
    "lp": ("lp", "the integer program of each conflict of modes"),
    "llvm": ("in.ll", "the LLVM IR that we emit"),
    "llvm-opt": ("opt.ll", "the LLVM IR after LLVM's passes"),
    "asm": ("asm", "the machine code, as assembly"),
    "html": ("html", "one page with each function's stages side by side"),
}


class Options(NamedTuple):
    arch: str = ""  # one target, or several with commas; by default PTX2AMD_ARCH, else the installed GPU
    output: str = "hsaco"  # one of OUTPUTS, or "" to stop once the dumps are made
    entries: Sequence[str] = ()  # the kernels to compile; all by default
    opt_level: int = 3
    fmad: bool = True  # mul and add with no rounding modifier may fuse
    fast_math: Sequence[str] = ()  # rules, each [KERNEL:][TYPE=]FLAG,...; see float_controls.py
    greedy_modes: bool = False  # write MODE just before each need, as a yardstick for the optimal placement
    max_threads: int = MAX_THREADS  # the largest block of a kernel that states no limit of its own
    max_registers: int = 0  # vector registers, for a function that states no limit of its own; 0 is no limit
    lineinfo: bool = False  # carry .file and .loc into DWARF line tables
    check: bool = False  # make no code; report what each kernel needs that we lack
    skip_unsupported: bool = False  # leave out, with a warning, each kernel that needs what we lack
    dumps: Sequence[str] = ()
    jobs: int = 0  # processes; 0 is one for each core
    linker: str = ""
    cache_dir: str = ""  # by default PTX2AMD_CACHE_DIR, else no cache


def check_options(options: Options, targets: Sequence[str]) -> None:
    if options.output not in (*OUTPUTS, ""):
        raise UsageError(f"unknown output '{options.output}'; the outputs are {', '.join(OUTPUTS)}")
    if len(targets) > 1 and options.output not in ("hsaco", ""):
        raise UsageError(f"a .{options.output} file holds one target; only a code object can hold several")
    if unknown := [name for name in options.dumps if name not in DUMPS]:
        raise UsageError(f"unknown dump '{unknown[0]}'; the dumps are {', '.join(DUMPS)}")
    for name, (low, high) in RANGES.items():
        if not low <= getattr(options, name) <= high:
            raise UsageError(f"{name} must be from {low} to {high}")


def from_keywords(keywords: Mapping[str, Any]) -> Options:
    """Options from a Python caller, whose types no parser of flags has checked."""
    return Options(*map(_plain, Options._fields, Options(**keywords), Options()))


def _plain(name: str, value: Any, default: object) -> Any:
    if value is None:
        return default
    if isinstance(default, tuple):
        is_list = isinstance(value, Collection) and not isinstance(value, str)
        if not (is_list and all(isinstance(item, str) for item in value)):
            raise UsageError(f"{name} must be a list of strings")
        return tuple(value)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, int if isinstance(default, int) else str):
        raise UsageError(f"{name} must be of type {type(default).__name__}, not {type(value).__name__}")
    return value
