// max(tanh(x), x / (1 + exp(x))).
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @activation(%x: memref<262144xf32>)
        kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %one = arith.constant 1.0 : f32
      %i = gpu.global_id x
      %a = memref.load %x[%i] : memref<262144xf32>
      %tanh = math.tanh %a : f32
      %exp = math.exp %a : f32
      %divisor = arith.addf %exp, %one : f32
      %ratio = arith.divf %a, %divisor : f32
      %larger = arith.maximumf %tanh, %ratio : f32
      memref.store %larger, %x[%i] : memref<262144xf32>
      gpu.return
    }
  }
}
