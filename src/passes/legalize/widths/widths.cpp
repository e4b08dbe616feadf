// An integer that the target lacks lives in the low bits of a wider one, or in several limbs. The
// spare bits may hold anything, and are set only where an operation reads them. A narrow float
// lives as its bits in an integer; it is computed with as f32, and rounded back after each step.
// An f64 lives as an i64 would. A vector has a vector for each limb.
#include <algorithm>
#include <optional>
#include <vector>

#include "emit/floats.h"
#include "emit/limbs.h"
#include "passes/legalize/common/bit_string.h"
#include "passes/legalize/common/conversions.h"
#include "passes/legalize/common/value_splitter.h"
#include "passes/legalize/math/builtins.h"
#include "passes/legalize/wide_indices.h"
#include "passes/legalize/widths/division.h"
#include "passes/legalize/widths/doubles.h"
#include "passes/legalize/widths/selects.h"
#include "passes/legalize/widths/widths.h"

namespace spirula::legalize {
namespace {

using limbs::Limbs;

constexpr uint32_t kMaxWidth = 16384;
// Straight-line multiplication grows with the square of the limbs.
constexpr size_t kMaxMultipliedLimbs = 16;

// For an instruction that only moves values, the position from which its operands are indices.
std::optional<size_t> firstIndexOf(Op op) {
  switch (op) {
  case Op::VectorExtractDynamic:
  case Op::SubgroupShuffleINTEL:
  case Op::SubgroupShuffleXorINTEL:
  case Op::SubgroupReadInvocationKHR: return 1;
  case Op::VectorInsertDynamic:
  case Op::GroupBroadcast:
  case Op::GroupNonUniformBroadcast:
  case Op::GroupNonUniformBroadcastFirst:
  case Op::GroupNonUniformShuffle:
  case Op::GroupNonUniformShuffleXor:
  case Op::GroupNonUniformShuffleUp:
  case Op::GroupNonUniformShuffleDown:
  case Op::GroupNonUniformQuadBroadcast:
  case Op::GroupNonUniformQuadSwap:
  case Op::GroupNonUniformRotateKHR:
  case Op::SubgroupShuffleDownINTEL:
  case Op::SubgroupShuffleUpINTEL: return 2;
  case Op::Select:
  case Op::CompositeConstruct:
  case Op::CompositeExtract:
  case Op::CompositeInsert:
  case Op::VectorShuffle:
  case Op::FreezeKHR:
  case Op::ExpectKHR:
  case Op::ArithmeticFenceEXT:
  case Op::Not:
  case Op::BitwiseAnd:
  case Op::BitwiseOr:
  case Op::BitwiseXor: return SIZE_MAX;
  default: return std::nullopt;
  }
}

Id operandOf(const Inst& inst) { return view::Unary{inst}.value; }

struct AllEqual {
  view::Of<Op::GroupNonUniformAllEqual> inst;
  Id scope = inst.id(0), value = inst.id(1);
};

class WidthSplitter final : public ValueSplitter {
 public:
  using ValueSplitter::ValueSplitter;

 private:
  bool wants(Id inst) override {
    if (target.isShader && m.opOf(inst) == Op::ExtInst && openClOpOf(m, m[inst])) return true;
    return ValueSplitter::wants(inst) && !heldOnly_.contains(inst);
  }

  Parts splitType(Id type) override {
    if (canCompute(type)) return {};
    const uint32_t width = bitWidth(m, type);
    const bool isHalf = isFloat(m, type);
    if (isHalf && width == 16 && canCompute(intType(m, width)))
      return {withScalar(m, type, intType(m, width))};
    // A kernel's argument keeps its size; a shader needs no further capability.
    const bool takesSmallest = !target.isShader;
    for (const uint32_t size : {8U, 16U, 32U}) {
      if (width > size || (size < 32 && (!takesSmallest || !canCompute(intType(m, size)))))
        continue;
      return {withScalar(m, type, intType(m, size))};
    }
    const uint32_t limb = target.allows(Capability::Int64) ? 64 : 32;
    return Parts(ceilDiv(std::min(width, kMaxWidth), limb), withScalar(m, type, intType(m, limb)));
  }

  void checkType(Id type) override {
    if (bitWidth(m, type) > kMaxWidth) {
      fail(loc, "{} is too wide: integers may have up to {} bits", describeType(m, type),
           kMaxWidth);
    }
  }

  Parts splitConstant(Id constant) override {
    const Inst& inst = m[constant];
    Parts parts = partTypes(inst.type);
    if (isVector(m, inst.type)) {
      std::vector<Parts> lanes;
      for (const Operand lane : inst.operands()) lanes.push_back(partsOf(lane.id()));
      for (size_t limb = 0; limb < parts.size(); ++limb) {
        Parts scalars;
        for (const Parts& lane : lanes) scalars.push_back(lane[limb]);
        parts[limb] = compositeConstant(m, parts[limb], scalars);
      }
      return parts;
    }
    if (inst.op == Op::SpecConstant) return {widenSpecConstant(constant, parts)};
    const size_t stride = ceilDiv(bitWidth(m, parts[0]), 32);
    const Operands words = inst.operands();
    const auto word = [&](size_t index) { return index < words.size() ? words[index].word : 0; };
    for (size_t limb = 0; limb < parts.size(); ++limb) {
      parts[limb] = wideConstant(m, parts[limb], {word(limb * stride), word(limb * stride + 1)});
    }
    return parts;
  }

  Id widenSpecConstant(Id constant, const Parts& types) {
    if (types.size() > 1) {
      fail(loc, "{} has no specialization constants of type {}; use two narrower ones", target.name,
           describeType(m, m.typeOf(constant)));
    }
    const Id wide = m.clone(constant);
    m[wide].type = types[0];
    std::ranges::replace(m.globals, constant, wide);
    return wide;
  }

  // Limbs.

  Limbs rawLimbs(Id value) {
    Limbs words;
    for (const Id part : partsOf(value)) words.push_back(f(part));
    return words;
  }

  // The limbs, with the spare bits as an extension leaves them.
  Limbs extended(Id value, Sign sign) {
    Limbs words = rawLimbs(value);
    Expr& top = words.back();
    const auto spare =
        static_cast<uint32_t>(top.width() * words.size() - bitWidth(m, m.typeOf(value)));
    if (spare == 0) return words;
    const uint32_t used = top.width() - spare;
    if (const std::optional<uint64_t> bits = splatBits(m, top.id())) {
      top = sign == Sign::Signed ? top.like(signExtend(*bits, used))
                                 : top.like(*bits & lowBits(used));
    } else if (sign == Sign::Signed) {
      top = ((top << spare).asSigned() >> spare).asUnsigned();
    } else if (!zeroExtended_.contains(resolve(value))) {
      top = top & lowBits(used);
    }
    return words;
  }

  Id setLimbs(Id inst, const Limbs& words, bool isZeroExtended = false) {
    Parts parts;
    for (const Expr& word : words) parts.push_back(word.id());
    if (isZeroExtended) zeroExtended_.insert(inst);
    return setParts(inst, parts);
  }

  bool isEmulatedDouble(Id type) const {
    return isFloat(m, type) && bitWidth(m, type) == 64 && !canCompute(type);
  }

  size_t limbCount(Id type) { return partTypes(type).size(); }

  // Operations.

  Id lowerOperation(Id id) override {
    const Inst& inst = m[id];
    if (openClOpOf(m, inst)) {
      const Id result = lowerBuiltin(*this, id);
      return result == id ? narrowOperands(id, Sign::Unsigned) : result;
    }
    if (touchesMatrix(inst) && inst.op != Op::CooperativeMatrixLoadKHR) return lowerHolder(id);
    if (const std::optional<size_t> firstIndex = firstIndexOf(inst.op)) {
      return lowerLimbWise(id, *firstIndex);
    }
    switch (inst.op) {
    case Op::Load:
    case Op::Store: return lowerHolder(id);
    case Op::CooperativeMatrixLoadKHR:
    case Op::CooperativeMatrixStoreKHR: return narrowOperands(id, Sign::Unsigned);
    case Op::Switch: return lowerSwitch(id);
    case Op::Bitcast: return lowerBitcast(id);
    case Op::UConvert: return lowerResize(id, Sign::Unsigned);
    case Op::SConvert: return lowerResize(id, Sign::Signed);
    case Op::FConvert: return lowerFloatResize(inst);
    case Op::ConvertUToF: return lowerIntToFloat(inst, Sign::Unsigned);
    case Op::ConvertSToF: return lowerIntToFloat(inst, Sign::Signed);
    case Op::ConvertFToU: return lowerFloatToInt(id, Sign::Unsigned);
    case Op::ConvertFToS: return lowerFloatToInt(id, Sign::Signed);
    case Op::ConvertPtrToU:
      if (!canCompute(sizeType(m))) refuse(inst);
      return intCast(emit(inst.op, sizeType(m), {operandOf(inst)}), inst.type);
    case Op::FNegate: {
      const Expr bits = f(operandOf(inst)).bits();
      return (bits ^ bits.topBit()).reinterpret(inst.type).id();
    }
    case Op::GroupNonUniformAllEqual: return lowerAllEqual(inst);
    case Op::ConvertUToPtr:
    case Op::CopyMemorySized:
    case Op::GroupAsyncCopy:
    case Op::ExtInst: return narrowOperands(id, Sign::Unsigned);
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain:
    case Op::InBoundsPtrAccessChain: return narrowOperands(id, Sign::Signed);
    default: return lowerArithmetic(id);
    }
  }

  Id lowerArithmetic(Id id) {
    const Inst& inst = m[id];
    const Category category = spec::of(inst.op).category;
    const bool isPure = category == Category::Arithmetic || category == Category::Relational;
    if (isPure && isFloat(m, operandType(inst))) {
      if (!isEmulatedDouble(operandType(inst))) return computeInSingle(inst);
      if (const Id result = lowerDoubleOperation(*this, inst)) return result;
      refuse(inst);
    }
    const auto onLimbs = [&](Limbs (*operation)(const Limbs&, const Limbs&)) {
      const view::Binary operands{inst};
      const Limbs left = rawLimbs(operands.left);
      return setLimbs(id, operation(left, rawLimbs(operands.right)));
    };
    switch (inst.op) {
    case Op::IAdd: return onLimbs(limbs::add);
    case Op::ISub: return onLimbs(limbs::subtract);
    case Op::IMul:
      return isLongProduct(inst) ? multiplyWide(*this, inst) : onLimbs(limbs::multiply);
    case Op::SNegate: return binary(Op::ISub, intConstant(m, inst.type, 0), operandOf(inst));
    case Op::UDiv:
    case Op::UMod: return lowerDivision(id, Sign::Unsigned);
    case Op::SDiv:
    case Op::SRem:
    case Op::SMod: return lowerDivision(id, Sign::Signed);
    case Op::ShiftLeftLogical:
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic: return lowerShift(id);
    default: return lowerComparison(inst);
    }
  }

  Id lowerLimbWise(Id id, size_t firstIndex) {
    const Inst& inst = m[id];
    std::vector<Parts> operands;
    m.forEachIdOperand(m[id], [&](const Operand& operand) {
      const bool isIndex = static_cast<size_t>(&operand - inst.data) >= firstIndex;
      operands.push_back(isIndex ? Parts{extended(operand.id(), Sign::Unsigned)[0].id()}
                                 : partsOf(operand.id()));
    });
    Parts parts = partTypes(inst.type);
    for (size_t limb = 0; limb < parts.size(); ++limb) {
      const Id piece = m.clone(id);
      m[piece].type = parts[limb];
      m[piece].annotations = {};
      size_t next = 0;
      m.forEachIdOperand(m[piece], [&](Operand& operand) {
        const Parts& choices = operands[next++];
        operand = choices[choices.size() == 1 ? 0 : limb];
      });
      parts[limb] = append(piece);
    }
    return setParts(id, parts);
  }

  // For operands whose width does not matter, such as indices and sizes.
  Id narrowOperands(Id id, Sign sign) {
    Inst& inst = m[id];
    if (!isLegal(inst.type)) refuse(inst);
    m.forEachIdOperand(inst, [&](Operand& operand) {
      const Id type = m.typeOf(operand.id());
      if (isLegal(type)) return;
      if (!isInt(m, type)) refuse(inst);
      operand = extended(operand.id(), sign)[0].id();
    });
    return id;
  }

  bool isLongProduct(const Inst& inst) {
    if (limbCount(inst.type) <= kMaxMultipliedLimbs) return false;
    const Limbs left = rawLimbs(view::Binary{inst}.left);
    return !std::all_of(left.begin() + 1, left.end(), [&](Expr limb) { return f.isZero(limb); });
  }

  Id lowerDivision(Id id, Sign sign) {
    const Inst& inst = m[id];
    if (limbCount(inst.type) > 1) return divideWide(*this, inst);
    const view::Binary operands{inst};
    const Expr left = extended(operands.left, sign)[0], right = extended(operands.right, sign)[0];
    return setLimbs(id, {f.apply(inst.op, left.type(), {left, right})}, sign == Sign::Unsigned);
  }

  Id lowerShift(Id id) {
    const Inst& inst = m[id];
    const view::Binary operands{inst};
    const Expr amount = extended(operands.right, Sign::Unsigned)[0].to(partTypes(inst.type)[0]);
    if (inst.op == Op::ShiftLeftLogical) {
      return setLimbs(id, limbs::shiftLeft(rawLimbs(operands.left), amount));
    }
    const Sign sign = inst.op == Op::ShiftRightLogical ? Sign::Unsigned : Sign::Signed;
    return setLimbs(id, limbs::shiftRight(extended(operands.left, sign), amount, sign),
                    sign == Sign::Unsigned);
  }

  Id lowerComparison(const Inst& inst) {
    const Op op = inst.op;
    if (op < Op::IEqual || op > Op::SLessThanEqual) refuse(inst);
    const bool isSigned = op == Op::SLessThan || op == Op::SLessThanEqual ||
                          op == Op::SGreaterThan || op == Op::SGreaterThanEqual;
    const Sign sign = isSigned ? Sign::Signed : Sign::Unsigned;
    const view::Binary operands{inst};
    const Limbs x = extended(operands.left, sign), y = extended(operands.right, sign);
    if (x.size() == 1) return f.apply(op, inst.type, {x[0], y[0]}).id();
    switch (op) {
    case Op::IEqual: return limbs::equal(x, y).id();
    case Op::INotEqual: return (!limbs::equal(x, y)).id();
    case Op::ULessThan:
    case Op::SLessThan: return limbs::less(x, y, sign).id();
    case Op::UGreaterThan:
    case Op::SGreaterThan: return limbs::less(y, x, sign).id();
    case Op::ULessThanEqual:
    case Op::SLessThanEqual: return (!limbs::less(y, x, sign)).id();
    default: return (!limbs::less(x, y, sign)).id();
    }
  }

  Id lowerAllEqual(const Inst& inst) {
    const AllEqual vote{inst};
    if (isEmulatedDouble(m.typeOf(vote.value))) {
      const Expr x = f(vote.value), isNumber = !hasNanBits(x);
      const Expr allNumbers = x.lanes() == 1 ? isNumber : f.apply(Op::All, inst.type, {isNumber});
      return (f.apply(inst.op, inst.type, {f(vote.scope), rankOf(x)}) && allNumbers).id();
    }
    if (isFloat(m, m.typeOf(vote.value))) return computeInSingle(inst);
    Id result;
    for (const Expr& word : extended(vote.value, Sign::Unsigned)) {
      const Id same = emit(inst.op, inst.type, {vote.scope, word.id()});
      result = result ? binary(Op::LogicalAnd, result, same) : same;
    }
    return result;
  }

  // Without a word for the whole selector, the switch is on the number of the case that matches.
  Id lowerSwitch(Id id) {
    const view::Switch old{m[id]};
    const Limbs selector = extended(old.selector, Sign::Unsigned);
    if (selector.size() == 1) {
      m[id].set(view::Switch::kSelector, selector[0].id());
      return id;
    }
    Id chosen = selector[0].like(0).id();
    std::vector<Operand> operands{chosen, old.otherwise};
    for (uint32_t index = 0; index < old.caseCount; ++index) {
      const uint64_t value = old.value(index);
      const Expr matches = selector[0] == (value & lowBits(32)) && selector[1] == value >> 32;
      chosen = spirula::select(matches, index + 1, f(chosen)).id();
      operands.insert(operands.end(), {index + 1, 0U, old.target(index)});
    }
    operands[view::Switch::kSelector] = chosen;
    m.define(id, Op::Switch, {}, operands);
    return id;
  }

  // Conversions.

  Id lowerResize(Id id, Sign sign) {
    const Inst& inst = m[id];
    const uint32_t from = bitWidth(m, operandType(inst)), to = bitWidth(m, inst.type);
    Limbs source = to > from ? extended(operandOf(inst), sign) : rawLimbs(operandOf(inst));
    const Parts types = partTypes(inst.type);
    // Two types have limbs of different sizes only if one of them has a single limb.
    const Expr top = source.back().as(sign).to(types[0]);
    const Expr fill = sign == Sign::Signed ? top >> (top.width() - 1) : top.like(0);
    for (Expr& word : source) word = word.as(sign).to(types[0]);
    source.resize(types.size(), fill);
    return setLimbs(id, source, to > from && sign == Sign::Unsigned);
  }

  Id lowerBitcast(Id id) {
    const Inst& inst = m[id];
    const Id from = operandType(inst);
    if (isPointer(m, from))
      return bitcast(emit(Op::ConvertPtrToU, sizeType(m), {operandOf(inst)}), inst.type);
    if (isPointer(m, inst.type)) refuse(inst);
    Parts types = partTypes(inst.type);
    if (bitWidth(m, from) == bitWidth(m, inst.type) && partTypes(from) == types) {
      return setLimbs(id, rawLimbs(operandOf(inst)),
                      zeroExtended_.contains(resolve(operandOf(inst))));
    }
    BitString bits;
    const Limbs source = extended(operandOf(inst), Sign::Unsigned);
    for (uint32_t lane = 0; lane < laneCount(m, from); ++lane) {
      uint32_t left = bitWidth(m, from);
      for (const Expr& word : source) {
        writeBits(bits, word.lane(lane), std::min(left, word.width()));
        left -= word.width();
      }
    }
    std::vector<Parts> lanes(types.size());
    for (uint32_t lane = 0; lane < laneCount(m, inst.type); ++lane) {
      uint32_t left = bitWidth(m, inst.type);
      for (size_t limb = 0; limb < types.size(); ++limb) {
        const uint32_t width = bitWidth(m, types[limb]);
        lanes[limb].push_back(readBits(bits, scalarOf(m, types[limb]), std::min(left, width)));
        left -= width;
      }
    }
    for (size_t limb = 0; limb < types.size(); ++limb) {
      types[limb] = isVector(m, inst.type) ? construct(types[limb], lanes[limb]) : lanes[limb][0];
    }
    return setParts(id, types);
  }

  // A float may have no integer of its size, and then goes through a pair of smaller values.
  void writeBits(BitString& bits, Expr scalar, uint32_t width) {
    const Id word = intType(m, 32);
    if (!scalar.isFloat() || canCompute(intType(m, width))) return bits.write(scalar.bits(), width);
    if (width == 16) {
      const Id pair =
          construct(vectorType(m, scalar.type(), 2), {scalar.id(), scalar.like(0).id()});
      return bits.write(f(bitcast(pair, word)), width);
    }
    const Expr pair = f.apply(Op::Bitcast, vectorType(m, word, 2), {scalar});
    bits.write(pair.lane(0), 32);
    bits.write(pair.lane(1), 32);
  }

  Id readBits(BitString& bits, Id type, uint32_t width) {
    if (!isFloat(m, type)) return bits.read(f, type, width).id();
    const Id word = intType(m, 32), whole = intType(m, width);
    if (canCompute(whole)) return bitcast(bits.read(f, whole, width).id(), type);
    if (width == 16)
      return extract(bitcast(bits.read(f, word, 16).id(), vectorType(m, type, 2)), 0);
    const Id pair = construct(vectorType(m, word, 2),
                              {bits.read(f, word, 32).id(), bits.read(f, word, 32).id()});
    return bitcast(pair, type);
  }

  Id lowerFloatResize(const Inst& inst) {
    const Expr x = f(operandOf(inst));
    if (canCompute(x.type()) || isDouble(x))
      return roundToFloat(*this, x, inst.type, FPRoundingMode::RTE).id();
    const Id loaded = heldAsSingle_.get(operandOf(inst));
    return floatCast(loaded ? loaded : widenToSingle(*this, x).id(), inst.type);
  }

  Id lowerIntToFloat(const Inst& inst, Sign sign) {
    const Expr x = f(operandOf(inst), sign);
    // Rounding twice does no harm if the first is exact for all that the result can hold.
    const bool roundsTwice = isBFloat16(m, inst.type) && x.width() > 24;
    if (limbCount(x.type()) > 1 || roundsTwice || isEmulatedDouble(inst.type)) {
      return roundToFloat(*this, x, inst.type, FPRoundingMode::RTE).id();
    }
    if (!canCompute(inst.type)) return computeInSingle(inst);
    return extended(operandOf(inst), sign)[0].as(sign).to(inst.type).id();
  }

  Id lowerFloatToInt(Id id, Sign sign) {
    const Inst& inst = m[id];
    const Expr x = f(operandOf(inst), sign);
    if (x.width() < 32) return computeInSingle(inst);
    if (limbCount(inst.type) > 1 || isEmulatedDouble(x.type()))
      return truncateToInteger(*this, x, inst.type).id();
    return setLimbs(id, {x.to(partTypes(inst.type)[0])});
  }

  // Types that the target can hold but not compute with stay in loads, stores and cooperative
  // matrices, next to a conversion.

  bool canHold(Id type) const {
    const uint32_t width = bitWidth(m, type);
    return width == 8 || width == 16 || (width == 4 && target.allows(Capability::Int4TypeINTEL));
  }

  Id keep(Id inst) {
    heldOnly_.insert(inst);
    return inst;
  }

  Id lowerHolder(Id id) {
    const Inst& inst = m[id];
    const Id copy = keep(m.clone(id));
    m.forEachIdOperand(m[copy], [&](Operand& operand) {
      const Id value = operand.id(), type = m.typeOf(value);
      if (isLegal(type)) return;
      if (!canHold(type)) refuse(inst);
      const Id wide = isInt(m, type) ? partsOf(value)[0] : f(value).toFloat(32).id();
      operand = keep(emit(isInt(m, type) ? Op::UConvert : Op::FConvert, type, {wide}));
    });
    append(copy);
    if (isLegal(inst.type)) return copy;
    if (!canHold(inst.type)) refuse(inst);
    // Even a name counts as a use that needs the capability to compute.
    m[copy].annotations = {};
    if (isFloat(m, inst.type)) return setHeldFloat(id, copy);
    return setLimbs(id, {f(keep(emit(Op::UConvert, partTypes(inst.type)[0], {copy})))}, true);
  }

  Id setHeldFloat(Id id, Id held) {
    const Id type = m.typeOf(id), part = partTypes(type)[0], single = floatType(m, 32);
    const Expr wide = f(keep(emit(Op::FConvert, withScalar(m, part, single), {held})));
    heldAsSingle_[id] = wide.id();
    if (isBFloat16(m, type)) return setLimbs(id, {(wide.bits() >> 16).to(part)}, true);
    if (!target.isShader) return roundToFloat(*this, wide, type, FPRoundingMode::RTZ).id();
    const Expr bits = f.fromLanes(withScalar(m, part, intType(m, 32)), [&](uint32_t lane) {
      const Id pair =
          construct(vectorType(m, single, 2), {wide.lane(lane).id(), floatConstant(m, single, 0)});
      return f.apply(GlslOp::PackHalf2x16, intType(m, 32), {f(pair)});
    });
    return setLimbs(id, {bits.to(part)}, true);
  }

  bool touchesMatrix(const Inst& inst) const {
    const auto isMatrix = [&](Id type) {
      return type && m.opOf(type) == Op::TypeCooperativeMatrixKHR;
    };
    return isMatrix(inst.type) || (inst.op == Op::CompositeExtract && isMatrix(operandType(inst)));
  }

  [[noreturn]] void refuse(const Inst& inst) {
    fail(loc,
         "{} cannot compute with {} here, and Op{} on it cannot be emulated; use a 32-bit type",
         target.name, describeType(m, illegalTypeIn(inst)), spec::nameOf(inst.op));
  }

  IdSet zeroExtended_;  // Values whose spare bits are known to be zero.
  IdSet heldOnly_;
  IdHashMap<Id> heldAsSingle_;
};

}  // namespace

void widths(Module& m, const PassContext& context) {
  std::optional<Target> narrower;
  if (hasOnlyWideIndices(m, context.target)) {
    narrower.emplace(context.target).withhold(Capability::Int64);
  }
  const Target& target = narrower ? *narrower : context.target;
  WidthSplitter splitter(m, target);
  splitter.preservesDenormals = context.options.preserveDenormals;
  if (splitter.mayHaveWork() && splitter.findIllegalValues()) splitter.run();
  legalizeSelects(m, target);
}

}  // namespace spirula::legalize
