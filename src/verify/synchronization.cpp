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

void checkExecutionScope(Context& c, const Inst& inst, Id id) {
  const std::optional<Scope> scope = scopeOf(c, id);
  if (!scope || scope == Scope::Subgroup) return;
  const bool isNonUniform = spec::of(inst.op).name.starts_with("GroupNonUniform");
  c.requireForVulkan(!isNonUniform, "None-04642",
                     "for Vulkan, the execution scope must be Subgroup");
  c.require(scope == Scope::Workgroup || !(c.isVulkan || isNonUniform), "None-04636",
            "the execution scope must be Workgroup or Subgroup");
  if (c.isVulkan) c.note(Restricted::WorkgroupExecution);
  if (scope == Scope::ShaderCallKHR) c.note(Restricted::ShaderCall);
}

void checkVulkanSemantics(const Context& c, const Inst& inst, Semantics value) {
  c.require(!hasAny(value, Semantics::SequentiallyConsistent), "MemorySemantics-10866",
            "Vulkan has no SequentiallyConsistent order; use AcquireRelease");
  const bool isOrdered = hasAny(value, kOrders);
  c.require(inst.op != Op::MemoryBarrier || isOrdered, "MemorySemantics-10869",
            "for Vulkan, a memory barrier needs the order Acquire, Release or AcquireRelease");
  c.require(isOrdered == hasAny(value, kVulkanMemory),
            isOrdered ? "MemorySemantics-10870" : "MemorySemantics-10871",
            "for Vulkan, memory semantics have both an order and a kind of memory (such as "
            "AcquireRelease and WorkgroupMemory), or neither");
}

std::optional<Semantics> checkSemantics(const Context& c, const Inst& inst, Id id) {
  const std::optional<uint32_t> bits = controlValue(c, id, "the memory semantics");
  if (!bits) return std::nullopt;
  const auto value = static_cast<Semantics>(*bits);
  c.require(std::popcount(static_cast<uint32_t>(value & kOrders)) <= 1, "MemorySemantics-10865",
            "memory semantics have one order at most");
  require(c.isShader || !hasAny(value, Semantics::UniformMemory),
          "only shaders have UniformMemory");
  require(c.has(Capability::VulkanMemoryModel) ||
              !hasAny(value, Semantics::OutputMemory | Semantics::MakeAvailable |
                                 Semantics::MakeVisible | Semantics::Volatile),
          "these memory semantics need the Vulkan memory model");
  c.require(!hasAny(value, Semantics::MakeAvailable) || hasAny(value, kReleases),
            "MemorySemantics-10872", "MakeAvailable needs the order Release or AcquireRelease");
  c.require(!hasAny(value, Semantics::MakeVisible) || hasAny(value, kAcquires),
            "MemorySemantics-10873", "MakeVisible needs the order Acquire or AcquireRelease");
  c.require(!hasAny(value, Semantics::Volatile) || spec::of(inst.op).typing == Typing::Atomic,
            "MemorySemantics-10874", "a barrier cannot be Volatile");
  c.require(inst.op != Op::AtomicLoad || !hasAny(value, kReleases), "MemorySemantics-10868",
            "a load cannot release");
  c.require(!isAnyOf(inst.op, Op::AtomicStore, Op::AtomicFlagClear) || !hasAny(value, kAcquires),
            inst.op == Op::AtomicStore ? "MemorySemantics-10867" : nullptr,
            "a store cannot acquire");
  if (c.isVulkan) checkVulkanSemantics(c, inst, value);
  return value;
}

std::optional<Semantics> checkScopeAndSemantics(Context& c, const Inst& inst, Id scope, Id id) {
  checkMemoryScope(c, scope);
  const std::optional<Semantics> semantics = checkSemantics(c, inst, id);
  c.requireForVulkan(
      !semantics || !hasAny(*semantics, kOrders) || scopeOf(c, scope) != Scope::Invocation,
      "None-04641", "for Vulkan, the scope Invocation takes no order");
  return semantics;
}

void checkFailureSemantics(const Context& c, std::optional<Semantics> success,
                           std::optional<Semantics> failure) {
  if (!failure) return;
  c.require(!hasAny(*failure, kReleases), "UnequalMemorySemantics-10875",
            "a failed exchange cannot release");
  if (!success) return;
  const Semantics strongest = Semantics::SequentiallyConsistent;
  c.require((!hasAny(*failure, strongest) || hasAny(*success, strongest)) &&
                (!hasAny(*failure, Semantics::Acquire) || hasAny(*success, kOrders)),
            "UnequalMemorySemantics-10876",
            "the order on failure cannot be stronger than that on success");
  c.require(hasAny(*success, Semantics::Volatile) == hasAny(*failure, Semantics::Volatile),
            "UnequalMemorySemantics-10879", "both semantics must be Volatile, or neither");
  const Semantics added = static_cast<Semantics>(Operand(*failure).word & ~Operand(*success).word);
  c.requireForVulkan(!hasAny(added, kVulkanMemory), "UnequalMemorySemantics-10877",
                     "the semantics on failure cannot cover more memory than those on success");
  c.requireForVulkan(!hasAny(added, Semantics::MakeVisible), "UnequalMemorySemantics-10878",
                     "the semantics on failure can have MakeVisible only if those on success do");
}

void checkAtomicStorage(const Context& c, StorageClass storage) {
  bool isAllowed =
      isAnyOf(storage, StorageClass::Uniform, StorageClass::StorageBuffer, StorageClass::Workgroup,
              StorageClass::Image, StorageClass::PhysicalStorageBuffer,
              StorageClass::TaskPayloadWorkgroupEXT, StorageClass::CrossWorkgroup,
              StorageClass::Generic, StorageClass::AtomicCounter, StorageClass::NodePayloadAMDX);
  isAllowed |= storage == StorageClass::Function && !c.isShader;
  if (!isAllowed)
    reject("{} storage has no atomics{}", spec::nameOf(storage), c.cite("None-04686"));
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

void checkReduction(const Context& c, GroupOperands group) {
  require(group.clusterSize || group.operation() != GroupOperation::ClusteredReduce,
          "a clustered reduction needs a cluster size");
  if (!group.clusterSize) return;
  if (group.operation() > GroupOperation::ClusteredReduce) {
    checkType(c, c.typeOf(group.clusterSize), kInt.vector(4), "the partition");
  } else {
    checkClusterSize(c, group.clusterSize);
  }
}

}  // namespace

void checkMemoryScope(Context& c, Id id) {
  const std::optional<Scope> scope = scopeOf(c, id);
  require(scope != Scope::QueueFamily || c.has(Capability::VulkanMemoryModel),
          "the scope QueueFamily needs the Vulkan memory model");
  c.requireForVulkan(scope != Scope::CrossDevice, "None-04638", "Vulkan has no CrossDevice scope");
  if (scope == Scope::ShaderCallKHR) c.note(Restricted::ShaderCall);
  if (!c.isVulkan) return;
  c.require(scope != Scope::Subgroup || c.target.apiVersion != 10 ||
                c.has(Capability::SubgroupVoteKHR) || c.has(Capability::SubgroupBallotKHR),
            "SubgroupVoteKHR-07951",
            "Vulkan 1.0 has the memory scope Subgroup only with SubgroupVoteKHR or "
            "SubgroupBallotKHR");
  if (scope != Scope::Workgroup) return;
  c.note(Restricted::WorkgroupMemory);
  c.note(Restricted::WorkgroupMemoryInGlsl);
}

void checkAtomic(Context& c, const Inst& inst) {
  const view::Atomic atomic{inst};
  const Id pointer = c.m.typeOf(atomic.pointer);
  const bool isFlag = isAnyOf(inst.op, Op::AtomicFlagTestAndSet, Op::AtomicFlagClear);
  Id type = pointeeOf(c.m, pointer);
  if (!type && !isFlag) type = inst.type ? inst.type : c.m.typeOf(atomic.value);
  if (type) checkType(c, c.facts(type), atomicValueWant(c, inst.op), "the pointee");
  if (inst.op == Op::AtomicFlagTestAndSet) {
    checkType(c, c.facts(inst.type), kBool.scalar(), "the result");
  } else if (inst.type) {
    c.needSameType(inst.type, type, "the result");
  }
  require(!c.isVulkan || c.facts(type).kind != kInts || c.facts(type).width >= 32,
          "for Vulkan, an atomic integer has 32 or 64 bits");
  checkAtomicStorage(c, storageOf(c.m, pointer));
  const auto semantics = checkScopeAndSemantics(c, inst, atomic.scope, atomic.semantics);
  if (atomic.compares) {
    const view::CompareExchange exchange{inst};
    checkFailureSemantics(c, semantics, checkSemantics(c, inst, exchange.unequal));
    c.needSameType(c.m.typeOf(exchange.comparator), type, "the comparator");
  }
  if (atomic.value) c.needSameType(c.m.typeOf(atomic.value), type, "the value");
}

void checkBarrier(Context& c, const Inst& inst) {
  if (inst.op == Op::MemoryBarrier) {
    const view::MemoryBarrier barrier{inst};
    checkScopeAndSemantics(c, inst, barrier.scope, barrier.semantics);
    return;
  }
  const view::ControlBarrier barrier{inst};
  checkExecutionScope(c, inst, barrier.execution);
  checkScopeAndSemantics(c, inst, barrier.scope, barrier.semantics);
  if (c.m.version < spirvVersion(3)) c.note(Restricted::BarrierBefore13);
}

void checkClock(Context& c, const Inst& inst) {
  const TypeFacts& result = c.facts(inst.type);
  require(result.isInt(64) || (result.width == 32 && result.lanes == 2),
          "the result must be a 64-bit integer, or a vector of two of 32 bits");
  const Scope scope = scopeOf(c, ReadClock{inst}.scope).value_or(Scope::Device);
  c.requireForVulkan(scope == Scope::Device || scope == Scope::Subgroup, "OpReadClockKHR-04652",
                     "for Vulkan, the scope must be Device or Subgroup");
}

void checkGroup(Context& c, const Inst& inst) {
  const GroupOperands group{inst};
  checkExecutionScope(c, inst, group.execution);
  const Typing typing = spec::of(inst.op).typing;
  if (isAnyOf(typing, Typing::GroupIntReduce, Typing::GroupFloatReduce, Typing::GroupBoolReduce)) {
    checkReduction(c, group);
  } else if (typing == Typing::GroupBallotCount) {
    c.require(group.operation() < GroupOperation::ClusteredReduce,
              "OpGroupNonUniformBallotBitCount-04685",
              "the operation must be Reduce, InclusiveScan or ExclusiveScan");
  } else if (inst.op == Op::GroupNonUniformRotateKHR && group.clusterSize) {
    checkClusterSize(c, group.clusterSize);
    require(std::has_single_bit(constantBits(c.m, group.clusterSize).value_or(1)),
            "the cluster size must be a power of two");
  } else if (inst.op == Op::GroupNonUniformQuadSwap) {
    require(isConstantOp(c.m.opOf(group.invocation)), "the direction must be a constant");
  } else if (isAnyOf(inst.op, Op::GroupNonUniformBroadcast, Op::GroupNonUniformQuadBroadcast)) {
    require(isConstantOp(c.m.opOf(group.invocation)) || c.m.version >= spirvVersion(5),
            "before SPIR-V 1.5, the invocation must be a constant");
  }
}

void checkGroupCopy(Context& c, const Inst& inst) {
  checkExecutionScope(c, inst, GroupOperands{inst}.execution);
  if (inst.op == Op::GroupWaitEvents) {
    const WaitEvents wait{inst};
    c.needInt(wait.count, "the number of events", 32);
    const Id event = pointeeOf(c.m, c.needPointer(wait.events, "the list of events").id);
    require(!event || c.m.opOf(event) == Op::TypeEvent, "the list must point to events");
    return;
  }
  const AsyncCopy copy{inst};
  require(c.facts(inst.type).op == Op::TypeEvent, "the result must be an event");
  c.needSameType(c.m.typeOf(copy.event), inst.type, "the event");
  const Id to = c.needPointer(copy.destination, "the destination").id;
  const Id from = c.needPointer(copy.source, "the source").id;
  require(pointeeOf(c.m, to) == pointeeOf(c.m, from), "the pointers differ in their pointee");
  if (const Id pointee = pointeeOf(c.m, to)) checkType(c, c.facts(pointee), kNumber, "the pointee");
  const auto goes = [&](Id one, Id other) {
    return storageOf(c.m, one) == StorageClass::Workgroup &&
           storageOf(c.m, other) == StorageClass::CrossWorkgroup;
  };
  require(goes(from, to) || goes(to, from),
          "it copies between Workgroup and CrossWorkgroup storage");
  const uint32_t width = c.m.addressingModel == AddressingModel::Physical64 ? 64 : 32;
  c.needInt(copy.count, "the number of elements", width);
  c.needInt(copy.stride, "the stride", width);
}

void checkPipe(Context& c, const Inst& inst) {
  const spec::OpSpec& op = spec::of(inst.op);
  for (uint32_t index = 0; index < inst.size; ++index) {
    const std::string_view name = op.operands[index].name;
    const TypeFacts& type = c.typeOf(inst.id(index));
    if (name == "Execution") {
      checkExecutionScope(c, inst, inst.id(index));
    } else if (name == "Pointer") {
      c.needPointer(inst.id(index), "the pointer");
    } else if (name == "Reserve Id") {
      require(type.op == Op::TypeReserveId, "the reservation must be an OpTypeReserveId");
    } else if (name != "Pipe") {
      c.needInt(inst.id(index), name, 32);
    } else {
      require(type.op == Op::TypePipe, "the pipe must be an OpTypePipe");
      const AccessQualifier access = view::PipeType{c.m[type.id]}.access;
      require(access == AccessQualifier::ReadOnly || op.name.find("Read") == std::string_view::npos,
              "the pipe must be ReadOnly");
      require(
          access == AccessQualifier::WriteOnly || op.name.find("Write") == std::string_view::npos,
          "the pipe must be WriteOnly");
    }
  }
}

}  // namespace spirula::verifier
