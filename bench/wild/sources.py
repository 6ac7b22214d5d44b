"""How each source's PTX is made. A source is a function that fills the folder it is given."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.wild import ROOT, WILD, packages
from tests.harness.cuda import cuda_tool
from tests.tools import run

HERE = Path(__file__).parent

# The modules for which ZLUDA's figures are known come first.
LLAMA_MODULES = """
    getrows rope convert cpy set-rows ssm-conv fattn-vec-instance-f16-f16
    norm softmax unary binbcast quantize concat im2col topk-moe upscale wkv gla acc add-id arange argmax
    clamp col2im-1d conv-transpose-1d conv2d conv2d-dw conv2d-transpose conv3d count-equal
    cross-entropy-loss diag fill fwht gated_delta_net mmid opt-step-adamw opt-step-sgd pad pad_reflect_1d
    pool1d pool2d roll scale snake softcap solve_tri sumrows tri tsembd
    mmq-instance-q4_0 fattn-mma-f16-instance-ncols1_8-ncols2_1
    argsort cumsum mean sum ssm-scan top-k fattn-vec-instance-q4_0-q4_0 mmf-instance-ncols_1
"""


def nvcc_all(folder, builds, jobs):
    """Runs nvcc for each (name, arguments) whose PTX is not there yet."""

    def build(name, arguments):
        output = folder / f"{name}.ptx"
        if not output.exists():
            partial = output.with_suffix(".partial")
            run([cuda_tool("nvcc"), "-ptx", "-arch=sm_80", "-std=c++17", *arguments, "-o", partial])
            partial.rename(output)

    with ThreadPoolExecutor(jobs) as pool:
        for future in [pool.submit(build, *each) for each in builds]:
            future.result()


def llama(folder, jobs, modules=None):
    packages.install("cublas")
    ggml = packages.ggml()
    includes = [ggml / "include", ggml / "src", packages.SITE / "nvidia/cu13/include"]
    flags = ["-O3", "-DNDEBUG", "-use_fast_math", "-extended-lambda", *(f"-I{each}" for each in includes)]
    sources = {path.stem: path for path in (ggml / "src/ggml-cuda").rglob("*.cu")}
    nvcc_all(folder, [(name, [*flags, sources[name]]) for name in modules or LLAMA_MODULES.split()], jobs)


def sections(source, *flags):
    """One build for each `#ifdef BUILD_name` section of a source file."""
    names = re.findall(r"^#ifdef BUILD_(\w+)", source.read_text(), re.MULTILINE)
    return [(name, [source, f"-DBUILD_{name}", "-DNDEBUG", *flags]) for name in names]


def cub(folder, jobs):
    nvcc_all(folder, sections(HERE / "cub.cu"), jobs)


def thrust(folder, jobs):
    nvcc_all(folder, sections(HERE / "thrust.cu"), jobs)


def cutlass(folder, jobs):
    packages.install("cutlass")
    include = packages.SITE / "cutlass_library/source/include"
    nvcc_all(folder, sections(HERE / "cutlass.cu", f"-I{include}", "--expt-relaxed-constexpr"), jobs)


def generated(package):
    """A source whose PTX is written by our module make_<package>, run where it can import the package."""

    def generate(folder, jobs):
        script, stamp = HERE / f"make_{package}.py", folder / ".complete"
        if not stamp.exists() or stamp.stat().st_mtime < script.stat().st_mtime:
            run([packages.install(package), "-m", f"bench.wild.{script.stem}", folder], cwd=ROOT)
            stamp.touch()

    return generate


SOURCES = {
    "llama": llama,
    "triton": generated("triton"),
    "numba": generated("numba"),
    "warp": generated("warp"),
    "cub": cub,
    "thrust": thrust,
    "cutlass": cutlass,
}


def build(source, jobs, **options):
    """Makes what is missing of one source's PTX, and returns its folder."""
    folder = WILD / source
    folder.mkdir(parents=True, exist_ok=True)
    SOURCES[source](folder, jobs, **options)
    return folder
