"""Inlining, promotion and reconvergence, on OpenCL C as clang leaves it without optimising."""

import re

import numpy as np
import pytest

from harness import clang_bitcode, compile_file, refusal, require_new_tools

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
