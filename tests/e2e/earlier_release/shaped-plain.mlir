!struct = !spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>
!struct$1 = !spirv.struct<(!spirv.array<2 x i32, stride=4> [0]), Block>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Int64], []> {
  spirv.GlobalVariable @arg0 bind(1, 0) {non_writable, aliased} : !spirv.ptr<!struct, StorageBuffer>
  spirv.GlobalVariable @y bind(0, 1) {aliased} : !spirv.ptr<!struct$1, StorageBuffer>
  spirv.GlobalVariable @arg0.size0 bind(0, 2) {non_writable} : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @arg0.stride0 bind(0, 3) {non_writable} : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @arg0.stride1 bind(0, 4) {non_writable} : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @arg0.offset bind(0, 5) {non_writable} : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>

  spirv.func @shaped() "None" {
    %arg0.size0 = spirv.mlir.addressof @arg0.size0 : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>
    %c0 = spirv.Constant 0 : i32
    %arg0.stride0 = spirv.mlir.addressof @arg0.stride0 : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>
    %arg0.stride1 = spirv.mlir.addressof @arg0.stride1 : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>
    %arg0.offset = spirv.mlir.addressof @arg0.offset : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>
    %c1 = spirv.Constant 1 : i32
    %arg0 = spirv.mlir.addressof @arg0 : !spirv.ptr<!struct, StorageBuffer>
    %y = spirv.mlir.addressof @y : !spirv.ptr<!struct$1, StorageBuffer>
    %0 = spirv.AccessChain %arg0.size0[%c0] : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>, i32 -> !spirv.ptr<i64, StorageBuffer>
    %1 = spirv.Load "StorageBuffer" %0 : i64
    %2 = spirv.AccessChain %arg0.stride0[%c0] : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>, i32 -> !spirv.ptr<i64, StorageBuffer>
    %3 = spirv.Load "StorageBuffer" %2 : i64
    %4 = spirv.AccessChain %arg0.stride1[%c0] : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>, i32 -> !spirv.ptr<i64, StorageBuffer>
    %5 = spirv.Load "StorageBuffer" %4 : i64
    %6 = spirv.AccessChain %arg0.offset[%c0] : !spirv.ptr<!spirv.struct<(i64 [0]), Block>, StorageBuffer>, i32 -> !spirv.ptr<i64, StorageBuffer>
    %7 = spirv.Load "StorageBuffer" %6 : i64
    %8 = spirv.UConvert %1 : i64 to i32
    %9 = spirv.UConvert %3 : i64 to i32
    %10 = spirv.UConvert %5 : i64 to i32
    %11 = spirv.UConvert %7 : i64 to i32
    %12 = spirv.ISub %8, %c1 : i32
    %13 = spirv.IMul %12, %9 : i32
    %14 = spirv.IAdd %11, %13 : i32
    %15 = spirv.IAdd %14, %10 : i32
    %16 = spirv.AccessChain %arg0[%c0, %15] : !spirv.ptr<!struct, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %17 = spirv.Load "StorageBuffer" %16 : i32
    %18 = spirv.AccessChain %y[%c0, %c0] : !spirv.ptr<!struct$1, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %18, %17 : i32
    spirv.Return
  }

  spirv.EntryPoint "GLCompute" @shaped
  spirv.ExecutionMode @shaped "LocalSize", 1, 1, 1
}
