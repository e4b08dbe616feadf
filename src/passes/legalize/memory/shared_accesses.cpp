#include "passes/legalize/memory/shared_accesses.h"

#include <algorithm>
#include <bit>
#include <map>

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

class AccessSharer {
 public:
  AccessSharer(Module& m, const PointerTrace& trace) : m_(m), trace_(trace) {}

  // A function's own, since a kernel must not reach the arguments of another.
  bool run(const Function& function) {
    std::map<std::vector<uint32_t>, std::vector<Id>> groups;
    forEachInst(m_, function, [&](Id id, const Inst& inst) {
      if (isShareable(inst)) groups[keyOf(inst)].push_back(id);
    });
    bool changed = false;
    for (const auto& [key, accesses] : groups) {
      if (accesses.size() == 1) continue;
      const Id callee = makeFunction(m_[accesses[0]]);
      for (const Id access : accesses) replaceByCall(access, callee);
      changed = true;
    }
    return changed;
  }

 private:
  static size_t operandCount(const Inst& access) { return access.op == Op::Store ? 2 : 1; }

  bool isShareable(const Inst& inst) {
    if (inst.op != Op::Load && inst.op != Op::Store) return false;
    const ObjectSet& objects = trace_.originOf(view::Access{inst}.pointer).objects;
    if (objects.size() <= kFewObjects || holdsPointer(m_, accessedType(m_, inst))) return false;
    // Another function cannot name a local variable.
    const auto [known, isNew] = areGlobal_.try_emplace(objects.begin());
    if (isNew) {
      known->second = std::ranges::none_of(objects, [&](ObjectIndex object) {
        return trace_.objects[object].storage == StorageClass::Function;
      });
    }
    return known->second;
  }

  // The function's switch has all the objects of its callers. Sets with the same first object and
  // about the same size most likely differ little.
  std::vector<uint32_t> keyOf(const Inst& access) const {
    const Id pointer = view::Access{access}.pointer;
    const ObjectSet& objects = trace_.originOf(pointer).objects;
    std::vector<uint32_t> key{objects[0], static_cast<uint32_t>(std::bit_width(objects.size())),
                              static_cast<uint32_t>(access.op), accessedType(m_, access).raw,
                              m_.typeOf(pointer).raw};
    for (const Operand each : access.operands(operandCount(access))) key.push_back(each.word);
    return key;
  }

  Id makeFunction(const Inst& access) {
    std::vector<Id> types;
    types.reserve(operandCount(access));
    for (size_t index = 0; index < operandCount(access); ++index)
      types.push_back(m_.typeOf(access.id(index)));
    const bool isLoad = access.op == Op::Load;
    Function& function = addFunction(m_, isLoad ? access.type : voidType(m_), types, access.loc);
    setName(m_, function.id, isLoad ? "loadFromAny" : "storeToAny");
    std::vector<Operand> operands(access.operands().begin(), access.operands().end());
    std::ranges::copy(function.params, operands.begin());
    Builder b(m_);
    b.loc = access.loc;
    b.enter(function);
    b.startBlock(b.newLabel());
    const Id result = b.emit(access.op, access.type, operands);
    if (isLoad) {
      b.emit(Op::ReturnValue, {}, {result});
    } else {
      b.emit(Op::Return, {}, {});
    }
    return function.id;
  }

  void replaceByCall(Id access, Id callee) {
    std::vector<Operand> operands{callee};
    for (size_t index = 0; index < operandCount(m_[access]); ++index)
      operands.emplace_back(m_[access].id(index));
    m_.define(access, Op::FunctionCall, m_.typeOf(callee), operands);
    m_[access].annotations = {};
  }

  Module& m_;
  const PointerTrace& trace_;
  std::map<const ObjectIndex*, bool> areGlobal_;  // By the storage of a set.
};

}  // namespace

bool shareAccesses(Module& m, const PointerTrace& trace) {
  const auto isFew = [](const Origin& origin) { return origin.objects.size() <= kFewObjects; };
  if (std::ranges::all_of(trace.origins, isFew)) return false;
  AccessSharer sharer(m, trace);
  bool changed = false;
  for (size_t index = 0, count = m.functions.size(); index < count; ++index)
    changed |= sharer.run(m.functions[index]);
  return changed;
}

}  // namespace spirula::legalize
