#include "passes/legalize/groups/collectives.h"

#include <algorithm>
#include <vector>

#include "ir/kernel_interface.h"
#include "passes/legalize/groups/views.h"

namespace spirula::legalize {
namespace {

using expand::Combine;

// A larger workgroup, or one whose size is left open, is scanned in turns of this many.
constexpr uint32_t kMaxSlots = 256;

Expr builtIn(Formula& f, BuiltIn which) { return f(f.b.readBuiltIn(which, intType(f.b.m, 32))); }

Expr builtIn(Formula& f, BuiltIn which, uint32_t component) {
  return f(f.b.readBuiltIn(which, intType(f.b.m, 32), u32Constant(f.b.m, component)));
}

Id scopeConstant(Module& m, Scope scope) { return u32Constant(m, static_cast<uint32_t>(scope)); }

void barrier(Builder& b) {
  const Id scope = scopeConstant(b.m, Scope::Workgroup);
  const auto semantics = MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
  b.emit(Op::ControlBarrier, {},
         {scope, scope, u32Constant(b.m, static_cast<uint32_t>(semantics))});
}

Expr combined(const Collective& collective, Expr left, Expr right) {
  Formula& f = left.formula();
  const Id first = left.id();
  return f(expand::combine(f.b, collective.kind, first, right.id()));
}

// Whether the invocation `other` adds to the result of `own`.
Expr contributes(const Collective& collective, Expr other, Expr own, Expr clusterSize) {
  switch (collective.operation) {
  case GroupOperation::InclusiveScan: return other <= own;
  case GroupOperation::ExclusiveScan: return other < own;
  case GroupOperation::ClusteredReduce: return (other ^ own) < clusterSize;
  default: return other.formula().of(boolType(other.module()), 1);
  }
}

}  // namespace

Id Collective::firstValue(Module& m, Id type) const {
  if (kind == Combine::Add) return nullConstant(m, type);
  if (kind == Combine::MinNum) return expand::identityOf(m, Combine::Minimum, type);
  return expand::identityOf(m, kind == Combine::MaxNum ? Combine::Maximum : kind, type);
}

std::string Collective::helperName(std::string_view scope) const {
  const std::string_view name = spec::nameOf(nonUniformOp).substr(sizeof "GroupNonUniform" - 1);
  return fmt::format("{}{}{}{}", scope, isUniform ? "" : "Active", spec::nameOf(operation), name);
}

Expr combineByShuffles(InstLowering& pass, const Collective& collective, Expr value) {
  Module& m = pass.m;
  std::vector<Expr> arguments{value};
  if (collective.clusterSize) arguments.push_back(pass.f(collective.clusterSize).toInt(32));
  const auto body = [&](ListRef<Expr> params) {
    Formula& f = params[0].formula();
    const Id scope = scopeConstant(m, Scope::Subgroup), word = intType(m, 32);
    const Expr own = builtIn(f, BuiltIn::SubgroupLocalInvocationId);
    // The lanes of a shader's partial subgroup need not be the lowest.
    const Expr count =
        builtIn(f, pass.target.isShader ? BuiltIn::SubgroupMaxSize : BuiltIn::SubgroupSize);
    const Id active = collective.isUniform
                          ? Id{}
                          : f.b.emit(Op::GroupNonUniformBallot, vectorType(m, word, 4),
                                     {scope, boolConstant(m, true)});
    const Id start = collective.operation == GroupOperation::ExclusiveScan
                         ? collective.firstValue(m, value.type())
                         : expand::identityOf(m, collective.kind, value.type());
    return f(f.b.doWhile({start, u32Constant(m, 0)}, [&](std::vector<Id>& carried) {
      const Expr sofar = f(carried[0]), other = f(carried[1]);
      const Expr next =
          combined(collective, sofar,
                   f.apply(Op::GroupNonUniformShuffle, value.type(), {f(scope), params[0], other}));
      Expr counts = contributes(collective, other, own, params.back());
      if (active) {
        const Expr bits = f.apply(Op::VectorExtractDynamic, word, {f(active), other >> 5});
        counts = counts && (bits >> (other & 31) & 1) != 0;
      }
      carried = {select(counts, next, sofar).id(), (other + 1).id()};
      return (f(carried[1]) < count).id();
    })[0]);
  };
  return pass.callHelper(collective.helperName("subgroup"), value.type(), arguments, body);
}

const WorkgroupEmulation::Size& WorkgroupEmulation::size() {
  if (size_) return *size_;
  const Module& m = pass_.m;
  std::vector<uint64_t> counts;
  for (const KernelInterface& kernel : readInterface(m).kernels) {
    if (!kernel.hasFixedWorkgroup()) continue;
    const auto [x, y, z] = *kernel.workgroup;
    counts.push_back(uint64_t{x.size} * y.size * z.size);
  }
  size_.emplace();
  if (counts.empty() || counts.size() != m.entryPoints.size()) return *size_;
  const auto [least, most] = std::ranges::minmax(counts);
  if (least == 0 || most > UINT32_MAX) return *size_;
  size_->largest = static_cast<uint32_t>(most);
  if (least == most) size_->common = size_->largest;
  return *size_;
}

uint32_t WorkgroupEmulation::slotCount() {
  return std::min(size().largest.value_or(kMaxSlots), kMaxSlots);
}

Expr WorkgroupEmulation::invocationCount(Formula& f) {
  if (size().common) return f(u32Constant(f.b.m, *size().common));
  Expr count = builtIn(f, BuiltIn::WorkgroupSize, 0);
  for (uint32_t axis = 1; axis < 3; ++axis)
    count = count * builtIn(f, BuiltIn::WorkgroupSize, axis);
  return f(count.id());
}

Id WorkgroupEmulation::slot(Expr index, Id type) {
  Builder& b = index.formula().b;
  Module& m = b.m;
  const uint32_t width = bitWidth(m, type);
  const Id element = width == 32 || width == 64 ? type : intType(m, 64);
  const auto perSlot = static_cast<uint32_t>(ceilDiv(width, bitWidth(m, element)));
  Id& variable = scratch_[type];
  if (!variable) {
    variable = addGlobalVariable(m, arrayType(m, element, slotCount() * perSlot),
                                 StorageClass::Workgroup, {}, b.loc);
    setName(m, variable, fmt::format("scratch.{}", describeType(m, type)));
  }
  return b.offsetPointer(variable, index.id(), perSlot * bitWidth(m, element) / 8);
}

Expr WorkgroupEmulation::combine(const Collective& collective, Expr value) {
  const bool usesSubgroups = pass_.target.isShader && pass_.canCompute(value.type()) &&
                             pass_.target.allows(Capability::GroupNonUniformArithmetic) &&
                             collective.operation == GroupOperation::Reduce;
  return pass_.callHelper(collective.helperName("workgroup"), value.type(), {value},
                          [&](ListRef<Expr> params) {
                            return usesSubgroups ? reduceBySubgroups(collective, params[0])
                                                 : scan(collective, params[0]);
                          });
}

// Each subgroup leaves its result in a slot, and every invocation combines the slots.
Expr WorkgroupEmulation::reduceBySubgroups(const Collective& collective, Expr value) {
  Formula& f = value.formula();
  Builder& b = f.b;
  const Id type = value.type(), scope = scopeConstant(b.m, Scope::Subgroup);
  const Id partial =
      b.emit(collective.nonUniformOp, type, {scope, GroupOperation::Reduce, value.id()});
  b.ifThen(b.emit(Op::GroupNonUniformElect, boolType(b.m), {scope}),
           [&] { b.store(slot(builtIn(f, BuiltIn::SubgroupId), type), partial); });
  barrier(b);
  const Expr count = builtIn(f, BuiltIn::NumSubgroups);
  const std::vector<Id> last =
      b.doWhile({expand::identityOf(b.m, collective.kind, type), u32Constant(b.m, 0)},
                [&](std::vector<Id>& carried) {
                  const Expr index = f(carried[1]), part = f(b.load(type, slot(index, type)));
                  carried = {combined(collective, f(carried[0]), part).id(), (index + 1).id()};
                  return (f(carried[1]) < count).id();
                });
  barrier(b);
  return f(last[0]);
}

// Leaves an inclusive scan in the first `count` slots, by doubling the distance each round.
void WorkgroupEmulation::scanSlots(const Collective& collective, Expr own, Expr count, Expr value) {
  Formula& f = value.formula();
  Builder& b = f.b;
  const Id type = value.type(), hasSlot = (own < count).id();
  b.doWhile({value.id(), u32Constant(b.m, 1)}, [&](std::vector<Id>& carried) {
    const Expr sofar = f(carried[0]), distance = f(carried[1]);
    b.ifThen(hasSlot, [&] { b.store(slot(own, type), sofar.id()); });
    barrier(b);
    const Expr takes = f(hasSlot) && own >= distance;
    const Expr before = f(b.load(type, slot(select(takes, own - distance, 0), type)));
    barrier(b);
    carried = {select(takes, combined(collective, before, sofar), sofar).id(),
               (distance << 1).id()};
    return (distance < count).id();
  });
}

Expr WorkgroupEmulation::scan(const Collective& collective, Expr value) {
  Formula& f = value.formula();
  Builder& b = f.b;
  const Id type = value.type();
  const Expr index = builtIn(f, BuiltIn::LocalInvocationIndex), total = invocationCount(f);
  const bool isExclusive = collective.operation == GroupOperation::ExclusiveScan;
  // Takes (combined so far, result, first index), and gives them for the next turn.
  const auto turn = [&](std::vector<Id>& carried) {
    const Expr earlier = f(carried[0]), first = f(carried[2]), own = index - first;
    const Expr count = lesser(total - first, slotCount());
    scanSlots(collective, own, count, value);
    const auto upTo = [&](Expr last) {
      return combined(collective, earlier, f(b.load(type, slot(last, type))));
    };
    const Expr all = upTo(count - 1), last = isExclusive ? own - 1 : own;
    const Expr result =
        collective.operation == GroupOperation::Reduce
            ? all
            : select(last < count, upTo(select(last < count, last, 0)), f(carried[1]));
    carried = {all.id(), result.id(), (first + slotCount()).id()};
    barrier(b);
    return (f(carried[2]) < total).id();
  };
  std::vector<Id> carried{expand::identityOf(b.m, collective.kind, type),
                          collective.firstValue(b.m, type), u32Constant(b.m, 0)};
  if (size().largest == slotCount()) {
    turn(carried);
  } else {
    carried = b.doWhile(carried, turn);
  }
  return f(carried[1]);
}

Expr WorkgroupEmulation::broadcast(Expr value, Expr source) {
  Formula& outer = value.formula();
  // A single component is a linear index, which it is anyway in one dimension.
  Expr isSource = source.toInt(32).lane(0) == (source.lanes() == 1
                                                   ? builtIn(outer, BuiltIn::LocalInvocationIndex)
                                                   : builtIn(outer, BuiltIn::LocalInvocationId, 0));
  for (uint32_t axis = 1; axis < source.lanes(); ++axis) {
    isSource =
        isSource && source.lane(axis).toInt(32) == builtIn(outer, BuiltIn::LocalInvocationId, axis);
  }
  const Id type = value.type();
  return pass_.callHelper("workgroupBroadcast", type, {value, isSource}, [&](ListRef<Expr> params) {
    Formula& f = params[0].formula();
    const Id place = slot(f(u32Constant(f.b.m, 0)), type);
    f.b.ifThen(params[1].id(), [&] { f.b.store(place, params[0].id()); });
    barrier(f.b);
    const Id result = f.b.load(type, place);
    barrier(f.b);
    return f(result);
  });
}

void WorkgroupEmulation::copy(const Inst& inst) {
  Module& m = pass_.m;
  Formula& f = pass_.f;
  const view::GroupAsyncCopy request{inst};
  const Id pointee = pointeeOf(m, m.typeOf(request.target));
  const Id type = laneCount(m, pointee) == 3 ? vectorType(m, scalarOf(m, pointee), 4) : pointee;
  const uint32_t bytes = bitWidth(m, type) / 8 * laneCount(m, type);
  const Id to = untypedPointer(pass_, request.target), from = untypedPointer(pass_, request.source);
  const bool gathers = storageOf(m, m.typeOf(to)) == StorageClass::Workgroup;
  const Expr count = f(f(request.count).toInt(32).id());
  const Expr stride = f(f(request.stride).toInt(32).id());
  const Expr own = builtIn(f, BuiltIn::LocalInvocationIndex), step = invocationCount(f);
  pass_.ifThen((own < count).id(), [&] {
    pass_.doWhile({own.id()}, [&](std::vector<Id>& carried) {
      const Expr index = f(carried[0]), spread = index * stride;
      const Id value =
          pass_.load(type, pass_.offsetPointer(from, (gathers ? spread : index).id(), bytes));
      pass_.store(pass_.offsetPointer(to, (gathers ? index : spread).id(), bytes), value);
      carried[0] = (index + step).id();
      return (f(carried[0]) < count).id();
    });
  });
}

}  // namespace spirula::legalize
