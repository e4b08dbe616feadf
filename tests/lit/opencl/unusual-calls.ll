; RUN: spirula compile %s --target spv1.6 -O0 -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=Import

target triple = "spir64"

declare i1 @_Z39atomic_compare_exchange_strong_explicitPU3AS1VU7_AtomiciPii12memory_orderS3_(
    ptr addrspace(1), ptr, i32, i32, i32)
declare i32 @__spirv_AtomicCompareExchangeWeak(ptr addrspace(1), i32, i32, i32, i32, i32)
declare i32 @_Z3anyDv2_b(<2 x i1>)

; The first exchange is relaxed on success, and its order on failure is not known. The second
; releases on success, and acquires on failure.
; CHECK: OpAtomicCompareExchange %uint %p %uint_1 %uint_528 %uint_528
; CHECK: OpAtomicCompareExchange %uint %p %uint_1 %uint_520 %uint_514
define void @orders(ptr addrspace(1) %p, ptr %expected, i32 %order) {
  call i1 @_Z39atomic_compare_exchange_strong_explicitPU3AS1VU7_AtomiciPii12memory_orderS3_(
      ptr addrspace(1) %p, ptr %expected, i32 1, i32 0, i32 %order)
  call i32 @__spirv_AtomicCompareExchangeWeak(ptr addrspace(1) %p, i32 1, i32 516, i32 514, i32 1, i32 2)
  ret void
}

; CHECK: OpAny
define i32 @bools(<2 x i1> %lanes) convergent {
  %token = call token @llvm.experimental.convergence.entry()
  %any = call i32 @_Z3anyDv2_b(<2 x i1> %lanes) convergent ["convergencectrl"(token %token)]
  ret i32 %any
}
