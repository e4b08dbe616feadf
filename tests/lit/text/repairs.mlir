// What upstream's text leaves to later passes, or leaves out, is added.
// RUN: spirula compile %s -o %t.spv
// RUN: spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirula lift %t.spv | FileCheck %s

// CHECK: !spirv.struct<(f32 [0], !spirv.matrix<2 x vector<3xf32>> [16, ColMajor, MatrixStride=16], !spirv.rtarray<i32, stride=4> [48]), Block>
// CHECK: spirv.GlobalVariable @data bind(1, 2) : !spirv.ptr<{{.*}}, StorageBuffer>
// CHECK: spirv.GlobalVariable @kernel_arg_1 bind(0, 1) : !spirv.ptr<!spirv.struct<(f32 [0]), Block>, StorageBuffer>

// CHECK: spirv.func @kernel() "None" {
// A variable moves to the entry block, and its initializer stays where it was.
// CHECK: %cell = spirv.Variable :
// CHECK: %scale = spirv.Load "StorageBuffer"
// CHECK: ^early:
// CHECK-NEXT: spirv.Store "Function" %cell, %scale
// CHECK: spirv.BranchConditional %true, ^[[END:.*]](%scale : f32), ^[[OTHER:.*]]
// CHECK: ^[[OTHER]]:
// CHECK-NEXT: spirv.Branch ^[[END]](%c0.0_f32 : f32)

// CHECK: spirv.EntryPoint "GLCompute" @kernel, @id
// CHECK-NEXT: spirv.ExecutionMode @kernel "LocalSize", 4, 2, 1

!Data = !spirv.struct<(f32, !spirv.matrix<2 x vector<3xf32>>, !spirv.rtarray<i32>)>

module attributes {gpu.container_module} {
  func.func @host(%n: index) -> index {
    %0 = arith.addi %n, %n : index
    return %0 : index
  }
  spirv.module @kernels Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
    spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
    spirv.func @kernel(
        %data: !spirv.ptr<!Data, StorageBuffer>
            {spirv.interface_var_abi = #spirv.interface_var_abi<(1, 2)>},
        %scale: f32) "None"
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 2]>} {
      spirv.Branch ^early
    ^late:
      %true = spirv.Constant true
      %zero = spirv.Constant 0.0 : f32
      %1 = spirv.mlir.selection -> f32 {
        spirv.BranchConditional %true, ^end(%scale : f32), ^end(%zero : f32)
      ^end(%2: f32):
        spirv.mlir.merge %2 : f32
      }
      spirv.Store "Function" %cell, %1 : f32
      spirv.Return
    ^early:
      %cell = spirv.Variable init(%scale) : !spirv.ptr<f32, Function>
      %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
      %0 = spirv.Load "Input" %id : vector<3xi32>
      spirv.Branch ^late
    }
  }
}
