// RUN: split-file %s %t
// RUN: not spirula fmt %t/some-offsets.mlir 2> %t/log
// RUN: not spirula fmt %t/comma.mlir 2>> %t/log
// RUN: not spirula fmt %t/extra.mlir 2>> %t/log
// RUN: not spirula fmt %t/negative.mlir 2>> %t/log
// RUN: not spirula fmt %t/unbalanced.mlir 2>> %t/log
// RUN: not spirula fmt %t/by-value.mlir 2>> %t/log
// RUN: not spirula fmt %t/early-stand-in.mlir 2>> %t/log
// RUN: not spirula fmt %t/vector.mlir 2>> %t/log
// RUN: FileCheck %s < %t/log

// CHECK: some-offsets.mlir:1:30: error: layout specification must be given for all members
// CHECK: comma.mlir:1:29: error: expected ',' or '>', found 'i32'
// CHECK: extra.mlir:1:31: error: expected ',' or ']', found 'NonWritable'
// CHECK: negative.mlir:1:29: error: an offset cannot be negative
// CHECK: unbalanced.mlir:1:27: error: expected ',' or ']', found '>'
// CHECK: by-value.mlir:1:41: error: struct 'a' can contain itself only through a pointer
// CHECK: early-stand-in.mlir:1:9: error: the stand-in 'spirv.event' is used before
// CHECK: vector.mlir:1:16: error: a SPIR-V vector has 2, 3, 4, 8 or 16 components, not 5

//--- some-offsets.mlir
func @f(!spv.struct<f32 [0], i32>)
//--- comma.mlir
func @f(!spv.struct<f32 [0] i32 [4]>)
//--- extra.mlir
func @f(!spirv.struct<(f32 [0 NonWritable])>)
//--- negative.mlir
func @f(!spirv.struct<(f32 [-4])>)
//--- unbalanced.mlir
func @f(!spv.struct<f32 [0>)
//--- by-value.mlir
func @f(!spirv.struct<a, (!spirv.struct<a>)>)
//--- early-stand-in.mlir
func @f(!spirv.struct<spirv.event, ()>)
//--- vector.mlir
func @f(vector<5xf32>)
