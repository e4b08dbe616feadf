; An index that is only truncated needs no 64-bit arithmetic, and unused globals go.
; RUN: spirula compile %s --target vulkan -o %t.spv && spirv-val --target-env vulkan1.3 %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=Int64 --implicit-check-not=unused
; CHECK: OpIMul %uint
target triple = "spir64-unknown-unknown"

@unused = internal addrspace(3) global [4 x i32] undef

define spir_kernel void @test(ptr addrspace(1) %out, i32 %n) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %high = shl i64 %id, 32
  %row = ashr exact i64 %high, 32
  %width = sext i32 %n to i64
  %start = mul i64 %row, %width
  %column = urem i64 %id, 3
  %index = add i64 %start, %column
  %place = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %index
  store i32 1, ptr addrspace(1) %place
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
