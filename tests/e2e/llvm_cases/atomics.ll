; Each case has a word of its own. A workgroup is one work-item.

; for OP in xchg | add | sub | and | nand | or | xor | max | min | umax | umin | uinc_wrap | udec_wrap | usub_cond | usub_sat
@word.<OP> = internal addrspace(3) global i32 poison, align 4
define internal i64 @case.<OP>(i64 %a, i64 %b, i64 %c) {
  %x = trunc i64 %a to i32
  %y = trunc i64 %b to i32
  store atomic i32 %x, ptr addrspace(3) @word.<OP> release, align 4
  %old = atomicrmw <OP> ptr addrspace(3) @word.<OP>, i32 %y syncscope("workgroup") acq_rel
  %new = load atomic i32, ptr addrspace(3) @word.<OP> acquire, align 4
  %r = call i64 @join(i32 %old, i32 %new)
  ret i64 %r
}
; end

; for OP in xchg | fadd | fsub | fmax | fmin | fmaximum | fminimum
@float.<OP> = internal addrspace(3) global float poison, align 4
define internal i64 @case.float.<OP>(i64 %a, i64 %b, i64 %c) {
  %i = trunc i64 %a to i16
  %j = trunc i64 %b to i16
  %x = sitofp i16 %i to float
  %y = sitofp i16 %j to float
  store float %x, ptr addrspace(3) @float.<OP>
  %old = atomicrmw <OP> ptr addrspace(3) @float.<OP>, float %y monotonic
  %new = load atomic float, ptr addrspace(3) @float.<OP> unordered, align 4
  %low = fptosi float %old to i32
  %high = fptosi float %new to i32
  %r = call i64 @join(i32 %low, i32 %high)
  ret i64 %r
}
; end

@halves = internal addrspace(3) global [2 x i16] poison, align 4
define internal i64 @case.cmpxchg(i64 %a, i64 %b, i64 %c) {
  %x = trunc i64 %a to i32
  %expected = trunc i64 %b to i16
  %desired = trunc i64 %c to i16
  store i32 %x, ptr addrspace(3) @halves
  %pair = cmpxchg ptr addrspace(3) getelementptr (i16, ptr addrspace(3) @halves, i64 1),
          i16 %expected, i16 %desired release acquire
  fence seq_cst
  %swapped = extractvalue {i16, i1} %pair, 1
  %flag = zext i1 %swapped to i32
  %new = load i32, ptr addrspace(3) @halves
  %r = call i64 @join(i32 %flag, i32 %new)
  ret i64 %r
}

define internal i64 @join(i32 %low, i32 %high) {
  %half = insertelement <2 x i32> poison, i32 %low, i32 0
  %both = insertelement <2 x i32> %half, i32 %high, i32 1
  %r = bitcast <2 x i32> %both to i64
  ret i64 %r
}
