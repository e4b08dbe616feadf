#include "passes/legalize/memory/specialize.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/disjoint_sets.h"
#include "passes/legalize/memory/shared_variables.h"

namespace spirula::legalize {
namespace {

// Kernels have a variable each for a buffer, so that what one does with it costs no other anything.
// They share them once the copies have grown to this many times the module, and more.
constexpr uint64_t kGrowthBeforeSharing = 16, kSizeBeforeSharing = 1 << 15;

// Kernels that pass their variables to a function of this size, and do not access them, share them
// from the start.
constexpr uint64_t kLongFunction = 256;

using Key = std::vector<uint32_t>;

class Specializer {
 public:
  Specializer(Module& m, IdHashMap<const Function*> templates, PointerTrace trace)
      : m_(m), templates_(std::move(templates)), trace_(std::move(trace)) {}

  SpecializedCalls run() {
    uint64_t budget = kSizeBeforeSharing;
    for (const Function& function : m_.functions) budget += kGrowthBeforeSharing * sizeOf(function);
    findWrappers();
    for (size_t index = 0, count = m_.functions.size(); index < count; ++index) {
      Function& function = m_.functions[index];
      if (templates_.contains(function.id)) continue;
      sharesBuffers_ = copiedSize_ > budget;
      wrapper_ = !sharesBuffers_ && wrappers_.contains(function.id) ? function.id : Id{};
      redirectCalls(function);
      if (sharesBuffers_ || wrapper_) shared_.apply(m_, function);
      wrapper_ = {};
      for (; !pending_.empty(); pending_.pop_front()) fill(pending_.front());
    }
    std::erase_if(m_.functions, [&](const Function& each) { return templates_.contains(each.id); });
    if (!shared_.empty()) {
      for (const Id entryPoint : m_.entryPoints) shared_.apply(m_, m_[entryPoint]);
      std::erase_if(m_.globals, [&](Id global) { return shared_.resolve(global) != global; });
    }
    return std::move(result_);
  }

 private:
  // For each parameter, the variables that it may point into; none stands for device memory.
  using Targets = std::vector<std::vector<Id>>;

  struct Copy {
    Function* function;
    const Function* original;
    Targets targets;
  };

  bool isLocal(Id variable) const {
    return standInTypes_.contains(variable) ||
           (variable && view::Variable{m_[variable]}.storage == StorageClass::Function);
  }
  Id typeOfLocal(Id variable) const {
    const Id type = standInTypes_.get(variable);
    return type ? type : dataTypeOf(m_, variable);
  }
  Id copyOf(Id id) const {
    const Id copy = copies_.get(id);
    return copy ? copy : id;
  }

  bool isLongCall(const Inst& inst) const {
    return inst.op == Op::FunctionCall && longTemplates_.contains(view::Call{inst}.callee);
  }

  // The kernels that call a long function, if there are several.
  void findWrappers() {
    if (m_.entryPoints.size() < 2 || m_.mayImportOtherSets()) return;
    for (const Function& function : m_.functions) {
      if (templates_.contains(function.id) && sizeOf(function) >= kLongFunction)
        longTemplates_[function.id] = 1;
    }
    if (longTemplates_.empty()) return;
    const IdHashMap<Function*> functions = indexFunctions(m_);
    for (const Id entry : m_.entryPoints) {
      const Id kernel = view::EntryPoint{m_[entry]}.function;
      forEachInst(m_, *functions.get(kernel), [&](Id, const Inst& inst) {
        if (isLongCall(inst)) wrappers_[kernel] = 1;
      });
    }
    if (wrappers_.size() < 2) return wrappers_.clear();
    sharer_.emplace(m_);
  }

  void shareArguments(const view::Call& call) {
    Key key{call.callee.raw};
    std::vector<Id> variables;
    for (const Operand argument : call.arguments) {
      const ObjectSet& objects = trace_.originOf(argument.id()).objects;
      if (objects.size() > kFewObjects) return;
      key.push_back(static_cast<uint32_t>(objects.size()));
      for (const ObjectIndex index : objects) {
        const Object& object = trace_.objects[index];
        if (!object.variable || isLocal(object.variable)) continue;
        if (!object.accesses.empty()) return;
        const Id variable = shared_.resolve(object.variable);
        const auto found = std::ranges::find(variables, variable);
        key.push_back(static_cast<uint32_t>(found - variables.begin()));
        if (found == variables.end()) variables.push_back(variable);
      }
    }
    key.push_back(static_cast<uint32_t>(variables.size()));
    sharer_->share(wrapper_, std::move(key), variables, shared_);
  }

  // The first buffer that was met with the same type, binding, name and decorations.
  Id share(Id variable) {
    if (!sharesBuffers_ || !variable || !hasDecoration(m_, variable, Decoration::Binding) ||
        !isStorageBuffer(m_, variable)) {
      return variable;
    }
    Key key{dataTypeOf(m_, variable).raw};
    for (const Id note : annotationsOf(m_, variable)) {
      key.push_back(static_cast<uint32_t>(m_.opOf(note)));
      for (const Operand operand : m_[note].operands()) key.push_back(operand.word);
    }
    const Id first = buffers_.try_emplace(std::move(key), variable).first->second;
    shared_.add(variable, first);
    return first;
  }

  // `pointer` is as it was traced, and the result as the function at hand has it.
  std::vector<Id> variablesBehind(Id pointer) {
    std::vector<Id> variables;
    for (const ObjectIndex object : trace_.originOf(pointer).objects) {
      const Id variable = trace_.objects[object].variable;
      if (const std::vector<Id>* given = given_.find(variable)) {
        variables.insert(variables.end(), given->begin(), given->end());
      } else {
        variables.push_back(wrapper_ ? shared_.resolve(variable) : share(copyOf(variable)));
      }
    }
    std::ranges::sort(variables, {}, &Id::raw);
    variables.erase(std::ranges::unique(variables).begin(), variables.end());
    return variables;
  }

  void redirectCalls(const Function& traced) {
    forEachInstOf(Op::FunctionCall, m_, traced, [&](Id id, const Inst& inst) {
      if (!templates_.contains(view::Call{inst}.callee)) return;
      if (wrapper_ && isLongCall(inst)) shareArguments({inst});
      redirect(copyOf(id), {inst});
    });
  }

  void redirect(Id call, const view::Call& traced) {
    Targets targets;
    std::vector<Id> locals;
    IdHashMap<uint32_t> positions;  // In `locals`.
    Key key{traced.callee.raw};
    for (const Operand argument : traced.arguments) {
      const std::vector<Id>& variables = targets.emplace_back(variablesBehind(argument.id()));
      key.push_back(static_cast<uint32_t>(variables.size()));
      for (const Id variable : variables) {
        if (!isLocal(variable)) {
          key.push_back(variable.raw);
          if (wrapper_) sharer_->fix(variable);
          continue;
        }
        if (!positions.contains(variable)) {
          positions[variable] = static_cast<uint32_t>(locals.size());
          locals.push_back(variable);
        }
        key.insert(key.end(), {typeOfLocal(variable).raw, positions.get(variable)});
      }
    }
    Function*& callee = instances_[std::move(key)];
    if (!callee) {
      callee = &declare(*templates_.get(traced.callee), locals);
      for (std::vector<Id>& variables : targets) {
        for (Id& variable : variables) {
          if (isLocal(variable))
            variable = callee->params[targets.size() + positions.get(variable)];
        }
      }
      pending_.push_back({callee, templates_.get(traced.callee), std::move(targets)});
    }

    std::vector<Operand> operands(m_[call].operands().begin(), m_[call].operands().end());
    operands[view::Call::kCallee] = callee->id;
    for (const Id local : locals) {
      result_.passed.push_back({callee->params[operands.size() - view::Call::kArguments], local});
      operands.emplace_back(local);
    }
    m_.define(call, Op::FunctionCall, m_.typeOf(call), operands);
  }

  Function& declare(const Function& original, Ids locals) {
    Function& function = m_.functions.emplace_back(Function{m_.clone(original.id)});
    removeDecoration(m_, function.id, Decoration::LinkageAttributes);
    for (const Id param : original.params) function.params.push_back(m_.clone(param));
    for (const Id local : locals) {
      const Id standIn = m_.create(Op::FunctionParameter, m_.typeOf(local), {}, m_[local].loc);
      const Id type = typeOfLocal(local);
      standInTypes_[standIn] = type;
      result_.rules.standIns.insert(standIn);
      function.params.push_back(standIn);
    }
    return function;
  }

  void fill(Copy& copy) {
    const Function& original = *copy.original;
    Function& function = *copy.function;
    for (size_t index = 0; index < original.params.size(); ++index) {
      copies_[original.params[index]] = function.params[index];
      given_[original.params[index]] = std::move(copy.targets[index]);
    }
    function.variables = original.variables;
    function.blocks = original.blocks;
    const auto clone = [&](Id& id) {
      if (id) id = copies_[id] = m_.clone(id);
    };
    for (Id& variable : function.variables) clone(variable);
    for (Block& block : function.blocks) {
      clone(block.label);
      clone(block.loopHint);
      for (Id& inst : block.insts) clone(inst);
    }
    forEachInst(function, [&](Id id) {
      m_.forEachIdOperand(m_[id], [&](Operand& operand) { operand = copyOf(operand.id()); });
    });
    copiedSize_ += sizeOf(function);
    redirectCalls(original);
  }

  Module& m_;
  IdHashMap<const Function*> templates_;
  PointerTrace trace_;  // With parameters as objects.
  SpecializedCalls result_;
  std::map<Key, Function*> instances_;
  std::deque<Copy> pending_;
  IdHashMap<Id> standInTypes_;
  // Both hold for the latest copy of each function.
  IdMap<Id> copies_;
  IdHashMap<std::vector<Id>> given_;

  uint64_t copiedSize_ = 0;
  bool sharesBuffers_ = false;
  std::map<Key, Id> buffers_;
  Replacements shared_;

  IdHashMap<uint8_t> longTemplates_, wrappers_;
  std::optional<VariableSharer> sharer_;
  Id wrapper_;  // The function at hand, if it is one.
};

}  // namespace

SpecializedCalls specializeCalls(Module& m, const Target& target, PointerTypeMap& types) {
  IdHashMap<const Function*> templates = findPointerCallees(m);
  if (templates.empty()) return {};
  PointerTrace trace = tracePointers(m, target, types, {.areObjects = true});
  return Specializer(m, std::move(templates), std::move(trace)).run();
}

std::vector<ObjectIndex> joinPassedObjects(PointerTrace& trace, const SpecializedCalls& calls) {
  DisjointSets sets(trace.objects.size());
  // Callers come first, so the argument's set is already named by a variable.
  for (const auto [standIn, variable] : calls.passed)
    sets.join(trace.objectOf(standIn), trace.objectOf(variable));
  std::vector<ObjectIndex> models(trace.objects.size());
  for (ObjectIndex index = 0; index < models.size(); ++index) {
    models[index] = sets.find(index);
    if (models[index] == index) continue;
    const std::vector<Access>& own = trace.objects[index].accesses;
    std::vector<Access>& all = trace.objects[models[index]].accesses;
    all.insert(all.end(), own.begin(), own.end());
  }
  return models;
}

}  // namespace spirula::legalize
