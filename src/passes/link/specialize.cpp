#include "passes/link/specialize.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/id_map.h"
#include "ir/types.h"
#include "passes/opt/evaluate.h"
#include "support/limits.h"

namespace spirula {
namespace {

using Bits = std::optional<uint64_t>;

// The optimiser's evaluator leaves infinities, NaNs and denormals to the device. A constant has no
// device, so these are IEEE's.
std::optional<double> evaluateFloat(Op op, double left, double right) {
  switch (op) {
  case Op::FAdd: return left + right;
  case Op::FSub: return left - right;
  case Op::FMul: return left * right;
  case Op::FDiv: return left / right;
  case Op::FRem: return std::fmod(left, right);
  case Op::FMod: {
    const double rest = std::fmod(left, right);
    return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
  }
  case Op::FNegate: return -left;
  case Op::FConvert: return left;
  case Op::QuantizeToF16: {
    const double half = decodeFloat(encodeFloat(left, kHalf), kHalf);
    return std::abs(half) < 0x1p-14 ? std::copysign(0.0, half) : half;
  }
  default: return std::nullopt;
  }
}

// One rounding, also of more digits than a double has.
template <typename Integer>
uint64_t integerToFloat(Integer value, FloatFormat format) {
  return encodeFloat(format == kSingle ? static_cast<float>(value) : static_cast<double>(value),
                     format);
}

bool mayBeUndefined(Op op) {
  return op == Op::UDiv || op == Op::SDiv || op == Op::UMod || op == Op::SRem || op == Op::SMod ||
         op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical ||
         op == Op::ShiftRightArithmetic || op == Op::ConvertFToS || op == Op::ConvertFToU;
}

class SpecFolder {
 public:
  explicit SpecFolder(Module& m) : m_(m) {}

  // Needs: the words are not the constant's own.
  void freeze(Id constant, Op op, Operands words) {
    m_.define(constant, op, m_.typeOf(constant), words);
    removeDecoration(m_, constant, Decoration::SpecId);
    changed_.insert(constant);
  }

  void foldAll() {
    if (!m_.mayHave(Op::SpecConstantOp) && !m_.mayHave(Op::SpecConstantComposite) &&
        !m_.mayHave(Op::SpecConstantCompositeReplicateEXT)) {
      return;
    }
    for (uint32_t raw = 1, bound = m_.bound(); raw < bound; ++raw) fold(Id{raw});
  }

 private:
  // `Module` bounds the depth of constants.
  void fold(Id id) {
    const Inst& inst = m_[id];
    const bool replicates = inst.op == Op::SpecConstantCompositeReplicateEXT;
    const bool isComposite = inst.op == Op::SpecConstantComposite || replicates;
    if ((!isComposite && inst.op != Op::SpecConstantOp) || !visited_.insert(id)) return;
    bool isSettled = true, hasChanged = false;
    m_.forEachId(inst, [&](Id operand) {
      fold(operand);
      isSettled &= isFixed(operand);
      hasChanged |= changed_.contains(operand);
    });
    if (!isComposite) {
      if (const Id value = evaluate(view::operationOf(inst))) become(id, value);
    } else if (isSettled && hasChanged) {  // The interface record is a composite of ordinary parts.
      changed_.insert(id);
      const std::vector<Operand> parts(inst.data, inst.data + inst.size);
      m_.define(id, replicates ? Op::ConstantCompositeReplicateEXT : Op::ConstantComposite,
                inst.type, parts);
    }
  }

  bool isFixed(Id id) const {
    return isFixedConstant(m_, id) || m_.opOf(id) == Op::Undef ||
           m_.opOf(id) == Op::ConstantCompositeReplicateEXT;
  }

  void become(Id id, Id value) {
    const Inst& inst = m_[value];
    if (isFixed(value) || inst.op == Op::SpecConstantComposite) {
      m_.define(id, inst.op, m_.typeOf(id), inst.operands());
      changed_.insert(id);
    } else if (isPointer(m_, inst.type)) {
      m_.define(id, Op::SpecConstantOp, m_.typeOf(id), {Op::Bitcast, value});
    }
  }

  // None if it is not known yet.
  Id partOf(Id composite, uint32_t index) {
    const Inst& inst = m_[composite];
    if (inst.op == Op::SpecConstantComposite || inst.op == Op::ConstantComposite)
      return index < inst.size ? inst.id(index) : Id{};
    if (inst.op == Op::ConstantCompositeReplicateEXT) return view::Unary{inst}.value;
    return partType(m_, inst.type, index) ? constantPart(m_, composite, index) : Id{};
  }

  Id laneOf(Id value, uint32_t lane) {
    return isVector(m_, m_.typeOf(value)) ? partOf(value, lane) : value;
  }

  Bits bitsOf(Id value, uint32_t lane) {
    const Id scalar = laneOf(value, lane);
    if (!scalar || isPointer(m_, m_.typeOf(scalar))) return std::nullopt;
    return m_.opOf(scalar) == Op::Undef ? 0 : constantBits(m_, scalar);
  }

  // A scalar or a composite from `part(index)`; none if any of those is.
  template <typename Part>
  Id assemble(Id type, Part part) {
    if (!isVector(m_, type) && !isAggregate(m_, type)) return part(0);
    const uint64_t count = partCount(m_, type).value_or(0);
    if (count == 0 || count > limits::kConstantParts) return {};
    std::vector<Id> parts;
    for (uint32_t index = 0; index < count; ++index) {
      if (!parts.emplace_back(part(index))) return {};
    }
    return compositeConstant(m_, type, parts);
  }

  Id evaluate(const Inst& inst) {
    switch (inst.op) {
    case Op::CompositeExtract: {
      const view::CompositeExtract extract{inst};
      Id value = extract.composite;
      for (const Operand index : extract.indices) value = value ? partOf(value, index.word) : value;
      return value;
    }
    case Op::CompositeInsert: {
      const view::CompositeInsert insert{inst};
      return insertAlong(insert.composite, insert.part, insert.indices);
    }
    case Op::VectorShuffle: return shuffle({inst});
    case Op::Select: return select({inst});
    default: break;
    }
    const bool isNumber = isBool(m_, inst.type) || isInt(m_, inst.type) || isFloat(m_, inst.type);
    if (!isNumber || inst.size == 0 || inst.size > 2 || bitWidth(m_, inst.type) > 64 ||
        !m_.typeOf(view::Unary{inst}.value) || namesRounding(inst)) {
      return {};
    }
    return assemble(inst.type, [&](uint32_t lane) {
      const Bits bits = inst.op == Op::Bitcast ? castLane(inst, lane) : evaluateLane(inst, lane);
      return bits ? bitsConstant(m_, scalarOf(m_, inst.type), *bits) : Id{};
    });
  }

  bool namesRounding(const Inst& inst) const {
    for (Id each = inst.annotations; each; each = m_[each].annotations) {
      if (m_.opOf(each) != Op::Decorate) continue;
      const Decoration decoration = view::Decorate{m_[each]}.decoration;
      if (decoration == Decoration::FPRoundingMode || decoration == Decoration::SaturatedConversion)
        return true;
    }
    return false;
  }

  Id insertAlong(Id composite, Id inserted, std::span<const Operand> path) {
    if (path.empty() || !composite) return composite ? inserted : Id{};
    if (!partOf(composite, path[0].word)) return {};
    return assemble(m_.typeOf(composite), [&](uint32_t index) {
      const Id part = partOf(composite, index);
      return index == path[0].word ? insertAlong(part, inserted, path.subspan(1)) : part;
    });
  }

  Id shuffle(const view::VectorShuffle& given) {
    const Id type = given.inst->type;
    const uint32_t firstLanes = laneCount(m_, m_.typeOf(given.first));
    return assemble(type, [&](uint32_t index) {
      const uint32_t lane = given.lanes[index].word;
      if (lane == ~0U) return nullConstant(m_, scalarOf(m_, type));
      return lane < firstLanes ? partOf(given.first, lane)
                               : partOf(given.second, lane - firstLanes);
    });
  }

  Id select(const view::Select& given) {
    const auto choose = [&](uint32_t lane) {
      const Bits condition = bitsOf(given.condition, lane);
      return !condition ? Id{} : *condition != 0 ? given.ifTrue : given.ifFalse;
    };
    if (!isVector(m_, m_.typeOf(given.condition))) return choose(0);
    return assemble(given.inst->type, [&](uint32_t lane) {
      const Id chosen = choose(lane);
      return chosen ? partOf(chosen, lane) : chosen;
    });
  }

  Bits castLane(const Inst& inst, uint32_t lane) {
    const Id value = view::Unary{inst}.value;
    const uint32_t from = bitWidth(m_, m_.typeOf(value)), to = bitWidth(m_, inst.type);
    if (from == 0 || from > 64) return std::nullopt;
    uint64_t result = 0;
    for (uint32_t done = 0; done < to;) {
      const uint32_t position = lane * to + done;
      const Bits piece = bitsOf(value, position / from);
      if (!piece) return std::nullopt;
      result |= *piece >> position % from << done;
      done += from - position % from;
    }
    return result;
  }

  Bits evaluateLane(const Inst& inst, uint32_t lane) {
    const Op op = inst.op;
    const Id first = view::Unary{inst}.value, from = m_.typeOf(first), to = inst.type;
    const Bits left = bitsOf(first, lane);
    const Bits right = inst.size == 2 ? bitsOf(view::Binary{inst}.right, lane) : 0;
    const auto isUsual = [&](Id type) { return bitWidth(m_, type) >= 16 || !isFloat(m_, type); };
    if (!left || !right || bitWidth(m_, from) > 64 || !isUsual(from) || !isUsual(to))
      return std::nullopt;
    if (isFloat(m_, to)) {
      const FloatFormat format = floatFormatOf(m_, to);
      if (op == Op::ConvertUToF) return integerToFloat(*left, format);
      if (op == Op::ConvertSToF)
        return integerToFloat(signExtend(*left, bitWidth(m_, from)), format);
      if (!isFloat(m_, from)) return std::nullopt;
      const FloatFormat given = floatFormatOf(m_, from);
      const auto value = evaluateFloat(op, decodeFloat(*left, given), decodeFloat(*right, given));
      return value ? Bits(encodeFloat(*value, format)) : std::nullopt;
    }
    const Bits result = inst.size == 2 ? opt::evaluateBinary(m_, op, from, *left, *right)
                                       : opt::evaluateUnary(m_, op, from, to, *left);
    return result || !mayBeUndefined(op) ? result : 0;
  }

  Module& m_;
  IdSet visited_, changed_;
};

}  // namespace

std::vector<Id> scalarSpecConstants(const Module& m) {
  constexpr std::array kOps{Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse};
  std::vector<Id> constants;
  if (std::ranges::none_of(kOps, [&](Op op) { return m.mayHave(op); })) return constants;
  for (uint32_t raw = 1; raw < m.bound(); ++raw) {
    if (std::ranges::find(kOps, m.opOf(Id{raw})) != kOps.end()) constants.push_back(Id{raw});
  }
  return constants;
}

void freezeSpecConstants(Module& m, std::span<const FrozenConstant> frozen) {
  SpecFolder folder(m);
  for (const auto [constant, bits] : frozen) {
    const Inst& value = m[bitsConstant(m, m.typeOf(constant), bits)];
    folder.freeze(constant, value.op, value.operands());
  }
  folder.foldAll();
  for (Function& function : m.functions) function.optimizedSize = 0;
}

void freezeAllSpecConstants(Module& m) {
  SpecFolder folder(m);
  for (const Id constant : scalarSpecConstants(m)) {
    const Inst& inst = m[constant];
    const Op op = inst.op == Op::SpecConstant       ? Op::Constant
                  : inst.op == Op::SpecConstantTrue ? Op::ConstantTrue
                                                    : Op::ConstantFalse;
    folder.freeze(constant, op, std::vector<Operand>(inst.data, inst.data + inst.size));
  }
  folder.foldAll();
}

}  // namespace spirula
