// Textual LLVM IR to bitcode, through LLVM's own parser, verifier and writer, so that there is one
// importer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/diagnostics.h"

namespace spirula::from_llvm {

struct TextPlace {
  uint32_t line = 0;  // From 1, or zero if it is not known.
  uint32_t column = 0;
};

// Where a symbol and its instructions stand in the text.
struct SymbolPlaces {
  TextPlace symbol;
  std::vector<TextPlace> instructions;
};

struct Assembly {
  std::string bitcode;
  std::vector<SymbolPlaces> places;  // By value number.
};

// Reports what is wrong with the text, and throws `Abandoned`.
Assembly assemble(std::string_view text, Diagnostics& diagnostics);

}  // namespace spirula::from_llvm
