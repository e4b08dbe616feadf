#include "from_llvm/types/type_table.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>

#include "ir/annotations.h"
#include "ir/types.h"
#include "opencl/builtins/ir_types.h"
#include "opencl/lower/builtins.h"
#include "support/limits.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

// As clang numbers them for the SPIR triples.
enum class AddressSpace : uint8_t {
  Private,
  Global,
  Constant,
  Local,
  Generic,
  GlobalDevice,
  GlobalHost,
  Input,
  Output,
  Code,
};

Id convertInteger(Module& m, uint64_t width) {
  require(width != 0, "an integer has no bits");
  if (width > kMaxIntegerWidth) refuse("i{} is wider than {} bits", width, kMaxIntegerWidth);
  return width == 1 ? boolType(m) : intType(m, static_cast<uint32_t>(width));
}

}  // namespace

bool isDeviceVariable(const Symbol& symbol) {
  return symbol.kind == Symbol::Kind::Variable && !symbol.isMetadata &&
         !symbol.name.starts_with("llvm.") && !opencl::findBuiltInVariable(symbol.name);
}

void refuseType(const Module& m, Id value, Id expected) {
  damaged(fmt::format("a value of type {} stands where {} is expected",
                      describeType(m, m.typeOf(value)), describeType(m, expected)));
}

TypeTable::TypeTable(Module& m, const Bitcode& bitcode, DataLayout& layout, bool keepNames)
    : m_(m),
      bitcode_(bitcode),
      layout_(layout),
      keepNames_(keepNames),
      defaultSpaceIsGeneric_(std::any_of(bitcode.symbols.begin(), bitcode.symbols.end(),
                                         [](const Symbol& symbol) {
                                           return symbol.addressSpace == 0 &&
                                                  isDeviceVariable(symbol);
                                         })),
      types_(bitcode.types.size()),
      signatures_(bitcode.types.size()) {}

const Signature& TypeTable::convertSignature(uint64_t index) {
  const Record record = bitcode_.functionType(index);

  Signature signature{convertOrVoid(record[1], 0), {}, record[0] != 0};
  for (const uint64_t parameter : record.from(2)) {
    const bool isMetadata = bitcode_.typeRecord(parameter).code == bitc::TYPE_CODE_METADATA;
    signature.parameters.push_back(isMetadata ? Id{} : valueType(parameter));
  }
  return signatures_[index] = std::move(signature);
}

Id TypeTable::pointerType(uint64_t addressSpace) {
  const auto in = [&](StorageClass storage) { return untypedPointerType(m_, storage); };
  switch (static_cast<AddressSpace>(std::min<uint64_t>(addressSpace, UINT8_MAX))) {
  case AddressSpace::Private:
    return in(defaultSpaceIsGeneric_ ? StorageClass::Generic : StorageClass::Function);
  // The device's and the host's memory are parts of global memory. Only built-in variables are
  // inputs, and no pointer to one survives.
  case AddressSpace::Global:
  case AddressSpace::GlobalDevice:
  case AddressSpace::GlobalHost:
  case AddressSpace::Input: return in(StorageClass::CrossWorkgroup);
  case AddressSpace::Constant: return in(StorageClass::UniformConstant);
  case AddressSpace::Local: return in(StorageClass::Workgroup);
  case AddressSpace::Generic: return in(StorageClass::Generic);
  case AddressSpace::Code: return in(StorageClass::CodeSectionINTEL);
  default:
    refuse(
        "address space {} has no meaning in OpenCL; use 0 (private), 1 (global), 2 (constant), "
        "3 (local) or 4 (generic)",
        addressSpace);
  }
}

Id TypeTable::declaredPointee(uint64_t index) {
  const Record record = bitcode_.typeRecord(index);
  if (record.code != bitc::TYPE_CODE_POINTER || !isPointer(m_, valueType(index))) return {};
  if (bitcode_.typeRecord(record[0]).code == bitc::TYPE_CODE_FUNCTION) return {};
  Id pointee = layout_.storageType(valueType(record[0]));
  // As a hint, an array would claim to be all that the pointer reaches.
  while (pointee && isArray(m_, pointee)) pointee = partType(m_, pointee);
  return pointee;
}

Id TypeTable::convertOrVoid(uint64_t index, uint32_t depth) {
  const bool isVoid = bitcode_.typeRecord(index).code == bitc::TYPE_CODE_VOID;
  return isVoid ? voidType(m_) : convert(index, depth);
}

Id TypeTable::convert(uint64_t index, uint32_t depth) {
  require(index < types_.size(), "a type does not exist");
  if (depth > limits::kTypeDepth) refuse("types are nested more than {} deep", limits::kTypeDepth);
  if (!types_[index]) types_[index] = convertRecord(index, depth + 1);
  return types_[index];
}

Id TypeTable::convertRecord(uint64_t index, uint32_t depth) {
  const Record record = bitcode_.typeRecord(index);
  switch (record.code) {
  case bitc::TYPE_CODE_INTEGER: return convertInteger(m_, record[0]);
  case bitc::TYPE_CODE_HALF: return floatType(m_, 16);
  case bitc::TYPE_CODE_BFLOAT: return bfloat16Type(m_);
  case bitc::TYPE_CODE_FLOAT: return floatType(m_, 32);
  case bitc::TYPE_CODE_DOUBLE: return floatType(m_, 64);
  case bitc::TYPE_CODE_OPAQUE_POINTER: return pointerType(record[0]);
  case bitc::TYPE_CODE_POINTER: return convertTypedPointer(record);
  case bitc::TYPE_CODE_VECTOR: return convertVector(record, depth);
  case bitc::TYPE_CODE_ARRAY: {
    const Id element = convert(record[1], depth);
    return record[0] == 0 ? layout_.emptyArray(element) : arrayType(m_, element, record[0]);
  }
  case bitc::TYPE_CODE_STRUCT_ANON:
  case bitc::TYPE_CODE_STRUCT_NAMED: return convertStruct(index, depth);
  case bitc::TYPE_CODE_OPAQUE: return structType(m_, {});
  case bitc::TYPE_CODE_TARGET_TYPE: return convertTargetType(index, depth);
  case bitc::TYPE_CODE_X86_FP80:
  case bitc::TYPE_CODE_FP128:
  case bitc::TYPE_CODE_PPC_FP128: refuse("SPIR-V has no float of more than 64 bits; use double");
  // Only intrinsics and operand bundles take tokens, and none that we know reads one.
  case bitc::TYPE_CODE_TOKEN: return boolType(m_);
  case bitc::TYPE_CODE_X86_MMX:
  case bitc::TYPE_CODE_X86_AMX: refuse("SPIR-V has none of x86's types");
  default: damaged("a value has a type that no value can have");
  }
}

Id TypeTable::convertVector(Record record, uint32_t depth) {
  if (record.orZero(2) != 0) refuse("SPIR-V has no scalable vectors");
  if (record[0] > kMaxLanes) refuse("a vector has {} lanes, more than {}", record[0], kMaxLanes);
  const Id lane = convert(record[1], depth);
  require(record[0] != 0 && !isVector(m_, lane), "a vector type is malformed");
  if (bitWidth(m_, lane) == 0) refuse("SPIR-V has no vector of {}", describeType(m_, lane));
  return vectorType(m_, lane, static_cast<uint32_t>(record[0]));
}

Id TypeTable::convertStruct(uint64_t index, uint32_t depth) {
  const Record record = bitcode_.typeRecord(index);
  std::vector<Id> members;
  for (const uint64_t member : record.from(1)) members.push_back(convert(member, depth));
  const Id type = record[0] != 0 ? packedStructType(m_, members) : structType(m_, members);
  const std::string& name = bitcode_.types[index].name;
  if (keepNames_ && !name.empty() && nameOf(m_, type).empty()) setName(m_, type, name);
  return type;
}

Id TypeTable::convertTypedPointer(Record record) {
  if (bitcode_.typeRecord(record[0]).code == bitc::TYPE_CODE_OPAQUE) {
    if (const Id handle = opencl::opaqueStructType(m_, bitcode_.types[record[0]].name)) {
      return handle;
    }
  }
  return pointerType(record.orZero(1));
}

// The record has the number of types, the types, and then the integers.
Id TypeTable::convertTargetType(uint64_t index, uint32_t depth) {
  const Record record = bitcode_.typeRecord(index);
  require(record[0] < record.size(), "a target type is malformed");
  std::vector<Id> types;
  for (const uint64_t type : record.operands.subspan(1, record[0])) {
    types.push_back(convertOrVoid(type, depth));
  }
  const std::span<const uint64_t> numbers = record.from(1 + record[0]);
  const std::vector<uint32_t> integers(numbers.begin(), numbers.end());
  return opencl::targetExtensionType(m_, bitcode_.types[index].name, types, integers, {});
}

}  // namespace spirula::from_llvm
