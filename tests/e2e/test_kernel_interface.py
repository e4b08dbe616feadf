"""Arguments, workgroup sizes and work-item queries, as docs/kernel-interface.md describes them."""

import json
import re

import numpy as np
import pytest
from harness import NARROW_AND_WIDE, clang_bitcode, compile_file, compile_text, refusal, spirula

BY_VALUE = """
typedef struct { char tag; short steps[3]; float scale; } Options;
kernel void test(global float *out, char a, ushort b, long c, float3 d, Options read,
                 Options changed, double e, int8 f) {
  changed.steps[a + 4] += 100;
  out[0] = a, out[1] = b, out[2] = (int)(c >> 36), out[3] = d.x + d.z;
  out[4] = read.steps[read.tag] * read.scale;
  out[5] = changed.steps[read.tag - 1] + changed.tag;
  out[6] = e, out[7] = f.s1 - f.s7;
}
"""
OPTIONS = np.dtype([("tag", "i1"), ("steps", "i2", 3), ("scale", "f4")], align=True)


@pytest.mark.parametrize(
    "target, options",
    [
        ("opencl", ()),
        ("vulkan", ()),
        ("vulkan", ("--push-constants",)),
        ("vulkan1.0", ("--without", NARROW_AND_WIDE)),
        ("vulkan1.0", ("--push-constants", "--without", NARROW_AND_WIDE)),
    ],
)
def test_arguments_by_value(target, options):
    struct = np.array((2, [5, 6, 7], 0.5), OPTIONS)
    out = compile_file(clang_bitcode(BY_VALUE), target, *options).run(
        np.zeros(8, np.float32),
        np.int8(-3),
        np.uint16(60000),
        np.int64(-5 << 36),
        np.array([1, 2, 4], np.float32),
        struct,
        struct,
        np.float64(0.25),
        np.arange(8, dtype=np.int32),
        local=1,
    )[0]
    assert out.tolist() == [-3, 60000, -5, 5, 3.5, 108, 0.25, -6]


def test_arguments_of_types_that_the_host_cannot_name(api):
    source = """
    target triple = "spir64"
    define spir_kernel void @test(ptr addrspace(1) %out, i1 %flag, i24 %odd, bfloat %brain) {
      %a = select i1 %flag, i32 11, i32 22
      %b = sext i24 %odd to i32
      %real = fpext bfloat %brain to float
      %c = fptosi float %real to i32
      %ab = add i32 %a, %b
      %abc = mul i32 %ab, %c
      store i32 %abc, ptr addrspace(1) %out
      ret void
    }"""
    arguments = np.zeros(1, np.int32), np.uint8(1), np.uint32(0x12FFFFFE), np.uint16(0x4040)
    assert compile_text(source, api).run(*arguments, local=1)[0].tolist() == [27]


def test_local_arguments(api):
    source = """
    kernel void test(global int *out, local int *squares, local short2 *pairs) {
      int i = get_local_id(0), last = get_local_size(0) - 1;
      squares[i] = i * i;
      pairs[i] = (short2)(i, -2 * i);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = squares[last - i] + pairs[last - i].y;
    }"""
    module = compile_file(clang_bitcode(source), api)
    out = module.run(np.zeros(24, np.int32), "local:96", "local:96", local=24)[0]
    assert out.tolist() == [i * i - 2 * i for i in reversed(range(24))]


def test_work_item_queries(api):
    source = """
    kernel void test(global uint *out, uint axis) {
      out += 8 * get_global_linear_id();
      out[0] = get_global_id(axis), out[1] = get_local_id(axis), out[2] = get_group_id(axis);
      out[3] = get_global_size(axis), out[4] = get_local_size(axis) + 10 * get_num_groups(0);
      out[5] = get_local_linear_id(), out[6] = get_global_offset(axis);
      out[7] = get_local_size(2) + 10 * get_work_dim();
    }"""
    module = compile_file(clang_bitcode(source), api)
    zeros = np.zeros((2, 6, 8, 8), np.uint32)
    out = module.run(zeros, np.uint32(1), groups=(4, 2, 1), local=(2, 3, 2))
    for z, y, x in np.ndindex(2, 6, 8):
        linear = (z * 3 + y % 3) * 2 + x % 2
        assert out[0][z, y, x].tolist() == [y, y % 3, y // 3, 6, 43, linear, 0, 32]


SIZES = """
__attribute__((noinline)) uint size(void) { return get_local_size(0); }
kernel void open(global uint *out) { out[get_local_id(0)] = size(); }
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void four(global uint *out) { open(out); }
"""
TWO = "kernel __attribute__((reqd_work_group_size(2, 1, 1))) void two(global uint *o) { open(o); }"


@pytest.mark.parametrize("target", ["opencl", "vulkan1.1", "vulkan1.3"])
def test_kernels_that_call_kernels_of_other_sizes(target):
    has_two = target != "vulkan1.1"
    module = compile_file(clang_bitcode(SIZES + TWO * has_two, level=0), target, "-O0")
    for entry, size in [("open", 6), ("four", 4), ("two", 2)][: 2 + has_two]:
        (out,) = module.run(np.zeros(8, np.uint32), entry=entry, local=size)
        assert out.tolist() == [size] * size + [0] * (8 - size)


def test_sizes_that_an_old_target_cannot_mix():
    messages = refusal(SIZES + TWO, "vulkan1.1", suffix=".cl")
    assert "'open' leaves its workgroup size open" in messages


@pytest.mark.parametrize("version", range(5))
def test_buffers_on_each_version(version):
    source = """
    kernel void test(global const int *in, global int *unused, global int *restrict apart,
                     global int *out) {
      *out = *apart = in[1];
    }"""
    text = compile_file(clang_bitcode(source), f"vulkan1.{version}").disassemble()
    bindings = dict(re.findall(r"OpDecorate (%\w+) Binding (\d)", text))
    assert sorted(bindings.values()) == ["0", "1", "2", "3"]

    def marked(decoration):
        return {bindings[name] for name in re.findall(rf"OpDecorate (%\w+) {decoration}", text)}

    assert marked("NonWritable") == set()  # Those that are only read may overlap `out`.
    assert marked("Aliased") == {"0", "1", "3"}


@pytest.mark.parametrize("lane", range(3))
def test_a_three_lane_argument_is_read_at_a_varying_offset(lane):
    source = f"""target triple = "spir64"
define spir_kernel void @test(ptr addrspace(1) %out, ptr readonly byval(<3 x float>) %v, i32 %i) {{
  %p = getelementptr [4 x float], ptr %v, i32 %i, i32 {lane}
  %x = load float, ptr %p
  store float %x, ptr addrspace(1) %out
  ret void
}}"""
    lanes = np.array([1, 2, 4], np.float32)
    out = compile_text(source, "vulkan").run(np.zeros(1, np.float32), lanes, np.int32(0))[0]
    assert out[0] == lanes[lane]


def test_each_work_item_has_its_own_copy_of_a_struct(level):
    source = """
    typedef struct { int counts[4]; } Tally;
    kernel void test(Tally tally, global int *out) {
      int i = get_global_id(0);
      tally.counts[i % 4] += i;
      out[i] = tally.counts[out[i]];
    }"""
    module = compile_text(source, "vulkan", level, suffix=".cl")
    out = module.run(np.full(4, 10, np.int32), np.ones(16, np.int32), groups=16)[1]
    assert out.tolist() == [10 + i * (i % 4 == 1) for i in range(16)]


def test_a_coherent_buffer_that_is_only_read_is_called_so():
    source = "kernel void test(volatile global int *in, global int *restrict out) { *out = *in; }"
    module = compile_text(source, "vulkan", suffix=".cl")
    assert "Coherent" in module.disassemble()
    (entry,) = json.loads(spirula("info", module.path, "--json").stdout)["entryPoints"]
    assert [argument["readOnly"] for argument in entry["arguments"]] == [True, False]
