"""The IR of compute shaders, as clang makes it of HLSL."""

import json

import numpy as np
import pytest
from harness import APIS, compile_file, compile_text, refusal, spirula
from producers import HLSL, bitcode

SIXTEEN = np.arange(16, dtype=np.int32)

RESOURCES = """
struct Item { float weight; int counts[2]; };
RWStructuredBuffer<int> results : register(u1);
StructuredBuffer<Item> items : register(t2, space1);
StructuredBuffer<int> unused;
StructuredBuffer<int> unplaced;
cbuffer Settings : register(b3) { int first; vector<int, 3> second; int steps[3]; int last; };
struct Pushed { int low, high; };
[[vk::push_constant]] Pushed pushed;
groupshared int ids[4];
static int own = 4;

int next(RWStructuredBuffer<int> from, uint at) { return from[at] + own++; }

[numthreads(4, 1, 1)]
void test(vector<uint, 3> id : SV_DispatchThreadID, uint index : SV_GroupIndex) {
  ids[index] = next(results, id.x) + next(results, 15);
  __builtin_hlsl_group_memory_barrier_with_group_sync();
  results[id.x] = ids[3 - index] + 100 * items[index].counts[1] + unplaced[1];
  if (id.x > 0) return;
  results[8] = first, results[9] = second.y, results[10] = steps[unplaced[2]], results[11] = last;
  results[12] = pushed.high;
  results.IncrementCounter();
  results[13] = results.IncrementCounter(), results[14] = results.DecrementCounter();
}
"""


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("level", [0, 2])
def test_resources(api, level):
    module = compile_file(bitcode(RESOURCES, HLSL, level), api)
    settings, counter, pushed = np.arange(20, dtype=np.int32), np.int32([50]), np.int32([7, 8])
    arguments = SIXTEEN, settings, counter, SIXTEEN, np.arange(12, dtype=np.int32), pushed
    results, _, counter, *_ = module.run(*arguments, groups=2)
    wanted = [(i ^ 3) + 24 + 100 * (3 * (i % 4) + 2) + 1 for i in range(8)]
    assert list(results) == [*wanted, 0, 5, 16, 17, 8, 51, 51, 15] and counter == 51
    if api == "vulkan":
        kernel = json.loads(spirula("info", "--json", module.path).stdout)["entryPoints"][0]
        places = [(each.get("set"), each.get("binding")) for each in kernel["arguments"]]
        assert places == [(0, 1), (0, 3), (0, 0), (0, 2), (1, 2), (None, None)]


def test_typed_buffers():
    source = """RWBuffer<vector<float, 4> > colours;
    Buffer<uint> picks;
    [numthreads(1, 1, 1)] void test() {
      colours[0] = colours[picks[1]];
      colours[1].y = -1;
    }"""
    colours = np.arange(12, dtype=np.float32).reshape(3, 4)
    module = compile_file(bitcode(source, HLSL, 0), "vulkan")
    result = module.run(colours, np.uint32([0, 2]))[0]
    assert result.tolist() == [[8, 9, 10, 11], [4, -1, 6, 7], [8, 9, 10, 11]]


def shader(body, stage="compute"):
    buffer = 'target("spirv.VulkanBuffer", [0 x <4 x float>], 12, 1)'
    return f"""target triple = "spirv-unknown-vulkan-{stage}"
    define void @test() "hlsl.numthreads"="4,1,1" "hlsl.shader"="{stage}" {{
      %h = call {buffer} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
      %id = call i32 @llvm.spv.thread.id.i32(i32 0)
      %p = call ptr addrspace(11) @llvm.spv.resource.getpointer({buffer} %h, i32 %id)
      %x = load <4 x float>, ptr addrspace(11) %p
      {body}
      ret void
    }}"""


X = np.float32([[0.5, -1.25, 2, 0], [3, 0.25, -0.5, 1], [-2, 4, 0.75, 8], [1, 1, -1, 0.5]])
N = np.float32([0.5, 0.5, -0.5, 0.5])
DOT = (X @ N)[:, None]
BITS = (X * 4).astype(np.int32)
VECTOR = "<4 x float> <float 0.5, float 0.5, float -0.5, float 0.5>"
SQUARE = 1 - 4 * (1 - DOT**2)


def each_int(function):
    return np.vectorize(lambda n: function(int(n)))(BITS)


def packed_dot(bits, dtype):
    return bits[:, :1].copy().view(dtype).astype(int) @ np.uint8([3, 255, 0, 1]).view(dtype) + 7


# The type of the result, the call, and its value.
MATH = [
    ("<4 x float>", "frac(X)", X - np.floor(X)),
    ("<4 x float>", "saturate(X)", X.clip(0, 1)),
    ("<4 x float>", "lerp(N, X, N)", N + (X - N) * N),
    ("<4 x float>", "step(N, X)", X >= N),
    ("<4 x float>", "normalize(X)", X / np.linalg.norm(X, axis=1, keepdims=True)),
    ("<4 x float>", "reflect(X, N)", X - 2 * DOT * N),
    ("<4 x float>", "faceforward(N, X, N)", np.where(DOT < 0, N, -N)),
    (
        "<4 x float>",
        "refract(X, N, float 2.0)",
        np.where(SQUARE < 0, 0, 2 * X - (2 * DOT + np.sqrt(abs(SQUARE))) * N),
    ),
    ("float", "fdot(X, N)", DOT),
    ("float", "distance(X, N)", np.linalg.norm(X - N, axis=1, keepdims=True)),
    ("float", "wave.reduce.max(float %first)", 3),
    ("float", "wave.readlane(float %first, i32 2)", -2),
    ("<4 x i32>", "sign(X)", np.sign(X)),
    ("<4 x i32>", "sign(I)", np.sign(X)),
    ("<4 x i32>", "firstbitlow(I)", each_int(lambda n: (n & -n).bit_length() - 1)),
    ("<4 x i32>", "firstbituhigh(I)", each_int(lambda n: (n % 2**32).bit_length() - 1)),
    ("<4 x i32>", "firstbitshigh(I)", each_int(lambda n: max(n, ~n).bit_length() - 1)),
    ("i32", "sdot(I, I)", (BITS**2).sum(axis=1, keepdims=True)),
    ("i32", "dot4add.i8packed(i32 7, i32 %n, i32 16842499)", packed_dot(BITS, np.int8)[:, None]),
    ("i32", "dot4add.u8packed(i32 7, i32 %n, i32 16842499)", packed_dot(BITS, np.uint8)[:, None]),
    ("i32", "wave.reduce.sum(i32 %n)", 10),
    ("i32", "wave.active.countbits(i1 %isLow)", 2),
    ("i1", "all(X)", X.all(axis=1, keepdims=True)),
    ("i1", "wave.any(i1 %isLow)", 1),
]


def test_math():
    body = """%scaled = fmul <4 x float> %x, splat (float 4.0)
      %i = fptosi <4 x float> %scaled to <4 x i32>
      %first = extractelement <4 x float> %x, i32 0
      %n = extractelement <4 x i32> %i, i32 0
      %isLow = icmp slt i32 %n, 3
    """
    for row, (result, call, _) in enumerate(MATH):
        call = call.replace("X", "<4 x float> %x").replace("N", VECTOR).replace("I", "<4 x i32> %i")
        real = "<4 x float>" if "<" in result else "float"
        cast = "bitcast" if "float" in result else "uitofp" if result == "i1" else "sitofp"
        body += f"""%r{row} = call {result} @llvm.spv.{call}
          %f{row} = {cast} {result} %r{row} to {real}
          %p{row} = getelementptr <4 x float>, ptr addrspace(11) %p, i32 {4 * row + 4}
          store {real} %f{row}, ptr addrspace(11) %p{row}
        """
    data = np.tile(X, (len(MATH) + 1, 1, 1))
    (results,) = compile_text(shader(body), "vulkan", suffix=".ll").run(data)
    for (result, call, wanted), actual in zip(MATH, results[1:]):
        actual = actual if "<" in result else actual[:, :1]
        wanted = np.broadcast_to(wanted, actual.shape)
        np.testing.assert_allclose(actual, wanted, 1e-5, err_msg=call)


@pytest.mark.parametrize("api", APIS)
def test_each_invocation_has_its_own_variable(api):
    source = """target triple = "spir64"
    @count = internal addrspace(10) global i32 4
    declare i64 @_Z13get_global_idj(i32)
    define internal void @add(i32 %x) noinline {
      %old = load i32, ptr addrspace(10) @count
      %new = add i32 %old, %x
      store i32 %new, ptr addrspace(10) @count
      ret void
    }
    define spir_kernel void @test(ptr addrspace(1) %out) {
      %id = call i64 @_Z13get_global_idj(i32 0)
      %p = getelementptr i32, ptr addrspace(1) %out, i64 %id
      %x = load i32, ptr addrspace(1) %p
      call void @add(i32 %x)
      call void @add(i32 %x)
      %sum = load i32, ptr addrspace(10) @count
      store i32 %sum, ptr addrspace(1) %p
      ret void
    }"""
    (result,) = compile_text(source, api, suffix=".ll").run(SIXTEEN, local=16)
    assert list(result) == list(4 + 2 * SIXTEEN)


def test_what_is_refused():
    assert "only compute shaders" in refusal(shader("", "pixel"), "vulkan", suffix=".ll")
    store = "store float 0.0, ptr addrspace(11) %p"
    array = shader(store).replace("i32 0, i32 0, i32 1,", "i32 0, i32 0, i32 4,")
    assert ":3:7: error: arrays of resources" in refusal(array, "vulkan", suffix=".ll")
