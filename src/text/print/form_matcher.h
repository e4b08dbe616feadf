// Whether upstream's syntax can say an instruction, by its row of the op table.
#pragma once

#include "text/print/locals.h"

namespace spirula::text {

class FormMatcher {
 public:
  FormMatcher(Declarations& declarations, Locals& locals)
      : declarations_(declarations), m_(declarations.m), locals_(locals) {}

  // The row whose syntax says exactly this instruction, in a way that upstream accepts; or null.
  const OpRow* match(const Inst& inst);

  // These describe the instruction that matched last.
  std::span<const Operand> operandsOf(uint8_t slot) const { return slots_[slot]; }
  Id typeOf(uint8_t slot) const {
    return slot == kResultSlot ? inst_->type : m_.typeOf(slots_[slot][0].id());
  }

  // Whether `match` looks at a constant operand itself, and not just at its type.
  static bool looksAtConstants(const OpRow& row);

 private:
  const OpRow* findRowOf(const Inst& inst);
  bool shareOperands();
  bool matchSlot(uint8_t index);
  bool matchValues(uint8_t index);
  bool matchEnum(const Slot& slot, uint32_t value) const;
  bool matchType(Id type, TypeRule rule);
  Id walk(Id type, Operands indices, bool areLiterals);
  bool isConstant(Id value);
  bool hasTraits(Id type) { return (declarations_.of(type).traits & ~row_->traits) == 0; }
  bool isStandIn(Id type) { return declarations_.of(type).traits == kStandIns; }
  bool passesUpstreamChecks();
  bool passesGroupChecks();
  bool passesImageChecks();

  Declarations& declarations_;
  const Module& m_;
  Locals& locals_;
  const Inst* inst_ = nullptr;
  const OpRow* row_ = nullptr;
  std::array<std::span<const Operand>, kMaxSlots> slots_{};
  uint8_t slotCount_ = 0;
};

// Upstream wants each pointer into a physical buffer declared as aliased or as restricted: gives
// the first of the two decorations that would do for a variable or an argument of this type.
std::optional<Decoration> aliasingDemand(Declarations& declarations, Id pointer);

}  // namespace spirula::text
