#include "analysis/integer_facts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "passes/opt/evaluate.h"

namespace spirula {
namespace {

constexpr uint32_t kWidth = 3;

bool admits(const IntegerFacts& facts, int64_t value, uint32_t width) {
  const uint64_t bits = static_cast<uint64_t>(value) & lowBits(width);
  return value >= facts.low && value <= facts.high && (bits & ~facts.possibleBits) == 0;
}

struct Sample {
  IntegerFacts facts;
  std::vector<int64_t> values;
};

// Every range, with all of its values and with only the even ones.
std::vector<Sample> samples(uint32_t width) {
  std::vector<Sample> all;
  for (int64_t low = -4; low < 4; ++low) {
    for (int64_t high = low; high < 4; ++high) {
      for (const uint64_t excluded : {0, 1}) {
        Sample sample{IntegerFacts::between(low, high, width), {}};
        sample.facts.possibleBits &= ~excluded;
        for (int64_t value = low; value <= high; ++value) {
          if (admits(sample.facts, value, width)) sample.values.push_back(value);
        }
        all.push_back(sample);
      }
    }
  }
  return all;
}

std::optional<int64_t> resultOf(IntegerOp op, uint32_t width, int64_t a, int64_t b) {
  const uint64_t x = a & lowBits(width), y = b & lowBits(width);
  const auto by = [&](Op instruction) -> std::optional<int64_t> {
    const std::optional<uint64_t> bits = opt::evaluateInteger(instruction, width, x, y);
    return bits ? std::optional(signExtend(*bits, width)) : std::nullopt;
  };
  using enum IntegerOp;
  switch (op) {
  case Negate: return signExtend(-x, width);
  case Not: return ~a;
  case Add: return by(Op::IAdd);
  case Subtract: return by(Op::ISub);
  case Multiply: return by(Op::IMul);
  case And: return by(Op::BitwiseAnd);
  case Or: return by(Op::BitwiseOr);
  case Xor: return by(Op::BitwiseXor);
  case ShiftLeft: return by(Op::ShiftLeftLogical);
  case ShiftRightUnsigned: return by(Op::ShiftRightLogical);
  case ShiftRightSigned: return by(Op::ShiftRightArithmetic);
  case DivideUnsigned: return by(Op::UDiv);
  case DivideSigned: return by(Op::SDiv);
  case RemainderUnsigned: return by(Op::UMod);
  case RemainderSigned: return by(Op::SRem);
  case MinUnsigned: return x < y ? a : b;
  case MaxUnsigned: return x > y ? a : b;
  case MinSigned: return std::min(a, b);
  case MaxSigned: return std::max(a, b);
  default: return a;
  }
}

TEST(IntegerFacts, HoldForEveryResult) {
  for (const uint32_t width : {kWidth, 64U}) {
    const std::vector<Sample> all = samples(width);
    for (int number = 1; number <= static_cast<int>(IntegerOp::MaxSigned); ++number) {
      const auto op = static_cast<IntegerOp>(number);
      for (const Sample& left : all) {
        for (const Sample& right : all) {
          const IntegerFacts facts = factsOfResult(op, width, left.facts, right.facts);
          for (const int64_t a : left.values) {
            for (const int64_t b : right.values) {
              const std::optional<int64_t> result = resultOf(op, width, a, b);
              ASSERT_TRUE(!result || admits(facts, *result, width))
                  << "operation " << number << " on " << a << " and " << b << " of i" << width;
            }
          }
        }
      }
    }
  }
}

TEST(IntegerFacts, HoldWhereAComparisonDoes) {
  const std::vector<Sample> all = samples(64);
  for (auto number = static_cast<uint32_t>(Op::IEqual);
       isIntegerComparison(static_cast<Op>(number)); ++number) {
    const auto op = static_cast<Op>(number);
    for (const Sample& left : all) {
      for (const Sample& right : all) {
        const IntegerFacts facts = factsGiven(op, left.facts, right.facts);
        for (const int64_t a : left.values) {
          for (const int64_t b : right.values) {
            const bool holds = opt::evaluateInteger(op, 64, a, b) == 1U;
            ASSERT_EQ(holds, opt::evaluateInteger(mirroredComparison(op), 64, b, a) == 1U);
            ASSERT_NE(holds, opt::evaluateInteger(negatedComparison(op), 64, a, b) == 1U);
            ASSERT_TRUE(!holds || admits(facts, a, 64)) << number << " on " << a << " and " << b;
          }
        }
      }
    }
  }
}

TEST(IntegerFacts, KnowRangesAndAlignment) {
  const IntegerFacts row = factsOfResult(IntegerOp::Multiply, 64, IntegerFacts::between(0, 9),
                                         IntegerFacts::exactly(12, 64));
  EXPECT_EQ(row, (IntegerFacts{0, 108, 0b1111100}));
  EXPECT_EQ(factsGiven(Op::ULessThan, {}, IntegerFacts::exactly(8, 64)),
            IntegerFacts::between(0, 7));
}

TEST(IntegerFacts, OverflowSpoilsABoundUnlessItIsExcluded) {
  const IntegerFacts tile = IntegerFacts::between(INT64_MIN, 8), two = IntegerFacts::exactly(2, 64);
  EXPECT_EQ(factsOfResult(IntegerOp::Multiply, 64, tile, two).high, INT64_MAX);
  EXPECT_EQ(factsOfResult(IntegerOp::Multiply, 64, tile, two, Overflow::Excluded).high, 16);
}

}  // namespace
}  // namespace spirula
