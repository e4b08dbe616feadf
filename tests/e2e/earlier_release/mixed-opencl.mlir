spirv.module Physical64 OpenCL requires #spirv.vce<v1.0, [Addresses, Kernel, Int64], []> {
  "spirv.mlir.exact"() : () -> ()
  "spirv.OpSource"() {source_language = "OpenCL_C", version = 300000} : () -> ()
  spirv.GlobalVariable @GlobalInvocationId$0 built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi64>, Input>
  spirv.GlobalVariable @LocalInvocationId$0 built_in("LocalInvocationId") : !spirv.ptr<vector<3xi64>, Input>
  spirv.GlobalVariable @WorkgroupSize$0 built_in("WorkgroupSize") : !spirv.ptr<vector<3xi64>, Input>

  spirv.func @mixed(%scratch: !spirv.ptr<i32, Workgroup>, %factor: i32, %x: !spirv.ptr<i32, CrossWorkgroup>, %unused: !spirv.ptr<i32, CrossWorkgroup>, %bias: i32, %y: !spirv.ptr<i32, CrossWorkgroup>) "None" {
    %GlobalInvocationId = spirv.mlir.addressof @GlobalInvocationId$0 : !spirv.ptr<vector<3xi64>, Input>
    %LocalInvocationId = spirv.mlir.addressof @LocalInvocationId$0 : !spirv.ptr<vector<3xi64>, Input>
    %WorkgroupSize = spirv.mlir.addressof @WorkgroupSize$0 : !spirv.ptr<vector<3xi64>, Input>
    %c-1_i64 = spirv.Constant -1 : i64
    "spirv.OpDecorate"(%scratch) {decoration = ["FuncParamAttr", "NoCapture"]} : (!spirv.ptr<i32, Workgroup>) -> ()
    "spirv.OpDecorate"(%scratch) {decoration = ["Alignment", 4]} : (!spirv.ptr<i32, Workgroup>) -> ()
    "spirv.OpDecorate"(%x) {decoration = ["FuncParamAttr", "NoCapture"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%x) {decoration = ["FuncParamAttr", "NoWrite"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%x) {decoration = ["Alignment", 4]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%unused) {decoration = ["FuncParamAttr", "NoCapture"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%unused) {decoration = ["FuncParamAttr", "NoWrite"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%unused) {decoration = ["Alignment", 4]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%y) {decoration = ["FuncParamAttr", "NoCapture"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%y) {decoration = ["Alignment", 4]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    %0 = spirv.Load "Input" %GlobalInvocationId : vector<3xi64>
    %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi64>
    %2 = spirv.InBoundsPtrAccessChain %x[%1] : !spirv.ptr<i32, CrossWorkgroup>, i64 -> !spirv.ptr<i32, CrossWorkgroup>
    %3 = spirv.Load "CrossWorkgroup" %2 ["Aligned", 4] : i32
    %4 = spirv.Load "Input" %LocalInvocationId : vector<3xi64>
    %5 = spirv.CompositeExtract %4[0 : i32] : vector<3xi64>
    %6 = spirv.InBoundsPtrAccessChain %scratch[%5] : !spirv.ptr<i32, Workgroup>, i64 -> !spirv.ptr<i32, Workgroup>
    spirv.Store "Workgroup" %6, %3 ["Aligned", 4] : i32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <SequentiallyConsistent|WorkgroupMemory>
    %7 = spirv.Load "Input" %WorkgroupSize : vector<3xi64>
    %8 = spirv.CompositeExtract %7[0 : i32] : vector<3xi64>
    %9 = spirv.BitwiseXor %5, %c-1_i64 : i64
    %10 = spirv.PtrAccessChain %scratch[%8] : !spirv.ptr<i32, Workgroup>, i64 -> !spirv.ptr<i32, Workgroup>
    %11 = spirv.PtrAccessChain %10[%9] : !spirv.ptr<i32, Workgroup>, i64 -> !spirv.ptr<i32, Workgroup>
    %12 = spirv.Load "Workgroup" %11 ["Aligned", 4] : i32
    %13 = spirv.IMul %12, %factor : i32
    %14 = spirv.IAdd %13, %bias : i32
    %15 = spirv.InBoundsPtrAccessChain %y[%1] : !spirv.ptr<i32, CrossWorkgroup>, i64 -> !spirv.ptr<i32, CrossWorkgroup>
    spirv.Store "CrossWorkgroup" %15, %14 ["Aligned", 4] : i32
    spirv.Return
  }

  spirv.func @second(%unused: !spirv.ptr<i32, CrossWorkgroup>, %y: !spirv.ptr<i32, CrossWorkgroup>) "None" {
    %GlobalInvocationId = spirv.mlir.addressof @GlobalInvocationId$0 : !spirv.ptr<vector<3xi64>, Input>
    %c7 = spirv.Constant 7 : i32
    "spirv.OpDecorate"(%unused) {decoration = ["FuncParamAttr", "NoCapture"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%unused) {decoration = ["FuncParamAttr", "NoWrite"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%unused) {decoration = ["Alignment", 4]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%y) {decoration = ["FuncParamAttr", "NoCapture"]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    "spirv.OpDecorate"(%y) {decoration = ["Alignment", 4]} : (!spirv.ptr<i32, CrossWorkgroup>) -> ()
    %0 = spirv.Load "Input" %GlobalInvocationId : vector<3xi64>
    %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi64>
    %2 = spirv.InBoundsPtrAccessChain %y[%1] : !spirv.ptr<i32, CrossWorkgroup>, i64 -> !spirv.ptr<i32, CrossWorkgroup>
    spirv.Store "CrossWorkgroup" %2, %c7 ["Aligned", 4] : i32
    spirv.Return
  }

  spirv.EntryPoint "Kernel" @mixed, @GlobalInvocationId$0, @LocalInvocationId$0, @WorkgroupSize$0
  spirv.EntryPoint "Kernel" @second, @GlobalInvocationId$0
}
