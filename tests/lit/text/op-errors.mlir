// RUN: split-file %s %t
// RUN: not spirula compile %t/logic.mlir -o %t/out.spv 2> %t/log
// RUN: not spirula compile %t/alignment.mlir -o %t/out.spv 2>> %t/log
// RUN: not spirula compile %t/mismatch.mlir -o %t/out.spv 2>> %t/log
// RUN: not spirula compile %t/escape.mlir -o %t/out.spv 2>> %t/log
// RUN: not spirula compile %t/break.mlir -o %t/out.spv 2>> %t/log
// RUN: not spirula compile %t/unknown.mlir -o %t/out.spv 2>> %t/log
// RUN: not spirula compile %t/key.mlir -o %t/out.spv 2>> %t/log
// RUN: not spirula compile %t/symbol.mlir -o %t/out.spv 2>> %t/log
// RUN: FileCheck %s < %t/log

// CHECK: logic.mlir:2:8: error: 'spirv.LogicalAnd' takes i1 or a vector of i1, not vector<2xi32>
// CHECK: alignment.mlir:2:8: error: the memory access "Aligned" and an alignment go together
// CHECK: mismatch.mlir:2:19: error: %a has type si32, but is used here as i32
// CHECK: escape.mlir:8:21: error: %one is not defined here; a region's values leave it only
// CHECK: break.mlir:3:31: error: ^out is not a block of this region
// CHECK: unknown.mlir:2:8: error: the dialect has no op 'spirv.DPdx'; write the generic op "spirv.OpDPdx"
// CHECK: key.mlir:2:42: error: 'spirv.OpDPdx' has no operand named 'relaxed_precision'
// CHECK: symbol.mlir:2:22: error: the symbol @g is not defined in this module

//--- logic.mlir
spirv.func @f(%a: vector<2xi32>) "None" {
  %0 = spirv.LogicalAnd %a, %a : vector<2xi32>
//--- alignment.mlir
spirv.func @f(%p: !spirv.ptr<f32, Function>) "None" {
  %0 = spirv.Load "Function" %p ["Aligned"] : f32
//--- mismatch.mlir
spirv.func @f(%a: si32) "None" {
  %0 = spirv.IAdd %a, %a : i32
//--- escape.mlir
spirv.func @f(%c: i1) -> i32 "None" {
  spirv.mlir.selection {
    %one = spirv.Constant 1 : i32
    spirv.BranchConditional %c, ^end, ^end
  ^end:
    spirv.mlir.merge
  }
  spirv.ReturnValue %one : i32
}
//--- break.mlir
spirv.func @f(%c: i1) "None" {
  spirv.mlir.selection {
  spirv.BranchConditional %c, ^out, ^end
  ^end:
    spirv.mlir.merge
  }
//--- unknown.mlir
spirv.func @f(%a: f32) "None" {
  %0 = spirv.DPdx %a : f32
//--- key.mlir
spirv.func @f(%a: f32) "None" {
  %0 = "spirv.OpDPdx"(%a) {flag.of.mine, relaxed_precision} : (f32) -> f32
//--- symbol.mlir
spirv.func @f() "None" {
  spirv.FunctionCall @g() : () -> ()
  spirv.Return
}
