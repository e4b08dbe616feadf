// One instruction on its way to LLVM IR.
#pragma once

#include <utility>

#include "to_llvm/translator.h"

namespace spirula::to_llvm {

// Asking for a value or a type may add it to the module, so never ask twice in one call's
// arguments.
struct Operation {
  Translator& t;
  bc::Builder& b;
  const Inst& inst;

  Value operator[](Id id) const { return t.value(id); }
  Value operand() const { return t.value(view::Unary{inst}.value); }
  // The first two.
  std::pair<Value, Value> operands() const {
    return {t.value(view::Binary{inst}.left), t.value(view::Binary{inst}.right)};
  }
  const Type* type() const { return t.type(inst.type); }
  bc::TypeTable& types() const { return t.out.types; }
  bc::ConstantTable& constants() const { return t.out.constants; }
};

using Handler = Value (*)(const Operation&);

// From `base`, over `element` values of the type `source`, and then down the indices `parts`.
Value pointInto(const Operation& o, const Type* source, Value base, Value element, Operands parts,
                bool isInBounds);

// Null unless it is one of the instructions on memory and addresses.
Handler memoryHandler(Op op);

}  // namespace spirula::to_llvm
