"""The GPUs that we compile for: one row each. Code asks for a feature, never for a name."""

from typing import NamedTuple

MAX_THREADS = 1024  # in a block, on every target and in PTX


class Target(NamedTuple):
    name: str
    generation: int  # of the instruction set: 9 is CDNA, 10 is RDNA1 and 2, 11 is RDNA3, 12 is RDNA4
    wave_size: int
    features: frozenset[str]
    vgprs: int  # a SIMD's vector registers, for each lane
    vgpr_granule: int  # they are given to waves in multiples of this
    max_waves: int  # on one SIMD
    lds_bytes: int = 65536  # for one block

    @property
    def stack_bytes(self) -> int:
        """The most for one thread. A wave's scratch is sized by a field of a few bits, in units of bytes."""
        bits, unit = (13, 1024) if self.generation <= 10 else (15 if self.generation == 11 else 18, 256)
        return ((1 << bits) - 1) * unit // self.wave_size

    def has(self, feature: str) -> bool:
        return feature in self.features


# mfma, wmma: the matrix unit.  packed-f32: v_pk_*_f32.  dot: v_dot4 and its kin.
# mfma-tf32, mfma-long-i8: forms that only some CDNA generations have.
# flushing-atomic-add: the f32 atomic add on global memory flushes denormals, as PTX's does.
# flat-scratch: local memory has its own instructions, and the stack pointer counts one lane's bytes.
# chiplets: several dies of compute units.  25-mhz-timer: the others' steady clocks run at 100 MHz.
# shift-add: one instruction shifts a 64-bit index and adds it to an address.
# ocp-fp8: its 8-bit floats are the formats that PTX has.
_CDNA = "mfma packed-f32 dot"
_ROWS = (
    ("gfx90a", 9, 64, f"{_CDNA} flushing-atomic-add 25-mhz-timer", 512, 8, 8),
    ("gfx942", 9, 64, f"{_CDNA} mfma-tf32 mfma-long-i8 shift-add flat-scratch chiplets", 512, 8, 8),
    ("gfx950", 9, 64, f"{_CDNA} mfma-long-i8 shift-add ocp-fp8 flat-scratch chiplets", 512, 8, 8, 163840),
    ("gfx1010 gfx1013", 10, 32, "", 1024, 8, 20),
    ("gfx1011 gfx1012", 10, 32, "dot", 1024, 8, 20),
    ("gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036", 10, 32, "dot", 1024, 16, 16),
    ("gfx1100 gfx1101 gfx1151", 11, 32, "wmma dot flat-scratch", 1536, 24, 16),
    ("gfx1102 gfx1103 gfx1150 gfx1152 gfx1153", 11, 32, "wmma dot flat-scratch", 1024, 16, 16),
    ("gfx1200 gfx1201", 12, 32, "wmma dot ocp-fp8 flat-scratch", 1536, 24, 16),
)

TARGETS = {
    name: Target(name, generation, wave_size, frozenset(features.split()), *sizes)
    for names, generation, wave_size, features, *sizes in _ROWS
    for name in names.split()
}


def register_field(register: int, first: int, width: int) -> int:
    """How s_getreg and s_setreg name some bits of a hardware register, on every target."""
    return register | first << 6 | width - 1 << 11
