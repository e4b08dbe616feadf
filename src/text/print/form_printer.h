// Instructions in upstream's syntax. Those that differ only in which values they take have the same
// text around their operands, so that text is worked out once, as a template.
#pragma once

#include <memory>

#include "text/print/form_matcher.h"

namespace spirula::text {

class FormPrinter {
 public:
  // With `mayUseVoid`, a result of no type may be an operand all the same.
  FormPrinter(Declarations& declarations, Locals& locals, bool mayUseVoid);

  // Whether some op's syntax says exactly this instruction, in a way that upstream accepts.
  bool match(const Inst& inst);
  // Whether the op that matched can have this decoration as an attribute.
  bool takesAttribute(Decoration decoration) const;
  // The instruction that matched, from the end of its result's name to the end of its line.
  void write(Output& out, const Inst& inst, std::string_view entries);

  // Writes whole lines for instructions of the function at hand, for as long as they have no
  // annotations, come from `line`, and are like one that matched lately. Says how many those were.
  size_t writeCached(Output& out, std::span<const Id> insts, size_t depth, Id line);

 private:
  // All that an instruction's text depends on: its opcode and size, its type, and its operands.
  using Key = std::array<uint32_t, 8>;
  static constexpr uint32_t kKeyedOperands = 6;

  struct Placeholder {
    Output::Piece before;
    uint32_t operand;
  };

  struct Template {
    Key key{};
    const OpRow* row = nullptr;  // None if there is no such op.
    bool hasResult = false;
    bool isSelfContained = false;  // Nothing but its annotations can call for another syntax.
    std::vector<Placeholder> placeholders;
    Output::Piece last;
    Output text;
    size_t placeholdersBeforeDictionary = 0, textBeforeDictionary = 0;
  };

  [[gnu::always_inline]] inline std::unique_ptr<Template>& slotFor(const Inst& inst, Key& key);
  [[gnu::always_inline]] inline void fill(Output::Cursor& out, const Template& cached,
                                          const Inst& inst);
  void makeTemplate(Template& cached, const Inst& inst);
  void writeAttribute(Output& out, const Slot& slot, Operands operands);
  void writeTypes(Output& out, uint8_t slot);

  Declarations& declarations_;
  const Module& m_;
  Locals& locals_;
  FormMatcher matcher_;
  bool mayUseVoid_;
  std::array<bool, spec::kMaxRows> looksAtConstants_{};
  std::array<std::unique_ptr<Template>, 512> recent_;  // By the hash of the key.
  Template unkeyed_;                                   // For an instruction with more operands.
  const Template* matched_ = nullptr;
};

}  // namespace spirula::text
