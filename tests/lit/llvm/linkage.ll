; RUN: spirula compile %s --target opencl3.0 --ext SPV_KHR_linkonce_odr -O0 -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=unused --implicit-check-not=NoSignedWrap
; RUN: not spirula compile %s --target vulkan -o %t.spv 2>&1 | FileCheck %s --check-prefix=SHADER

target triple = "spirv64-unknown-unknown"

; A hint never raises the version.
; CHECK: Version: 1.0
; CHECK-DAG: LinkageAttributes "counter" Export
; CHECK-DAG: LinkageAttributes "table" Import
; CHECK-DAG: LinkageAttributes "shared" LinkOnceODR
; CHECK-DAG: LinkageAttributes "elsewhere" Import
; CHECK-DAG: OpDecorate %table Constant
@counter = addrspace(1) global i32 7
@table = external addrspace(2) constant [4 x i32]
@unused.variable = internal addrspace(1) global fp128 0xL0
@llvm.used = appending global [1 x ptr] [ptr @shared], section "llvm.metadata"

declare void @unused.declaration(...)
declare i32 @elsewhere(i32)

define linkonce_odr i32 @shared(i32 %x) {
  %first = load i32, ptr addrspace(2) @table
  %sum = add nsw i32 %x, %first
  ret i32 %sum
}

define void @__clang_ocl_kern_imp_unused() {
  ret void
}

define spir_kernel void @kernel(ptr addrspace(1) %out) {
; SHADER: linkage.ll:[[@LINE+1]]:3: error: 'elsewhere' has no definition
  %x = call i32 @elsewhere(i32 1)
  store i32 %x, ptr addrspace(1) %out
  ret void
}
