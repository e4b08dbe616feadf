// The module's models, its entry points with their interfaces, and their execution modes.
#include <algorithm>
#include <set>

#include "support/limits.h"
#include "support/wording.h"
#include "verify/checks.h"

namespace spirula::verifier {
namespace {

using Model = ExecutionModel;
using Mode = ExecutionMode;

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

class EntryPointChecker {
 public:
  explicit EntryPointChecker(Context& c) : c_(c), m_(c.m) {}

  void check();

 private:
  void checkMode(const Inst& inst);
  void checkWorkgroupSize(view::Mode given) const;
  void checkEntryPoint(view::EntryPoint entry);
  void checkModes(Id function, Model model) const;
  void checkInterface(view::EntryPoint entry, const std::vector<Id>& used);
  void checkPushConstants(const std::vector<Id>& used) const;
  bool hasMode(Id function, Mode mode) const { return modes_.contains({function, mode}); }
  std::string titleOf(Id variable) const;

  Context& c_;
  const Module& m_;
  IdHashMap<std::vector<Model>> models_;
  std::set<std::pair<Id, Mode>> modes_;
  IdHashMap<uint32_t> modeCounts_;
  std::set<std::pair<Model, std::string_view>> names_;
  IdHashMap<Id> listedBy_;  // For each variable, the last entry point that lists it.
};

void EntryPointChecker::check() {
  for (const Id id : m_.entryPoints) {
    const view::EntryPoint entry{m_[id]};
    std::vector<Model>& models = models_[entry.function];
    if (std::ranges::find(models, entry.model) == models.end()) models.push_back(entry.model);
  }
  for (const Id id : m_.executionModes) c_.attempt(id, [&] { checkMode(m_[id]); });
  for (const Id id : m_.entryPoints) {
    c_.current = id;
    c_.attempt(id, [&] { checkEntryPoint({m_[id]}); });
  }
  c_.uses.forEachCall([&](Id callee, Id call) {
    if (models_.contains(callee))
      c_.report(Severity::Error, call, "an entry point cannot be called");
  });
}

void EntryPointChecker::checkMode(const Inst& inst) {
  const view::Mode given{inst};
  const Mode mode = given.mode;
  const std::vector<Model>* models = models_.find(given.function);
  const bool isConditional = m_.mayHave(Op::ConditionalEntryPointINTEL);
  require(models != nullptr || isConditional, "the target must be an entry point");
  if (modeCounts_[given.function]++ == limits::kModesOfEntryPoint) {
    reject("an entry point has {} execution modes at most", limits::kModesOfEntryPoint);
  }
  // Some modes stand once for each width or type.
  const bool isNew = modes_.emplace(given.function, mode).second;
  if (!isNew && mode <= Mode::LocalSizeHintId) reject("{} is given twice", spec::nameOf(mode));
  for (size_t index = 0; models != nullptr && index < models->size(); ++index) {
    if (suits(mode, (*models)[index])) continue;
    reject("{} entry point cannot have {}", withArticle(spec::nameOf((*models)[index])),
           spec::nameOf(mode));
  }
  c_.requireForVulkan(mode != Mode::OriginLowerLeft, "OriginLowerLeft-04653",
                      "for Vulkan, the origin is OriginUpperLeft");
  c_.requireForVulkan(mode != Mode::PixelCenterInteger, "PixelCenterInteger-04654",
                      "Vulkan has no PixelCenterInteger");
  uint32_t ids = 0;
  m_.forEachId(inst, [&](Id operand) {
    if (ids++ == 0 || mode == Mode::FPFastMathDefault) return;
    require(isConstantOp(m_.opOf(operand)), "its operands must be constants");
  });
  require((ids > 1) == (inst.op == Op::ExecutionModeId),
          "OpExecutionModeId is for the modes that take ids, and only for those");
  if (isAnyOf(mode, Mode::LocalSize, Mode::LocalSizeId)) checkWorkgroupSize(given);
}

void EntryPointChecker::checkWorkgroupSize(view::Mode given) const {
  bool isFinal = !c_.hasSizeBuiltIn, hasZero = false;
  for (const Operand operand : given.parameters) {
    std::optional<uint64_t> size = operand.word;
    if (given.mode == Mode::LocalSizeId) {
      c_.needInt(operand.id(), "a workgroup's size");
      size = constantBits(m_, operand.id());
    }
    isFinal &= size.has_value();
    hasZero |= size == 0U;
  }
  require(!hasZero || !isFinal, "a workgroup cannot have the size 0");
}

void EntryPointChecker::checkEntryPoint(view::EntryPoint entry) {
  const Id function = entry.function;
  require(c_[function].role == Role::Function, "the entry point must be a function");
  if (!names_.emplace(entry.model, entry.name()).second) {
    reject("another entry point is named '{}' too", entry.name());
  }
  const view::FunctionType type{m_[view::Function{m_[function]}.type]};
  c_.require(m_.opOf(type.result) == Op::TypeVoid, "None-04633",
             "an entry point cannot return a value");
  c_.require(entry.model == Model::Kernel || type.params.empty(), "None-04633",
             "a shader's entry point takes no parameters");
  require(!linkageOf(m_, function), "an entry point cannot have linkage");
  checkModes(function, entry.model);
  const StaticUses::Reach reach = c_.uses.reachFrom(function);
  checkInterface(entry, reach.variables);
  checkExecutionModel(c_, entry.model, reach,
                      hasMode(function, Mode::DerivativeGroupQuadsKHR) ||
                          hasMode(function, Mode::DerivativeGroupLinearKHR));
  if (!c_.isVulkan) return;
  checkPushConstants(reach.variables);
  if (!reach.recursiveCall) return;
  c_.report(Severity::Error, reach.recursiveCall,
            "Vulkan has no recursion" + c_.cite("None-04634"));
}

void EntryPointChecker::checkModes(Id function, Model model) const {
  const bool hasSize = hasMode(function, Mode::LocalSize) || hasMode(function, Mode::LocalSizeId) ||
                       c_.hasSizeBuiltIn || hasMode(function, Mode::TileShadingRateQCOM);
  c_.requireForVulkan(model != Model::GLCompute || hasSize, "None-10685",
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

void EntryPointChecker::checkInterface(view::EntryPoint entry, const std::vector<Id>& used) {
  const bool listsAll = m_.version >= spirvVersion(4);
  const auto belongs = [&](Id variable) {
    return listsAll ||
           isAnyOf(view::Variable{m_[variable]}.storage, StorageClass::Input, StorageClass::Output);
  };
  std::set<std::pair<StorageClass, uint32_t>> builtIns;
  for (const Operand operand : entry.interface()) {
    const Id id = operand.id();
    require(isVariableOp(m_.opOf(id)) && c_[id].role == Role::Value && c_[id].block == 0,
            "the interface lists only module-level variables");
    if (!belongs(id)) {
      reject("before SPIR-V 1.4, the interface has only inputs and outputs, not {}", titleOf(id));
    }
    if (std::exchange(listedBy_[id], c_.current) == c_.current) {
      if (listsAll) reject("it lists {} twice", titleOf(id));
      continue;
    }
    const StorageClass storage = view::Variable{m_[id]}.storage;
    if (!c_.isVulkan || !isAnyOf(storage, StorageClass::Input, StorageClass::Output)) continue;
    const std::optional<uint32_t> builtIn = decorationValue(m_, id, Decoration::BuiltIn);
    if (!builtIn || builtIns.emplace(storage, *builtIn).second) continue;
    const bool isInput = storage == StorageClass::Input;
    reject("for Vulkan, only one {} may be {}{}", isInput ? "input" : "output",
           spec::nameOf(BuiltIn{*builtIn}),
           c_.cite(isInput ? "OpEntryPoint-09658" : "OpEntryPoint-09659"));
  }
  for (const Id id : used) {
    if (belongs(id) && listedBy_.get(id) != c_.current) {
      reject("the entry point uses {}, which its interface must list", titleOf(id));
    }
  }
}

void EntryPointChecker::checkPushConstants(const std::vector<Id>& used) const {
  const auto count = std::ranges::count_if(
      used, [&](Id id) { return view::Variable{m_[id]}.storage == StorageClass::PushConstant; });
  c_.require(count <= 1 || c_.has(Capability::PushConstantBanksNV), "OpEntryPoint-06674",
             "for Vulkan, an entry point may use only one block of push constants");
}

}  // namespace

void checkModels(Context& c) {
  const AddressingModel addressing = c.m.addressingModel;
  const bool isPhysical =
      isAnyOf(addressing, AddressingModel::Physical32, AddressingModel::Physical64);
  if ((c.isVulkan && isPhysical) || (c.isOpenCl && !isPhysical)) {
    reject("the target {} has no {} addressing{}", c.target.name, spec::nameOf(addressing),
           c.cite("None-04635"));
  }
  if (c.isOpenCl && c.m.memoryModel != MemoryModel::OpenCL) {
    reject("the target {} has no {} memory model", c.target.name, spec::nameOf(c.m.memoryModel));
  }
  require(!c.has(Capability::VulkanMemoryModel) || c.m.memoryModel == MemoryModel::Vulkan,
          "the capability VulkanMemoryModel needs the memory model Vulkan");
}

void checkEntryPoints(Context& c) { EntryPointChecker(c).check(); }

}  // namespace spirula::verifier
