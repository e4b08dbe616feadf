// Places in LLVM IR. A `Loc` counts the symbols, and then the instructions of each function in the
// order in which the functions are imported.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "from_llvm/bitcode/function_body.h"
#include "from_llvm/text/assembler.h"

namespace spirula::from_llvm {

inline Loc locOfSymbol(size_t number) { return Loc{static_cast<uint32_t>(number + 1)}; }

class Locations {
 public:
  // `text` is empty if the input is bitcode. `makeLineTables` is as for `importLlvm`.
  Locations(const Bitcode& bitcode, std::vector<SymbolPlaces> text,
            std::function<std::string()> makeLineTables);
  // One that only counts, for an import whose messages nobody will see.
  explicit Locations(size_t symbols) : next_(locOfSymbol(symbols).raw) {}

  // Returns the place of the first instruction.
  Loc addFunction(size_t number, const FunctionBody& body, const Metadata& metadata);
  // Line tables say nothing of a variable or a declaration, so its first use stands for it.
  void noteUse(size_t symbol, Loc user) {
    if (!names_.empty() && !names_[symbol].firstUse) names_[symbol].firstUse = user;
  }
  // In text, the line and column. In bitcode, the symbol and the debug location if there is one.
  Position locate(Loc loc);

 private:
  struct SourcePlace {
    uint32_t file = 0, line = 0, column = 0;
  };
  struct Name {
    size_t end;  // In `characters_`.
    bool isFunction;
    Loc firstUse{};
    SourcePlace definition{};
  };
  struct FunctionRange {
    uint32_t first;
    uint32_t size;
    size_t symbol;
  };
  struct SourceRange {
    uint32_t first;
    SourcePlace place;
  };

  // The same code with line tables.
  struct Twin {
    std::function<std::string()> make;
    std::string bytes{};
    std::optional<Bitcode> bitcode{};
    size_t functionsRead = 0;
  };

  void addLines(const FunctionRange& function, const FunctionBody& body, const Metadata& metadata);
  void addLinesOfTwin(Twin& twin);
  uint32_t fileIndex(std::string_view name);
  SourcePlace placeOf(Loc loc) const;
  Position locateSymbol(size_t number) const;

  std::vector<SymbolPlaces> text_;
  std::vector<Name> names_;
  std::string characters_;
  std::vector<FunctionRange> functions_;
  std::vector<SourceRange> sources_;
  std::vector<std::string> files_{1};
  std::unordered_map<const char*, uint32_t> fileIndices_;  // By the name's place in the bitcode.
  uint32_t next_;
  std::optional<Twin> twin_;
};

}  // namespace spirula::from_llvm
