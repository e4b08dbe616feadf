"""Each workaround for PoCL has a name, and can be turned off alone."""

import re

import numpy as np
import pytest
from harness import compile_text, spirula, write_source
from judges.drivers import INTEL

SOURCE = """target triple = "spir64"
declare spir_func half @_Z4fmaxDhDh(half, half)
declare spir_func i32 @_Z32sub_group_non_uniform_reduce_addi(i32)
declare spir_func void @_Z20__spirv_UMulExtendedii(ptr sret({i32, i32}), i32, i32)
define spir_kernel void @test(ptr addrspace(1) %h, ptr addrspace(1) %w) {
  %both = alloca {i32, i32}
  %x = load half, ptr addrspace(1) %h
  %larger = call spir_func half @_Z4fmaxDhDh(half %x, half 1.0)
  store half %larger, ptr addrspace(1) %h
  %y = load i32, ptr addrspace(1) %w
  %sum = call spir_func i32 @_Z32sub_group_non_uniform_reduce_addi(i32 %y)
  call spir_func void @_Z20__spirv_UMulExtendedii(ptr sret({i32, i32}) %both, i32 %sum, i32 %y)
  %product = load {i32, i32}, ptr %both
  store {i32, i32} %product, ptr addrspace(1) %w
  ret void
}"""
AVOIDED = {
    "subgroups": "OpGroupNonUniformIAdd",
    "half": r"OpExtInst %half \S+ fmax",
    "extended": "OpUMulExtended",
}


@pytest.mark.parametrize("kept", [None, "none", "subgroups", "half,extended"])
def test_only_the_named_ones_apply(kept):
    options = ("--workarounds", kept) if kept else ()
    text = compile_text(SOURCE, "opencl", *options, suffix=".ll").disassemble()
    for name, instruction in AVOIDED.items():
        applies = kept is None or name in kept
        assert bool(re.search(instruction, text)) != applies


def test_intel_needs_only_one():
    module = compile_text(SOURCE, "opencl", "--workarounds", "extended", suffix=".ll")
    half, words = module.run(np.float16([0.5]), np.uint32([0x30001, 0]), local=1, driver=INTEL)
    assert half[0] == 1 and words.tolist() == [0x60001, 9]


def test_an_unknown_name_is_refused():
    source = write_source(SOURCE, ".ll")
    message = spirula("compile", source, "--workarounds", "halves", status=2).stderr
    assert "there is no workaround 'halves'" in message
