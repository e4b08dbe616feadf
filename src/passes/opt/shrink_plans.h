// What `shrinkIntegers` has chosen for the instructions of one function.
#pragma once

#include <vector>

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::opt::shrink {

enum class Form : uint8_t {
  Whole,       // It stays as it is.
  Low,         // The same operation on the low halves.
  Unsigned,    // The same with its unsigned twin.
  Mixed,       // The low halves of operands that extend differently, and tests of their signs.
  Extension,   // From 32 bits or fewer.
  Truncation,  // To 32 bits or fewer.
};

struct Plan {
  Id low;    // The low half of a wide value.
  Id whole;  // What stands for the value itself, if that has changed.
  Form form = Form::Whole;
  bool needsLow : 1 = false, needsWhole : 1 = false;
  // Whether the low half may stand for a negative value. For the result, it is known only if the
  // whole is needed; for the operands, only in a mixed form.
  bool isSigned : 1 = false, isLeftSigned : 1 = false, isRightSigned : 1 = false;
  bool overflowsWord : 1 = false;  // A mixed quotient, whose whole needs its sign apart.
};

// Only wide values and the instructions that change have a plan. Adding one may move the others.
class Plans {
 public:
  explicit Plans(size_t bound) : numbers_(bound) {}

  const Plan* find(Id id) const {
    const uint32_t number = numbers_.get(id);
    return number >= firstNumber_ ? &plans_[number - firstNumber_] : nullptr;
  }
  bool hasOperandOf(const Module& m, const Inst& inst) const {
    uint32_t highest = 0;
    m.forEachIdOrNone(inst, [&](Id id) { highest = std::max(highest, numbers_.get(id)); });
    return highest >= firstNumber_;
  }
  Plan& operator[](Id id) {
    uint32_t& number = numbers_[id];
    if (number >= firstNumber_) return plans_[number - firstNumber_];
    number = firstNumber_ + static_cast<uint32_t>(plans_.size());
    return plans_.emplace_back();
  }
  void clear() {
    firstNumber_ += static_cast<uint32_t>(plans_.size());
    plans_.clear();
  }

 private:
  IdMap<uint32_t> numbers_;  // They count on across functions, so this never needs clearing.
  uint32_t firstNumber_ = 1;
  std::vector<Plan> plans_;
};

}  // namespace spirula::opt::shrink
