"""A shader's pointer may stray far from its buffer, and comparisons still see all of its offset."""

import numpy as np
import pytest
from harness import compile_text

DISTANCES = [0, 4, -4, 2**31, -(2**31), 2**32, 2**32 + 4, -(2**32), 2**40]

# Each makes %far, which is %b plus %distance bytes.
ROUTES = {
    "direct": "%far = getelementptr i8, ptr addrspace(1) %b, i64 %distance",
    "words": """
        %words = ashr i64 %distance, 2
        %far = getelementptr i32, ptr addrspace(1) %b, i64 %words""",
    "select": """
        %near = getelementptr inbounds i32, ptr addrspace(1) %b, i64 3
        %moved = getelementptr i8, ptr addrspace(1) %b, i64 %distance
        %far = select i1 %yes, ptr addrspace(1) %moved, ptr addrspace(1) %near""",
    "other buffer": """
        %moved = getelementptr i8, ptr addrspace(1) %b, i64 %distance
        %far = select i1 %yes, ptr addrspace(1) %moved, ptr addrspace(1) %out""",
    "loop": """
        %quarter = ashr i64 %distance, 2
        br label %loop
      loop:
        %at = phi ptr addrspace(1) [%b, %entry], [%far, %loop]
        %count = phi i32 [0, %entry], [%next, %loop]
        %far = getelementptr i8, ptr addrspace(1) %at, i64 %quarter
        %next = add i32 %count, 1
        %more = icmp ult i32 %next, 4
        br i1 %more, label %loop, label %done
      done:""",
    "memory": """
        %slots = alloca [100 x ptr addrspace(1)]
        %slot = getelementptr ptr addrspace(1), ptr %slots, i32 %first
        %moved = getelementptr i8, ptr addrspace(1) %b, i64 %distance
        store volatile ptr addrspace(1) %moved, ptr %slot
        %far = load volatile ptr addrspace(1), ptr %slot""",
}

KERNEL = """
target triple = "spir64"
declare spir_func i64 @_Z13get_global_idj(i32)
define spir_kernel void @test(ptr addrspace(1) %b, ptr addrspace(1) %in, ptr addrspace(1) %out) {{
entry:
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %in.at = getelementptr inbounds i64, ptr addrspace(1) %in, i64 %id
  %distance = {distance}
  %first = load i32, ptr addrspace(1) %b
  %yes = icmp eq i32 %first, 7
  {route}
  %second = getelementptr inbounds i32, ptr addrspace(1) %b, i64 1
  %below = icmp ult ptr addrspace(1) %second, %far
  %equal = icmp eq ptr addrspace(1) %second, %far
  %from = ptrtoint ptr addrspace(1) %b to i64
  %to = ptrtoint ptr addrspace(1) %far to i64
  %difference = sub i64 %to, %from
  %back = sub i64 0, %distance
  %home = getelementptr i8, ptr addrspace(1) %far, i64 %back
  %value = load i32, ptr addrspace(1) %home
  %r0 = zext i1 %below to i64
  %r1 = zext i1 %equal to i64
  %r3 = zext i32 %value to i64
  %v0 = insertelement <4 x i64> poison, i64 %r0, i32 0
  %v1 = insertelement <4 x i64> %v0, i64 %r1, i32 1
  %v2 = insertelement <4 x i64> %v1, i64 %difference, i32 2
  %v3 = insertelement <4 x i64> %v2, i64 %r3, i32 3
  %out.at = getelementptr inbounds <4 x i64>, ptr addrspace(1) %out, i64 %id
  store <4 x i64> %v3, ptr addrspace(1) %out.at
  ret void
}}
"""


def check(route, distance, distances, *options):
    module = compile_text(KERNEL.format(route=route, distance=distance), "vulkan", *options)
    out = np.zeros((len(distances), 4), np.int64)
    *_, out = module.run(np.int32([7, 8, 9, 10]), np.int64(distances), out, local=len(distances))
    assert out.tolist() == [[4 < each, 4 == each, each, 7] for each in distances]


@pytest.mark.parametrize("options", [["-O0"], ["-O1"], ["--without", "Int64"]], ids=" ".join)
@pytest.mark.parametrize("route", ROUTES)
def test_distance_known_at_run_time(route, options):
    check(ROUTES[route], "load i64, ptr addrspace(1) %in.at", DISTANCES, *options)


@pytest.mark.parametrize("distance", [2**31, 2**32 + 4, -(2**33), 2**62])
def test_constant_distance(distance):
    route = ROUTES["direct"].replace("%distance", str(distance))
    check(route, f"add i64 {distance}, 0", [distance])


def test_a_loop_over_a_buffer_needs_no_wide_integers():
    source = """
        kernel void test(global int *data, int count) {
          for (global int *at = data, *end = data + count; at < end; ++at) *at += 1;
        }"""
    module = compile_text(source, "vulkan", suffix=".cl")
    assert "Int64" not in module.capabilities()
    assert module.run(np.int32([1, 2, 3]), np.int32(2), local=1)[0].tolist() == [2, 3, 3]
