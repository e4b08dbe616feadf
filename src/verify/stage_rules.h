// What holds of the IR from some pass on. passes/table.cpp says which pass needs and guarantees
// each.
#pragma once

#include <initializer_list>
#include <string>

#include "ir/module.h"
#include "target/target.h"

namespace spirula {

// stage_rules.cpp says what each demands.
enum class Rule : uint8_t {
  NoMerges,
  NoTraps,
  PlainCalls,
  NoFreezes,
  LegalGroups,
  LegalMath,
  LegalVectors,
  LegalInterface,
  LegalBulkMemory,
  TypedPointers,
  LegalWidths,
  LegalFloatFlags,
  Structured,
};

class Rules {
 public:
  constexpr Rules() = default;
  constexpr Rules(std::initializer_list<Rule> rules) {
    for (const Rule rule : rules) bits_ |= 1U << static_cast<uint32_t>(rule);
  }

  bool contains(Rule rule) const { return (bits_ >> static_cast<uint32_t>(rule) & 1) != 0; }
  void add(Rules other) { bits_ |= other.bits_; }
  // Such as "no-traps, legal-math".
  std::string names() const;

 private:
  uint32_t bits_ = 0;
};

// Needs: the module keeps the rules of ir_rules.h. Fails at the first instruction that breaks one.
void checkStageRules(const Module& m, const Target& target, Rules rules);

}  // namespace spirula
