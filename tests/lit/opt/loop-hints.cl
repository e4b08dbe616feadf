// RUN: spirula compile %s --target opencl -o %t.spv && spirv-val %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
// RUN: spirula compile %s --target vulkan -o %t.spv && spirv-val --target-env vulkan1.3 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
// CHECK: OpLoopMerge {{.*}} DontUnroll
kernel void test(global int *data, int n) {
#pragma nounroll
  for (int i = 0; i < n; ++i) data[i] += i;
}
