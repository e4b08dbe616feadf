// Each block goes on with the history of its immediate dominator, after one event for all that the
// paths between them may write. An access looks a bounded way back through that history.
#include "passes/opt/forward_memory.h"

#include <algorithm>
#include <utility>

#include "analysis/aliasing.h"
#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "analysis/natural_loops.h"
#include "ir/rewriter.h"
#include "target/types.h"

namespace spirula::opt {
namespace {

// These keep the time linear.
constexpr uint32_t kMaxEventsBack = 96, kMaxBlocksBack = 16;

struct Event {
  enum class Kind : uint8_t { Load, Store, Unknown };
  Kind kind = Kind::Unknown;  // An unknown one may read anything, and write its regions.
  uint32_t previous = 0;
  Regions regions = kAllRegions;
  Id inst{}, pointer{}, value{};
};

bool isAccess(const Inst& inst) {
  return (inst.op == Op::Load || inst.op == Op::Store) && isPlainAccess(inst);
}

Id valueOf(const Module& m, Id access) {
  return m.opOf(access) == Op::Load ? access : view::Store{m[access]}.value;
}

bool isOwn(const Module& m, Id pointer) { return isOwnStorage(storageOf(m, m.typeOf(pointer))); }

// Most functions do no more than load a place and then store to it, or load it after a barrier.
bool mayGain(const Module& m, const Function& function, ControlFlow& flow) {
  // Of one pointer: an access that later ones may follow, and the block of the latest store.
  struct Earlier {
    Id inst;
    BlockIndex block = kNoBlock, storedIn = kNoBlock;
    uint32_t barriers = 0;  // How many come before it.
  };
  IdHashMap<Earlier> byPointer(15);
  uint32_t barriers = 0;
  for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
    for (const Id id : function.blocks[index].insts) {
      const Inst& inst = m[id];
      if (inst.op == Op::ControlBarrier) ++barriers;
      if (!isAccess(inst)) continue;
      const Id pointer = view::Access{inst}.pointer;
      Earlier& earlier = byPointer[pointer];
      const bool isStore = inst.op == Op::Store;
      if (isStore && std::exchange(earlier.storedIn, index) == index) return true;
      const bool isFresh = earlier.inst && (earlier.barriers == barriers || isOwn(m, pointer));
      if (!isFresh ||
          (earlier.block != index && !flow.dominators().dominates(earlier.block, index))) {
        earlier = {id, index, earlier.storedIn, barriers};
      } else if (isStore ? view::Store{inst}.value == valueOf(m, earlier.inst)
                         : !pointsToInvariant(m, pointer)) {
        return true;
      }
    }
  }
  return false;
}

class Forwarder {
 public:
  explicit Forwarder(Tuning& tuning)
      : tuning_(tuning),
        m_(tuning.m),
        aliasing_(tuning.aliasing),
        replacements_(tuning.replacements) {}

  void run(Function& function, ControlFlow& flow) {
    const Cfg& cfg = flow.cfg();
    const Dominators& dominators = flow.dominators();
    std::vector<Regions> inLoops;
    if (const NaturalLoops* nest = flow.naturalLoops()) {
      inLoops = aliasing_.changedInLoops(function, cfg, *nest);
    }
    events_.reserve(4 * cfg.size());
    events_.emplace_back();
    blocks_.resize(cfg.size());

    for (const BlockIndex index : cfg.reversePostorder()) {
      const BlockIndex parent = dominators.parent(index);
      last_ = parent == kNoBlock ? 0 : blocks_[parent].lastEvent;
      changed_ = 0;
      Regions onTheWay = 0;
      for (const BlockIndex source : cfg.predecessors(index)) {
        onTheWay |= !isRetreating(cfg, source, index) ? changedBetween(dominators, parent, source)
                    : inLoops.empty()                 ? kAllRegions
                                                      : inLoops[index];
      }
      if (onTheWay != 0) add({.regions = onTheWay});
      forwardIn(function.blocks[index]);
      blocks_[index] = {last_, changed_};
    }
  }

 private:
  struct BlockState {
    uint32_t lastEvent = 0;
    Regions changed = 0;  // From the end of its immediate dominator to its own.
  };

  Regions changedBetween(const Dominators& dominators, BlockIndex above, BlockIndex below) const {
    Regions changed = 0;
    for (uint32_t step = 0; below != above; ++step, below = dominators.parent(below)) {
      if (step == kMaxBlocksBack) return kAllRegions;
      changed |= blocks_[below].changed;
    }
    return changed;
  }

  void add(Event event) {
    if (event.kind != Event::Kind::Load) changed_ |= event.regions;
    event.previous = std::exchange(last_, static_cast<uint32_t>(events_.size()));
    events_.push_back(event);
  }

  void forwardIn(Block& block) {
    firstInBlock_ = static_cast<uint32_t>(events_.size());
    for (const Id id : block.insts) {
      const Inst& inst = m_[id];
      if (leavesMemoryAlone(inst.op)) continue;
      if (isAccess(inst)) {
        visitAccess(id);
      } else if (const Effect effect = effectOf(m_, inst);
                 effect != Effect::Pure && effect != Effect::Terminator) {
        add({.regions = aliasing_.changedBy(inst)});
      }
    }
    if (dropped_.empty()) return;
    std::erase_if(block.insts, [&](Id id) { return dropped_.contains(id); });
    dropped_.clear();
  }

  // A load's pointer is still used, but a store's value may not be.
  void drop(Id id) {
    dropped_[id] = 1;
    tuning_.leavesDeadCode |= m_.opOf(id) == Op::Store;
  }

  void visitAccess(Id id) {
    const Inst& inst = m_[id];
    const Id pointer = view::Access{inst}.pointer;
    const bool isLoad = inst.op == Op::Load;
    const Event access{.kind = isLoad ? Event::Kind::Load : Event::Kind::Store,
                       .regions = aliasing_.regionsOf(pointer),
                       .inst = id,
                       .pointer = pointer,
                       .value = replacements_.resolve(valueOf(m_, id))};
    const Id known = isStorageOnly(m_, tuning_.context.target, m_.typeOf(access.value))
                         ? Id{}
                         : knownValue(access);
    if (known && (isLoad || known == access.value)) {
      if (isLoad) replacements_.add(id, known);
      return drop(id);
    }
    if (!isLoad) dropOverwritten(access);
    add(access);
  }

  bool mayOverlap(const Event& event, const Event& access) const {
    return (event.regions & access.regions) != 0 &&
           (event.kind == Event::Kind::Unknown ||
            !aliasing_.areApart(event.pointer, access.pointer));
  }

  Id knownValue(const Event& access) const {
    for (uint32_t at = last_, step = 0; at != 0 && step < kMaxEventsBack; ++step) {
      const Event& event = events_[at];
      if (event.pointer == access.pointer) return event.value;
      if (event.kind != Event::Kind::Load && mayOverlap(event, access)) break;
      at = event.previous;
    }
    return {};
  }

  void dropOverwritten(const Event& store) {
    for (uint32_t at = last_, step = 0; at >= firstInBlock_ && step < kMaxEventsBack; ++step) {
      const Event& event = events_[at];
      if (event.kind == Event::Kind::Unknown) return;
      if (event.kind == Event::Kind::Load && mayOverlap(event, store)) return;
      if (event.kind == Event::Kind::Store && event.pointer == store.pointer)
        return drop(event.inst);
      at = event.previous;
    }
  }

  Tuning& tuning_;
  Module& m_;
  Aliasing& aliasing_;
  Replacements& replacements_;

  IdHashMap<uint8_t> dropped_;  // In the current block.
  std::vector<Event> events_;   // The first stands for the start of the function.
  std::vector<BlockState> blocks_;
  uint32_t last_ = 0, firstInBlock_ = 0;
  Regions changed_ = 0;
};

}  // namespace

void forwardMemory(Tuning& tuning, Function& function, ControlFlow& flow) {
  // An optimising compiler has done the same, with what it knew of the same pointers.
  if (function.optimizedSize != 0) return;
  if (mayGain(tuning.m, function, flow)) Forwarder(tuning).run(function, flow);
}

}  // namespace spirula::opt
