// Type declarations, and the facts about them that the other checks use.
#include <algorithm>

#include "verify/checks.h"

namespace spirula::verifier {
namespace {

constexpr uint32_t kMaxMembers = 16383, kMaxParameters = 255;

const TypeFacts& needPartType(const Context& c, Id type, std::string_view what) {
  const TypeFacts& part = c.needType(type, what);
  if (isAnyOf(part.op, Op::TypeVoid, Op::TypeFunction))
    reject("{} cannot be {}", what, c.name(type));
  return part;
}

void inherit(TypeFacts& facts, const TypeFacts& part) {
  facts.traits |= part.traits;
  facts.widestScalar = std::max(facts.widestScalar, part.widestScalar);
}

void checkInt(Context& c, const Inst& inst, TypeFacts& facts) {
  const view::IntType type{inst};
  facts.kind = kInts;
  facts.width = type.width;
  facts.isSigned = type.signedness != 0;
  const bool isExtended = c.has(Capability::ArbitraryPrecisionIntegersALTERA) ||
                          (facts.width == 4 && c.has(Capability::Int4TypeINTEL));
  if (facts.width == 0 || (!isAnyOf(facts.width, 8U, 16U, 32U, 64U) && !isExtended)) {
    reject("an integer has 8, 16, 32 or 64 bits, not {}", facts.width);
  }
  const bool isKernel = c.has(Capability::Kernel);
  const bool isSignAllowed = type.signedness <= (isKernel ? 0U : 1U);
  const char* complaint = isKernel ? "a kernel's integers have no sign, as i32 and not as si32"
                                   : "signedness is 0 or 1";
  require(isSignAllowed || facts.width != 32, complaint);
  c.prefer(isSignAllowed, complaint);
  if (c.isShader && ((facts.width == 8 && !c.has(Capability::Int8)) ||
                     (facts.width == 16 && !c.has(Capability::Int16)))) {
    facts.traits = kStorageOnly;
  }
}

void checkFloat(const Context& c, const Inst& inst, TypeFacts& facts) {
  const view::FloatType type{inst};
  facts.kind = kFloats;
  facts.width = type.width;
  if (!type.isIeee) {
    const uint32_t width = type.encoding() == FPEncoding::BFloat16KHR ? 16 : 8;
    if (facts.width != width) reject("a float of this encoding has {} bits", width);
  } else if (!isAnyOf(facts.width, 16U, 32U, 64U)) {
    reject("a float has 16, 32 or 64 bits, not {}", facts.width);
  } else if (c.isShader && facts.width == 16 && !c.has(Capability::Float16)) {
    facts.traits = kStorageOnly;
  }
}

void takeComponent(const Context& c, Id component, uint8_t kinds, TypeFacts& facts) {
  const TypeFacts& scalar = c.needType(component, "the component");
  if (!scalar.isScalar(kinds)) reject("the component cannot be {}", c.name(component));
  facts.scalar = component;
  facts.kind = scalar.kind;
  facts.width = scalar.width;
  facts.isSigned = scalar.isSigned;
  inherit(facts, scalar);
}

void checkVector(const Context& c, const Inst& inst, TypeFacts& facts) {
  const uint8_t pointers = c.has(Capability::MaskedGatherScatterINTEL) ? kPointers : 0;
  const view::VectorType type{inst};
  takeComponent(c, type.component, kBools | kInts | kFloats | pointers, facts);
  facts.shape = kVector;
  facts.lanes = type.lanes;
  const bool isAnyLength = c.has(Capability::VectorAnyINTEL) || c.has(Capability::LongVectorEXT);
  if (facts.lanes == 0 || (!isAnyOf(facts.lanes, 2U, 3U, 4U, 8U, 16U) && !isAnyLength)) {
    reject("a vector has 2, 3, 4, 8 or 16 lanes, not {}", facts.lanes);
  }
}

void checkOpenShape(const Context& c, const Inst& inst, TypeFacts& facts) {
  takeComponent(c, partType(c.m, facts.id),
                kInts | kFloats | (inst.op == Op::TypeVectorIdEXT ? kBools : 0), facts);
  facts.shape = kOpenShape;
  facts.lanes = 0;
  for (const Operand operand : OpenShapeType{inst}.parameters) {
    c.needInt(operand.id(), "a size, scope or use");
    require(isConstantOp(c.m.opOf(operand.id())), "a size, scope or use must be a constant");
  }
}

bool hasWorkgroupSize(const Module& m) {
  const auto isSize = [&](Id mode) {
    return isAnyOf(view::Mode{m[mode]}.mode, ExecutionMode::LocalSize, ExecutionMode::LocalSizeId);
  };
  return std::ranges::count_if(m.executionModes, isSize) >= std::ssize(m.entryPoints);
}

void checkCooperativeScope(const Context& c, const Inst& inst) {
  const std::optional<uint64_t> value = constantBits(c.m, view::CooperativeMatrixType{inst}.scope);
  if (!value) return;
  const auto scope = static_cast<Scope>(*value);
  c.require(scope == Scope::Subgroup || scope == Scope::Workgroup, "Scope-12243",
            "a cooperative matrix has the scope Subgroup or Workgroup");
  require(scope == Scope::Subgroup || hasWorkgroupSize(c.m),
          "a cooperative matrix of a workgroup needs each entry point to fix its workgroup size");
}

void checkMatrixType(const Context& c, const Inst& inst, TypeFacts& facts) {
  const view::MatrixType type{inst};
  const TypeFacts& column = c.needType(type.column, "the column");
  require(column.shape == kVector && column.kind == kFloats, "a column must be a vector of floats");
  require(type.columns >= 2 && type.columns <= 4, "a matrix has 2, 3 or 4 columns");
  facts.traits = kHasMatrix;
  inherit(facts, column);
}

void checkArray(const Context& c, Id type, TypeFacts& facts) {
  const Inst& inst = c.m[type];
  const TypeFacts& element = needPartType(c, partType(c.m, type), "the element");
  c.requireForVulkan(element.op != Op::TypeRuntimeArray, "OpTypeRuntimeArray-04680",
                     "for Vulkan, an array cannot hold arrays without a length");
  inherit(facts, element);
  if (hasDecoration(c.m, type, Decoration::ArrayStride)) {
    facts.traits |= kHasLayout;
    require(!c.isShader || element.op != Op::TypeStruct || !isBlock(c.m, element.id),
            "an array of blocks is one of descriptors, and cannot have a stride");
  }
  if (inst.op == Op::TypeRuntimeArray) {
    facts.traits |= kHasRuntimeArray;
    return;
  }
  const Id length = view::ArrayType{inst}.length;
  c.needInt(length, "the length");
  const Inst& constant = c.m[length];
  require(isConstantOp(constant.op), "the length must be a constant");
  if (!isFixedConstant(c.m, length)) return;
  const bool isNegative = c.typeOf(length).isSigned && constantSigned(c.m, length) < 0;
  require(constantBits(c.m, length) != 0U && !isNegative, "an array has at least one element");
}

void checkStruct(const Context& c, Id type, TypeFacts& facts) {
  const Inst& inst = c.m[type];
  if (inst.size > kMaxMembers) reject("a struct has {} members at most", kMaxMembers);
  for (uint32_t index = 0; index < inst.size; ++index) {
    const TypeFacts& member = needPartType(c, inst.id(index), "a member");
    inherit(facts, member);
    if (!c.isVulkan || member.op != Op::TypeRuntimeArray) continue;
    c.require(index + 1 == inst.size, "OpTypeRuntimeArray-04680",
              "for Vulkan, only the last member may be without a length");
    c.require(isBlock(c.m, type), "OpTypeRuntimeArray-04680",
              "for Vulkan, a struct with an array without a length must be a Block");
  }
  c.requireForVulkan((facts.traits & kHasHandle) == 0 || c.has(Capability::BindlessTextureNV) ||
                         c.has(Capability::DescriptorHeapEXT),
                     "None-04667",
                     "for Vulkan, a struct cannot hold an image, a sampler or another handle");
  if (isBlock(c.m, type)) {
    require((facts.traits & kHasBlock) == 0, "a block cannot hold another block");
    facts.traits |= kHasBlock | kHasLayout;
  }
  uint32_t builtIns = 0;
  for (Id id = inst.annotations; id; id = c.m[id].annotations) {
    if (c.m.opOf(id) != Op::MemberDecorate) continue;
    const Decoration decoration = view::MemberDecorate{c.m[id]}.decoration;
    if (isAnyOf(decoration, Decoration::Offset, Decoration::MatrixStride))
      facts.traits |= kHasLayout;
    if (decoration == Decoration::BuiltIn) ++builtIns;
  }
  require(builtIns == 0 || builtIns >= inst.size, "if one member is a built-in, all must be");
}

void checkPointer(const Context& c, Id type) {
  if (!isUntypedPointer(c.m, type) &&
      c.needType(pointeeOf(c.m, type), "the pointee").op == Op::TypeFunction) {
    require(c.has(Capability::FunctionPointersINTEL),
            "a pointer to a function needs the extension SPV_INTEL_function_pointers");
  }
  const StorageClass storage = storageOf(c.m, type);
  if (c.isVulkan && isAnyOf(storage, StorageClass::CrossWorkgroup, StorageClass::Generic,
                            StorageClass::AtomicCounter)) {
    reject("Vulkan has no {} storage{}", spec::nameOf(storage), c.cite("None-04643"));
  }
}

void checkFunctionType(const Context& c, const Inst& inst) {
  const view::FunctionType type{inst};
  require(c.needType(type.result, "the result").op != Op::TypeFunction,
          "a function cannot return a function");
  for (const Operand parameter : type.params) needPartType(c, parameter.id(), "a parameter");
  if (type.params.size() > kMaxParameters)
    reject("a function has {} parameters at most", kMaxParameters);
}

}  // namespace

TypeFacts pointerFacts(const Context& c, Id pointer) {
  TypeFacts facts{pointer, pointer, 0, 1, c.m.opOf(pointer), kPointers, kScalar};
  const AddressingModel model = c.m.addressingModel;
  const bool isAddress = storageOf(c.m, pointer) == StorageClass::PhysicalStorageBuffer;
  if (isAddress) {
    facts.traits = kDeviceAddress;
    facts.widestScalar = 8;
  } else if (isAnyOf(model, AddressingModel::Logical, AddressingModel::PhysicalStorageBuffer64)) {
    facts.traits = kLogicalPointer;
  }
  return facts;
}

TypeFacts checkTypeDeclaration(Context& c, Id type) {
  const Inst& inst = c.m[type];
  TypeFacts facts{type, type, 0, 1, inst.op, kOtherKind, kOtherShape};
  if (isAnyOf(inst.op, Op::TypeBool, Op::TypeInt, Op::TypeFloat)) facts.shape = kScalar;
  switch (inst.op) {
  case Op::TypeBool:
    facts.kind = kBools;
    facts.traits = kHasBool;
    break;
  case Op::TypeInt: checkInt(c, inst, facts); break;
  case Op::TypeFloat: checkFloat(c, inst, facts); break;
  case Op::TypeVector: checkVector(c, inst, facts); break;
  case Op::TypeCooperativeMatrixKHR: checkCooperativeScope(c, inst); [[fallthrough]];
  case Op::TypeVectorIdEXT:
  case Op::TypeCooperativeMatrixNV: checkOpenShape(c, inst, facts); break;
  case Op::TypeMatrix: checkMatrixType(c, inst, facts); break;
  case Op::TypeArray:
  case Op::TypeRuntimeArray: checkArray(c, type, facts); break;
  case Op::TypeStruct: checkStruct(c, type, facts); break;
  case Op::TypePointer:
  case Op::TypeUntypedPointerKHR: checkPointer(c, type); return pointerFacts(c, type);
  case Op::TypeFunction: checkFunctionType(c, inst); break;
  case Op::TypeImage:
  case Op::TypeSampledImage: checkImageType(c, inst); [[fallthrough]];
  case Op::TypeSampler:
  case Op::TypeAccelerationStructureKHR:
  case Op::TypeTensorARM: facts.traits = kHasHandle; break;
  default: break;
  }
  if (facts.shape == kScalar) facts.widestScalar = std::min(facts.width / 8, 8U);
  return facts;
}

void checkTypesAreUnique(Context& c) {
  std::vector<Id> types;
  for (const Id id : c.globals.insts) {
    if (c[id].role == Role::Type && !isAggregate(c.m, id) && !isPointer(c.m, id) &&
        c.m.opOf(id) != Op::TypeNodePayloadArrayAMDX) {
      types.push_back(id);
    }
  }
  const auto key = [&](Id id) {
    const Inst& inst = c.m[id];
    const auto bytes = std::as_bytes(inst.operands());
    return std::pair(inst.op,
                     std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  };
  std::ranges::sort(types, {}, [&](Id id) { return std::pair(key(id), id.raw); });
  for (size_t index = 1; index < types.size(); ++index) {
    if (key(types[index - 1]) != key(types[index])) continue;
    c.report(Severity::Error, types[index], c.name(types[index]) + " is declared twice");
  }
}

}  // namespace spirula::verifier
