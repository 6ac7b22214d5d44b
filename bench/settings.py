"""What the command line asks of the sections."""

import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Settings:
    folder: Path  # for files that last as long as the run
    names: list
    repeat: int
    compilers: list
    matched: set = field(default_factory=set)

    def select(self, items):
        """Those of `items` that the command line names, or all if it names none."""
        chosen = [item for item in items if not self.names or item.name in self.names]
        self.matched.update(item.name for item in chosen)
        return chosen

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def compile_command(self, path, *flags, output="out.hsaco"):
        return [
            sys.executable,
            "-m",
            "ptx2amd",
            path,
            "-o",
            self.folder / output,
            "--arch",
            "gfx1100",
            *flags,
        ]
