// The records of terminators and phis. Each comment gives the operands.
#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>

#include "from_llvm/functions/function_importer.h"
#include "from_llvm/functions/operations.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

constexpr size_t kDefaultTarget = 2, kFirstCase = 3;

template <typename Visit>
void forEachSuccessor(Record terminator, Visit visit) {
  if (terminator.code == bitc::FUNC_CODE_INST_BR) {
    visit(terminator[0]);
    if (terminator.size() > 1) visit(terminator[1]);
  } else if (terminator.code == bitc::FUNC_CODE_INST_INVOKE) {
    visit(terminator[kInvokeTarget]);
  } else if (terminator.code == bitc::FUNC_CODE_INST_SWITCH) {
    require(terminator.size() >= kFirstCase && terminator.size() % 2 == 1, "a switch is malformed");
    for (size_t index = kDefaultTarget; index < terminator.size(); index += 2) {
      visit(terminator[index]);
    }
  }
}

}  // namespace

void FunctionImporter::buildGraph() {
  const uint32_t count = body_.blockCount();
  edges_.clear();
  for (BlockIndex block = 0; block < count; ++block) {
    const Instruction& terminator = body_.instructions[body_.blockStarts[block + 1] - 1];
    forEachSuccessor(body_.recordOf(terminator), [&](uint64_t target) {
      require(target != 0 && target < count, "a branch has no block to go to");
      edges_.push_back({block, static_cast<BlockIndex>(target)});
    });
  }
  graph_ = Graph(count, edges_);
  dominators_.emplace(graph_);
  loops_.reset();
  blocks_.assign(count, {});
  for (const BlockIndex block : graph_.reversePostorder()) blocks_[block].first = b_.newLabel();
}

bool FunctionImporter::isInLoop() {
  if (block_ == 0) return false;
  if (!loops_) loops_.emplace(graph_);
  return loops_->loopOf(block_) != kNoBlock;
}

// [Typed value].
void FunctionImporter::lowerReturn() {
  const Id type = m_.typeOf(b_.function().id);
  if (m_.opOf(type) == Op::TypeVoid) {
    b_.emit(Op::Return, {}, {});
    return;
  }
  const Id result = takeTypedValue();
  expectType(m_, result, type);
  b_.emit(Op::ReturnValue, {}, {result});
}

// A target, [another target, condition].
void FunctionImporter::lowerBranch() {
  const Id ifTrue = labelOf(take());
  const Id ifFalse = hasMore() ? labelOf(take()) : ifTrue;
  if (ifTrue == ifFalse) {
    b_.branch(ifTrue);
  } else {
    const Id condition = takeValue();
    require(m_.opOf(m_.typeOf(condition)) == Op::TypeBool, "a branch's condition is no i1");
    b_.branchIf(condition, ifTrue, ifFalse);
  }
  applyLoopHint();
}

// Type, selector, default target, then pairs of a constant's absolute number and a target.
void FunctionImporter::lowerSwitch() {
  const Id type = takeType();
  const Id selector = takeValue();
  expectType(m_, selector, type);
  require(isIntOrBool(m_, type) && !isVector(m_, type), "a switch selects by no integer");
  const bool isNarrowed = isBool(m_, type) || bitWidth(m_, type) > 64;

  operands_ = {isNarrowed ? narrowSelector(selector) : selector, labelOf(take())};
  arguments_.clear();
  while (hasMore()) {
    const Id constant = value(take());
    expectType(m_, constant, type);
    require(isFixedConstant(m_, constant), "a case is no constant");
    const uint64_t bits = isNarrowed ? arguments_.size() : constantBits(m_, constant).value_or(0);
    arguments_.push_back(constant);
    operands_.insert(operands_.end(), {static_cast<uint32_t>(bits),
                                       static_cast<uint32_t>(bits >> 32), labelOf(take())});
  }
  std::sort(arguments_.begin(), arguments_.end());
  require(std::adjacent_find(arguments_.begin(), arguments_.end()) == arguments_.end(),
          "a switch has a case twice");
  b_.emit(Op::Switch, {}, operands_);
  applyLoopHint();
}

// The position of the case that matches, or a number that none has.
Id FunctionImporter::narrowSelector(Id selector) {
  Id position = u32Constant(m_, ~0U);
  for (size_t index = kFirstCase; index < record().size(); index += 2) {
    const Id constant = value(record()[index]);
    expectType(m_, constant, m_.typeOf(selector));
    const Id matches = b_.compare(Op::IEqual, selector, constant);
    const auto number = static_cast<uint32_t>((index - kFirstCase) / 2);
    position = b_.select(matches, u32Constant(m_, number), position);
  }
  return position;
}

// LLVM has the hint on the latch, and SPIR-V on the header.
void FunctionImporter::applyLoopHint() {
  const MetadataRef loop = attachment(MetadataKind::Loop);
  if (loop == 0) return;
  BlockIndex header = kNoBlock;
  for (const BlockIndex successor : graph_.successors(block_)) {
    if (!dominators_->dominates(successor, block_)) continue;
    if (header == kNoBlock || dominators_->dominates(header, successor)) header = successor;
  }
  if (header == kNoBlock) return;
  b_.function().blocks[blocks_[header].index].loopHint = loopHint(context_, loop, b_.loc);
}

// Type, then pairs of a signed relative value and a block, then [flags].
Id FunctionImporter::startPhi() {
  const auto index = static_cast<uint32_t>(instruction_ - body_.instructions.data());
  require(block_ != 0 && (index == body_.blockStarts[block_] ||
                          instruction_[-1].record->code == bitc::FUNC_CODE_INST_PHI),
          "a phi does not open its block");
  const Id phi = b_.emit(Op::Phi, takeType(), {});
  phis_.push_back({phi, index, block_});
  return phi;
}

void FunctionImporter::finishPhis() {
  for (size_t index = 0; index < phis_.size(); ++index) {
    const Phi& phi = phis_[index];
    const size_t expected = 2 * index + 1, met = expected + 1;
    size_t missing = 0;
    for (const BlockIndex predecessor : graph_.predecessors(phi.block)) {
      if (!graph_.isReachable(predecessor)) continue;
      blocks_[predecessor].phiMark = expected;
      ++missing;
    }
    moveTo(phi.instruction);
    const Id type = m_.typeOf(phi.id);
    operands_.clear();
    for (take(); rest().size() >= 2;) {
      const uint64_t incomingNumber = number_ - decodeSigned(take());
      // A block is listed once for each of its edges, and may be unreachable.
      const uint64_t from = take();
      if (from >= blocks_.size() || blocks_[from].phiMark != expected) continue;
      blocks_[from].phiMark = met;
      --missing;
      enterBlock(static_cast<BlockIndex>(from));
      const Id incoming = value(incomingNumber);
      expectType(m_, incoming, type);
      operands_.emplace_back(incoming);
      operands_.emplace_back(blocks_[from].last);
    }
    require(missing == 0, "a phi lacks a value for a predecessor");
    m_.define(phi.id, Op::Phi, type, operands_);
  }
  phis_.clear();
}

}  // namespace spirula::from_llvm
