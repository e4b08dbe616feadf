// The iterations are copied in front of the loop, whose own blocks stay as the last one. So the
// uses after the loop need no change. Inner loops go first, and their folded code then decides
// about the loop around them.
#include "passes/opt/unroll.h"

#include <algorithm>
#include <utility>

#include "analysis/effects.h"
#include "analysis/integer_facts.h"
#include "analysis/memory_effects.h"
#include "analysis/natural_loops.h"
#include "passes/opt/branches.h"
#include "passes/opt/copy_blocks.h"
#include "passes/opt/dead_code.h"
#include "passes/opt/loop_counter.h"
#include "passes/opt/phis.h"
#include "passes/opt/simplify.h"

namespace spirula::opt {
namespace {

constexpr uint32_t kMaxIterations = 64;
constexpr uint32_t kMaxNesting = 4, kMaxOffsets = 8;
// In instructions before folding: of an unrolled loop, and what a function may grow by beyond a
// multiple of its size.
constexpr uint32_t kBudgetForTable = 512, kBudgetForArray = 2048;
constexpr uint32_t kGrowthFactor = 4, kGrowthAllowance = 8192;
// LLVM's optimiser has unrolled what clearly pays. For the rest, a function longer than this is not
// worth folding again.
constexpr uint32_t kMaxOptimizedSize = 512;

bool isConstantTable(const Module& m, Id id) {
  return m.opOf(id) == Op::UntypedVariableKHR && hasDecoration(m, id, Decoration::Constant);
}

bool isLocalOrTable(const Module& m, Id id) {
  return m.opOf(id) == Op::UntypedVariableKHR &&
         (view::Variable{m[id]}.storage == StorageClass::Function || isConstantTable(m, id));
}

// Quick tests, which spare most functions the survey.

// Whether the instruction may take a loop through a local variable or a table.
bool mayStepThroughArray(const Module& m, const Inst& inst) {
  if (inst.op != Op::PtrOffset) return false;
  const view::PtrOffset offset{inst};
  Id root = offset.base;
  for (uint32_t step = 0; step < kMaxOffsets; ++step) {
    const Id base = basePointerOf(m, m[root]);
    if (!base)
      return m.opOf(root) == Op::Phi ||
             (isLocalOrTable(m, root) && !isFixedConstant(m, offset.index));
    root = base;
  }
  return true;
}

// Whether the block is like the header of `for (i = 0; i < 1; ++i)`, which macros often make.
bool mayHeadSingleIteration(const Module& m, const Block& block) {
  const Inst& terminator = m[block.terminator()];
  if (terminator.op != Op::BranchConditional) return false;
  const Id condition = view::BranchConditional{terminator}.condition;
  if (!isIntegerComparison(m.opOf(condition))) return false;
  const view::Binary test{m[condition]};
  if (m.opOf(test.right) != Op::Constant || m.opOf(test.left) != Op::Phi) return false;
  const view::Phi counter{m[test.left]};
  if (counter.count != 2) return false;
  const size_t entry = m.opOf(counter.value(0)) == Op::Constant ? 0 : 1;
  if (!computesNumber(m.opOf(counter.value(1 - entry)))) return false;
  const CountedLoop loop{block, counter.predecessor(entry), counter.predecessor(1 - entry),
                         condition, true};
  return countIterations(m, loop, 2).value_or(2) < 2;
}

struct Value {
  BlockIndex block = kNoBlock;
  // For an integer: it follows from constants and loop counters alone. For a pointer: its offset.
  bool isCounted = false;
  Id array{};  // The local variable or table that a pointer leads into.
};

struct Loop {
  std::vector<BlockIndex> blocks;  // In reverse postorder, without those of inner loops.
  std::vector<Id> arrays;          // Those that it indexes by counters.
  uint32_t size = 0;
  bool hasInnerLoop = false, isConvergent = false;
  bool hasLaterUses = false;  // Other than by a phi, on an edge that leaves the loop.

  BlockIndex test = kNoBlock;
  bool staysIf = false;
  uint32_t iterations = 0;
  std::vector<Block> copies;
};

class Unroller {
 public:
  explicit Unroller(Module& m) : m_(m) {}

  // Unrolls the innermost loops where that pays, and says whether there were any. `room` is how
  // many instructions it may still add.
  bool run(Function& function, uint64_t& room) {
    const Cfg cfg(m_, function);
    const std::optional<NaturalLoops> nest = NaturalLoops::find(cfg);
    if (!nest) return false;
    function_ = &function;
    cfg_ = &cfg;
    nest_ = &*nest;
    if (!mayGain()) return false;
    loops_.assign(cfg.size(), {});
    pinned_.clear();
    survey();

    bool hasUnrolled = false;
    for (const BlockIndex header : cfg.reversePostorder()) {
      Loop& loop = loops_[header];
      if (!nest->isHeader(header) || !plan(header, loop, room)) continue;
      room -= std::min(room, uint64_t{loop.iterations} * loop.size);
      copyIterations(header, loop);
      hasUnrolled = true;
    }
    if (hasUnrolled) placeCopies();
    return hasUnrolled;
  }

 private:
  Block& block(BlockIndex index) const { return function_->blocks[index]; }

  // Surveying.

  bool mayGain() const {
    return std::ranges::any_of(cfg_->reversePostorder(), [&](BlockIndex index) {
      if (nest_->loopOf(index) == kNoBlock) return false;
      return (nest_->isHeader(index) && mayHeadSingleIteration(m_, block(index))) ||
             std::ranges::any_of(block(index).insts,
                                 [&](Id id) { return mayStepThroughArray(m_, m_[id]); });
    });
  }

  Value valueOf(Id id) const {
    if (isFixedConstant(m_, id)) return {.isCounted = true};
    if (m_.opOf(id) != Op::UntypedVariableKHR) return values_.get(id);
    return {.array = isLocalOrTable(m_, id) ? id : Id{}};
  }

  void survey() {
    for (const BlockIndex index : cfg_->reversePostorder()) {
      const BlockIndex header = nest_->loopOf(index);
      if (header != kNoBlock) {
        loops_[header].blocks.push_back(index);
        loops_[header].size += static_cast<uint32_t>(block(index).insts.size());
        if (nest_->enclosing[header] != kNoBlock)
          loops_[nest_->enclosing[header]].hasInnerLoop = true;
      }
      for (const Id id : block(index).insts) {
        const Value value = m_.opOf(id) == Op::Phi ? classifyPhi(id, index) : classify(id, index);
        values_[id] = value;
      }
    }
    for (const BlockIndex index : cfg_->reversePostorder()) {
      for (const Id id : phisOf(m_, block(index))) {
        const view::Phi phi{m_[id]};
        for (uint32_t at = 0; at < phi.count; ++at) {
          noteUse(phi.value(at), cfg_->indexOf(phi.predecessor(at)));
          if (!nest_->isHeader(index)) pin(phi.value(at));
        }
      }
    }
  }

  // Whether a header's phi really counts shows only when the loop is followed.
  Value classifyPhi(Id id, BlockIndex index) {
    const BlockIndex entry = nest_->entryOf(index);
    if (entry == kNoBlock) return {index};
    const Value first = valueOf(incomingValue({m_[id]}, block(entry).label));
    const bool isCounter = first.isCounted && isInt(m_, m_.typeOf(id));
    return {index, isCounter || bool(first.array), first.array};
  }

  Value classify(Id id, BlockIndex index) {
    const Inst& inst = m_[id];
    bool isCounted = computesNumber(inst.op) || inst.op == Op::Select;
    m_.forEachId(inst, [&](Id operand) {
      noteUse(operand, index);
      isCounted = isCounted && valueOf(operand).isCounted;
    });
    if (const Id base = basePointerOf(m_, inst)) return classifyPointer(inst, valueOf(base), index);

    if (inst.op == Op::FunctionCall) m_.forEachId(inst, [&](Id operand) { pin(operand); });
    if (const BlockIndex header = nest_->loopOf(index); header != kNoBlock) {
      Loop& loop = loops_[header];
      loop.isConvergent |= inst.op == Op::FunctionCall || effectOf(m_, inst) == Effect::Convergent;
      m_.forEachId(inst, [&](Id operand) {
        const Value address = valueOf(operand);
        if (address.array && address.isCounted) loop.arrays.push_back(address.array);
      });
    }
    return {index, isCounted};
  }

  Value classifyPointer(const Inst& inst, Value base, BlockIndex index) {
    base.block = index;
    if (!base.array || inst.op != Op::PtrOffset) return base;
    const Id offset = view::PtrOffset{inst}.index;
    if (isFixedConstant(m_, offset)) return base;
    if (valueOf(offset).isCounted) return {index, true, base.array};
    if (!isConstantTable(m_, base.array)) pinned_[base.array] = 1;
    return {index};
  }

  // An array that stays in memory whatever is unrolled.
  void pin(Id pointer) {
    const Id array = valueOf(pointer).array;
    if (array && !isConstantTable(m_, array)) pinned_[array] = 1;
  }

  void noteUse(Id value, BlockIndex user) {
    const BlockIndex home = values_.get(value).block;
    if (home == kNoBlock) return;
    const BlockIndex header = nest_->loopOf(home);
    if (header != kNoBlock && header != nest_->loopOf(user)) loops_[header].hasLaterUses = true;
  }

  // Deciding.

  bool isAskedTo(BlockIndex header, LoopControl control) const {
    const Id hint = block(header).loopHint;
    return hint && hasBits(m_[hint].as<LoopControl>(0), control);
  }

  uint32_t budgetOf(BlockIndex header, const Loop& loop) const {
    uint32_t budget = 0;
    for (const Id array : loop.arrays) {
      if (pinned_.contains(array)) continue;
      const bool isTable = isConstantTable(m_, array) && !isAskedTo(header, LoopControl::Unroll);
      budget = std::max(budget, isTable ? kBudgetForTable : kBudgetForArray);
    }
    return budget;
  }

  bool leaves(BlockIndex header, BlockIndex target) const {
    return nest_->loopOf(target) != header;
  }

  // From the copies of a `break` in the loop before it.
  bool gainedEntries(BlockIndex header) const {
    const BlockIndex entry = nest_->entryOf(header), before = nest_->loopOf(entry);
    return before != kNoBlock && !loops_[before].copies.empty() && loops_[before].test != entry;
  }

  bool plan(BlockIndex header, Loop& loop, uint64_t room) const {
    if (loop.hasInnerLoop || nest_->entryOf(header) == kNoBlock) return false;
    if (nest_->backEdgeCount[header] != 1 || gainedEntries(header)) return false;
    if (isAskedTo(header, LoopControl::DontUnroll)) return false;
    const uint64_t budget = std::min<uint64_t>(budgetOf(header, loop), room);
    // One iteration takes no more room than the loop did.
    const auto most =
        static_cast<uint32_t>(std::clamp<uint64_t>(budget / loop.size, 1, kMaxIterations));

    size_t exitCount = 0;
    for (const BlockIndex index : loop.blocks) {
      const auto exits = std::ranges::count_if(
          cfg_->successors(index), [&](BlockIndex target) { return leaves(header, target); });
      exitCount += static_cast<size_t>(exits);
      if (exits == 1 && loop.test == kNoBlock) tryTest(header, loop, index, most);
    }
    // Invocations that leave early must still meet the others where they did.
    return loop.test != kNoBlock && (exitCount == 1 || !(loop.hasLaterUses || loop.isConvergent));
  }

  void tryTest(BlockIndex header, Loop& loop, BlockIndex index, uint32_t most) const {
    const Inst& terminator = m_[block(index).terminator()];
    if (terminator.op != Op::BranchConditional || !nest_->runsEachTime(header, index)) return;
    const view::BranchConditional branch{terminator};
    const bool staysIf = !leaves(header, cfg_->indexOf(branch.ifTrue));
    const CountedLoop counted{block(header), block(nest_->entryOf(header)).label,
                              block(nest_->latch[header]).label, branch.condition, staysIf};
    const uint32_t iterations = countIterations(m_, counted, most + 1).value_or(most + 1);
    if (iterations > most) return;
    loop.test = index;
    loop.staysIf = staysIf;
    loop.iterations = iterations;
  }

  // Copying.

  void copyIterations(BlockIndex header, Loop& loop) {
    Block& top = block(header);
    const Id latch = block(nest_->latch[header]).label;
    const Id entry = block(nest_->entryOf(header)).label;
    const Ids phis = phisOf(m_, top);
    std::vector<Id> carried;
    for (const Id phi : phis) carried.push_back(incomingValue({m_[phi]}, entry));

    top.loopHint = {};
    std::vector<Block> body;
    body.reserve(loop.blocks.size());
    for (const BlockIndex index : loop.blocks) body.push_back(block(index));
    body[0].insts.erase(body[0].insts.begin(), body[0].insts.begin() + std::ssize(phis));
    copies_ = IdHashMap<Id>(loop.size + body.size());
    Id previous = entry, jump = block(nest_->entryOf(header)).terminator();
    for (uint32_t iteration = 0; iteration < loop.iterations; ++iteration) {
      for (size_t at = 0; at < phis.size(); ++at) copies_[phis[at]] = carried[at];
      addIteration(header, loop, body);
      redirect(m_[jump], top.label, copyOf(top.label));
      for (size_t at = 0; at < phis.size(); ++at) {
        carried[at] = copyOf(incomingValue({m_[phis[at]]}, latch));
      }
      previous = copyOf(latch);
      jump = copyOf(block(nest_->latch[header]).terminator());
    }
    for (size_t at = 0; at < phis.size(); ++at) {
      editIncoming(m_, phis[at], {entry}, {carried[at], previous});
    }
    decideBranch(block(loop.test).terminator(), !loop.staysIf);
  }

  Id copyOf(Id id) const {
    const Id* copy = copies_.find(id);
    return copy ? *copy : id;
  }

  // The copy's back edge goes to the loop itself, until there is a next copy.
  void addIteration(BlockIndex header, Loop& loop, const std::vector<Block>& body) {
    std::ranges::move(copyBlocks(m_, body, copies_), std::back_inserter(loop.copies));
    const Id top = block(header).label;
    redirect(m_[copyOf(block(nest_->latch[header]).terminator())], copyOf(top), top);
    decideBranch(copyOf(block(loop.test).terminator()), loop.staysIf);
    for (const BlockIndex index : loop.blocks) {
      for (const BlockIndex target : cfg_->successors(index)) {
        if (index != loop.test && leaves(header, target)) addExit(block(index).label, target);
      }
    }
  }

  void addExit(Id from, BlockIndex target) {
    for (const Id phi : phisOf(m_, block(target))) {
      editIncoming(m_, phi, {}, {copyOf(incomingValue({m_[phi]}, from)), copyOf(from)});
    }
  }

  void decideBranch(Id id, bool condition) {
    const view::BranchConditional branch{m_[id]};
    m_.define(id, Op::Branch, {}, {condition ? branch.ifTrue : branch.ifFalse});
  }

  void placeCopies() {
    for (Loop& loop : loops_) std::ranges::move(loop.copies, std::back_inserter(function_->blocks));
    removeUnreachable(m_, *function_);
  }

  Module& m_;
  IdMap<Value> values_;

  Function* function_ = nullptr;
  const Cfg* cfg_ = nullptr;
  const NaturalLoops* nest_ = nullptr;
  std::vector<Loop> loops_;  // By header.
  IdHashMap<uint8_t> pinned_;
  IdHashMap<Id> copies_;
};

}  // namespace

void unroll(Module& m, const PassContext& context) {
  const bool hasTables =
      std::ranges::any_of(m.globals, [&](Id global) { return isConstantTable(m, global); });
  Unroller unroller(m);
  bool hasUnrolled = false;
  Cleanup cleanup(m, context, Cleanup::Stage::PreLegal);
  for (Function& function : m.functions) {
    if (function.blocks.size() < 2 || function.optimizedSize > kMaxOptimizedSize) continue;
    const bool hasArrays = hasTables || !function.variables.empty();
    const auto runsOnce = [&](const Block& block) { return mayHeadSingleIteration(m, block); };
    if (!hasArrays && std::ranges::none_of(function.blocks, runsOnce)) continue;
    uint64_t room = kGrowthFactor * sizeOf(function) + kGrowthAllowance;
    for (uint32_t depth = 0; depth < kMaxNesting && unroller.run(function, room); ++depth) {
      // Loads from tables fold only now, and arrays must go before they get a layout.
      if (hasArrays) cleanup.run(function);
      function.optimizedSize = 0;
      hasUnrolled = true;
    }
  }
  if (hasUnrolled) removeUncalledFunctions(m);
}

}  // namespace spirula::opt
