#include "passes/opt/inline_fields.h"

#include <algorithm>

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "ir/type_parts.h"

namespace spirula::opt {
namespace {

constexpr size_t kMaxFields = 16;
// How far a chain of offsets is followed, which keeps the time linear.
constexpr uint32_t kMaxOffsets = 8;

bool mayBePrivate(const Module& m, Id type) {
  if (!isPointer(m, type)) return false;
  const StorageClass storage = storageOf(m, type);
  return storage == StorageClass::Function || storage == StorageClass::Private ||
         storage == StorageClass::Generic;
}

bool isLocalPointer(const Module& m, Id value) {
  return isPointer(m, m.typeOf(value)) && storageOf(m, m.typeOf(value)) == StorageClass::Function;
}

// Of a plain load; zero for its type's own.
uint32_t alignmentOf(const Inst& load) { return load.size > 2 ? load.word(2) : 0; }

// The local variable or the parameter that the pointer leads into, or none.
Id rootOf(const Module& m, Id pointer) {
  for (uint32_t step = 0; pointer && step < kMaxOffsets; ++step) {
    if (m.opOf(pointer) == Op::FunctionParameter) return pointer;
    if (isVariableOp(m.opOf(pointer))) return isLocalPointer(m, pointer) ? pointer : Id{};
    pointer = basePointerOf(m, m[pointer]);
  }
  return {};
}

// For two roots in one function, of which one is written.
bool areApart(const Module& m, Id first, Id second) {
  const auto isAlone = [&](Id root) {
    return isVariableOp(m.opOf(root)) ||
           hasParameterAttribute(m, root, FunctionParameterAttribute::NoAlias);
  };
  return first && second && first != second && (isAlone(first) || isAlone(second));
}

class FieldPasser {
 public:
  FieldPasser(Module& m, CallGraph& graph) : m_(m), graph_(graph), b_(m) {
    for (const CallGraph::Node* node : graph.postorder()) {
      for (const Id call : node->calls) callsTo_[view::Call{m[call]}.callee].push_back(call);
    }
  }

  bool run(FunctionRef<bool(Id)> isWanted) {
    for (const CallGraph::Node* node : graph_.postorder()) {
      Function& function = *node->function;
      if (std::ranges::any_of(node->calls, [&](Id call) { return hasChangedCallee(call); }))
        loadArguments(function);
      findWrites(function);
      if (node->isRoot || writesAnywhere_.contains(function.id)) continue;
      findFields(function, isWanted);
      takeFields(function);
    }
    return !oldParams_.empty();
  }

 private:
  struct Field {
    int64_t offset;
    Id type;
    uint32_t alignment;
    Id param{};
  };
  struct Address {
    Id param;
    int64_t offset = 0;
  };
  struct Candidate {
    bool isFit = true;
    std::vector<Field> fields{};
  };

  bool hasChangedCallee(Id call) const { return oldParams_.contains(view::Call{m_[call]}.callee); }
  // Null unless the parameter is, so far, to be replaced.
  Candidate* candidate(Id param) {
    Candidate* found = candidates_.find(param);
    return found && found->isFit ? found : nullptr;
  }

  // What a function writes of its callers' private memory.

  void findWrites(const Function& function) {
    bool isAnywhere = function.blocks.empty();
    const auto write = [&](Id pointer) {
      if (!mayBePrivate(m_, m_.typeOf(pointer))) return;
      const Id root = rootOf(m_, pointer);
      isAnywhere |= !root;
      if (root) written_.insert(root);
    };
    forEachInst(m_, function, [&](Id id, const Inst& inst) {
      if (inst.op == Op::FunctionCall) {
        const Function& callee = *graph_.calleeOf(id).function;
        isAnywhere |= writesAnywhere_.contains(callee.id);
        for (size_t index = 0; index < callee.params.size(); ++index) {
          if (written_.contains(callee.params[index]))
            write(view::Call{inst}.arguments[index].id());
        }
      } else if (const MemoryEffect effect = memoryEffectOf(inst); effect.read || effect.written) {
        if (effect.written) write(effect.written);
      } else if (effectOf(m_, inst) != Effect::Pure) {
        isAnywhere |= inst.op == Op::FunctionPointerCallINTEL;
        m_.forEachId(inst, write);
      }
    });
    if (isAnywhere) writesAnywhere_.insert(function.id);
  }

  // Whether no call writes to what it passes at that position.
  bool staysSame(const Function& function, size_t position) {
    return std::ranges::all_of(callsTo_[function.id], [&](Id call) {
      const Operands arguments = view::Call{m_[call]}.arguments;
      const Id root = rootOf(m_, arguments[position].id());
      for (size_t index = 0; index < arguments.size(); ++index) {
        if (written_.contains(function.params[index]) &&
            !areApart(m_, root, rootOf(m_, arguments[index].id())))
          return false;
      }
      return bool(root);
    });
  }

  // What it reads through a parameter.

  void findFields(const Function& function, FunctionRef<bool(Id)> isWanted) {
    bool hasAny = false;
    for (size_t index = 0; index < function.params.size(); ++index) {
      const Id param = function.params[index];
      if (!isWanted(param) || !isLocalPointer(m_, param) || !staysSame(function, index)) continue;
      candidates_[param] = {};
      addresses_[param] = {param};
      hasAny = true;
    }
    if (!hasAny) return;
    std::vector<Id> others;  // A phi's operands may come later than it does.
    forEachInst(m_, function, [&](Id id, const Inst& inst) {
      if (!follow(id, inst)) others.push_back(id);
    });
    for (const Id id : others) {
      m_.forEachId(m_[id], [&](Id operand) {
        if (Candidate* used = candidate(addresses_.get(operand).param)) used->isFit = false;
      });
    }
  }

  // Says whether it is a constant offset from a candidate, or a load of one of its fields.
  bool follow(Id id, const Inst& inst) {
    if (inst.op != Op::PtrOffset && inst.op != Op::Load) return false;
    const Address address = addresses_.get(view::Access{inst}.pointer);
    Candidate* const owner = candidate(address.param);
    if (owner == nullptr) return false;
    if (inst.op == Op::PtrOffset) {
      const view::PtrOffset offset{inst};
      const int64_t index = constantSigned(m_, offset.index).value_or(-1);
      if (index < 0 || index > INT16_MAX || offset.stride > INT16_MAX) return false;
      addresses_[id] = {address.param, address.offset + index * offset.stride};
      return true;
    }
    // A private pointer might lead to a further struct of pointers.
    const bool isPassable = isPointer(m_, inst.type) ? !mayBePrivate(m_, inst.type)
                                                     : !holdsPointerOrImage(m_, inst.type);
    if (!isPlainAccess(inst) || !isPassable || isAggregate(m_, inst.type)) return false;
    if (!fieldFor(inst)) owner->fields.push_back({address.offset, inst.type, alignmentOf(inst)});
    return owner->fields.size() <= kMaxFields;
  }

  Field* fieldFor(const Inst& load) {
    const Address address = addresses_.get(view::Load{load}.pointer);
    std::vector<Field>& fields = candidate(address.param)->fields;
    const auto found = std::ranges::find_if(fields, [&](const Field& field) {
      return field.offset == address.offset && field.type == load.type &&
             field.alignment == alignmentOf(load);
    });
    return found != fields.end() ? &*found : nullptr;
  }

  // Rewriting.

  void takeFields(Function& function) {
    if (std::ranges::none_of(function.params, [&](Id param) { return candidate(param); })) return;
    const std::vector<Id>& old = oldParams_[function.id] = std::exchange(function.params, {});
    for (const Id param : old) {
      Candidate* const replaced = candidate(param);
      if (replaced == nullptr) {
        function.params.push_back(param);
        continue;
      }
      for (Field& field : replaced->fields) {
        field.param = m_.create(Op::FunctionParameter, field.type, {}, m_[param].loc);
        function.params.push_back(field.param);
      }
    }
    updateFunctionType(m_, function);
    b_.rewrite(function, [&](Id id) {
      const Inst& inst = m_[id];
      if (inst.op != Op::PtrOffset && inst.op != Op::Load) return id;
      if (!candidate(addresses_.get(view::Access{inst}.pointer).param)) return id;
      return inst.op == Op::Load ? fieldFor(inst)->param : Id{};
    });
  }

  void loadArguments(Function& caller) {
    b_.rewrite(caller, [&](Id id) {
      if (m_.opOf(id) != Op::FunctionCall || !hasChangedCallee(id)) return id;
      const view::Call call{m_[id]};
      std::vector<Operand> operands{call.callee};
      const std::vector<Id>& params = *oldParams_.find(call.callee);
      for (size_t index = 0; index < params.size(); ++index) {
        const Id argument = call.arguments[index].id();
        const Candidate* const replaced = candidate(params[index]);
        if (replaced == nullptr) {
          operands.emplace_back(argument);
          continue;
        }
        for (const Field& field : replaced->fields) {
          operands.emplace_back(
              b_.load(field.type, b_.offsetPointer(argument, field.offset), field.alignment));
        }
      }
      m_.define(id, Op::FunctionCall, m_.typeOf(id), operands);
      return id;
    });
    caller.optimizedSize = 0;
  }

  Module& m_;
  CallGraph& graph_;
  Rewriter b_;
  IdHashMap<std::vector<Id>> callsTo_;
  IdSet written_;         // Roots.
  IdSet writesAnywhere_;  // Functions.
  IdHashMap<Candidate> candidates_;
  IdMap<Address> addresses_;
  IdHashMap<std::vector<Id>> oldParams_;  // Of the functions that have changed.
};

}  // namespace

bool passFields(Module& m, CallGraph& graph, FunctionRef<bool(Id)> isWanted) {
  const auto hasWanted = [&](const CallGraph::Node* node) {
    return !node->isRoot && std::ranges::any_of(node->function->params, isWanted);
  };
  return std::ranges::any_of(graph.postorder(), hasWanted) && FieldPasser(m, graph).run(isWanted);
}

}  // namespace spirula::opt
