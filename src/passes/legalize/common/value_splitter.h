// Replaces each value of an illegal type by a list of legal parts. This class carries the parts
// through phis, calls, signatures, aggregates and constants; a subclass says what the parts of a
// scalar or vector are, and lowers the operations on them.
//
// Where one value must stand for several parts, in a signature or an aggregate, it is a struct of
// them. An aggregate keeps its shape, and is one part.
#pragma once

#include <deque>
#include <vector>

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

class ValueSplitter : public InstLowering {
 public:
  using InstLowering::InstLowering;
  using Parts = std::vector<Id>;

  bool isLegal(Id type) {
    return !type || typeEntries_.get(type) == kLegal || entryOf(type) == kLegal;
  }
  // Whether the module has ever had an illegal type.
  bool mayHaveWork();
  // Whether a function has or uses such a value. Call it just before `run`, which it makes faster.
  bool findIllegalValues();

 protected:
  // The types of the parts of a type that is no aggregate; none if it is legal.
  virtual Parts splitType(Id type) = 0;
  // Refuses such a type, where it is used, if it cannot be split after all.
  virtual void checkType(Id type) = 0;
  // The parts of a constant of such a type that is neither null nor undefined.
  virtual Parts splitConstant(Id constant) = 0;
  // As `lower`, for what this class does not handle. It ends in `setParts`, as a rule.
  virtual Id lowerOperation(Id inst) = 0;

  bool wants(Id inst) override;
  // The first among the result's and the operands'.
  Id illegalTypeIn(const Inst& inst);
  Parts partTypes(Id type);
  // A legal value is its own one part.
  Parts partsOf(Id value);
  // Notes the parts of the instruction's result, and returns what `lower` should.
  Id setParts(Id inst, Ids parts);
  // The same instruction, with its one-part operands and result in their new types.
  Id retype(Id inst);

 private:
  static constexpr uint32_t kLegal = 1;
  struct Range {
    uint32_t first = 0, count = 0;
  };
  struct PendingPhi {
    Id old, part;
    uint32_t index;
  };

  Id lower(Id inst) final;
  void beforeFunction(Function& function) final;
  void afterFunction() final;

  uint32_t entryOf(Id type);
  void check(Id type);
  Parts splitAggregateType(Id type);
  Id packedType(Id type);
  Id packedConstant(Id constant);
  Parts constantParts(Id constant);
  Id pack(Id value);
  Id lowerPhi(Id phi);
  Id lowerAggregateAccess(Id inst);

  IdMap<uint32_t> typeEntries_;  // Zero until known, `kLegal`, or an index in `typeParts_`.
  std::deque<Parts> typeParts_{{}, {}};
  IdSet checkedTypes_;
  IdSet illegalValues_;
  uint32_t markedBound_ = 0;  // Of the ids that `illegalValues_` knows.
  IdMap<Range> ranges_;
  std::vector<Id> pool_;
  std::vector<PendingPhi> pendingPhis_;
};

}  // namespace spirula::legalize
