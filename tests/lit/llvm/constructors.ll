; RUN: spirula compile %s --target spv1.6 -O0 -o %t.spv 2>&1 | FileCheck %s --check-prefix=WARN
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=Import
; RUN: not spirula compile %s --target vulkan -o %t.spv 2>&1 | FileCheck %s --check-prefix=SHADER

target triple = "spir64"

; WARN: warning: Intel's vector-compute attributes
; WARN: warning: {{.*}} this destructor never runs
; WARN: warning: {{.*}} launch the kernel 'own' once, before all others
; WARN: warning: {{.*}} launch the kernel '__global_constructors' once, before all others
; WARN: warning: {{.*}} launch the kernel '__global_destructors' once, after all others
; SHADER: error: a shader cannot run global destructors
@llvm.global_ctors = appending global [3 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 200, ptr @late, ptr null},
  {i32, ptr, ptr} {i32 65535, ptr @own, ptr null},
  {i32, ptr, ptr} {i32 0, ptr @early, ptr null}]
@llvm.global_dtors = appending global [2 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 1, ptr @early, ptr null},
  {i32, ptr, ptr} {i32 2, ptr @late, ptr null}]
@__dso_handle = external addrspace(1) global i8
@state = addrspace(1) global i32 0

declare i32 @__cxa_atexit(ptr, ptr, ptr addrspace(1))

define internal spir_kernel void @own() "VCFunction" {
  call i32 @__cxa_atexit(ptr @late, ptr null, ptr addrspace(1) @__dso_handle)
  ret void
}

define internal void @early() noinline {
  store i32 1, ptr addrspace(1) @state
  ret void
}

define internal void @late() noinline {
  store i32 2, ptr addrspace(1) @state
  ret void
}

; CHECK: OpExecutionMode %__global_constructors Initializer
; CHECK: OpExecutionMode %__global_destructors Finalizer
; CHECK: %__global_constructors = OpFunction
; CHECK: OpFunctionCall %void %early
; CHECK: OpFunctionCall %void %late
; CHECK: %__global_destructors = OpFunction
; CHECK: OpFunctionCall %void %late
; CHECK: OpFunctionCall %void %early
