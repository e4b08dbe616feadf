"""A trap ends its work-item, and no other, from any depth of calls."""

import numpy as np
import pytest
from harness import APIS, compile_text, refusal, spirula, validate, write_source

everywhere = pytest.mark.parametrize(
    "api, level", [(api, level) for api in APIS for level in ("-O0", "-O1")]
)

NESTED = """
__attribute__((noinline)) int checked(int x) { if (x % 3 == 0) __builtin_trap(); return x + 1; }
__attribute__((noinline)) static global int *at(global int *p, int i) { return p + checked(i) - 1; }
__attribute__((noinline)) static void count(global int *p, int i) {
  for (int round = 0; round < 4; round++) {
    p[i] += 1;
    if (round == 2) *at(p, i) += 10;
  }
}
kernel void inner(global int *p) { count(p, get_global_id(0)); p[get_global_id(0)] += 100; }
kernel void outer(global int *p) { inner(p); p[get_global_id(0)] += 1000; }
"""


@everywhere
def test_from_any_depth(api, level):
    module = compile_text(NESTED, api, level, suffix=".cl")
    for entry, whole in ("inner", 114), ("outer", 1114):
        (p,) = module.run(np.zeros(16, np.int32), entry=entry, local=16)
        assert p.tolist() == [whole if i % 3 else 3 for i in range(16)]


CALLED_KERNEL = """
define spir_kernel void @inner(ptr addrspace(1) %p) noinline {
  store i32 1, ptr addrspace(1) %p
  call void @llvm.trap()
  store i32 2, ptr addrspace(1) %p
  ret void
}
define spir_kernel void @outer(ptr addrspace(1) %p) {
  call void @inner(ptr addrspace(1) %p)
  store i32 3, ptr addrspace(1) %p
  ret void
}
"""


@everywhere
def test_in_a_kernel_that_is_called(api, level):
    module = compile_text(CALLED_KERNEL, api, level, suffix=".ll")
    for entry in "inner", "outer":
        assert module.run(np.zeros(1, np.int32), entry=entry, local=1)[0] == 1


BARRIERS = """
__attribute__((noinline)) int exchange(local int *tile, int i, int value) {
  tile[i] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  int result = tile[(i + 1) % 16];
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}
kernel void test(global int *p, global const int *last, int rounds) {
  local int tile[16];
  int i = get_local_id(0), value = exchange(tile, i, i);
  for (int round = 0; round < rounds; round++) {
    if (last[i] == round) __builtin_trap();
    if (round % 2 == 0) value += exchange(tile, i, value);
    p[i] += value;
  }
}
"""


@everywhere
def test_the_others_go_on_through_barriers(api, level):
    module = compile_text(BARRIERS, api, level, suffix=".cl")
    rounds, never = 5, np.full(16, 9)
    for last in never, [0, 9, 9, 1, 9, 4, 9, 9] + [2] * 8, [3] * 16:
        expected, tile = np.zeros(16, np.int32), np.arange(16)
        value = np.roll(tile, -1)
        for round in range(rounds):
            lives = round < np.array(last)
            if round % 2 == 0:
                tile = np.where(lives, value, tile)
                value = value + np.roll(tile, -1)
            expected += np.where(lives, value, 0)
        p, *_ = module.run(np.zeros(16, np.int32), np.int32(last), np.int32(rounds), local=16)
        assert p.tolist() == expected.tolist()


LIBRARY = """
define i32 @checked(i32 %x) {
  call void @llvm.trap()
  unreachable
}
"""


def test_a_library_is_told_that_its_callers_go_on(tmp_path):
    done = spirula("compile", write_source(LIBRARY, ".ll"), "-o", tmp_path / "out.spv")
    assert "cannot stop its callers in other modules" in done.stderr
    validate(tmp_path / "out.spv")


def test_not_through_a_pointer():
    source = LIBRARY + "@table = addrspace(1) global ptr @checked\n"
    message = refusal(source, "spv1.4", "--ext", "SPV_INTEL_function_pointers", suffix=".ll")
    assert ":2:12: error: 'checked' may trap" in message
