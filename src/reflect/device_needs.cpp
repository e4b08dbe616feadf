#include "reflect/device_needs.h"

#include <algorithm>

#include "ir/rewriter.h"
#include "reflect/device_names.h"
#include "target/layout_check.h"
#include "target/target.h"

namespace spirula::reflect {
namespace {

using Kind = DeviceNeed::Kind;

class Needs {
 public:
  explicit Needs(const Module& m) : m_(m) {
    for (const Capability capability : m.capabilities) declared_.insertWithImplied(capability);
  }

  void addCapabilities(Kind kind, std::span<const CapabilityNeed> table);
  void addExtensions();
  void addExecutionModes();
  void addMemory(const GlobalOrder& globals);
  void addInstruction(const Inst& inst);
  std::vector<DeviceNeed> take() { return std::move(needs_); }

 private:
  void add(Kind kind, std::string_view name, std::string_view neededBy, uint32_t coreSince = 0);
  void addAtomic(const Inst& inst);
  void addSubgroupTypes(const Inst& inst);

  const Module& m_;
  CapabilitySet declared_;
  std::vector<DeviceNeed> needs_;
};

void Needs::add(Kind kind, std::string_view name, std::string_view neededBy, uint32_t coreSince) {
  const auto isSame = [&](const DeviceNeed& need) { return need.name == name; };
  if (std::none_of(needs_.begin(), needs_.end(), isSame)) {
    needs_.push_back({kind, std::string(name), std::string(neededBy), coreSince});
  }
}

void Needs::addCapabilities(Kind kind, std::span<const CapabilityNeed> table) {
  for (const auto& [capability, name] : table) {
    if (declared_.contains(capability)) add(kind, name, spec::nameOf(capability));
  }
}

void Needs::addExtensions() {
  for (const auto& [extension, name, coreSince] : kVulkanExtensions) {
    if (std::find(m_.extensions.begin(), m_.extensions.end(), extension) != m_.extensions.end()) {
      add(Kind::Extension, name, extension, coreSince);
    }
  }
}

void Needs::addExecutionModes() {
  for (const Id id : m_.executionModes) {
    const auto mode = m_[id].as<ExecutionMode>(1);
    const std::string name = spec::nameOf(mode);
    switch (mode) {
    case ExecutionMode::LocalSizeId: add(Kind::Feature, "maintenance4", name); break;
    case ExecutionMode::MaximallyReconvergesKHR:
      add(Kind::Feature, "shaderMaximalReconvergence", name);
      break;
    case ExecutionMode::SubgroupUniformControlFlowKHR:
      add(Kind::Feature, "shaderSubgroupUniformControlFlow", name);
      break;
    case ExecutionMode::DenormPreserve:
    case ExecutionMode::DenormFlushToZero:
    case ExecutionMode::SignedZeroInfNanPreserve:
    case ExecutionMode::RoundingModeRTE:
    case ExecutionMode::RoundingModeRTZ:
      add(Kind::Property, fmt::format("shader{}Float{}", name, m_[id].word(2)), name);
      break;
    default: break;
    }
  }
}

void Needs::addMemory(const GlobalOrder& globals) {
  BlockLayouts layouts(m_, true);
  for (const Id id : globals.insts) {
    const Inst& inst = m_[id];
    if (isVariableOp(inst.op) && storageOf(m_, inst.type) == StorageClass::Workgroup &&
        initializerOf(m_, id)) {
      add(Kind::Feature, "shaderZeroInitializeWorkgroupMemory", "initialized workgroup memory");
    }
    const BlockVerdict verdict = layouts.judge(id);
    if (!verdict.feature.empty()) add(Kind::Feature, verdict.feature, "a block's layout");
  }
}

void Needs::addInstruction(const Inst& inst) {
  switch (spec::of(inst.op).category) {
  case Category::Atomic: addAtomic(inst); break;
  case Category::NonUniform: addSubgroupTypes(inst); break;
  default: break;
  }
  if (inst.op == Op::ReadClockKHR) {
    const bool isDevice = constantBits(m_, inst.id(0)) == static_cast<uint64_t>(Scope::Device);
    add(Kind::Feature, isDevice ? "shaderDeviceClock" : "shaderSubgroupClock", "OpReadClockKHR");
  } else if (inst.op == Op::FmaKHR) {
    add(Kind::Feature, fmt::format("shaderFmaFloat{}", bitWidth(m_, inst.type)), "OpFmaKHR");
  } else if (inst.op == Op::GroupNonUniformRotateKHR && inst.size > 3) {
    add(Kind::Feature, "shaderSubgroupRotateClustered", "OpGroupNonUniformRotateKHR");
  }
}

// There is a feature for each kind of memory, type and operation.
void Needs::addAtomic(const Inst& inst) {
  const Id type = inst.op == Op::AtomicStore ? m_.typeOf(inst.id(3)) : inst.type;
  if (!type || isVector(m_, type)) return;
  const uint32_t width = bitWidth(m_, type);
  if (!isFloat(m_, type) && width != 64) return;
  const StorageClass storage = storageOf(m_, m_.typeOf(inst.id(0)));
  const std::string_view memory = storage == StorageClass::Workgroup ? "Shared"
                                  : storage == StorageClass::Image   ? "Image"
                                                                     : "Buffer";
  const bool isMinMax = inst.op == Op::AtomicFMinEXT || inst.op == Op::AtomicFMaxEXT;
  const std::string_view operation = inst.op == Op::AtomicFAddEXT ? "Add"
                                     : isMinMax                   ? "MinMax"
                                                                  : "s";
  add(Kind::Feature,
      fmt::format("shader{}{}{}Atomic{}", memory, isFloat(m_, type) ? "Float" : "Int", width,
                  operation),
      fmt::format("Op{}", spec::nameOf(inst.op)));
}

void Needs::addSubgroupTypes(const Inst& inst) {
  m_.forEachId(inst, [&](Id operand) {
    const Id type = m_.typeOf(operand);
    const uint32_t width = bitWidth(m_, type);
    if (width == 8 || width == 16 || (width == 64 && isInt(m_, type))) {
      add(Kind::Feature, "shaderSubgroupExtendedTypes", fmt::format("Op{}", spec::nameOf(inst.op)));
    }
  });
}

}  // namespace

std::vector<DeviceNeed> findDeviceNeeds(const Module& m, const GlobalOrder& globals,
                                        bool isKernel) {
  Needs needs(m);
  if (isKernel) {
    needs.addCapabilities(Kind::Extension, kOpenClExtensions);
    return needs.take();
  }
  needs.addCapabilities(Kind::Feature, kVulkanFeatures);
  needs.addMemory(globals);
  for (const Function& function : m.functions) {
    forEachInst(function, [&](Id id) { needs.addInstruction(m[id]); });
  }
  needs.addExecutionModes();
  needs.addCapabilities(Kind::SubgroupOperation, kVulkanSubgroupOperations);
  needs.addExtensions();
  return needs.take();
}

}  // namespace spirula::reflect
