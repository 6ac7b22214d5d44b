"""64-bit division as a short loop. LLVM's sequence is three times the code, and for most quotients slower.

Each round takes away a multiple of the divisor that f32 arithmetic says is safe, which gains 18 bits.
"""

from ..builder import Builder, float_const
from ..editing import rewrite
from ..ir import F32, I32, I64, Const, Function, Intrinsic, Op, Value

_FMA, _FLOOR, _RCP = (Intrinsic(f"llvm.{name}") for name in ("fma", "floor", "amdgcn.rcp"))
# The roundings, in any mode, and the reciprocal's own error come to less than 2^-20.
_MARGIN = float_const(F32, 1 - 2.0**-19)


def expand_long_divisions(function: Function) -> None:
    divisions = {
        op: block
        for block in function.blocks
        for op in block.ops
        if op.opcode in ("udiv", "urem") and op.type is I64 and not isinstance(op.args[1], Const)
    }
    done: dict[object, tuple[Value, Value]] = {}

    def expand(b: Builder, op: Op) -> Value:
        key = divisions[op], *op.args
        if key not in done:
            done[key] = _divide(b, *op.args)
        return done[key][op.opcode == "urem"]

    if divisions:
        rewrite(function, divisions.__contains__, expand)


def _as_float(b: Builder, x: Value) -> Value:
    low, high = (b.emit("uitofp", F32, [word]) for word in b.unpack(x, I32))
    return b.intrinsic(_FMA, F32, high, float_const(F32, 2.0**32), low)


def _divide(b: Builder, x: Value, y: Value) -> tuple[Value, Value]:
    """`y` is not zero."""
    inverse = b.emit("fmul", F32, [b.intrinsic(_RCP, F32, _as_float(b, y)), _MARGIN])

    def take_away(quotient: Value, rest: Value) -> tuple[Value, list[Value]]:
        guess = b.emit("fmul", F32, [_as_float(b, rest), inverse])
        high = b.intrinsic(_FLOOR, F32, b.emit("fmul", F32, [guess, float_const(F32, 2.0**-32)]))
        low = b.intrinsic(_FMA, F32, high, float_const(F32, -(2.0**32)), guess)
        lower, upper = (b.emit("fptoui", I32, [part]) for part in (low, high))
        # While the rest is at least the divisor, one more is always safe.
        step = b.pack([b.extreme("umax", lower, b.resize(b.icmp("uge", rest, y), I32)), upper], I64)
        rest = b.sub(rest, b.mul(step, y))
        return b.icmp("uge", rest, y), [b.add(quotient, step), rest]

    quotient, rest = b.repeat([Const(I64, 0), x], take_away)
    return quotient, rest
