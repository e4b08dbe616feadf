target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

; Function Attrs: convergent nounwind
define spir_kernel void @mixed(ptr addrspace(3) align 4 captures(none) %scratch, i32 %factor, ptr addrspace(1) readonly align 4 captures(none) %x, ptr addrspace(1) readonly align 4 captures(none) %unused, i32 %bias, ptr addrspace(1) align 4 captures(none) %y) #0 !kernel_arg_addr_space !4 !kernel_arg_access_qual !5 !kernel_arg_type !6 !kernel_arg_base_type !6 !kernel_arg_type_qual !7 !kernel_arg_name !8 {
  %1 = call spir_func i64 @_Z13get_global_idj(i32 0) #1
  %2 = call spir_func i64 @_Z13get_global_idj(i32 1) #1
  %3 = call spir_func i64 @_Z13get_global_idj(i32 2) #1
  %4 = insertelement <3 x i64> poison, i64 %1, i32 0
  %5 = insertelement <3 x i64> %4, i64 %2, i32 1
  %6 = insertelement <3 x i64> %5, i64 %3, i32 2
  %7 = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %1
  %8 = load i32, ptr addrspace(1) %7, align 4
  %9 = call spir_func i64 @_Z12get_local_idj(i32 0) #1
  %10 = call spir_func i64 @_Z12get_local_idj(i32 1) #1
  %11 = call spir_func i64 @_Z12get_local_idj(i32 2) #1
  %12 = insertelement <3 x i64> poison, i64 %9, i32 0
  %13 = insertelement <3 x i64> %12, i64 %10, i32 1
  %14 = insertelement <3 x i64> %13, i64 %11, i32 2
  %15 = getelementptr inbounds i32, ptr addrspace(3) %scratch, i64 %9
  store i32 %8, ptr addrspace(3) %15, align 4
  call spir_func void @_Z18work_group_barrierj12memory_scope(i32 1, i32 1) #0
  %16 = call spir_func i64 @_Z14get_local_sizej(i32 0) #1
  %17 = call spir_func i64 @_Z14get_local_sizej(i32 1) #1
  %18 = call spir_func i64 @_Z14get_local_sizej(i32 2) #1
  %19 = insertelement <3 x i64> poison, i64 %16, i32 0
  %20 = insertelement <3 x i64> %19, i64 %17, i32 1
  %21 = insertelement <3 x i64> %20, i64 %18, i32 2
  %22 = xor i64 %9, -1
  %23 = getelementptr i32, ptr addrspace(3) %scratch, i64 %16
  %24 = getelementptr i32, ptr addrspace(3) %23, i64 %22
  %25 = load i32, ptr addrspace(3) %24, align 4
  %26 = mul i32 %25, %factor
  %27 = add i32 %26, %bias
  %28 = getelementptr inbounds i32, ptr addrspace(1) %y, i64 %1
  store i32 %27, ptr addrspace(1) %28, align 4
  ret void
}

; Function Attrs: convergent nounwind
define spir_kernel void @second(ptr addrspace(1) readonly align 4 captures(none) %unused, ptr addrspace(1) align 4 captures(none) %y) #0 !kernel_arg_addr_space !9 !kernel_arg_access_qual !10 !kernel_arg_type !11 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 !kernel_arg_name !13 {
  %1 = call spir_func i64 @_Z13get_global_idj(i32 0) #1
  %2 = call spir_func i64 @_Z13get_global_idj(i32 1) #1
  %3 = call spir_func i64 @_Z13get_global_idj(i32 2) #1
  %4 = insertelement <3 x i64> poison, i64 %1, i32 0
  %5 = insertelement <3 x i64> %4, i64 %2, i32 1
  %6 = insertelement <3 x i64> %5, i64 %3, i32 2
  %7 = getelementptr inbounds i32, ptr addrspace(1) %y, i64 %1
  store i32 7, ptr addrspace(1) %7, align 4
  ret void
}

; Function Attrs: nounwind willreturn memory(none)
declare spir_func i64 @_Z13get_global_idj(i32) #1

; Function Attrs: nounwind willreturn memory(none)
declare spir_func i64 @_Z12get_local_idj(i32) #1

; Function Attrs: convergent nounwind
declare spir_func void @_Z18work_group_barrierj12memory_scope(i32, i32) #0

; Function Attrs: nounwind willreturn memory(none)
declare spir_func i64 @_Z14get_local_sizej(i32) #1

attributes #0 = { convergent nounwind }
attributes #1 = { nounwind willreturn memory(none) }

!spirv.MemoryModel = !{!0}
!spirv.Source = !{!1}
!opencl.ocl.version = !{!2}
!opencl.spir.version = !{!3}
!opencl.enable.FP_CONTRACT = !{}

!0 = !{i32 2, i32 2}
!1 = !{i32 3, i32 300000}
!2 = !{i32 3, i32 0}
!3 = !{i32 2, i32 0}
!4 = !{i32 3, i32 0, i32 1, i32 1, i32 0, i32 1}
!5 = !{!"none", !"none", !"none", !"none", !"none", !"none"}
!6 = !{!"int*", !"int", !"int*", !"int*", !"int", !"int*"}
!7 = !{!"", !"", !"", !"", !"", !""}
!8 = !{!"scratch", !"factor", !"x", !"unused", !"bias", !"y"}
!9 = !{i32 1, i32 1}
!10 = !{!"none", !"none"}
!11 = !{!"int*", !"int*"}
!12 = !{!"", !""}
!13 = !{!"unused", !"y"}
