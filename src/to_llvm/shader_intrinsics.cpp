// The math and the subgroup operations that are one intrinsic each.
#include <llvm/ADT/SmallVector.h>

#include "to_llvm/shader.h"

namespace spirula::to_llvm {
namespace {

// Each of these is empty if there is no such intrinsic.
std::string_view intrinsicFor(GlslOp op) {
  switch (op) {
  case GlslOp::Round:
  case GlslOp::RoundEven: return "roundeven";
  case GlslOp::Trunc: return "trunc";
  case GlslOp::FAbs: return "fabs";
  case GlslOp::SAbs: return "abs";
  case GlslOp::Floor: return "floor";
  case GlslOp::Ceil: return "ceil";
  case GlslOp::Fract: return "spv.frac";
  case GlslOp::Radians: return "spv.radians";
  case GlslOp::Degrees: return "spv.degrees";
  case GlslOp::Sin: return "sin";
  case GlslOp::Cos: return "cos";
  case GlslOp::Tan: return "tan";
  case GlslOp::Asin: return "asin";
  case GlslOp::Acos: return "acos";
  case GlslOp::Atan: return "atan";
  case GlslOp::Sinh: return "sinh";
  case GlslOp::Cosh: return "cosh";
  case GlslOp::Tanh: return "tanh";
  case GlslOp::Atan2: return "atan2";
  case GlslOp::Pow: return "pow";
  case GlslOp::Exp: return "exp";
  case GlslOp::Log: return "log";
  case GlslOp::Exp2: return "exp2";
  case GlslOp::Log2: return "log2";
  case GlslOp::Sqrt: return "sqrt";
  case GlslOp::InverseSqrt: return "spv.rsqrt";
  case GlslOp::FMin:
  case GlslOp::NMin: return "minnum";
  case GlslOp::FMax:
  case GlslOp::NMax: return "maxnum";
  case GlslOp::UMin: return "umin";
  case GlslOp::SMin: return "smin";
  case GlslOp::UMax: return "umax";
  case GlslOp::SMax: return "smax";
  case GlslOp::FClamp:
  case GlslOp::NClamp: return "spv.nclamp";
  case GlslOp::UClamp: return "spv.uclamp";
  case GlslOp::SClamp: return "spv.sclamp";
  case GlslOp::FMix: return "spv.lerp";
  case GlslOp::Step: return "spv.step";
  case GlslOp::SmoothStep: return "spv.smoothstep";
  case GlslOp::Fma: return "fma";
  case GlslOp::Length: return "spv.length";
  case GlslOp::Distance: return "spv.distance";
  case GlslOp::Cross: return "spv.cross";
  case GlslOp::Normalize: return "spv.normalize";
  case GlslOp::FaceForward: return "spv.faceforward";
  case GlslOp::Reflect: return "spv.reflect";
  case GlslOp::FindILsb: return "spv.firstbitlow";
  case GlslOp::FindSMsb: return "spv.firstbitshigh";
  case GlslOp::FindUMsb: return "spv.firstbituhigh";
  default: return {};
  }
}

std::string_view intrinsicFor(Op op) {
  switch (op) {
  case Op::Dot: return "spv.fdot";
  case Op::Any: return "spv.any";
  case Op::All: return "spv.all";
  case Op::IsNan: return "spv.isnan";
  case Op::IsInf: return "spv.isinf";
  default: return {};
  }
}

std::string_view voteFor(Op op) {
  switch (op) {
  case Op::GroupNonUniformElect: return "spv.wave.is.first.lane";
  case Op::GroupNonUniformAll: return "spv.wave.all";
  case Op::GroupNonUniformAny: return "spv.wave.any";
  case Op::GroupNonUniformBallot: return "spv.wave.ballot";
  default: return {};
  }
}

std::string_view reductionFor(Op op) {
  switch (op) {
  case Op::GroupNonUniformIAdd:
  case Op::GroupNonUniformFAdd: return "spv.wave.reduce.sum";
  case Op::GroupNonUniformSMin:
  case Op::GroupNonUniformFMin: return "spv.wave.reduce.min";
  case Op::GroupNonUniformSMax:
  case Op::GroupNonUniformFMax: return "spv.wave.reduce.max";
  case Op::GroupNonUniformUMin: return "spv.wave.reduce.umin";
  case Op::GroupNonUniformUMax: return "spv.wave.reduce.umax";
  default: return {};
  }
}

enum class Overloaded : uint8_t { No, OnFirstArgument };

Value callIntrinsic(const Operation& o, std::string_view name, Operands operands,
                    Overloaded overloaded = Overloaded::OnFirstArgument) {
  llvm::SmallVector<Value, 3> arguments;
  for (const Operand operand : operands) arguments.push_back(o[operand.id()]);
  // Whether the least integer gives poison.
  if (name == "abs") arguments.push_back(o.constants().number(o.types().boolean(), 0));
  llvm::SmallVector<const Type*, 1> overloads;
  if (overloaded != Overloaded::No) overloads.push_back(arguments[0].type);
  return o.b.intrinsic(fmt::format("llvm.{}", name), overloads, o.type(), arguments);
}

Value math(const Operation& o) {
  const view::ExtInst call{o.inst};
  const std::string_view name = intrinsicFor(call.glslOp());
  if (name.empty()) {
    refuseInShader(o.inst, spec::findExtInst(spec::of(ExtSet::GlslStd450), call.number)->name);
  }
  return callIntrinsic(o, name, call.arguments);
}

// The scope comes first, and in Vulkan is always the subgroup.
Operands afterScope(const Inst& inst) { return inst.operands(1); }

Value reduce(const Operation& o) {
  const Operands operands = afterScope(o.inst);
  if (operands.front() != GroupOperation::Reduce) refuseInShader(o.inst, "a scan or a cluster");
  return callIntrinsic(o, reductionFor(o.inst.op), operands.subspan(1));
}

}  // namespace

Handler shaderIntrinsicHandler(const Module& m, const Inst& inst) {
  if (inst.op == Op::ExtInst && extSetOf(m, inst) == &spec::of(ExtSet::GlslStd450)) return math;
  if (!reductionFor(inst.op).empty()) return reduce;
  if (!intrinsicFor(inst.op).empty()) {
    return [](const Operation& o) {
      return callIntrinsic(o, intrinsicFor(o.inst.op), o.inst.operands());
    };
  }
  if (!voteFor(inst.op).empty()) {
    return [](const Operation& o) {
      return callIntrinsic(o, voteFor(o.inst.op), afterScope(o.inst), Overloaded::No);
    };
  }
  if (inst.op != Op::GroupNonUniformShuffle && inst.op != Op::GroupNonUniformBroadcast) {
    return nullptr;
  }
  return
      [](const Operation& o) { return callIntrinsic(o, "spv.wave.readlane", afterScope(o.inst)); };
}

}  // namespace spirula::to_llvm
