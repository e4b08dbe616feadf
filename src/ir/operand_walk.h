// Reads an instruction's words as the operands that the grammar gives it.
#pragma once

#include "ir/module.h"
#include "support/function_ref.h"

namespace spirula {

struct DecodedOperand {
  OperandKind kind;       // Never a pair: its halves come one by one.
  std::string_view name;  // The grammar's; may be empty.
  uint32_t index;         // Of its first word.
  uint32_t size;          // In words.
  bool isParameter;       // It belongs to an enumerant before it.

  bool isId() const { return spec::of(kind).kindClass == spec::KindClass::Id; }
};

// Visits the operands in order: those of enumerants, of an OpSpecConstantOp's operation and of an
// extended instruction included. Returns what is wrong with the words, or nothing if they fit.
std::string_view walkOperands(const Module& m, Op op, Operands operands,
                              FunctionRef<void(const DecodedOperand&)> visit);

}  // namespace spirula
