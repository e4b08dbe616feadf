"""Pointers and memory in OpenCL C and LLVM IR, on both APIs."""

import re

import numpy as np
import pytest
from harness import (
    NARROW_AND_WIDE,
    clang_bitcode,
    compile_file,
    compile_text,
    refusal,
    require_new_tools,
)

WITHOUT = pytest.mark.parametrize("options", [(), ("--without", NARROW_AND_WIDE)], ids=["", "32"])


def compile_c(source, target, *options, level=2, triple="spir64"):
    return compile_file(clang_bitcode(source, level=level, triple=triple), target, *options)


POINTERS = """
typedef struct { global int *data; int count; } View;
constant int small[2] = {7, 8}, large[3] = {100, 200, 300};
constant int *constant tables[3] = {small, large, large + 2};

__attribute__((noinline)) View tail(View view) { return (View){view.data + 1, view.count - 1}; }
__attribute__((noinline)) int *either(int which, int *a, int *b) { return which ? a : b; }

kernel void test(global int *a, global int *b, global int *out) {
  local int shared[2];
  int own[2] = {41, 42}, one = a[1];
  shared[0] = 51, shared[1] = 52;

  global int *rows[3] = {a, b + 2, a + 4};
  out[0] = rows[one][1] + rows[one + 1][0];
  out[1] = tables[one][1] + *tables[one + 1] + tables[one - 1][one];
  View view = tail((View){b, 4});
  out[2] = view.data[view.count - one];

  int *any = either(one, either(!one, own, shared), a);
  any[one] += 1000;
  out[3] = shared[1] + own[1];

  global int *maybe = one ? 0 : a, *surely = one ? b + one : 0;
  out[4] = (maybe == 0) + 2 * (surely != 0) + 4 * (surely == b + 1) + 8 * (surely == a + 1);
  out[5] = (a + 3 * one) - (a + 1) + 10 * (a + one < a + 2) + 100 * (b + 2 <= b + one);

  global char *bytes = (global char *)b + 4 * one + 1;
  out[6] = *(global int *)(((size_t)bytes + 3) & ~(size_t)3);

  global int *from = a, *to = b;
  for (int round = 0; round < 3 * one; ++round) {
    to[7] = from[7] + 1;
    global int *swap = from;
    from = to, to = swap;
  }
  out[7] = *from;
}
"""


def check_pointers(module):
    a = np.arange(8, dtype=np.int32)
    a, b, out = module.run(a, a + 10, np.zeros(8, np.int32), local=1)
    assert out.tolist() == [13 + 4, 200 + 300 + 8, 13, 1052 + 42, 7, 12, 12, 10]
    assert (a[7], b[7]) == (9, 10)


@pytest.mark.parametrize("clang_level", [0, 2])
def test_pointers_as_values(api, clang_level):
    check_pointers(compile_c(POINTERS, api, level=clang_level))


@pytest.mark.parametrize("clang_level", [0, 2])
def test_32_bit_pointers_as_values(clang_level):
    check_pointers(compile_c(POINTERS, "vulkan", "-O0", level=clang_level, triple="spir"))


def test_pointers_as_values_without_int64():
    check_pointers(compile_c(POINTERS, "vulkan1.0", "--without", NARROW_AND_WIDE))


def test_checked_casts_of_generic_pointers():
    source = """
    kernel void test(global int *out) {
      local int shared;
      int own = 1;
      shared = 2;
      int *choices[3] = {out, &shared, &own};
      for (int i = 0; i < 3; ++i) {
        int *p = choices[i];
        out[i + 1] = (to_global(p) ? *to_global(p) : 0) + 10 * (to_local(p) ? *to_local(p) : 0) +
                     100 * (to_private(p) != 0);
      }
    }"""
    (out,) = compile_c(source, "vulkan", level=0).run(np.full(4, 5, np.int32), local=1)
    assert out.tolist() == [5, 5, 20, 100]


@WITHOUT
def test_no_neighbour_is_lost(options):
    source = """
    kernel void test(global uchar *bytes, global ushort *shorts) {
      local uchar shared[64];
      int i = get_global_id(0), lane = get_local_id(0);
      shared[lane] = i * 3;
      barrier(CLK_LOCAL_MEM_FENCE);
      bytes[(i * 37) % 1024] = shared[63 - lane];
      shorts[(i * 513) % 1024] = i + 40000;
    }"""
    module = compile_c(source, "vulkan", *options)
    ones = np.full(1024, 0xFFFF, np.uint16)
    bytes_, shorts = module.run(ones.astype(np.uint8), ones, groups=16, local=64)
    i = np.arange(1024)
    np.testing.assert_array_equal(bytes_[i * 37 % 1024], ((i ^ 63) * 3).astype(np.uint8))
    np.testing.assert_array_equal(shorts[i * 513 % 1024], i + 40000)


CONTENDED = """
target triple = "spir64"
declare spir_func i64 @_Z13get_global_idj(i32)
define spir_kernel void @test(ptr addrspace(1) %bytes, ptr addrspace(1) %shorts,
                              ptr addrspace(1) %halves, ptr addrspace(1) %floats) {
  %wide = call spir_func i64 @_Z13get_global_idj(i32 0)
  %id = trunc i64 %wide to i32
  %slot = and i32 %id, 3
  %byte = getelementptr i8, ptr addrspace(1) %bytes, i32 %slot
  %old0 = atomicrmw add ptr addrspace(1) %byte, i8 5 seq_cst
  %short = getelementptr i16, ptr addrspace(1) %shorts, i32 %slot
  %negative = sub i32 100, %id
  %narrow = trunc i32 %negative to i16
  %old1 = atomicrmw min ptr addrspace(1) %short, i16 %narrow acquire
  %half = getelementptr half, ptr addrspace(1) %halves, i32 %slot
  %old2 = atomicrmw fadd ptr addrspace(1) %half, half 0.5 release
  %real = sitofp i32 %negative to float
  %old3 = atomicrmw fadd ptr addrspace(1) %floats, float %real monotonic
  %high = getelementptr float, ptr addrspace(1) %floats, i32 1
  %old4 = atomicrmw fmax ptr addrspace(1) %high, float %real monotonic
  %low = getelementptr float, ptr addrspace(1) %floats, i32 2
  %old5 = atomicrmw fmin ptr addrspace(1) %low, float %real monotonic
  ret void
}
"""


@pytest.mark.parametrize(
    "target, options",
    [("opencl", ()), ("vulkan", ()), ("vulkan1.0", ("--without", NARROW_AND_WIDE))],
)
def test_contended_narrow_and_float_atomics(target, options):
    arguments = [np.zeros(4, kind) for kind in (np.uint8, np.int16, np.float16)]
    floats = np.array([0, np.nan, 0], np.float32)
    module = compile_text(CONTENDED, target, *options, suffix=".ll")
    bytes_, shorts, halves, floats = module.run(*arguments, floats, groups=8, local=32)
    assert bytes_.tolist() == [64 * 5 % 256] * 4
    assert shorts.tolist() == [-152, -153, -154, -155]
    assert halves.tolist() == [32] * 4
    assert floats.tolist() == [sum(100 - i for i in range(256)), 100, -155]


def test_a_float_atomic_uses_the_extension_if_it_may():
    source = """
    target triple = "spir64"
    define spir_kernel void @test(ptr addrspace(1) %sum) {
      %old = atomicrmw fadd ptr addrspace(1) %sum, float 0.25 monotonic
      ret void
    }"""
    module = compile_text(source, "vulkan", "--ext", "SPV_EXT_shader_atomic_float_add")
    assert "OpAtomicFAddEXT" in module.disassemble()
    assert module.run(np.ones(1, np.float32), groups=4, local=8)[0].tolist() == [9]


def test_addresses_need_no_int64_and_types_stay():
    source = """
    typedef struct { uchar flag; short age; float mass; } Body;
    kernel void test(global const float4 *in, global Body *bodies) {
      size_t i = get_global_id(0);
      int j = get_global_id(0);
      bodies[i * 2 + 1] = (Body){1, j, dot(in[j], in[i + 1])};
    }"""
    module = compile_c(source, "vulkan")
    text = module.disassemble()
    assert "Int64" not in module.capabilities()
    assert "OpTypeRuntimeArray %v4float" in text and "OpAtomic" not in text
    assert re.search(r"OpTypeStruct %uchar .*%ushort %float", text)


def test_a_function_that_is_called_through_a_pointer_takes_bytes():
    require_new_tools()
    source = """
    target triple = "spir64"
    define internal ptr addrspace(1) @set(ptr addrspace(1) %p) {
      store float 1.0, ptr addrspace(1) %p
      ret ptr addrspace(1) %p
    }
    define spir_kernel void @test(ptr addrspace(1) %slot) {
      store volatile ptr @set, ptr addrspace(1) %slot
      %f = load volatile ptr, ptr addrspace(1) %slot
      %p = call ptr addrspace(1) %f(ptr addrspace(1) %slot)
      store i32 2, ptr addrspace(1) %p
      ret void
    }"""
    text = compile_text(source, "spv1.6", "--ext", "SPV_INTEL_function_pointers").disassemble()
    assert "OpFunctionPointerCallINTEL %_ptr_CrossWorkgroup_uchar" in text
    assert "%set = OpFunction %_ptr_CrossWorkgroup_uchar" in text


@pytest.mark.parametrize(
    "body, message",
    [
        ("*(global int *global *)a = a;", "stores a pointer in a buffer"),
        ("a[2] = **(global int *global *)a;", "loads a pointer from a buffer"),
        ("a[2] = *(global int *)(size_t)a[0];", "a buffer|made from a plain integer"),
        ("elsewhere(a);", "'elsewhere' has no definition"),
    ],
)
def test_what_logical_addressing_cannot_express(body, message):
    source = f"""
    void elsewhere(global int *);
    kernel void test(global int *a) {{
      {body}
    }}"""
    options = ("--pointers", "logical", "-g", "-cl-std=CL3.0")
    messages = refusal(source, "vulkan", *options, suffix=".cl")
    assert re.search(rf"input\.cl:4:\d+: error: .*({message})", messages), messages
