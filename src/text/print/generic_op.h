// Any instruction as a generic op, "spirv.Op...", with attributes that the grammar names.
#pragma once

#include "ir/operand_walk.h"
#include "text/print/declarations.h"

namespace spirula::text {

class GenericOp {
 public:
  // Says how an id is spelled inside a function: as an attribute's value, or with nothing if it is
  // one of the op's values.
  using Speller = FunctionRef<std::string(Id)>;

  // Fails if the text must be plain.
  GenericOp(Declarations& declarations, const Inst& inst);

  void add(std::string_view key, std::string_view value);
  void addEntries(std::string_view entries) { addEntry(entries_, entries); }
  void addValue(Id value) { values_.push_back(value); }
  void addOperands();
  void addOperands(Speller spell);
  void addDecorations(Notes& notes);

  const std::vector<Id>& values() const { return values_; }
  std::string name() const;
  // " {...}", or nothing.
  std::string dictionary() const;
  // The whole op, for one that has no values.
  std::string moduleLine() const;

 private:
  void addNamed(std::span<const spec::OperandSpec> operands, Speller spell);
  void addGroup(std::string_view key, size_t end, bool isList, Speller spell);
  std::string literal(const DecodedOperand& operand);

  Declarations& declarations_;
  const Module& m_;
  const Inst& inst_;
  std::vector<DecodedOperand> decoded_;
  size_t next_ = 0;
  std::string entries_;
  std::vector<Id> values_;
};

}  // namespace spirula::text
