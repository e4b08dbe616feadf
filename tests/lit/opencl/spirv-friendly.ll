; REQUIRES: new-validator
; RUN: split-file %s %t
; RUN: spirula compile %t/calls.ll -O0 --target spv1.6 --ext all -o %t/calls.spv
; RUN: spirv-val %t/calls.spv && spirv-dis %t/calls.spv | FileCheck %t/calls.ll
; RUN: spirula lift %t/calls.spv --to llvm | opt -passes=verify -S | FileCheck %s --check-prefix=BACK
; BACK: call spir_func i8 @_Z43__builtin_spirv_ClampConvertFP16ToE4M3INTELDh(half %h)
; RUN: spirula compile %t/pointers.ll -O0 --target opencl -o %t/pointers.spv
; RUN: spirv-val %t/pointers.spv && spirv-dis %t/pointers.spv | FileCheck %t/pointers.ll
; RUN: not spirula compile %t/literal.ll -o %t/none.spv 2>&1 | FileCheck %t/literal.ll
; RUN: not spirula compile %t/count.ll -o %t/none.spv 2>&1 | FileCheck %t/count.ll
; RUN: not spirula compile %t/types.ll -o %t/none.spv 2>&1 | FileCheck %t/types.ll
; RUN: not spirula compile %t/avc.ll --ext all -o %t/none.spv 2>&1 | FileCheck %t/avc.ll

;--- calls.ll
target triple = "spir64"

; A user's overload of a builtin's name, and a name that only looks like an instruction's.
; CHECK-DAG: LinkageAttributes "_Z3minPiS0_" Import
; CHECK-DAG: LinkageAttributes "_Z15__spirv_Unheardv" Import
; CHECK-DAG: BuiltIn WorkgroupId
; CHECK-DAG: FPRoundingMode RTP
; CHECK-DAG: SaturatedToLargestFloat8NormalConversionEXT
declare i32 @_Z3minPiS0_(ptr, ptr)
declare void @_Z15__spirv_Unheardv()
declare <4 x i32> @_Z30__spirv_ImageSampleExplicitLodI32__spirv_SampledImage__image1d_roDv4_jfET0_T_T1_if(target("spirv.SampledImage", void, 0, 0, 0, 0, 0, 0, 0), float, i32, float)
declare <2 x i8> @_Z13__spirv_IsNanDv2_f(<2 x float>)
declare i1 @_Z11__spirv_AnyDv2_a(<2 x i8>)
declare i32 @_Z29__spirv_ConvertFToU_Ruint_rtpf(float)
declare void @_Z17__spirv_IAddCarryjj(ptr sret({i32, i32}), i32, i32)
declare <2 x float> @_Z26__spirv_ocl_vloadn_Rfloat2mPU3AS1Kfi(i64, ptr addrspace(1), i32)
declare i64 @_Z26__spirv_BuiltInWorkgroupIdi(i32)
declare i32 @_Z17__spirv_GroupUMaxiij(i32, i32, i32)
declare i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1), i32, i32, i32)
declare i8 @_Z43__builtin_spirv_ClampConvertFP16ToE4M3INTELDh(half)

; CHECK: OpImageSampleExplicitLod %v4uint {{.*}} Lod
; CHECK: OpExtInst %v2float {{.*}} vloadn {{.*}} 2
; CHECK: OpIsNan %v2bool
; CHECK: OpAny %bool
; CHECK: OpStore %q
; CHECK: OpGroupUMax %uint %uint_3 InclusiveScan
; A scope and an order that are not constant become the strongest.
; CHECK: OpAtomicIAdd %uint {{.*}} %uint_0 %uint_784
define spir_func i8 @f(target("spirv.SampledImage", void, 0, 0, 0, 0, 0, 0, 0) %image, ptr addrspace(1) %p, ptr %q, half %h) {
  %texel = call <4 x i32> @_Z30__spirv_ImageSampleExplicitLodI32__spirv_SampledImage__image1d_roDv4_jfET0_T_T1_if(target("spirv.SampledImage", void, 0, 0, 0, 0, 0, 0, 0) %image, float 0.5, i32 2, float 0.0)
  %group = call i64 @_Z26__spirv_BuiltInWorkgroupIdi(i32 1)
  %pair = call <2 x float> @_Z26__spirv_ocl_vloadn_Rfloat2mPU3AS1Kfi(i64 %group, ptr addrspace(1) %p, i32 2)
  %nan = call <2 x i8> @_Z13__spirv_IsNanDv2_f(<2 x float> %pair)
  %any = call i1 @_Z11__spirv_AnyDv2_a(<2 x i8> %nan)
  %first = extractelement <2 x float> %pair, i32 0
  %up = call i32 @_Z29__spirv_ConvertFToU_Ruint_rtpf(float %first)
  call void @_Z17__spirv_IAddCarryjj(ptr sret({i32, i32}) %q, i32 %up, i32 %up)
  %most = call i32 @_Z17__spirv_GroupUMaxiij(i32 3, i32 1, i32 %up)
  %old = call i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1) %p, i32 %most, i32 %most, i32 1)
  %least = call i32 @_Z3minPiS0_(ptr %q, ptr %q)
  call void @_Z15__spirv_Unheardv()
  %small = call i8 @_Z43__builtin_spirv_ClampConvertFP16ToE4M3INTELDh(half %h)
  store <4 x i32> %texel, ptr addrspace(1) %p
  %result = select i1 %any, i8 %small, i8 0
  ret i8 %result
}

;--- pointers.ll
; SPIR 1.2 has images as pointers and samplers as ints, through variables, selects and calls.
target triple = "spir64"
declare <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(ptr addrspace(1), i32, <2 x i32>)

; CHECK-DAG: [[IMAGE:%.*]] = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
; CHECK-DAG: [[SAMPLER:%.*]] = OpTypeSampler
; CHECK-DAG: [[NEAREST:%.*]] = OpConstantSampler [[SAMPLER]] Clamp 0 Nearest
; CHECK-DAG: OpTypeFunction %v4float [[IMAGE]] [[SAMPLER]]
; CHECK-DAG: OpTypeFunction %void [[IMAGE]] [[SAMPLER]]
define internal spir_func <4 x float> @sample(ptr addrspace(1) %image, i32 %sampler) noinline {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %image, ptr %slot
  %again = load ptr addrspace(1), ptr %slot
  %texel = call <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(ptr addrspace(1) %again, i32 %sampler, <2 x i32> zeroinitializer)
  ret <4 x float> %texel
}

; CHECK: OpFunctionCall %v4float %sample %image [[NEAREST]]
define spir_kernel void @k(ptr addrspace(1) align 8 %image, i32 %sampler, ptr addrspace(1) %out) {
  %a = call spir_func <4 x float> @sample(ptr addrspace(1) %image, i32 %sampler)
  %b = call spir_func <4 x float> @sample(ptr addrspace(1) %image, i32 20)
  %sum = fadd <4 x float> %a, %b
  store <4 x float> %sum, ptr addrspace(1) %out
  ret void
}

;--- literal.ll
target triple = "spir64"
declare i32 @_Z17__spirv_GroupIAddiii(i32, i32, i32)
; CHECK: error: {{.*}}cannot compile this call of '__spirv_GroupIAdd': argument 2 must be a constant
define spir_func i32 @f(i32 %x) {
  %sum = call i32 @_Z17__spirv_GroupIAddiii(i32 2, i32 %x, i32 %x)
  ret i32 %sum
}

;--- count.ll
target triple = "spir64"
declare float @_Z3cosf(float, float)
; CHECK: error: {{.*}}cannot compile this call of 'cos': it has the wrong number of arguments
define spir_func float @f(float %x) {
  %y = call float @_Z3cosf(float %x, float %x)
  ret float %y
}

;--- types.ll
target triple = "spir64"
declare <2 x i32> @_Z5hypotff(float, double)
; CHECK: error: {{.*}}cannot compile this call of 'hypot': its types are not those of any overload
define spir_func <2 x i32> @f(float %x, double %y) {
  %z = call <2 x i32> @_Z5hypotff(float %x, double %y)
  ret <2 x i32> %z
}

;--- avc.ll
target triple = "spir64"
; CHECK: error: {{.*}}target("spirv.AvcMcePayloadINTEL") is not supported
define spir_func void @f(target("spirv.AvcMcePayloadINTEL") %payload) {
  ret void
}
