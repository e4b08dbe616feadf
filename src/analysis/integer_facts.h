// What is known of an integer's range and bits from the instructions that make it.
//
// `integerFactsOf` looks a few instructions back, and needs no set-up. `FunctionIntegerFacts`
// (integer_flow.h) follows loops and branches too. Both rest on the rules here.
#pragma once

#include <cstdint>

#include "ir/module.h"
#include "support/bits.h"

namespace spirula {

// Holds for an integer of at most 64 bits, or for each lane of a vector of them.
struct IntegerFacts {
  int64_t low = INT64_MIN, high = INT64_MAX;  // Of the value taken as signed.
  uint64_t possibleBits = ~uint64_t{0};       // All others are zero.

  static IntegerFacts unknown(uint32_t width);
  static IntegerFacts exactly(uint64_t bits, uint32_t width);
  static IntegerFacts between(int64_t low, int64_t high, uint32_t width = 64);

  bool isWithin(int64_t least, int64_t most) const { return low >= least && high <= most; }
  // Whether extending the low 32 bits, with zeros or with their sign, gives the value again.
  bool fitsUnsigned32() const { return isWithin(0, UINT32_MAX); }
  bool fitsSigned32() const { return isWithin(INT32_MIN, INT32_MAX); }
  bool fits32() const { return fitsUnsigned32() || fitsSigned32(); }
  bool operator==(const IntegerFacts&) const = default;
};

// One name for an instruction and for its twins in OpenCL.std and GLSL.std.450.
enum class IntegerOp : uint8_t {
  Other,
  Same,    // A copy, or some lanes of a vector.
  Either,  // A choice, or the lanes of both operands.
  Negate,
  Not,
  Add,
  Subtract,
  Multiply,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRightUnsigned,
  ShiftRightSigned,
  DivideUnsigned,
  DivideSigned,
  RemainderUnsigned,
  RemainderSigned,
  MinUnsigned,
  MinSigned,
  MaxUnsigned,
  MaxSigned,
};

// An operation with one operand has it twice.
struct IntegerOperation {
  IntegerOp op = IntegerOp::Other;
  Id left{}, right{};
};
// Needs: the result is an integer, or a vector of them.
IntegerOperation decodeIntegerOperation(const Module& m, const Inst& inst);

enum class Overflow : uint8_t {
  Wraps,
  Excluded,  // The caller may assume that no sum or product overflows.
};

IntegerFacts factsOfResult(IntegerOp op, uint32_t width, const IntegerFacts& left,
                           const IntegerFacts& right, Overflow overflow = Overflow::Wraps);
// What is known of `left` where `left comparison right` holds. Both have 64 bits.
IntegerFacts factsGiven(Op comparison, const IntegerFacts& left, const IntegerFacts& right);

// From at most `steps` instructions. Of an integer wider than 64 bits, nothing is known.
IntegerFacts integerFactsOf(const Module& m, Id value, int steps = 8,
                            Overflow overflow = Overflow::Wraps);

inline bool isIntegerComparison(Op op) { return op >= Op::IEqual && op <= Op::SLessThanEqual; }
inline bool isSignedComparison(Op op) {
  return op == Op::SLessThan || op == Op::SLessThanEqual || op == Op::SGreaterThan ||
         op == Op::SGreaterThanEqual;
}
// Each signed comparison follows its unsigned twin.
inline Op unsignedComparison(Op op) {
  return isSignedComparison(op) ? static_cast<Op>(static_cast<unsigned>(op) - 1) : op;
}
// The integer comparison for swapped operands, and the one with the opposite result.
Op mirroredComparison(Op op);
Op negatedComparison(Op op);

}  // namespace spirula
