// A 16-point Stockham FFT. Each of the four stages reads one row of `stages` and writes the other,
// one butterfly for each of eight work items, and the result comes out in natural order.
!stages = memref<2x16xcomplex<f32>, #gpu.address_space<workgroup>>

gpu.module @example {
  gpu.func @fft(%signal: memref<16xcomplex<f32>>, %spectrum: memref<16xcomplex<f32>>)
      workgroup(%stages: !stages) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %zero = arith.constant 0.0 : f32
    %eighth_of_pi = arith.constant -0.392699082 : f32
    %low = gpu.thread_id x
    %high = arith.addi %low, %c8 : index

    scf.for %i = %low to %c16 step %c8 {
      %x = memref.load %signal[%i] : memref<16xcomplex<f32>>
      memref.store %x, %stages[%c0, %i] : !stages
    }
    gpu.barrier

    scf.for %stage = %c0 to %c4 step %c1 {
      %from = arith.andi %stage, %c1 : index
      %to = arith.xori %from, %c1 : index
      %span = arith.shli %c1, %stage : index
      %k = arith.remui %low, %span : index

      // The twiddle factor is exp(-i pi k / span).
      %step = arith.shrui %c8, %stage : index
      %eighths = arith.muli %k, %step : index
      %count = arith.index_cast %eighths : index to i32
      %real = arith.sitofp %count : i32 to f32
      %angle = arith.mulf %real, %eighth_of_pi : f32
      %exponent = complex.create %zero, %angle : complex<f32>
      %twiddle = complex.exp %exponent : complex<f32>

      %a = memref.load %stages[%from, %low] : !stages
      %b = memref.load %stages[%from, %high] : !stages
      %turned = complex.mul %b, %twiddle : complex<f32>
      %sum = complex.add %a, %turned : complex<f32>
      %difference = complex.sub %a, %turned : complex<f32>

      %twice = arith.addi %low, %low : index
      %first = arith.subi %twice, %k : index
      %second = arith.addi %first, %span : index
      memref.store %sum, %stages[%to, %first] : !stages
      memref.store %difference, %stages[%to, %second] : !stages
      gpu.barrier
    }

    scf.for %i = %low to %c16 step %c8 {
      %y = memref.load %stages[%c0, %i] : !stages
      memref.store %y, %spectrum[%i] : memref<16xcomplex<f32>>
    }
    gpu.return
  }
}
