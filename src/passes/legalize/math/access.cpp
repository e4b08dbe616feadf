// OpenCL.std's vector loads, stores and shuffles.
#include <vector>

#include "passes/legalize/common/conversions.h"
#include "passes/legalize/math/builtins.h"

namespace spirula::legalize {
namespace {

struct Access {
  Id type;  // In memory.
  Id pointer;
  uint32_t alignment;
};

// Where the `offset`th value with the lanes of `shape` is. Its operands are (offset, pointer).
Access locate(InstLowering& pass, ClOp op, Id shape, Operands operands) {
  Module& m = pass.m;
  const bool isHalf = op != ClOp::vloadn && op != ClOp::vstoren;
  const bool isAligned =
      op == ClOp::vloada_halfn || op == ClOp::vstorea_halfn || op == ClOp::vstorea_halfn_r;
  const Id type = isHalf ? withScalar(m, shape, floatType(m, 16)) : shape;
  const uint32_t laneBytes = bitWidth(m, type) / 8, lanes = laneCount(m, type);
  const uint32_t stride = laneBytes * (isAligned && lanes == 3 ? 4 : lanes);
  const Id base = untypedPointer(pass, operands[1].id());
  return {type, pass.offsetPointer(base, operands[0].id(), stride), isAligned ? stride : laneBytes};
}

Id lowerLoad(InstLowering& pass, ClOp op, const Inst& inst) {
  const Access access = locate(pass, op, inst.type, view::ExtInst{inst}.arguments);
  const Id loaded = pass.load(access.type, access.pointer, access.alignment);
  return access.type == inst.type ? loaded : pass.floatCast(loaded, inst.type);
}

Id lowerStore(InstLowering& pass, ClOp op, const Inst& inst) {
  const view::ExtInst call{inst};
  Id value = call.argument(0);
  const Access access = locate(pass, op, pass.m.typeOf(value), call.arguments.subspan(1));
  if (access.type != pass.m.typeOf(value)) {
    const bool namesMode = call.arguments.size() == 4;
    const auto mode =
        namesMode ? static_cast<FPRoundingMode>(call.arguments.back().word) : FPRoundingMode::RTE;
    value = roundToFloat(pass, pass.f(value), access.type, mode).id();
  }
  pass.store(access.pointer, value, access.alignment);
  return {};
}

Expr gather(Id type, Expr source, Expr indices) {
  Formula& f = source.formula();
  const Expr within = indices & (source.lanes() - 1);
  return f.fromLanes(type, [&](uint32_t lane) {
    return f.apply(Op::VectorExtractDynamic, scalarOf(f.b.m, type), {source, within.lane(lane)});
  });
}

// Only the mask's bits that can name a lane count.
Id lowerShuffle(InstLowering& pass, const Inst& inst) {
  Formula& f = pass.f;
  const view::ExtInst call{inst};
  const uint32_t sources = call.clOp() == ClOp::shuffle2 ? 2 : 1;
  const Id first = call.argument(0), second = call.argument(sources - 1),
           mask = call.argument(sources);
  const uint32_t lanes = f(first).lanes(), choices = lanes * sources;
  if (isFixedConstant(pass.m, mask)) {
    std::vector<Operand> operands{first, second};
    for (uint32_t lane = 0; lane < f(mask).lanes(); ++lane) {
      const uint64_t index = constantBits(pass.m, pass.extract(mask, lane)).value_or(0);
      operands.emplace_back(static_cast<uint32_t>(index % choices));
    }
    return pass.emit(Op::VectorShuffle, inst.type, operands);
  }
  const Expr indices = f(mask).toInt(32);
  if (first == second) return gather(inst.type, f(first), indices).id();
  const auto body = [&](ListRef<Expr> p) {
    const Expr ofFirst = gather(inst.type, p[0], p[2]), ofSecond = gather(inst.type, p[1], p[2]);
    return select((p[2] & lanes) == 0, ofFirst, ofSecond);
  };
  return pass.callHelper("shuffle2", inst.type, {f(first), f(second), indices}, body).id();
}

}  // namespace

std::optional<Id> lowerAccessBuiltin(InstLowering& pass, ClOp op, const Inst& inst) {
  switch (op) {
  case ClOp::vloadn:
  case ClOp::vload_half:
  case ClOp::vload_halfn:
  case ClOp::vloada_halfn: return lowerLoad(pass, op, inst);
  case ClOp::vstoren:
  case ClOp::vstore_half:
  case ClOp::vstore_half_r:
  case ClOp::vstore_halfn:
  case ClOp::vstore_halfn_r:
  case ClOp::vstorea_halfn:
  case ClOp::vstorea_halfn_r: return lowerStore(pass, op, inst);
  case ClOp::shuffle:
  case ClOp::shuffle2: return lowerShuffle(pass, inst);
  case ClOp::prefetch: return Id{};
  default: return std::nullopt;
  }
}

}  // namespace spirula::legalize
