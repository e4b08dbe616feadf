// Function bodies. Blocks are lowered in reverse postorder, so that only a phi can name a value
// that has not been lowered yet, and unreachable blocks are never looked at.
#pragma once

#include <optional>
#include <vector>

#include "analysis/dominators.h"
#include "analysis/loop_forest.h"
#include "from_llvm/bitcode/function_body.h"
#include "from_llvm/functions/atomics.h"
#include "from_llvm/functions/memory.h"
#include "from_llvm/globals/constants.h"
#include "from_llvm/intrinsics/intrinsics.h"
#include "from_llvm/metadata/decorations.h"
#include "from_llvm/metadata/flags.h"
#include "from_llvm/metadata/kernel_metadata.h"
#include "opencl/lower/builtins.h"

namespace spirula::from_llvm {

// Make one for a module: it keeps its storage from function to function.
class FunctionImporter {
 public:
  FunctionImporter(Context& context, Symbols& symbols, Constants& constants);

  void import(size_t symbol);

 private:
  // A value, and the blocks that may use it, as a range in the preorder of the dominator tree. The
  // range is empty until the value is lowered.
  struct Value {
    Id id;
    uint32_t firstUser = 0;
    uint32_t userCount = 0;

    static Value everywhere(Id id) { return {id, 0, UINT32_MAX}; }
  };
  struct BlockLabels {
    Id first;  // Lowering may split a block.
    Id last;
    size_t index = 0;    // Of the first, in the function.
    size_t phiMark = 0;  // For `finishPhis`.
  };
  struct Phi {
    Id id;
    uint32_t instruction;
    BlockIndex block;
  };
  // What a called symbol turns out to be. With neither, it is an ordinary function.
  struct Callee {
    bool isResolved = false;
    const Intrinsic* intrinsic = nullptr;
    std::optional<opencl::Builtin> builtin;
    // An earlier call that became one math instruction on its arguments, all of the result's type.
    // Nothing but types decides that, so each later call is a copy with other arguments.
    const Inst* model = nullptr;
  };

  // function_importer.cpp
  void importBody(size_t symbol);
  void defineParameters(const Symbol& symbol);
  Id ownCopy(const Symbol& symbol, size_t index);
  void enterBlock(BlockIndex block);
  void importBlock(BlockIndex block);
  Record record() const { return body_.recordOf(*instruction_); }
  uint32_t code() const { return instruction_->record->code; }
  void moveTo(uint32_t instruction) {
    instruction_ = &body_.instructions[instruction];
    number_ = instruction_->number;
    const Record record = this->record();
    next_ = record.operands.data();
    end_ = next_ + record.size();
    b_.loc = Loc{firstLoc_.raw + instruction};
  }
  Id lineOfInstruction();
  Id applyAttachments(Id result);
  // A pointer that is the instruction's operand of this index.
  Id withCacheControls(Id pointer, size_t operand, Id pointee = {}) {
    const MetadataRef list = attachment(MetadataKind::CacheControls);
    return list == 0 ? pointer : applyCacheControls(b_, context_, pointer, pointee, list, operand);
  }
  void applyNames();
  Id value(uint64_t number) {
    if (number < body_.valueCount) {
      const Value& known = values_[number];
      if (blockOrder_ - known.firstUser < known.userCount) return known.id;
    }
    return lowerConstant(number);
  }
  Id lowerConstant(uint64_t number);
  bool isFresh(Id id) const { return id.raw >= firstFreshId_ && !isModuleLevel(m_, id); }
  MetadataRef attachment(MetadataKind kind) const {
    const uint32_t index = instruction_->attachments;
    return index == 0 ? 0 : findAttachment(body_.attachments[index], kind);
  }

  // The current record's operands, one after another. A value counts back from the instruction's
  // own number. Where the record says "typed", a type follows a value that comes later.
  uint64_t take() {
    require(hasMore(), "a record is too short");
    return *next_++;
  }
  uint64_t takeOptional() { return hasMore() ? *next_++ : 0; }
  bool hasMore() const { return next_ != end_; }
  std::span<const uint64_t> rest() const { return {next_, end_}; }
  uint32_t takeNumber() { return static_cast<uint32_t>(number_ - take()); }
  uint32_t takeTypedNumber() {
    const uint32_t number = takeNumber();
    if (number >= number_) take();
    return number;
  }
  Id takeValue() { return value(takeNumber()); }
  Id takeTypedValue() { return value(takeTypedNumber()); }
  Id takeType() { return context_.types.valueType(take()); }

  // instructions.cpp
  Id lowerInstruction();
  Id lowerUnary();
  Id lowerBinary();
  Id lowerCast();
  Id lowerComparison();
  Id lowerSelect();
  Id lowerFreeze();
  Id lowerElementPointer();
  Id lowerVectorOperation();
  Id lowerAggregateOperation();
  Id lowerAlloca();
  Id lowerLoad();
  Id lowerStore();
  Id lowerAtomicModify();
  Id lowerCompareExchange();
  Access takeAccess(Id pointer, Id type);
  Synchronization takeSynchronization();
  void useFastMath(uint64_t flags);

  // control_flow.cpp
  void buildGraph();
  Id labelOf(uint64_t block) const { return blocks_[block].first; }
  bool isInLoop();
  void lowerReturn();
  void lowerBranch();
  void lowerSwitch();
  Id narrowSelector(Id selector);
  void applyLoopHint();
  Id startPhi();
  void finishPhis();

  // calls.cpp
  Id lowerCall();
  Id lowerInvoke();
  Id callValue(uint32_t target, const CallHeader& header);
  Id repeatCall(const Inst& model);
  Callee& resolve(size_t symbol);
  Id callIntrinsic(const Intrinsic& intrinsic, const Signature& signature,
                   const CallHeader& header);
  Id callBuiltin(const opencl::Builtin& builtin, size_t symbol, const Signature& signature);
  Id callFunction(size_t symbol, const Signature& signature);
  Id callPackedPrintf(const Signature& signature);
  Id callIndirectly(uint32_t callee, const Signature& signature);
  void lowerArguments(const Signature& signature);

  Context& context_;
  Module& m_;
  Symbols& symbols_;
  Constants& constants_;
  Builder b_;
  FlagAnnotations flags_;
  FunctionMetadata metadata_;
  std::vector<Callee> callees_;
  size_t firstValue_;  // The number of any function's first parameter.

  FunctionBody body_;
  Loc firstLoc_;
  Graph graph_;
  std::optional<Dominators> dominators_;
  std::optional<LoopForest> loops_;  // Made at the first need.
  std::vector<BlockLabels> blocks_;
  std::vector<Value> values_;  // By number.
  std::vector<Phi> phis_;
  std::string_view fileName_;
  Id file_;

  BlockIndex block_ = 0;
  uint32_t blockOrder_ = 0;  // Its place in the preorder of the dominator tree.
  const Instruction* instruction_ = nullptr;
  uint32_t number_ = 0;
  const uint64_t* next_ = nullptr;
  const uint64_t* end_ = nullptr;
  uint32_t firstFreshId_ = 0;

  std::vector<Graph::Edge> edges_;
  std::vector<uint32_t> argumentNumbers_;
  std::vector<Id> arguments_;
  std::vector<Operand> operands_;
};

}  // namespace spirula::from_llvm
