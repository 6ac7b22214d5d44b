"""Directives that shape a kernel, the registers that describe the machine, and what is refused by name."""

import numpy as np
import pytest

import ptx2amd
from tests.emulator import Device, EmulatorError
from tests.harness import Buffer, Case, Launch, Out, check, compile_case
from tests.instructions.kernels import instructions, kernel

# It keeps 96 words in registers at once.
HUNGRY = ".reg .b32 x<96>; mad.wide.u32 out, t, 4, out;" + "".join(
    f"{text.format(n=n, offset=128 * n)};"
    for text in ("ld.volatile.global.b32 x{n}, [out+{offset}]", "st.volatile.global.b32 [out+{offset}], x{n}")
    for n in range(96)
)


def with_directive(directive, body=""):
    return kernel(body).replace("out_param)", f"out_param) {directive}", 1)


def test_block_limits_reach_the_loader(arch):
    def launch(directive, block, **options):
        device = Device(compile_case(Case(with_directive(directive), [], options=options), arch).code)
        device.launch("k", 1, block, [0])

    launch("", 1024)
    for directive, good, bad, options in [
        (".maxntid 16, 4", 64, 65, {}),
        (".reqntid 16, 4", (16, 4), 64, {}),
        ("", 128, 129, {"max_threads": 128}),
    ]:
        launch(directive, good, **options)
        with pytest.raises(EmulatorError, match="block"):
            launch(directive, bad, **options)


@pytest.mark.parametrize(
    ("directive", "options", "most"),
    [(".maxnreg 48", {}, 48), ("", {"max_registers": 64}, 64), (".maxntid 256 .minnctapersm 8", {}, 96)],
)
def test_register_limits(arch, directive, options, most):
    assert compile_case(Case(with_directive("", HUNGRY), []), arch).kernels[0].vgprs > 96
    data = np.arange(96 * 32, dtype="u4")
    case = Case(with_directive(directive, HUNGRY), Launch([Buffer(data, data)]), options=options)
    assert compile_case(case, arch).kernels[0].vgprs <= most
    check(case, arch)


def test_nounroll_keeps_a_loop():
    body = """mov.b32 %r0, 0; top: .pragma "nounroll"; st.volatile.global.b32 [out], %r0;
        add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 4; @%p0 bra top;"""
    assert sum("global_store" in line for line in instructions(kernel(body), "gfx1100")["k"]) == 1


def test_machine_registers(target):
    wide = ["clock64", "globaltimer"]
    body = ".shared .b32 fixed[25]; st.shared.b32 [fixed], t;"
    body += "".join(f"mov.u64 %d{n}, %{name};" for n, name in enumerate(wide)) + "nanosleep.u32 5000;"
    for n, name in enumerate(wide):
        body += f"mov.u64 %d2, %{name}; setp.gt.u64 %p0, %d2, %d{n}; selp.b32 %r{n}, 1, 0, %p0;"
    body += """mov.u32 %r4, %smid; mov.u32 %r5, %nsmid; setp.lt.u32 %p0, %r4, %r5; selp.b32 %r2, 1, 0, %p0;
        mov.u32 %r3, %dynamic_smem_size; st.global.v4.b32 [out], {%r0, %r1, %r2, %r3};"""
    check(
        Case(kernel(body), Launch([Buffer(np.zeros(4, "u4"), np.array([1, 1, 1, 200]))], shared=200)), target
    )


@pytest.mark.parametrize(
    ("declarations", "body", "cause"),
    [
        ("", "tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [out, {t}];", "textures and surfaces"),
        ("", "wgmma.fence.sync.aligned;", "warpgroup"),
        ("", "tcgen05.wait::ld.sync.aligned;", "tensor memory"),
        ("", "cp.async.bulk.commit_group;", "bulk and tensor copies"),
        ("", "barrier.cluster.arrive;", "clusters"),
        ("", "mov.u32 t, %cluster_ctarank;", "clusters"),
        (
            "",
            "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {t, t}, {t, t}, {t, t}, {t, t}, t, 0;",
            "sparse",
        ),
        (".extern .func (.reg .b64 p) malloc(.reg .b64 n);", "call (%d0), malloc, (%d1);", "the device heap"),
        (".extern .func cudaDeviceSynchronize();", "call cudaDeviceSynchronize;", "dynamic parallelism"),
        ("", "call (t), _optix_get_launch_index_x, ();", "OptiX"),
        (
            ".shared .b8 big[70000];",
            "st.shared.b32 [big], t;",
            "needs 70000 bytes of shared memory, and this target has 65536",
        ),
    ],
)
def test_refusals_name_their_cause(declarations, body, cause):
    with pytest.raises(ptx2amd.CompileError, match=cause) as refusal:
        ptx2amd.compile(kernel(body, declarations=declarations), arch="gfx1100")
    (diagnostic,) = refusal.value.diagnostics
    assert diagnostic.unsupported and diagnostic.line in (3, 8)


def test_a_kernels_own_limit_holds_in_what_it_calls(target):
    function = ".func (.reg .b32 r) warp() { mov.u32 r, %tid.x; shr.u32 r, r, 5; }"
    body = """mov.u64 %d0, warp; st.global.u64 [cell], %d0; ld.volatile.global.u64 %d0, [cell];
        shape: .callprototype (.reg .b32 r) _ (); call (%r0), %d0, (), shape;
        mad.wide.u32 out, t, 4, out; st.global.u32 [out], %r0;"""
    ptx = kernel(body, "out, cell", function).replace("cell_param)", "cell_param) .maxntid 128")
    launch = Launch([Out(np.arange(128) >> 5, "u4"), Buffer(np.zeros(1, "u8"))], block=128)
    check(Case(ptx, launch, options={"max_threads": 32}), target)
