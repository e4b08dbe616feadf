; Squares each number in place.
target triple = "spir64"

define spir_kernel void @square(ptr addrspace(1) %numbers) {
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  %address = getelementptr inbounds i32, ptr addrspace(1) %numbers, i64 %i
  %x = load i32, ptr addrspace(1) %address
  %square = mul i32 %x, %x
  store i32 %square, ptr addrspace(1) %address
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
