"""Atomics and barriers have the scopes and orderings of OpenCL's environment specification."""

import re

import numpy as np
from harness import compile_text, refusal

DEVICE, WORKGROUP, INVOCATION = 1, 2, 4
ORDERS, SEQUENTIALLY_CONSISTENT = 0x1E, 0x10

SOURCE = """target triple = "spir64"
define spir_kernel void @k(ptr addrspace(1) %x) {
  %a = atomicrmw add ptr addrspace(1) %x, i32 1 seq_cst
  %b = atomicrmw add ptr addrspace(1) %x, i32 2 syncscope("singlethread") monotonic
  fence syncscope("workgroup") acquire
  %flag = getelementptr i32, ptr addrspace(1) %x, i64 1
  %c = cmpxchg ptr addrspace(1) %flag, i32 0, i32 5 syncscope("workgroup") acq_rel acquire
  %byte = getelementptr i8, ptr addrspace(1) %x, i64 8
  %d = atomicrmw add ptr addrspace(1) %byte, i8 1 release
  ret void
}"""


def operands(module, pattern):
    """The constant operands of each instruction that matches."""
    lines = [line for line in module.disassemble().splitlines() if re.search(pattern, line)]
    assert lines
    return [[int(number) for number in re.findall(r"%uint_(\d+)\b", line)] for line in lines]


def check_run(module):
    assert module.run(np.zeros(3, np.int32), local=4)[0].tolist() == [12, 5, 4]


def test_opencl_1_2_has_relaxed_atomics_between_fences():
    module = compile_text(SOURCE, "opencl1.2", suffix=".ll")
    for scope, semantics, *_ in operands(module, "OpAtomic"):
        assert (scope, semantics & ORDERS) == (DEVICE, 0)
    assert all(each[2] == 0 for each in operands(module, "OpAtomicCompareExchange"))
    for scope, semantics in operands(module, "OpMemoryBarrier"):
        assert (scope, semantics & ORDERS) == (WORKGROUP, SEQUENTIALLY_CONSISTENT)
    check_run(module)


def test_opencl_1_2_has_one_kind_of_barrier():
    source = """gpu.module @m {
      gpu.func @k(%x: memref<4xi32>) kernel {
        %i = gpu.thread_id x
        %v = memref.load %x[%i] : memref<4xi32>
        gpu.barrier
        %sum = gpu.all_reduce add %v uniform {} : (i32) -> i32
        memref.store %sum, %x[%i] : memref<4xi32>
        gpu.return
      }
    }"""
    module = compile_text(source, "opencl1.2")
    for execution, scope, semantics in operands(module, "OpControlBarrier"):
        assert (execution, scope) == (WORKGROUP, WORKGROUP)
        assert semantics & ORDERS == SEQUENTIALLY_CONSISTENT
    assert module.run(np.arange(4, dtype=np.int32), local=4)[0].tolist() == [6] * 4


def test_opencl_1_2_has_no_subgroup_barrier():
    source = """target triple = "spir64"
    declare spir_func void @_Z17sub_group_barrierj(i32)
    define spir_kernel void @k() {
      call spir_func void @_Z17sub_group_barrierj(i32 1)
      ret void
    }"""
    assert "has no subgroup barriers" in refusal(source, "opencl1.2", suffix=".ll")


def test_no_atomic_has_the_scope_of_an_invocation():
    module = compile_text(SOURCE, "opencl", suffix=".ll")
    assert INVOCATION not in [scope for scope, *_ in operands(module, "OpAtomic")]
    check_run(module)
