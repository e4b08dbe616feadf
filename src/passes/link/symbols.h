// Which definition each name stands for, among the modules of a link.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emit/strength.h"
#include "passes/link/link.h"

namespace spirula::linking {

struct Symbol {
  std::string_view name;
  uint32_t object = 0;
  Id id{};  // A function or a variable.
  Strength strength = Strength::Strong;
  Id entryPoint{};  // Of a kernel.
};

struct ObjectSymbols {
  // But for the kernels that run a module's constructors or destructors, of which each has its own.
  std::vector<Symbol> definitions;
  std::vector<Symbol> imports;
};
ObjectSymbols symbolsOf(const Module& m, uint32_t object);

class SymbolTable {
 public:
  // Takes in the objects that are not optional, and then those that define what is missing. Reports
  // each name with two strong definitions.
  SymbolTable(std::span<const Object> objects, Origins& origins, Diagnostics& diagnostics);

  bool isIncluded(uint32_t object) const { return isIncluded_[object]; }
  const ObjectSymbols& of(uint32_t object) const { return symbols_[object]; }
  // Null if no included object has one.
  const Symbol* findDefinition(std::string_view name) const;

 private:
  using Index = std::unordered_map<std::string_view, const Symbol*>;

  static const Symbol* find(const Index& index, std::string_view name);
  void include(uint32_t object);
  void includeNeeded();

  std::span<const Object> objects_;
  Origins& origins_;
  Diagnostics& diagnostics_;
  std::vector<ObjectSymbols> symbols_;
  std::vector<bool> isIncluded_;
  std::vector<uint32_t> included_;  // In the order of their coming.
  Index definitions_;
};

// "'name'", with its signature if it is mangled.
std::string quoteSymbol(std::string_view name);

}  // namespace spirula::linking
