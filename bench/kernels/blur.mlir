// The sum of each 5 x 5 window.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @blur(%in: memref<260x260xf32>, %out: memref<256x256xf32>)
        kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %width = arith.constant 5 : index
      %size = arith.constant 256 : index
      %zero = arith.constant 0.0 : f32
      %i = gpu.global_id x
      %row = arith.divui %i, %size : index
      %column = arith.remui %i, %size : index
      %sum = scf.for %dy = %c0 to %width step %c1 iter_args(%outer = %zero) -> f32 {
        %y = arith.addi %row, %dy : index
        %line = scf.for %dx = %c0 to %width step %c1 iter_args(%inner = %outer) -> f32 {
          %x = arith.addi %column, %dx : index
          %pixel = memref.load %in[%y, %x] : memref<260x260xf32>
          %next = arith.addf %inner, %pixel : f32
          scf.yield %next : f32
        }
        scf.yield %line : f32
      }
      memref.store %sum, %out[%row, %column] : memref<256x256xf32>
      gpu.return
    }
  }
}
