!struct = !spirv.struct<(!spirv.array<16 x vector<2xf32>, stride=8> [0]), Block>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  "spirv.mlir.exact"() : () -> ()
  spirv.GlobalVariable @_1 : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>
  spirv.GlobalVariable @LocalInvocationId$0 built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @signal bind(0, 0) {non_writable, aliased} : !spirv.ptr<!struct, StorageBuffer>
  spirv.GlobalVariable @spectrum bind(0, 1) {aliased} : !spirv.ptr<!struct, StorageBuffer>

  spirv.func @fft() "None" {
    %LocalInvocationId = spirv.mlir.addressof @LocalInvocationId$0 : !spirv.ptr<vector<3xi32>, Input>
    %c8 = spirv.Constant 8 : i32
    %c16 = spirv.Constant 16 : i32
    %signal = spirv.mlir.addressof @signal : !spirv.ptr<!struct, StorageBuffer>
    %c0 = spirv.Constant 0 : i32
    %_1 = spirv.mlir.addressof @_1 : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>
    %c4 = spirv.Constant 4 : i32
    %c1 = spirv.Constant 1 : i32
    %c-0.3926991_f32 = spirv.Constant -0.3926991 : f32
    %c0.0_f32 = spirv.Constant 0.0 : f32
    %c0xFF800000_f32 = spirv.Constant 0xFF800000 : f32
    %spectrum = spirv.mlir.addressof @spectrum : !spirv.ptr<!struct, StorageBuffer>
    %0 = spirv.Load "Input" %LocalInvocationId : vector<3xi32>
    %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
    %2 = spirv.IAdd %1, %c8 : i32
    spirv.mlir.loop {
      spirv.Branch ^bb1(%1 : i32)
    ^bb1(%3: i32):
      %4 = spirv.SLessThan %3, %c16 : i32
      spirv.BranchConditional %4, ^bb2, ^bb3
    ^bb2:
      %5 = spirv.AccessChain %signal[%c0, %3] : !spirv.ptr<!struct, StorageBuffer>, i32, i32 -> !spirv.ptr<vector<2xf32>, StorageBuffer>
      %6 = spirv.Load "StorageBuffer" %5 : vector<2xf32>
      %7 = spirv.AccessChain %_1[%3] : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>, i32 -> !spirv.ptr<vector<2xf32>, Workgroup>
      spirv.Store "Workgroup" %7, %6 : vector<2xf32>
      %8 = spirv.IAdd %3, %c8 : i32
      spirv.Branch ^bb1(%8 : i32)
    ^bb3:
      spirv.mlir.merge
    }
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
    spirv.Branch ^bb4(%c0 : i32)
  ^bb4(%9: i32):
    %10 = spirv.SLessThan %9, %c4 : i32
    "spirv.OpLoopMerge"() {merge_block = "bb5", continue_target = "bb6", loop_control = "None"} : () -> ()
    spirv.BranchConditional %10, ^bb6, ^bb5(%1 : i32)
  ^bb6:
    "spirv.OpLabel"() {label = "bb6"} : () -> ()
    %11 = spirv.BitwiseAnd %9, %c1 : i32
    %12 = spirv.BitwiseXor %11, %c1 : i32
    %13 = spirv.ShiftLeftLogical %c1, %9 : i32, i32
    %14 = spirv.UMod %1, %13 : i32
    %15 = spirv.ShiftRightLogical %c8, %9 : i32, i32
    %16 = spirv.IMul %14, %15 : i32
    %17 = spirv.ConvertSToF %16 : i32 to f32
    %18 = spirv.FMul %17, %c-0.3926991_f32 : f32
    %19 = spirv.FOrdEqual %c0.0_f32, %c0xFF800000_f32 : f32
    %20 = spirv.GL.Cos %18 : f32
    %21 = spirv.FOrdEqual %20, %c0.0_f32 : f32
    %22 = spirv.GL.Exp %c0.0_f32 : f32
    %23 = spirv.FMul %20, %22 : f32
    %24 = spirv.Select %21, %20, %23 : i1, f32
    %25 = spirv.Select %19, %c0.0_f32, %24 : i1, f32
    %26 = spirv.GL.Sin %18 : f32
    %27 = spirv.FOrdEqual %26, %c0.0_f32 : f32
    %28 = spirv.FMul %26, %22 : f32
    %29 = spirv.Select %27, %26, %28 : i1, f32
    %30 = spirv.Select %19, %c0.0_f32, %29 : i1, f32
    %31 = spirv.IMul %11, %c16 : i32
    %32 = spirv.IAdd %31, %1 : i32
    %33 = spirv.AccessChain %_1[%32] : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>, i32 -> !spirv.ptr<vector<2xf32>, Workgroup>
    %34 = spirv.Load "Workgroup" %33 : vector<2xf32>
    %35 = spirv.IAdd %31, %2 : i32
    %36 = spirv.AccessChain %_1[%35] : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>, i32 -> !spirv.ptr<vector<2xf32>, Workgroup>
    %37 = spirv.Load "Workgroup" %36 : vector<2xf32>
    %38 = spirv.CompositeExtract %37[0 : i32] : vector<2xf32>
    %39 = spirv.CompositeExtract %37[1 : i32] : vector<2xf32>
    %40 = spirv.FMul %38, %25 : f32
    %41 = spirv.FMul %39, %30 : f32
    %42 = spirv.FSub %40, %41 : f32
    %43 = spirv.FMul %38, %30 : f32
    %44 = spirv.FMul %39, %25 : f32
    %45 = spirv.FAdd %43, %44 : f32
    %46 = spirv.CompositeConstruct %42, %45 : (f32, f32) -> vector<2xf32>
    %47 = spirv.FAdd %34, %46 : vector<2xf32>
    %48 = spirv.FSub %34, %46 : vector<2xf32>
    %49 = spirv.IAdd %1, %1 : i32
    %50 = spirv.ISub %49, %14 : i32
    %51 = spirv.IAdd %50, %13 : i32
    %52 = spirv.IMul %12, %c16 : i32
    %53 = spirv.IAdd %52, %50 : i32
    %54 = spirv.AccessChain %_1[%53] : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>, i32 -> !spirv.ptr<vector<2xf32>, Workgroup>
    spirv.Store "Workgroup" %54, %47 : vector<2xf32>
    %55 = spirv.IAdd %52, %51 : i32
    %56 = spirv.AccessChain %_1[%55] : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>, i32 -> !spirv.ptr<vector<2xf32>, Workgroup>
    spirv.Store "Workgroup" %56, %48 : vector<2xf32>
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
    %57 = spirv.IAdd %9, %c1 : i32
    spirv.Branch ^bb4(%57 : i32)
  ^bb5(%58: i32):
    "spirv.OpLabel"() {label = "bb5"} : () -> ()
    %59 = spirv.SLessThan %58, %c16 : i32
    "spirv.OpLoopMerge"() {merge_block = "bb7", continue_target = "bb8", loop_control = "None"} : () -> ()
    spirv.BranchConditional %59, ^bb8, ^bb7
  ^bb8:
    "spirv.OpLabel"() {label = "bb8"} : () -> ()
    %60 = spirv.AccessChain %_1[%58] : !spirv.ptr<!spirv.array<32 x vector<2xf32>>, Workgroup>, i32 -> !spirv.ptr<vector<2xf32>, Workgroup>
    %61 = spirv.Load "Workgroup" %60 : vector<2xf32>
    %62 = spirv.AccessChain %spectrum[%c0, %58] : !spirv.ptr<!struct, StorageBuffer>, i32, i32 -> !spirv.ptr<vector<2xf32>, StorageBuffer>
    spirv.Store "StorageBuffer" %62, %61 : vector<2xf32>
    %63 = spirv.IAdd %58, %c8 : i32
    spirv.Branch ^bb5(%63 : i32)
  ^bb7:
    "spirv.OpLabel"() {label = "bb7"} : () -> ()
    spirv.Return
  }

  spirv.EntryPoint "GLCompute" @fft, @LocalInvocationId$0
  spirv.ExecutionMode @fft "LocalSize", 8, 1, 1
}
