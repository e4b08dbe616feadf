// y = 1.5 x + y.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @saxpy(%x: memref<2097152xf32>, %y: memref<2097152xf32>)
        kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %scale = arith.constant 1.5 : f32
      %i = gpu.global_id x
      %a = memref.load %x[%i] : memref<2097152xf32>
      %b = memref.load %y[%i] : memref<2097152xf32>
      %scaled = arith.mulf %a, %scale : f32
      %sum = arith.addf %scaled, %b : f32
      memref.store %sum, %y[%i] : memref<2097152xf32>
      gpu.return
    }
  }
}
