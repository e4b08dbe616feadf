#include "passes/opt/inline.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "analysis/cfg.h"
#include "emit/debug/lines.h"
#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "ir/type_parts.h"
#include "ir/views.h"
#include "opencl/builtins/kernel_body.h"
#include "passes/opt/branches.h"
#include "passes/opt/inline_by_value.h"
#include "passes/opt/inline_fields.h"
#include "passes/opt/inline_pointers.h"
#include "passes/opt/inline_structure.h"
#include "passes/opt/optimize_spirv_debug.h"
#include "passes/opt/promote.h"
#include "support/limits.h"

namespace spirula::opt {
namespace {

// About what a call, its arguments and a share of the callee's frame cost.
constexpr uint32_t kShortFunction = 16;
// Before legalisation, a callee's instructions often fold with its caller's, and more so if the
// caller's variables can then be promoted.
constexpr uint32_t kShortBeforeFolding = 32, kShortWithPrivatePointer = 64;

bool takesPrivatePointer(const Module& m, const Function& function) {
  return std::ranges::any_of(function.params, [&](Id param) {
    if (!isPointer(m, m.typeOf(param))) return false;
    const StorageClass storage = storageOf(m, m.typeOf(param));
    return storage == StorageClass::Function || storage == StorageClass::Generic;
  });
}

bool isReturn(Op op) { return op == Op::Return || op == Op::ReturnValue; }

class Inliner {
 public:
  Inliner(Module& m, const InlinePolicy& policy)
      : m_(m), policy_(policy), graph_(m, policy.roots), builder_(m) {}

  void run() {
    if (const Id call = graph_.recursiveCall(); call && policy_.forLogicalAddressing) {
      fail(m_[call].loc, "'{}' is recursive, which a shader cannot be; use a loop instead",
           nameOf(m_, view::Call{m_[call]}.callee));
    }
    const auto isCalled = [](const CallGraph::Node* node) { return node->callCount != 0; };
    if (std::ranges::any_of(graph_.postorder(), isCalled)) decideAll();
    for (CallGraph::Node* node : graph_.postorder()) {
      if (node->isRoot) keep(*node);
    }
    while (!unvisited_.empty()) {
      CallGraph::Node& node = *unvisited_.back();
      unvisited_.pop_back();
      if (std::ranges::any_of(node.calls, [&](Id call) { return isChosen(call); }) &&
          !idle_.contains(node.function->id)) {
        expand(*node.function);
      } else {
        for (const Id call : node.calls) keep(graph_.calleeOf(call));
      }
    }
    if (kept_.size() == m_.functions.size()) return;
    std::erase_if(m_.functions, [&](const Function& each) { return !kept_.contains(each.id); });
  }

 private:
  enum class Choice : uint8_t {
    Call,
    Inline,
    Move,  // Inline, but only since that makes no second copy.
  };

  // What is left to do of a block.
  struct Piece {
    Block block;  // Without a label, it goes on in the current block.
    Id knownAs;   // The label by which phis know the block that the terminator ends.
    size_t next = 0;
  };

  // Deciding.

  void decideAll() {
    const bool isShader = policy_.forLogicalAddressing;
    if (policy_.isEarly && !policy_.keepsMerges) promoteAll();
    if (policy_.keepsMerges) inContinues_ = findCalledInContinues(m_, graph_);
    if (isShader) {
      copyByValueArguments(m_, graph_, [](Id) { return true; }, true);
      pointerCalls_.emplace(m_, graph_);
      const auto isHolder = [&](Id param) { return pointerCalls_->isHolder(param); };
      if (policy_.wherePaying && passFields(m_, graph_, isHolder))
        pointerCalls_.emplace(m_, graph_);
    }
    for (CallGraph::Node* node : graph_.postorder()) decide(*node);
    keepWhatWouldRepeat();
    if (!isShader && !m_.entryPoints.empty()) findIdle();
    if (!isShader) copyByValueArguments(m_, graph_, [&](Id call) { return isChosen(call); }, false);
  }

  // Unoptimised code would look several times as long as it is, and keeps each pointer in memory.
  void promoteAll() {
    DeadCode deadCode(m_);
    Promoter promoter(m_, policy_.forLogicalAddressing);
    promoter.keepsSourceVariables = policy_.keepsSourceVariables;
    for (CallGraph::Node* node : graph_.postorder()) {
      if (promoter.run(*node->function, deadCode)) deadCode.run(*node->function);
    }
  }

  uint64_t ownSize(const Function& function) const {
    uint64_t size = 0;
    for (const Block& block : function.blocks) {
      size += block.insts.size();
      if (!policy_.debug) continue;
      for (const Id inst : block.insts) size -= policy_.debug->describesVariable(m_[inst]) ? 1 : 0;
    }
    return size;
  }

  void decide(CallGraph::Node& node) {
    uint64_t size = ownSize(*node.function);
    for (const Id call : node.calls) size += isChosen(call) ? graph_.calleeOf(call).size : 0;
    node.size = static_cast<uint32_t>(std::min<uint64_t>(size, limits::kInstructions));
    const Function& function = *node.function;
    if (node.callCount == 0 || function.blocks.empty() || node.closesCycle) return;
    if (pointerCalls_ && pointerCalls_->mustInline(node, [&](Id call) { return isChosen(call); })) {
      choices_[function.id] = Choice::Inline;
    } else if (policy_.wherePaying || isWrappedBody(node)) {
      const Choice choice = chooseByCost(node);
      if (choice != Choice::Call && isPossible(function)) choices_[function.id] = choice;
    }
  }

  // The one call of a function is many if it stands in a long function that is copied many times.
  void keepWhatWouldRepeat() {
    IdHashMap<uint8_t> repeated;
    for (const CallGraph::Node* node : std::views::reverse(graph_.postorder())) {
      Choice* const choice = choices_.find(node->function->id);
      if (choice == nullptr || isShort(*node)) continue;
      if (node->callCount == 1 && !node->isRoot && !repeated.contains(node->function->id)) continue;
      if (*choice == Choice::Move) {
        *choice = Choice::Call;
      } else {
        for (const Id call : node->calls) repeated[view::Call{m_[call]}.callee] = 1;
      }
    }
  }

  // Many programs include a whole library, and every function in it is an export.
  void findIdle() {
    IdHashMap<uint8_t> used;
    for (const Id entryPoint : m_.entryPoints) used[view::EntryPoint{m_[entryPoint]}.function] = 1;
    for (const CallGraph::Node* node : std::views::reverse(graph_.postorder())) {
      const Id function = node->function->id;
      if (used.contains(function) || (node->isRoot && !linkageOf(m_, function))) {
        for (const Id call : node->calls) used[view::Call{m_[call]}.callee] = 1;
      } else {
        idle_[function] = 1;
      }
    }
  }

  bool isWrappedBody(const CallGraph::Node& node) const {
    return node.callCount == 1 && nameOf(m_, node.function->id).starts_with(kKernelBodyPrefix);
  }

  bool isShort(const CallGraph::Node& node) const {
    if (!policy_.isEarly) return node.size <= kShortFunction;
    return node.size <= (takesPrivatePointer(m_, *node.function) ? kShortWithPrivatePointer
                                                                 : kShortBeforeFolding);
  }

  Choice chooseByCost(const CallGraph::Node& node) const {
    const auto control = view::Function{m_[node.function->id]}.control;
    if (hasBits(control, FunctionControl::DontInline)) return Choice::Call;
    if (hasBits(control, FunctionControl::Inline) || isShort(node)) return Choice::Inline;
    return node.callCount == 1 && !node.isRoot ? Choice::Move : Choice::Call;
  }

  bool isPossible(const Function& function) {
    const auto isOpaqueCopy = [&](Id param) {
      return hasParameterAttribute(m_, param, FunctionParameterAttribute::ByVal) &&
             !copiedType(m_, param);
    };
    if (std::ranges::any_of(function.params, isOpaqueCopy)) return false;
    if (!policy_.keepsMerges) return true;
    const Exits exits = exitsOf(m_, function);
    // A phi of pointers or images is not for every shader.
    if (exits == Exits::Breaks && !inContinues_.contains(function.id) &&
        !holdsPointerOrImage(m_, m_.typeOf(function.id)))
      breaksOut_[function.id] = 1;
    return exits == Exits::One || breaksOut_.contains(function.id);
  }

  bool isChosen(Id call) const { return choices_.get(view::Call{m_[call]}.callee) != Choice::Call; }

  void keep(CallGraph::Node& node) {
    if (std::exchange(kept_[node.function->id], uint8_t{1}) == 0) unvisited_.push_back(&node);
  }

  // Expanding.

  void expand(Function& function) {
    std::vector<Block> blocks = std::exchange(function.blocks, {});
    builder_.enter(function);
    function.optimizedSize = 0;
    for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
      const Id label = block->label;
      pieces_.push_back({std::move(*block), label});
    }
    hasDeadEnd_ = false;
    while (!pieces_.empty()) {
      Piece piece = std::move(pieces_.back());
      pieces_.pop_back();
      place(std::move(piece));
    }
    results_.apply(m_, function);
    for (const Block& block : function.blocks) {
      renamePredecessors(m_, block, [&](Id label) { return lastParts_.get(label); });
    }
    if (hasDeadEnd_) sortBlocks(m_, function);
  }

  void place(Piece piece) {
    Block& from = piece.block;
    if (from.label) {
      builder_.startBlock(std::exchange(from.label, {}));
      builder_.block().loopHint = std::exchange(from.loopHint, {});
      if (from.merge && m_.opOf(from.merge) == Op::LoopMerge) {
        builder_.block().merge = std::exchange(from.merge, {});
      }
      builder_.block().insts.reserve(from.insts.size() - piece.next);
      maySplit_ = !builder_.block().merge;
    }
    while (piece.next < from.insts.size()) {
      const Id inst = from.insts[piece.next++];
      if (m_.opOf(inst) == Op::FunctionCall) {
        CallGraph::Node& callee = graph_.calleeOf(inst);
        if (isChosen(inst) && (maySplit_ || callee.function->blocks.size() == 1)) {
          splice(inst, *callee.function, std::move(piece));
          return;
        }
        keep(callee);
      }
      if (policy_.keepsMerges && m_.opOf(inst) == Op::SampledImage) maySplit_ = false;
      builder_.append(inst);
    }
    if (from.merge) builder_.block().merge = from.merge;
    lastParts_[piece.knownAs] = builder_.currentLabel();
  }

  void splice(Id call, const Function& callee, Piece rest) {
    builder_.loc = m_[call].loc;
    builder_.line = m_[call].line;
    std::vector<Block> body = copyBody(call, callee);
    const auto returns = [&](const Block& block) { return isReturn(m_.opOf(block.terminator())); };
    const auto returnCount = std::ranges::count_if(body, returns);
    const bool breaksOut = breaksOut_.contains(callee.id);
    if (returnCount == 1 && !breaksOut) {
      // Put last, that block can go straight on with the rest of the caller.
      const auto last = std::ranges::find_if(body, returns);
      std::rotate(last, last + 1, body.end());
      const Inst& exit = m_[body.back().terminator()];
      if (exit.op == Op::ReturnValue) results_.add(call, view::ReturnValue{exit}.value);
      body.back().insts.pop_back();
    } else {
      rest.block.label = joinReturns(call, body);
      if (m_.opOf(call) == Op::Phi) rest.block.insts[--rest.next] = call;
      hasDeadEnd_ |= returnCount == 0;
      if (breaksOut) body.insert(body.begin(), switchAround(body[0].label, rest.block.label));
    }
    pieces_.push_back(std::move(rest));
    for (size_t index = body.size(); index-- > 0;) {
      const Id label = index == 0 ? std::exchange(body[0].label, {}) : body[index].label;
      pieces_.push_back({std::move(body[index]), label});
    }
  }

  Block switchAround(Id first, Id after) {
    const Id jump = m_.create(Op::Switch, {}, {u32Constant(m_, 0), first}, builder_.loc);
    m_[jump].line = builder_.line;
    return {builder_.newLabel(),
            {jump},
            m_.create(Op::SelectionMerge, {}, {after, SelectionControl::None}, builder_.loc)};
  }

  // Sends all returns to a new label, and makes the call the phi of their values.
  Id joinReturns(Id call, const std::vector<Block>& body) {
    const Id label = builder_.newLabel();
    std::vector<Operand> incoming;
    for (const Block& block : body) {
      const Inst& exit = m_[block.terminator()];
      if (!isReturn(exit.op)) continue;
      if (exit.op == Op::ReturnValue)
        incoming.insert(incoming.end(), {view::ReturnValue{exit}.value, block.label});
      m_.define(block.terminator(), Op::Branch, {}, {label});
    }
    if (!incoming.empty()) {
      m_.define(call, Op::Phi, m_.typeOf(call), incoming);
      m_[call].annotations = {};
    }
    return label;
  }

  // Emits what the callee does on entry, and returns a copy of its blocks.
  std::vector<Block> copyBody(Id call, const Function& callee) {
    for (size_t index = 0; index < callee.params.size(); ++index) {
      copies_[callee.params[index]] = view::Call{m_[call]}.arguments[index].id();
    }
    for (const Id variable : callee.variables) copyVariable(variable);

    std::vector<Block> body = callee.blocks;
    const auto copy = [&](Id& id) {
      if (!id) return;
      id = copies_[id] = m_.clone(id);
      m_[id].line = debug::inlinedLine(m_, m_[id].line, builder_.line);
    };
    for (Block& block : body) {
      for (Id* id : {&block.label, &block.merge, &block.loopHint}) copy(*id);
      for (Id& inst : block.insts) copy(inst);
    }
    const auto remap = [&](Id inst) {
      m_.forEachIdOperand(m_[inst], [&](Operand& operand) {
        if (const Id copied = copies_.get(operand.id())) operand = copied;
      });
    };
    for (const Block& block : body) {
      for (const Id inst : block.insts) {
        remap(inst);
        if (policy_.debug) m_[inst].line = policy_.debug->inlinedAt(m_[inst].line, m_[call].line);
      }
      if (block.merge) remap(block.merge);
    }
    return body;
  }

  // The initializer must run at each call.
  void copyVariable(Id variable) {
    const Id copy = m_.clone(variable);
    copies_[variable] = copy;
    m_[copy].line = debug::inlinedLine(m_, m_[copy].line, builder_.line);
    builder_.function().variables.push_back(copy);
    if (const Id initializer = initializerOf(m_, variable)) {
      const Inst& inst = m_[variable];
      m_.define(copy, inst.op, inst.type, inst.operands().first(inst.size - 1));
      builder_.emit(Op::Store, {}, {copy, initializer});
    }
  }

  Module& m_;
  InlinePolicy policy_;
  CallGraph graph_;
  Builder builder_;
  std::optional<PointerCalls> pointerCalls_;
  IdSet inContinues_;
  IdHashMap<Choice> choices_;
  IdHashMap<uint8_t> kept_, breaksOut_;
  IdHashMap<uint8_t> idle_;  // No kernel calls them, so they keep their own calls and stay small.
  std::vector<CallGraph::Node*> unvisited_;

  std::vector<Piece> pieces_;  // The next one on top.
  IdMap<Id> copies_;
  IdMap<Id> lastParts_;  // By a block's label: that of the block where its terminator is now.
  Replacements results_;
  // A loop's merge must stay in its header, and a sampled image in the block that uses it.
  bool maySplit_ = true;
  bool hasDeadEnd_ = false;  // A callee never returns.
};

}  // namespace

void applyInlining(Module& m, const InlinePolicy& policy) { Inliner(m, policy).run(); }

void inlineCalls(Module& m, const PassContext& context) {
  const bool isShader = context.target.isShader;
  applyInlining(m, {.roots = isShader ? CallGraph::Roots::EntryPoints : CallGraph::Roots::Visible,
                    .forLogicalAddressing = isShader,
                    .wherePaying = context.options.optimize,
                    .isEarly = true,
                    .keepsSourceVariables = !context.options.optimize});
}

void inlineHelpers(Module& m, const PassContext&) {
  if (m.mayHave(Op::FunctionCall)) applyInlining(m, {.wherePaying = true});
}

}  // namespace spirula::opt
