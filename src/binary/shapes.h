// Most instructions are laid out like an earlier one, which was already held to the grammar. This
// remembers recent layouts, so that only their ids are left to look up.
#pragma once

#include <array>
#include <bit>

#include "binary/word_view.h"
#include "spec/spec.h"

namespace spirula::binary {

struct Shape {
  static constexpr uint32_t kLongest = 12;  // In words.

  const spec::OpSpec* row = nullptr;
  uint32_t head = 0;        // The word count and the opcode.
  uint16_t choiceBits = 0;  // The words that decide what follows them, such as enumerants.
  uint16_t idBits = 0;      // The operands that are ids.
  uint8_t firstOperand = 0;
  bool isOrdinary = false;  // In a block, it needs nothing but its place in the list.
  std::array<uint32_t, kLongest> words{};

  // `inst` is never empty.
  bool fits(WordView inst) const {
    if (inst[0] != head) return false;
    for (unsigned bits = choiceBits; bits != 0; bits &= bits - 1) {
      const int index = std::countr_zero(bits);
      if (inst[index] != words[index]) return false;
    }
    return true;
  }
};

class Shapes {
 public:
  // The one place where this instruction's shape may be.
  Shape& slotFor(WordView inst) {
    const auto op = static_cast<Op>(inst[0] & 0xffff);
    const size_t chooser = op == Op::ExtInst ? 4 : op == Op::Decorate ? 2 : 0;
    const uint32_t key = inst[0] + (inst[chooser < inst.size() ? chooser : 0] << 20);
    return shapes_[key * 0x9e3779b1U >> (32 - kIndexBits)];
  }

 private:
  static constexpr unsigned kIndexBits = 8;

  std::array<Shape, 1U << kIndexBits> shapes_;
};

}  // namespace spirula::binary
