// NVIDIA's and AMD's intrinsics for work-items, barriers and warps. A warp is a subgroup, whose
// size such code takes for granted; so a kernel that uses one requires that size.
#include <algorithm>
#include <utility>

#include "analysis/call_graph.h"
#include "emit/expand.h"
#include "emit/formula.h"
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {

namespace {

Id wordType(Module& m) { return intType(m, 32); }
Id constant(Module& m, Operand value) { return u32Constant(m, value.word); }

// Work-items

template <BuiltIn Which>
Id readAxis(const IntrinsicCall& call) {
  Builder& b = call.b;
  if (!isInt(b.m, call.type)) return {};
  return b.readBuiltIn(Which, call.type, u32Constant(b.m, call.detail));
}

template <BuiltIn Which>
Id readGivenAxis(const IntrinsicCall& call) {
  Builder& b = call.b;
  if (!isInt(b.m, call.type)) return {};
  return b.readBuiltIn(Which, call.type, b.intCast(call[0], wordType(b.m)));
}

// Three numbers in a record that AMD's runtime gives each launch.
struct LaunchField {
  uint32_t offset, bytes;
  BuiltIn builtIn;
};

// A private copy, of which promotion leaves only what is read. All other fields are zero.
Id launchRecord(const IntrinsicCall& call, uint32_t size, ListRef<LaunchField> fields) {
  Builder& b = call.b;
  const Id type = arrayType(b.m, intType(b.m, 64), size / 8), record = b.localVariable(type);
  b.store(record, nullConstant(b.m, type));
  for (const LaunchField& field : fields) {
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const Id value =
          b.readBuiltIn(field.builtIn, intType(b.m, 8 * field.bytes), u32Constant(b.m, axis));
      b.store(b.offsetPointer(record, field.offset + axis * field.bytes), value);
    }
  }
  return b.emit(Op::PtrCastToGeneric, untypedPointerType(b.m, StorageClass::Generic), {record});
}

Id dispatchPacket(const IntrinsicCall& call) {
  return launchRecord(call, 64, {{4, 2, BuiltIn::WorkgroupSize}, {12, 4, BuiltIn::GlobalSize}});
}

// As in version 5 of AMD's code objects.
Id implicitArguments(const IntrinsicCall& call) {
  return launchRecord(call, 256,
                      {{0, 4, BuiltIn::NumWorkgroups},
                       {12, 2, BuiltIn::WorkgroupSize},
                       {40, 8, BuiltIn::GlobalOffset}});
}

// Barriers

Id allMemory(Module& m) {
  using enum MemorySemantics;
  return constant(m, SequentiallyConsistent | WorkgroupMemory | CrossWorkgroupMemory);
}

void synchronize(Builder& b, Scope scope) {
  b.emit(Op::ControlBarrier, {}, {constant(b.m, scope), constant(b.m, scope), allMemory(b.m)});
}

// Whichever of the numbered barriers it is, the whole block waits there.
Id blockBarrier(const IntrinsicCall& call) {
  synchronize(call.b, Scope::Workgroup);
  return {};
}

Id memoryBarrier(const IntrinsicCall& call) {
  call.b.emit(Op::MemoryBarrier, {}, {u32Constant(call.b.m, call.detail), allMemory(call.b.m)});
  return {};
}

// The predicate is the last argument.
Id votingBarrier(const IntrinsicCall& call) {
  Builder& b = call.b;
  Formula f(b);
  synchronize(b, Scope::Workgroup);
  const Op op = call.detailAs<Op>();
  const Id scope = constant(b.m, Scope::Workgroup);
  const Expr holds = f(call.arguments.back()).toInt(32) != 0;
  const Id result =
      op == Op::GroupIAdd
          ? b.emit(op, wordType(b.m), {scope, GroupOperation::Reduce, holds.toInt(32).id()})
          : b.emit(op, boolType(b.m), {scope, holds.id()});
  return b.intCast(result, call.type);
}

// Warps

class Warp {
 public:
  explicit Warp(const IntrinsicCall& call) : f(call.b), b_(call.b), size_(call.context.warpSize) {
    call.context.warpUsers.insert(b_.function().id);
  }

  Formula f;

  Expr lane() { return f(b_.readBuiltIn(BuiltIn::SubgroupLocalInvocationId, wordType(b_.m))); }

  Id read(Id value, Expr lane) {
    const Id type = b_.m.typeOf(value);
    if (!isInt(b_.m, type) && !isFloat(b_.m, type)) {
      refuse("a warp cannot exchange {}", describeType(b_.m, type));
    }
    return b_.emit(Op::GroupNonUniformShuffle, type,
                   {scope(), value, (lane.toInt(32) & (size_ - 1)).id()});
  }

  // A bit for each lane, in an integer as wide as the warp.
  Expr ballot(Expr holds) {
    const Id words = vectorType(b_.m, wordType(b_.m), 4);
    const Expr bits = f(b_.emit(Op::GroupNonUniformBallot, words, {scope(), holds.id()}));
    return size_ == 32 ? bits.lane(0) : bits.lane(0).toInt(64) | bits.lane(1).toInt(64) << 32;
  }

  Id scope() { return constant(b_.m, Scope::Subgroup); }

 private:
  Builder& b_;
  uint32_t size_;
};

Id warpSize(const IntrinsicCall& call) {
  return bitsConstant(call.b.m, call.type, call.context.warpSize);
}

Id laneNumber(const IntrinsicCall& call) { return Warp(call).lane().to(call.type).id(); }

Id warpBarrier(const IntrinsicCall& call) {
  call.context.warpUsers.insert(call.b.function().id);
  synchronize(call.b, Scope::Subgroup);
  return {};
}

enum class Shuffle : uint8_t { Index, Up, Down, Butterfly };

// The last argument has the bound of a segment in its low byte, and in the next the bits that the
// lanes of a segment share. A lane whose source is out of bounds keeps its value.
Id shuffle(const IntrinsicCall& call) {
  Warp warp(call);
  const size_t first = call.arguments.size() - 3;
  const Expr lane = warp.lane().asSigned();
  const Expr given = (warp.f(call[first + 1]).toInt(32) & 31).asSigned();
  const Expr control = warp.f(call[first + 2]).toInt(32).asSigned();
  const Expr shared = control >> 8 & 31, bound = (lane & shared) | (control & 31 & ~shared);
  const auto kind = call.detailAs<Shuffle>();
  const Expr source = kind == Shuffle::Index  ? (lane & shared) | (given & ~shared)
                      : kind == Shuffle::Up   ? lane - given
                      : kind == Shuffle::Down ? lane + given
                                              : lane ^ given;
  const Expr isInBounds = kind == Shuffle::Up ? source >= bound : source <= bound;
  const Id value = warp.read(call[first], select(isInBounds, source, lane));
  return call.b.m.opOf(call.type) == Op::TypeStruct ? makePair(call.b, value, isInBounds.id())
                                                    : value;
}

enum class Vote : uint8_t { All, Any, Uniform, Ballot };

// Among the lanes of the mask, since others may be at the same instruction with a mask of theirs.
Id vote(const IntrinsicCall& call) {
  Warp warp(call);
  const Expr members = warp.f(call[0]).toInt(32), holds = warp.f(call[1]).toInt(32) != 0;
  const auto lanesWhere = [&](Expr condition) {
    return warp.ballot(condition).toInt(32) & members;
  };
  const auto kind = call.detailAs<Vote>();
  if (kind == Vote::All) return (lanesWhere(!holds) == 0).id();
  const Expr ayes = lanesWhere(holds);
  if (kind == Vote::Uniform) return (lanesWhere(!holds) == 0 || ayes == 0).id();
  return kind == Vote::Any ? (ayes != 0).id() : ayes.id();
}

Id ballot(const IntrinsicCall& call) {
  Warp warp(call);
  const Id holds = call.arguments.empty() ? boolConstant(call.b.m, true) : call[0];
  expectType(call.b.m, holds, boolType(call.b.m));
  return warp.ballot(warp.f(holds)).to(call.type).id();
}

Id readLane(const IntrinsicCall& call) {
  Warp warp(call);
  return warp.read(call[0], warp.f(call[1]));
}

Id readFirstLane(const IntrinsicCall& call) {
  Warp warp(call);
  const Expr active = warp.ballot(warp.f(boolConstant(call.b.m, true)));
  return warp.read(call[0], warp.f(expand::countTrailingZeros(call.b, active.id())));
}

// The first argument counts bytes.
Id permuteBackward(const IntrinsicCall& call) {
  Warp warp(call);
  return warp.read(call[1], warp.f(call[0]) >> 2);
}

// Adds the number of bits that stand for lower lanes, in a mask of 32 lanes from `detail` on.
Id countLowerLanes(const IntrinsicCall& call) {
  if (call.type != wordType(call.b.m)) return {};
  Warp warp(call);
  const Expr count = (warp.lane() - call.detail).asSigned(), one = count.like(1);
  const Expr lower =
      select(count >= 32, -one, select(count <= 0, one - 1, (one << (count & 31)) - 1));
  const Id bits = (warp.f(call[0]) & lower).id();
  return call.b.binary(Op::IAdd, expand::countOnes(call.b, bits), call[1]);
}

Id loadConstant(const IntrinsicCall& call) {
  return call.b.load(call.type, call[0], static_cast<uint32_t>(std::bit_floor(call.immediate(1))));
}

using enum BuiltIn;

constexpr Intrinsic kIntrinsics[] = {
    {"__ockl_get_group_id", "n:n", readGivenAxis<WorkgroupId>},
    {"__ockl_get_local_id", "n:n", readGivenAxis<LocalInvocationId>},
    {"__ockl_get_local_size", "n:n", readGivenAxis<WorkgroupSize>},
    {"__ockl_get_num_groups", "n:n", readGivenAxis<NumWorkgroups>},
    {"amdgcn.ballot", "n:n", ballot},
    {"amdgcn.dispatch.ptr", "p:", dispatchPacket},
    {"amdgcn.ds.bpermute", "i:ii", permuteBackward},
    {"amdgcn.implicitarg.ptr", "p:", implicitArguments},
    {"amdgcn.mbcnt.hi", "i:ii", countLowerLanes, 32},
    {"amdgcn.mbcnt.lo", "i:ii", countLowerLanes, 0},
    {"amdgcn.readfirstlane", "t:t", readFirstLane},
    {"amdgcn.readlane", "t:tn", readLane},
    {"amdgcn.s.barrier", "?:", blockBarrier},
    {"amdgcn.wave.barrier", "?:", warpBarrier},
    {"amdgcn.wavefrontsize", "n:", warpSize},
    {"amdgcn.workgroup.id.x", "n:", readAxis<WorkgroupId>, 0},
    {"amdgcn.workgroup.id.y", "n:", readAxis<WorkgroupId>, 1},
    {"amdgcn.workgroup.id.z", "n:", readAxis<WorkgroupId>, 2},
    {"amdgcn.workitem.id.x", "n:", readAxis<LocalInvocationId>, 0},
    {"amdgcn.workitem.id.y", "n:", readAxis<LocalInvocationId>, 1},
    {"amdgcn.workitem.id.z", "n:", readAxis<LocalInvocationId>, 2},
    {"nvvm.activemask", "n:", ballot},
    {"nvvm.bar.sync", "?:_", blockBarrier},
    {"nvvm.bar.warp.sync", "?:_", warpBarrier},
    {"nvvm.barrier.cta.red.and.aligned.all", "n:_n", votingBarrier, Op::GroupAll},
    {"nvvm.barrier.cta.red.or.aligned.all", "n:_n", votingBarrier, Op::GroupAny},
    {"nvvm.barrier.cta.red.popc.aligned.all", "n:_n", votingBarrier, Op::GroupIAdd},
    {"nvvm.barrier.cta.sync.aligned.all", "?:_", blockBarrier},
    {"nvvm.barrier0", "?:", blockBarrier},
    {"nvvm.barrier0.and", "n:n", votingBarrier, Op::GroupAll},
    {"nvvm.barrier0.or", "n:n", votingBarrier, Op::GroupAny},
    {"nvvm.barrier0.popc", "n:n", votingBarrier, Op::GroupIAdd},
    {"nvvm.cos.approx", "f:f", callOpenCl, ClOp::native_cos},
    {"nvvm.ex2.approx", "f:f", callOpenCl, ClOp::exp2},
    {"nvvm.exit", "?:", lowerTrap},
    {"nvvm.ldg.global.f", "f:pn", loadConstant},
    {"nvvm.ldg.global.i", "i:pn", loadConstant},
    {"nvvm.lg2.approx", "f:f", callOpenCl, ClOp::log2},
    {"nvvm.membar.cta", "?:", memoryBarrier, Scope::Workgroup},
    {"nvvm.membar.gl", "?:", memoryBarrier, Scope::Device},
    {"nvvm.membar.sys", "?:", memoryBarrier, Scope::CrossDevice},
    {"nvvm.read.ptx.sreg.ctaid.x", "n:", readAxis<WorkgroupId>, 0},
    {"nvvm.read.ptx.sreg.ctaid.y", "n:", readAxis<WorkgroupId>, 1},
    {"nvvm.read.ptx.sreg.ctaid.z", "n:", readAxis<WorkgroupId>, 2},
    {"nvvm.read.ptx.sreg.laneid", "n:", laneNumber},
    {"nvvm.read.ptx.sreg.nctaid.x", "n:", readAxis<NumWorkgroups>, 0},
    {"nvvm.read.ptx.sreg.nctaid.y", "n:", readAxis<NumWorkgroups>, 1},
    {"nvvm.read.ptx.sreg.nctaid.z", "n:", readAxis<NumWorkgroups>, 2},
    {"nvvm.read.ptx.sreg.ntid.x", "n:", readAxis<WorkgroupSize>, 0},
    {"nvvm.read.ptx.sreg.ntid.y", "n:", readAxis<WorkgroupSize>, 1},
    {"nvvm.read.ptx.sreg.ntid.z", "n:", readAxis<WorkgroupSize>, 2},
    {"nvvm.read.ptx.sreg.tid.x", "n:", readAxis<LocalInvocationId>, 0},
    {"nvvm.read.ptx.sreg.tid.y", "n:", readAxis<LocalInvocationId>, 1},
    {"nvvm.read.ptx.sreg.tid.z", "n:", readAxis<LocalInvocationId>, 2},
    {"nvvm.read.ptx.sreg.warpsize", "n:", warpSize},
    {"nvvm.rsqrt.approx", "f:f", callOpenCl, ClOp::rsqrt},
    {"nvvm.shfl.sync.bfly", "?:_?nn", shuffle, Shuffle::Butterfly},
    {"nvvm.shfl.sync.down", "?:_?nn", shuffle, Shuffle::Down},
    {"nvvm.shfl.sync.idx", "?:_?nn", shuffle, Shuffle::Index},
    {"nvvm.shfl.sync.up", "?:_?nn", shuffle, Shuffle::Up},
    {"nvvm.sin.approx", "f:f", callOpenCl, ClOp::native_sin},
    {"nvvm.vote.all.sync", "n:nn", vote, Vote::All},
    {"nvvm.vote.any.sync", "n:nn", vote, Vote::Any},
    {"nvvm.vote.ballot.sync", "n:nn", vote, Vote::Ballot},
    {"nvvm.vote.uni.sync", "n:nn", vote, Vote::Uniform},
};

}  // namespace

std::span<const Intrinsic> warpIntrinsics() { return kIntrinsics; }

void requireWarpSize(Context& context) {
  Module& m = context.m;
  IdSet& users = context.warpUsers;
  const auto usesWarps = [&](const Function& function) { return users.contains(function.id); };
  if (std::ranges::none_of(m.functions, usesWarps)) return;
  const CallGraph graph(m, CallGraph::Roots::All);
  for (const CallGraph::Node* node : graph.postorder()) {
    for (const Id call : node->calls) {
      if (users.contains(view::Call{m[call]}.callee)) users.insert(node->function->id);
    }
  }
  for (const Id entryPoint : m.entryPoints) {
    const Id kernel = view::EntryPoint{m[entryPoint]}.function;
    if (users.contains(kernel) || m.mayHave(Op::FunctionPointerCallINTEL)) {
      addExecutionMode(m, kernel, ExecutionMode::SubgroupSize, {context.warpSize});
    }
  }
}

}  // namespace spirula::from_llvm
