"""Long runs of mutants. Each fault is printed with its seed, and the exit status is 1 if there was one."""

import argparse
import faulthandler
import re
import sys
from collections import Counter

from tests.harness import ptxas_errors
from tests.mutation import compiles
from tests.mutation.mutants import mutant

HANG_SECONDS = 120


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", help="without it, the first seed's mutant is printed")
    parser.add_argument(
        "--ptxas", action="store_true", help="also list the mutants that ptxas judges otherwise"
    )
    options = parser.parse_args()
    if options.count is None:
        return print(mutant(options.first)[0])
    outcomes = Counter()
    for seed in range(options.first, options.first + options.count):
        text, arch = mutant(seed)
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            outcome = "compiled" if compiles(text, arch) else "rejected"
        except Exception as fault:
            outcome = "fault"
            print(seed, arch, repr(fault)[:300], flush=True)
        if options.ptxas and bool(errors := ptxas_errors(text)) == (outcome == "compiled"):
            print(
                seed,
                outcome,
                "but ptxas says:",
                re.sub(r"\s+", " ", errors)[:200] or "valid",
                flush=True,
            )
        outcomes[outcome] += 1
    print(dict(outcomes))
    sys.exit("fault" in outcomes)


main()
