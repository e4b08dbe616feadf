// The accesses move pair by pair from the end, so they keep their order and pass nothing else that
// has an effect. Where their operands differ, the merged access takes a phi.
#include "passes/opt/merge_tails.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "analysis/speculation.h"
#include "passes/opt/phis.h"
#include "target/types.h"

namespace spirula::opt {
namespace {

// These keep the time linear.
constexpr size_t kMaxArmSize = 96, kMaxPhis = 16, kMaxPredecessors = 16;
constexpr uint32_t kMaxDepth = 4;

// One thing from each arm.
using Pair = std::array<Id, 2>;

class TailMerger {
 public:
  TailMerger(Tuning& tuning, Function& function, std::array<BlockIndex, 2> arms, BlockIndex join)
      : tuning_(tuning), m_(tuning.m), function_(function), arms_(arms), join_(join) {}

  // `isShared` if other blocks lead to the join too, so that the tail needs a new one.
  bool run(bool isShared) {
    if (!findAccesses()) return false;
    for (const BlockIndex index : arms_) patch(block(index).insts);
    patch(phisOf(m_, block(join_)));
    if (!canMerge()) return false;
    if (isShared) splitJoin();
    do {
      merge();
      for (size_t side = 0; side < 2; ++side) dropUnused(side);
    } while (findAccesses() && canMerge());
    std::vector<Id>& insts = block(join_).insts;
    const auto first = insts.insert(insts.begin() + std::ssize(phisOf(m_, block(join_))),
                                    tail_.rbegin(), tail_.rend());
    insts.insert(first, common_.begin(), common_.end());
    tuning_.leavesDeadCode = true;
    return true;
  }

 private:
  Block& block(BlockIndex index) const { return function_.blocks[index]; }
  Id labelOf(size_t side) const { return block(arms_[side]).label; }
  Pair incoming(Id phi) const {
    return {incomingValue({m_[phi]}, labelOf(0)), incomingValue({m_[phi]}, labelOf(1))};
  }
  void patch(Ids insts) {
    for (const Id id : insts) tuning_.replacements.apply(m_, m_[id]);
  }

  // Deciding.

  // The last instruction of each arm that has an effect must be the same kind of access.
  bool findAccesses() {
    for (size_t side = 0; side < 2; ++side) {
      const std::vector<Id>& insts = block(arms_[side]).insts;
      const auto last = std::find_if(insts.rbegin() + 1, insts.rend(),
                                     [&](Id id) { return effectOf(m_, m_[id]) != Effect::Pure; });
      if (last == insts.rend()) return false;
      accesses_[side] = *last;
    }
    const Inst &one = m_[accesses_[0]], &other = m_[accesses_[1]];
    if (one.op != other.op || (one.op != Op::Load && one.op != Op::Store)) return false;
    const size_t mask = one.op == Op::Load ? view::Load::kAccess : view::Store::kAccess;
    return isPlainAccess(one) && std::ranges::equal(one.operands(mask), other.operands(mask)) &&
           haveSameDecorations(m_, one, other);
  }

  Pair pointers() const {
    return {view::Access{m_[accesses_[0]]}.pointer, view::Access{m_[accesses_[1]]}.pointer};
  }

  bool canMerge() const {
    if (phisOf(m_, block(join_)).size() >= kMaxPhis || !canJoinPointers()) return false;
    const Id type = pointeeOf(m_, m_.typeOf(pointers()[0]));
    if (!isInt(m_, type) && !isFloat(m_, type)) return false;
    if (isStorageOnly(m_, tuning_.context.target, type)) return false;
    return m_.opOf(accesses_[0]) == Op::Store || areOnlyUsedTogether();
  }

  bool canJoinPointers() const {
    const auto [first, second] = pointers();
    if (first == second) return true;
    if (m_.opOf(first) != Op::AccessChain || m_.opOf(second) != Op::AccessChain) return false;
    const view::AccessChain one{m_[first]}, other{m_[second]};
    if (one.base != other.base || one.indices.size() != other.indices.size()) return false;
    // A private array that is only indexed by constants costs no memory.
    const StorageClass storage = storageOf(m_, m_.typeOf(first));
    const bool isShared =
        storage == StorageClass::StorageBuffer || storage == StorageClass::Workgroup;
    Id type = pointeeOf(m_, m_.typeOf(one.base));
    for (size_t at = 0; at < one.indices.size(); ++at) {
      const Id index = one.indices[at].id(), twin = other.indices[at].id();
      if (!isArray(m_, type)) {
        if (index != twin) return false;
        type = partType(m_, type, constantBits(m_, index).value_or(0));
        continue;
      }
      if (m_.typeOf(index) != m_.typeOf(twin) || (index != twin && !isShared)) return false;
      type = partType(m_, type);
    }
    return true;
  }

  bool isUsedIn(size_t side, Id value) const {
    return std::ranges::any_of(block(arms_[side]).insts, [&](Id user) {
      bool uses = false;
      m_.forEachId(m_[user], [&](Id operand) { uses |= operand == value; });
      return uses;
    });
  }

  // The loaded values go nowhere but into phis that choose between the two.
  bool areOnlyUsedTogether() const {
    return !isUsedIn(0, accesses_[0]) && !isUsedIn(1, accesses_[1]) &&
           std::ranges::all_of(phisOf(m_, block(join_)), [&](Id phi) {
             const Pair values = incoming(phi);
             return (values[0] == accesses_[0]) == (values[1] == accesses_[1]);
           });
  }

  // Whether both compute the same from the same values.
  bool areEqual(Id first, Id second, uint32_t depth = kMaxDepth) const {
    if (first == second) return true;
    const Inst &one = m_[first], &other = m_[second];
    if (depth == 0 || one.op != other.op || one.type != other.type || one.size > 2) return false;
    if (!computesNumber(one.op) || !isSpeculatable(m_, first)) return false;
    for (size_t at = 0; at < one.size; ++at) {
      if (!areEqual(one.id(at), other.id(at), depth - 1)) return false;
    }
    return haveSameDecorations(m_, one, other);
  }

  // Changing.

  void splitJoin() {
    const BlockIndex join = std::exchange(join_, static_cast<BlockIndex>(function_.blocks.size()));
    const Id target = block(join).label;
    const Loc loc = m_[block(arms_[0]).terminator()].loc;
    const Id label = m_.create(Op::Label, {}, {}, loc);
    function_.blocks.push_back({label, {m_.create(Op::Branch, {}, {target}, loc)}});
    for (const Id phi : phisOf(m_, block(join))) {
      editIncoming(m_, phi, {labelOf(0), labelOf(1)}, {phiOf(incoming(phi)), label});
    }
    for (const BlockIndex arm : arms_) redirect(m_[block(arm).terminator()], target, label);
  }

  Id phiOf(Pair values) {
    if (values[0] == values[1]) return values[0];
    const Ids phis = phisOf(m_, block(join_));
    const auto known = std::ranges::find_if(phis, [&](Id phi) { return incoming(phi) == values; });
    if (known != phis.end()) return *known;
    const Id phi = m_.create(Op::Phi, m_.typeOf(values[0]),
                             {values[0], labelOf(0), values[1], labelOf(1)}, m_[accesses_[0]].loc);
    block(join_).insts.insert(block(join_).insts.begin() + std::ssize(phis), phi);
    return phi;
  }

  // Needs: `areEqual`. Computes the value anew after the join.
  Id recompute(Pair values) {
    if (values[0] == values[1]) return values[0];
    if (const Id known = recomputed_.get(values[0])) return known;
    const Id copy = m_.clone(values[0]);
    for (size_t at = 0; at < m_[copy].size; ++at) {
      m_[copy].set(at, recompute({m_[values[0]].id(at), m_[values[1]].id(at)}));
    }
    common_.push_back(copy);
    return recomputed_[values[0]] = copy;
  }

  Id joinValues(Pair values) {
    return areEqual(values[0], values[1]) ? recompute(values) : phiOf(values);
  }

  // A constant that both add stays in sight, so that drivers still find neighbouring accesses.
  Id joinIndices(Pair indices) {
    if (m_.opOf(indices[0]) != Op::IAdd || m_.opOf(indices[1]) != Op::IAdd) {
      return joinValues(indices);
    }
    const view::Binary one{m_[indices[0]]}, other{m_[indices[1]]};
    if (one.left == other.left || one.right != other.right || !isFixedConstant(m_, one.right)) {
      return joinValues(indices);
    }
    const Id base = joinValues({one.left, other.left});
    return tail_.emplace_back(
        m_.create(Op::IAdd, one.inst->type, {base, one.right}, one.inst->loc));
  }

  void merge() {
    const Id id = accesses_[0];
    const Pair places = pointers();
    Inst& access = m_[id];
    tail_.push_back(id);
    if (access.op == Op::Store) {
      const Pair values{view::Store{access}.value, view::Store{m_[accesses_[1]]}.value};
      access.set(view::Store::kValue, joinValues(values));
    } else {
      std::erase_if(block(join_).insts, [&](Id phi) {
        if (m_.opOf(phi) != Op::Phi || incoming(phi) != accesses_) return false;
        tuning_.replacements.add(phi, id);
        return true;
      });
    }
    for (size_t side = 0; side < 2; ++side) std::erase(block(arms_[side]).insts, accesses_[side]);
    if (places[0] == places[1]) return;

    const Id chain = tail_.emplace_back(m_.clone(places[0]));
    access.set(view::Access::kPointer, chain);
    for (size_t at = view::AccessChain::kIndices; at < m_[chain].size; ++at) {
      m_[chain].set(at, joinIndices({m_[places[0]].id(at), m_[places[1]].id(at)}));
    }
  }

  // Only the arm and the phis after it can use its values. What is dead would keep a load from
  // being merged, and the arm from becoming selects.
  void dropUnused(size_t side) {
    IdHashMap<uint8_t> used;
    for (const Id phi : phisOf(m_, block(join_))) used[incoming(phi)[side]] = 1;
    std::vector<Id>& insts = block(arms_[side]).insts;
    for (Id& id : std::views::reverse(insts)) {
      if (!used.contains(id) && effectOf(m_, m_[id]) == Effect::Pure) {
        id = {};
      } else {
        m_.forEachId(m_[id], [&](Id operand) { used[operand] = 1; });
      }
    }
    std::erase(insts, Id{});
  }

  Tuning& tuning_;
  Module& m_;
  Function& function_;
  std::array<BlockIndex, 2> arms_;
  BlockIndex join_;
  Pair accesses_;
  std::vector<Id> common_;  // What both arms computed.
  std::vector<Id> tail_;    // From the last instruction to the first.
  IdHashMap<Id> recomputed_;
};

// The block at which a short arm of a branch ends, or kNoBlock.
BlockIndex endOfArm(const Module& m, const Function& function, const Cfg& cfg, BlockIndex arm) {
  if (cfg.predecessors(arm).size() != 1 || cfg.successors(arm).size() != 1) return kNoBlock;
  const Block& block = function.blocks[arm];
  const bool fits = block.insts.size() <= kMaxArmSize && m.opOf(block.terminator()) == Op::Branch;
  return fits ? cfg.successors(arm)[0] : kNoBlock;
}

}  // namespace

bool mergeTails(Tuning& tuning, Function& function, ControlFlow& flow) {
  if (function.blocks.size() < 4) return false;
  bool hasMerged = false;
  const Cfg& cfg = flow.cfg();
  for (const BlockIndex index : cfg.reversePostorder()) {
    const std::span<const BlockIndex> arms = cfg.successors(index);
    if (arms.size() != 2) continue;
    const BlockIndex join = endOfArm(tuning.m, function, cfg, arms[0]);
    if (join == kNoBlock || join != endOfArm(tuning.m, function, cfg, arms[1])) continue;
    const size_t sources = cfg.predecessors(join).size();
    if (sources > kMaxPredecessors) continue;
    hasMerged |= TailMerger(tuning, function, {arms[0], arms[1]}, join).run(sources > 2);
  }
  if (function.blocks.size() == cfg.size()) return hasMerged;
  sortBlocks(tuning.m, function);
  flow.invalidate();
  return true;
}

}  // namespace spirula::opt
