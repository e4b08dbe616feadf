// Making types and asking about them. All made here are uniqued, so equal types have equal ids.
#pragma once

#include <optional>
#include <string>

#include "ir/module.h"
#include "support/bits.h"

namespace spirula {

Id voidType(Module& m);
Id boolType(Module& m);
Id intType(Module& m, uint32_t width, bool isSigned = false);  // Front ends never set `isSigned`.
Id floatType(Module& m, uint32_t width);
Id bfloat16Type(Module& m);
Id vectorType(Module& m, Id element, uint32_t length);
Id arrayType(Module& m, Id element, uint64_t length, uint32_t stride = 0);
Id runtimeArrayType(Module& m, Id element, uint32_t stride = 0);
// `offsets` is empty, or has one for each member. `annotations` lists further decorations.
Id structType(Module& m, Ids members, ListRef<uint32_t> offsets = {}, Id annotations = {});
Id packedStructType(Module& m, Ids members);
Id pointerType(Module& m, Id pointee, StorageClass storage);
Id untypedPointerType(Module& m, StorageClass storage);
Id functionType(Module& m, Id result, Ids params);
// `scalar`, or a vector of it if `shape` is a vector.
Id withScalar(Module& m, Id shape, Id scalar);
// The integer type of the module's addresses; 32 bits under logical addressing.
Id sizeType(Module& m);

inline bool isVector(const Module& m, Id type) { return m.opOf(type) == Op::TypeVector; }
inline bool isUntypedPointer(const Module& m, Id type) {
  return m.opOf(type) == Op::TypeUntypedPointerKHR;
}
inline bool isPointer(const Module& m, Id type) {
  return m.opOf(type) == Op::TypePointer || isUntypedPointer(m, type);
}
inline bool isArray(const Module& m, Id type) {
  return m.opOf(type) == Op::TypeArray || m.opOf(type) == Op::TypeRuntimeArray;
}
inline bool isAggregate(const Module& m, Id type) {
  return isArray(m, type) || m.opOf(type) == Op::TypeStruct;
}

// A vector's component type, or else the type itself.
inline Id scalarOf(const Module& m, Id type) { return isVector(m, type) ? m[type].id(0) : type; }
inline uint32_t laneCount(const Module& m, Id type) {
  return isVector(m, type) ? m[type].word(1) : 1;
}
// These hold for vectors of such scalars too.
inline bool isBool(const Module& m, Id type) { return m.opOf(scalarOf(m, type)) == Op::TypeBool; }
inline bool isInt(const Module& m, Id type) { return m.opOf(scalarOf(m, type)) == Op::TypeInt; }
inline bool isFloat(const Module& m, Id type) { return m.opOf(scalarOf(m, type)) == Op::TypeFloat; }
bool isBFloat16(const Module& m, Id type);
// Of a scalar, or of one lane. A bool has 1, a pointer an address's, and other types 0.
inline uint32_t bitWidth(const Module& m, Id type) {
  const Inst* scalar = &m[type];
  if (scalar->op == Op::TypeVector) scalar = &m[scalar->id(0)];
  if (scalar->op == Op::TypeInt || scalar->op == Op::TypeFloat) return scalar->word(0);
  if (scalar->op != Op::TypePointer && scalar->op != Op::TypeUntypedPointerKHR) {
    return scalar->op == Op::TypeBool ? 1 : 0;
  }
  const bool isWide = m.addressingModel == AddressingModel::Physical64 ||
                      scalar->as<StorageClass>(0) == StorageClass::PhysicalStorageBuffer;
  return isWide ? 64 : 32;
}
FloatFormat floatFormatOf(const Module& m, Id type);

inline StorageClass storageOf(const Module& m, Id pointer) {
  return m[pointer].as<StorageClass>(0);
}
// None for an untyped pointer.
inline Id pointeeOf(const Module& m, Id pointer) {
  return m.opOf(pointer) == Op::TypePointer ? m[pointer].id(1) : Id{};
}
// What an OpVariable or an OpUntypedVariableKHR holds, and its initializer if it has one.
Id dataTypeOf(const Module& m, Id variable);
Id initializerOf(const Module& m, Id variable);
inline bool isVariableOp(Op op) { return op == Op::Variable || op == Op::UntypedVariableKHR; }

// How many parts a vector, matrix, array or struct has, unless that is left open.
std::optional<uint64_t> partCount(const Module& m, Id type);
// The type of one part, or none if the type has no parts or the struct no such member.
inline Id partType(const Module& m, Id type, uint64_t index = 0) {
  const Inst& inst = m[type];
  switch (inst.op) {
  case Op::TypeVector:
  case Op::TypeVectorIdEXT:
  case Op::TypeMatrix:
  case Op::TypeArray:
  case Op::TypeRuntimeArray:
  case Op::TypeNodePayloadArrayAMDX:
  case Op::TypeCooperativeMatrixKHR:
  case Op::TypeCooperativeMatrixNV: return inst.id(0);
  case Op::TypeStruct: return index < inst.size ? inst.id(index) : Id{};
  default: return {};
  }
}

// Whether a pointer is the type itself, or anywhere among its parts.
bool holdsPointer(const Module& m, Id type);

// For messages, in the manner of MLIR: "vector<4xf32>".
std::string describeType(const Module& m, Id type);

}  // namespace spirula
