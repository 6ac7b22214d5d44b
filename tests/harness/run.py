"""Runs a Case on a target and judges the outcome. A target is the name of an emulated GPU, or "cuda" or
"hip" for a real one."""

import functools
from dataclasses import dataclass

import numpy as np

import ptx2amd
from tests.emulator import Device
from tests.harness import gpu, reference
from tests.harness.case import Buffer


@dataclass
class Run:
    outputs: dict  # Buffer -> its final contents
    stats: list  # the emulator's counts, for each launch
    device: object


def compile_case(case, arch):
    """The compiler's Result for a case. The last few are kept, for tests that launch a module again."""
    return _compile(case.texts, arch, tuple(case.options.items()))


@functools.lru_cache(maxsize=32)
def _compile(texts, arch, options):
    # One job, as the test runner already uses every core.
    return ptx2amd.compile(list(texts), arch=arch, **{"jobs": 1, **dict(options)})


def execute(case, device, **emulation):
    """Launches a case on a device that holds its code, and reads every Buffer back."""
    addresses = {}
    for name, buffer in [*case.variables.items(), *case.results.items()]:
        addresses[buffer], size = device.global_address(name)
        assert size == buffer.initial.nbytes, f"{name} has {size} bytes, not {buffer.initial.nbytes}"
        if name in case.variables:
            device.write(addresses[buffer], np.ascontiguousarray(buffer.initial))
    for buffer in case.buffers():
        if buffer not in addresses:
            addresses[buffer] = device.upload(np.ascontiguousarray(buffer.initial))
    stats = []
    for launch in case.launches:
        args = [addresses[each] if isinstance(each, Buffer) else each for each in launch.args]
        options = {"shared": launch.shared, "cooperative": launch.cooperative, **emulation}
        stats.append(
            device.launch(case.kernel(launch), triple(launch.grid), triple(launch.block), args, **options)
        )
    outputs = {}
    for buffer, address in addresses.items():
        memory = device.download(address, np.uint8, buffer.initial.nbytes)
        outputs[buffer] = memory.view(buffer.initial.dtype).reshape(buffer.initial.shape)
    return Run(outputs, stats, device)


def triple(size):
    return (*np.atleast_1d(size).tolist(), 1, 1)[:3]


def emulate(case, code, order="forward", perturb=None):
    return execute(case, Device(code, perturb), order=order)


def verify(case, run, where, references=None):
    """Fails unless a run's outputs are the expected ones, or else the given `references`."""
    __tracebackhide__ = True
    report = []
    for index, (buffer, name) in enumerate(case.buffers().items()):
        if faults := buffer.faults(run.outputs[buffer], case.compare, references and references[index]):
            report += [f"{name}:", *(f"  {line}" for line in faults)]
    if report:
        raise AssertionError("\n".join([f"wrong result on {where}", *report]))


def check_code(case, code, where="the emulator", order="forward", perturb=None):
    """Emulates a case on a given code object, fails if a result is wrong, and returns the Run."""
    __tracebackhide__ = True
    run = emulate(case, code, order, perturb)
    verify(case, run, where)
    return run


def check(case, target, order="forward"):
    """Compiles and runs a case, fails if a result is wrong, and returns the Run.
    `order` is that in which the emulator runs waves: "forward", "reverse", or a seed."""
    __tracebackhide__ = True
    if target in gpu.RUNTIMES:
        return check_on_card(case, gpu.find(target))
    run = check_code(case, compile_case(case, target).code, f"{target} (order {order})", order)
    if recording := reference.load(case):
        verify(case, run, f"{target}, against what the {recording.card} gave", recording.outputs)
    return run


def check_on_card(case, card):
    __tracebackhide__ = True
    nvidia = isinstance(card, gpu.Cuda)
    with card.load(case.texts if nvidia else compile_case(case, card.arch).code) as device:
        run = execute(case, device)
    if nvidia and reference.recording:
        reference.save(case, card.name, run.outputs)
    verify(case, run, card.name)
    return run
