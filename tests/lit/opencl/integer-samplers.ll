; SPIR 1.2 has a sampler as an i32.
; RUN: spirula compile %s -O0 -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s

target triple = "spir64"

@linear = internal addrspace(2) constant i32 34

declare target("spirv.Sampler") @__translate_sampler_initializer(i32)
declare void @use(target("spirv.Sampler"))

; CHECK: [[SAMPLER:%.*]] = OpTypeSampler
; CHECK: [[LINEAR:%.*]] = OpConstantSampler [[SAMPLER]] ClampToEdge 0 Linear
; CHECK: %given = OpFunctionParameter [[SAMPLER]]
; CHECK: OpFunctionCall %void %use [[LINEAR]]
; CHECK: OpFunctionCall %void %use %given
define spir_kernel void @test(i32 %given) {
  %bits = load i32, ptr addrspace(2) @linear
  %first = call target("spirv.Sampler") @__translate_sampler_initializer(i32 %bits)
  call void @use(target("spirv.Sampler") %first)
  %second = call target("spirv.Sampler") @__translate_sampler_initializer(i32 %given)
  call void @use(target("spirv.Sampler") %second)
  ret void
}
