// The specification defines constructs by dominance in a graph where a header also has edges to
// its merge block and continue target. One walk down that dominator tree finds each block's
// innermost construct, and each branch is then judged in constant time.
#include "verify/structure.h"

#include <utility>
#include <vector>

namespace spirula::verifier {
namespace {

constexpr uint32_t kMaxDepth = 1023;

struct Construct {
  enum class Kind : uint8_t { Function, Selection, Switch, Case, Loop, Continue };
  Kind kind = Kind::Function;
  BlockIndex entry = kNoBlock;   // The header, the case's block or the continue target.
  BlockIndex header = kNoBlock;  // The block with the merge instruction.
  // The headers that a branch may leave from here; a switch only counts inside the loop.
  BlockIndex loop = kNoBlock, switchHeader = kNoBlock;
  uint32_t depth = 0;
  bool isInLoopsContinue = false;  // Of `loop`.
  bool isInAnyContinue = false;
};

struct BlockFacts {
  BlockIndex merge = kNoBlock, continueTarget = kNoBlock;  // Of a header.
  BlockIndex mergeOf = kNoBlock, continueOf = kNoBlock, caseOf = kNoBlock;
  BlockIndex backEdgeFrom = kNoBlock;
  BlockIndex fallsTo = kNoBlock, fallsFrom = kNoBlock;  // Of a case.
  uint32_t outer = 0;  // The construct that it is in, besides the one that it heads.
  uint32_t inner = 0;
  bool isSeenTarget = false;
};

class StructureChecker {
 public:
  StructureChecker(const Context& c, const Flow& flow)
      : c_(c), m_(c.m), function_(*c.function), flow_(flow), blocks_(function_.blocks.size()) {
    constructs_.reserve(blocks_.size());
    constructs_.emplace_back();
  }

  void check();
  // The instruction that a complaint is about.
  Id subject() const { return subject_; }

 private:
  using Kind = Construct::Kind;

  const Inst& terminatorOf(BlockIndex block) const {
    return m_[function_.blocks[block].terminator()];
  }
  void noteHeader(BlockIndex block);
  void place(BlockIndex block);
  uint32_t open(uint32_t parent, Kind kind, BlockIndex entry, BlockIndex header);
  void checkBlock(BlockIndex block);
  void checkEdge(BlockIndex from, BlockIndex to);
  void checkBackEdge(BlockIndex from, BlockIndex to);
  void noteFallthrough(BlockIndex from, BlockIndex to);
  void checkHeader(BlockIndex block);
  void checkCaseOrder(BlockIndex header);

  const Context& c_;
  const Module& m_;
  const Function& function_;
  const Flow& flow_;
  std::vector<BlockFacts> blocks_;
  std::vector<Construct> constructs_;
  Id subject_;
};

void StructureChecker::check() {
  for (BlockIndex block = 0; block < blocks_.size(); ++block) {
    if (function_.blocks[block].merge) noteHeader(block);
  }
  for (const BlockIndex block : flow_.order()) place(block);
  for (const BlockIndex block : flow_.order()) checkBlock(block);
  for (const BlockIndex block : flow_.order()) checkHeader(block);
}

void StructureChecker::noteHeader(BlockIndex block) {
  subject_ = function_.blocks[block].merge;
  const view::Merge merge{m_[subject_]};
  BlockFacts& header = blocks_[block];
  header.merge = c_.blockOf(merge.merge);
  require(std::exchange(blocks_[header.merge].mergeOf, block) == kNoBlock,
          "the merge block is that of another header too");
  if (merge.continueTarget) header.continueTarget = c_.blockOf(merge.continueTarget);
  if (!flow_.isReachable(block)) return;
  require(flow_.parent(header.merge) == block,
          "the merge block can be reached without passing through its header");
  if (merge.continueTarget) {
    require(header.continueTarget == block || flow_.parent(header.continueTarget) == block,
            "the continue target can be reached without passing through the loop's header");
    if (header.continueTarget != block) blocks_[header.continueTarget].continueOf = block;
  } else if (const Inst& terminator = terminatorOf(block); terminator.op == Op::Switch) {
    forEachTarget(terminator, [&](Operand label) {
      const BlockIndex target = c_.blockOf(label.id());
      if (target == header.merge) return;
      require(flow_.parent(target) == block, "a case can be reached from outside its switch");
      blocks_[target].caseOf = block;
    });
  }
}

uint32_t StructureChecker::open(uint32_t parent, Kind kind, BlockIndex entry, BlockIndex header) {
  Construct construct = constructs_[parent];
  construct.kind = kind;
  construct.entry = entry;
  construct.header = header;
  if (entry == header && ++construct.depth > kMaxDepth + 1) {
    reject("control flow nests over {} deep", kMaxDepth);
  }
  if (kind == Kind::Switch) construct.switchHeader = header;
  if (kind == Kind::Loop) {
    construct.loop = header;
    construct.switchHeader = kNoBlock;
    construct.isInLoopsContinue = false;
  }
  if (kind == Kind::Continue) construct.isInLoopsContinue = construct.isInAnyContinue = true;
  constructs_.push_back(construct);
  return static_cast<uint32_t>(constructs_.size() - 1);
}

void StructureChecker::place(BlockIndex block) {
  BlockFacts& facts = blocks_[block];
  subject_ = function_.blocks[block].terminator();
  if (const BlockIndex parent = flow_.parent(block); parent != kNoBlock) {
    facts.outer = facts.mergeOf == parent ? blocks_[parent].outer : blocks_[parent].inner;
    if (facts.continueOf == parent) facts.outer = open(facts.outer, Kind::Continue, block, parent);
    if (facts.caseOf == parent) facts.outer = open(facts.outer, Kind::Case, block, parent);
  }
  facts.inner = facts.outer;
  if (facts.merge == kNoBlock) return;
  const Kind kind = facts.continueTarget != kNoBlock       ? Kind::Loop
                    : terminatorOf(block).op == Op::Switch ? Kind::Switch
                                                           : Kind::Selection;
  facts.inner = open(facts.outer, kind, block, block);
}

void StructureChecker::checkBlock(BlockIndex block) {
  subject_ = function_.blocks[block].terminator();
  const Inst& terminator = m_[subject_];
  const BlockFacts& facts = blocks_[block];
  if (facts.merge != kNoBlock) blocks_[facts.merge].isSeenTarget = true;
  if (facts.continueTarget != kNoBlock) blocks_[facts.continueTarget].isSeenTarget = true;
  uint32_t targets = 0, newTargets = 0;
  forEachTarget(terminator, [&](Operand label) {
    const BlockIndex target = c_.blockOf(label.id());
    ++targets;
    if (terminator.op != Op::Branch && !std::exchange(blocks_[target].isSeenTarget, true)) {
      ++newTargets;
    }
    checkEdge(block, target);
  });
  // Without a merge, a conditional branch may only break, continue or go round.
  const bool isSelection = facts.merge != kNoBlock && facts.continueTarget == kNoBlock;
  require(isSelection || (terminator.op != Op::Switch && newTargets < 2),
          "in a shader, this branch needs a merge block; put it in a spirv.mlir.selection");
  require(targets != 0 || !constructs_[facts.inner].isInAnyContinue,
          "a loop's continue construct must lead back to the header");
}

void StructureChecker::checkEdge(BlockIndex from, BlockIndex to) {
  if (flow_.leadsBack(from, to)) return checkBackEdge(from, to);
  const Construct& here = constructs_[blocks_[from].inner];
  const BlockFacts& target = blocks_[to];
  const bool isMerge = target.mergeOf == flow_.parent(to);
  if (isMerge && target.mergeOf == here.loop) {
    // From the continue construct, only the block that goes round may leave.
    if (!here.isInLoopsContinue) return;
    const Inst& terminator = terminatorOf(from);
    const Id header = function_.blocks[here.loop].label;
    require(terminator.op == Op::BranchConditional &&
                isAnyOf(header, view::BranchConditional{terminator}.ifTrue,
                        view::BranchConditional{terminator}.ifFalse),
            "only the last block of a continue construct may leave the loop");
  } else if (isMerge) {
    require(target.mergeOf == here.header || target.mergeOf == here.switchHeader,
            "it leaves more than the innermost selection, switch or loop");
  } else if (target.continueOf != kNoBlock) {
    require(target.continueOf == here.loop, "it continues a loop that is not the innermost");
  } else if (target.caseOf != kNoBlock) {
    require(target.caseOf == here.header, "it enters a case from inside another construct");
    if (here.kind == Kind::Case) noteFallthrough(here.entry, to);
  } else {
    require(target.outer == blocks_[from].inner,
            "it enters or leaves a construct other than by its header or its merge block");
  }
}

void StructureChecker::checkBackEdge(BlockIndex from, BlockIndex to) {
  BlockFacts& header = blocks_[to];
  require(header.continueTarget != kNoBlock,
          "it branches back to a block that is no loop header; use a spirv.mlir.loop");
  const Construct& here = constructs_[blocks_[from].inner];
  require(
      header.continueTarget == to ? from == to : here.kind == Kind::Continue && here.header == to,
      "only a loop's continue construct may branch back to its header");
  require(header.backEdgeFrom == kNoBlock || header.backEdgeFrom == from,
          "only one block may branch back to a loop's header");
  header.backEdgeFrom = from;
  forEachTarget(terminatorOf(from), [&](Operand label) {
    const BlockIndex other = c_.blockOf(label.id());
    require(other == to || other == header.merge,
            "the block that goes round may otherwise only leave the loop");
  });
}

void StructureChecker::noteFallthrough(BlockIndex from, BlockIndex to) {
  require(isAnyOf(std::exchange(blocks_[from].fallsTo, to), kNoBlock, to),
          "a case may fall through to only one other");
  require(isAnyOf(std::exchange(blocks_[to].fallsFrom, from), kNoBlock, from),
          "only one case may fall through to another");
}

void StructureChecker::checkHeader(BlockIndex block) {
  const BlockFacts& facts = blocks_[block];
  if (facts.merge == kNoBlock) return;
  subject_ = function_.blocks[block].merge;
  require(facts.continueTarget == kNoBlock || facts.backEdgeFrom != kNoBlock,
          "no block branches back to the loop's header");
  if (terminatorOf(block).op == Op::Switch) checkCaseOrder(block);
}

// A case falls through to the next one in the list, directly or through the default.
void StructureChecker::checkCaseOrder(BlockIndex header) {
  const view::Switch cases{terminatorOf(header)};
  const BlockIndex fallback = c_.blockOf(cases.otherwise);
  bool isDefaultListed = false;
  for (uint32_t index = 0; index < cases.caseCount; ++index) {
    isDefaultListed |= cases.target(index) == cases.otherwise;
  }
  for (uint32_t index = 0; index < cases.caseCount; ++index) {
    const BlockIndex block = c_.blockOf(cases.target(index));
    const BlockIndex next =
        index + 1 < cases.caseCount ? c_.blockOf(cases.target(index + 1)) : kNoBlock;
    if (block == next || blocks_[block].caseOf != header) continue;
    BlockIndex target = blocks_[block].fallsTo;
    if (target == fallback && !isDefaultListed) target = blocks_[fallback].fallsTo;
    require(target == kNoBlock || target == next,
            "a case may only fall through to the one that follows it in the switch");
  }
}

}  // namespace

void checkStructure(Context& c, Flow& flow) {
  flow.analyze(c, Flow::Edges::Structural);
  StructureChecker checker(c, flow);
  try {
    checker.check();
  } catch (const Failure& failure) {
    c.report(Severity::Error, checker.subject(), failure.message);
  }
}

}  // namespace spirula::verifier
