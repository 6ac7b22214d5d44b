"""What an NVIDIA card gave for a case, kept in tests/reference/ for machines that have no such card.
A file is named by a hash of all that the card was given, so a changed case has no recording."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.harness.case import Buffer

FOLDER = Path(__file__).resolve().parents[1] / "reference"
recording = False  # set by `pytest --record-reference`


@dataclass
class Recording:
    card: str
    outputs: list  # in the order of Case.buffers()


def path_of(case):
    buffers = list(case.buffers())
    launches = [
        [case.kernel(launch), launch.grid, launch.block, launch.shared]
        + [
            buffers.index(each) if isinstance(each, Buffer) else np.asarray(each).tobytes()
            for each in launch.args
        ]
        for launch in case.launches
    ]
    digest = hashlib.sha256(repr([case.texts, launches]).encode())
    for buffer in buffers:
        digest.update(buffer.initial.tobytes())
    return FOLDER / f"{digest.hexdigest()[:24]}.npz"


def save(case, card, outputs):
    FOLDER.mkdir(exist_ok=True)
    changed = {
        f"buffer{index}": np.frombuffer(memory, np.uint8)
        for index, buffer in enumerate(case.buffers())
        if buffer.expected is not None and (memory := outputs[buffer].tobytes()) != buffer.initial.tobytes()
    }
    np.savez_compressed(path_of(case), card=card, **changed)


def load(case):
    path = path_of(case)
    if not path.exists():
        return None
    with np.load(path) as file:
        outputs = [
            file[f"buffer{index}"].view(buffer.initial.dtype) if f"buffer{index}" in file else buffer.initial
            for index, buffer in enumerate(case.buffers())
        ]
        return Recording(str(file["card"]), outputs)
