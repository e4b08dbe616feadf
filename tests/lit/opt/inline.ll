; Calls inside calls: to a function whose return is not its last block, to one with two returns,
; and to one with none.
; RUN: spirula compile %s --target vulkan -o %t.spv && spirv-val --target-env vulkan1.3 %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpFunctionCall
; CHECK:     OpLoopMerge
; CHECK:     [[CHOICE:%.*]] = Op{{Phi|Select}} %uint {{.*}}%uint_5
; CHECK:     OpStore {{%.*}} [[CHOICE]]
; CHECK:     OpLoopMerge
; CHECK-NOT: OpStore {{%.*}} %uint_9
target triple = "spir64-unknown-unknown"

define internal spir_func void @drain(ptr addrspace(1) %p) {
  br label %test
test:
  %left = load i32, ptr addrspace(1) %p
  %none = icmp eq i32 %left, 0
  br i1 %none, label %done, label %again
done:
  ret void
again:
  %less = sub i32 %left, 1
  store i32 %less, ptr addrspace(1) %p
  br label %test
}

define internal spir_func i32 @choose(ptr addrspace(1) %p) {
  %word = load i32, ptr addrspace(1) %p
  %flag = icmp eq i32 %word, 0
  br i1 %flag, label %first, label %second
first:
  ret i32 5
second:
  ret i32 6
}

define internal spir_func void @spin(ptr addrspace(1) %p) {
  br label %forever
forever:
  store volatile i32 1, ptr addrspace(1) %p
  br label %forever
}

define internal spir_func i32 @both(ptr addrspace(1) %p) {
  call spir_func void @drain(ptr addrspace(1) %p)
  %choice = call spir_func i32 @choose(ptr addrspace(1) %p)
  ret i32 %choice
}

define spir_kernel void @test(ptr addrspace(1) %p) {
  %choice = call spir_func i32 @both(ptr addrspace(1) %p)
  store i32 %choice, ptr addrspace(1) %p
  call spir_func void @spin(ptr addrspace(1) %p)
  store i32 9, ptr addrspace(1) %p
  ret void
}
