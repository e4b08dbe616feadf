// Making composites and taking them apart.
#include "verify/checks.h"

namespace spirula::verifier {
namespace {

constexpr uint32_t kMaxIndices = 255, kUndefinedLane = 0xffffffff;

// `matched` has the pairs found alike, without which shared parts would take exponential time.
bool matchesLogically(const Module& m, Id from, Id to, IdHashMap<Id>& matched) {
  if (from == to || matched.get(from) == to) return true;
  const Inst& a = m[from];
  const Inst& b = m[to];
  if (a.op != b.op || a.size != b.size) return false;
  if (a.op == Op::TypeArray) {
    const view::ArrayType one{a}, other{b};
    return one.length == other.length && matchesLogically(m, one.element, other.element, matched);
  }
  if (a.op != Op::TypeStruct) return false;
  for (uint32_t index = 0; index < a.size; ++index) {
    if (!matchesLogically(m, a.id(index), b.id(index), matched)) return false;
  }
  matched[from] = to;
  return true;
}

void checkVectorParts(const Context& c, const Inst& inst, const TypeFacts& result) {
  uint64_t lanes = 0;
  for (const Operand operand : inst.operands()) {
    const TypeFacts& part = c.typeOf(operand.id());
    if (part.scalar != result.scalar) {
      reject("a part is {}, but must be {} or a vector of it", c.name(part), c.name(result.scalar));
    }
    if (part.shape == kOpenShape) return;
    lanes += part.lanes;
  }
  if (result.shape == kOpenShape) return;
  require(inst.size >= 2 || result.lanes == 1, "a vector is made of at least two parts");
  if (lanes != result.lanes)
    reject("the parts have {} lanes, not the {} of {}", lanes, result.lanes, c.name(result));
}

}  // namespace

void checkCopyLogical(Context& c, const Inst& inst) {
  const Id from = c.m.typeOf(view::Unary{inst}.value);
  require(from != inst.type, "the types are the same, so use OpCopyObject");
  IdHashMap<Id> matched;
  if (!matchesLogically(c.m, from, inst.type, matched)) {
    reject("{} and {} differ in more than their decorations", c.name(from), c.name(inst.type));
  }
}

void checkConstruct(Context& c, const Inst& inst) {
  const TypeFacts& result = c.facts(inst.type);
  const bool isReplicated = inst.op == Op::CompositeConstructReplicateEXT;
  if (result.op == Op::TypeTensorARM) return;
  if (result.shape == kVector || result.shape == kOpenShape) {
    if (!isReplicated) return checkVectorParts(c, inst, result);
    return c.needSameType(c.m.typeOf(view::Unary{inst}.value), result.scalar, "the part");
  }
  checkParts(c, inst, isReplicated);
}

void checkParts(Context& c, const Inst& inst, bool isReplicated) {
  const Inst& type = c.m[inst.type];
  if (!isAnyOf(type.op, Op::TypeVector, Op::TypeMatrix, Op::TypeArray, Op::TypeStruct)) {
    reject("the result is {}, which has no fixed parts", c.name(inst.type));
  }
  const std::optional<uint64_t> count = partCount(c.m, inst.type);
  const bool isContinued = c.has(Capability::LongCompositesINTEL) && inst.size < count;
  if (count && inst.size != count && !isReplicated && !isContinued) {
    const auto refuse = [&] {
      reject("{} has {} parts, not {}", c.name(inst.type), *count, inst.size);
    };
    // spirv-val counts the parts of a constant array only if its length has 32 bits.
    if (type.op != Op::TypeArray || c.typeOf(view::ArrayType{type}.length).width == 32 ||
        c.function != nullptr)
      refuse();
    c.preferWellTyped(refuse);
  }
  for (uint32_t index = 0; index < inst.size; ++index) {
    c.needSameType(c.m.typeOf(inst.id(index)), partType(c.m, inst.type, index), "a part");
  }
}

void checkCompositePart(Context& c, const Inst& inst) {
  const bool isInsert = inst.op == Op::CompositeInsert;
  const Operands indices =
      isInsert ? view::CompositeInsert{inst}.indices : view::CompositeExtract{inst}.indices;
  require(!indices.empty() && indices.size() <= kMaxIndices, "it takes 1 to 255 indices");
  Id type = c.m.typeOf(isInsert ? view::CompositeInsert{inst}.composite
                                : view::CompositeExtract{inst}.composite);
  if (isInsert) c.needSameType(inst.type, type, "the result");
  for (const Operand index : indices) {
    if (c.facts(type).shape == kOpenShape) {
      type = c.facts(type).scalar;
      continue;
    }
    const Id part = partType(c.m, type, index.word);
    if (!part || index.word >= partCount(c.m, type).value_or(~uint64_t{0})) {
      reject("{} has no part {}", c.name(type), index.word);
    }
    type = part;
  }
  c.needSameType(isInsert ? c.m.typeOf(view::CompositeInsert{inst}.part) : inst.type, type,
                 isInsert ? "the new part" : "the result");
}

void checkShuffle(Context& c, const Inst& inst) {
  const TypeFacts& result = c.facts(inst.type);
  const view::VectorShuffle shuffle{inst};
  const TypeFacts& first = c.typeOf(shuffle.first);
  const TypeFacts& second = c.typeOf(shuffle.second);
  if (result.shape == kVector && shuffle.lanes.size() != result.lanes) {
    reject("it picks {} lanes, but the result is {}", shuffle.lanes.size(), c.name(result));
  }
  if (first.shape != kVector || second.shape != kVector) return;
  const uint64_t lanes = uint64_t{first.lanes} + second.lanes;
  for (const Operand lane : shuffle.lanes) {
    if (lane.word >= lanes && lane.word != kUndefinedLane) {
      reject("it picks lane {}, but the vectors have only {}", lane.word, lanes);
    }
  }
}

}  // namespace spirula::verifier
