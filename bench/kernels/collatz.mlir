// Steps of the Collatz sequence, 200 at most: a loop and a branch that both diverge.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @collatz(%values: memref<16384xi32>)
        kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %three = arith.constant 3 : i32
      %limit = arith.constant 200 : i32
      %i = gpu.global_id x
      %start = memref.load %values[%i] : memref<16384xi32>
      %last, %steps = scf.while (%n = %start, %count = %zero) : (i32, i32) -> (i32, i32) {
        %above = arith.cmpi ugt, %n, %one : i32
        %early = arith.cmpi ult, %count, %limit : i32
        %more = arith.andi %above, %early : i1
        scf.condition(%more) %n, %count : i32, i32
      } do {
      ^body(%n: i32, %count: i32):
        %bit = arith.andi %n, %one : i32
        %even = arith.cmpi eq, %bit, %zero : i32
        %next = scf.if %even -> i32 {
          %half = arith.shrui %n, %one : i32
          scf.yield %half : i32
        } else {
          %triple = arith.muli %n, %three : i32
          %more = arith.addi %triple, %one : i32
          scf.yield %more : i32
        }
        %counted = arith.addi %count, %one : i32
        scf.yield %next, %counted : i32, i32
      }
      memref.store %steps, %values[%i] : memref<16384xi32>
      gpu.return
    }
  }
}
