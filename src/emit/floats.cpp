#include "emit/floats.h"

namespace spirula {

Expr rankOf(Expr x) {
  const Expr size = magnitudeBits(x).asSigned();
  return select(hasSignBit(x), -size, size);
}

Expr withSignOf(Expr magnitude, Expr sign) {
  return (magnitude.bits() | (sign.bits() & sign.bits().topBit())).reinterpret(magnitude.type());
}

Expr copySign(Expr magnitude, Expr sign) {
  return withSignOf(magnitudeBits(magnitude), sign).reinterpret(magnitude.type());
}

Expr timesSignOf(Expr value, Expr sign) {
  return (value.bits() ^ (sign.bits() & sign.bits().topBit())).reinterpret(value.type());
}

Expr powerOfTwo(Expr exponent, Expr model) {
  const Expr field = (exponent + exponentBias(model.format())).asUnsigned().toInt(model.width());
  return (field << model.format().fractionBits).reinterpret(model.type());
}

Expr Decomposed::significand() const {
  const uint64_t hidden = uint64_t{1} << fraction.format().fractionBits;
  return (fraction.bits().asUnsigned() & (hidden - 1)) | hidden;
}

Decomposed decompose(Expr x, double least) {
  const FloatFormat format = x.format();
  const Expr size = magnitudeBits(x), isSubnormal = size <= lowBits(format.fractionBits);
  // The same digits after the point of 1.0 make a normal number, which no device flushes.
  const Expr boosted = (size | encodeFloat(1, format)).reinterpret(x.type()) - 1;
  const Expr bits = select(isSubnormal, boosted.bits(), size);
  const Expr steps = (bits - encodeFloat(least, format)).asSigned() >> format.fractionBits;
  const Expr exponent = steps.toInt(32);
  return {(bits - (steps << format.fractionBits)).reinterpret(x.type()),
          select(isSubnormal, exponent + (1 - exponentBias(format)), exponent)};
}

}  // namespace spirula
