// Constants, constant expressions, and the addresses of symbols.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "from_llvm/bitcode/function_body.h"
#include "from_llvm/context.h"
#include "from_llvm/globals/shader_variables.h"
#include "from_llvm/globals/symbols.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

// An expression becomes ordinary instructions, which are gathered apart, once for each function,
// and open its entry block.
class Constants {
 public:
  Constants(Context& context, Symbols& symbols);

  void enterFunction(const FunctionBody& body);
  void leaveFunction(Function& function);
  // Forgets the instructions so far.
  void discardInstructions();

  // By value number. New instructions get the place `loc`.
  Id get(uint64_t number, Loc loc);

  // The function that a value is, once casts and aliases are taken off.
  std::optional<size_t> findFunction(uint64_t number) const;
  // The same for the text in a constant variable, up to its first zero.
  std::optional<std::string> findString(uint64_t number) const;
  // The record of a constant that is not a symbol.
  std::optional<Record> findRecord(uint64_t number) const;

 private:
  struct Entry {
    Record record;
    uint64_t type;
  };

  std::optional<Entry> findEntry(uint64_t number) const;
  const Symbol* findSymbol(uint64_t number) const;
  Id convert(uint64_t number, uint32_t depth);
  Id convertSymbol(size_t number, uint32_t depth);
  Id functionAddress(size_t number, Id type);
  Id convertRecord(Record record, Id type, uint32_t depth);
  Id convertAggregate(Record record, Id type, uint32_t depth);
  Id convertExpression(Record record, Id type, uint32_t depth);
  Id convertElementPointer(Record record, uint32_t depth);

  Context& context_;
  Symbols& symbols_;
  ShaderVariables shaderVariables_{context_, symbols_};
  const FunctionBody* body_ = nullptr;
  std::vector<Id> values_;
  std::vector<uint64_t> temporaries_;  // The values that are instructions.
  Function gathered_;
  Builder b_;
};

// Whether the value stands outside all functions.
bool isModuleLevel(const Module& m, Id value);

}  // namespace spirula::from_llvm
