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
#include "passes/opt/dead_code.h"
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

class Forwarder {
 public:
  Forwarder(Module& m, const Target& target) : m_(m), target_(target), aliasing_(m) {}

  // Says whether it changed anything.
  bool run(Function& function) {
    if (!mayGain(function)) return false;
    const Cfg cfg(m_, function);
    const std::optional<NaturalLoops> nest = NaturalLoops::find(cfg);
    const Dominators dominators = nest ? nest->dominators() : Dominators(cfg);
    std::vector<Regions> inLoops;
    if (nest) inLoops = aliasing_.changedInLoops(function, cfg, *nest);
    events_.assign(1, {});
    blocks_.assign(cfg.size(), {});
    hasChanged_ = false;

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
    if (hasChanged_) replacements_.apply(m_, function);
    return hasChanged_;
  }

 private:
  struct BlockState {
    uint32_t lastEvent = 0;
    Regions changed = 0;  // From the end of its immediate dominator to its own.
  };

  struct LastAccess {
    Id function, inst;
  };

  static bool isAccess(const Inst& inst) {
    return (inst.op == Op::Load || inst.op == Op::Store) && isPlainAccess(inst);
  }

  // Most functions do no more than load a place and then store to it.
  bool mayGain(const Function& function) {
    bool gains = false;
    forEachInst(m_, function, [&](Id id, const Inst& inst) {
      if (!isAccess(inst)) return;
      const Id pointer = view::Access{inst}.pointer;
      const LastAccess last = std::exchange(lastAccesses_[pointer], {function.id, id});
      if (last.function != function.id || pointsToInvariant(m_, pointer)) return;
      gains |= inst.op == Op::Load || m_.opOf(last.inst) == Op::Store ||
               view::Store{inst}.value == last.inst;
    });
    return gains;
  }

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
      if (isAccess(inst)) {
        visitAccess(id);
      } else if (const Effect effect = effectOf(m_, inst);
                 effect != Effect::Pure && effect != Effect::Terminator && inst.op != Op::Phi) {
        add({.regions = aliasing_.changedBy(inst)});
      }
    }
    if (hasChanged_) std::erase_if(block.insts, [&](Id id) { return dropped_.contains(id); });
  }

  void drop(Id id) {
    dropped_.insert(id);
    hasChanged_ = true;
  }

  void visitAccess(Id id) {
    const Inst& inst = m_[id];
    const Id pointer = view::Access{inst}.pointer;
    const bool isLoad = inst.op == Op::Load;
    const Event access{.kind = isLoad ? Event::Kind::Load : Event::Kind::Store,
                       .regions = aliasing_.regionsOf(pointer),
                       .inst = id,
                       .pointer = pointer,
                       .value = isLoad ? id : replacements_.resolve(view::Store{inst}.value)};
    const Id known =
        isStorageOnly(m_, target_, m_.typeOf(access.value)) ? Id{} : knownValue(access);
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

  Module& m_;
  const Target& target_;
  Aliasing aliasing_;
  Replacements replacements_;
  IdSet dropped_;
  IdHashMap<LastAccess> lastAccesses_;  // By pointer.

  std::vector<Event> events_;  // The first stands for the start of the function.
  std::vector<BlockState> blocks_;
  uint32_t last_ = 0, firstInBlock_ = 0;
  Regions changed_ = 0;
  bool hasChanged_ = false;
};

}  // namespace

void forwardMemory(Module& m, const PassContext& context) {
  Forwarder forwarder(m, context.target);
  DeadCode deadCode(m);
  for (Function& function : m.functions) {
    if (forwarder.run(function)) deadCode.run(function);
  }
}

}  // namespace spirula::opt
