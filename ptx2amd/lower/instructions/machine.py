"""Instructions that stop, delay or merely advise the machine."""

from ...diagnostics import error
from ...ir import I32, VOID, Const, Intrinsic, Value
from ..forms import Modifiers, instruction
from ..lowering import Lowering

SLEEP = Intrinsic("llvm.amdgcn.s.sleep", effect=True)
_WAVE_MINIMUM = Intrinsic("llvm.amdgcn.wave.reduce.umin", convergent=True, lanes="uniform")
_SLEEP_UNIT = 32  # nanoseconds: s_sleep counts in 64 cycles, and the clock is near 2 GHz
_LONGEST_S_SLEEP = 127
_SLEEP_STEP = 4
_LONGEST_NANOSLEEP = 1_000_000


@instruction("trap|brkpt")
def trap(b: Lowering, m: Modifiers) -> None:
    b.intrinsic(Intrinsic("llvm.trap" if m.opcode == "trap" else "llvm.debugtrap", effect=True), VOID)


@instruction("nanosleep.u32 t")
def sleep(b: Lowering, m: Modifiers, nanoseconds: Value) -> None:
    if isinstance(nanoseconds, Const):
        if nanoseconds.bits // _SLEEP_UNIT <= _LONGEST_S_SLEEP:
            b.intrinsic(SLEEP, VOID, Const(I32, nanoseconds.bits // _SLEEP_UNIT))
            return
    else:
        # The whole wave sleeps, and no thread may sleep for more than twice what it asked.
        nanoseconds = b.intrinsic(_WAVE_MINIMUM, I32, nanoseconds, Const(I32, 0))
    total = b.extreme("umin", nanoseconds, _LONGEST_NANOSLEEP)
    step = _SLEEP_STEP * _SLEEP_UNIT

    def doze(remaining: Value) -> tuple[Value, list[Value]]:
        b.intrinsic(SLEEP, VOID, Const(I32, _SLEEP_STEP))
        remaining = b.sub(remaining, step)
        return b.icmp("uge", remaining, step), [remaining]

    b.when(b.icmp("uge", total, step), lambda: b.repeat([total], doze))


@instruction("pmevent{.mask} #event")
def performance_event(b: Lowering, m: Modifiers, event: int) -> None:
    """Only NVIDIA's profiler counts these."""
    if event not in range(limit := 1 << 16 if m.mask else 16):
        raise error(f"this operand must be from 0 to {limit - 1}")


@instruction("setmaxnreg.action.sync.aligned.u32 #count", action=".inc .dec")
def set_register_count(b: Lowering, m: Modifiers, count: int) -> None:
    """A hint. An AMD wave keeps the registers that it starts with."""
    if count not in range(24, 257, 8):
        raise error("the number of registers must be a multiple of 8 from 24 to 256")


@instruction("griddepcontrol.action", action=".launch_dependents .wait")
def grid_dependency(b: Lowering, m: Modifiers) -> None:
    """HIP starts a kernel only when those before it in its stream have ended, so there is no wait."""
