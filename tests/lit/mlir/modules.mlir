// Host code is ignored, even in dialects that spirula lacks. Each gpu.module has its own target.
// RUN: spirula compile %s --module shader -O0 -o %t.shader.spv
// RUN: spirv-val --target-env vulkan1.1 %t.shader.spv
// RUN: spirv-dis %t.shader.spv | FileCheck %s --check-prefix=SHADER
// RUN: spirula compile %s --module kernel -o %t.kernel.spv
// RUN: spirv-val %t.kernel.spv
// RUN: spirv-dis %t.kernel.spv | FileCheck %s --check-prefix=KERNEL
// RUN: spirula compile %s --module library --target opencl -o %t.library.spv
// RUN: spirv-val %t.library.spv
// RUN: spirv-dis %t.library.spv | FileCheck %s --check-prefix=LIBRARY
// RUN: not spirula check %s --module absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: there is no module named 'absent'

#capabilities = #spirv.vce<v1.3, [Shader], []>
!buffer = memref<8xi8, #spirv.storage_class<StorageBuffer>>

module attributes {gpu.container_module} {
  llvm.mlir.global internal constant @text("}") : !llvm.array<1 x i8>

  func.func @main(%t: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%t : tensor<8xf32>) outs(%t : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }

  // SHADER-NOT: OpCapability Int8
  // SHADER: OpEntryPoint GLCompute %first "first"
  // SHADER: OpEntryPoint GLCompute %second "second"
  // SHADER-DAG: OpExecutionMode %first LocalSize 4 2 1
  // SHADER-DAG: OpName %arg0 "bytes"
  // SHADER-DAG: OpDecorate %arg0 DescriptorSet 1
  // SHADER-DAG: OpDecorate %arg0 Binding 7
  // SHADER-DAG: OpName %square "square"
  gpu.module @shader attributes {
      spirv.target_env = #spirv.target_env<#capabilities, #spirv.resource_limits<>>} {
    gpu.func @first(%bytes: !buffer {spirv.interface_var_abi = #spirv.interface_var_abi<(1, 7)>},
                    %words: memref<8xi32>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 2, 1]>} {
      %i = gpu.thread_id x
      %loaded = memref.load %words[%i] : memref<8xi32>
      %square = arith.muli %loaded, %loaded : i32
      %byte = arith.trunci %square : i32 to i8
      memref.store %byte, %bytes[%i] : !buffer
      gpu.return
    }
    gpu.func @second() kernel {
      gpu.return
    }
  }

  // KERNEL: OpMemoryModel Physical64 OpenCL
  // KERNEL: OpEntryPoint Kernel %{{.*}} "only"
  gpu.module @kernel [#nvvm.target<chip = "sm_80">,
                      #spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses, Int64], []>,
                                        #spirv.resource_limits<>>] {
    gpu.func @only(%x: memref<f32>, %value: f32) kernel {
      memref.store %value, %x[] : memref<f32>
      gpu.return
    }
  }

  // LIBRARY-DAG: LinkageAttributes "twice" Export
  // LIBRARY-DAG: LinkageAttributes "once" Import
  gpu.module @library {
    func.func private @once(f32) -> f32
    func.func @twice(%x: f32) -> f32 {
      %y = call @once(%x) : (f32) -> f32
      %z = call @once(%y) : (f32) -> f32
      return %z : f32
    }
  }
}
