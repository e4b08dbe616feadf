"""Inlining, promotion and reconvergence, on OpenCL C as clang leaves it without optimising."""

import re

import numpy as np
import pytest

from harness import clang_bitcode, compile_file, compile_text, refusal, require_new_tools

LOCALS = """
typedef struct { char tag; global int *data; short pair[2]; } View;
typedef union { float real; uint bits; uchar bytes[4]; ushort2 halves; } Pun;

View shifted(View view, int by) { view.data += by; view.pair[1] += by; return view; }
void bump(int **counter) { **counter += 1; }

kernel void test(global int *a, global int *b) {
  int i = get_global_id(0);
  View first = {1, a, {2, 3}}, second = shifted(first, 8);
  second.data[i] = second.pair[1] + first.pair[1] + second.tag;

  Pun pun = {.real = 1.0f};
  pun.bytes[1] = i;
  a[16 + i] = pun.bits + pun.halves.y;

  int count = i, *pointer = &count;
  for (int k = 0; k < 3; ++k) bump(&pointer);
  a[24 + i] = count;

  global int *buffers[2] = {a, b};
  buffers[i & 1][i] = 100 + i;
}
"""


def test_locals_of_every_kind_are_promoted(api, level):
    module = compile_file(clang_bitcode(LOCALS, level=0), api, level)
    a, b = module.run(np.zeros(32, np.int32), np.zeros(8, np.int32), local=8)
    i = np.arange(8)
    rows = [np.where(i % 2, 0, 100 + i), np.full(8, 15), 0x3F803F80 + (i << 8), i + 3]
    assert a.tolist() == np.concatenate(rows).tolist()
    assert b.tolist() == np.where(i % 2, 100 + i, 0).tolist()
    if api == "vulkan":
        assert not re.search(r"OpVariable \S+ Function", module.disassemble())


def test_a_shader_cannot_recurse():
    source = """
        int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        kernel void test(global int *a) { a[0] = fib(a[0]); }
    """
    assert "'fib' is recursive" in refusal(source, "vulkan", suffix=".cl")


RECONVERGENCE = """
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#pragma OPENCL EXTENSION cl_khr_subgroup_non_uniform_arithmetic : enable
#define ACTIVE sub_group_non_uniform_reduce_add(1)
kernel void test(global const int *keys, global int *out) {
  int i = get_global_id(0), key = keys[i];
  out += 8 * i;
  if (key > 1 && keys[key] > 2) out[0] = key; else out[1] = key;
  out[2] = ACTIVE;

  for (int k = 0; k < key; ++k) {
    if (keys[k] == 5) break;
    if (keys[k] == 99) return;
    out[3] += k;
  }
  out[4] = ACTIVE;

  switch (key) {
  case 1: out[5] = 7;
  case 2: out[5] += 2; break;
  case 4: out[3] = 9;
  }
  out[6] = ACTIVE;

  if (key & 1) goto inside;
  while (out[5] < key) {
    out[5] += 2;
  inside:
    out[3] ^= out[5];
  }
  out[7] = ACTIVE;
}
"""


@pytest.mark.parametrize("clang_level", [0, 2])
def test_invocations_meet_again_after_each_statement(clang_level):
    require_new_tools()
    bitcode = clang_bitcode(RECONVERGENCE, "-Xclang", "-cl-ext=+all", level=clang_level)
    module = compile_file(bitcode, "vulkan")
    keys = np.array([3, 0, 7, 1, 5, 2, 6, 4], np.int32)
    _, out = module.run(keys, np.zeros((8, 8), np.int32), local=8)
    # Subgroups of lavapipe have four or eight invocations, by the processor.
    assert set(out[:, [2, 4, 6, 7]].flat) in ({4}, {8})
    assert len(re.findall("OpGroupNonUniformIAdd", module.disassemble())) == 4


def test_a_kernel_gets_no_irreducible_loop(api, level):
    source = """
        kernel void test(global int *x, global int *y) {
          int i = get_global_id(0), v = x[i];
          global int *to = x;
          barrier(CLK_GLOBAL_MEM_FENCE);
          if (v & 1) goto second;
        first:
          v = v * 3 + 1;
          to = v & 4 ? y : x;
        second:
          v += 7;
          if (v < 100) goto first;
          to[i] = v;
        }
    """
    start = [1, 2, 3, 4, 95, 96, 30, 31]
    expected = {0: list(start), 4: [0] * 8}
    for i, v in enumerate(start):
        to, skips = 0, v & 1
        while True:
            if not skips:
                v = v * 3 + 1
                to = v & 4
            v, skips = v + 7, False
            if v >= 100:
                break
        expected[to][i] = v
    module = compile_file(clang_bitcode(source), api, level)
    assert "OpLoopMerge" in module.disassemble()
    x, y = module.run(np.array(start, np.int32), np.zeros(8, np.int32), local=8)
    assert (x.tolist(), y.tolist()) == (expected[0], expected[4])


@pytest.mark.parametrize("name", ["minimum", "maximum", "minimumnum", "maximumnum"])
def test_extremes_with_a_constant_order_zeros_and_nans(name, api):
    bounds = [0.0, -0.0, 1.5]
    steps = "".join(f"""
          %r{k} = call float @llvm.{name}.f32(float %x, float {bound})
          %p{k} = getelementptr [3 x float], ptr addrspace(1) %out, i64 %i, i64 {k}
          store float %r{k}, ptr addrspace(1) %p{k}""" for k, bound in enumerate(bounds))
    source = f"""
        target triple = "spir64"
        declare spir_func i64 @_Z13get_global_idj(i32)
        define spir_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
          %i = call spir_func i64 @_Z13get_global_idj(i32 0)
          %p = getelementptr float, ptr addrspace(1) %in, i64 %i
          %x = load float, ptr addrspace(1) %p{steps}
          ret void
        }}
    """
    xs = np.array([0.0, -0.0, np.nan, 1.5, -2, 3, np.inf, -np.inf], np.float32)

    def extreme(x, bound):
        if np.isnan(x):
            return bound if name.endswith("num") else x
        return (min if name.startswith("min") else max)(x, bound, key=lambda v: (v, ~np.signbit(v)))

    _, out = compile_text(source, api, suffix=".ll").run(xs, np.zeros((8, 3), np.float32), local=8)
    expected = np.array([[extreme(x, bound) for bound in bounds] for x in xs], np.float32)
    assert str(out.tolist()) == str(expected.tolist())


def test_opencl_1_2_has_no_written_globals():
    source = """
        target triple = "spir64"
        @table = addrspace(1) global [4 x i32] zeroinitializer
        define spir_kernel void @test(ptr addrspace(1) %out, i32 %i) {
          %p = getelementptr i32, ptr addrspace(1) @table, i32 %i
          %v = load i32, ptr addrspace(1) %p
          store i32 %v, ptr addrspace(1) %out
          ret void
        }
    """
    compile_text(source, "opencl1.2", suffix=".ll")
    written = source.replace("ret void", "store i32 1, ptr addrspace(1) %p\nret void")
    compile_text(written, "opencl2.0", suffix=".ll")
    assert "writes to the global variable 'table'" in refusal(written, "opencl1.2", suffix=".ll")


WRITES_TO_A_GLOBAL = {
    "choice": "%p = select i1 %c, PTR %out, PTR @table\nstore i32 1, PTR %p",
    "constant address": "store i32 1, PTR getelementptr (i32, PTR @table, i32 2)",
    "callee": "call spir_func void @write(PTR @table)\ncall spir_func void @write(PTR %out)",
    "result": "%p = call spir_func PTR @address()\nstore i32 1, PTR %p",
    "loop": """br label %loop
        loop:
          %p = phi PTR [%out, %entry], [%next, %loop]
          store volatile i32 1, PTR %p
          %next = getelementptr i32, PTR @table, i32 %i
          %again = icmp eq PTR %p, %out
          br i1 %again, label %loop, label %end
        end:""",
}


@pytest.mark.parametrize("case", WRITES_TO_A_GLOBAL)
def test_opencl_1_2_finds_indirect_writes_to_globals(case):
    source = f"""
        target triple = "spir64"
        @table = addrspace(1) global [4 x i32] zeroinitializer
        define internal spir_func void @write(PTR %p) noinline {{
          store i32 1, PTR %p
          ret void
        }}
        define internal spir_func PTR @address() noinline {{
          ret PTR @table
        }}
        define spir_kernel void @test(PTR %out, i32 %i) {{
        entry:
          %c = icmp eq i32 %i, 0
          {WRITES_TO_A_GLOBAL[case]}
          ret void
        }}
    """.replace("PTR", "ptr addrspace(1)")
    compile_text(source, "opencl2.0", suffix=".ll")
    assert "writes to the global variable 'table'" in refusal(source, "opencl1.2", suffix=".ll")
    compile_text(source.replace("store", "; store"), "opencl1.2", suffix=".ll")


def test_a_literal_target_keeps_its_subgroup_arithmetic():
    target = ("#spirv.vce<v1.3, [Kernel, Addresses, Int64, GroupNonUniformArithmetic, "
              "GroupNonUniformShuffle, GroupNonUniformBallot], []>")
    source = clang_bitcode(RECONVERGENCE)
    assert "OpGroupNonUniformIAdd" in compile_file(source, target).disassemble()
    assert "OpGroupNonUniformIAdd" not in compile_file(source, "opencl").disassemble()


@pytest.mark.parametrize("api", ["vulkan", "opencl"])
def test_a_negated_branch_skips_the_right_empty_block(api):
    source = """target triple = "spir64"
define spir_kernel void @test(ptr addrspace(1) %out, i32 %x, i32 %y) {
  %first = icmp eq i32 %x, 1
  %second = icmp eq i32 %y, 2
  %both = and i1 %first, %second
  %either = xor i1 %both, true
  br i1 %either, label %empty, label %work
empty:
  br label %end
work:
  store i32 7, ptr addrspace(1) %out
  br label %end
end:
  ret void
}"""
    module = compile_text(source, api, "-O1")
    results = [
        module.run(np.zeros(1, np.int32), np.int32(1), np.int32(y), local=1)[0][0] for y in (2, 3)
    ]
    assert results == [7, 0]


TAILS = """
kernel void test(global int *a, global int *b) {
  int i = get_global_id(0), x;
  if (a[i] & 1) {
    x = a[7 - i];
    b[2 * i] = a[i + 8];
    b[2 * i + 1] = 5;
  } else {
    x = a[i ^ 2];
    b[2 * i + 1] = a[15 - i];
    b[2 * i] = 6;
  }
  for (int once = 0; once < 1; ++once) b[16 + i + once] = x;
}
"""


def test_arms_with_the_same_accesses_become_one():
    module = compile_text(TAILS, "vulkan", suffix=".cl")
    a = np.int32([3, 4, 6, 9, 11, 12, 15, 2, *range(100, 108)])
    _, b = module.run(a, np.zeros(24, np.int32), local=8)
    i, is_odd = np.arange(8), a[:8] % 2 == 1
    assert b[0:16:2].tolist() == np.where(is_odd, a[i + 8], 6).tolist()
    assert b[1:16:2].tolist() == np.where(is_odd, 5, a[15 - i]).tolist()
    assert b[16:].tolist() == np.where(is_odd, a[7 - i], a[i ^ 2]).tolist()
    text = module.disassemble()
    assert text.count("OpStore") == 3 and "OpBranch" not in text


FIELDS = """
kernel void test(global const uint4 *in, global uint4 *out) {
  uint4 x = in[0], y = in[1];
  out[0] = x >> 5 & 63;
  out[1] = as_uint4(as_int4(x << 7) >> 20);
  out[2] = x << 3 >> 10;
  out[3] = (x & ~0x7e0u) | (y & 63) << 5;
  out[4] = x > y ? x + 1 : y ^ 9;
}
"""


def test_bit_fields_and_masks_keep_their_values():
    module = compile_text(FIELDS, "vulkan", suffix=".cl")
    x, y = given = np.random.RandomState(1).randint(0, 1 << 32, (2, 4), np.uint32)
    _, out = module.run(given, np.zeros((5, 4), np.uint32), local=1)
    signed = ((x << 7).view(np.int32) >> 20).view(np.uint32)
    inserted = x & 0xFFFFF81F | (y & 63) << 5
    chosen = np.where(x > y, x + 1, y ^ 9)
    assert out.tolist() == np.array([x >> 5 & 63, signed, x << 3 >> 10, inserted, chosen]).tolist()
    assert module.disassemble().count("OpBitField") == 4


def test_literals_without_their_suffix_need_no_doubles():
    source = """
        kernel void test(global float *x, global int *order) {
          int i = get_global_id(0);
          order[i] = (x[i] > 0.1) + 2 * (x[i] >= 0.1) + 4 * (x[i] < 0.7) + 8 * (0.7 >= x[i]);
          x[i] = x[i] * 1.5;
        }"""
    module = compile_text(source, "vulkan", suffix=".cl")
    assert "Float64" not in module.capabilities()
    bounds = np.float32([0.1, 0.7])
    x = np.concatenate([bounds - np.spacing(bounds), bounds, bounds + np.spacing(bounds)])
    product, order = module.run(x, np.zeros(6, np.int32), local=6)
    wide = x.astype(np.float64)
    expected = (wide > 0.1) + 2 * (wide >= 0.1) + 4 * (wide < 0.7) + 8 * (0.7 >= wide)
    assert order.tolist() == expected.tolist()
    assert product.tolist() == (wide * 1.5).astype(np.float32).tolist()
