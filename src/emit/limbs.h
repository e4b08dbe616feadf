// Arithmetic on integers that are held in several words.
#pragma once

#include <vector>

#include "emit/formula.h"

namespace spirula::limbs {

// Unsigned words of one type, lowest first. They may be vectors, and there may be only one.
using Limbs = std::vector<Expr>;

Limbs add(const Limbs& left, const Limbs& right);
Limbs subtract(const Limbs& left, const Limbs& right);
Limbs multiply(const Limbs& left, const Limbs& right);

// `amount` has the type of a limb. Both lose nothing if it is less than the whole width.
Limbs shiftLeft(const Limbs& value, Expr amount);
Limbs shiftRight(const Limbs& value, Expr amount, Sign sign);

Expr equal(const Limbs& left, const Limbs& right);
Expr less(const Limbs& left, const Limbs& right, Sign sign);

}  // namespace spirula::limbs
