// Functions of complex numbers. None overflows or underflows on the way to a result that fits, and
// each keeps its accuracy near zero. Branch cuts follow the sign of a zero, as in C.
#pragma once

#include "emit/formula.h"

namespace spirula::from_mlir {

struct Complex {
  Expr re, im;
};

namespace complex_math {

Expr modulus(Complex z);
Expr angle(Complex z);
Complex multiply(Complex x, Complex y);
Complex divide(Complex x, Complex y);
Complex sign(Complex z);
Complex sqrt(Complex z);
Complex rsqrt(Complex z);
Complex exp(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex pow(Complex base, Complex exponent);
Complex sin(Complex z);
Complex cos(Complex z);
Complex tan(Complex z);
Complex tanh(Complex z);
Complex atan2(Complex y, Complex x);

}  // namespace complex_math
}  // namespace spirula::from_mlir
