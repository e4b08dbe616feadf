// The ops and types of the spirv dialect that stand in a kernel. MLIR has only a stand-in for that
// dialect, so our own parser reads them, into a module of their own. MLIR gets each op in generic
// form, and the lowering copies it from that module.
#pragma once

#include <string>
#include <vector>

#include "from_mlir/input/outline.h"
#include "ir/builder.h"

namespace spirula::from_mlir {

class SpirvText {
 public:
  // The attribute that holds the number of an op.
  static constexpr std::string_view kNumber = "spirula.op";

  struct ParsedOp {
    std::vector<Id> operands;  // Placeholders, in the order of MLIR's operands.
    std::vector<Id> insts;
    Id result;
  };

  explicit SpirvText(const Outline& outline) : outline_(outline) {}

  // The op at this offset in generic form, on as many lines. `offset` moves past the op.
  std::string translateOp(std::string_view text, size_t& offset);
  const ParsedOp* find(size_t number) const {
    return number < ops_.size() ? &ops_[number] : nullptr;
  }

  Id parseType(std::string_view text, Loc loc);
  // Copies a type or a constant as pre-legal IR has it: without signs, pointees and layouts.
  Id import(Module& m, Id id) const;
  Module& parsed() { return parsed_; }

 private:
  const Outline& outline_;
  Module parsed_;
  std::vector<ParsedOp> ops_;
};

}  // namespace spirula::from_mlir
