"""The functions that NVIDIA's driver would provide, which runtime.ptx defines."""

import os
from collections.abc import Sequence

from .. import syntax
from ..diagnostics import Source
from ..grammar import parse_module

_RUNTIME_FUNCTIONS = ("vprintf", "__assertfail", "free")


def runtime_for(modules: Sequence[syntax.Module]) -> list[syntax.Module]:
    """runtime.ptx, with just those of its public functions that the modules lack, if they lack any."""
    named = [
        item
        for module in modules
        for item in module.declarations
        if isinstance(item, syntax.Function | syntax.Variable) and item.name in _RUNTIME_FUNCTIONS
    ]
    lacking = {item.name for item in named if isinstance(item, syntax.Function) and not item.is_kernel}
    lacking -= {item.name for item in named if item.is_definition}
    if not lacking:
        return []
    last = modules[-1].source
    with open(os.path.join(os.path.dirname(__file__), "runtime.ptx")) as file:
        source, items = parse_module(Source("<runtime>", file.read(), last.start + len(last.text) + 1))
    unwanted = set(_RUNTIME_FUNCTIONS) - lacking
    return [syntax.Module(source, [item for item in items if getattr(item, "name", "") not in unwanted])]
