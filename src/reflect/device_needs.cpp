#include "reflect/device_needs.h"

#include <algorithm>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "reflect/device_names.h"
#include "reflect/opencl_features.h"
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
  void addSubgroupRules(const EntryPoint& entry);
  void addOpenClDenormals();
  std::vector<DeviceNeed> take() { return std::move(needs_); }
  void add(Kind kind, std::string_view name, std::string_view neededBy, uint32_t coreSince = 0);

 private:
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
    const view::Mode mode{m_[id]};
    const std::string name = spec::nameOf(mode.mode);
    switch (mode.mode) {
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
      add(Kind::Property, fmt::format("shader{}Float{}", name, mode.parameters[0].word), name);
      break;
    default: break;
    }
  }
}

void Needs::addSubgroupRules(const EntryPoint& entry) {
  if (entry.subgroupSize) add(Kind::Feature, "subgroupSizeControl", "a required subgroup size");
  if (entry.needsFullSubgroups) add(Kind::Feature, "computeFullSubgroups", "cooperative matrices");
}

// OpenCL has no mode for them: a device keeps them or not, and always keeps those of f64.
void Needs::addOpenClDenormals() {
  const std::string_view reason = "--denormals preserve";
  add(Kind::Property, "CL_FP_DENORM in CL_DEVICE_SINGLE_FP_CONFIG", reason);
  if (declared_.contains(Capability::Float16)) {
    add(Kind::Property, "CL_FP_DENORM in CL_DEVICE_HALF_FP_CONFIG", reason);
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
    const bool isDevice =
        constantBits(m_, view::Unary{inst}.value) == static_cast<uint64_t>(Scope::Device);
    add(Kind::Feature, isDevice ? "shaderDeviceClock" : "shaderSubgroupClock", "OpReadClockKHR");
  } else if (inst.op == Op::FmaKHR) {
    add(Kind::Feature, fmt::format("shaderFmaFloat{}", bitWidth(m_, inst.type)), "OpFmaKHR");
  } else if (inst.op == Op::GroupNonUniformRotateKHR && inst.size > 3) {
    add(Kind::Feature, "shaderSubgroupRotateClustered", "OpGroupNonUniformRotateKHR");
  }
}

// There is a feature for each kind of memory, type and operation.
void Needs::addAtomic(const Inst& inst) {
  const view::Atomic atomic{inst};
  const Id type = inst.op == Op::AtomicStore ? m_.typeOf(atomic.value) : inst.type;
  if (!type || isVector(m_, type)) return;
  const uint32_t width = bitWidth(m_, type);
  if (!isFloat(m_, type) && width != 64) return;
  const StorageClass storage = storageOf(m_, m_.typeOf(atomic.pointer));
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
                                        const Description& description) {
  Needs needs(m);
  if (description.isKernel) {
    needs.addCapabilities(Kind::Extension, kOpenClExtensions);
    needs.addCapabilities(Kind::Feature, kOpenClFeatures);
    findOpenClFeatures(m, globals, [&](std::string_view name, std::string_view neededBy) {
      needs.add(Kind::Feature, name, neededBy);
    });
    if (description.choices.preservesDenormals) needs.addOpenClDenormals();
    return needs.take();
  }
  needs.addCapabilities(Kind::Feature, kVulkanFeatures);
  needs.addMemory(globals);
  for (const Function& function : m.functions) {
    forEachInst(function, [&](Id id) { needs.addInstruction(m[id]); });
  }
  needs.addExecutionModes();
  for (const EntryPoint& entry : description.entryPoints) needs.addSubgroupRules(entry);
  needs.addCapabilities(Kind::SubgroupOperation, kVulkanSubgroupOperations);
  needs.addExtensions();
  return needs.take();
}

}  // namespace spirula::reflect
