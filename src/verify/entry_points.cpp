// The module's models, its entry points with their interfaces, and their execution modes.
#include <algorithm>
#include <set>

#include "verify/checks.h"

namespace spirula::verifier {
namespace {

using Model = ExecutionModel;
using Mode = ExecutionMode;

bool hasWorkgroups(Model model) {
  return isAnyOf(model, Model::GLCompute, Model::Kernel, Model::TaskNV, Model::MeshNV,
                 Model::TaskEXT, Model::MeshEXT);
}

bool suits(Mode mode, Model model) {
  using enum ExecutionMode;
  switch (mode) {
  case LocalSize:
  case LocalSizeId: return hasWorkgroups(model);
  case LocalSizeHint:
  case LocalSizeHintId:
  case VecTypeHint:
  case ContractionOff: return model == Model::Kernel;
  case PixelCenterInteger:
  case OriginUpperLeft:
  case OriginLowerLeft:
  case EarlyFragmentTests:
  case DepthReplacing:
  case DepthGreater:
  case DepthLess:
  case DepthUnchanged: return model == Model::Fragment;
  case Invocations:
  case InputPoints:
  case InputLines:
  case InputLinesAdjacency:
  case InputTrianglesAdjacency:
  case OutputLineStrip:
  case OutputTriangleStrip: return model == Model::Geometry;
  default: return true;
  }
}

bool isForGraphics(BuiltIn builtIn) { return builtIn <= BuiltIn::HelperInvocation; }

class EntryPointChecker {
 public:
  explicit EntryPointChecker(Context& c) : c_(c), m_(c.m) {}

  void check();

 private:
  void checkMode(const Inst& inst);
  void checkWorkgroupSize(const Inst& inst) const;
  void checkEntryPoint(const Inst& inst);
  void checkModes(Id function, Model model) const;
  void checkInterface(const Inst& inst, const std::vector<Id>& used) const;
  void checkVulkanVariables(Model model, const std::vector<Id>& used) const;
  void checkStageLimits(Id entry, Model model, const std::vector<Id>& functions);
  bool hasMode(Id function, Mode mode) const { return modes_.contains({function, mode}); }
  std::string titleOf(Id variable) const;

  Context& c_;
  const Module& m_;
  IdHashMap<std::vector<Model>> models_;
  std::set<std::pair<Id, Mode>> modes_;
  std::set<std::pair<Model, std::string_view>> names_;
  bool hasSizeBuiltIn_ = false;
};

void EntryPointChecker::check() {
  for (const Id id : m_.entryPoints) {
    std::vector<Model>& models = models_[m_[id].id(1)];
    const auto model = m_[id].as<Model>(0);
    if (std::ranges::find(models, model) == models.end()) models.push_back(model);
  }
  hasSizeBuiltIn_ = std::ranges::any_of(c_.globals.insts, [&](Id id) {
    return m_[id].annotations &&
           decorationValue(m_, id, Decoration::BuiltIn) == Operand(BuiltIn::WorkgroupSize).word;
  });
  for (const Id id : m_.executionModes) c_.attempt(id, [&] { checkMode(m_[id]); });
  for (const Id id : m_.entryPoints) c_.attempt(id, [&] { checkEntryPoint(m_[id]); });
  c_.uses.forEachCall([&](Id callee, Id call) {
    if (models_.contains(callee))
      c_.report(Severity::Error, call, "an entry point cannot be called");
  });
}

void EntryPointChecker::checkMode(const Inst& inst) {
  const auto mode = inst.as<Mode>(1);
  const std::vector<Model>* models = models_.find(inst.id(0));
  const bool isConditional = m_.mayHave(Op::ConditionalEntryPointINTEL);
  require(models != nullptr || isConditional, "the target must be an entry point");
  // Some modes stand once for each width or type.
  const bool isNew = modes_.emplace(inst.id(0), mode).second;
  if (!isNew && mode <= Mode::LocalSizeHintId) reject("{} is given twice", spec::nameOf(mode));
  for (size_t index = 0; models != nullptr && index < models->size(); ++index) {
    if (suits(mode, (*models)[index])) continue;
    reject("a {} entry point cannot have {}", spec::nameOf((*models)[index]), spec::nameOf(mode));
  }
  uint32_t ids = 0;
  m_.forEachId(inst, [&](Id operand) {
    if (ids++ == 0 || mode == Mode::FPFastMathDefault) return;
    require(isConstantOp(m_.opOf(operand)), "its operands must be constants");
  });
  require((ids > 1) == (inst.op == Op::ExecutionModeId),
          "OpExecutionModeId is for the modes that take ids, and only for those");
  if (isAnyOf(mode, Mode::LocalSize, Mode::LocalSizeId)) checkWorkgroupSize(inst);
}

void EntryPointChecker::checkWorkgroupSize(const Inst& inst) const {
  bool isFinal = !hasSizeBuiltIn_, hasZero = false;
  for (const Operand operand : inst.operands(2)) {
    std::optional<uint64_t> size = operand.word;
    if (inst.op == Op::ExecutionModeId) {
      c_.needInt(operand.id(), "a workgroup's size");
      size = constantBits(m_, operand.id());
    }
    isFinal &= size.has_value();
    hasZero |= size == 0U;
  }
  require(!hasZero || !isFinal, "a workgroup cannot have the size 0");
}

void EntryPointChecker::checkEntryPoint(const Inst& inst) {
  const auto model = inst.as<Model>(0);
  const Id function = inst.id(1);
  require(c_[function].role == Role::Function, "the entry point must be a function");
  if (!names_.emplace(model, inst.string(2)).second) {
    reject("another entry point is named '{}' too", inst.string(2));
  }
  const Inst& type = m_[m_[function].id(1)];
  require(m_.opOf(type.id(0)) == Op::TypeVoid, "an entry point cannot return a value");
  require(model == Model::Kernel || type.size == 1, "a shader's entry point takes no parameters");
  require(!linkageOf(m_, function), "an entry point cannot have linkage");
  checkModes(function, model);
  const StaticUses::Reach reach = c_.uses.reachFrom(function);
  checkInterface(inst, reach.variables);
  checkStageLimits(function, model, reach.functions);
  if (!c_.isVulkan) return;
  checkVulkanVariables(model, reach.variables);
  if (reach.recursiveCall)
    c_.report(Severity::Error, reach.recursiveCall, "Vulkan has no recursion");
}

void EntryPointChecker::checkModes(Id function, Model model) const {
  const bool hasSize = hasMode(function, Mode::LocalSize) || hasMode(function, Mode::LocalSizeId);
  require(!c_.isVulkan || model != Model::GLCompute || hasSize || hasSizeBuiltIn_ ||
              hasMode(function, Mode::TileShadingRateQCOM),
          "for Vulkan, a compute shader needs the execution mode LocalSize");
  require(model != Model::Fragment ||
              hasMode(function, Mode::OriginUpperLeft) != hasMode(function, Mode::OriginLowerLeft),
          "a fragment shader needs one of the modes OriginUpperLeft and OriginLowerLeft");
}

std::string EntryPointChecker::titleOf(Id variable) const {
  const std::string_view name = nameOf(m_, variable);
  if (!name.empty()) return fmt::format("the variable '{}'", name);
  return fmt::format("a variable of {}", c_.name(m_.typeOf(variable)));
}

void EntryPointChecker::checkInterface(const Inst& inst, const std::vector<Id>& used) const {
  const bool listsAll = m_.version >= spirvVersion(4);
  const auto belongs = [&](Id variable) {
    return listsAll ||
           isAnyOf(m_[variable].as<StorageClass>(0), StorageClass::Input, StorageClass::Output);
  };
  IdHashMap<bool> listed;
  std::set<uint32_t> builtInInputs;
  for (const Operand operand : inst.operands(2 + stringWords(inst.string(2)))) {
    const Id id = operand.id();
    require(isVariableOp(m_.opOf(id)) && c_[id].role == Role::Value && c_[id].block == 0,
            "the interface lists only module-level variables");
    if (!belongs(id)) {
      reject("before SPIR-V 1.4, the interface has only inputs and outputs, not {}", titleOf(id));
    }
    if (std::exchange(listed[id], true)) {
      if (listsAll) reject("it lists {} twice", titleOf(id));
      continue;
    }
    const std::optional<uint32_t> builtIn = decorationValue(m_, id, Decoration::BuiltIn);
    if (c_.isVulkan && builtIn && m_[id].as<StorageClass>(0) == StorageClass::Input &&
        !builtInInputs.insert(*builtIn).second) {
      reject("for Vulkan, only one input may be {}", spec::nameOf(static_cast<BuiltIn>(*builtIn)));
    }
  }
  for (const Id id : used) {
    if (belongs(id) && !listed.contains(id)) {
      reject("the entry point uses {}, which its interface must list", titleOf(id));
    }
  }
}

void EntryPointChecker::checkVulkanVariables(Model model, const std::vector<Id>& used) const {
  uint32_t pushConstants = 0;
  for (const Id id : used) {
    const auto storage = m_[id].as<StorageClass>(0);
    const auto builtIn = decorationValue(m_, id, Decoration::BuiltIn);
    if (storage == StorageClass::PushConstant) ++pushConstants;
    if ((storage == StorageClass::Workgroup && !hasWorkgroups(model)) ||
        (storage == StorageClass::Output && model == Model::GLCompute)) {
      reject("a {} entry point cannot use {} storage", spec::nameOf(model), spec::nameOf(storage));
    }
    if (model != Model::GLCompute || storage != StorageClass::Input) continue;
    if (builtIn && isForGraphics(static_cast<BuiltIn>(*builtIn))) {
      reject("{} is no input that a compute shader has", titleOf(id));
    }
  }
  require(pushConstants <= 1 || c_.has(Capability::PushConstantBanksNV),
          "for Vulkan, an entry point may use only one block of push constants");
}

void EntryPointChecker::checkStageLimits(Id entry, Model model, const std::vector<Id>& functions) {
  if (model == Model::Fragment && !c_.isVulkan) return;
  const bool hasDerivatives = model == Model::Fragment ||
                              hasMode(entry, Mode::DerivativeGroupQuadsKHR) ||
                              hasMode(entry, Mode::DerivativeGroupLinearKHR);
  for (const Id function : functions) {
    const StageLimits limits = c_.stageLimits.get(function);
    for (const auto& [id, isAllowed] :
         {std::pair(limits.fragmentOnly, model == Model::Fragment),
          std::pair(limits.derivative, hasDerivatives),
          std::pair(limits.workgroupOnly,
                    hasWorkgroups(model) || model == Model::TessellationControl)}) {
      if (!id || isAllowed) continue;
      c_.report(Severity::Error, id,
                fmt::format("a {} entry point cannot use this", spec::nameOf(model)));
    }
  }
}

}  // namespace

void checkModels(Context& c) {
  const AddressingModel addressing = c.m.addressingModel;
  const bool isPhysical =
      isAnyOf(addressing, AddressingModel::Physical32, AddressingModel::Physical64);
  if ((c.isVulkan && isPhysical) || (c.isOpenCl && !isPhysical)) {
    reject("the target {} has no {} addressing", c.target.name, spec::nameOf(addressing));
  }
  if (c.isOpenCl && c.m.memoryModel != MemoryModel::OpenCL) {
    reject("the target {} has no {} memory model", c.target.name, spec::nameOf(c.m.memoryModel));
  }
  require(!c.has(Capability::VulkanMemoryModel) || c.m.memoryModel == MemoryModel::Vulkan,
          "the capability VulkanMemoryModel needs the memory model Vulkan");
}

void checkEntryPoints(Context& c) { EntryPointChecker(c).check(); }

}  // namespace spirula::verifier
