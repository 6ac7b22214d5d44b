"""Peak memory on a module of 100,000 instructions."""

from bench.measure import measure, ptx_instructions
from bench.modules import Module, generated_module
from bench.report import print_table, print_verdict


def report(settings):
    paths = [settings.write("generated.ptx", generated_module(100, 100))]
    paths += [module.path for module in settings.select([Module("mmq-instance-q4_0")])]
    costs = {path: measure(settings.compile_command(path)) for path in paths}
    rows = [
        [path.stem, ptx_instructions(path.read_text()), c.seconds, c.megabytes] for path, c in costs.items()
    ]
    print_table("Very large modules", ["Module", "PTX", "s", "MB"], rows)
    print_verdict("Peak memory of a process, MB", max(cost.megabytes for cost in costs.values()), 500)
