"""The inputs of the compile-time sections: real modules, built on first use, and generated ones."""

import os
from dataclasses import dataclass

from bench.wild import WILD, sources


@dataclass(frozen=True)
class Module:
    name: str
    held_out: bool = False
    source: str = "llama"

    @property
    def path(self):
        path = WILD / self.source / f"{self.name}.ptx"
        if not path.exists():
            sources.build(
                self.source, os.cpu_count(), **({"modules": [self.name]} if self.source == "llama" else {})
            )
        return path


# Each has at least 4,000 instructions and 4 kernels.
LARGE_MODULES = [
    *map(Module, ["getrows", "rope", "convert", "cpy", "set-rows", "ssm-conv", "fattn-vec-instance-f16-f16"]),
    *map(Module, ["norm", "unary", "binbcast", "ssm-scan"]),
    Module("reduce", source="cub"),
    Module("extrema", source="thrust"),
    Module("softmax", held_out=True),
    Module("mmid", held_out=True),
    Module("conv2d", held_out=True),
    Module("fwht", held_out=True),
    Module("merge_sort", held_out=True, source="cub"),
    Module("reduce_by_key", held_out=True, source="thrust"),
]


def generated_kernel(number, steps, bias=0):
    """A kernel of 9 + 10 * steps instructions; each step loads, computes, and stores under a branch.
    Its constants depend on `number` and `bias`, so that no two kernels are alike."""
    body = "".join(
        f"""
  ld.global.f32 %f{3 * i + 1}, [%rd3+{512 * i}];
  fma.rn.f32 %f{3 * i + 2}, %f{3 * i + 1}, %f{max(3 * i - 1, 0)}, {number + bias + i}.5;
  mad.lo.s32 %r{3 * i + 1}, %r{3 * i}, {2 * number + 3}, {i};
  shr.u32 %r{3 * i + 2}, %r{3 * i + 1}, 7;
  xor.b32 %r{3 * i + 3}, %r{3 * i + 1}, %r{3 * i + 2};
  setp.lt.s32 %p{i}, %r{3 * i + 3}, 0;
  @%p{i} bra SKIP{i};
  mov.b32 %f{3 * i + 3}, %r{3 * i + 3};
  mul.f32 %t{i}, %f{3 * i + 3}, %f{3 * i + 2};
  st.global.f32 [%rd3+{512 * i}], %t{i};
SKIP{i}:"""
        for i in range(steps)
    )
    return f"""
.visible .entry kernel{number}(.param .u64 data, .param .f32 start)
{{
  .reg .pred %p<{steps}>;
  .reg .f32 %f<{3 * steps + 1}>, %t<{steps}>;
  .reg .b32 %r<{3 * steps + 1}>, %x<2>;
  .reg .b64 %rd<4>;
  ld.param.u64 %rd0, [data];
  ld.param.f32 %f0, [start];
  cvta.to.global.u64 %rd1, %rd0;
  mov.u32 %x0, %tid.x;
  mov.u32 %x1, %ctaid.x;
  mad.lo.s32 %r0, %x1, 128, %x0;
  mul.wide.u32 %rd2, %r0, 4;
  add.s64 %rd3, %rd1, %rd2;{body}
  ret;
}}
"""


def generated_module(kernels, steps, change=0):
    """A module whose first kernel alone depends on `change`."""
    texts = [generated_kernel(number, steps, 0 if number else change) for number in range(kernels)]
    return ".version 8.0\n.target sm_80\n.address_size 64\n" + "".join(texts)
