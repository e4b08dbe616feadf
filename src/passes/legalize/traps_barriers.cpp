#include "passes/legalize/traps_barriers.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/dominators.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/opt/ssa.h"

namespace spirula::legalize {
namespace {

// Gives each use that its definition no longer dominates the value that was defined last.
class SsaRepair {
 public:
  SsaRepair(Module& m, Function& function)
      : m_(m), function_(function), cfg_(m, function), dominators_(cfg_), b_(m) {
    b_.enter(function);
  }

  void run() {
    opt::SsaBuilder ssa(b_, replacements_);
    markReads(ssa);
    markWrites();
    for (BlockIndex block = 0; block < cfg_.size(); ++block) {
      for (const Id id : function_.blocks[block].insts) {
        const Mark* mark = marks_.find(id);
        if (mark != nullptr && mark->written) ssa.noteWrite(mark->slot, block);
        if (mark != nullptr && !mark->written) ssa.noteRead(mark->slot, block);
      }
    }
    ssa.rewrite([&](Id id) {
      const Mark* mark = marks_.find(id);
      if (mark == nullptr) return id;
      if (!mark->written) return ssa.read(mark->slot);
      ssa.write(mark->slot, mark->written);
      return Id{};
    });
  }

 private:
  // An instruction that stands for an access to a slot.
  struct Mark {
    opt::SsaBuilder::Slot slot = 0;
    Id written;
  };

  void markReads(opt::SsaBuilder& ssa) {
    IdHashMap<BlockIndex> homes;
    for (BlockIndex block = 0; block < cfg_.size(); ++block) {
      for (const Id id : function_.blocks[block].insts) homes[id] = block;
    }
    const auto mend = [&](Operand& use, BlockIndex block, std::vector<Id>& insts) {
      const Id value = use.id();
      const BlockIndex* home = homes.find(value);
      if (home == nullptr || dominators_.dominates(*home, block)) return;
      if (!slots_.contains(value)) slots_[value] = ssa.addSlot(m_.typeOf(value));
      use = insts.emplace_back(m_.reserve(m_.typeOf(value)));
      marks_[use.id()] = {slots_.get(value), {}};
    };
    std::vector<std::vector<Id>> forPhis(cfg_.size());  // By predecessor.
    for (BlockIndex block = 0; block < cfg_.size(); ++block) {
      std::vector<Id>& insts = function_.blocks[block].insts;
      for (const Id id : std::exchange(insts, {})) {
        Inst& inst = m_[id];
        if (inst.op != Op::Phi) {
          m_.forEachIdOperand(inst, [&](Operand& use) { mend(use, block, insts); });
        }
        for (size_t index = 0; inst.op == Op::Phi && index < view::Phi{inst}.count; ++index) {
          const BlockIndex from = cfg_.indexOf(view::Phi{inst}.predecessor(index));
          mend(inst.data[view::Phi::valueAt(index)], from, forPhis[from]);
        }
        insts.push_back(id);
      }
    }
    for (BlockIndex block = 0; block < cfg_.size(); ++block) {
      std::vector<Id>& insts = function_.blocks[block].insts;
      insts.insert(insts.end() - 1, forPhis[block].begin(), forPhis[block].end());
    }
  }

  // No read shares a block with its definition, so the writes can come last.
  void markWrites() {
    std::vector<Id> writes;
    for (Block& block : function_.blocks) {
      writes.clear();
      for (const Id id : block.insts) {
        if (!slots_.contains(id)) continue;
        marks_[writes.emplace_back(m_.reserve())] = {slots_.get(id), id};
      }
      block.insts.insert(block.insts.end() - 1, writes.begin(), writes.end());
    }
  }

  Module& m_;
  Function& function_;
  Cfg cfg_;
  Dominators dominators_;
  Builder b_;
  Replacements replacements_;
  IdHashMap<opt::SsaBuilder::Slot> slots_;  // By value.
  IdHashMap<Mark> marks_;
};

struct Fence {
  Scope scope = Scope::Workgroup;
  MemorySemantics semantics = MemorySemantics::WorkgroupMemory;
};

// One that is as strong as each of the kernel's barriers, if that is all that it has.
std::optional<Fence> commonFence(const Module& m, const Function& kernel) {
  using enum MemorySemantics;
  Fence fence;
  bool isPossible = true;
  forEachInst(m, kernel, [&](Id, const Inst& inst) {
    if (!involvesWorkgroup(m, inst)) return;
    isPossible &= inst.op == Op::ControlBarrier;
    if (!isPossible) return;
    const view::ControlBarrier barrier{inst};
    const auto scope = constantBits(m, barrier.scope),
               semantics = constantBits(m, barrier.semantics);
    isPossible = constantBits(m, barrier.execution) && scope && semantics;
    if (!isPossible) return;
    // The wider scopes come first, but for the queue family.
    const auto own = static_cast<Scope>(*scope);
    fence.scope = std::min(fence.scope, own == Scope::QueueFamily ? Scope::Device : own);
    fence.semantics |= static_cast<MemorySemantics>(*semantics);
  });
  const MemorySemantics order =
      hasBits(fence.semantics, SequentiallyConsistent) ? SequentiallyConsistent : AcquireRelease;
  fence.semantics = (fence.semantics & ~(Acquire | Release | AcquireRelease)) | order;
  return isPossible ? std::optional(fence) : std::nullopt;
}

class BarrierLoop {
 public:
  BarrierLoop(Module& m, Function& kernel, Fence fence)
      : m_(m), kernel_(kernel), fence_(fence), b_(m), word_(intType(m, 32)), wait_(b_.newLabel()) {}

  void run() {
    lastRound_ = addGlobalVariable(m_, word_, StorageClass::Workgroup, {}, m_[kernel_.id].loc);
    b_.rewrite(kernel_, [&](Id id) {
      const Inst& inst = m_[id];
      if (involvesWorkgroup(m_, inst)) {
        stop();
        return Id{};
      }
      // Every work-item is there for the first round. What comes before it stays out of the loop.
      if (id == entryTerminator_ && resumptions_.empty()) stop();
      if (inst.op != Op::Return) return id;
      goToWait(kEnded);
      return Id{};
    });
    addLoop();
    sortBlocks(m_, kernel_);
    SsaRepair(m_, kernel_).run();
  }

 private:
  static constexpr uint32_t kEnded = ~0U;

  Id constant(auto value) { return u32Constant(m_, static_cast<uint32_t>(value)); }

  void noteRound(Id round) {
    b_.emit(Op::AtomicStore, {},
            {lastRound_, constant(Scope::Workgroup), constant(MemorySemantics::None), round});
  }

  void goToWait(uint32_t state) {
    states_.insert(states_.end(), {constant(state), b_.currentLabel()});
    b_.branch(wait_);
  }

  void stop() {
    goToWait(static_cast<uint32_t>(resumptions_.size()));
    b_.startBlock(resumptions_.emplace_back(b_.newLabel()));
  }

  // A fast work-item may note the next round while a slow one still reads.
  void addLoop() {
    b_.loc = m_[kernel_.id].loc;
    b_.line = {};
    const Id idle = b_.newLabel(), dispatch = b_.newLabel(), exit = b_.newLabel();
    b_.startBlock(idle);
    goToWait(kEnded);

    b_.startBlock(wait_);
    const Id state = b_.emit(Op::Phi, word_, states_);
    const Id round = b_.emit(Op::Phi, word_, states_);
    b_.ifThen(b_.compare(Op::INotEqual, state, constant(kEnded)), [&] { noteRound(round); });
    b_.emit(Op::ControlBarrier, {},
            {constant(Scope::Workgroup), constant(fence_.scope), constant(fence_.semantics)});
    const Id last =
        b_.emit(Op::AtomicLoad, word_,
                {lastRound_, constant(Scope::Workgroup), constant(MemorySemantics::None)});
    const Id next = b_.binary(Op::IAdd, round, 1);
    const Id hasAnyRun = b_.compare(Op::ULessThanEqual, b_.binary(Op::ISub, last, round), 1);
    b_.branchIf(hasAnyRun, dispatch, exit);
    for (size_t index = 0; index < view::Phi{m_[round]}.count; ++index) {
      m_[round].set(view::Phi::valueAt(index), index == 0 ? constant(0) : next);
    }

    b_.startBlock(dispatch);
    std::vector<Operand> cases{state, idle};
    for (uint32_t index = 0; index < resumptions_.size(); ++index) {
      cases.insert(cases.end(), {index, 0U, resumptions_[index]});
    }
    b_.emit(Op::Switch, {}, cases);
    b_.startBlock(exit);
    b_.emit(Op::Return, {}, {});
  }

  Module& m_;
  Function& kernel_;
  Fence fence_;
  Rewriter b_;
  Id word_, wait_;
  Id entryTerminator_ = kernel_.blocks.front().terminator();
  Id lastRound_;                 // The last in which any work-item ran.
  std::vector<Id> resumptions_;  // By state: where a work-item goes on.
  std::vector<Operand> states_;  // As the operands of a phi.
};

}  // namespace

bool involvesWorkgroup(const Module& m, const Inst& inst) {
  const auto operands = spec::of(inst.op).operands;
  if (operands.empty() || operands.front().kind != OperandKind::IdScope ||
      inst.op == Op::MemoryBarrier || inst.op == Op::ReadClockKHR) {
    return false;
  }
  const std::optional<uint64_t> scope = constantBits(m, inst.operands().front().id());
  return !scope || static_cast<Scope>(*scope) <= Scope::Workgroup;
}

bool mergeBarriers(Module& m, Function& kernel) {
  const std::optional<Fence> fence = commonFence(m, kernel);
  if (fence) BarrierLoop(m, kernel, *fence).run();
  return fence.has_value();
}

}  // namespace spirula::legalize
