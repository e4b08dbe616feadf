// RUN: clang --target=spir64 -O1 -g -emit-llvm -c %s -o %t.bc
// RUN: spirula compile %t.bc -g -o %t.spv
// RUN: spirv-val %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
// RUN: spirula compile %t.bc -o - | spirv-dis | FileCheck %s --check-prefix=PLAIN
// RUN: not spirula compile %t.bc --target vulkan -o %t.spv 2>&1 | FileCheck %s --check-prefix=SHADER
// RUN: clang --target=spir64 -O1 -emit-llvm -c %s -o %t.bc
// RUN: not spirula compile %t.bc --target vulkan -o %t.spv 2>&1 | FileCheck %s --check-prefix=BARE

// PLAIN-NOT: OpLine
// CHECK: %[[FILE:.*]] = OpString "{{.*}}debug-lines.cl"
// BARE: debug-lines.cl.tmp.bc: error: {{.*}}in function 'scale'
int elsewhere(int);

kernel void scale(global int* data) {
  // CHECK: OpLine %[[FILE]] [[@LINE+3]] 13
  // CHECK-NEXT: OpFunctionCall
  // SHADER: debug-lines.cl:[[@LINE+1]]:13: error: {{.*}}'elsewhere' has no definition
  data[0] = elsewhere(data[1]);
}
