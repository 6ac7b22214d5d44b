"""What this process needs for working with its children."""

import os
import signal
import sys
from typing import IO

_MFD_CLOEXEC = 1


def memory_file(name: str) -> IO[bytes]:
    """A file with no path, which needs no disk and cannot be left behind."""
    import ctypes  # many builds of Python lack os.memfd_create, conda's among them

    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "r+b")


def prepare_for_children() -> None:
    """Undo what a parent may have done to this process that would break them."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # while it is ignored, no child can be waited for
    # A pipe must not get the number of a closed standard stream. Writing to a closed stdout still fails.
    for name, mode, flags in (
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))
