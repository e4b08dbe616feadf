// c = a b, one element for each invocation.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @matmul(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>)
        kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %size = arith.constant 128 : index
      %zero = arith.constant 0.0 : f32
      %i = gpu.global_id x
      %row = arith.divui %i, %size : index
      %column = arith.remui %i, %size : index
      %sum = scf.for %k = %c0 to %size step %c1 iter_args(%partial = %zero) -> f32 {
        %left = memref.load %a[%row, %k] : memref<128x128xf32>
        %right = memref.load %b[%k, %column] : memref<128x128xf32>
        %product = arith.mulf %left, %right : f32
        %next = arith.addf %partial, %product : f32
        scf.yield %next : f32
      }
      memref.store %sum, %c[%row, %column] : memref<128x128xf32>
      gpu.return
    }
  }
}
