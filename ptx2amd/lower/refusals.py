"""Valid PTX that we do not compile, by the name of its feature. docs/coverage.md is made from this."""

from collections.abc import Sequence
from typing import NamedTuple

from ..diagnostics import InputError, unsupported

TEXTURES = "textures and surfaces"
CLUSTERS = "clusters"
SM_100_MATRICES = "the matrix formats of sm_100 and later"
BULK_COPIES = "bulk and tensor copies"


class Refusal(NamedTuple):
    feature: str
    opcodes: str
    modifiers: str = ""  # any one of these marks a refused form; + joins several. With none, all are refused


# These are consulted only for a spelling that no declared form accepts. The first that fits is named.
INSTRUCTIONS = (
    Refusal(TEXTURES, "tex tld4 txq istypep suld sust sured suq"),
    Refusal("sparse matrices", "mma", ".sp .sp::ordered_metadata"),
    Refusal("block-scaled matrices", "mma", ".block_scale"),
    Refusal(SM_100_MATRICES, "mma", ".kind::f8f6f4"),
    Refusal(SM_100_MATRICES, "ldmatrix stmatrix", ".m16n16 .m8n16 .m16n8"),
    Refusal("stochastic rounding to 8 bits or fewer", "cvt", ".e4m3x4 .e5m2x4 .e2m3x4 .e3m2x4 .e2m1x4"),
    Refusal("128-bit atomics that the host can share", "atom", ".b128+.sys"),
    Refusal("warpgroup matrix instructions", "wgmma"),
    Refusal("tensor memory and its matrix instructions", "tcgen05"),
    Refusal("addresses that span several GPUs", "multimem"),
    Refusal(BULK_COPIES, "tensormap"),
    Refusal(BULK_COPIES, "cp", ".bulk"),
    Refusal(CLUSTERS, "mapa getctarank clusterlaunchcontrol"),
    Refusal(CLUSTERS, "st red", ".async"),
    Refusal(CLUSTERS, "barrier", ".cluster"),
    Refusal(CLUSTERS, "mbarrier", ".shared::cluster"),
)

# The beginnings of the names of functions that NVIDIA's driver or libraries would provide.
FUNCTIONS = {
    "the device heap": ("malloc", "__nv_aligned_device_malloc"),
    "dynamic parallelism and the device runtime": ("cuda", "__cuda", "cnp"),
    "OptiX": ("_optix_", "_rt_"),
}

CLUSTER_DIRECTIVES = ("reqnctapercluster", "explicitcluster", "blocksareclusters")


def refuse(what: str, feature: str, word: str = "") -> InputError:
    return unsupported(f"'{what}' is not supported: ptx2amd lacks {feature}", word=word or what)


def refused_instruction(opcode: str, words: Sequence[str]) -> InputError | None:
    for feature, opcodes, modifiers in INSTRUCTIONS:
        if opcode not in opcodes.split():
            continue
        if not modifiers:
            return refuse(opcode, feature)
        for modifier in modifiers.split():
            parts = modifier.split("+")
            if all(part[1:] in words for part in parts):
                what = f"'{opcode}' with " + " and ".join(f"'{part}'" for part in parts)
                return unsupported(f"{what} is not supported: ptx2amd lacks {feature}", word=parts[-1])
    return None


def refused_function(name: str) -> InputError | None:
    """For a function that no input defines."""
    return next(
        (refuse(name, feature) for feature, names in FUNCTIONS.items() if name.startswith(names)), None
    )
