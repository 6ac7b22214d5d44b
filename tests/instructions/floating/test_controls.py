"""Fusing, fast-math rules, and the forms of PTX 1.x."""

import numpy as np
import pytest

import ptx2amd
from tests.harness import Case, Form, In, Launch, Out, any_nan, check, forms_case, operands
from tests.instructions.kernels import kernel, kernels


def fusing_case(kind, first, second, fuses, **options):
    """(1 + e)(1 - e) - 1 is 0 with two roundings, and -e^2 with one."""
    dtype, e = {"f16": ("f2", 2.0**-6), "f32": ("f4", 2.0**-13), "f64": ("f8", 2.0**-27)}[kind]
    form = Form(
        f".reg .b{kind[1:]} product; mul{first}.{kind} product, a, b; add{second}.{kind} d, product, c;",
        f"{kind} = {kind} {kind} {kind}",
        [np.array([x], dtype) for x in (1 + e, 1 - e, -1)],
        [np.array([-e * e if fuses else 0], dtype)],
    )
    return forms_case([form], immediates=0, **options)


@pytest.mark.parametrize("kind", ["f16", "f32", "f64"])
def test_only_unrounded_operations_fuse(target, kind):
    check(fusing_case(kind, "", "", True), target)
    check(fusing_case(kind, ".rn", "", False, fast_math=("all",)), target)
    check(fusing_case(kind, "", ".rn", False), target)
    check(fusing_case(kind, "", "", False, fmad=False), target)
    check(fusing_case(kind, "", "", kind != "f32", fast_math=("f32=no-contract",)), target)


# What each flag lets LLVM do, and what that gives for the inputs; without the flag the result is the other.
LIBERTIES = {
    "nnan": ("sub.f32 %f0, %f1, %f1;", np.nan, 0.0, np.nan),
    "nsz": ("add.f32 %f0, %f1, 0f00000000;", -0.0, -0.0, 0.0),
    "reassoc,nsz": ("add.f32 %f0, %f1, 0f4E800000; add.f32 %f0, %f0, 0fCE800000;", 1.0, 1.0, 0.0),
}


@pytest.mark.parametrize("flags", LIBERTIES)
def test_a_rule_applies_to_its_kernel_and_type(flags):
    text, x, loose, strict = LIBERTIES[flags]
    body = f"ld.global.f32 %f1, [in]; {text} st.global.f32 [out], %f0;"
    bodies = dict.fromkeys(["fast", "other", "double"], body)
    launches = [
        Launch(
            [In(np.array([x], "f4")), Out(np.array([loose if name == "fast" else strict], "f4"))], kernel=name
        )
        for name in bodies
    ]
    rules = (f"fast:f32={flags}", f"double:f64={flags}")
    check(Case(kernels(bodies, "in, out"), launches, any_nan, options={"fast_math": rules}), "gfx1100")


def flags_of(text, *rules):
    ptx = kernel(f"ld.global.v2.f32 {{%f1, %f2}}, [out]; {text} %f0, %f1, %f2; st.global.f32 [out], %f0;")
    llvm = ptx2amd.compile(ptx, arch="gfx1100", output="", dumps=["llvm"], fast_math=rules).dumps["llvm"]
    return {flag for flag in ("nnan", "ninf", "nsz", "arcp", "contract", "reassoc") if f" {flag} " in llvm}


def test_modifiers_override_rules():
    assert flags_of("add.f32") == {"contract"}
    assert flags_of("add.rn.f32") == set()
    assert flags_of("add.f32", "all", "k:no-ninf") == {"nnan", "nsz", "arcp", "contract", "reassoc"}
    assert flags_of("div.rn.f32", "all") == {"nnan", "ninf", "nsz"}
    assert flags_of("min.NaN.f32", "nnan") == set()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fast_math": ["nnan", "no-nnan"]}, "contradicts another"),
        ({"fast_math": ["contract"], "fmad": False}, "contradicts --fmad=false"),
        ({"fast_math": ["nnam"]}, "did you mean 'nnan'"),
        ({"fast_math": ["f8=nnan"]}, "unknown type 'f8'"),
        ({"fast_math": ["j:nnan"]}, "no kernel 'j'"),
    ],
)
def test_bad_rules_are_refused(options, message):
    with pytest.raises(ptx2amd.UsageError, match=message):
        ptx2amd.compile(kernel(""), arch="gfx1100", **options)


def test_sm_1x_always_flushes_f32(target):
    a, b = operands("f32 f32", 200, 16)
    tiny = np.finfo("f4").tiny

    def flush(x):
        return np.where(abs(x) < tiny, np.copysign(np.float32(0), x), x)

    with np.errstate(all="ignore"):
        forms = [
            Form("add.f32", "f32 = f32 f32", [a, b], [flush(flush(a) + flush(b))]),
            Form("mad.f32 d, a, 0f3F800000, b;", "f32 = f32 f32", [a, b], [flush(flush(a) + flush(b))]),
            Form("setp.lt.f32", "pred = f32 f32", [a, b], [flush(a) < flush(b)]),
        ]
    check(forms_case(forms, sm="sm_13"), target)
