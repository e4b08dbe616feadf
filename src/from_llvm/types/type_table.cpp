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
  Invocation,
  StorageBuffer,
  Uniform,
  PushConstant,
};

// NVIDIA and AMD number these alike. A constant may be reached through a generic pointer, which in
// OpenCL holds only for global memory.
std::optional<StorageClass> storageOnGpu(uint64_t addressSpace) {
  switch (addressSpace) {
  case 0:
  case 4: return StorageClass::Generic;
  case 1: return StorageClass::CrossWorkgroup;
  case 3: return StorageClass::Workgroup;
  case 5: return StorageClass::Function;
  default: return std::nullopt;
  }
}

bool isGpu(Platform platform) {
  return platform == Platform::Nvptx || platform == Platform::Amdgcn;
}

bool isImageName(std::string_view name) {
  return name == "spirv.Image" || name == "spirv.SignedImage";
}

bool holdsThreeLanes(const Module& m, Id type) {
  if (isArray(m, type)) return holdsThreeLanes(m, partType(m, type));
  if (m.opOf(type) != Op::TypeStruct) return laneCount(m, type) == 3;
  return std::ranges::any_of(m[type].operands(),
                             [&](Operand member) { return holdsThreeLanes(m, member.id()); });
}

uint32_t channelsOf(ImageFormat format) {
  using enum ImageFormat;
  if (format == R32f || format == R32i || format == R32ui) return 1;
  return format == Rg32f || format == Rg32i || format == Rg32ui ? 2 : 4;
}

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
      defaultSpaceIsGeneric_(bitcode.platform != Platform::Shader &&
                             std::any_of(bitcode.symbols.begin(), bitcode.symbols.end(),
                                         [](const Symbol& symbol) {
                                           return symbol.addressSpace == 0 &&
                                                  isDeviceVariable(symbol);
                                         })),
      types_(bitcode.types.size()),
      signatures_(bitcode.types.size()) {
  if (!isGpu(bitcode.platform) || bitcode.hasNarrowAddresses) return;
  for (const uint64_t space : {3, 4, 5}) {
    if (bitcode.dataLayout.find(fmt::format("-p{}:32", space)) == std::string::npos) continue;
    // Its pointers cannot be told from generic ones.
    if (space == 4) refuse("pointers to constants must have 64 bits; compile without short ones");
    shortPointers_.push_back(pointerType(space));
  }
}

void TypeTable::refuseShortPointer(Id type) const {
  if (std::ranges::find(shortPointers_, scalarOf(m_, type)) == shortPointers_.end()) return;
  refuse(
      "a 32-bit pointer to {} memory cannot be kept in memory or made from an integer; use a "
      "generic one",
      storageOf(m_, scalarOf(m_, type)) == StorageClass::Function ? "private" : "workgroup");
}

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
  if (isGpu(bitcode_.platform)) {
    if (const std::optional<StorageClass> storage = storageOnGpu(addressSpace)) return in(*storage);
    refuse("address space {} of {} has no counterpart in SPIR-V", addressSpace, bitcode_.triple);
  }
  const bool hasResources = bitcode_.platform == Platform::Shader;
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
  case AddressSpace::Invocation: return in(StorageClass::Function);
  case AddressSpace::StorageBuffer:
    if (hasResources) return in(StorageClass::CrossWorkgroup);
    break;
  case AddressSpace::Uniform:
    if (hasResources) return in(StorageClass::Uniform);
    break;
  case AddressSpace::PushConstant:
    if (hasResources) return in(StorageClass::PushConstant);
    break;
  default: break;
  }
  refuse(
      "address space {} has no meaning in OpenCL; use 0 (private), 1 (global), 2 (constant), "
      "3 (local) or 4 (generic)",
      addressSpace);
}

// The record has the number of types, the contents, and then the integers.
ResourceType TypeTable::resourceType(uint64_t index) {
  valueType(index);
  const Record record = bitcode_.typeRecord(index);
  const std::string& name = bitcode_.types[index].name;
  if (bitcode_.platform != Platform::Shader || record.code != bitc::TYPE_CODE_TARGET_TYPE)
    return {};
  if (name == "spirv.VulkanBuffer") return {valueType(record[1]), record[3] != 0};
  if (!isImageName(name)) return {};
  const Id channel = valueType(record[1]);
  return {.contents = channel,
          .isUnsigned = isInt(m_, channel) && name == "spirv.Image",
          .channels = channelsOf(static_cast<ImageFormat>(record[7]))};
}

std::vector<uint64_t> TypeTable::memberOffsets(uint64_t buffer) {
  const Id contents = resourceType(buffer).contents;
  std::vector<uint64_t> offsets;
  if (m_.opOf(contents) != Op::TypeStruct || m_[contents].size == 0) return offsets;
  const auto members = bitcode_.typeRecord(bitcode_.typeRecord(buffer)[1]).from(1);
  uint64_t offset = 0;
  for (size_t index = 0; index < members.size(); ++index) {
    const Id type = partType(m_, contents, index);
    if (!isVector(m_, type) && holdsThreeLanes(m_, type)) {
      refuse(
          "in a constant buffer, clang and LLVM disagree on the size of a vector of 3 inside a "
          "struct or "
          "an array; use one of 4");
    }
    if (bitcode_.types[members[index]].name != "spirv.Padding") offsets.push_back(offset);
    offset +=
        isVector(m_, type) ? laneCount(m_, type) * bitWidth(m_, type) / 8 : layout_.sizeOf(type);
  }
  return offsets;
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
    refuseShortPointer(element);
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
  for (const Id member : members) refuseShortPointer(member);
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
  if (bitcode_.platform == Platform::Shader) return convertShaderType(index, types, integers);
  return opencl::targetExtensionType(m_, bitcode_.types[index].name, types, integers, {});
}

Id TypeTable::convertShaderType(uint64_t index, Ids types, ListRef<uint32_t> integers) {
  const std::string& name = bitcode_.types[index].name;
  if (name == "spirv.Padding" && integers.size() == 1) {
    const Id byte = intType(m_, 8);
    return integers[0] == 0 ? layout_.emptyArray(byte) : arrayType(m_, byte, integers[0]);
  }
  if (name == "spirv.VulkanBuffer" && types.size() == 1 && integers.size() == 2) {
    const bool isUniform = static_cast<StorageClass>(integers[0]) == StorageClass::Uniform;
    return untypedPointerType(m_, isUniform ? StorageClass::Uniform : StorageClass::CrossWorkgroup);
  }
  // The integers are those of OpTypeImage.
  if (isImageName(name) && types.size() == 1 && integers.size() == 6 &&
      static_cast<Dim>(integers[0]) == Dim::Buffer &&
      (types[0] == intType(m_, 32) || types[0] == floatType(m_, 32))) {
    const AccessQualifier access =
        integers[4] == 2 ? AccessQualifier::ReadWrite : AccessQualifier::ReadOnly;
    return opencl::handleTypeOf(m_, opencl::Image{.dim = Dim::Buffer, .access = access});
  }
  refuse(
      "this target(\"{}\") is not supported; a shader may have constant and structured buffers, "
      "and typed buffers of 32-bit numbers",
      name);
}

}  // namespace spirula::from_llvm
