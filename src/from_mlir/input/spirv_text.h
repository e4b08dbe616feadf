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

  // The ops with these numbers define variables and specialization constants. In the module that
  // they make, each has its symbol as its name.
  Module parseDefinitions(const std::vector<size_t>& numbers, Loc loc) const;
  Id parseType(std::string_view text, Loc loc);
  Module& parsed() { return parsed_; }

 private:
  std::string translateInstruction(std::string_view name, const std::string& text);
  std::string translateDefinition(std::string_view name, const std::string& text);

  const Outline& outline_;
  Module parsed_;
  std::vector<ParsedOp> ops_;
  std::vector<std::string> definitions_;
};

bool definesSpirvSymbol(std::string_view opName);

// Copies a type or a constant as pre-legal IR has it: without signs, pointees and layouts.
Id importInto(Module& m, const Module& from, Id id);

}  // namespace spirula::from_mlir
