; RUN: spirula compile %s --target spv1.6 -O0 -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not="%fused ContractionOff"
; REQUIRES: new-validator

target triple = "spir"

; CHECK: OpMemoryModel Physical32 OpenCL
; CHECK-DAG: OpExecutionMode %sized LocalSize 8 4 1
; CHECK-DAG: OpExecutionMode %sized LocalSizeHint 2 2 2
; CHECK-DAG: OpExecutionMode %sized VecTypeHint 262149
; CHECK-DAG: OpExecutionMode %sized SubgroupSize 16
; CHECK-DAG: OpExecutionMode %sized DenormPreserve 32
; CHECK-DAG: OpExecutionMode %sized DenormPreserve 64
; CHECK-DAG: OpExecutionMode %strict ContractionOff
; CHECK: OpSource OpenCL_C 200000
; CHECK: OpName %count "count"
; CHECK-DAG: OpDecorate %count FuncParamAttr Sext
; CHECK-DAG: OpDecorate %data FuncParamAttr NoAlias
; CHECK-DAG: OpDecorate %data FuncParamAttr NoWrite
; CHECK-DAG: OpDecorate %data Alignment 16
; CHECK-DAG: OpDecorate %data MaxByteOffset 64
; CHECK-DAG: OpDecorate %product FPFastMathMode NotNaN|NSZ
; CHECK-DAG: OpDecorate %next NoSignedWrap
; CHECK: %data = OpFunctionParameter %_ptr_CrossWorkgroup_v4float
define spir_kernel void @sized(ptr addrspace(1) noalias readonly align 16, i8 signext)
    !reqd_work_group_size !{i32 8, i32 4} !work_group_size_hint !{i32 2, i32 2, i32 2}
    !vec_type_hint !{<4 x float> poison, i32 0} !intel_reqd_sub_group_size !{i32 16}
    !kernel_arg_name !{!"data", !"count"} !kernel_arg_base_type !{!"float4*", !"char"}
    !spirv.ParameterDecorations !{!{!{i32 45, i32 64}}, !{}} {
  ret void
}

define internal float @add(float %x) {
  %sum = fadd float %x, 1.0
  ret float %sum
}

define spir_kernel void @strict(ptr addrspace(1) %out, float %x) {
  %product = fmul nnan nsz float %x, %x
  %sum = call float @add(float %product)
  store float %sum, ptr addrspace(1) %out
  ret void
}

; CHECK: OpLoopMerge {{.*}} PartialCount 4
; CHECK: OpStore {{.*}} Volatile|Aligned|Nontemporal 4
define spir_kernel void @fused(ptr addrspace(1) %out, float %x, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %body]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %square = fmul contract float %x, %x
  %sum = fadd contract float %square, %x
  store volatile float %sum, ptr addrspace(1) %out, align 4, !nontemporal !{i32 1}
  %next = add nsw i32 %i, 1
  br label %loop, !llvm.loop !0
exit:
  ret void
}

!opencl.ocl.version = !{!1}
!spirv.ExecutionMode = !{!2, !3, !4}
!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 4}}
!1 = !{i32 2, i32 0}
!2 = !{ptr @sized, i32 4459, i32 32}
!3 = !{ptr @sized, i32 4459, i32 64}
!4 = !{ptr @sized, i32 17, i32 8, i32 4, i32 1}
