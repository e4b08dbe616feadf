"""C++ as HIP, CUDA and Rust write it: calls through pointers, C's library, and their GPUs."""

import math
import re

import numpy as np
import pytest
from harness import APIS, clang_bitcode, compile_file, compile_text, refusal, spirula
from producers import CUDA, HIP, HIP_AMD, HIP_SPIRV, SYCL, bitcode

SIXTEEN = np.arange(16, dtype=np.int32)


def on_sixteen(source, api, *options):
    module = compile_text(source, api, *options, suffix=".ll")
    return list(module.run(SIXTEEN)[0])


def kernel(body, before="", triple="spir64"):
    return f"""target triple = "{triple}"
    {before}
    define spir_kernel void @test(ptr addrspace(1) %out) {{
      %five.at = getelementptr i32, ptr addrspace(1) %out, i32 5
      %five = load i32, ptr addrspace(1) %five.at
      {body}
      ret void
    }}"""


CALLS = """
struct Base {
  int *data;
  __device__ virtual ~Base() {}
  __device__ virtual int part(int x) = 0;
  __device__ virtual int whole(int x) { return part(x) + part(1); }
  __device__ int plain(int x) { return -x; }
};
struct Other { int bias = 1000; __device__ virtual int shift(int x) { return x + bias; } };
struct Twice : Base { __device__ int part(int x) override { return 2 * x; } };
struct Both : Other, Base {
  __device__ int part(int x) override { return data[15] * x + bias; }
  __device__ int shift(int x) override { return x - bias; }
};
__device__ void operator delete(void *, unsigned long) noexcept;
__device__ int square(int x) { return x * x; }
__device__ int checked(int x) { if (x == 8) __builtin_trap(); return x + 1; }
__device__ int (*const kTable[])(int) = {square, nullptr, checked};

__global__ void test(int *b) {
  Twice twice;
  Both both;
  Other other;
  twice.data = both.data = b;
  Base *bases[] = {&twice, &both};
  Other *others[] = {&other, &both};
  int (Base::*methods[])(int) = {&Base::plain, &Base::part};
  const int zero = b[0], one = b[1];
  b[0] = bases[zero]->whole(3);
  b[1] = bases[one]->whole(3);
  b[2] = others[zero]->shift(2);
  b[3] = others[one]->shift(3);
  b[4] = (bases[zero]->*methods[zero])(4) + (bases[zero]->*methods[one])(50);
  for (int i = 5; i < 9; ++i) {
    int (*function)(int) = kTable[(b[i] + 1) % 3];
    b[i] = function ? function(b[i]) + (function == square) : -1;
  }
  b[9] = kTable[2 * one](8);
}
"""


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("flags, level", [(HIP_SPIRV, 0), (HIP_SPIRV, 2), (CUDA, 2)])
def test_calls_through_pointers(api, flags, level):
    module = compile_file(bitcode(CALLS, flags, level), api)
    assert not {"FunctionPointersINTEL", "PhysicalStorageBufferAddresses"} & module.capabilities()
    assert list(module.run(SIXTEEN)[0][:10]) == [8, 2060, 1002, -997, 96, 26, -1, 8, 65, 9]


@pytest.mark.parametrize("api", APIS)
def test_recursion_through_a_pointer(api):
    helper = """define internal i32 @again(ptr %f, i32 %x) {
      %r = call i32 %f(ptr %f, i32 %x)
      ret i32 %r
    }"""
    source = kernel("call i32 @again(ptr @again, i32 %five)", helper)
    message = refusal(source, api, suffix=".ll")
    assert ":3:7: error: this call through a pointer may lead back" in message


def test_an_address_for_another_module_needs_the_extension():
    before = "declare void @apply(ptr)\ndefine internal void @f() { ret void }"
    source = kernel("call void @apply(ptr @f)", before)
    assert "SPV_INTEL_function_pointers" in refusal(source, "opencl", suffix=".ll")


@pytest.mark.parametrize("api", APIS)
def test_invoke(api):
    source = """target triple = "spir64"
    declare i32 @personality(...)
    declare void @_Unwind_Resume(ptr)
    define internal i32 @next(i32 %x) { %r = add i32 %x, 1  ret i32 %r }
    define spir_kernel void @test(ptr addrspace(1) %out) personality ptr @personality {
      %a = invoke i32 @next(i32 1) to label %again unwind label %cleanup
    cleanup:
      %thrown = landingpad {ptr, i32} cleanup
      resume {ptr, i32} %thrown
    again:
      %b = phi i32 [%a, %0], [%c, %more]
      %c = invoke i32 @next(i32 %b) to label %more unwind label %cleanup
    more:
      store i32 %c, ptr addrspace(1) %out
      %isLow = icmp ult i32 %c, 7
      br i1 %isLow, label %again, label %end
    end:
      ret void
    }"""
    assert on_sixteen(source, api)[0] == 7


def test_a_throw_is_refused():
    throw = "call void @__cxa_throw(ptr null, ptr null, ptr null)"
    source = kernel(throw, "declare void @__cxa_throw(ptr, ptr, ptr)")
    assert "nothing can be thrown" in refusal(source, "opencl", suffix=".ll")


@pytest.mark.parametrize("api", APIS)
def test_an_array_with_a_bounded_length(api):
    source = """__attribute__((device_kernel)) void test(int __attribute__((address_space(1))) *b) {
      for (int round = 0; round < 2; ++round) {
        int length = (b[6 + round] & 7) + 1, *values = __builtin_alloca(4L * length);
        for (int i = 0; i < length; ++i) values[i] = 10 * i;
        b[round] = values[length - 1] + values[b[2]];
      }
    }"""
    module = compile_file(bitcode(source, ("-x", "c", "--target=spir64"), 0), api)
    assert list(module.run(SIXTEEN)[0][:2]) == [80, 90]
    unbounded = kernel("%t = alloca i32, i32 %five")
    assert "no plain bound" in refusal(unbounded, api, suffix=".ll")


@pytest.mark.parametrize("api", APIS)
def test_the_c_library(api):
    source = """extern "C" {
      __device__ float cbrtf(float), fmodf(float, float), __nv_expf(float), __ocml_sin_f32(float);
      __device__ float frexpf(float, int *), modff(float, float *), scalbnf(float, int);
      __device__ double atan2(double, double), erf(double);
      __device__ void sincosf(float, float *, float *), abort();
      __device__ void *memcpy(void *, const void *, unsigned long);
      __device__ void *memset(void *, int, unsigned long);
      __device__ void *memmove(void *, const void *, unsigned long);
      __device__ int memcmp(const void *, const void *, unsigned long), abs(int), ilogbf(float);
      __device__ unsigned long strlen(const char *);
    }
    __global__ void test(float *f, int *n, char *text) {
      const float x = f[0];
      f[0] = cbrtf(x), f[1] = fmodf(x, 4), f[2] = __nv_expf(x), f[3] = __ocml_sin_f32(x);
      f[4] = frexpf(x, n), f[5] = modff(x, f + 6), f[7] = scalbnf(x, 3);
      f[8] = atan2(x, 2.0), f[9] = erf(x / 8.0), sincosf(x, f + 10, f + 11);
      n[1] = strlen(text), n[2] = abs(-n[2]), n[3] = ilogbf(x);
      n[4] = memcmp(text, text + 3, 2), n[5] = memcmp(text, text + 3, 3) < 0;
      n[6] = memcmp(text, text + 1, n[4]);
      memmove(memcpy(memset(text + 8, 'z', 8), text, 3), text + 9, 4);
      if (n[7] == 7) abort();
      n[7] = -1;
    }"""
    module = compile_file(bitcode(source, (*HIP_SPIRV, "-fno-builtin"), 1), api)
    x, text = 6.25, np.frombuffer(b"abcab\xff".ljust(16, b"\0"), np.uint8)
    floats, numbers, text = module.run(np.full(12, x, np.float32), SIXTEEN, text)
    wanted = [x ** (1 / 3), 2.25, math.exp(x), math.sin(x), x / 8, 0.25, 6, 50, math.atan2(x, 2)]
    np.testing.assert_allclose(floats, [*wanted, math.erf(x / 8), math.sin(x), math.cos(x)], 1e-6)
    assert list(numbers[:8]) == [3, 6, 2, 2, 0, 1, 0, 7]
    assert text.tobytes()[8:] == b"bczzzzzz"


def test_a_library_function_of_another_type_stays_an_import():
    source = kernel("call i32 @sqrt(i32 %five)", "declare i32 @sqrt(i32)")
    assert '"sqrt" Import' in compile_text(source, "opencl", suffix=".ll").disassemble()


@pytest.mark.parametrize("api", APIS)
def test_a_panic_formats_nothing(api):
    before = """declare void @_ZN4core9panicking9panic_fmt17h0123456789abcdefE(ptr) noreturn
    declare i1 @_ZN4core3fmt3num3imp3fmt17h0123456789abcdefE(ptr, ptr)"""
    body = """%message = alloca ptr
      store i32 1, ptr addrspace(1) %out
      %fails = icmp eq i32 %five, 5
      br i1 %fails, label %panic, label %fine
    panic:
      store ptr @_ZN4core3fmt3num3imp3fmt17h0123456789abcdefE, ptr %message
      call void @_ZN4core9panicking9panic_fmt17h0123456789abcdefE(ptr %message)
      unreachable
    fine:
      store i32 2, ptr addrspace(1) %out"""
    assert on_sixteen(kernel(body, before), api)[0] == 1


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("flags", [CUDA, HIP_AMD], ids=["nvptx", "amdgcn"])
def test_memory_of_a_gpu(api, flags):
    source = """struct Line { int slope, offsets[3]; };
    __constant__ int table[] = {5, 6, 7};
    __device__ int launches = 40;
    __global__ void test(int *b, Line line) {
      extern __shared__ int sized[];
      __shared__ int fixed[4];
      int own[4] = {};
      int *places[] = {sized, fixed, own, b + 8};
      for (int i = 0; i < 4; ++i) places[b[i]][1] = line.slope * i + line.offsets[b[2]];
      b[0] = sized[1], b[3] = own[1], b[2] = fixed[1], b[4] = table[b[1]] + ++launches;
    }"""
    module = compile_file(bitcode(source, flags, 0 if flags == HIP_AMD else 2), api)
    result = module.run(SIXTEEN, np.int32([10, 0, 0, 3]))[0]
    assert list(result[:10]) == [3, 1, 13, 23, 47, 5, 6, 7, 8, 33]


def test_the_host_may_change_a_constant():
    source = "__constant__ int scale = 3; __global__ void test(int *b) { b[0] *= scale; }"
    module = compile_file(bitcode(source, HIP_SPIRV), "vulkan")
    assert "DescriptorSet 1" in module.disassemble()


@pytest.mark.parametrize("api", APIS)
def test_a_launch_on_amd(api):
    source = """__global__ void test(unsigned *b) {
      __shared__ unsigned ids[6];
      const unsigned x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y();
      ids[3 * y + x] = 10 * y + x;
      __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
      __builtin_amdgcn_s_barrier();
      if (x + y > 0 || __builtin_amdgcn_workgroup_id_y() != 4) return;
      b[0] = ids[5], b[1] = __builtin_amdgcn_workgroup_size_y();
      b[2] = __builtin_amdgcn_grid_size_y();
    }"""
    module = compile_file(bitcode(source, HIP_AMD), api)
    assert list(module.run(SIXTEEN, groups=(1, 5), local=(3, 2))[0][:3]) == [12, 2, 10]


@pytest.mark.parametrize("api", APIS)
def test_barriers_that_vote(api):
    source = """__global__ void test(int *b) {
      const int x = __nvvm_read_ptx_sreg_tid_x();
      b[x] = 100 * __nvvm_bar0_popc(x % 3) + 10 * __nvvm_bar0_or(x == 7) + __nvvm_bar0_and(x);
    }"""
    assert set(compile_file(bitcode(source, CUDA), api).run(SIXTEEN, local=16)[0]) == {1010}


@pytest.mark.parametrize("api", APIS)
def test_printf_in_cuda(api):
    source = r"""extern "C" __device__ int printf(const char *, ...);
    __global__ void test(int n) {
      printf("%c %03d%% %.2lf %llx\n", 'a', n, n / 4.0f, 1LL << 8 * n);
    }"""
    module = compile_file(bitcode(source, CUDA, 0), api)
    assert spirula("run", module.path, "--api", api, "i32:5").stdout == "a 005% 1.25 10000000000\n"


@pytest.mark.parametrize("api", APIS)
def test_a_pointer_among_sycl_captures(api, tmp_path):
    source = """template <class Name, class Body>
    [[clang::sycl_kernel_entry_point(Name)]] void launch(Body body) { body(); }
    void host(long n, int *p) {
      launch<class Twice>([n, p] { for (int i = 0; i < n; ++i) p[i] *= 2; });
    }"""
    module, data = compile_file(bitcode(source, SYCL), api), tmp_path / "data.npy"
    np.save(data, SIXTEEN)
    module.run(np.int64([4, 0]), options=("--address", f"0+8={data}", "-o", f"0+8={data}"))
    assert list(np.load(data)[:6]) == [0, 2, 4, 6, 4, 5]


def run_in_warps(source, flags, columns):
    """No CPU driver for Vulkan has subgroups of 32, so that module is only looked at."""
    path = bitcode(source, flags)
    info = spirula("info", "--json", compile_file(path, "vulkan").path).stdout
    assert re.search(r'"subgroupSize": 32\b', info)
    return compile_file(path, "opencl").run(np.zeros((64, columns), np.int64), local=64)[0].T


def test_nvidia_warps():
    source = """__global__ void test(long (*out)[7]) {
      const int x = __nvvm_read_ptx_sreg_tid_x(), all = -1, eights = 24 << 8;
      long *b = out[x];
      b[0] = __nvvm_shfl_sync_idx_i32(all, x, 11, eights | 31);
      b[1] = __nvvm_shfl_sync_up_i32(all, x, 3, eights);
      b[2] = __nvvm_shfl_sync_down_f32(all, x, 5, 31);
      b[3] = __nvvm_shfl_sync_bfly_i32(all, x, 17, 31);
      b[4] = __nvvm_vote_ballot_sync(all, x % 32 < 3 + x / 32);
      const int half = x % 32 < 16 ? 0xffff : ~0xffff;
      b[5] = __nvvm_vote_all_sync(half, x < 20) + 2 * __nvvm_vote_any_sync(half, x == 20);
      b[6] = __nvvm_read_ptx_sreg_laneid();
    }"""
    flags = *CUDA, "--cuda-gpu-arch=sm_70", "--cuda-feature=+ptx70"
    x = np.arange(64)
    wanted = [x // 8 * 8 + 3, np.where(x % 8 >= 3, x - 3, x), np.where(x % 32 < 27, x + 5, x)]
    wanted += [x ^ 17, np.where(x < 32, 7, 15), np.repeat([1, 2, 0, 0], 16), x % 32]
    assert run_in_warps(source, flags, 7).tolist() == np.array(wanted).tolist()


def test_amd_waves():
    source = """__global__ void test(long (*out)[4]) {
      const int x = __builtin_amdgcn_workitem_id_x();
      const int lane = __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0));
      long *b = out[x];
      b[0] = __builtin_amdgcn_ds_bpermute(4 * (lane + 1), x);
      b[1] = __builtin_amdgcn_readfirstlane(x) + __builtin_amdgcn_readlane(x, 2);
      b[2] = __builtin_amdgcn_ballot_w32(lane == 4);
      b[3] = lane;
    }"""
    x = np.arange(64)
    wanted = [x // 32 * 32 + (x + 1) % 32, x // 32 * 64 + 2, np.full(64, 16), x % 32]
    assert run_in_warps(source, HIP_AMD, 4).tolist() == np.array(wanted).tolist()
    wide = bitcode(source.replace("w32", "w64"), (*HIP, "--offload-arch=gfx90a"))
    assert "SubgroupSize 64" in compile_file(wide, "opencl").disassemble()


def test_an_old_kernel_for_nvidia():
    source = """target triple = "nvptx64-nvidia-cuda"
    define void @test(ptr %out) { store i32 9, ptr %out  ret void }
    !nvvm.annotations = !{!0}
    !0 = !{ptr @test, !"kernel", i32 1}"""
    assert on_sixteen(source, "vulkan")[0] == 9


def test_short_pointers_stay_out_of_structs(tmp_path):
    source = """typedef struct { local int *p; int n; } Span;
    kernel void test(global int *b, local int *p) { Span s = {p, 1}; b[0] = s.p[s.n]; }"""
    path = clang_bitcode(source, "-nogpulib", level=0, triple="amdgcn-amd-amdhsa")
    done = spirula("compile", path, "-o", tmp_path / "out.spv", status=1)
    assert "a 32-bit pointer to workgroup memory" in done.stderr
