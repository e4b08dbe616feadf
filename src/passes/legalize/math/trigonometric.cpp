// On the range that reduction leaves, f32 has fitted polynomials and f64 has Taylor's.
#include <array>
#include <cmath>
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
  const Expr odd =
      isDouble(rest)
          ? polynomial(square, 8, [](int k) { return alternating(k) / factorial(2 * k + 3); })
          : polynomial(square, kSineSingle);
  const Expr even =
      isDouble(rest)
          ? polynomial(square, 9, [](int k) { return alternating(k) / factorial(2 * k + 2); })
          : polynomial(square, kCosineSingle);
  const Expr sine = mad(rest * square, odd, rest), cosine = mad(square, even, 1);
  const Expr isEven = (quarters & 1) == 0;
  const auto inHalf = [](Expr by, Expr value) { return select((by & 2) == 0, value, -value); };
  return {inHalf(quarters, select(isEven, sine, cosine)),
          inHalf(quarters + 1, select(isEven, cosine, sine))};
}

Expr pair(Expr first, Expr second) {
  Formula& f = first.formula();
  return f.apply(Op::CompositeConstruct, vectorType(f.b.m, first.type(), 2), {first, second});
}

// Below this, the number of right angles times a term of pi / 2 is exact.
double moderateLimit(Expr model) { return isDouble(model) ? 0x1p20 : 0x1p12; }

// A magnitude as a pair (quarters, rest), after Cody and Waite.
Expr reduceModerate(Expr x) {
  const Expr quarters = builtin(ClOp::rint, {x * (2 / pi)});
  for (const double term : isDouble(x) ? kHalfPiDouble : kHalfPiSingle) x = mad(quarters, -term, x);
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

// The same after Payne and Hanek: the bits of 2 / pi that give whole turns are left out of the
// product, which then has two whole bits. The table's point stands after bit 63.
Expr reduceHugeDouble(Expr x) {
  const Expr field = (x.bits() >> 52).toInt(32);
  const Expr significand = (x.bits() & lowBits(52)) | uint64_t{1} << 52;
  const Expr product = bitsOfTwoOverPi(field - (1075 - 62)) * significand.toInt(192);
  const Expr fraction = (product >> 62).toInt(128).asSigned();
  const Expr quarters = (product >> 190).toInt(32) + (fraction < 0).toInt(32);
  return pair(quarters.to(x.type()), fraction.to(x.type()) * (pi * 0x1p-129));
}

// 96 bits of `kTwoOverPi` as words, highest first, from a bit between 32 and 191 on. Selects spare
// each invocation a table in its own memory.
std::array<Expr, 3> wordsOfTwoOverPi(Expr first) {
  const auto wordAt = [](size_t index) {
    return static_cast<uint32_t>(kTwoOverPi[index / 2] >> (index % 2 == 0 ? 32 : 0));
  };
  std::array<Expr, 4> words;
  for (size_t index = 0; index < words.size(); ++index)
    words[index] = first.like(wordAt(1 + index));
  for (uint32_t start = 2; start <= 5; ++start) {
    const Expr isPast = first >= 32 * start;
    for (size_t index = 0; index < words.size(); ++index) {
      words[index] = select(isPast, wordAt(start + index), words[index]);
    }
  }
  const Expr by = first & 31, back = by ^ 31;
  const auto joined = [&](size_t index) {
    return words[index] << by | words[index + 1] >> 1 >> back;
  };
  return {joined(0), joined(1), joined(2)};
}

// The same in 32-bit integers, up to the product with pi, so that the result is rounded once. No
// f32 is nearer to a right angle than 2^-30 of one, so the fraction's first word is never zero.
Expr reduceHugeSingle(Expr x) {
  const auto highProduct = [](Expr a, Expr b) { return builtin(ClOp::u_mul_hi, {a, b}); };
  const Expr significand = (x.bits() & lowBits(23)) | 1U << 23;
  const std::array<Expr, 3> words = wordsOfTwoOverPi((x.bits() >> 23) - (150 - 62));
  const Expr carried = highProduct(significand, words[2]), low = significand * words[1] + carried;
  const Expr high =
      significand * words[0] + highProduct(significand, words[1]) + (low < carried).toInt(32);

  const Expr fraction = high << 2 | low >> 30, flips = (fraction.asSigned() >> 31).asUnsigned();
  const Expr first = fraction ^ flips, second = (low << 2) ^ flips;
  const Expr zeros = builtin(ClOp::clz, {first});
  const Expr digits =
      highProduct(first << zeros | second >> (32 - zeros), static_cast<uint32_t>(pi * 0x1p30));
  const Expr size = digits.to(x.type()) * powerOfTwo(-31 - zeros, x);
  return pair(((high >> 30) - flips).to(x.type()), withSignOf(size, fraction));
}

// The arcsine of the magnitude is `angle` if that is small, and else pi / 2 less twice `angle`.
struct Arcsine {
  Expr isSmall;
  Expr angle;
};

Arcsine arcsineSingle(Expr x) {
  const Expr size = abs(x), isSmall = size <= 0.5;
  const Expr square = select(isSmall, x * x, mad(size, -0.5, 0.5));
  const Expr sine = select(isSmall, size, select(size > 1, kNan, closeRoot(square)));
  return {isSmall, mad(sine * square, polynomial(square, kArcsineSingle), sine)};
}

// `whole` less `part`, with the digits of `whole` that f32 has no room for.
Expr lessSingle(double whole, Expr part) {
  const auto high = static_cast<double>(static_cast<float>(whole));
  return (high - part) + (whole - high);
}

Expr otherSide(Expr x) { return sqrt((1 - x) * (1 + x)); }

}  // namespace

Expr sinCos(Expr x) {
  Formula& f = x.formula();
  const Expr size = abs(x);
  const auto reduceHuge = isDouble(x) ? reduceHugeDouble : reduceHugeSingle;
  const Expr reduced = f(f.b.ifThenElse((size >= moderateLimit(x) && size < kInfinity).id(),
                                        [&] { return reduceHuge(size).id(); },
                                        [&] { return reduceModerate(size).id(); }));
  const SineAndCosine result = turn(reduced.lane(0).asSigned().toInt(32), reduced.lane(1));
  return pair(timesSignOf(result.sine, x), result.cosine);
}

Expr sinCosPi(Expr x) {
  const Expr within = mad(builtin(ClOp::trunc, {x * 0.5}), -2, x);
  const Expr quarters = builtin(ClOp::rint, {within + within});
  const SineAndCosine result =
      turn(quarters.asSigned().toInt(32), mad(quarters, -0.5, within) * pi);
  // OpenCL gives the zeros these signs.
  const auto withZero = [](Expr value, Expr zero) {
    return select(hasZeroBits(value), zero, value.bits()).reinterpret(value.type());
  };
  return pair(withZero(result.sine, withSignOf(x.bits().like(0), x)), withZero(result.cosine, 0));
}

// A cosine is far from subnormal, unless it is +0.
Expr tangent(Expr sine, Expr cosine) {
  const Expr general = select(cosine == 0, kInfinity, closeQuotient(abs(sine), abs(cosine)));
  return withSignOf(general, sine.bits() ^ cosine.bits());
}

Expr asin(Expr x) {
  if (isDouble(x)) return builtin(ClOp::atan2, {x, otherSide(x)});
  const auto [isSmall, angle] = arcsineSingle(x);
  return withSignOf(select(isSmall, angle, lessSingle(pi / 2, angle + angle)), x);
}

Expr acos(Expr x) {
  if (isDouble(x)) return builtin(ClOp::atan2, {otherSide(x), x});
  const auto [isSmall, angle] = arcsineSingle(x);
  return select(isSmall, lessSingle(pi / 2, withSignOf(angle, x)),
                select(x < 0, lessSingle(pi, angle + angle), angle + angle));
}

Expr atan2(Expr y, Expr x) {
  const Expr isSteep = magnitudeBits(y) > magnitudeBits(x);
  const Expr lower = abs(select(isSteep, x, y)), higher = abs(select(isSteep, y, x));
  // Powers of two keep each step of the division in the normal range.
  const double unit = std::ldexp(1.0, exponentBias(x.format()) / 4);
  const double boost = std::ldexp(8.0, static_cast<int>(x.format().fractionBits));
  const Expr scale = select(higher > unit * unit, 1 / unit,
                            select(higher < 1 / unit, x.like(unit * unit * unit), unit));
  const Expr rise = lower * scale, run = higher * scale;
  // Above tan(pi / 8), the angle is measured from pi / 4.
  const Expr isHigh = rise > run * (std::numbers::sqrt2 - 1) || isInf(lower);
  const Expr slope =
      closeQuotient(select(isHigh, rise - run, rise) * boost, select(isHigh, rise + run, run));
  const Expr t = select(run == 0 || isInf(higher), 0, slope * (1 / boost)), square = t * t;
  const Expr series =
      isDouble(x) ? polynomial(square, 19, [](int k) { return alternating(k) / (2 * k + 3); })
                  : polynomial(square, kArctangentSingle);
  const Expr near = mad(t * square, series, t);
  const Expr flat = select(isHigh, near + pi / 4, near);
  const Expr acute = select(isSteep, pi / 2 - flat, flat);
  return copySign(select(hasSignBit(x), pi - acute, acute), y);
}

}  // namespace spirula::legalize::real
