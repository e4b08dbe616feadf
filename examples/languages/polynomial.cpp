// A SYCL kernel, with clang's own device compiler and no SYCL library:
//
//   clang -Xclang -fsycl-is-device --target=spirv64 -O2 -emit-llvm -c polynomial.cpp
//   spirula compile polynomial.bc --target vulkan -o polynomial.spv
//   spirula run polynomial.spv --groups 2 --local 32 x.npy coefficients.npy -o 0=y.npy

// What <sycl/sycl.hpp> would declare. A kernel gets the memory of each accessor as a pointer, and
// all else that its lambda captures as one struct.
// NOLINTBEGIN(readability-identifier-naming)
[[clang::sycl_external]] unsigned long __spirv_BuiltInGlobalInvocationId(int);
using Accessor = float [[clang::opencl_global]]*;

template <class Name, class Body>
[[clang::sycl_kernel_entry_point(Name)]] void parallel_for(Accessor data, Body body) {
  body(data, __spirv_BuiltInGlobalInvocationId(0));
}
// NOLINTEND(readability-identifier-naming)

struct Cubic {
  float coefficients[4];  // Of the highest power first.
};

// Replaces each x with the polynomial's value there.
void evaluate(Accessor values, Cubic cubic) {
  parallel_for<class Evaluate>(values, [=](Accessor x, unsigned long i) {
    float y = 0;
    for (const float coefficient : cubic.coefficients) y = y * x[i] + coefficient;
    x[i] = y;
  });
}
