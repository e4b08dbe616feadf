; RUN: spirula compile %s -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=Import\ %
; RUN: spirula compile %s --target vulkan -o %t.spv
; RUN: spirv-val --target-env vulkan1.3 %t.spv

target triple = "spir64"

; CHECK-DAG: OpDecorate %[[ID:.*]] BuiltIn GlobalInvocationId
; CHECK-DAG: OpDecorate %[[GROUP:.*]] BuiltIn WorkgroupId
@__spirv_BuiltInGlobalInvocationId = external addrspace(1) constant <3 x i64>
@__spirv_BuiltInWorkgroupId = external addrspace(1) constant <3 x i64>

; CHECK: OpCompositeExtract %ulong %{{.*}} 2
define spir_kernel void @read(ptr addrspace(1) %out, i32 %dimension) {
  %generic = addrspacecast ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId to ptr addrspace(4)
  %z.at = getelementptr i8, ptr addrspace(4) %generic, i64 16
  %z = load i64, ptr addrspace(4) %z.at
  %group.at = getelementptr i64, ptr addrspace(1) @__spirv_BuiltInWorkgroupId, i32 %dimension
  %group = load i64, ptr addrspace(1) %group.at
  %sum = add i64 %z, %group
  store i64 %sum, ptr addrspace(1) %out
  ret void
}
