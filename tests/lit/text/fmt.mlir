// RUN: split-file --leading-lines %s %t
// RUN: spirula fmt %t/module.mlir -o %t/new.mlir
// RUN: FileCheck --match-full-lines %s < %t/new.mlir
// RUN: mlir-opt %t/new.mlir -o /dev/null
// RUN: spirula fmt %t/new.mlir | diff - %t/new.mlir

// Old text compiles to what its upgrade does.
// RUN: spirula compile %t/module.mlir -o %t/old.spv
// RUN: spirula compile %t/new.mlir -o %t/new.spv
// RUN: cmp %t/old.spv %t/new.spv && spirv-val %t/old.spv

// RUN: spirula fmt %t/bare.mlir | tee %t/bare-new.mlir | FileCheck --check-prefix=BARE %s
// RUN: mlir-opt %t/bare-new.mlir -o /dev/null
// RUN: spirula compile %t/bare.mlir -o %t/bare.spv && spirv-val %t/bare.spv

// CHECK: !buffer = !spirv.ptr<!spirv.struct<(!spirv.array<4 x ui32, stride=4> [0])>, StorageBuffer>
// CHECK-NEXT: spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
// CHECK-NEXT: spirv.GlobalVariable @data bind(0, 1) : !buffer // The one buffer.
// CHECK-NEXT: spirv.func @extern(i32) "None" attributes {linkage_attributes = {{.*}}"extern", linkage_type = <Import>>}
// CHECK-NEXT: spirv.func @sum(%x: f32) -> vector<2xf32> "None" {
// CHECK-NEXT: // Comments stay.
// CHECK-NEXT: %zero = spirv.Constant 0 : i32
// CHECK-NEXT: %0 = spirv.mlir.addressof @data : !buffer
// CHECK-NEXT: %1 = spirv.AccessChain %0[%zero, %zero] : !buffer, i32, i32 -> !spirv.ptr<ui32, StorageBuffer>
// CHECK-NEXT: %2 = spirv.AtomicIIncrement <Device> <Acquire|UniformMemory> %1 : !spirv.ptr<ui32, StorageBuffer>
// CHECK-NEXT: %3 = spirv.GL.Exp %x : f32
// CHECK-NEXT: %4 = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %3 : f32 -> f32
// CHECK-NEXT: %5 = spirv.CompositeConstruct %3, %4 : (f32, f32) -> vector<2xf32>
// CHECK-NEXT: spirv.ReturnValue %5 : vector<2xf32>
// CHECK-NEXT: }
// CHECK-NEXT: spirv.func @main() "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {
// CHECK-NEXT: spirv.Return
// CHECK-NEXT: }
// CHECK-NEXT: }

// BARE: func.func private @image(!spirv.image<f32, Dim1D, NoDepth,
// BARE: func.func private @nested(!spirv.struct<(f32, !spirv.struct<()>)>, !spirv.struct<(i32 [NonWritable])>)

//--- module.mlir
!buffer = !spv.ptr<!spv.struct<!spv.array<4 x ui32 [4]> [0]>, StorageBuffer>
spv.module "Logical" "GLSL450" {
  spv.globalVariable @data bind(0, 1) : !buffer  // The one buffer.
  func @extern(i32)
  func @sum(%x: f32) -> vector<2xf32> {
    // Comments stay.
    %zero = spv.constant 0 : i32
    %0 = spv._address_of @data : !buffer
    %1 = spv.AccessChain %0[%zero, %zero] : !buffer
    %2 = spv.AtomicIIncrement "Device" "Acquire|UniformMemory" %1 : !spv.ptr<ui32, StorageBuffer>
    %3 = spv.GLSL.Exp %x : f32
    %4 = spv.GroupNonUniformFAdd "Subgroup" "Reduce" %3 : f32
    %5 = spv.CompositeConstruct %3, %4 : vector<2xf32>
    spv.ReturnValue %5 : vector<2xf32>
  }
  func @main() attributes {spv.entry_point_abi = {local_size = dense<[8, 1, 1]> : vector<3xi32>}} {
    spv.Return
  }
} attributes {capabilities = ["Shader", "Linkage"], major_version = 1 : i32, minor_version = 3 : i32}

//--- bare.mlir
func @image(!spv.image<f32, 1D, NoDepth, NonArrayed, SingleSampled, SamplerUnknown, Unknown>) -> ()
func @nested(!spv.struct<f32, !spv.struct<>>, !spv.struct<i32 [NonWritable]>)
