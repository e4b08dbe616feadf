// Barriers, shuffles and reductions over a subgroup or a workgroup.
#include <algorithm>

#include "from_mlir/lowering/join.h"
#include "from_mlir/memrefs/access.h"
#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/launch.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

using expand::Combine;

Id scopeId(Lowering& l, Scope scope) { return u32Constant(l.m, static_cast<uint32_t>(scope)); }

Id laneId(Lowering& l) {
  return l.readBuiltIn(BuiltIn::SubgroupLocalInvocationId, intType(l.m, 32));
}

Id barrier(Lowering& l, Operation) {
  synchronize(l, kSharedMemory);
  return {};
}

Id exchange(Lowering& l, Op instruction, Id value, Id lane) {
  return l.emit(instruction, l.typeOf(value), {scopeId(l, Scope::Subgroup), value, lane});
}

Id shuffle(Lowering& l, Operation op) {
  enum : int64_t { kXor, kDown, kUp, kIndex };
  const int64_t mode = op.attr("mode").integer();
  const Id value = l.operand(op, 0), offset = l.operand(op, 1), own = laneId(l);
  const Op step = mode == kXor ? Op::BitwiseXor : mode == kDown ? Op::IAdd : Op::ISub;
  const Id source = mode == kIndex ? offset : l.binary(step, own, offset);
  const Id isValid = l.compare(Op::ULessThan, source, l.operand(op, 2));
  const Id result =
      mode == kXor ? exchange(l, Op::GroupNonUniformShuffleXor, value, offset)
                   : exchange(l, Op::GroupNonUniformShuffle, value, l.select(isValid, source, own));
  return l.bindResults(op, {result, isValid});
}

Id rotate(Lowering& l, Operation op) {
  const int64_t width = op.attr("width").integer();
  const Id own = laneId(l);
  const Id moved = l.binary(Op::IAdd, own, op.attr("offset").integer());
  const Id within = l.binary(Op::BitwiseAnd, moved, width - 1);
  const Id source = l.binary(Op::BitwiseOr, within, l.binary(Op::BitwiseAnd, own, -width));
  return l.bindResults(op, {exchange(l, Op::GroupNonUniformShuffle, l.operand(op), source),
                            l.compare(Op::ULessThan, own, width)});
}

// Before SPIR-V 1.5 a broadcast needs a constant lane, which a shuffle does not.
Id broadcast(Lowering& l, Operation op) {
  const Id value = l.operand(op), type = l.typeOf(value);
  if (op.operandCount() == 2)
    return exchange(l, Op::GroupNonUniformShuffle, value, l.operand(op, 1));
  return l.emit(Op::GroupNonUniformBroadcastFirst, type, {scopeId(l, Scope::Subgroup), value});
}

// Among invocations that all take part. Nop if core SPIR-V has no such instruction.
Op uniformReduction(Combine kind, bool ofFloats) {
  switch (kind) {
  case Combine::Add: return ofFloats ? Op::GroupFAdd : Op::GroupIAdd;
  case Combine::SignedMin: return Op::GroupSMin;
  case Combine::SignedMax: return Op::GroupSMax;
  case Combine::UnsignedMin: return Op::GroupUMin;
  case Combine::UnsignedMax: return Op::GroupUMax;
  default: return Op::Nop;
  }
}

Op subgroupReduction(Combine kind, bool ofFloats) {
  switch (kind) {
  case Combine::Add: return ofFloats ? Op::GroupNonUniformFAdd : Op::GroupNonUniformIAdd;
  case Combine::Mul: return ofFloats ? Op::GroupNonUniformFMul : Op::GroupNonUniformIMul;
  case Combine::And: return Op::GroupNonUniformBitwiseAnd;
  case Combine::Or: return Op::GroupNonUniformBitwiseOr;
  case Combine::Xor: return Op::GroupNonUniformBitwiseXor;
  case Combine::SignedMin: return Op::GroupNonUniformSMin;
  case Combine::SignedMax: return Op::GroupNonUniformSMax;
  case Combine::UnsignedMin: return Op::GroupNonUniformUMin;
  default: return Op::GroupNonUniformUMax;
  }
}

// Maps the bits of floats to signed integers in the same order, and back.
Id flipNegatives(Lowering& l, Id bits) {
  const int64_t top = bitWidth(l.m, l.typeOf(bits)) - 1;
  const Id flip = l.binary(Op::ShiftRightLogical, l.binary(Op::ShiftRightArithmetic, bits, top), 1);
  return l.binary(Op::BitwiseXor, bits, flip);
}

// The group instructions take no bools, and leave open what NaN and -0 do to a minimum. This
// reduces integers instead. The two extreme integers both map back to NaN.
Id reduceExactly(Lowering& l, Combine kind, Id value, FunctionRef<Id(Combine, Id)> reduce) {
  const Id type = l.typeOf(value);
  if (isBool(l.m, type)) {
    const Id wide = l.intCast(value, withScalar(l.m, type, intType(l.m, 32)), Sign::Signed);
    return l.intCast(reduce(kind, wide), type);
  }
  const bool isMin = kind == Combine::MinNum || kind == Combine::Minimum;
  if (!isMin && kind != Combine::MaxNum && kind != Combine::Maximum) return reduce(kind, value);

  const uint32_t width = bitWidth(l.m, type);
  const Id integers = withScalar(l.m, type, intType(l.m, width));
  const bool nanIsLowest = kind == Combine::Minimum || kind == Combine::MaxNum;
  const Id nanKey = bitsConstant(l.m, integers, lowBits(width - 1) + (nanIsLowest ? 1 : 0));
  const Id isNan = expand::isFloatClass(l, value, expand::float_class::kNan);
  const Id key = l.select(isNan, nanKey, flipNegatives(l, l.bitcast(value, integers)));
  return l.bitcast(flipNegatives(l, reduce(isMin ? Combine::SignedMin : Combine::SignedMax, key)),
                   type);
}

Id subgroupReduce(Lowering& l, Operation op) {
  const Combine wanted = combiningKind(op.attr("op"));
  const auto size = static_cast<uint32_t>(op.attr("cluster_size").integer());
  const auto stride = static_cast<uint32_t>(op.attr("cluster_stride").integer());
  Id total = l.operand(op);
  if (size != 0 && (stride > 1 || op.attr("uniform"))) {
    for (uint32_t step = 1; step < size; step *= 2) {
      const Id distance = u32Constant(l.m, step * std::max(stride, 1U));
      total = expand::combine(l, wanted, total,
                              exchange(l, Op::GroupNonUniformShuffleXor, total, distance));
    }
    return total;
  }
  return reduceExactly(l, wanted, total, [&](Combine kind, Id value) {
    const Id type = l.typeOf(value), scope = scopeId(l, Scope::Subgroup);
    Op instruction = subgroupReduction(kind, isFloat(l.m, type));
    if (size != 0) {
      return l.emit(instruction, type,
                    {scope, GroupOperation::ClusteredReduce, value, u32Constant(l.m, size)});
    }
    const Op uniform = uniformReduction(kind, isFloat(l.m, type));
    if (op.attr("uniform") && uniform != Op::Nop) instruction = uniform;
    return l.emit(instruction, type, {scope, GroupOperation::Reduce, value});
  });
}

// For any combining operation, and any size of workgroup: the invocations fold their values into a
// few slots of workgroup memory, a row of them at a time, and then each one folds the slots.
class WorkgroupFold {
 public:
  WorkgroupFold(Lowering& l, const TypeInfo& type, FunctionRef<Id(Id, Id)> combine)
      : l_(l),
        type_(type),
        combine_(combine),
        rank_(linearRank(l, BuiltIn::LocalInvocationId, BuiltIn::WorkgroupSize)) {
    const Units units = unitsFor(l.m, type, kSlots);
    slots_ = addGlobalVariable(l.m, arrayType(l.m, units.type, units.length),
                               StorageClass::Workgroup, {}, l.loc);
  }

  Id run(Id value) {
    const Id slot = l_.binary(Op::BitwiseAnd, rank_.own, kSlots - 1);
    const Id rowStart = l_.subtract(rank_.own, slot);
    l_.ifThen(l_.compare(Op::IEqual, rowStart, 0), [&] { storeLanes(l_, at(slot), value); });
    synchronize(l_, MemorySemantics::WorkgroupMemory);
    countedLoop(
        l_, {l_.index(kSlots), rank_.count, l_.index(kSlots)}, {}, {}, [&](Id start, Values none) {
          l_.ifThen(l_.compare(Op::IEqual, rowStart, start),
                    [&] { storeLanes(l_, at(slot), combine_(loadElement(l_, at(slot)), value)); });
          synchronize(l_, MemorySemantics::WorkgroupMemory);
          return none;
        });
    const Id used = expand::intMin(l_, rank_.count, l_.index(kSlots), Sign::Unsigned);
    const Values total =
        countedLoop(l_, {l_.index(1), used, l_.index(1)}, {&type_},
                    {loadElement(l_, at(l_.index(0)))}, [&](Id next, const Values& sofar) {
                      return Values{combine_(sofar[0].id, loadElement(l_, at(next)))};
                    });
    // In a loop, the slots are written again.
    synchronize(l_, MemorySemantics::WorkgroupMemory);
    return total[0].id;
  }

 private:
  static constexpr int64_t kSlots = 32;

  Place at(Id slot) const { return {&type_, slots_, slot}; }

  Lowering& l_;
  const TypeInfo& type_;
  FunctionRef<Id(Id, Id)> combine_;
  Rank rank_;
  Id slots_;
};

Id allReduce(Lowering& l, Operation op) {
  const TypeInfo& type = l.resultType(op);
  if (!op.attr("op")) {
    const auto combine = [&](Id left, Id right) {
      return inlineRegion(l, op, {left, right})[0].id;
    };
    return WorkgroupFold(l, type, combine).run(l.operand(op));
  }
  const Combine wanted = combiningKind(op.attr("op"));
  if (wanted == Combine::Mul || wanted == Combine::And || wanted == Combine::Or ||
      wanted == Combine::Xor) {
    const auto combine = [&](Id left, Id right) { return expand::combine(l, wanted, left, right); };
    return WorkgroupFold(l, type, combine).run(l.operand(op));
  }
  return reduceExactly(l, wanted, l.operand(op), [&](Combine kind, Id value) {
    return l.emit(uniformReduction(kind, isFloat(l.m, l.typeOf(value))), l.typeOf(value),
                  {scopeId(l, Scope::Workgroup), GroupOperation::Reduce, value});
  });
}

constexpr OpRule kRules[] = {
    {"gpu.barrier", barrier},
    {"gpu.shuffle", shuffle},
    {"gpu.rotate", rotate},
    {"gpu.subgroup_broadcast", broadcast},
    {"gpu.subgroup_reduce", subgroupReduce},
    {"gpu.all_reduce", allReduce, "All invocations of the workgroup must reach it"},
};

}  // namespace

Rules gpuGroupRules() { return kRules; }

}  // namespace spirula::from_mlir
