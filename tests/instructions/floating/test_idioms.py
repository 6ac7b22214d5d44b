"""Floating-point idioms that must cost little."""

import numpy as np
import pytest

from tests.harness import Form, check, forms_case, operands
from tests.instructions.kernels import instructions, kernel


@pytest.mark.parametrize(("kind", "half"), [("f32", "0f3F000000"), ("f64", "0d3FE0000000000000")])
def test_rounding_half_away_needs_no_write(target, kind, half):
    (a,) = operands(kind)
    near = np.array([0.5, 1.5, 2.5, 1 / np.finfo(a.dtype).eps, 0.5 / np.finfo(a.dtype).eps + 0.5], a.dtype)
    a = np.concatenate([a, near, np.nextafter(near, 0), -np.nextafter(near, np.inf)])
    with np.errstate(invalid="ignore"):
        expected = np.copysign(np.trunc(abs(a)) + (abs(a) % 1 >= 0.5), a)
    text = f"""copysign.{kind} d, a, {half}; add.rz.{kind} d, a, d; cvt.rzi.{kind}.{kind} d, d;
        add.rn.{kind} e, a, a;"""
    with np.errstate(over="ignore", invalid="ignore"):
        case = forms_case([Form(text, f"d:{kind} e:{kind} = {kind}", [a], [expected, a + a])], immediates=0)
    assert not any(stats and stats.mode_writes for stats in check(case, target).stats)


def test_packed_f32_is_one_instruction():
    body = """mad.wide.u32 out, t, 16, out; ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [out];
        mov.b64 %d0, {%f0, %f1}; mov.b64 %d1, {%f2, %f3}; fma.rn.f32x2 %d0, %d0, %d1, %d1;
        mov.b64 {%f0, %f1}, %d0; st.global.v2.f32 [out], {%f0, %f1};"""
    opcodes = [line.split()[0] for line in instructions(kernel(body), "gfx942")["k"]]
    between = opcodes[opcodes.index("global_load_dwordx4") + 1 : opcodes.index("global_store_dwordx2")]
    assert [opcode for opcode in between if opcode.startswith("v_")] == ["v_pk_fma_f32"]
