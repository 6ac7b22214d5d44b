"""The cache: a module of 100 kernels compiled again after one of them has changed."""

from bench.measure import measure
from bench.modules import generated_module
from bench.report import print_table, print_verdict


def report(settings):
    def compile_version(change, *flags):
        path = settings.write("cached.ptx", generated_module(100, 20, change))
        return measure(settings.compile_command(path, *flags)).seconds

    cache = ["--cache-dir", settings.folder / "cache"]
    cold = min(compile_version(0) for _ in range(settings.repeat))
    filling, unchanged = compile_version(0, *cache), compile_version(0, *cache)
    changed = min(compile_version(change, *cache) for change in (1, 2, 3))
    times = {
        "No cache": cold,
        "Empty cache": filling,
        "Nothing changed": unchanged,
        "One kernel changed": changed,
    }
    rows = [[name, seconds, seconds / cold] for name, seconds in times.items()]
    print_table("The cache, on 100 kernels of 209 instructions", ["Compile", "s", "Over no cache"], rows)
    print_verdict("One kernel changed, over a cold compile", changed / cold, 0.35)
