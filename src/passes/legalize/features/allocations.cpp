#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/dominators.h"
#include "analysis/integer_facts.h"
#include "analysis/loop_forest.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"
#include "passes/legalize/memory/atomics.h"
#include "passes/opt/promote.h"
#include "target/layout.h"

namespace spirula::legalize {
namespace {

// Follows an allocation's address, to see whether it may still be in use when the instruction next
// runs.
class Lifetimes {
 public:
  explicit Lifetimes(const Module& m) : m_(m), functions_(indexFunctions(m)) {
    for (const Function& function : m.functions) {
      for (BlockIndex block = 0; block < function.blocks.size(); ++block) {
        uint32_t position = 0;
        for (const Id id : function.blocks[block].insts) {
          places_[id] = {&function, block, position++};
          m.forEachId(m[id], [&](Id operand) { users_[operand].push_back(id); });
        }
      }
    }
  }

  bool overlap(Id allocation) {
    allocation_ = allocation;
    pending_.clear();
    reach(allocation);
    while (!pending_.empty()) {
      const Id value = pending_.back();
      pending_.pop_back();
      for (const Id user : usersOf(value)) {
        if (!follow(value, user)) return true;
      }
    }
    return false;
  }

 private:
  struct Place {
    const Function* function = nullptr;
    BlockIndex block = 0;
    uint32_t position = 0;
  };

  Ids usersOf(Id value) const {
    const std::vector<Id>* users = users_.find(value);
    return users != nullptr ? Ids(*users) : Ids();
  }

  void reach(Id value) {
    if (std::exchange(reachedFrom_[value], allocation_) != allocation_) pending_.push_back(value);
  }

  bool isLocal(Id inst) const {
    return places_.get(inst).function == places_.get(allocation_).function;
  }

  // Both are in one function.
  bool dominates(Id above, Id below) {
    const Place first = places_.get(above), second = places_.get(below);
    if (first.block == second.block) return first.position < second.position;
    if (std::exchange(analyzed_, first.function) != first.function) {
      dominators_.emplace(Cfg(m_, *first.function));
    }
    return dominators_->dominates(first.block, second.block);
  }

  // False if the address gets out of sight, or round the loop.
  bool follow(Id value, Id user) {
    const Inst& inst = m_[user];
    switch (inst.op) {
    case Op::Load:
    case Op::CopyMemorySized:
    case Op::MoveMemory:
    case Op::FillMemory: return true;
    case Op::Store: return view::Store{inst}.value != value || followStore(user);
    case Op::FunctionCall: return followCall(value, view::Call{inst});
    case Op::ReturnValue:
    case Op::FunctionPointerCallINTEL: return false;
    case Op::Phi:
      if (isLocal(user) && dominates(user, allocation_)) return false;
      break;
    default:
      if (isAtomicOp(inst.op)) return view::Atomic{inst}.value != value;
      // OpenCL's functions read and write through a pointer, and return none.
      if (inst.op == Op::ExtInst && isPointer(m_, m_.typeOf(value))) return true;
    }
    if (inst.type && !isBool(m_, inst.type)) reach(user);
    return true;
  }

  // Unoptimised code keeps each address in a variable of its own.
  bool followStore(Id store) {
    const Id variable = view::Store{m_[store]}.pointer;
    if (!isVariableOp(m_.opOf(variable)) ||
        storageOf(m_, m_.typeOf(variable)) != StorageClass::Function) {
      return false;
    }
    return std::ranges::all_of(usersOf(variable), [&](Id user) {
      const Inst& inst = m_[user];
      if (inst.op != Op::Load) return inst.op == Op::Store && view::Store{inst}.value != variable;
      reach(user);
      return !isLocal(store) || dominates(store, user);
    });
  }

  bool followCall(Id value, const view::Call& call) {
    const Function& callee = *functions_.get(call.callee);
    for (size_t index = 0; index < call.arguments.size(); ++index) {
      if (call.arguments[index].id() != value || isNotCaptured(callee.params[index])) continue;
      if (callee.blocks.empty()) return false;
      reach(callee.params[index]);
    }
    return true;
  }

  bool isNotCaptured(Id param) const {
    return std::ranges::any_of(annotationsOf(m_, param), [&](Id note) {
      const Operand wanted[] = {Decoration::FuncParamAttr, FunctionParameterAttribute::NoCapture};
      return m_.opOf(note) == Op::Decorate && std::ranges::equal(m_[note].operands(), wanted);
    });
  }

  const Module& m_;
  IdHashMap<const Function*> functions_;
  IdHashMap<Place> places_;
  IdHashMap<std::vector<Id>> users_;
  const Function* analyzed_ = nullptr;
  std::optional<Dominators> dominators_;

  Id allocation_;
  IdHashMap<Id> reachedFrom_;
  std::vector<Id> pending_;
};

// Beyond this, a bound says more about the count's type than about the program.
constexpr uint64_t kMaxBoundedBytes = 64 * 1024;

// How many elements a variable needs to stand in for the allocation; zero if too many.
uint64_t capacityFor(Module& m, const Inst& allocation) {
  const Id count = view::Unary{allocation}.value;
  if (constantBits(m, count) == 1U || isBool(m, m.typeOf(count))) return 1;
  const IntegerFacts facts = integerFactsOf(m, count, 32);
  const uint64_t size = std::max<uint64_t>(Layout(m).sizeOf(pointeeOf(m, allocation.type)), 1);
  const bool isSmall = facts.isWithin(0, static_cast<int64_t>(kMaxBoundedBytes / size));
  return isSmall ? std::max<uint64_t>(static_cast<uint64_t>(facts.high), 1) : 0;
}

// Unoptimised code passes a count through variables, which hide its bound.
void revealCounts(Module& m) {
  opt::DeadCode deadCode(m);
  opt::Promoter promoter(m, false);
  for (Function& function : m.functions) {
    bool isHidden = false;
    forEachInst(m, function, [&](Id, const Inst& inst) {
      isHidden = isHidden || (inst.op == Op::VariableLengthArrayINTEL && capacityFor(m, inst) == 0);
    });
    if (isHidden && promoter.run(function, deadCode)) deadCode.run(function);
  }
}

// The capacities of those that one variable can serve. Refuses the others, unless the target has
// them.
IdHashMap<uint64_t> findReusable(Module& m, const Target& target) {
  const bool isNative = kernelHas(target, Capability::VariableLengthArrayINTEL);
  if (!isNative) revealCounts(m);
  IdHashMap<uint64_t> reusable;
  std::optional<Lifetimes> lifetimes;
  for (const Function& function : m.functions) {
    std::optional<LoopForest> loops;
    const auto mayOverlap = [&](Id allocation, BlockIndex block) {
      if (!loops) loops.emplace(Cfg(m, function));
      if (loops->loopOf(block) == kNoBlock) return false;
      if (!lifetimes) lifetimes.emplace(m);
      return lifetimes->overlap(allocation);
    };
    for (BlockIndex block = 0; block < function.blocks.size(); ++block) {
      for (const Id id : function.blocks[block].insts) {
        const Inst& inst = m[id];
        if (inst.op != Op::VariableLengthArrayINTEL) continue;
        if (isNative && constantBits(m, view::Unary{inst}.value) != 1U) continue;
        const uint64_t capacity = capacityFor(m, inst);
        if (capacity != 0 && !mayOverlap(id, block)) {
          reusable[id] = capacity;
        } else if (!isNative) {
          refuseExtension(target, inst.loc, Extension::SPV_INTEL_variable_length_array,
                          capacity != 0
                              ? "an alloca whose address may outlive its iteration of the loop"
                              : "an alloca whose size has no plain bound below 64 KiB");
        }
      }
    }
  }
  return reusable;
}

}  // namespace

void lowerAllocations(Module& m, const Target& target) {
  if (!m.mayHave(Op::VariableLengthArrayINTEL) && !m.mayHave(Op::SaveMemoryINTEL) &&
      !m.mayHave(Op::RestoreMemoryINTEL)) {
    return;
  }
  const IdHashMap<uint64_t> reusable = findReusable(m, target);
  // Without variable-length arrays, the stack never moves.
  const bool keepsMarks = kernelHas(target, Capability::VariableLengthArrayINTEL);
  Rewriter b(m);
  IdHashMap<Id> untyped;  // For a typed pointer that goes, the same address.
  const auto visit = [&](Id id) {
    const Inst& inst = m[id];
    if (const uint64_t capacity = reusable.get(id)) {
      const Id element = pointeeOf(m, inst.type);
      const Id variable = untyped[id] =
          b.localVariable(capacity == 1 ? element : arrayType(m, element, capacity));
      m[variable].annotations = inst.annotations;
      return b.bitcast(variable, inst.type);
    }
    if (inst.op == Op::SaveMemoryINTEL && !keepsMarks) {
      untyped[id] = nullConstant(m, untypedPointerType(m, StorageClass::Function));
      return nullConstant(m, inst.type);
    }
    if (inst.op == Op::RestoreMemoryINTEL && !keepsMarks) return Id{};
    const Id same = inst.op == Op::Bitcast ? untyped.get(view::Unary{inst}.value) : Id{};
    return same && m.typeOf(same) == inst.type ? same : id;
  };
  for (Function& function : m.functions) b.rewrite(function, visit);
}

}  // namespace spirula::legalize
