"""Warp's PTX for the kernels of its own examples."""

import importlib
import shutil
import sys
import tempfile
from importlib.machinery import ModuleSpec
from pathlib import Path
from unittest.mock import MagicMock

import warp

EXAMPLES = """
    core.example_dem core.example_fluid core.example_graph_capture
    core.example_mesh core.example_mesh_intersect core.example_nvdb core.example_raycast core.example_raymarch
    core.example_sph core.example_spin_lock core.example_wave core.example_work_queue
    optim.example_diffray tile.example_tile_nbody
"""

if __name__ == "__main__":
    sys.modules["pxr"] = MagicMock(__spec__=ModuleSpec("pxr", None))  # USD: only running an example needs it
    for example in EXAMPLES.split():
        with tempfile.TemporaryDirectory() as folder:
            warp.config.kernel_cache_dir = folder
            module = importlib.import_module(f"warp.examples.{example}")
            warp.compile_aot_module(module, arch=80, use_ptx=True, module_dir=folder)
            (ptx,) = Path(folder).glob("*.ptx")
            shutil.copy(ptx, Path(sys.argv[1], example.split("example_")[1] + ".ptx"))
