// Random integer expressions are evaluated before and after the optimiser has folded them.
#include <gtest/gtest.h>

#include <random>

#include "ir/rewriter.h"
#include "passes/opt/simplify.h"

namespace spirula {
namespace {

__extension__ using Wide = __int128;

constexpr Op kArithmetic[] = {Op::IAdd,       Op::ISub,      Op::IMul,      Op::BitwiseAnd,
                              Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor};
constexpr Op kShifts[] = {Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic};
constexpr Op kDivisions[] = {Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod};
constexpr Op kComparisons[] = {Op::IEqual,           Op::INotEqual,      Op::ULessThan,
                               Op::ULessThanEqual,   Op::UGreaterThan,   Op::UGreaterThanEqual,
                               Op::SLessThan,        Op::SLessThanEqual, Op::SGreaterThan,
                               Op::SGreaterThanEqual};
constexpr uint32_t kWidths[] = {1, 8, 32, 32, 64, 64};

// `x` and `y` are the operands as unsigned numbers, and `sx` and `sy` as signed ones.
Wide compute(Op op, Wide x, Wide y, Wide sx, Wide sy) {
  switch (op) {
  case Op::IAdd: return x + y;
  case Op::ISub: return x - y;
  case Op::IMul: return sx * sy;
  case Op::LogicalAnd:
  case Op::BitwiseAnd: return x & y;
  case Op::LogicalOr:
  case Op::BitwiseOr: return x | y;
  case Op::BitwiseXor: return x ^ y;
  case Op::ShiftLeftLogical: return x << y;
  case Op::ShiftRightLogical: return x >> y;
  case Op::ShiftRightArithmetic: return sx >> y;
  case Op::UDiv: return x / y;
  case Op::UMod: return x % y;
  case Op::SDiv: return sx / sy;
  case Op::SRem: return sx % sy;
  case Op::SMod: return (sx % sy + sy) % sy;
  case Op::LogicalEqual:
  case Op::IEqual: return Wide{x == y};
  case Op::LogicalNotEqual:
  case Op::INotEqual: return Wide{x != y};
  case Op::ULessThan: return Wide{x < y};
  case Op::ULessThanEqual: return Wide{x <= y};
  case Op::UGreaterThan: return Wide{x > y};
  case Op::UGreaterThanEqual: return Wide{x >= y};
  case Op::SLessThan: return Wide{sx < sy};
  case Op::SLessThanEqual: return Wide{sx <= sy};
  case Op::SGreaterThan: return Wide{sx > sy};
  case Op::SGreaterThanEqual: return Wide{sx >= sy};
  case Op::LogicalNot: return ~x;
  case Op::UConvert: return x;
  case Op::SConvert: return sx;
  default: ADD_FAILURE() << "cannot interpret " << spec::nameOf(op); return 0;
  }
}

class Expression {
 public:
  explicit Expression(uint32_t seed) : random_(seed) {
    const Id word = intType(m, 32), wide = intType(m, 64);
    Function& function = addFunction(m, seed % 2 == 0 ? word : wide, {word, wide});
    addKernelEntryPoint(m, function.id, "main");
    b_.enter(function);
    b_.startBlock(b_.newLabel());
    values_ = function.params;
    for (int count = 0; count < 8; ++count) values_.push_back(next());
    b_.emit(Op::ReturnValue, {}, {b_.intCast(values_.back(), m.typeOf(function.id))});
  }

  Module m;

  uint64_t number() {
    const uint64_t bit = uint64_t{1} << random_() % 64;
    const uint64_t edges[] = {0,        1,     2,   32,      255,  ~0U,
                              1U << 31, ~0ULL, bit, bit - 1, -bit, random_()};
    return oneOf(edges);
  }

  uint64_t run(uint64_t first, uint64_t second) const {
    const Function& function = m.functions[0];
    IdMap<uint64_t> values;
    values[function.params[0]] = first;
    values[function.params[1]] = second;
    const auto width = [&](Id id) { return bitWidth(m, m.typeOf(id)); };
    const auto of = [&](Id id) {
      return constantBits(m, id).value_or(values.get(id)) & lowBits(width(id));
    };
    for (const Id id : function.blocks[0].insts) {
      const Inst& inst = m[id];
      const Id x = inst.id(0), y = inst.id(inst.size - 1);
      if (inst.op == Op::Select) {
        values[id] = of(x) != 0 ? of(inst.id(1)) : of(y);
      } else if (inst.type) {
        values[id] = static_cast<uint64_t>(compute(
            inst.op, of(x), of(y), signExtend(of(x), width(x)), signExtend(of(y), width(y))));
      }
    }
    return of(m[function.blocks[0].terminator()].id(0));
  }

 private:
  template <typename T, size_t Size>
  T oneOf(const T (&items)[Size]) {
    return items[random_() % Size];
  }

  Id pick(Id type) {
    if (random_() % 2 == 0) return bitsConstant(m, type, number());
    const Id value = values_[random_() % values_.size()];
    return b_.intCast(value, type, random_() % 2 == 0 ? Sign::Signed : Sign::Unsigned);
  }

  Id next() {
    Id left = values_.back();
    if (random_() % 3 == 0) {
      const uint32_t width = oneOf(kWidths);
      const Id type = width == 1 ? boolType(m) : intType(m, width);
      left = b_.intCast(left, type, random_() % 2 == 0 ? Sign::Signed : Sign::Unsigned);
    }
    const Id type = m.typeOf(left);
    const uint32_t width = bitWidth(m, type);
    Id right = pick(type);
    const uint64_t kind = random_() % 6;
    if (width == 1 && kind < 3) {
      const Id ifTrue = pick(m.typeOf(values_[random_() % values_.size()]));
      return b_.select(left, ifTrue, pick(m.typeOf(ifTrue)));
    }
    if (kind < 2) {
      const uint64_t amount = random_() % 2 == 0 ? width / 2 : random_() % width;
      return b_.binary(oneOf(kShifts), left, bitsConstant(m, type, amount));
    }
    if (kind == 2) {
      const uint64_t divisor = number() & lowBits(width - 1);
      return b_.binary(oneOf(kDivisions), left, bitsConstant(m, type, divisor == 0 ? 3 : divisor));
    }
    if (random_() % 4 == 0) std::swap(left, right);
    return kind == 3 ? b_.compare(oneOf(kComparisons), left, right)
                     : b_.binary(oneOf(kArithmetic), left, right);
  }

  std::mt19937_64 random_;
  Builder b_{m};
  std::vector<Id> values_;
};

TEST(Fold, KeepsTheValueOfRandomExpressions) {
  std::string problem;
  const Target target = parseTarget("vulkan", problem).value_or(Target{});
  for (uint32_t seed = 0; seed < 5000 && !HasFailure(); ++seed) {
    Expression original(seed), folded(seed);
    Diagnostics diagnostics;
    opt::simplifyLegal(folded.m, {target, {}, diagnostics});
    for (int round = 0; round < 6; ++round) {
      const uint64_t first = original.number(), second = original.number();
      EXPECT_EQ(folded.run(first, second), original.run(first, second)) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace spirula
