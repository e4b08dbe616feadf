// Without shuffles to stand in for them, these stay instructions, and lift to the same overloads.
// RUN: spirula compile %s --target opencl --without GroupNonUniformShuffle -o %t.spv
// RUN: spirv-val %t.spv && spirv-dis %t.spv | FileCheck %s
// RUN: spirula lift %t.spv --to llvm | FileCheck %s --check-prefix=BACK

// CHECK: OpGroupNonUniformSMin %uint %uint_3 Reduce
// CHECK: OpGroupNonUniformUMax %uint %uint_3 ExclusiveScan
// CHECK: OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce {{.*}} %uint_4
// CHECK: OpGroupNonUniformLogicalOr %bool %uint_3 InclusiveScan
// BACK: @_Z32sub_group_non_uniform_reduce_mini(
// BACK: @_Z40sub_group_non_uniform_scan_exclusive_maxj(
// BACK: @_Z30sub_group_clustered_reduce_addij({{.*}}, i32 4)
// BACK: @_Z47sub_group_non_uniform_scan_inclusive_logical_ori(
kernel void k(global int* x) {
  x[0] = sub_group_non_uniform_reduce_min(x[0]);
  x[1] = sub_group_non_uniform_scan_exclusive_max((uint)x[1]);
  x[2] = sub_group_clustered_reduce_add(x[2], 4);
  x[3] = sub_group_non_uniform_scan_inclusive_logical_or(x[3]);
}
