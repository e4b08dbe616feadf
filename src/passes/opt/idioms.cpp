#include "passes/opt/idioms.h"

#include <bit>
#include <optional>
#include <utility>

#include "analysis/integer_facts.h"
#include "ir/fast_math.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::opt {
namespace {

// What choosing a comparison's left operand where it holds gives, and what choosing its right does.
struct Extremes {
  GlslOp ofLeft, ofRight;
};

std::optional<Extremes> extremesOf(Op comparison) {
  using enum GlslOp;
  switch (comparison) {
  case Op::ULessThan:
  case Op::ULessThanEqual: return Extremes{UMin, UMax};
  case Op::UGreaterThan:
  case Op::UGreaterThanEqual: return Extremes{UMax, UMin};
  case Op::SLessThan:
  case Op::SLessThanEqual: return Extremes{SMin, SMax};
  case Op::SGreaterThan:
  case Op::SGreaterThanEqual: return Extremes{SMax, SMin};
  case Op::FOrdLessThan:
  case Op::FOrdLessThanEqual: return Extremes{FMin, FMax};
  case Op::FOrdGreaterThan:
  case Op::FOrdGreaterThanEqual: return Extremes{FMax, FMin};
  default: return std::nullopt;
  }
}

bool isRightShift(Op op) { return op == Op::ShiftRightLogical || op == Op::ShiftRightArithmetic; }

// A quick test, which most instructions fail.
bool mayEndIdiom(const Module& m, Id id) {
  const Op op = m.opOf(id);
  if (op == Op::ExtInst) {
    const GlslOp call = view::ExtInst{m[id]}.glslOp();
    return call >= GlslOp::UMin && call <= GlslOp::SMax;
  }
  if (op < Op::Select || op > Op::BitwiseAnd) return false;
  if (isRightShift(op)) return m.opOf(view::Binary{m[id]}.left) == Op::ShiftLeftLogical;
  return op == Op::Select || op == Op::BitwiseAnd || op == Op::BitwiseOr;
}

class IdiomFinder {
 public:
  IdiomFinder(Module& m, bool isFastMath) : m_(m), isFastMath_(isFastMath) {}

  // Changes the instruction in place, and says whether it did.
  bool rewrite(Id id) {
    const Inst& inst = m_[id];
    const bool wasMasked = (inst.op == Op::BitwiseAnd && maskToSelect(id)) ||
                           (inst.op == Op::BitwiseOr && joinSelects(id));
    if (bitWidth(m_, inst.type) != 32) return wasMasked;
    switch (inst.op) {
    case Op::Select:
      if (!toExtreme(id)) return toMagnitude(id) || wasMasked;
      toClamp(id);
      return true;
    case Op::ExtInst: return toClamp(id);
    case Op::BitwiseAnd: return maskToField(id);
    case Op::BitwiseOr: return toInsertion(id);
    default: return shiftsToField(id);
    }
  }

 private:
  // A condition as an integer: all ones where it has the value `when`, and else zero.
  struct Mask {
    Id condition;
    bool when;
  };

  bool isAllOnes(Id value) const {
    return splatBits(m_, value) == lowBits(bitWidth(m_, m_.typeOf(value)));
  }

  std::optional<Mask> maskOf(Id value) const {
    const Inst* inst = &m_[value];
    const bool isInverse =
        inst->op == Op::Not || (inst->op == Op::BitwiseXor && isAllOnes(view::Binary{*inst}.right));
    if (isInverse) inst = &m_[view::Unary{*inst}.value];
    if (inst->op != Op::Select) return std::nullopt;
    const auto [select, condition, ifTrue, ifFalse] = view::Select{*inst};
    if (splatBits(m_, ifFalse) == 0 && isAllOnes(ifTrue)) return Mask{condition, !isInverse};
    if (splatBits(m_, ifTrue) == 0 && isAllOnes(ifFalse)) return Mask{condition, isInverse};
    return std::nullopt;
  }

  // Comparisons of vectors give masks in OpenCL C, with which `?:` then computes.
  bool maskToSelect(Id id) {
    const auto [both, left, right] = view::Binary{m_[id]};
    for (const auto& [masking, value] : {std::pair(left, right), {right, left}}) {
      const std::optional<Mask> mask = maskOf(masking);
      if (!mask) continue;
      const Id zero = bitsConstant(m_, both->type, 0);
      m_.define(id, Op::Select, both->type,
                {mask->condition, mask->when ? value : zero, mask->when ? zero : value});
      return true;
    }
    return false;
  }

  // (c ? a : 0) | (c ? 0 : b)
  bool joinSelects(Id id) {
    const auto [either, left, right] = view::Binary{m_[id]};
    if (m_.opOf(left) != Op::Select || m_.opOf(right) != Op::Select) return false;
    const bool isLeftIfTrue = splatBits(m_, view::Select{m_[left]}.ifFalse) == 0;
    const view::Select one{m_[isLeftIfTrue ? left : right]}, other{m_[isLeftIfTrue ? right : left]};
    if (one.condition != other.condition || splatBits(m_, one.ifFalse) != 0 ||
        splatBits(m_, other.ifTrue) != 0) {
      return false;
    }
    m_.define(id, Op::Select, either->type, {one.condition, one.ifTrue, other.ifFalse});
    return true;
  }

  // An operation whose right operand is a constant.
  struct WithConstant {
    Id value;
    uint32_t constant;
  };

  std::optional<WithConstant> match(Id id, Op op) const {
    if (m_.opOf(id) != op) return std::nullopt;
    const view::Binary operation{m_[id]};
    const std::optional<uint64_t> bits = splatBits(m_, operation.right);
    if (!bits || *bits > UINT32_MAX) return std::nullopt;
    return WithConstant{operation.left, static_cast<uint32_t>(*bits)};
  }

  bool defineField(Id id, Op op, Id value, uint32_t offset, uint32_t count) {
    // Drivers know whole bytes by their shifts and masks, and one of those is enough at either end.
    if (offset == 0 || offset + uint64_t{count} >= 32 || (offset % 8 == 0 && count % 8 == 0)) {
      return false;
    }
    const Id first = u32Constant(m_, offset);
    m_.define(id, op, m_.typeOf(id), {value, first, u32Constant(m_, count)});
    return true;
  }

  // (x >> offset) & ones
  bool maskToField(Id id) {
    const Id left = view::Binary{m_[id]}.left;
    const auto shift = isRightShift(m_.opOf(left)) ? match(left, m_.opOf(left)) : std::nullopt;
    const auto mask = shift ? match(id, Op::BitwiseAnd) : std::nullopt;
    return shift && mask && std::has_single_bit(mask->constant + 1) && mask->constant != 0 &&
           defineField(id, Op::BitFieldUExtract, shift->value, shift->constant,
                       std::countr_one(mask->constant));
  }

  // (x << up) >> down
  bool shiftsToField(Id id) {
    const Op op = m_.opOf(id);
    const auto up = match(view::Binary{m_[id]}.left, Op::ShiftLeftLogical);
    const auto down = up ? match(id, op) : std::nullopt;
    return up && down && up->constant < down->constant && down->constant < 32 &&
           defineField(id,
                       op == Op::ShiftRightLogical ? Op::BitFieldUExtract : Op::BitFieldSExtract,
                       up->value, down->constant - up->constant, 32 - down->constant);
  }

  // The value whose low bits are shifted to those of `mask`, with zeros around them; or none.
  Id placedIn(Id field, uint32_t mask) const {
    const auto offset = static_cast<uint32_t>(std::countr_zero(mask));
    if (const auto cut = match(field, Op::BitwiseAnd); cut && cut->constant == mask) {
      const auto shift = match(cut->value, Op::ShiftLeftLogical);
      return shift && shift->constant == offset ? shift->value : Id{};
    }
    const auto shift = match(field, Op::ShiftLeftLogical);
    if (!shift || shift->constant != offset) return {};
    const auto cut = match(shift->value, Op::BitwiseAnd);
    return cut && cut->constant == mask >> offset ? cut->value : Id{};
  }

  // (x & ~mask) | (y << offset & mask)
  bool toInsertion(Id id) {
    const auto [either, left, right] = view::Binary{m_[id]};
    for (const auto& [kept, field] : {std::pair(left, right), {right, left}}) {
      const auto base = match(kept, Op::BitwiseAnd);
      if (!base || base->constant == UINT32_MAX) continue;
      const uint32_t mask = ~base->constant, offset = std::countr_zero(mask);
      const Id value = std::has_single_bit((mask >> offset) + 1) ? placedIn(field, mask) : Id{};
      if (!value) continue;
      const Id first = u32Constant(m_, offset), count = u32Constant(m_, std::popcount(mask));
      m_.define(id, Op::BitFieldInsert, either->type, {base->value, value, first, count});
      return true;
    }
    return false;
  }

  void define(Id id, GlslOp op, std::vector<Operand> operands) {
    operands.insert(operands.begin(), {importOf(m_, ExtSet::GlslStd450), op});
    m_.define(id, Op::ExtInst, m_.typeOf(id), operands);
  }

  // Whether the term of a choice between two floats holds only for a NaN or for a tie.
  bool isForNanOrTie(Id term, const view::Select& choice) const {
    if (m_.opOf(term) != Op::LogicalAnd) return m_.opOf(term) == Op::IsNan;
    const Inst& first = m_[view::Binary{m_[term]}.left];
    return first.op == Op::FOrdEqual && view::Binary{first}.left == choice.ifTrue &&
           view::Binary{first}.right == choice.ifFalse;
  }

  // A front end spells out IEEE's minimum and maximum before --fast-math is applied.
  Id decidingPart(const view::Select& choice) const {
    Id condition = choice.condition;
    for (int term = 0; term < 2 && isFastMath_ && m_.opOf(condition) == Op::LogicalOr; ++term) {
      const view::Binary either{m_[condition]};
      if (isForNanOrTie(either.right, choice)) condition = either.left;
    }
    return condition;
  }

  bool toExtreme(Id id) {
    const auto [select, whole, ifTrue, ifFalse] = view::Select{m_[id]};
    const Id condition = isFloat(m_, select->type) ? decidingPart({m_[id]}) : whole;
    const std::optional<Extremes> extremes = extremesOf(m_.opOf(condition));
    if (!extremes) return false;
    const auto [comparison, left, right] = view::Binary{m_[condition]};
    const bool takesLeft = ifTrue == left && ifFalse == right;
    if (!takesLeft && !(ifTrue == right && ifFalse == left)) return false;
    const bool isLoose =
        isFastMath_ ||
        fastMathOf(m_, condition).allows(FPFastMathMode::NotNaN | FPFastMathMode::NSZ);
    if (isFloat(m_, select->type) && !isLoose) return false;
    define(id, takesLeft ? extremes->ofLeft : extremes->ofRight, {left, right});
    return true;
  }

  bool isNegationOf(Id negation, Id value) const {
    const Inst& inst = m_[negation];
    if (inst.op == Op::SNegate) return view::Unary{inst}.value == value;
    return inst.op == Op::ISub && view::Binary{inst}.right == value &&
           splatBits(m_, view::Binary{inst}.left) == 0;
  }

  bool toMagnitude(Id id) {
    const auto [select, condition, ifTrue, ifFalse] = view::Select{m_[id]};
    if (!isSignedComparison(m_.opOf(condition))) return false;
    const auto [comparison, value, bound] = view::Binary{m_[condition]};
    const bool holdsIfNegative =
        comparison->op == Op::SLessThan || comparison->op == Op::SLessThanEqual;
    if (splatBits(m_, bound) != 0 || (holdsIfNegative ? ifFalse : ifTrue) != value ||
        !isNegationOf(holdsIfNegative ? ifTrue : ifFalse, value)) {
      return false;
    }
    define(id, GlslOp::SAbs, {value});
    return true;
  }

  // A clamp is undefined unless its bounds are in order, so they must be constants.
  bool toClamp(Id id) {
    using enum IntegerOp;
    if (!isInt(m_, m_.typeOf(id))) return false;
    const IntegerOperation outer = decodeIntegerOperation(m_, m_[id]);
    if (outer.op < MinUnsigned) return false;
    const IntegerOperation inner = decodeIntegerOperation(m_, m_[outer.left]);
    const bool isOuterMin = outer.op == MinUnsigned || outer.op == MinSigned;
    const IntegerOperation &least = isOuterMin ? inner : outer, &most = isOuterMin ? outer : inner;
    const bool isSigned = least.op == MaxSigned && most.op == MinSigned;
    if (!isSigned && !(least.op == MaxUnsigned && most.op == MinUnsigned)) return false;
    const std::optional<uint64_t> low = splatBits(m_, least.right),
                                  high = splatBits(m_, most.right);
    if (!low || !high) return false;
    if (isSigned ? signExtend(*low, 32) > signExtend(*high, 32) : *low > *high) return false;
    define(id, isSigned ? GlslOp::SClamp : GlslOp::UClamp, {inner.left, least.right, most.right});
    return true;
  }

  Module& m_;
  bool isFastMath_;
};

}  // namespace

void idioms(Tuning& tuning, Function& function, ControlFlow&) {
  tuning.patchOperands(function);
  Module& m = tuning.m;
  IdiomFinder finder(m, tuning.context.options.fastMath);
  for (const Block& block : function.blocks) {
    for (const Id id : block.insts) {
      if (mayEndIdiom(m, id)) tuning.leavesDeadCode |= finder.rewrite(id);
    }
  }
}

}  // namespace spirula::opt
