// Which OpenCL.std instructions stay, and what the floating-point ones become.
#include "passes/legalize/math/builtins.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "emit/soft_float.h"
#include "passes/legalize/math/fusion.h"
#include "passes/legalize/math/real.h"

namespace spirula::legalize {
namespace {

// The GLSL.std.450 instruction that means the same for every number, unless `needsMending`.
std::optional<GlslOp> exactEquivalent(ClOp op) {
  switch (op) {
  case ClOp::fabs: return GlslOp::FAbs;
  case ClOp::ceil: return GlslOp::Ceil;
  case ClOp::floor: return GlslOp::Floor;
  case ClOp::trunc: return GlslOp::Trunc;
  case ClOp::rint: return GlslOp::RoundEven;
  case ClOp::mad: return GlslOp::Fma;
  case ClOp::fmin: return GlslOp::NMin;
  case ClOp::fmax: return GlslOp::NMax;
  case ClOp::fmin_common: return GlslOp::FMin;
  case ClOp::fmax_common: return GlslOp::FMax;
  case ClOp::fclamp: return GlslOp::NClamp;
  case ClOp::mix: return GlslOp::FMix;
  case ClOp::step: return GlslOp::Step;
  case ClOp::smoothstep: return GlslOp::SmoothStep;
  case ClOp::fast_length: return GlslOp::Length;
  case ClOp::fast_distance: return GlslOp::Distance;
  case ClOp::s_abs: return GlslOp::SAbs;
  case ClOp::s_min: return GlslOp::SMin;
  case ClOp::u_min: return GlslOp::UMin;
  case ClOp::s_max: return GlslOp::SMax;
  case ClOp::u_max: return GlslOp::UMax;
  case ClOp::s_clamp: return GlslOp::SClamp;
  case ClOp::u_clamp: return GlslOp::UClamp;
  default: return std::nullopt;
  }
}

// To order the zeros, Mesa takes the larger bits of two numbers that compare equal. Where the
// comparison flushes, that is the lesser of two negative subnormal numbers.
bool mayTieSubnormals(const InstLowering& pass, const Inst& maximum) {
  const Module& m = pass.m;
  const auto isSafeConstant = [&](Operand value) {
    const std::optional<uint64_t> bits = splatBits(m, value.id());
    return bits && (*bits == 0 || (*bits & infinityBits(floatFormatOf(m, maximum.type))) != 0);
  };
  return bitWidth(m, maximum.type) >= 32 && !pass.preservesDenormals &&
         std::ranges::none_of(view::ExtInst{maximum}.arguments, isSafeConstant) &&
         !fastMathOf(m, maximum).allows(FPFastMathMode::NSZ);
}

bool needsMending(const InstLowering& pass, ClOp op, const Inst& inst) {
  switch (op) {
  // Vulkan does not make these two keep subnormal numbers.
  case ClOp::floor:
  case ClOp::ceil: return pass.preservesDenormals;
  // For f64, lavapipe's are wrong for ties, large numbers and the sign of zero.
  case ClOp::trunc:
  case ClOp::rint: return bitWidth(pass.m, inst.type) == 64;
  case ClOp::fmax: return mayTieSubnormals(pass, inst);
  default: return false;
  }
}

constexpr size_t kExtInstSet = 0;

using Unary = Expr (*)(Expr);
using Binary = Expr (*)(Expr, Expr);

Unary unaryHelper(ClOp op) {
  switch (op) {
  case ClOp::sqrt: return real::checkedRoot;
  case ClOp::asin: return real::asin;
  case ClOp::acos: return real::acos;
  case ClOp::exp: return real::exp;
  case ClOp::exp2: return real::exp2;
  case ClOp::exp10: return real::exp10;
  case ClOp::expm1: return real::expm1;
  case ClOp::log: return real::log;
  case ClOp::log2: return real::log2;
  case ClOp::log10: return real::log10;
  case ClOp::log1p: return real::log1p;
  case ClOp::sinh: return real::sinh;
  case ClOp::cosh: return real::cosh;
  case ClOp::tanh: return real::tanh;
  case ClOp::asinh: return real::asinh;
  case ClOp::acosh: return real::acosh;
  case ClOp::atanh: return real::atanh;
  case ClOp::cbrt: return real::cbrt;
  case ClOp::erf: return real::erf;
  case ClOp::erfc: return real::erfc;
  case ClOp::tgamma: return real::tgamma;
  case ClOp::lgamma: return real::lgamma;
  default: return nullptr;
  }
}

Binary binaryHelper(ClOp op) {
  switch (op) {
  case ClOp::atan2: return real::atan2;
  case ClOp::fmod: return real::fmod;
  case ClOp::remainder: return real::remainder;
  case ClOp::hypot: return real::hypot;
  case ClOp::ldexp: return real::ldexp;
  case ClOp::nextafter: return real::nextafter;
  case ClOp::pow: return real::pow;
  case ClOp::powr: return real::powr;
  case ClOp::pown: return real::pown;
  case ClOp::rootn: return real::rootn;
  default: return nullptr;
  }
}

bool storesResult(ClOp op) {
  return op == ClOp::fract || op == ClOp::modf || op == ClOp::frexp || op == ClOp::sincos ||
         op == ClOp::remquo || op == ClOp::lgamma_r;
}

// Whether a longer vector could not simply be cut into pieces for it.
bool needsWholeVectors(ClOp op) {
  return storesResult(op) || op == ClOp::select || (op >= ClOp::vloadn && op <= ClOp::shuffle2);
}

class FloatBuiltin {
 public:
  FloatBuiltin(InstLowering& pass, ClOp op, Id id)
      : pass_(pass),
        f_(pass.f),
        op_(op),
        id_(id),
        inst_(pass.m[id]),
        arguments_(view::ExtInst{inst_}.arguments),
        x_(operand(0)) {
    if (arguments_.size() > 1) y_ = operand(1);
  }

  Id lower() {
    if (storesResult(op_)) return lowerWithStore().id();
    if (const std::optional<Expr> result = onBits()) return result->id();
    if (op_ == ClOp::fma) return lowerFma();
    if (isDouble(x_) && !pass_.canCompute(x_.type())) {
      if (const std::optional<Expr> result = lowerEmulatedDouble(pass_, inst_)) return result->id();
    }
    if (pass_.target.isShader && pass_.canCompute(x_.type()) && exactEquivalent(op_))
      return mended().id();
    if (const std::optional<Expr> result = x_.width() < 32 ? std::nullopt : smallPower()) {
      return pass_.emitWith(fastMathOf(pass_.m, id_), *result);
    }
    if (const std::optional<Id> result = lowerApproximately(pass_, id_)) return *result;
    if (x_.width() < 32) return pass_.computeInSingle(inst_);
    if (const Unary body = unaryHelper(op_)) {
      return callHelper(inst_.type, {x_}, [&](ListRef<Expr> p) { return body(p[0]); }).id();
    }
    if (const Binary body = binaryHelper(op_)) return callBinary(inst_.type, body).id();
    return composed().id();
  }

 private:
  Expr operand(size_t index) const { return f_(arguments_[index].id(), Sign::Signed); }

  Expr callHelper(Id type, ListRef<Expr> arguments, InstLowering::HelperBody body) const {
    const auto& row = *spec::findExtInst(spec::of(ExtSet::OpenClStd), static_cast<uint32_t>(op_));
    return pass_.callForLanes(row.name, type, arguments, body);
  }

  Expr callBinary(Id type, Binary body) const {
    const Expr second = y_.isFloat() ? y_ : y_.toInt(32);
    return callHelper(type, {x_, second}, [&](ListRef<Expr> p) { return body(p[0], p[1]); });
  }

  // Those that depend on the format, and so cannot go through f32.
  std::optional<Expr> onBits() const {
    switch (op_) {
    case ClOp::nan: return f_.of(inst_.type, kNan);
    case ClOp::copysign: return copySign(x_, y_);
    case ClOp::nextafter: return callBinary(inst_.type, real::nextafter);
    case ClOp::fabs: return magnitudeBits(x_).reinterpret(inst_.type);
    default: break;
    }
    return std::nullopt;
  }

  // Those that `needsMending`.
  Expr mended() const {
    if (op_ == ClOp::fmax) return flushedMaximum();
    if (op_ == ClOp::floor || op_ == ClOp::ceil) {
      const Expr whole = glsl(op_ == ClOp::floor ? GlslOp::Floor : GlslOp::Ceil, {x_});
      return op_ == ClOp::floor ? select(whole > x_, -1, whole) : select(whole < x_, 1, whole);
    }
    const Expr size = abs(x_);
    if (op_ == ClOp::trunc) return withSignOf(glsl(GlslOp::Floor, {size}), x_);
    return withSignOf(select(size < 0x1p52, size + 0x1p52 - 0x1p52, size), x_);
  }

  // The sum changes no other number, and no driver can fold it.
  Expr flushedMaximum() const {
    const Expr maximum = glsl(GlslOp::NMax, {x_, y_});
    return mad(maximum, std::ldexp(0.125, -static_cast<int>(x_.format().fractionBits)), maximum);
  }

  // `specializeForFusion` has left this to devices that do not fuse.
  Id lowerFma() const {
    const Expr z = operand(2);
    const FastMath fastMath = fastMathOf(pass_.m, id_);
    if (allowsUnfused(fastMath)) return pass_.emitWith(fastMath, mad(x_, y_, z));
    if (pass_.target.isShader && pass_.target.allows(Capability::FMAKHR) &&
        pass_.canCompute(inst_.type)) {
      return f_.apply(Op::FmaKHR, inst_.type, {x_, y_, z}).id();
    }
    if (x_.width() < 32) {
      return real::narrowFma(x_.toFloat(32), y_.toFloat(32), z.toFloat(32)).to(inst_.type).id();
    }
    return callHelper(inst_.type, {x_, y_, z},
                      [](ListRef<Expr> p) {
                        return soft_float::fma(p[0], p[1], p[2], soft_float::Rounding::NearestEven);
                      })
        .id();
  }

  std::optional<Expr> smallPower() const {
    if (op_ != ClOp::pow && op_ != ClOp::pown) return std::nullopt;
    const std::optional<uint64_t> bits = splatBits(pass_.m, y_.id());
    if (!bits) return std::nullopt;
    const double exponent =
        y_.isFloat() ? decodeFloat(*bits, y_.format()) : static_cast<double>(*bits);
    if (exponent != 1 && exponent != 2 && exponent != 3 && exponent != 4) return std::nullopt;
    const Expr square = x_ * x_;
    return exponent == 1 ? x_ : exponent == 2 ? square : square * (exponent == 3 ? x_ : square);
  }

  Expr lowerWithStore() const {
    const Expr wide = x_.width() < 32 ? x_.toFloat(32) : x_;
    const Expr isOrdinary = isFiniteNonzero(wide);
    const auto finish = [&](Expr result, Expr stored) {
      const Id pointer = untypedPointer(pass_, arguments_.back().id());
      pass_.store(pointer, stored.id());
      return result.to(inst_.type);
    };
    switch (op_) {
    case ClOp::sincos: {
      const FastMath fastMath = fastMathOf(pass_.m, id_);
      const Id sine = pass_.emitWith(fastMath, builtin(ClOp::sin, {x_}));
      return finish(f_(sine), f_(pass_.emitWith(fastMath, builtin(ClOp::cos, {x_}))));
    }
    case ClOp::fract: {
      const Expr whole = builtin(ClOp::floor, {x_});
      const double belowOne = 1 - std::ldexp(0.5, -static_cast<int>(x_.format().fractionBits));
      const Expr part = lesser(x_.like(belowOne), x_ - whole);
      return finish(select(isInf(x_) || x_ == 0, withSignOf(x_.like(0), x_), part), whole);
    }
    case ClOp::modf: {
      const Expr whole = builtin(ClOp::trunc, {x_});
      return finish(copySign(select(isInf(x_), 0, x_ - whole), x_), whole);
    }
    case ClOp::frexp: {
      const Decomposed parts = decompose(wide);
      return finish(select(isOrdinary, withSignOf(parts.fraction, wide), wide),
                    select(isOrdinary, parts.exponent, 0));
    }
    case ClOp::remquo: {
      const Expr quotient =
          callHelper(wide.toInt(32).type(), {wide, y_.to(wide.type())},
                     [](ListRef<Expr> p) { return real::remainderQuotient(p[0], p[1]); });
      return finish(builtin(ClOp::remainder, {x_, y_}), quotient);
    }
    default: {
      // OpenCL gives the poles the sign 0.
      const Expr sine = builtin(ClOp::sinpi, {wide}), one = wide.toInt(32).like(1);
      const Expr ifNegative = select(hasZeroBits(sine), 0, select(hasSignBit(sine), -one, one));
      return finish(builtin(ClOp::lgamma, {x_}),
                    select(hasSignBit(x_) || hasZeroBits(x_), ifNegative, one));
    }
    }
  }

  // Those that are a few other instructions.
  Expr composed() const {
    const Expr x = x_, y = y_, size = abs(x);
    switch (op_) {
    case ClOp::degrees: return x * (180 / std::numbers::pi);
    case ClOp::radians: return x * (std::numbers::pi / 180);
    case ClOp::fdim: return select(x <= y, 0, x - y);
    case ClOp::rsqrt: return real::inverseRoot(x, pass_.preservesDenormals);
    case ClOp::sign:
      return select(isNan(x), 0, select(hasZeroBits(x), x, withSignOf(x.like(1), x)));
    case ClOp::round: {
      const Expr whole = builtin(ClOp::trunc, {size});
      return withSignOf(select(size - whole >= 0.5, whole + 1, whole), x);
    }
    case ClOp::maxmag:
      return select(size > abs(y), x, select(size < abs(y), y, builtin(ClOp::fmax, {x, y})));
    case ClOp::minmag:
      return select(size < abs(y), x, select(size > abs(y), y, builtin(ClOp::fmin, {x, y})));
    case ClOp::ilogb: {
      const Expr finite = select(hasZeroBits(x), INT32_MIN, decompose(x).exponent - 1);
      return select(isFinite(x), finite, INT32_MAX).to(inst_.type);
    }
    case ClOp::logb: {
      const Expr finite =
          select(hasZeroBits(x), -kInfinity, (decompose(x).exponent - 1).to(x.type()));
      return select(isFinite(x), finite, size);
    }
    default: return angular();
    }
  }

  Expr angular() const {
    const Expr x = x_;
    constexpr double kPerPi = std::numbers::inv_pi;
    switch (op_) {
    case ClOp::atan: return builtin(ClOp::atan2, {x, 1});
    case ClOp::atanpi: return builtin(ClOp::atan, {x}) * kPerPi;
    case ClOp::asinpi: return builtin(ClOp::asin, {x}) * kPerPi;
    case ClOp::acospi: return builtin(ClOp::acos, {x}) * kPerPi;
    case ClOp::atan2pi: return builtin(ClOp::atan2, {x, y_}) * kPerPi;
    case ClOp::sin:
    case ClOp::cos:
    case ClOp::tan: return fromSinCos("sincos", real::sinCos, ClOp::sin, ClOp::cos);
    case ClOp::sinpi:
    case ClOp::cospi:
    case ClOp::tanpi: return fromSinCos("sincospi", real::sinCosPi, ClOp::sinpi, ClOp::cospi);
    default: return geometric();
    }
  }

  Expr fromSinCos(std::string_view name, Unary body, ClOp sine, ClOp cosine) const {
    const Id pairType = vectorType(pass_.m, scalarOf(pass_.m, inst_.type), 2);
    return f_.fromLanes(inst_.type, [&](uint32_t lane) {
      const Expr both = pass_.callOnceInBlock(name, pairType, x_, lane,
                                              [&](ListRef<Expr> p) { return body(p[0]); });
      return op_ == sine     ? both.lane(0)
             : op_ == cosine ? both.lane(1)
                             : real::tangent(both.lane(0), both.lane(1));
    });
  }

  static Expr squaredLength(Expr v) {
    if (v.lanes() == 1) return v * v;
    return v.formula().apply(Op::Dot, scalarOf(v.module(), v.type()), {v, v});
  }

  // A power of two that brings the sum of the squares into range, or its inverse.
  static Expr rangeFactor(Expr square, int direction) {
    const int shift = exponentBias(square.format()) * 3 / 4;
    const double up = std::ldexp(1.0, shift * direction);
    return select(isInf(square), 1 / up,
                  select(square < std::ldexp(1.0, -shift), square.like(up), 1));
  }

  Expr length(Expr v) const {
    const Expr square = squaredLength(v), scaled = squaredLength(v * rangeFactor(square, 1));
    const bool isShaders = pass_.target.isShader && pass_.canCompute(v.type());
    return (isShaders ? real::checkedRoot(scaled) : real::sqrt(scaled)) * rangeFactor(square, -1);
  }

  static Expr normalize(Expr v) {
    const Expr infinite = isInf(v);
    Formula& f = v.formula();
    const Expr anyInfinite =
        v.lanes() == 1 ? infinite : f.apply(Op::Any, boolType(f.b.m), {infinite});
    const Expr scaled = select(anyInfinite, select(infinite, withSignOf(v.like(1), v), v * 0),
                               v * rangeFactor(squaredLength(v), 1));
    const Expr square = squaredLength(scaled);
    return select(square == 0, v, scaled * builtin(ClOp::rsqrt, {square}));
  }

  Expr geometric() const {
    switch (op_) {
    case ClOp::distance: return f_.apply(ClOp::length, inst_.type, {x_ - y_});
    case ClOp::length:
      if (x_.lanes() == 1) return abs(x_);
      return pass_.callHelper("length", inst_.type, {x_},
                              [&](ListRef<Expr> p) { return length(p[0]); });
    case ClOp::normalize:
      return pass_.callHelper("normalize", inst_.type, {x_},
                              [](ListRef<Expr> p) { return normalize(p[0]); });
    case ClOp::fast_normalize:
      return select(squaredLength(x_) == 0, x_, glsl(GlslOp::Normalize, {x_}));
    case ClOp::cross: return cross();
    default: fail(pass_.loc, "OpenCL.std has no instruction {}", static_cast<uint32_t>(op_));
    }
  }

  Expr cross() const {
    if (x_.lanes() == 3) return glsl(GlslOp::Cross, {x_, y_});
    const Id three = vectorType(pass_.m, scalarOf(pass_.m, inst_.type), 3);
    const auto head = [&](Id v) {
      return pass_.emit(Op::VectorShuffle, three, {v, v, 0U, 1U, 2U});
    };
    const Id product = pass_.extInst(GlslOp::Cross, three, {head(x_.id()), head(y_.id())});
    return f_.apply(Op::CompositeConstruct, inst_.type, {f_(product), x_.lane(0).like(0)});
  }

  InstLowering& pass_;
  Formula& f_;
  ClOp op_;
  Id id_;
  const Inst& inst_;
  Operands arguments_;
  Expr x_, y_;
};

// Whether an OpenCL driver can take the instruction as it is. Not all have a library for f16.
bool staysInKernel(const InstLowering& pass, ClOp op, const Inst& inst) {
  const Module& m = pass.m;

  const auto isNative = [&](Id type) {
    if (!type) return true;
    const bool isHalf = isFloat(m, type) && bitWidth(m, type) == 16;
    return pass.canCompute(type) && !(isHalf && (pass.avoidsHalfLibrary || isBFloat16(m, type))) &&
           (staysWhole(m, pass.target, type) || !needsWholeVectors(op));
  };
  bool stays = isNative(inst.type);
  m.forEachId(inst, [&](Id operand) { stays = stays && isNative(m.typeOf(operand)); });
  return stays || op == ClOp::printf;
}

}  // namespace

bool isForeignBuiltin(const InstLowering& pass, const Inst& inst) {
  const std::optional<ClOp> op = openClOpOf(pass.m, inst);
  return op && (pass.target.isShader || !staysInKernel(pass, *op, inst));
}

Id becomeGlsl(Module& m, Id inst, GlslOp glslOp) {
  m[inst].set(kExtInstSet, importOf(m, ExtSet::GlslStd450));
  m[inst].set(view::ExtInst::kNumber, glslOp);
  return inst;
}

Id lowerBuiltin(InstLowering& pass, Id id) {
  const Inst& inst = pass.m[id];
  const ClOp op = view::ExtInst{inst}.clOp();
  if (const std::optional<GlslOp> glslOp = exactEquivalent(op); glslOp && pass.target.isShader &&
                                                                pass.canCompute(inst.type) &&
                                                                !needsMending(pass, op, inst)) {
    return becomeGlsl(pass.m, id, *glslOp);
  }
  if (op == ClOp::printf) fail(pass.loc, "{} cannot print a value of this type", pass.target.name);
  if (const std::optional<Id> result = lowerIntegerBuiltin(pass, op, inst)) return *result;
  if (const std::optional<Id> result = lowerAccessBuiltin(pass, op, inst)) return *result;
  return FloatBuiltin(pass, op, id).lower();
}

}  // namespace spirula::legalize
