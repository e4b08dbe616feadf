// Collects instructions, given by name and in any order of sections, into a binary.
#pragma once

#include <array>
#include <map>
#include <string>

#include "binary/sections.h"
#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::binary {

class Assembler {
 public:
  // With `text`, a string or a name; without, a word.
  struct Argument {
    uint32_t word;
    const char* text;
  };

  uint32_t reserve() { return bound_++; }
  // As `spirula_builder_add`. It checks only what it must to write words; `read` does the rest.
  uint32_t add(std::string_view name, uint32_t type, uint32_t result,
               std::span<const Argument> arguments);
  std::vector<uint32_t> finish() const;

 private:
  void appendText(const spec::OpSpec& row, std::string_view text,
                  std::vector<Operand>& operands) const;
  Section place(const spec::OpSpec& row, Operands operands);

  std::array<std::vector<uint32_t>, kSectionCount> sections_;
  std::map<std::vector<uint32_t>, uint32_t> shared_;
  IdHashMap<const spec::ExtSetSpec*> imports_;
  Module noModule_;  // For the operand walk, whose ids are not those of a module yet.
  uint32_t bound_ = 1;
  bool inFunction_ = false;
  bool hasKernel_ = false;
};

}  // namespace spirula::binary
