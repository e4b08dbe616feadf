// Reads the operands of the IR's text: names, literals, and what stands where it is used.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/module.h"
#include "ir/text/lexer.h"

namespace spirula::ir_text {

// Names may be used before their definition.
class Scope {
 public:
  Id use(Module& m, std::string_view name, Loc loc);
  // The id that earlier uses got, or none.
  Id startDefinition(std::string_view name, Loc loc);
  void bind(std::string_view name, Id id) { entries_[name] = {id, {}}; }
  // Refuses what was used and never defined, and forgets all.
  void close();

 private:
  struct Entry {
    Id id;
    Loc firstUse;  // Until it is defined.
  };
  std::unordered_map<std::string_view, Entry> entries_;
};

class OperandParser {
 public:
  OperandParser(Module& m, Lexer& lexer) : m_(m), lexer_(lexer) {}

  Scope symbols, locals;
  Scope& scopeOf(std::string_view name) { return name[0] == '@' ? symbols : locals; }

  Id type();
  Id value();
  // A list that fits the grammar of `op`, after the words of `head`.
  std::vector<Operand> operands(Op op, std::vector<Operand> head = {});
  // Refuses words that do not fit the grammar; `isId` marks those that were written as values.
  void check(Op op, Operands words, std::vector<bool> isId, Loc loc) const;
  Op opcode();
  uint32_t enumerant(OperandKind kind);
  uint64_t number();

 private:
  class Nesting;

  bool atValue() const;
  Id named();
  Id scalarType(std::string_view word);
  Id constant(Id type);
  std::vector<Id> list(char close, Id (OperandParser::*element)());
  uint32_t count();
  Operand word(Op op, std::vector<Operand>& before);

  Module& m_;
  Lexer& lexer_;
  uint32_t depth_ = 0;
};

// Internal ones too; null if there is none.
const spec::OpSpec* findOpcode(std::string_view name);

}  // namespace spirula::ir_text
