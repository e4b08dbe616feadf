!array = !spirv.struct<spirv.array, ()>
!struct = !spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>
!struct$1 = !spirv.struct<_1, (i32 [0], i32 [4]), Block>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  "spirv.mlir.exact"() : () -> ()
  spirv.SpecConstant @spec_0$0 spec_id(0) = 1 : i32
  spirv.SpecConstant @spec_1$0 spec_id(1) = 1 : i32
  spirv.SpecConstant @spec_2$0 spec_id(2) = 1 : i32
  spirv.SpecConstantComposite @WorkgroupSize$0 (@spec_0$0, @spec_1$0, @spec_2$0) : vector<3xi32>
  "spirv.OpDecorate"() {target = @WorkgroupSize$0, decoration = ["BuiltIn", "WorkgroupSize"]} : () -> ()
  spirv.GlobalVariable @GlobalInvocationId$0 built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @LocalInvocationId$0 built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.SpecConstant @arg0.length spec_id(3) = 4096 : i32
  "spirv.OpTypeArray"() {result = !array, element_type = i32, length = @arg0.length} : () -> ()
  spirv.GlobalVariable @arg0 : !spirv.ptr<!array, Workgroup>
  spirv.GlobalVariable @arg2 bind(0, 2) {non_writable, aliased} : !spirv.ptr<!struct, StorageBuffer>
  "spirv.OpName"() {target = @arg2, name = "x"} : () -> ()
  spirv.GlobalVariable @arg3 bind(0, 3) {non_writable, aliased} : !spirv.ptr<!struct, StorageBuffer>
  "spirv.OpName"() {target = @arg3, name = "unused"} : () -> ()
  spirv.GlobalVariable @arg5 bind(0, 5) {aliased} : !spirv.ptr<!struct, StorageBuffer>
  "spirv.OpName"() {target = @arg5, name = "y"} : () -> ()
  spirv.GlobalVariable @_2 : !spirv.ptr<!struct$1, PushConstant>
  "spirv.OpMemberName"() {target = !struct$1, names = ["arg1", "arg4"]} : () -> ()
  spirv.GlobalVariable @arg0$1 bind(0, 0) {non_writable, aliased} : !spirv.ptr<!struct, StorageBuffer>
  "spirv.OpName"() {target = @arg0$1, name = "unused"} : () -> ()
  spirv.GlobalVariable @arg1 bind(0, 1) {aliased} : !spirv.ptr<!struct, StorageBuffer>
  "spirv.OpName"() {target = @arg1, name = "y"} : () -> ()

  spirv.func @mixed() "None" {
    %_2 = spirv.mlir.addressof @_2 : !spirv.ptr<!struct$1, PushConstant>
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %GlobalInvocationId = spirv.mlir.addressof @GlobalInvocationId$0 : !spirv.ptr<vector<3xi32>, Input>
    %arg2 = spirv.mlir.addressof @arg2 : !spirv.ptr<!struct, StorageBuffer>
    %LocalInvocationId = spirv.mlir.addressof @LocalInvocationId$0 : !spirv.ptr<vector<3xi32>, Input>
    %arg0 = spirv.mlir.addressof @arg0 : !spirv.ptr<!array, Workgroup>
    %c-1 = spirv.Constant -1 : i32
    %spec_0 = spirv.mlir.referenceof @spec_0$0 : i32
    %arg5 = spirv.mlir.addressof @arg5 : !spirv.ptr<!struct, StorageBuffer>
    %0 = spirv.AccessChain %_2[%c0] : !spirv.ptr<!struct$1, PushConstant>, i32 -> !spirv.ptr<i32, PushConstant>
    %1 = spirv.Load "PushConstant" %0 : i32
    %2 = spirv.AccessChain %_2[%c1] : !spirv.ptr<!struct$1, PushConstant>, i32 -> !spirv.ptr<i32, PushConstant>
    %3 = spirv.Load "PushConstant" %2 : i32
    %4 = spirv.Load "Input" %GlobalInvocationId : vector<3xi32>
    %5 = spirv.CompositeExtract %4[0 : i32] : vector<3xi32>
    %6 = spirv.AccessChain %arg2[%c0, %5] : !spirv.ptr<!struct, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %7 = spirv.Load "StorageBuffer" %6 : i32
    %8 = spirv.Load "Input" %LocalInvocationId : vector<3xi32>
    %9 = spirv.CompositeExtract %8[0 : i32] : vector<3xi32>
    %10 = "spirv.OpAccessChain"(%arg0, %9) : (!spirv.ptr<!array, Workgroup>, i32) -> !spirv.ptr<i32, Workgroup>
    spirv.Store "Workgroup" %10, %7 : i32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    %11 = spirv.BitwiseXor %9, %c-1 : i32
    %12 = spirv.IAdd %spec_0, %11 : i32
    %13 = "spirv.OpAccessChain"(%arg0, %12) : (!spirv.ptr<!array, Workgroup>, i32) -> !spirv.ptr<i32, Workgroup>
    %14 = spirv.Load "Workgroup" %13 : i32
    %15 = spirv.IMul %14, %1 : i32
    %16 = spirv.IAdd %15, %3 : i32
    %17 = spirv.AccessChain %arg5[%c0, %5] : !spirv.ptr<!struct, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %17, %16 : i32
    spirv.Return
  }

  spirv.func @second() "None" {
    %GlobalInvocationId = spirv.mlir.addressof @GlobalInvocationId$0 : !spirv.ptr<vector<3xi32>, Input>
    %arg1 = spirv.mlir.addressof @arg1 : !spirv.ptr<!struct, StorageBuffer>
    %c0 = spirv.Constant 0 : i32
    %c7 = spirv.Constant 7 : i32
    %0 = spirv.Load "Input" %GlobalInvocationId : vector<3xi32>
    %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
    %2 = spirv.AccessChain %arg1[%c0, %1] : !spirv.ptr<!struct, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %2, %c7 : i32
    spirv.Return
  }

  spirv.EntryPoint "GLCompute" @mixed, @GlobalInvocationId$0, @LocalInvocationId$0
  spirv.EntryPoint "GLCompute" @second, @GlobalInvocationId$0
}
