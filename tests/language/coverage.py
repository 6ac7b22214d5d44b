"""`python -m tests.language.coverage` writes docs/coverage.md from the declarations."""

import re
from pathlib import Path

import ptx2amd.lower.instructions  # noqa: F401
from ptx2amd.lower.forms import FORMS
from ptx2amd.lower.refusals import INSTRUCTIONS
from ptx2amd.lower.types import TYPES

# Every opcode in the manual.
OPCODES = frozenset(
    """
    abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev brkpt brx
    call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect
    ex2 exit fence fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24
    madc mapa match max mbarrier membar min mma mov movmatrix mul mul24 multimem nanosleep neg not or
    pmevent popc prefetch prefetchu prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl
    shl shr sin slct sqrt st stackrestore stacksave stmatrix sub subc suld suq sured sust szext tanh
    tcgen05 tensormap testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4
    vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma xor
    """.split()  # noqa: SIM905
)
PATH = Path(__file__).parents[2] / "docs" / "coverage.md"
HEADING = """# Coverage

Every opcode in the PTX manual, ISA 9.1. `python -m tests.language.coverage` makes this page from the
declarations. What is refused gets an error with its file, line and cause. So do `.address_size 32`, the
directives that ask for clusters, their registers, and calls to `malloc`, the device runtime and OptiX.

| Opcode | Status | Types | Refused |
|---|---|---|---|
"""


def row(opcode):
    refusals = [each for each in INSTRUCTIONS if opcode in each.opcodes.split()]
    assert opcode in FORMS or refusals, f"'{opcode}' is neither declared nor refused"
    words = {word for form in FORMS.get(opcode, ()) for slot in form.slots for word in slot.words}
    causes = "; ".join(
        each.feature + (" (" + re.sub(r"\S+", r"`\g<0>`", each.modifiers) + ")" if each.modifiers else "")
        for each in refusals
    )
    status = "refused" if opcode not in FORMS else "partly" if refusals else "supported"
    return f"| `{opcode}` | {status} | {' '.join(name for name in TYPES if name in words)} | {causes} |\n"


def page():
    return HEADING + "".join(map(row, sorted(OPCODES)))


if __name__ == "__main__":
    PATH.write_text(page())
