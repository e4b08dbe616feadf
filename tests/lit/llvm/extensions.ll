; RUN: spirula compile %s --target spv1.6 --ext all -O0 -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s
; REQUIRES: new-validator

target triple = "spir64"

define internal i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

; CHECK-DAG: OpDecorate [[LOADED:%.*]] CacheControlLoadINTEL 0 CachedINTEL
; CHECK-DAG: OpDecorate [[STORED:%.*]] CacheControlStoreINTEL 0 WriteThroughINTEL
; CHECK-DAG: OpDecorate [[STEPPED:%.*]] CacheControlStoreINTEL 1 WriteBackINTEL
; CHECK: OpConstantFunctionPointerINTEL %{{.*}} %twice
; CHECK: OpAssumeTrueKHR
; CHECK: OpSaveMemoryINTEL
; CHECK: OpVariableLengthArrayINTEL
; CHECK: OpFunctionPointerCallINTEL %uint
; CHECK: OpRestoreMemoryINTEL
define spir_kernel void @test(ptr addrspace(1) %slot, i32 %n) {
  %some = icmp ne i32 %n, 0
  call void @llvm.assume(i1 %some)
  %mark = call ptr @llvm.stacksave()
  %array = alloca i32, i32 %n
  store volatile ptr @twice, ptr addrspace(1) %slot
  %function = load volatile ptr, ptr addrspace(1) %slot
  %result = call i32 %function(i32 %n)
  store volatile i32 %result, ptr %array
  call void @llvm.stackrestore(ptr %mark)
  ret void
}

; CHECK: %cached = OpFunction
; CHECK: OpLoad %uint [[LOADED]]
; CHECK: OpStore [[STORED]]
; CHECK: OpStore [[STEPPED]]
define spir_kernel void @cached(ptr addrspace(1) %p) {
  %x = load i32, ptr addrspace(1) %p, !spirv.DecorationCacheControlINTEL !{!0, !1}
  store i32 %x, ptr addrspace(1) %p, !spirv.DecorationCacheControlINTEL !{!2}
  %q = getelementptr i32, ptr addrspace(1) %p, i64 1, !spirv.Decorations !{!3}
  store i32 %x, ptr addrspace(1) %q
  ret void
}

!0 = !{i32 6442, i32 0, i32 1, i32 0}
!1 = !{i32 6442, i32 1, i32 0, i32 0}
!2 = !{i32 6443, i32 0, i32 1, i32 1}
!3 = !{i32 6443, i32 1, i32 2}
