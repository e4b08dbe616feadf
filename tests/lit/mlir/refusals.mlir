// Each function gets its own error, at the op that cannot be compiled.
// RUN: not spirula check %s --target vulkan 2>&1 | FileCheck %s

gpu.module @kernels {
  gpu.func @unknown_op() kernel {
    // CHECK: refusals.mlir:[[@LINE+2]]:5: error: 'toy.print' is not supported in a kernel
    // CHECK-NEXT: "toy.print"
    "toy.print"() : () -> ()
    gpu.return
  }
  gpu.func @clusters() kernel {
    // CHECK: :[[@LINE+1]]:11: error: 'gpu.cluster_id' is not supported in a kernel: SPIR-V has no clusters
    %id = gpu.cluster_id x
    gpu.return
  }
  // CHECK: :[[@LINE+1]]:24: error: SPIR-V has no 'f80'
  gpu.func @wide_float(%x: f80) kernel {
    gpu.return
  }
  gpu.func @open_size(%n: index) kernel {
    // CHECK: :[[@LINE+1]]:10: error: a kernel cannot allocate 'memref<?xf32>' with a size known only at run time
    %m = memref.alloca(%n) : memref<?xf32>
    gpu.return
  }
  gpu.func @small_float(%x: f8E5M2, %m: memref<f8E5M2>) kernel {
    // CHECK: :[[@LINE+1]]:10: error: 'memref.atomic_rmw' cannot compute with f8E5M2
    %y = memref.atomic_rmw addf %x, %m[] : (f8E5M2, memref<f8E5M2>) -> f8E5M2
    gpu.return
  }
  gpu.func @allocation_outlives_iteration(%n: index) kernel {
    %c1 = arith.constant 1 : index
    %first = memref.alloc() : memref<f32>
    // CHECK: :[[@LINE+1]]:10: error: memory allocated in a loop cannot live on into the next iteration
    %r = scf.for %i = %c1 to %n step %c1 iter_args(%old = %first) -> memref<f32> {
      %new = memref.alloc() : memref<f32>
      scf.yield %new : memref<f32>
    }
    gpu.return
  }
  memref.global "private" constant @one : memref<f32> = dense<1.0>
  gpu.func @writes_constant(%x: f32) kernel {
    %m = memref.get_global @one : memref<f32>
    // CHECK: :[[@LINE+1]]:5: error: this writes to a memref that is constant
    memref.store %x, %m[] : memref<f32>
    gpu.return
  }
  gpu.func @wrong_format(%x: f32) kernel {
    // CHECK: :[[@LINE+1]]:5: error: '%d' cannot print a value of type f32
    gpu.printf "%d", %x : f32
    gpu.return
  }
  gpu.func @generated() kernel {
    // CHECK: model.py:12:3: error: 'vector.vscale' is not supported
    %n = vector.vscale loc("layer"("model.py":12:3))
    gpu.return
  }
}
