// Which string a pointer leads to. A shader hands the host a number in its place.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::legalize {

// The C string at a constant address in a module-level array of bytes.
std::optional<std::string> constantString(Module& m, Id pointer);

// For pointers that selects and phis choose among constant strings: the same choice among numbers.
class StringChoices {
 public:
  explicit StringChoices(Module& m) : m_(m) {}

  struct Choice {
    Id number;                       // An i32.
    std::vector<std::string> texts;  // All that it may stand for.
  };
  // None if the pointer may lead anywhere else. `numberOf` is asked about each string.
  std::optional<Choice> follow(Id pointer, FunctionRef<uint32_t(const std::string&)> numberOf);
  // The instruction that `follow` made to stand beside a select or a phi, if any.
  Id companionOf(Id inst) const { return companions_.get(inst); }

 private:
  Module& m_;
  IdHashMap<Id> companions_;
};

}  // namespace spirula::legalize
