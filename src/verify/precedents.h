// Most instructions repeat the opcode, the types and the literals of an earlier one. If that one
// passed on those grounds alone, they pass too, and only where their operands are defined is left
// to check.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "verify/context.h"

namespace spirula::verifier {

// An instruction with each of its id operands reduced to its `Definition::sort`.
class Form {
 public:
  static constexpr uint32_t kMostOperands = 5;

  Form() = default;
  explicit Form(const Inst& inst)
      : head_(uint64_t{inst.type.raw} << 32 | uint32_t{inst.idBits} << 16 |
              static_cast<uint16_t>(inst.op)),
        operands_(1) {}

  // Needs: the sort or literal has at most `kSortBits`.
  void append(uint32_t operand) { operands_ = operands_ << kSortBits | operand; }
  uint64_t hash() const { return (head_ * 31 + operands_) * 0x9e3779b97f4a7c15ULL; }
  bool operator==(const Form&) const = default;

 private:
  uint64_t head_ = 0, operands_ = 0;
};

// A cache: a new precedent displaces any other in its place.
class Precedents {
 public:
  struct Precedent {
    Form form;
    Definition result;
  };

  explicit Precedents(const Module& m)
      : slots_(std::bit_ceil(std::clamp(m.bound() / 16, 2U, 2048U))),
        shift_(64 - std::countr_zero(slots_.size())) {}

  Precedent& placeOf(const Form& form) { return slots_[form.hash() >> shift_]; }

 private:
  std::vector<Precedent> slots_;
  int shift_;
};

}  // namespace spirula::verifier
