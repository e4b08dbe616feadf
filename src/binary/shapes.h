// Most instructions are laid out like an earlier one, which was already held to the grammar. This
// remembers recent layouts, so that only their ids are left to look up.
#pragma once

#include <array>
#include <bit>
#include <utility>

#include "binary/word_view.h"
#include "ir/module.h"

namespace spirula::binary {

struct Shape {
  static constexpr uint32_t kLongest = 12;  // In words.

  const spec::OpSpec* row = nullptr;
  const Inst* model = nullptr;  // One for `Module::createLike`, if it can have one.
  uint32_t head = 0;            // The word count and the opcode.
  uint16_t choiceBits = 0;      // The words that decide what follows them, such as enumerants.
  uint16_t idBits = 0;          // The operands that are ids.
  uint8_t firstOperand = 0;
  uint8_t lastString = 0;  // The word where a string starts that ends the instruction, if one does.
  bool isOrdinary = false;  // In a block, it needs nothing but its place in the list.
  bool isAnnotation = false;
  std::array<uint32_t, kLongest> words{};

  // `inst` is never empty.
  bool fits(WordView inst) const {
    if (inst[0] != head) return false;
    for (unsigned bits = choiceBits; bits != 0; bits &= bits - 1) {
      const int index = std::countr_zero(bits);
      if (inst[index] != words[index]) return false;
    }
    return lastString == 0 || inst.isOneString(lastString);
  }
};

class Shapes {
 public:
  // Null if there is none.
  Shape* find(WordView inst) {
    Shape* const pair = pairFor(inst);
    return pair[0].fits(inst) ? &pair[0] : pair[1].fits(inst) ? &pair[1] : nullptr;
  }
  void add(WordView inst, const Shape& shape) {
    Shape* const pair = pairFor(inst);
    pair[1] = std::exchange(pair[0], shape);
  }

 private:
  static constexpr unsigned kIndexBits = 7;

  // The two places where this instruction's shape may be.
  Shape* pairFor(WordView inst) {
    const auto op = static_cast<Op>(inst[0] & 0xffff);
    uint32_t key = inst[0];
    if (op == Op::ExtInst && inst.size() > 4) key += inst[4] << 20;
    if (op == Op::Decorate && inst.size() > 2) key += inst[2] << 20;
    return shapes_[key * 0x9e3779b1U >> (32 - kIndexBits)].data();
  }

  std::array<std::array<Shape, 2>, 1U << kIndexBits> shapes_;
};

}  // namespace spirula::binary
