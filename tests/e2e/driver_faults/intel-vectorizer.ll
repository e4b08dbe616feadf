; At -O0, Intel's runtime crashes in its vectoriser.
target triple = "spir64"
declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func void @_Z7barrierj(i32)
@shared = internal addrspace(3) global [8 x i32] undef

define internal spir_func {i32, i32} @exchange(i32 %x) noinline {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(3) @shared, i64 %id
  store i32 1, ptr addrspace(3) %own
  call spir_func void @_Z7barrierj(i32 1)
  %one = load i32, ptr addrspace(3) @shared
  call spir_func void @_Z7barrierj(i32 1)
  %half = insertvalue {i32, i32} poison, i32 %one, 0
  %pair = insertvalue {i32, i32} %half, i32 %x, 1
  ret {i32, i32} %pair
}

define internal spir_func void @bump(ptr addrspace(1) %own) noinline {
  %x = load i32, ptr addrspace(1) %own
  %first = call spir_func {i32, i32} @exchange(i32 %x)
  %one = extractvalue {i32, i32} %first, 0
  %y = extractvalue {i32, i32} %first, 1
  %second = call spir_func {i32, i32} @exchange(i32 %y)
  %z = extractvalue {i32, i32} %second, 1
  %sum = add i32 %z, %one
  store i32 %sum, ptr addrspace(1) %own
  ret void
}

define spir_kernel void @test(ptr addrspace(1) %p) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %p, i64 %id
  %group = udiv i64 %id, 8
  switch i64 %group, label %done [i64 0, label %work]
work:
  call spir_func void @bump(ptr addrspace(1) %own)
  br label %done
done:
  ret void
}
