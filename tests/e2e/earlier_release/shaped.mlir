// Extra arguments, and bindings that run against the positions.
gpu.module @m {
  gpu.func @shaped(
      %x: memref<?x?xi32, strided<[?, ?], offset: ?>>
          {spirv.interface_var_abi = #spirv.interface_var_abi<(1, 0)>},
      %y: memref<2xi32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rows = memref.dim %x, %c0 : memref<?x?xi32, strided<[?, ?], offset: ?>>
    %last = arith.subi %rows, %c1 : index
    %v = memref.load %x[%last, %c1] : memref<?x?xi32, strided<[?, ?], offset: ?>>
    memref.store %v, %y[%c0] : memref<2xi32>
    gpu.return
  }
}
