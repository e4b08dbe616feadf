// RUN: spirula compile %s --target vulkan -o %t.spv
// RUN: not spirula lift %t.spv --to llvm 2>&1 | FileCheck %s
// CHECK: error: {{.*}}'k' is a GLCompute shader, and only OpenCL kernels lift to LLVM IR
kernel void k(global int* x) { *x = 1; }
