#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "passes/legalize/groups/ballots.h"
#include "passes/legalize/groups/collectives.h"
#include "passes/legalize/groups/groups.h"
#include "passes/legalize/groups/views.h"

namespace spirula::legalize {
namespace {

using expand::Combine;

struct ArithmeticOps {
  Op uniform;
  Op nonUniform;
  Combine kind;
};

constexpr std::array<ArithmeticOps, 16> kArithmetic{{
    {Op::GroupIAdd, Op::GroupNonUniformIAdd, Combine::Add},
    {Op::GroupFAdd, Op::GroupNonUniformFAdd, Combine::Add},
    {Op::GroupSMin, Op::GroupNonUniformSMin, Combine::SignedMin},
    {Op::GroupUMin, Op::GroupNonUniformUMin, Combine::UnsignedMin},
    {Op::GroupFMin, Op::GroupNonUniformFMin, Combine::MinNum},
    {Op::GroupSMax, Op::GroupNonUniformSMax, Combine::SignedMax},
    {Op::GroupUMax, Op::GroupNonUniformUMax, Combine::UnsignedMax},
    {Op::GroupFMax, Op::GroupNonUniformFMax, Combine::MaxNum},
    {Op::GroupIMulKHR, Op::GroupNonUniformIMul, Combine::Mul},
    {Op::GroupFMulKHR, Op::GroupNonUniformFMul, Combine::Mul},
    {Op::GroupBitwiseAndKHR, Op::GroupNonUniformBitwiseAnd, Combine::And},
    {Op::GroupBitwiseOrKHR, Op::GroupNonUniformBitwiseOr, Combine::Or},
    {Op::GroupBitwiseXorKHR, Op::GroupNonUniformBitwiseXor, Combine::Xor},
    {Op::GroupLogicalAndKHR, Op::GroupNonUniformLogicalAnd, Combine::And},
    {Op::GroupLogicalOrKHR, Op::GroupNonUniformLogicalOr, Combine::Or},
    {Op::GroupLogicalXorKHR, Op::GroupNonUniformLogicalXor, Combine::Xor},
}};

// A kernel's barriers are left to the pass `scopes`.
bool isGroupOp(const Target& target, const spec::OpSpec& row) {
  if (row.category != Category::Barrier)
    return row.category == Category::Group || row.category == Category::NonUniform;
  return target.isShader || (row.op != Op::ControlBarrier && row.op != Op::MemoryBarrier);
}

constexpr OpcodeMask kMayBeGroupOp([](Op op) {
  return op == Op::ControlBarrier || op == Op::MemoryBarrier ||
         (op >= Op::GroupAsyncCopy && op <= Op::GroupNonUniformQuadSwap);
});

const ArithmeticOps* findArithmetic(Op op) {
  const auto* found = std::ranges::find_if(kArithmetic, [&](const ArithmeticOps& row) {
    return row.uniform == op || row.nonUniform == op;
  });
  return found == kArithmetic.end() ? nullptr : found;
}

class GroupLowering final : public InstLowering {
 public:
  GroupLowering(Module& module, const PassContext& context)
      : InstLowering(module, context.target),
        hasWorkaround_(context.options.workarounds.subgroups) {
    if (!m.mayHave(Op::TypeEvent)) watchOnly(kMayBeGroupOp);
  }

 private:
  bool wants(Id id) override {
    return isGroupOp(target, spec::of(m.opOf(id))) || movesEvent(m[id]);
  }

  // A shader's copies need no events, and it has no type for them.
  bool movesEvent(const Inst& inst) const {
    if (!target.isShader || !m.mayHave(Op::TypeEvent)) return false;
    const Id type = inst.op == Op::Store ? m.typeOf(view::Store{inst}.value) : inst.type;
    return type && m.opOf(type) == Op::TypeEvent && inst.op != Op::FunctionCall;
  }

  Id lower(Id id) override {
    const Inst& inst = m[id];
    if (const ArithmeticOps* ops = findArithmetic(inst.op)) return lowerArithmetic(id, *ops);
    if (isGroupOp(target, spec::of(inst.op)) && prefersShuffles(target, inst.op, hasWorkaround_)) {
      if (const Id result = lowerToShuffle(*this, inst)) return result;
    }
    switch (inst.op) {
    case Op::ControlBarrier: return lowerBarrier(id);
    case Op::MemoryBarrier: return lowerFence(id);
    case Op::GroupAll:
    case Op::GroupAny: return lowerVote(id);
    case Op::GroupBroadcast:
    case Op::GroupNonUniformBroadcast: return lowerBroadcast(id);
    case Op::GroupNonUniformShuffle:
    case Op::GroupNonUniformShuffleXor: return target.isShader ? id : moveAsWords(id);
    case Op::GroupAsyncCopy:
      if (!target.isShader) return id;
      workgroup_.copy(inst);
      return undefValue(m, inst.type);
    case Op::GroupWaitEvents: {
      if (!target.isShader) return id;
      const Id scope = view::Group{inst}.scope;
      emit(Op::ControlBarrier, {},
           {scope, scope,
            constant(MemorySemantics::WorkgroupMemory | MemorySemantics::UniformMemory)});
      return {};
    }
    default:
      if (!movesEvent(inst)) return id;
      return inst.type ? undefValue(m, inst.type) : Id{};
    }
  }

  Id constant(Operand value) { return u32Constant(m, value.word); }

  // Vulkan needs constants, so what is known only at run time is taken at its strongest.
  Scope scopeOf(Id operand, Scope strongest) const {
    const std::optional<uint64_t> bits = constantBits(m, operand);
    return bits && static_cast<Scope>(*bits) != Scope::CrossDevice ? static_cast<Scope>(*bits)
                                                                   : strongest;
  }

  bool isWorkgroup(Id execution) const {
    return scopeOf(execution, Scope::Workgroup) != Scope::Subgroup;
  }
  bool isOverWorkgroup(const Inst& inst) const { return isWorkgroup(view::Group{inst}.scope); }

  Scope memoryScope(Id operand) const {
    const Scope scope = scopeOf(operand, Scope::Device);
    const bool isMissing =
        scope == Scope::Invocation ||
        (scope == Scope::Subgroup && !target.allows(Capability::GroupNonUniform));
    return isMissing ? Scope::Workgroup : scope;
  }

  // Vulkan has no sequential consistency, and wants an ordering and some storage, or neither.
  MemorySemantics shaderSemantics(Id scope, Id operand, bool isFence) const {
    using enum MemorySemantics;
    if (scopeOf(scope, Scope::Device) == Scope::Invocation) return None;
    const auto given = static_cast<MemorySemantics>(
        constantBits(m, operand)
            .value_or(static_cast<uint32_t>(AcquireRelease | UniformMemory | WorkgroupMemory)));
    MemorySemantics storage = given & (UniformMemory | WorkgroupMemory | ImageMemory);
    if (hasBits(given, CrossWorkgroupMemory)) storage |= UniformMemory;
    const MemorySemantics order =
        given & (Acquire | Release | AcquireRelease | SequentiallyConsistent);
    if (storage == None || (isFence && order == None)) return None;
    return storage | (order == Acquire || order == Release ? order : AcquireRelease);
  }

  Id lowerBarrier(Id id) {
    const view::ControlBarrier barrier{m[id]};
    const Scope execution = isWorkgroup(barrier.execution) ? Scope::Workgroup : Scope::Subgroup;
    m.define(id, Op::ControlBarrier, {},
             {constant(execution), constant(memoryScope(barrier.scope)),
              constant(shaderSemantics(barrier.scope, barrier.semantics, false))});
    return id;
  }

  Id lowerFence(Id id) {
    const view::MemoryBarrier fence{m[id]};
    const MemorySemantics semantics = shaderSemantics(fence.scope, fence.semantics, true);
    if (semantics == MemorySemantics::None) return {};
    m.define(id, Op::MemoryBarrier, {}, {constant(memoryScope(fence.scope)), constant(semantics)});
    return id;
  }

  bool hasUniformOps() const { return !target.isShader && target.allows(Capability::Groups); }

  Id lowerVote(Id id) {
    const Inst& inst = m[id];
    if (hasUniformOps()) return id;
    const bool isAll = inst.op == Op::GroupAll;
    if (!isOverWorkgroup(inst)) {
      return emit(isAll ? Op::GroupNonUniformAll : Op::GroupNonUniformAny, inst.type,
                  inst.operands());
    }
    const view::GroupValue vote{inst};
    return emit(isAll ? Op::GroupLogicalAndKHR : Op::GroupLogicalOrKHR, inst.type,
                {vote.scope, GroupOperation::Reduce, vote.value});
  }

  Id lowerBroadcast(Id id) {
    const Inst& inst = m[id];
    const view::GroupMove move{inst};
    const Expr value = f(move.value), source = f(move.lane);
    if (inst.op == Op::GroupBroadcast ? hasUniformOps() : !target.isShader) return moveAsWords(id);
    if (!isOverWorkgroup(inst)) {
      // Before SPIR-V 1.5, the source of a broadcast is a constant.
      const Id lane = source.toInt(32).id();
      const Op op =
          constantBits(m, lane) ? Op::GroupNonUniformBroadcast : Op::GroupNonUniformShuffle;
      return op == inst.op && lane == source.id()
                 ? id
                 : emit(op, inst.type, {move.scope, value.id(), lane});
    }
    return inWords(value, [&](Expr word) { return workgroup_.broadcast(word, source); });
  }

  // In OpenCL, only extensions let a broadcast or a shuffle take narrow types or vectors.
  Id moveAsWords(Id id) {
    const Inst& inst = m[id];
    const view::GroupMove move{inst};
    const Expr value = f(move.value);
    if (value.width() >= 32 && !isVector(m, inst.type)) return id;
    return inWords(value, [&](Expr word) {
      return f(emit(inst.op, word.type(), {move.scope, word.id(), move.lane}));
    });
  }

  // Moves each lane by itself, as 32 bits or more.
  Id inWords(Expr value, FunctionRef<Expr(Expr)> move) {
    const auto moveLane = [&](uint32_t lane) {
      const Expr scalar = value.lane(lane), bits = scalar.bits();
      if (scalar.width() >= 32) return move(scalar);
      return move(bits.toInt(32)).to(bits.type()).reinterpret(scalar.type());
    };
    return f.fromLanes(value.type(), moveLane).id();
  }

  // The instruction that the target has for this work, whatever the type.
  std::optional<Op> nativeOp(const Inst& inst, const ArithmeticOps& ops) const {
    if (target.isShader) {
      const bool isClustered =
          view::GroupArithmetic{inst}.operation == GroupOperation::ClusteredReduce;
      const Capability needed = isClustered ? Capability::GroupNonUniformClustered
                                            : Capability::GroupNonUniformArithmetic;
      return !isOverWorkgroup(inst) && target.allows(needed) ? std::optional(ops.nonUniform)
                                                             : std::nullopt;
    }
    if (inst.op == ops.nonUniform && !isOverWorkgroup(inst)) {
      return prefersShuffles(target, inst.op, hasWorkaround_) ? std::nullopt
                                                              : std::optional(inst.op);
    }
    return target.allows(spec::of(ops.uniform).availability) ? std::optional(ops.uniform)
                                                             : std::nullopt;
  }

  // The same operation on another value.
  Expr again(const Inst& inst, Op op, Expr value) {
    std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    operands[view::GroupArithmetic::kValue] = value.id();
    return f(emit(op, value.type(), operands));
  }

  // In the top bits of a word, a value orders, wraps and has identities as it did before.
  Id lowerInWord(const Inst& inst, const ArithmeticOps& ops) {
    const Expr value = f(view::GroupArithmetic{inst}.value);
    const uint32_t width = value.width() < 32 ? 32 : 64;
    const uint32_t spare = ops.kind == Combine::Mul ? 0 : width - value.width();
    // The table has the bitwise operations before the logical ones.
    const ArithmeticOps& bitwise = *std::ranges::find(kArithmetic, ops.kind, &ArithmeticOps::kind);
    const Op op = inst.op == ops.uniform ? bitwise.uniform : bitwise.nonUniform;
    return (again(inst, op, value.toInt(width) << spare) >> spare).to(inst.type).id();
  }

  Id lowerArithmetic(Id id, const ArithmeticOps& ops) {
    const Inst& inst = m[id];
    const view::GroupArithmetic arithmetic{inst};
    if (arithmetic.operation > GroupOperation::ClusteredReduce) return id;
    const Expr value = f(arithmetic.value);
    const std::optional<Op> native = nativeOp(inst, ops);
    const bool isLogical = ops.nonUniform >= Op::GroupNonUniformLogicalAnd;
    if (value.isFloat() && value.width() < 32) return computeInSingle(inst);
    if (value.width() < 64 && value.width() != 32 && !(isLogical && native))
      return lowerInWord(inst, ops);
    if (native && canCompute(inst.type) && (target.isShader || !isVector(m, inst.type))) {
      return *native == inst.op ? id : again(inst, *native, value).id();
    }
    const Collective collective{
        ops.kind, ops.nonUniform, arithmetic.operation,
        isOverWorkgroup(inst) || (inst.op == ops.uniform && !target.isShader),
        arithmetic.clusterSize};
    return f
        .fromLanes(inst.type,
                   [&](uint32_t lane) {
                     const Expr scalar = value.lane(lane);
                     if (native && canCompute(inst.type)) return again(inst, *native, scalar);
                     return isOverWorkgroup(inst) ? workgroup_.combine(collective, scalar)
                                                  : combineByShuffles(*this, collective, scalar);
                   })
        .id();
  }

  bool hasWorkaround_;
  WorkgroupEmulation workgroup_{*this};
};

}  // namespace

void groups(Module& m, const PassContext& context) {
  const auto matters = [&](Op op) { return isGroupOp(context.target, spec::of(op)); };
  if (std::ranges::any_of(m.opsMade(), matters)) GroupLowering(m, context).run();
}

}  // namespace spirula::legalize
