"""The runner for real GPUs, against a mock of the vendors' libraries."""

from pathlib import Path
from unittest import SkipTest

import numpy as np
import pytest

from tests.harness import Case, In, Launch, Out, check, gpu, reference
from tests.harness.cuda import cuda_tool
from tests.harness.run import check_on_card
from tests.tools import run

PTX = """
.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 bias;
.visible .entry add(.param .u64 in, .param .u64 out, .param .u32 addend)
{
  .reg .b32 %r<4>; .reg .b64 %p<2>;
  ld.param.u64 %p0, [in]; ld.param.u64 %p1, [out]; ld.param.u32 %r1, [addend]; ld.global.u32 %r2, [bias];
  mov.u32 %r0, %tid.x; mad.wide.u32 %p0, %r0, 4, %p0; mad.wide.u32 %p1, %r0, 4, %p1;
  ld.global.u32 %r3, [%p0]; add.u32 %r3, %r3, %r1; add.u32 %r3, %r3, %r2; st.global.u32 [%p1], %r3;
  ret;
}
"""


def add_case(total=12, ptx=PTX, **launch):
    x = np.arange(40, dtype=np.int32)
    launch = Launch([In(x), Out(x + total), np.int32(5)], block=40, **launch)
    return Case(ptx, launch, variables={"bias": In(np.array([7], np.int32))})


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("mock") / "mock_gpu.so"
    source = Path(__file__).with_name("mock_gpu.cpp")
    run([cuda_tool("nvcc"), "-c", "-Xcompiler=-fPIC", source, "-o", path.with_suffix(".o")])
    run(["g++", "-shared", path.with_suffix(".o"), "-o", path])
    return path


@pytest.mark.parametrize("cooperative", [False, True])
def test_cuda_runs_a_case(library, cooperative):
    check_on_card(add_case(cooperative=cooperative), gpu.Cuda(library))


@pytest.mark.parametrize("cooperative", [False, True])
def test_hip_runs_our_code_object(library, cooperative):
    card = gpu.Hip(library)
    assert card.arch == "gfx90a"
    check_on_card(add_case(cooperative=cooperative), card)


def test_a_wrong_result_names_the_card_and_the_element(library):
    with pytest.raises(
        AssertionError, match=r"(?s)Mock GPU.*argument 1 of add.*\[0\]: got 0x0000000c \(12\)"
    ):
        check_on_card(add_case(total=13), gpu.Cuda(library))


def test_a_failed_call_is_named(library):
    with pytest.raises(gpu.GpuError, match="cuModuleGetFunction returned 500"):
        check_on_card(add_case(kernel="absent"), gpu.Cuda(library))


def test_ptx_for_a_newer_card_is_skipped_only_if_it_needs_one(library):
    newer = PTX.replace("sm_80", "sm_90")
    check_on_card(add_case(ptx=newer), gpu.Cuda(library))
    with pytest.raises(SkipTest, match="sm_90"):
        check_on_card(add_case(ptx=newer.replace("ret;", "fence.sc.cluster; ret;")), gpu.Cuda(library))


def test_a_recording_holds_the_card_and_its_outputs(library, tmp_path, monkeypatch):
    monkeypatch.setattr(reference, "FOLDER", tmp_path)
    monkeypatch.setattr(reference, "recording", True)
    check_on_card(add_case(), gpu.Cuda(library))
    recording = reference.load(add_case())
    assert recording.card == "Mock GPU"
    assert recording.outputs[2].tolist() == list(range(12, 52))
    assert reference.load(add_case(shared=4)) is None


def test_an_emulated_run_is_compared_with_the_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(reference, "FOLDER", tmp_path)
    case = add_case()
    outputs = check(case, "gfx1100").outputs
    reference.save(case, "Mock GPU", outputs)
    check(case, "gfx1100")
    reference.save(case, "Mock GPU", {buffer: array + 1 for buffer, array in outputs.items()})
    with pytest.raises(AssertionError, match="against what the Mock GPU gave"):
        check(case, "gfx1100")
