// The module's models, its entry points with their interfaces, and their execution modes.
#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "support/limits.h"
#include "support/wording.h"
#include "verify/built_ins.h"
#include "verify/checks.h"

namespace spirula::verifier {
namespace {

using Model = ExecutionModel;
using Mode = ExecutionMode;

class EntryPointChecker {
 public:
  explicit EntryPointChecker(Context& c) : c_(c), m_(c.m) {}

  void check();

 private:
  void checkMode(const Inst& inst);
  void checkWorkgroupSize(view::Mode given) const;
  void checkEntryPoint(view::EntryPoint entry);
  void checkInterface(view::EntryPoint entry, const std::vector<Id>& used);
  void checkPushConstants(const std::vector<Id>& used) const;
  void checkBuiltInsDiffer(Id variable);
  std::string titleOf(Id variable) const;

  Context& c_;
  const Module& m_;
  struct Entered {
    std::vector<Model> models;
    std::vector<Id> modes;
  };
  IdHashMap<Entered> functions_;
  std::vector<std::pair<StorageClass, BuiltIn>> builtIns_;  // Of the entry point at hand.
  std::set<std::pair<Model, std::string_view>> names_;
  IdHashMap<Id> listedBy_;  // For each variable, the last entry point that lists it.
};

void EntryPointChecker::check() {
  for (const Id id : m_.entryPoints) {
    const view::EntryPoint entry{m_[id]};
    std::vector<Model>& models = functions_[entry.function].models;
    if (std::ranges::find(models, entry.model) == models.end()) models.push_back(entry.model);
  }
  for (const Id id : m_.executionModes) {
    c_.current = id;
    c_.attempt(id, [&] { checkMode(m_[id]); });
  }
  for (const Id id : m_.entryPoints) {
    c_.current = id;
    c_.attempt(id, [&] { checkEntryPoint({m_[id]}); });
  }
  c_.uses.forEachCall([&](Id callee, Id call) {
    if (const Entered* entered = functions_.find(callee); entered && !entered->models.empty())
      c_.report(Severity::Error, call, "an entry point cannot be called");
  });
}

void EntryPointChecker::checkMode(const Inst& inst) {
  const view::Mode given{inst};
  const Mode mode = given.mode;
  Entered& entered = functions_[given.function];
  const bool isConditional = m_.mayHave(Op::ConditionalEntryPointINTEL);
  require(!entered.models.empty() || isConditional, "the target must be an entry point");
  entered.modes.push_back(c_.current);
  if (entered.modes.size() == limits::kModesOfEntryPoint + 1) {
    reject("an entry point has {} execution modes at most", limits::kModesOfEntryPoint);
  }
  if (entered.modes.size() > limits::kModesOfEntryPoint) return;
  // Some modes stand once for each width or type.
  const auto isSame = [&](Id other) { return view::Mode{m_[other]}.mode == mode; };
  if (mode <= Mode::LocalSizeHintId && std::ranges::count_if(entered.modes, isSame) > 1) {
    reject("{} is given twice", spec::nameOf(mode));
  }
  for (const Model model : entered.models) {
    if ((modelsOf(mode) & bitOf(model)) != 0) continue;
    reject("{} entry point cannot have {}", withArticle(spec::nameOf(model)), spec::nameOf(mode));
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
  const Stage stage{entry, functions_[function].modes, m_};
  checkModesTogether(c_, stage);
  const StaticUses::Reach reach = c_.uses.reachFrom(function);
  checkInterface(entry, reach.variables);
  checkExecutionModel(c_, stage, reach);
  if (!stage.isIn(models::kCompute | models::kKernel)) checkStageInterface(c_, stage);
  if (!c_.isVulkan) return;
  checkPushConstants(reach.variables);
  if (!reach.recursiveCall) return;
  c_.report(Severity::Error, reach.recursiveCall,
            "Vulkan has no recursion" + c_.cite("None-04634"));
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
  builtIns_.clear();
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
    if (c_.isVulkan) checkBuiltInsDiffer(id);
  }
  for (const Id id : used) {
    if (belongs(id) && listedBy_.get(id) != c_.current) {
      reject("the entry point uses {}, which its interface must list", titleOf(id));
    }
  }
}

void EntryPointChecker::checkBuiltInsDiffer(Id variable) {
  const StorageClass storage = view::Variable{m_[variable]}.storage;
  const bool isInput = storage == StorageClass::Input;
  if (!isInput && storage != StorageClass::Output) return;
  forEachBuiltIn(m_, variable, [&](BuiltIn builtIn, uint32_t member) {
    if (std::ranges::count(builtIns_, std::pair(storage, builtIn)) == 0) {
      builtIns_.emplace_back(storage, builtIn);
      return;
    }
    // spirv-val does not look into arrays of blocks.
    const bool isInArray = member != kWholeTarget && isArray(m_, dataTypeOf(m_, variable));
    c_.report(isInArray ? Severity::Warning : Severity::Error, c_.current,
              fmt::format("for Vulkan, only one {} may be {}{}", isInput ? "input" : "output",
                          spec::nameOf(builtIn),
                          c_.cite(isInput ? "OpEntryPoint-09658" : "OpEntryPoint-09659")));
  });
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
