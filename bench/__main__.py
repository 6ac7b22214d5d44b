"""`python -m bench [SECTION...] [NAME...]`: prints the figures. Each file in sections/ is one section."""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

from bench import sections
from bench.settings import Settings


def main():
    available = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    parser = argparse.ArgumentParser(prog="python -m bench", description=f"Sections: {', '.join(available)}.")
    parser.add_argument("words", nargs="*", help="sections to run, and programs or modules to run them on")
    parser.add_argument(
        "--repeat", type=int, default=3, help="time large compiles this often; the best counts"
    )
    parser.add_argument(
        "--compiler",
        action="append",
        default=[],
        help="another command to time, with {input} and {output} in it",
    )
    options = parser.parse_intermixed_args()
    names = [word for word in options.words if word not in available]
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(Path(folder), names, options.repeat, options.compiler)
        for name in [word for word in options.words if word in available] or available:
            importlib.import_module(f"bench.sections.{name}").report(settings)
    if unknown := set(names) - settings.matched:
        parser.error(f"nothing that was run is called {', '.join(sorted(unknown))}")


if __name__ == "__main__":
    main()
