#include "emit/limbs.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace spirula::limbs {
namespace {

// Moves the limbs towards index 0, by as many as `amount` has whole words, and `fill` in after
// them.
Limbs moveDown(Limbs words, Expr amount, std::optional<uint64_t> fixed, Expr fill) {
  const auto at = [&](uint64_t index) { return index < words.size() ? words[index] : fill; };
  if (fixed) {
    for (size_t index = 0; index < words.size(); ++index) {
      words[index] = at(index + *fixed / fill.width());
    }
    return words;
  }
  for (size_t step = 1; step < words.size(); step *= 2) {
    const Expr moves = (amount & step * fill.width()) != 0;
    for (size_t index = 0; index < words.size(); ++index) {
      words[index] = select(moves, at(index + step), words[index]);
    }
  }
  return words;
}

// Shifts words that are in the order in which bits leave them: each takes bits from the next.
Limbs shift(Limbs words, Expr amount, Expr fill, bool isLeft, Sign sign) {
  const uint32_t width = fill.width();
  const std::optional<uint64_t> fixed = splatBits(amount.module(), amount.id());
  words = moveDown(std::move(words), amount, fixed, fill);
  if (fixed && *fixed % width == 0) return words;
  const Expr by = fixed ? Expr(*fixed % width) : amount & (width - 1);
  // A shift by the whole width is undefined, so a variable one goes back in two steps.
  const Expr back = fixed ? Expr(width - *fixed % width) : by ^ (width - 1);
  const int first = fixed ? 0 : 1;
  for (size_t index = 0; index + 1 < words.size(); ++index) {
    const Expr own = words[index], next = words[index + 1];
    words[index] = isLeft ? own << by | next >> first >> back : own >> by | next << first << back;
  }
  words.back() = isLeft ? words.back() << by : (words.back().as(sign) >> by).asUnsigned();
  return words;
}

}  // namespace

Limbs add(const Limbs& left, const Limbs& right) {
  Limbs sum;
  Expr carry = left[0].like(0);
  for (size_t index = 0; index < left.size(); ++index) {
    const Expr partial = left[index] + right[index];
    sum.push_back(partial + carry);
    carry = (partial < left[index] || sum.back() < partial).to(carry.type());
  }
  return sum;
}

Limbs subtract(const Limbs& left, const Limbs& right) {
  Limbs difference;
  Expr borrow = left[0].like(0);
  for (size_t index = 0; index < left.size(); ++index) {
    const Expr partial = left[index] - right[index];
    difference.push_back(partial - borrow);
    borrow = (left[index] < right[index] || partial < borrow).to(borrow.type());
  }
  return difference;
}

Limbs multiply(const Limbs& left, const Limbs& right) {
  const Formula& f = left[0].formula();
  const Expr zero = left[0].like(0);
  Limbs product(left.size(), zero);
  for (size_t row = 0; row < left.size(); ++row) {
    if (f.isZero(left[row])) continue;
    Expr carry = zero;
    for (size_t column = 0; row + column < left.size(); ++column) {
      const Expr x = left[row], y = right[column], low = x * y;
      const Expr high = f.isZero(low) ? zero : builtin(ClOp::u_mul_hi, {x, y});
      const Expr partial = low + product[row + column], total = partial + carry;
      product[row + column] = total;
      carry = high + (partial < low).to(zero.type()) + (total < partial).to(zero.type());
    }
  }
  return product;
}

Limbs shiftLeft(const Limbs& value, Expr amount) {
  if (value.size() == 1) return {value[0] << amount};
  Limbs result = shift({value.rbegin(), value.rend()}, amount, value[0].like(0), true, {});
  std::ranges::reverse(result);
  return result;
}

Limbs shiftRight(const Limbs& value, Expr amount, Sign sign) {
  const Expr top = value.back().as(sign);
  if (value.size() == 1) return {top >> amount};
  const Expr fill = sign == Sign::Signed ? top >> (top.width() - 1) : top.like(0);
  return shift(value, amount, fill.asUnsigned(), false, sign);
}

Expr equal(const Limbs& left, const Limbs& right) {
  Expr result = left[0] == right[0];
  for (size_t index = 1; index < left.size(); ++index)
    result = result && left[index] == right[index];
  return result;
}

Expr less(const Limbs& left, const Limbs& right, Sign sign) {
  Expr result;
  for (size_t index = 0; index < left.size(); ++index) {
    const Expr x = left[index].as(index + 1 == left.size() ? sign : Sign::Unsigned);
    const Expr y = right[index];
    result = index == 0 ? x < y : select(x == y, result, x < y);
  }
  return result;
}

}  // namespace spirula::limbs
