; RUN: spirula compile %s --target opencl -o %t.spv && spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s
target triple = "spir64-unknown-unknown"

; CHECK-LABEL: %identities = OpFunction
; CHECK:      OpLabel
; CHECK-NEXT: [[SUM:%.*]] = OpIAdd %uint {{%.*}} %uint_12
; CHECK-NEXT: OpStore {{%.*}} [[SUM]]
; CHECK-NEXT: OpReturn
define spir_kernel void @identities(ptr addrspace(1) %out, i32 %x, i32 %y) {
  %a = add i32 5, %x
  %b = mul i32 %a, 1
  %c = add i32 %b, 7
  %zero = xor i32 %y, %y
  %d = or i32 %c, %zero
  %wide = zext i32 %d to i64
  %e = trunc i64 %wide to i32
  %p = icmp ult i32 %x, %y
  %never = and i1 %p, false
  %f = select i1 %never, i32 0, i32 %e
  store i32 %f, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: %shared = OpFunction
; CHECK:      [[X:%.*]] = OpLoad
; CHECK-NEXT: [[P:%.*]] = OpIMul %uint [[X]]
; CHECK-NEXT: OpIAdd %uint [[P]] [[P]]
define spir_kernel void @shared(ptr addrspace(1) %out, i32 %y) {
  %x1 = load i32, ptr addrspace(1) %out
  %x2 = load i32, ptr addrspace(1) %out
  %a = mul i32 %x1, %y
  %b = mul i32 %y, %x2
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; Neither a barrier nor a store that may alias lets a load be shared.
; CHECK-LABEL: %ordered = OpFunction
; CHECK: OpLoad
; CHECK: OpControlBarrier
; CHECK: OpLoad
; CHECK: OpStore
; CHECK: OpLoad
define spir_kernel void @ordered(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %a = load i32, ptr addrspace(1) %in
  call spir_func void @_Z7barrierj(i32 2)
  %b = load i32, ptr addrspace(1) %in
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  %c = load i32, ptr addrspace(1) %in
  %total = add i32 %sum, %c
  store i32 %total, ptr addrspace(1) %out
  ret void
}

; Adding zero changes -0, and a device may flush the denormal product.
; CHECK-LABEL: %floats = OpFunction
; CHECK:     OpFAdd
; CHECK:     OpFMul
; CHECK:     OpFSub
; CHECK-NOT: OpFMul
; CHECK:     OpFDiv %float {{%.*}} %float_6
define spir_kernel void @floats(ptr addrspace(1) %out, float %x) {
  %a = fadd float %x, 0.0
  %tiny = fmul float 0x3810000000000000, 0.5
  %b = fsub float %a, %tiny
  %six = fmul float 2.0, 3.0
  %c = fdiv float %b, %six
  store float %c, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: %branches = OpFunction
; CHECK:      OpLabel
; CHECK-NEXT: OpStore {{%.*}} %uint_2
; CHECK-NEXT: OpReturn
; CHECK-NOT:  OpFunction{{ }}
define spir_kernel void @branches(ptr addrspace(1) %out) {
  %key = call spir_func i32 @twice(i32 3)
  switch i32 %key, label %other [ i32 6, label %six ]
six:
  br label %join
other:
  br label %join
join:
  %value = phi i32 [ 2, %six ], [ 9, %other ]
  store i32 %value, ptr addrspace(1) %out
  ret void
}

define internal spir_func i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

declare spir_func void @_Z7barrierj(i32)

; A driver built on LLVM would let an undefined %y reach the result of a logical and.
; CHECK-LABEL: %guarded = OpFunction
; CHECK-NOT: OpLogicalAnd
; CHECK:     OpSelect %bool
define spir_kernel void @guarded(ptr addrspace(1) %out, i32 %x, i32 %n) {
  %inRange = icmp ult i32 %n, 32
  %shifted = shl i32 %x, %n
  %y = icmp eq i32 %shifted, 8
  %both = select i1 %inRange, i1 %y, i1 false
  %result = zext i1 %both to i32
  store i32 %result, ptr addrspace(1) %out
  ret void
}
