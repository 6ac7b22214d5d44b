"""Takes a guard out of the compiler, to show that the tests would notice."""

from tests.harness.patched import compile_patched
from tests.harness.run import emulate

# What keeps a placement right, and the function that does it.
GUARDS = {
    "pins": "ptx2amd.modeopt.pins.Pins.insert",
    "veils": "ptx2amd.modeopt.hide_from_folding",
    "divergence": "ptx2amd.uniformity.Uniformity._spread",
}


def remove_guard(monkeypatch, guard):
    monkeypatch.setattr(GUARDS[guard], lambda *_: None)


def wrong_kernels(case):
    """Of a sketch's case."""
    outputs = emulate(case, compile_patched(case.ptx).code).outputs
    results = {launch.kernel: launch.args[1] for launch in case.launches}
    return [name for name, buffer in results.items() if buffer.faults(outputs[buffer], case.compare)]
