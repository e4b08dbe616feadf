// What no driver here can run: each instruction is checked on the way in, and each call on the way
// back. Handles that are lifted as pointers compile to the same instructions again.
// REQUIRES: new-validator
// RUN: spirula compile %s -cl-std=CL2.0 --target opencl -o %t.spv
// RUN: spirv-val %t.spv && spirv-dis %t.spv | FileCheck %s
// RUN: spirula lift %t.spv --to llvm | opt -passes=verify -S | FileCheck %s --check-prefix=BACK
// RUN: %llvm-spirv -r --spirv-target-env=CL2.0 %t.spv -o %t.bc
// RUN: spirula compile %t.bc --target opencl -o %t.again.spv
// RUN: spirv-val %t.again.spv && spirv-dis %t.again.spv | FileCheck %s
// RUN: spirula lift %t.spv --to llvm --builtins spv-ir -o %t.ll
// RUN: spirula compile %t.ll --target opencl -o %t.again.spv
// RUN: spirv-val %t.again.spv && spirv-dis %t.again.spv | FileCheck %s

// CHECK: [[SAMPLER:%.*]] = OpConstantSampler {{.*}} Repeat 1 Linear
constant sampler_t kSampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;

// CHECK: OpSampledImage {{.*}} [[SAMPLER]]
// CHECK: OpImageSampleExplicitLod %v4uint {{.*}} Lod|ZeroExtend %float_0
// CHECK: OpImageWrite {{.*}} ZeroExtend
// CHECK: OpImageQuerySizeLod %v3uint
// CHECK: OpImageQueryOrder
// CHECK: OpIAdd %uint {{.*}} %uint_4272
// CHECK: OpImageRead %float
// BACK-LABEL: define {{.*}} @images(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)
// BACK: @__translate_sampler_initializer(i32 39)
// BACK: @_Z12read_imageui14ocl_image2d_ro11ocl_samplerDv2_f(
// BACK: @_Z13write_imageui20ocl_image2d_array_woDv4_iDv4_j(
// BACK: @_Z20get_image_array_size20ocl_image2d_array_wo(
// BACK: @_Z11read_imagef20ocl_image2d_depth_roDv2_i(
kernel void images(read_only image2d_t in, write_only image2d_array_t out,
                   read_only image2d_depth_t depths, global float* result) {
  write_imageui(out, (int4)1, read_imageui(in, kSampler, (float2)result[0]));
  result[1] = get_image_array_size(out);
  result[2] = get_image_channel_order(in);
  result[3] = read_imagef(depths, (int2)2);
}

// CHECK: OpReadPipe %uint {{.*}} %uint_4 %uint_4
// CHECK: [[RESERVED:%.*]] = OpGroupReserveWritePipePackets {{.*}} %uint_2
// CHECK: OpIsValidReserveId %bool [[RESERVED]]
// CHECK: OpReservedWritePipe %uint {{.*}} [[RESERVED]]
// CHECK: OpGroupCommitWritePipe %uint_2
// CHECK: OpGetNumPipePackets
// BACK-LABEL: define {{.*}} @pipes(target("spirv.Pipe", 0)
// BACK: @__read_pipe_2(
// BACK: @__work_group_reserve_write_pipe(
// BACK: @__write_pipe_4(
// BACK: @__get_pipe_num_packets_wo(
kernel void pipes(read_only pipe int in, write_only pipe int out, global int* result) {
  read_pipe(in, result);
  reserve_id_t reserved = work_group_reserve_write_pipe(out, 5);
  result[2] = is_valid_reserve_id(reserved);
  write_pipe(out, reserved, 0, result);
  work_group_commit_write_pipe(out, reserved);
  result[1] = get_pipe_num_packets(out);
}

// CHECK: OpControlBarrier %uint_2 %uint_2 %uint_272
// CHECK: OpControlBarrier %uint_3 %uint_1 %uint_2576
// CHECK: OpMemoryBarrier %uint_2 %uint_514
// CHECK: OpGenericCastToPtrExplicit {{.*}} Workgroup
// CHECK: OpExtInst %uint {{.*}} printf {{%[^ ]*}} %uint_5
// BACK-LABEL: define {{.*}} @fences(
// BACK: @_Z18work_group_barrierj12memory_scope(i32 1, i32 1)
// BACK: @_Z17sub_group_barrierj12memory_scope(i32 6, i32 2)
// BACK: @_Z22atomic_work_item_fencej12memory_order12memory_scope(i32 2, i32 2, i32 1)
// BACK: @__to_local(
// BACK: call spir_func i32 (ptr addrspace(2), ...) @printf({{.*}}, i32 5)
kernel void fences(global ulong* address) {
  barrier(CLK_LOCAL_MEM_FENCE);
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE, memory_scope_device);
  read_mem_fence(CLK_GLOBAL_MEM_FENCE);
  *address = (ulong)to_local((generic int*)*address);
  printf("%d", 5);
}

// CHECK: OpGetDefaultQueue
// CHECK: OpBuildNDRange {{[^ ]*}} %ulong_64 %ulong_8 %ulong_0
// CHECK: OpEnqueueKernel %uint
// CHECK: OpReleaseEvent
// CHECK: OpGetKernelWorkGroupSize
// BACK-LABEL: define {{.*}} @enqueues(
// BACK: @_Z10ndrange_1Dmmm(ptr sret({{.*}}, i64 0, i64 64, i64 8)
// BACK: @__enqueue_kernel_events_varargs(
// BACK: @_Z13release_event12ocl_clkevent(
// BACK: @__get_kernel_work_group_size_impl(
kernel void enqueues(global int* result) {
  clk_event_t done;
  queue_t queue = get_default_queue();
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(64, 8), 0, 0, &done,
                 ^(local void* scratch) { result[0] = *(local int*)scratch; }, 16u);
  release_event(done);
  result[1] = get_kernel_work_group_size(^{ result[2] = 1; });
}
