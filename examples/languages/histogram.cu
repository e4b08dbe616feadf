// A histogram in CUDA, with no CUDA toolkit:
//
//   clang -x cuda --cuda-device-only -nocudainc -nocudalib -O2 -emit-llvm -c histogram.cu -o histogram.bc
//   spirula compile histogram.bc --target vulkan -o histogram.spv
//   spirula run histogram.spv --groups 4 --local 64 values.npy bins.npy i32:1000 -o 1=bins.npy

// clang's own header has threadIdx and its kin. The rest is what the toolkit would declare.
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
extern "C" __device__ float floorf(float);

__device__ unsigned atomicAdd(unsigned *sum, unsigned value) {
  return __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
}

constexpr int kBins = 16;

// Counts values from 0 up to 1. Each block counts in shared memory, and adds its counts at the end.
extern "C" __global__ void histogram(const float *values, unsigned *bins, int count) {
  __shared__ unsigned own[kBins];
  if (threadIdx.x < kBins) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(&own[static_cast<int>(floorf(values[i] * kBins))], 1);
  }
  __syncthreads();
  if (threadIdx.x < kBins) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
