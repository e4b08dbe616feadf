"""Compute shaders lift to the IR of HLSL, which LLVM verifies and which computes the same."""

import numpy as np
import pytest
from harness import Module, compile_file, execute, new_folder, spirula, tool, validate, write_source
from kernels.cases import CASES
from test_kernels import check

HEAD = "#version 460\nlayout(local_size_x = 8) in;\n"
NUMBERS = "layout(binding = 0) buffer Numbers { uint numbers[]; };\n"
SCALE = HEAD + NUMBERS + "void main() { numbers[gl_GlobalInvocationID.x] *= 3; }"
EVERYTHING = (
    "#version 460\n#extension GL_KHR_shader_subgroup_arithmetic : require\n"
    "layout(local_size_x = 8) in;\n"
    + NUMBERS
    + """layout(binding = 1) buffer Mixed { vec4 bias; float results[]; };
layout(binding = 2) uniform Settings { uvec4 steps; };
layout(push_constant) uniform Pushed { uint extra; };
shared uint staged[8];
uint own = 5;
void bump(inout uint x) { x += own++; }
void main() {
  uint lid = gl_LocalInvocationIndex, value = numbers[gl_GlobalInvocationID.x];
  for (uint i = 0; i < steps.y; ++i) bump(value);
  staged[lid] = value;
  barrier();
  atomicMax(numbers[8], staged[7 - lid] + extra);
  atomicCompSwap(numbers[9], 9, 77);
  numbers[lid] = subgroupAdd(1) + findMSB(value) + gl_NumWorkGroups.x;
  results[lid] = clamp(dot(bias, vec4(lid)), 1, 40) + sqrt(bias.w);
}"""
)


def from_glsl(text, stage="comp"):
    output = new_folder() / "glsl.spv"
    source = write_source(text, f".{stage}")
    execute(tool("glslang"), "--quiet", "--target-env", "vulkan1.3", source, "-o", output)
    return output


def lifted(path):
    output = new_folder() / "lifted.bc"
    spirula("lift", path, "--to", "llvm", "-o", output)
    execute(tool("opt-22"), "-passes=verify", "-disable-output", output)
    return output


def test_buffers_atomics_barriers_and_math():
    module = compile_file(lifted(from_glsl(EVERYTHING)), "vulkan")
    numbers, mixed = np.arange(10, dtype=np.uint32), np.float32([1, 2, 3, 4, *[0] * 8])
    numbers, mixed, *_ = module.run(numbers, mixed, np.uint32([0, 2, 0, 0]), np.uint32(100))
    highest_bits = [(value + 5 + 6).bit_length() - 1 for value in range(8)]
    assert list(numbers) == [*(8 + bit + 1 for bit in highest_bits), 7 + 11 + 100, 77]
    assert list(mixed[4:]) == list(np.clip(10 * np.arange(8), 1, 40) + 2)


def test_llc_takes_it():
    output = new_folder() / "llc.spv"
    execute(tool("llc-22"), "-filetype=obj", lifted(from_glsl(SCALE)), "-o", output)
    validate(output, "vulkan1.3")
    (numbers,) = Module(output, "vulkan").run(np.arange(16, dtype=np.uint32), groups=2)
    assert list(numbers) == list(range(0, 48, 3))


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.entry in ("histogram", "nbody", "sha256", "softmax")]
)
def test_our_own_shaders(case):
    check(case, compile_file(lifted(compile_file(case.file, "vulkan").path), "vulkan"))


@pytest.mark.parametrize(
    "text, stage, message",
    [
        ("#version 460\nvoid main() {}", "frag", "only kernels and compute shaders"),
        (
            HEAD + "layout(binding = 0, r32f) uniform image1D to;\n"
            "void main() { imageStore(to, 0, vec4(1)); }",
            "comp",
            "no form for an image",
        ),
        (
            HEAD + "layout(binding = 0) buffer B { vec3 a; float b; };\nvoid main() { b = a.x; }",
            "comp",
            "offsets or a stride",
        ),
    ],
)
def test_what_has_no_form_is_refused(text, stage, message):
    assert message in spirula("lift", from_glsl(text, stage), "--to", "llvm", status=1).stderr
