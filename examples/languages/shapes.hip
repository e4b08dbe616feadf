// Virtual calls in HIP, as it is compiled for an AMD GPU, with no ROCm:
//
//   clang -x hip --offload-arch=gfx1100 --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib \
//       -O2 -emit-llvm -c shapes.hip -o shapes.bc
//   spirula compile shapes.bc --target vulkan -o shapes.spv
//   spirula run shapes.spv --groups 2 --local 32 sizes.npy -o 0=areas.npy

// What hip/hip_runtime.h would declare.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

__device__ unsigned globalIndex() {
  return __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
         __builtin_amdgcn_workitem_id_x();
}

struct Shape {
  float size;
  __device__ explicit Shape(float size) : size(size) {}
  // The share of its bounding square that it covers.
  __device__ virtual float cover() const = 0;
  __device__ virtual float area() const { return cover() * size * size; }
};

struct Triangle : Shape {
  using Shape::Shape;
  __device__ float cover() const override { return 0.5f; }
};

struct Disc : Shape {
  using Shape::Shape;
  __device__ float cover() const override { return 0.785398163f; }
};

// Replaces each size with an area: a triangle's at even places, and a disc's at odd ones.
extern "C" __global__ void areas(float *sizes) {
  const unsigned i = globalIndex();
  const Triangle triangle(sizes[i]);
  const Disc disc(sizes[i]);
  const Shape *shapes[] = {&triangle, &disc};
  sizes[i] = shapes[i % 2]->area();
}
