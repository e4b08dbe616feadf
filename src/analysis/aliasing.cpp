#include "analysis/aliasing.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "ir/rewriter.h"

namespace spirula {
namespace {

// The low half is for memory that only its invocation reaches, and the top bit for the buffers that
// may overlap.
constexpr uint32_t kBitsForEachKind = 31;
constexpr Regions kShared = kAllRegions << 32;
constexpr Regions kOverlapping = Regions{1} << 63;
constexpr uint32_t kMaxChains = 4, kMaxCallDepth = 8;

// The variable that a pointer leads into, or else the pointer at which the trail ends.
Id rootOf(const Module& m, Id pointer) {
  for (uint32_t step = 0; step < kMaxChains && m.opOf(pointer) == Op::AccessChain; ++step) {
    pointer = view::AccessChain{m[pointer]}.base;
  }
  return pointer;
}

bool isStoreToLocal(const Module& m, const Inst& inst) {
  if (inst.op != Op::Store) return false;
  const Inst& root = m[rootOf(m, view::Store{inst}.pointer)];
  return root.op == Op::Variable && view::Variable{root}.storage == StorageClass::Function;
}

// An index as a value, if it has one, plus a constant, of which the low word tells enough.
std::pair<Id, uint32_t> splitIndex(const Module& m, Id index) {
  const Inst& inst = m[index];
  if (inst.op == Op::Constant) return {Id{}, inst.word(0)};
  if (inst.op == Op::IAdd) {
    const view::Binary sum{inst};
    if (m.opOf(sum.right) == Op::Constant) return {sum.left, m[sum.right].word(0)};
  }
  return {index, 0};
}

}  // namespace

Regions Aliasing::regionsOf(Id pointer) {
  const Id root = rootOf(m_, pointer);
  if (m_.opOf(root) == Op::Variable) {
    if (const Regions* known = byVariable_.find(root)) return *known;
    const Regions regions = regionsOfVariable(root);
    return byVariable_[root] = regions;
  }
  return isOwnStorage(storageOf(m_, m_.typeOf(pointer))) ? ~kShared : kShared;
}

Regions Aliasing::regionsOfVariable(Id variable) {
  const StorageClass storage = view::Variable{m_[variable]}.storage;
  if (pointsToInvariant(m_, variable) || storage == StorageClass::UniformConstant) return 0;
  if (hasDecoration(m_, variable, Decoration::Aliased)) return kOverlapping;
  // By the order of first use, since the output must not depend on ids.
  const uint32_t bit = variableCount_++ % kBitsForEachKind;
  return Regions{1} << (isOwnStorage(storage) ? bit : 32 + bit);
}

Regions Aliasing::changedBy(const Inst& inst) {
  if (inst.op == Op::Store && isPlainAccess(inst)) return regionsOf(view::Store{inst}.pointer);
  const Effect effect = effectOf(m_, inst);
  if (effect != Effect::SideEffects && effect != Effect::Convergent) return 0;
  if (inst.op == Op::FunctionCall) return changedByCallee(view::Call{inst}.callee);
  if (inst.op == Op::Phi || inst.op == Op::Variable) return 0;
  Regions changed = kShared;
  m_.forEachId(inst, [&](Id operand) {
    if (isPointer(m_, m_.typeOf(operand))) changed |= regionsOf(operand);
  });
  return changed;
}

Regions Aliasing::changedByCallee(Id callee) {
  if (const Regions* known = byCallee_.find(callee)) return *known;
  if (functions_.empty()) functions_ = indexFunctions(m_);
  const Function& function = *functions_.get(callee);
  if (function.blocks.empty() || callDepth_ == kMaxCallDepth) return kAllRegions;
  ++callDepth_;
  Regions changed = 0;
  forEachInst(m_, function, [&](Id, const Inst& inst) {
    if (!leavesMemoryAlone(inst.op) && !isStoreToLocal(m_, inst)) changed |= changedBy(inst);
  });
  --callDepth_;
  return byCallee_[callee] = changed;
}

std::vector<Regions> Aliasing::changedInLoops(const Function& function, const Graph& graph,
                                              const LoopForest& loops) {
  std::vector<Regions> changed(graph.size());
  // A header comes after the rest of its loop.
  for (const BlockIndex index : std::views::reverse(graph.reversePostorder())) {
    if (loops.loopOf(index) == kNoBlock) continue;
    for (const Id id : function.blocks[index].insts) {
      const Inst& inst = m_[id];
      if (!leavesMemoryAlone(inst.op)) changed[index] |= changedBy(inst);
    }
    if (loops.enclosing[index] != kNoBlock) changed[loops.enclosing[index]] |= changed[index];
  }
  return changed;
}

bool Aliasing::areApart(Id first, Id second) const {
  if (m_.opOf(first) != Op::AccessChain || m_.opOf(second) != Op::AccessChain) return false;
  const view::AccessChain one{m_[first]}, other{m_[second]};
  if (one.base != other.base) return false;
  for (size_t at = 0; at < std::min(one.indices.size(), other.indices.size()); ++at) {
    if (indicesDiffer(one.indices[at].id(), other.indices[at].id())) return true;
  }
  return false;
}

bool Aliasing::indicesDiffer(Id first, Id second) const {
  if (first == second) return false;
  const auto [firstValue, firstConstant] = splitIndex(m_, first);
  const auto [secondValue, secondConstant] = splitIndex(m_, second);
  return firstValue == secondValue && firstConstant != secondConstant;
}

}  // namespace spirula
