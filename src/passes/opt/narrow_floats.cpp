// Rounding a sum, product or quotient of f32 values to f64 and then to f32 is the same as rounding
// it once, since f64 has more than twice the digits.
#include "passes/opt/narrow_floats.h"

#include <cfloat>
#include <cmath>
#include <optional>

#include "analysis/effects.h"
#include "ir/views.h"

namespace spirula::opt {
namespace {

// What to do with a constant that lies between two f32 values.
enum class Inexact : uint8_t { Refuse, RoundDown, RoundUp };

// For `x comparison constant`, or else for `constant comparison x`.
Inexact roundingFor(Op comparison, bool isOnRight) {
  switch (comparison) {
  case Op::FOrdGreaterThan:
  case Op::FUnordGreaterThan:
  case Op::FOrdLessThanEqual:
  case Op::FUnordLessThanEqual: return isOnRight ? Inexact::RoundDown : Inexact::RoundUp;
  case Op::FOrdLessThan:
  case Op::FUnordLessThan:
  case Op::FOrdGreaterThanEqual:
  case Op::FUnordGreaterThanEqual: return isOnRight ? Inexact::RoundUp : Inexact::RoundDown;
  default: return Inexact::Refuse;
  }
}

// None for what is not normal in f32, which a device may flush, or zero.
std::optional<float> narrowed(double value, Inexact inexact) {
  if (value == 0) return static_cast<float>(value);
  if (!(std::abs(value) >= FLT_MIN && std::abs(value) <= FLT_MAX)) return std::nullopt;
  const auto nearest = static_cast<float>(value);
  if (nearest == value) return nearest;
  switch (inexact) {
  case Inexact::RoundDown: return nearest < value ? nearest : std::nextafter(nearest, -FLT_MAX);
  case Inexact::RoundUp: return nearest > value ? nearest : std::nextafter(nearest, FLT_MAX);
  default: return std::nullopt;
  }
}

class Narrower {
 public:
  Narrower(Module& m, bool isFastMath) : m_(m), isFastMath_(isFastMath) {}

  // These change the instruction in place, and say whether they did.

  bool narrowComparison(Id id) {
    Inst& inst = m_[id];
    const std::optional<Narrow> operands = narrowOperands(inst);
    if (!operands) return false;
    inst.set(view::Binary::kLeft, operands->left);
    inst.set(view::Binary::kRight, operands->right);
    return true;
  }

  bool narrowArithmetic(Id conversion) {
    Inst& inst = m_[conversion];
    const Inst& wide = m_[view::Unary{inst}.value];
    // Vulkan's f32 division may be off by 2.5 ULP.
    const bool isSame = wide.op == Op::FAdd || wide.op == Op::FSub || wide.op == Op::FMul ||
                        (wide.op == Op::FDiv && isFastMath_);
    if (!isSame || bitWidth(m_, inst.type) != 32) return false;
    if (hasBindingDecoration(m_, inst) || hasBindingDecoration(m_, wide)) return false;
    const std::optional<Narrow> operands = narrowOperands(wide);
    if (!operands) return false;
    m_.define(conversion, wide.op, inst.type, {operands->left, operands->right});
    // The wide operation's own flags would let a driver fuse across a rounding of the source.
    inst.annotations = isFastMath_ ? wide.annotations : Id{};
    return true;
  }

 private:
  struct Narrow {
    Id left, right;
  };

  // The f32 value that this one widens, or none.
  Id sourceOf(Id value) const {
    if (m_.opOf(value) != Op::FConvert) return {};
    const Id source = view::Unary{m_[value]}.value;
    return bitWidth(m_, m_.typeOf(source)) == 32 ? source : Id{};
  }

  Id constantLike(Id other, Id value, Inexact inexact) {
    const std::optional<double> wide = constantFloat(m_, value);
    const std::optional<float> narrow = wide ? narrowed(*wide, inexact) : std::nullopt;
    return narrow ? floatConstant(m_, m_.typeOf(other), *narrow) : Id{};
  }

  std::optional<Narrow> narrowOperands(const Inst& inst) {
    const view::Binary wide{inst};
    if (bitWidth(m_, m_.typeOf(wide.left)) != 64) return std::nullopt;
    Id left = sourceOf(wide.left), right = sourceOf(wide.right);
    if (left && !right) {
      right = constantLike(left, wide.right, roundingFor(inst.op, true));
    } else if (right && !left) {
      left = constantLike(right, wide.left, roundingFor(inst.op, false));
    }
    return left && right ? std::optional(Narrow{left, right}) : std::nullopt;
  }

  Module& m_;
  bool isFastMath_;
};

}  // namespace

void narrowFloats(Tuning& tuning, Function& function, ControlFlow&) {
  if (!tuning.hasDoubles) return;
  Narrower narrower(tuning.m, tuning.context.options.fastMath);
  for (const Block& block : function.blocks) {
    for (const Id id : block.insts) {
      const Op op = tuning.m.opOf(id);
      if (op == Op::FConvert) {
        tuning.leavesDeadCode |= narrower.narrowArithmetic(id);
      } else if (op >= Op::FOrdEqual && op <= Op::FUnordGreaterThanEqual) {
        tuning.leavesDeadCode |= narrower.narrowComparison(id);
      }
    }
  }
}

}  // namespace spirula::opt
