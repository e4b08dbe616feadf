// All polynomials here are Taylor's, on a range that reduction has made small.
#include <numbers>
#include <vector>

#include "passes/legalize/math/constants.h"
#include "passes/legalize/math/real.h"

namespace spirula::legalize::real {
namespace {

using std::numbers::pi;

double alternating(int k) { return k % 2 == 0 ? -1 : 1; }

struct SineAndCosine {
  Expr sine;
  Expr cosine;
};

// Of `quarters` right angles plus `rest`, which is at most half of one.
SineAndCosine turn(Expr quarters, Expr rest) {
  const Expr square = rest * rest;
  const int terms = isDouble(rest) ? 8 : 4;
  const Expr odd =
      polynomial(square, terms, [](int k) { return alternating(k) / factorial(2 * k + 3); });
  const Expr even =
      polynomial(square, terms + 1, [](int k) { return alternating(k) / factorial(2 * k + 2); });
  const Expr sine = rest + rest * square * odd, cosine = 1 + square * even;
  const auto shifted = [&](Expr by) {
    const Expr value = select((by & 1) == 0, sine, cosine);
    return select((by & 2) == 0, value, -value);
  };
  return {shifted(quarters), shifted(quarters + 1)};
}

Expr pair(Expr first, Expr second) {
  Formula& f = first.formula();
  return f.apply(Op::CompositeConstruct, vectorType(f.b.m, first.type(), 2), {first, second});
}

// The same as a pair (quarters, rest), after Cody and Waite: each product is exact.
Expr reduceModerate(Expr x) {
  const Expr quarters = builtin(ClOp::rint, {x * (2 / pi)});
  for (const double term : kHalfPiTerms) x = exact(x - quarters * term);
  return pair(quarters, x);
}

// The 192 bits of `kTwoOverPi` from bit `first` on.
Expr bitsOfTwoOverPi(Expr first) {
  Formula& f = first.formula();
  Module& m = f.b.m;
  const Id word = intType(m, 64);
  std::vector<Id> words;
  for (const uint64_t bits : kTwoOverPi) words.push_back(bitsConstant(m, word, bits));
  const Id tableType = arrayType(m, word, words.size());
  const Id table = addGlobalVariable(m, tableType, StorageClass::UniformConstant,
                                     compositeConstant(m, tableType, words), f.b.loc);
  const Id start = f.b.offsetPointer(table, (first >> 6).id(), 8);
  Expr window = f.of(intType(m, 256), 0);
  for (int64_t index = 0; index < 4; ++index) {
    window = window << 64 | f(f.b.load(word, f.b.offsetPointer(start, 8 * index))).toInt(256);
  }
  return (window << (first & 63) >> 64).toInt(192);
}

// After Payne and Hanek: the bits of 2 / pi that give whole turns are left out of the product.
Expr reduceHuge(Expr x) {
  const Expr field = (x.bits() >> 52).toInt(32) & 0x7ff;
  const Expr significand = (x.bits() & lowBits(52)) | uint64_t{1} << 52;
  // The product has two whole bits; the table's point stands after bit 63.
  const Expr product = bitsOfTwoOverPi(field - (1075 - 62)) * significand.toInt(192);
  const Expr fraction = (product >> 62).toInt(128).asSigned();
  const Expr quarters = (product >> 190).toInt(32) + (fraction < 0).toInt(32);
  const Expr result = pair(quarters.to(x.type()), fraction.to(x.type()) * (pi * 0x1p-129));
  return select(x < 0, -result, result);
}

}  // namespace

Expr sinCos(Expr x) {
  Formula& f = x.formula();
  const Expr reduced =
      f(f.b.ifThenElse((abs(x) > 0x1p20 && !isInf(x)).id(), [&] { return reduceHuge(x).id(); },
                       [&] { return reduceModerate(x).id(); }));
  const SineAndCosine result = turn(reduced.lane(0).asSigned().toInt(32), reduced.lane(1));
  return pair(select(x == 0, x, result.sine), result.cosine);
}

Expr sinCosPi(Expr x) {
  const Expr within = exact(x - 2 * builtin(ClOp::trunc, {x * 0.5}));
  const Expr quarters = builtin(ClOp::rint, {within + within});
  const SineAndCosine result =
      turn(quarters.asSigned().toInt(32), exact(within - quarters * 0.5) * pi);
  // OpenCL gives the zeros these signs.
  const auto withZero = [](Expr value, Expr zero) {
    return select((value.bits() << 1) == 0, zero, value.bits()).reinterpret(value.type());
  };
  return pair(withZero(result.sine, withSignOf(x.bits().like(0), x)), withZero(result.cosine, 0));
}

Expr atan2(Expr y, Expr x) {
  const Expr isSteep = abs(y) > abs(x);
  const Expr rise = select(isSteep, abs(x), abs(y)), run = select(isSteep, abs(y), abs(x));
  const Expr slope = select(run == 0, rise, select(isInf(rise) && isInf(run), 1, rise / run));
  // Above tan(pi / 8), the angle is measured from pi / 4.
  const Expr isHigh = slope > std::numbers::sqrt2 - 1;
  const Expr t = select(isHigh, (slope - 1) / (slope + 1), slope), square = t * t;
  const Expr series =
      polynomial(square, isDouble(x) ? 19 : 8, [](int k) { return alternating(k) / (2 * k + 3); });
  const Expr near = t + t * square * series;
  const Expr flat = select(isHigh, near + pi / 4, near);
  const Expr acute = select(isSteep, pi / 2 - flat, flat);
  return copySign(select(hasSignBit(x), pi - acute, acute), y);
}

}  // namespace spirula::legalize::real
