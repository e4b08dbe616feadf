// A vector that the target lacks is cut, from lane 0, into the longest pieces that it has. A piece
// of one lane is a scalar, and so is each lane of a vector of pointers.
#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "emit/expand.h"
#include "passes/legalize/common/bit_string.h"
#include "passes/legalize/common/value_splitter.h"
#include "passes/legalize/vectors/storage.h"
#include "passes/legalize/vectors/vectors.h"
#include "target/layout.h"

namespace spirula::legalize {
namespace {

// Each access to a lane looks at all the pieces.
constexpr uint32_t kMaxLanes = 4096;
constexpr uint32_t kUndefinedLane = 0xffffffff;

// Where a lane's value is: in a legal vector, or in a scalar. It is undefined without a source.
struct Lane {
  Id source;
  uint32_t index = 0;
};
using Lanes = std::vector<Lane>;

class VectorSplitter final : public ValueSplitter {
 public:
  VectorSplitter(Module& module, const Target& lowerFor)
      : ValueSplitter(module, lowerFor), layout_(module) {
    static constexpr OpcodeMask kBitcasts([](Op op) { return op == Op::Bitcast; });
    if (!mayHaveWork()) watchOnly(kBitcasts);
  }

 private:
  bool wants(Id inst) override { return ValueSplitter::wants(inst) || isBoolBitcast(m[inst]); }

  bool isBoolBitcast(const Inst& inst) const {
    return inst.op == Op::Bitcast && (isBool(m, inst.type) || isBool(m, operandType(inst)));
  }

  uint32_t pieceLength(uint32_t remaining, bool holdsPointers) const {
    if (holdsPointers) return 1;
    for (const uint32_t length : {16U, 8U, 4U, 3U, 2U}) {
      if (length <= remaining && hasVectorLength(target, length)) return length;
    }
    return 1;
  }

  Id pieceType(Id type, uint32_t length) {
    return length == 1 ? scalarOf(m, type) : vectorType(m, scalarOf(m, type), length);
  }

  Parts splitType(Id type) override {
    if (!isVector(m, type)) return {};
    const bool holdsPointers = isPointer(m, scalarOf(m, type));
    uint32_t remaining = laneCount(m, type);
    if (hasVectorLength(target, remaining) && !holdsPointers) return {};
    remaining = std::min(remaining, kMaxLanes);
    Parts parts;
    while (remaining != 0) {
      const uint32_t length = pieceLength(remaining, holdsPointers);
      parts.push_back(pieceType(type, length));
      remaining -= length;
    }
    return parts;
  }

  void checkType(Id type) override {
    if (laneCount(m, type) <= kMaxLanes) return;
    fail(loc, "{} has more than {} lanes; keep the data in memory and loop over it",
         describeType(m, type), kMaxLanes);
  }

  Parts splitConstant(Id constant) override {
    Parts parts = partTypes(m.typeOf(constant));
    uint32_t next = 0;
    for (Id& part : parts) {
      Parts scalars(laneCount(m, part));
      for (Id& scalar : scalars) scalar = constantPart(m, constant, next++);
      part = scalars.size() == 1 ? scalars[0] : compositeConstant(m, part, scalars);
    }
    return parts;
  }

  void appendLanes(Lanes& lanes, Id legalValue) const {
    for (uint32_t index = 0; index < laneCount(m, m.typeOf(legalValue)); ++index) {
      lanes.push_back({legalValue, index});
    }
  }

  Lanes lanesOf(Id value) {
    Lanes lanes;
    lanes.reserve(laneCount(m, m.typeOf(value)));
    for (const Id part : partsOf(value)) appendLanes(lanes, part);
    return lanes;
  }

  // A value of the legal `type`, from as many lanes as it has.
  Id gather(Id type, std::span<const Lane> lanes) {
    if (!isVector(m, type)) return scalarIn(lanes[0], type);
    lanes = lanes.first(laneCount(m, type));
    if (const Id shuffled = shuffle(type, lanes)) return shuffled;
    Parts scalars;
    for (const Lane& lane : lanes) scalars.push_back(scalarIn(lane, scalarOf(m, type)));
    return construct(type, scalars);
  }

  Id scalarIn(const Lane& lane, Id type) {
    if (!lane.source) return undefValue(m, type);
    return isVector(m, m.typeOf(lane.source)) ? extract(lane.source, lane.index) : lane.source;
  }

  // None unless the lanes come from one or two vectors.
  Id shuffle(Id type, std::span<const Lane> lanes) {
    Id first, second;
    bool isInPlace = true;
    std::vector<Operand> operands(2);
    for (const Lane& lane : lanes) {
      if (!lane.source) {
        operands.emplace_back(kUndefinedLane);
        continue;
      }
      if (!first) first = lane.source;
      if (!second && lane.source != first) second = lane.source;
      const bool isKnown = lane.source == first || lane.source == second;
      if (!isKnown || !isVector(m, m.typeOf(lane.source))) return {};
      isInPlace = isInPlace && !second && lane.index == operands.size() - 2;
      operands.emplace_back(lane.index +
                            (lane.source == first ? 0 : laneCount(m, m.typeOf(first))));
    }
    if (!first) return undefValue(m, type);
    if (isInPlace && m.typeOf(first) == type) return first;
    operands[0] = first;
    operands[1] = second ? second : first;
    return emit(Op::VectorShuffle, type, operands);
  }

  Id setLanes(Id inst, std::span<const Lane> lanes) {
    Parts parts = partTypes(m.typeOf(inst));
    for (Id& part : parts) {
      const uint32_t count = laneCount(m, part);
      part = gather(part, lanes);
      lanes = lanes.subspan(count);
    }
    return setParts(inst, parts);
  }

  Id lowerOperation(Id id) override {
    const Inst& inst = m[id];
    switch (inst.op) {
    case Op::CompositeExtract: return lowerExtract(inst);
    case Op::CompositeInsert: return lowerInsert(id);
    case Op::CompositeConstruct: return lowerConstruct(id);
    case Op::VectorShuffle: return lowerShuffle(id);
    case Op::VectorExtractDynamic: return lowerDynamicExtract(inst);
    case Op::VectorInsertDynamic: return lowerDynamicInsert(id);
    case Op::Bitcast: return lowerBitcast(id);
    case Op::Load:
    case Op::Store: return lowerAccess(id);
    case Op::Any: return reduceBools(view::Unary{inst}.value, Op::Any, Op::LogicalOr);
    case Op::All: return reduceBools(view::Unary{inst}.value, Op::All, Op::LogicalAnd);
    case Op::Dot:
    case Op::VectorTimesScalar: return lowerProduct(inst);
    default: return lowerLaneWise(id);
    }
  }

  Id lowerProduct(const Inst& inst) {
    const view::Binary factors{inst};
    const Expr products = f(factors.left) * f(factors.right);
    fastMath = fastMathAnnotations(m, fastMathOf(m, inst));
    const Id result = inst.op == Op::Dot
                          ? expand::reduceLanes(*this, expand::Combine::Add, products.id())
                          : products.id();
    fastMath = {};
    return result;
  }

  // The part that has the lane, whose index becomes one within that part.
  size_t findPart(const Parts& parts, uint32_t& lane) const {
    // All but the last few parts are as long as the first.
    const uint32_t length = laneCount(m, m.typeOf(parts[0]));
    size_t part = parts.size();
    while (laneCount(m, m.typeOf(parts[part - 1])) != length) --part;
    part = std::min<size_t>(part - 1, lane / length);
    lane -= static_cast<uint32_t>(part) * length;
    for (; part + 1 < parts.size() && lane >= laneCount(m, m.typeOf(parts[part])); ++part) {
      lane -= laneCount(m, m.typeOf(parts[part]));
    }
    return part;
  }

  Id lowerExtract(const Inst& inst) {
    const view::CompositeExtract access{inst};
    const Parts parts = partsOf(access.composite);
    uint32_t lane = access.indices[0].word;
    const Id part = parts[findPart(parts, lane)];
    return scalarIn({part, lane}, inst.type);
  }

  Id lowerInsert(Id id) {
    const view::CompositeInsert access{m[id]};
    Parts parts = partsOf(access.composite);
    uint32_t lane = access.indices[0].word;
    Id& part = parts[findPart(parts, lane)];
    part = isVector(m, m.typeOf(part)) ? insert(part, access.part, lane) : access.part;
    return setParts(id, parts);
  }

  Id lowerConstruct(Id id) {
    Lanes lanes;
    for (const Operand operand : m[id].operands()) {
      for (const Id part : partsOf(operand.id())) appendLanes(lanes, part);
    }
    return setLanes(id, lanes);
  }

  Id lowerShuffle(Id id) {
    const view::VectorShuffle old{m[id]};
    Lanes sources = lanesOf(old.first);
    for (const Id part : partsOf(old.second)) appendLanes(sources, part);
    Lanes lanes;
    for (const Operand index : old.lanes) {
      lanes.push_back(index.word < sources.size() ? sources[index.word] : Lane{});
    }
    return setLanes(id, lanes);
  }

  // An index is unsigned, and undefined if it is out of range.
  Id lowerDynamicExtract(const Inst& inst) {
    const view::VectorExtractDynamic access{inst};
    const Expr index = f(access.index).toInt(32);
    Id result;
    uint32_t first = 0;
    for (const Id part : partsOf(access.vector)) {
      const uint32_t count = laneCount(m, m.typeOf(part));
      const Expr value = count == 1 ? f(part)
                                    : f.apply(Op::VectorExtractDynamic, inst.type,
                                              {f(part), indexWithin(index - first, count)});
      result = (result ? spirula::select(index < first, f(result), value) : value).id();
      first += count;
    }
    return result;
  }

  static Expr indexWithin(Expr index, uint32_t count) {
    return std::has_single_bit(count) ? index & (count - 1) : lesser(index, count - 1);
  }

  Id lowerDynamicInsert(Id id) {
    const view::VectorInsertDynamic access{m[id]};
    const Expr index = f(access.index).toInt(32);
    Parts parts = partsOf(access.vector);
    uint32_t next = 0;
    for (Id& part : parts) {
      const Id indexType = withScalar(m, m.typeOf(part), index.type());
      const Expr numbers = f.fromLanes(indexType, [&](uint32_t) { return index.like(next++); });
      part = spirula::select(numbers == index, f(access.part), f(part)).id();
    }
    return setParts(id, parts);
  }

  Id lowerBitcast(Id id) {
    const Inst& inst = m[id];
    const Id source = view::Unary{inst}.value, from = m.typeOf(source);
    if (isPointer(m, scalarOf(m, from)) && laneCount(m, from) == laneCount(m, inst.type)) {
      return lowerLaneWise(id);
    }
    Parts parts = partsOf(source);
    const Parts types = partTypes(inst.type);
    const auto bitsOf = [&](Id type) { return bitWidth(m, type) * laneCount(m, type); };
    const auto fits = [&](Id part, Id type) { return bitsOf(m.typeOf(part)) == bitsOf(type); };
    if (!isBoolBitcast(inst) && std::ranges::equal(parts, types, fits)) {
      for (size_t at = 0; at < parts.size(); ++at) parts[at] = bitcast(parts[at], types[at]);
      return setParts(id, parts);
    }
    BitString bits;
    for (const Lane& lane : lanesOf(source)) {
      bits.write(f(lane.source).lane(lane.index).bits(), bitWidth(m, from));
    }
    const Id scalar = scalarOf(m, inst.type);
    const uint32_t width = bitWidth(m, scalar);
    const Id word = isFloat(m, scalar) ? intType(m, width) : scalar;
    Lanes lanes(laneCount(m, inst.type));
    for (Lane& lane : lanes) lane.source = bits.read(f, word, width).reinterpret(scalar).id();
    return setLanes(id, lanes);
  }

  // Aggregates go member by member, since their new types have another layout.
  Id lowerAccess(Id id) {
    const Inst& inst = m[id];
    const bool isLoad = inst.op == Op::Load;
    const Id stored = isLoad ? Id{} : view::Store{inst}.value;
    const Id type = isLoad ? inst.type : m.typeOf(stored);
    const Operands given = isLoad ? view::Load{inst}.access : view::Store{inst}.access;
    const auto mask = given.empty() ? MemoryAccess::None : static_cast<MemoryAccess>(given[0].word);
    const MemoryAccess access = mask & (MemoryAccess::Volatile | MemoryAccess::Nontemporal);
    const bool isLanes = isVector(m, type);
    const uint32_t alignment =
        hasBits(mask, MemoryAccess::Aligned) ? given[1].word : naturalAlignment(type);
    Parts parts = isLanes && !isLoad ? partsOf(stored) : piecesInMemory(type);
    const uint64_t laneBytes = ceilDiv(bitWidth(m, type), 8);
    const Id base = untypedPointer(*this, view::Access{inst}.pointer);
    uint64_t offset = 0;
    for (uint32_t index = 0; index < parts.size(); ++index) {
      if (!isLanes) offset = layout_.offsetOf(type, index);
      const Id pointer = offsetPointer(base, static_cast<int64_t>(offset));
      const auto known = static_cast<uint32_t>(std::gcd(uint64_t{alignment}, offset));
      if (isLoad) {
        parts[index] = load(parts[index], pointer, known, access);
      } else {
        store(pointer, isLanes ? parts[index] : extract(stored, index), known, access);
      }
      if (isLanes) offset += laneBytes * laneCount(m, m.typeOf(parts[index]));
    }
    if (!isLoad) return {};
    return isLanes ? setParts(id, parts) : construct(type, parts);
  }

  Parts piecesInMemory(Id type) {
    if (isVector(m, type)) return partTypes(type);
    if (partCount(m, type).value_or(UINT64_MAX) > kMaxLanes) {
      fail(loc, "{} is too large to load or store as one value on {}; copy it in memory",
           describeType(m, type), target.name);
    }
    Parts types(*partCount(m, type));
    for (size_t index = 0; index < types.size(); ++index) types[index] = partType(m, type, index);
    return types;
  }

  uint32_t naturalAlignment(Id type) {
    if (!isVector(m, type)) return layout_.alignmentOf(type);
    return 1U << std::countr_zero(ceilDiv(bitWidth(m, type), 8) * laneCount(m, type));
  }

  Id reduceBools(Id vector, Op reduce, Op combine) {
    Id result;
    for (Id part : partsOf(vector)) {
      if (isVector(m, m.typeOf(part))) part = emit(reduce, boolType(m), {part});
      result = result ? binary(combine, result, part) : part;
    }
    return result;
  }

  bool isLaneWise(const Inst& inst) const {
    if (!inst.type || !isVector(m, inst.type)) return false;
    bool hasLanes = false, fits = true;
    m.forEachId(inst, [&](Id operand) {
      const Id type = m.typeOf(operand);
      if (!type || !isVector(m, type)) return;
      hasLanes = true;
      fits = fits && laneCount(m, type) == laneCount(m, inst.type);
    });
    const spec::OpSpec& row = spec::of(inst.op);
    return hasLanes && fits &&
           (row.effect == Effect::Pure || row.effect == Effect::Convergent ||
            inst.op == Op::ExtInst) &&
           row.category != Category::Image;
  }

  Id lowerLaneWise(Id id) {
    const Inst& inst = m[id];
    if (!isLaneWise(inst)) refuse(inst);
    std::vector<Lanes> operands;
    bool holdsPointers = isPointer(m, scalarOf(m, inst.type));
    m.forEachId(inst, [&](Id operand) {
      const Id type = m.typeOf(operand);
      const bool hasLanes = type && isVector(m, type);
      operands.push_back(hasLanes ? lanesOf(operand) : Lanes{});
      holdsPointers = holdsPointers || (hasLanes && isPointer(m, scalarOf(m, type)));
    });
    Lanes results;
    while (results.size() < laneCount(m, inst.type)) {
      const auto first = static_cast<uint32_t>(results.size());
      const uint32_t count = pieceLength(laneCount(m, inst.type) - first, holdsPointers);
      const Id piece = m.clone(id);
      m[piece].type = pieceType(inst.type, count);
      size_t next = 0;
      m.forEachIdOperand(m[piece], [&](Operand& operand) {
        const std::span<const Lane> lanes = operands[next++];
        if (lanes.empty()) return;
        operand = gather(pieceType(m.typeOf(operand.id()), count), lanes.subspan(first));
      });
      appendLanes(results, append(piece));
    }
    return setLanes(id, results);
  }

  [[noreturn]] void refuse(const Inst& inst) {
    fail(loc, "{} has no type {}, and Op{} cannot be done in pieces; use vectors of 2 to 4 lanes",
         target.name, describeType(m, illegalTypeIn(inst)), spec::nameOf(inst.op));
  }

  Layout layout_;
};

}  // namespace

void vectors(Module& m, const PassContext& context) {
  const Target& target = context.target;
  VectorSplitter splitter(m, target);
  const auto isBoolVector = [&](Id type) { return isVector(m, type) && isBool(m, type); };
  const bool mayCastBools = m.mayHave(Op::Bitcast) && std::ranges::any_of(m.types(), isBoolVector);
  if (!splitter.mayHaveWork() && !mayCastBools) return;
  splitStoredVectors(m, target);
  const bool splits = splitter.mayHaveWork() && splitter.findIllegalValues();
  if (splits || mayCastBools) splitter.run();
}

}  // namespace spirula::legalize
