// An instruction in upstream's syntax, by its row of the op table.
#pragma once

#include "text/print/locals.h"

namespace spirula::text {

class FormPrinter {
 public:
  FormPrinter(Declarations& declarations, Locals& locals)
      : declarations_(declarations), m_(declarations.m), locals_(locals) {}

  // The row whose syntax says exactly this instruction, in a way that upstream accepts; or null.
  const OpRow* match(const Inst& inst);
  // Whether the op that matched can have this decoration as an attribute.
  bool takesAttribute(Decoration decoration) const;
  // From the name of the op that matched, to the end of its types.
  void write(Output& out, std::string_view entries);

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
  Id typeOf(uint8_t slot) const {
    return slot == kResultSlot ? inst_->type : m_.typeOf(slots_[slot][0].id());
  }
  bool passesUpstreamChecks();
  bool passesGroupChecks();
  bool passesImageChecks();

  void writeAttribute(Output& out, uint8_t index);
  void writeTypes(Output& out, uint8_t slot);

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
