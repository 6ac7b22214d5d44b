"""Undoes what a parent may have done to this process that would break its children."""

import os
import signal
import sys


def prepare_for_children() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # while it is ignored, no child can be waited for
    # A pipe must not get the number of a closed standard stream. Writing to a closed stdout still fails.
    for name, mode, flags in (
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))
