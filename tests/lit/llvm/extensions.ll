; RUN: spirula compile %s --target spv1.6 --ext all -O0 -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s
; REQUIRES: new-validator

target triple = "spir64"

define internal i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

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
