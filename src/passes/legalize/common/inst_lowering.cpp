#include "passes/legalize/common/inst_lowering.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace spirula::legalize {

bool canCompute(const Module& m, const Target& target, Id type) {
  const uint32_t width = bitWidth(m, type);
  if (isFloat(m, type)) {
    if (width == 32 || isBFloat16(m, type)) return width == 32;
    if (width == 8) return target.allows(Capability::Float8EXT);
    return target.allows(width == 16 ? Capability::Float16 : Capability::Float64);
  }
  return !isInt(m, type) || hasIntWidth(target, width);
}

std::optional<ClOp> openClOpOf(const Module& m, const Inst& inst) {
  if (inst.op != Op::ExtInst) return std::nullopt;
  const view::ExtInst call{inst};
  return call.set == m.openClImport() ? std::optional(call.clOp()) : std::nullopt;
}

Id untypedPointer(Builder& b, Id pointer) {
  Module& m = b.m;
  if (m.opOf(pointer) == Op::Bitcast) {
    const Id source = view::Unary{m[pointer]}.value;
    if (isUntypedPointer(m, m.typeOf(source))) return source;
  }
  return b.bitcast(pointer, untypedPointerType(m, storageOf(m, m.typeOf(pointer))));
}

void InstLowering::run() {
  // Helpers are appended on the way, which an iterator would not survive.
  for (size_t next = 0; next < m.functions.size();) {
    Function& function = m.functions[next++];
    beforeFunction(function);
    if (wantsAnyOf(function))
      rewrite(
          function, [&](Id inst) { return hasWork(inst); }, [&](Id inst) { return visit(inst); });
    afterFunction();
  }
}

bool InstLowering::wantsAnyOf(const Function& function) {
  return std::ranges::any_of(function.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.insts, [&](Id inst) { return hasWork(inst); });
  });
}

// The depth of the recursion is that of the lowering rules, not of the input.
Id InstLowering::visit(Id inst) {
  const size_t startBlock = blockIndex(), start = block().insts.size();
  f.clear();
  const Id result = lower(inst);
  if (blockIndex() != startBlock) return result;

  std::vector<Id>& insts = block().insts;
  const auto first = std::find_if(insts.begin() + static_cast<ptrdiff_t>(start), insts.end(),
                                  [&](Id emitted) { return hasWork(emitted); });
  if (first == insts.end()) return result;
  const size_t base = pending_.size();
  pending_.insert(pending_.end(), first, insts.end());
  insts.erase(first, insts.end());
  for (size_t next = base; next < pending_.size(); ++next) {
    const Id emitted = pending_[next];
    place(emitted, hasWork(emitted) ? visit(emitted) : emitted);
  }
  pending_.resize(base);
  return result;
}

Expr InstLowering::callHelper(std::string_view name, Id resultType, ListRef<Expr> arguments,
                              HelperBody body) {
  const Id firstType = arguments[0].type();
  Id& helper = helpers_[{std::string(name), resultType, firstType}];
  if (!helper) {
    std::vector<Id> types;
    for (const Expr& argument : arguments) types.push_back(argument.type());
    Function& function = addFunction(m, resultType, types, loc);
    helper = function.id;
    // Drivers that go through LLVM tell functions apart by name.
    setName(m, helper, fmt::format("{}.{}", name, helpers_.size()));
    Builder inner(m);
    inner.loc = loc;
    inner.enter(function);
    inner.startBlock(inner.newLabel());
    Formula formula(inner);
    std::vector<Expr> params;
    params.reserve(types.size());
    for (size_t index = 0; index < types.size(); ++index) {
      params.push_back(formula(function.params[index], arguments[index].sign()));
    }
    inner.emit(Op::ReturnValue, {}, {body(params).id()});
  }
  std::vector<Operand> operands{helper};
  for (const Expr& argument : arguments) operands.emplace_back(argument.id());
  return f(emit(Op::FunctionCall, resultType, operands));
}

Expr InstLowering::callForLanes(std::string_view name, Id resultType, ListRef<Expr> arguments,
                                HelperBody body) {
  std::vector<Expr> scalars;
  return f.fromLanes(resultType, [&](uint32_t lane) {
    scalars.clear();
    for (const Expr& argument : arguments) scalars.push_back(argument.lane(lane));
    return callHelper(name, scalarOf(m, resultType), scalars, body);
  });
}

Expr InstLowering::callOnceInBlock(std::string_view name, Id resultType, Expr argument,
                                   uint32_t lane, HelperBody body) {
  if (std::exchange(sharingBlock_, currentLabel()) != currentLabel()) sharedCalls_.clear();
  Id& call = sharedCalls_[{std::string(name), argument.id(), lane}];
  if (!call) call = callHelper(name, resultType, {argument.lane(lane)}, body).id();
  return f(call);
}

Id InstLowering::annotationsFor(FastMath freedoms) {
  Id& list = freedoms_[{freedoms.flags, std::bit_cast<uint32_t>(freedoms.maxError)}];
  if (!list) list = fastMathAnnotations(m, freedoms);
  return list;
}

Id InstLowering::emitWith(FastMath freedoms, Expr value) {
  fastMath = annotationsFor(freedoms);
  const Id result = value.id();
  fastMath = {};
  return result;
}

Id InstLowering::computeInSingle(const Inst& inst) {
  const auto widened = [&](Id type) {
    const bool isNarrow = type && isFloat(m, type) && bitWidth(m, type) < 32;
    return isNarrow ? withScalar(m, type, floatType(m, 32)) : type;
  };
  const Id wide = m.create(inst.op, widened(inst.type), inst.operands(), loc);
  m[wide].line = line;
  fastMath = annotationsFor(fastMathOf(m, inst));
  m[wide].annotations = fastMath;
  m.forEachIdOperand(m[wide], [&](Operand& operand) {
    const Id type = m.typeOf(operand.id());
    if (widened(type) != type) operand = floatCast(operand.id(), widened(type));
  });
  append(wide);
  const Id result = m.typeOf(wide) == inst.type ? wide : floatCast(wide, inst.type);
  fastMath = {};
  return result;
}

}  // namespace spirula::legalize
