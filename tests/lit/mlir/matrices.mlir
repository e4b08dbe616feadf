// No driver of the tests has cooperative matrices, so this only checks the instructions.
// REQUIRES: new-validator
// RUN: spirula compile %s --target vulkan --ext SPV_KHR_cooperative_matrix -O0 -o %t.spv
// RUN: spirv-val --target-env vulkan1.3 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
// RUN: spirula compile %s --target opencl --ext SPV_KHR_cooperative_matrix -o %t.spv
// RUN: spirv-val %t.spv
// RUN: not spirula check %s --target vulkan 2>&1 | FileCheck %s --check-prefix=MISSING

!a = !gpu.mma_matrix<16x16xsi8, "AOp">
!b = !gpu.mma_matrix<16x16xui8, "BOp">
!c = !gpu.mma_matrix<16x16xi32, "COp">
!half = !gpu.mma_matrix<16x16xf16, "COp">
!single = !gpu.mma_matrix<16x16xf32, "COp">

gpu.module @kernels {
  gpu.func @integers(%x: memref<16x32xi8>, %y: memref<16x16xi8>, %z: memref<16x16xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %one = arith.constant 1 : i32
    // MISSING: matrices.mlir:[[@LINE+3]]:10: error: {{.*}} add --ext SPV_KHR_cooperative_matrix
    // CHECK: %a = OpCooperativeMatrixLoadKHR %{{.*}} %uint_0 %uint_32
    // CHECK: %b = OpCooperativeMatrixLoadKHR %{{.*}} %uint_1 %uint_16
    %a = gpu.subgroup_mma_load_matrix %x[%c0, %c16] {leadDimension = 32 : index}
        : memref<16x32xi8> -> !a
    %b = gpu.subgroup_mma_load_matrix %y[%c0, %c0] {leadDimension = 16 : index, transpose}
        : memref<16x16xi8> -> !b
    %start = gpu.subgroup_mma_constant_matrix %one : !c
    // CHECK: OpCooperativeMatrixMulAddKHR %{{.*}} %a %b %{{.*}} MatrixASignedComponentsKHR|MatrixCSigned
    %sum = scf.for %i = %c0 to %c16 step %c16 iter_args(%c = %start) -> !c {
      %d = gpu.subgroup_mma_compute %a, %b, %c : !a, !b -> !c
      scf.yield %d : !c
    }
    // CHECK: %negated = OpSNegate
    // CHECK: OpCooperativeMatrixStoreKHR %{{.*}} %negated %uint_0 %uint_16
    %negated = gpu.subgroup_mma_elementwise negates %sum : (!c) -> !c
    gpu.subgroup_mma_store_matrix %negated, %z[%c0, %c0] {leadDimension = 16 : index}
        : !c, memref<16x16xi32>
    gpu.return
  }

  gpu.func @floats(%x: memref<16x2xvector<8xf16>>, %y: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = 2 : index}
        : memref<16x2xvector<8xf16>> -> !half
    // CHECK: OpCooperativeMatrixLoadKHR %{{.*}} %uint_0 %uint_16
    // CHECK: %wide = OpFConvert
    // CHECK: %square = OpFMul %{{.*}} %wide %wide
    // CHECK: %own = OpCompositeExtract %float %square 1
    // CHECK: %moved = OpCompositeInsert %{{.*}} %own %square 0
    %wide = gpu.subgroup_mma_elementwise extf %a : (!half) -> !single
    %square = gpu.subgroup_mma_elementwise mulf %wide, %wide : (!single, !single) -> !single
    %own = gpu.subgroup_mma_extract_thread_local %square[%c1] : !single -> f32
    %moved = gpu.subgroup_mma_insert_thread_local %own, %square[%c0] : f32, !single -> !single
    gpu.subgroup_mma_store_matrix %moved, %y[%c0, %c0] {leadDimension = 16 : index}
        : !single, memref<16x16xf32>
    gpu.return
  }

  gpu.func @each_element(%x: memref<16x16xf16>, %i: index) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f16
    %a = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = 16 : index}
        : memref<16x16xf16> -> !half
    %zeros = gpu.subgroup_mma_constant_matrix %zero : !half
    // CHECK: OpCooperativeMatrixLengthKHR
    // CHECK: OpLoopMerge
    %relu = gpu.subgroup_mma_elementwise maxf %a, %zeros : (!half, !half) -> !half
    %own = gpu.subgroup_mma_extract_thread_local %a[%i] : !half -> f16
    %moved = gpu.subgroup_mma_insert_thread_local %own, %relu[%i] : f16, !half -> !half
    gpu.subgroup_mma_store_matrix %moved, %x[%c0, %c0] {leadDimension = 16 : index}
        : !half, memref<16x16xf16>
    gpu.return
  }
}
