// Scopes and memory semantics, and what has them: atomics, barriers, groups and pipes.
#include <bit>

#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

using Semantics = MemorySemantics;

constexpr Semantics kAcquires = Semantics::Acquire | Semantics::AcquireRelease;
constexpr Semantics kReleases = Semantics::Release | Semantics::AcquireRelease;
constexpr Semantics kOrders = kAcquires | kReleases | Semantics::SequentiallyConsistent;
constexpr Semantics kVulkanMemory = Semantics::UniformMemory | Semantics::WorkgroupMemory |
                                    Semantics::ImageMemory | Semantics::OutputMemory;

bool hasAny(Semantics value, Semantics bits) { return (value & bits) != Semantics::Relaxed; }

// The value of a scope or of memory semantics, where it is known.
std::optional<uint32_t> controlValue(const Context& c, Id id, std::string_view what) {
  c.needInt(id, what, 32);
  if (const std::optional<uint64_t> bits = constantBits(c.m, id)) return *bits;
  const bool isCooperative =
      c.has(Capability::CooperativeMatrixKHR) || c.has(Capability::CooperativeMatrixNV);
  if (c.isShader && !(isCooperative && isConstantOp(c.m.opOf(id)))) {
    reject("in a shader, {} must be a constant", what);
  }
  return std::nullopt;
}

std::optional<Scope> scopeOf(const Context& c, Id id) {
  const std::optional<uint32_t> value = controlValue(c, id, "the scope");
  if (!value) return std::nullopt;
  if (spec::findEnumerant(OperandKind::Scope, *value) == nullptr) reject("{} is no scope", *value);
  return static_cast<Scope>(*value);
}

void noteWorkgroupScope(Context& c) {
  if (c.isVulkan && c.function != nullptr) c.stageLimits[c.function->id].workgroupOnly = c.current;
}

void checkExecutionScope(Context& c, const Inst& inst) {
  const std::optional<Scope> scope = scopeOf(c, inst.id(0));
  if (!scope || scope == Scope::Subgroup) return;
  const bool isNonUniform = spec::of(inst.op).name.starts_with("GroupNonUniform");
  require(!c.isVulkan || !isNonUniform, "for Vulkan, the execution scope must be Subgroup");
  require(scope == Scope::Workgroup || !(c.isVulkan || isNonUniform),
          "the execution scope must be Workgroup or Subgroup");
  noteWorkgroupScope(c);
}

void checkVulkanSemantics(const Inst& inst, Semantics value) {
  require(!hasAny(value, Semantics::SequentiallyConsistent),
          "Vulkan has no SequentiallyConsistent order; use AcquireRelease");
  require(inst.op != Op::MemoryBarrier || hasAny(value, kOrders),
          "for Vulkan, a memory barrier needs the order Acquire, Release or AcquireRelease");
  require(hasAny(value, kOrders) == hasAny(value, kVulkanMemory),
          "for Vulkan, memory semantics have both an order and a kind of memory (such as "
          "AcquireRelease and WorkgroupMemory), or neither");
}

std::optional<Semantics> checkSemantics(const Context& c, const Inst& inst, uint32_t index) {
  const std::optional<uint32_t> bits = controlValue(c, inst.id(index), "the memory semantics");
  if (!bits) return std::nullopt;
  const auto value = static_cast<Semantics>(*bits);
  require(std::popcount(static_cast<uint32_t>(value & kOrders)) <= 1,
          "memory semantics have one order at most");
  require(c.isShader || !hasAny(value, Semantics::UniformMemory),
          "only shaders have UniformMemory");
  require(c.has(Capability::VulkanMemoryModel) ||
              !hasAny(value, Semantics::OutputMemory | Semantics::MakeAvailable |
                                 Semantics::MakeVisible | Semantics::Volatile),
          "these memory semantics need the Vulkan memory model");
  require(!hasAny(value, Semantics::MakeAvailable) || hasAny(value, kReleases),
          "MakeAvailable needs the order Release or AcquireRelease");
  require(!hasAny(value, Semantics::MakeVisible) || hasAny(value, kAcquires),
          "MakeVisible needs the order Acquire or AcquireRelease");
  require(!hasAny(value, Semantics::Volatile) || spec::of(inst.op).typing == Typing::Atomic,
          "a barrier cannot be Volatile");
  require(inst.op != Op::AtomicLoad || !hasAny(value, kReleases), "a load cannot release");
  require(!isAnyOf(inst.op, Op::AtomicStore, Op::AtomicFlagClear) || !hasAny(value, kAcquires),
          "a store cannot acquire");
  if (c.isVulkan) checkVulkanSemantics(inst, value);
  return value;
}

std::optional<Semantics> checkScopeAndSemantics(Context& c, const Inst& inst, uint32_t index) {
  checkMemoryScope(c, inst.id(index));
  const std::optional<Semantics> semantics = checkSemantics(c, inst, index + 1);
  require(!c.isVulkan || !semantics || !hasAny(*semantics, kOrders) ||
              scopeOf(c, inst.id(index)) != Scope::Invocation,
          "for Vulkan, the scope Invocation takes no order");
  return semantics;
}

void checkFailureSemantics(const Context& c, std::optional<Semantics> success,
                           std::optional<Semantics> failure) {
  if (!failure) return;
  require(!hasAny(*failure, kReleases), "a failed exchange cannot release");
  if (!success) return;
  const Semantics strongest = Semantics::SequentiallyConsistent;
  require((!hasAny(*failure, strongest) || hasAny(*success, strongest)) &&
              (!hasAny(*failure, Semantics::Acquire) || hasAny(*success, kOrders)),
          "the order on failure cannot be stronger than that on success");
  require(hasAny(*success, Semantics::Volatile) == hasAny(*failure, Semantics::Volatile),
          "both semantics must be Volatile, or neither");
  const Semantics reach = *failure & (kVulkanMemory | Semantics::MakeVisible);
  require(!c.isVulkan || (*success & reach) == reach,
          "the semantics on failure cannot cover more memory than those on success");
}

void checkAtomicStorage(const Context& c, StorageClass storage) {
  bool isAllowed =
      isAnyOf(storage, StorageClass::Uniform, StorageClass::StorageBuffer, StorageClass::Workgroup,
              StorageClass::Image, StorageClass::PhysicalStorageBuffer,
              StorageClass::TaskPayloadWorkgroupEXT, StorageClass::CrossWorkgroup,
              StorageClass::Generic, StorageClass::AtomicCounter, StorageClass::NodePayloadAMDX);
  isAllowed |= storage == StorageClass::Function && !c.isShader;
  if (!isAllowed) reject("{} storage has no atomics", spec::nameOf(storage));
}

Want atomicValueWant(const Context& c, Op op) {
  const bool allowsVectors = c.has(Capability::AtomicFloat16VectorNV);
  switch (op) {
  case Op::AtomicFlagTestAndSet:
  case Op::AtomicFlagClear: return kInt.bits(32).scalar();
  case Op::AtomicLoad:
  case Op::AtomicStore:
  case Op::AtomicExchange: return allowsVectors ? kNumber : kNumber.scalar();
  case Op::AtomicFAddEXT:
  case Op::AtomicFMinEXT:
  case Op::AtomicFMaxEXT: return allowsVectors ? kFloat : kFloat.scalar();
  default: return kInt.scalar();
  }
}

void checkClusterSize(const Context& c, Id size) {
  checkType(c, c.typeOf(size), kInt.withoutSign().scalar(), "the cluster size");
  require(isConstantOp(c.m.opOf(size)), "the cluster size must be a constant");
}

void checkReduction(const Context& c, const Inst& inst) {
  const auto operation = inst.as<GroupOperation>(1);
  if (operation == GroupOperation::ClusteredReduce) {
    require(inst.size > 3, "a clustered reduction needs a cluster size");
  }
  if (inst.size <= 3) return;
  if (operation > GroupOperation::ClusteredReduce) {
    checkType(c, c.typeOf(inst.id(3)), kInt.vector(4), "the partition");
  } else {
    checkClusterSize(c, inst.id(3));
  }
}

}  // namespace

void checkMemoryScope(Context& c, Id id) {
  const std::optional<Scope> scope = scopeOf(c, id);
  require(scope != Scope::QueueFamily || c.has(Capability::VulkanMemoryModel),
          "the scope QueueFamily needs the Vulkan memory model");
  require(!c.isVulkan || scope != Scope::CrossDevice, "Vulkan has no CrossDevice scope");
  if (scope == Scope::Workgroup) noteWorkgroupScope(c);
}

void checkAtomic(Context& c, const Inst& inst) {
  const Id pointer = c.m.typeOf(inst.id(0));
  const bool isFlag = isAnyOf(inst.op, Op::AtomicFlagTestAndSet, Op::AtomicFlagClear);
  Id type = pointeeOf(c.m, pointer);
  if (!type && !isFlag) type = inst.type ? inst.type : c.m.typeOf(inst.id(3));
  if (type) checkType(c, c.facts(type), atomicValueWant(c, inst.op), "the pointee");
  if (inst.op == Op::AtomicFlagTestAndSet) {
    checkType(c, c.facts(inst.type), kBool.scalar(), "the result");
  } else if (inst.type) {
    c.needSameType(inst.type, type, "the result");
  }
  require(!c.isVulkan || c.facts(type).kind != kInts || c.facts(type).width >= 32,
          "for Vulkan, an atomic integer has 32 or 64 bits");
  checkAtomicStorage(c, storageOf(c.m, pointer));
  const std::optional<Semantics> semantics = checkScopeAndSemantics(c, inst, 1);
  const bool compares = isAnyOf(inst.op, Op::AtomicCompareExchange, Op::AtomicCompareExchangeWeak);
  if (compares) checkFailureSemantics(c, semantics, checkSemantics(c, inst, 3));
  for (const Operand value : inst.operands(compares ? 4 : 3)) {
    c.needSameType(c.m.typeOf(value.id()), type, "the value");
  }
}

void checkBarrier(Context& c, const Inst& inst) {
  if (inst.op == Op::ControlBarrier) checkExecutionScope(c, inst);
  checkScopeAndSemantics(c, inst, inst.size - 2);
}

void checkClock(Context& c, const Inst& inst) {
  const TypeFacts& result = c.facts(inst.type);
  require(result.isInt(64) || (result.width == 32 && result.lanes == 2),
          "the result must be a 64-bit integer, or a vector of two of 32 bits");
  const Scope scope = scopeOf(c, inst.id(0)).value_or(Scope::Device);
  require(!c.isVulkan || scope == Scope::Device || scope == Scope::Subgroup,
          "for Vulkan, the scope must be Device or Subgroup");
}

void checkGroup(Context& c, const Inst& inst) {
  checkExecutionScope(c, inst);
  const Typing typing = spec::of(inst.op).typing;
  if (isAnyOf(typing, Typing::GroupIntReduce, Typing::GroupFloatReduce, Typing::GroupBoolReduce)) {
    checkReduction(c, inst);
  } else if (typing == Typing::GroupBallotCount) {
    require(inst.as<GroupOperation>(1) < GroupOperation::ClusteredReduce,
            "the operation must be Reduce, InclusiveScan or ExclusiveScan");
  } else if (inst.op == Op::GroupNonUniformRotateKHR && inst.size > 3) {
    checkClusterSize(c, inst.id(3));
    require(std::has_single_bit(constantBits(c.m, inst.id(3)).value_or(1)),
            "the cluster size must be a power of two");
  } else if (inst.op == Op::GroupNonUniformQuadSwap) {
    require(isConstantOp(c.m.opOf(inst.id(2))), "the direction must be a constant");
  } else if (isAnyOf(inst.op, Op::GroupNonUniformBroadcast, Op::GroupNonUniformQuadBroadcast)) {
    require(isConstantOp(c.m.opOf(inst.id(2))) || c.m.version >= spirvVersion(5),
            "before SPIR-V 1.5, the invocation must be a constant");
  }
}

void checkGroupCopy(Context& c, const Inst& inst) {
  checkExecutionScope(c, inst);
  if (inst.op == Op::GroupWaitEvents) {
    c.needInt(inst.id(1), "the number of events", 32);
    const Id event = pointeeOf(c.m, c.needPointer(inst.id(2), "the list of events").id);
    require(!event || c.m.opOf(event) == Op::TypeEvent, "the list must point to events");
    return;
  }
  require(c.facts(inst.type).op == Op::TypeEvent, "the result must be an event");
  c.needSameType(c.m.typeOf(inst.id(5)), inst.type, "the event");
  const Id to = c.needPointer(inst.id(1), "the destination").id;
  const Id from = c.needPointer(inst.id(2), "the source").id;
  require(pointeeOf(c.m, to) == pointeeOf(c.m, from), "the pointers differ in their pointee");
  if (const Id pointee = pointeeOf(c.m, to)) checkType(c, c.facts(pointee), kNumber, "the pointee");
  const auto goes = [&](Id one, Id other) {
    return storageOf(c.m, one) == StorageClass::Workgroup &&
           storageOf(c.m, other) == StorageClass::CrossWorkgroup;
  };
  require(goes(from, to) || goes(to, from),
          "it copies between Workgroup and CrossWorkgroup storage");
  const uint32_t width = c.m.addressingModel == AddressingModel::Physical64 ? 64 : 32;
  c.needInt(inst.id(3), "the number of elements", width);
  c.needInt(inst.id(4), "the stride", width);
}

void checkPipe(Context& c, const Inst& inst) {
  const spec::OpSpec& op = spec::of(inst.op);
  for (uint32_t index = 0; index < inst.size; ++index) {
    const std::string_view name = op.operands[index].name;
    const TypeFacts& type = c.typeOf(inst.id(index));
    if (name == "Execution") {
      checkExecutionScope(c, inst);
    } else if (name == "Pointer") {
      c.needPointer(inst.id(index), "the pointer");
    } else if (name == "Reserve Id") {
      require(type.op == Op::TypeReserveId, "the reservation must be an OpTypeReserveId");
    } else if (name != "Pipe") {
      c.needInt(inst.id(index), name, 32);
    } else {
      require(type.op == Op::TypePipe, "the pipe must be an OpTypePipe");
      const auto access = c.m[type.id].as<AccessQualifier>(0);
      require(access == AccessQualifier::ReadOnly || op.name.find("Read") == std::string_view::npos,
              "the pipe must be ReadOnly");
      require(
          access == AccessQualifier::WriteOnly || op.name.find("Write") == std::string_view::npos,
          "the pipe must be WriteOnly");
    }
  }
}

}  // namespace spirula::verifier
