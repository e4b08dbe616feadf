// Host code with a kernel, for mlir-opt with the plugin and then mlir-runner with the runtime
// library; docs/mlir-programs.md has the commands. It prints eight times 3.3.
func.func @main() {
  %x = memref.alloc() : memref<8xf32>
  %y = memref.alloc() : memref<8xf32>
  %sum = memref.alloc() : memref<8xf32>
  %any_x = memref.cast %x : memref<8xf32> to memref<?xf32>
  %any_y = memref.cast %y : memref<8xf32> to memref<?xf32>
  %first = arith.constant 1.1 : f32
  %second = arith.constant 2.2 : f32
  call @fillResource1DFloat(%any_x, %first) : (memref<?xf32>, f32) -> ()
  call @fillResource1DFloat(%any_y, %second) : (memref<?xf32>, f32) -> ()

  %one = arith.constant 1 : index
  %eight = arith.constant 8 : index
  gpu.launch blocks(%i, %j, %k) in (%gx = %eight, %gy = %one, %gz = %one)
             threads(%u, %v, %w) in (%bx = %one, %by = %one, %bz = %one) {
    %a = memref.load %x[%i] : memref<8xf32>
    %b = memref.load %y[%i] : memref<8xf32>
    %c = arith.addf %a, %b : f32
    memref.store %c, %sum[%i] : memref<8xf32>
    gpu.terminator
  }

  %any_sum = memref.cast %sum : memref<8xf32> to memref<*xf32>
  call @printMemrefF32(%any_sum) : (memref<*xf32>) -> ()
  return
}

func.func private @fillResource1DFloat(memref<?xf32>, f32) attributes {llvm.emit_c_interface}
func.func private @printMemrefF32(memref<*xf32>)
