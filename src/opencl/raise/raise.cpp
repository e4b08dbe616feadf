#include "opencl/raise/raise.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "opencl/raise/raising.h"

namespace spirula::opencl {
namespace {

bool isPointerCast(Op op) {
  return op == Op::Bitcast || op == Op::CopyObject || op == Op::PtrCastToGeneric ||
         op == Op::GenericCastToPtr;
}

// A pointer to a built-in variable, or to one of its components.
struct BuiltInAddress {
  Id variable;
  Id component;
};

class BuiltinRaiser {
 public:
  BuiltinRaiser(Module& m, BuiltinNames names, FunctionRef<bool(const Inst&)> stays)
      : m_(m), r_(m, names), stays_(stays) {}

  void run() {
    for (const Id global : m_.globals) {
      if (isVariableOp(m_.opOf(global)) && hasDecoration(m_, global, Decoration::BuiltIn)) {
        addresses_[global] = {global, {}};
      }
    }
    // Raising adds declarations, which need no visit.
    for (size_t index = 0, count = m_.functions.size(); index < count; ++index) {
      if (!m_.functions[index].blocks.empty()) raise(m_.functions[index]);
    }
  }

 private:
  void raise(Function& function) {
    if (m_.mayHave(Op::ConstantSampler) || m_.mayHave(Op::TypeCooperativeMatrixKHR)) {
      initializeHandles(function);
    }
    hasSampledImages_ = false;
    r_.b.rewrite(function, [&](Id id) { return visit(id); });
    if (hasSampledImages_) raiseSampledImages(function);
  }

  Id visit(Id id) {
    const Inst& inst = m_[id];
    if (inst.op == Op::Load) {
      const BuiltInAddress address = addressOf(view::Load{inst}.pointer);
      return address.variable ? readBuiltIn(inst, address) : id;
    }
    if (inst.op == Op::CompositeExtract && inst.size == 2) {
      const view::CompositeExtract extract{inst};
      const Id built = r_.b.resolve(extract.composite);
      if (built != extract.composite && isVector(m_, m_.typeOf(built)))
        return r_.b.extract(built, extract.indices.front().word);
    }
    if (inst.type && isPointer(m_, inst.type)) {
      const BuiltInAddress address = derive(inst.op, inst.operands());
      if (address.variable) {
        addresses_[id] = address;
        return address.variable;  // For any use but a load, which then is refused.
      }
    }
    if (stays_(inst)) return id;
    checkOperands(inst);
    if (const Id converted = raiseEncodingConversion(r_, inst)) return converted;
    if (r_.names != BuiltinNames::Spirv) {
      // OpenCL C passes the image and the sampler apart.
      hasSampledImages_ |= inst.op == Op::SampledImage;
      if (inst.op == Op::SampledImage) return id;
      if (const Id result = raiseAsOpenCl(inst)) return result;
    }
    return raiseAsSpirv(r_, inst);
  }

  // The verifier has no rules for some of the rarer instructions, and each argument needs a value.
  void checkOperands(const Inst& inst) const {
    if (inst.op == Op::ExtInst || inst.op == Op::CooperativeMatrixLengthKHR) return;
    const bool takesFunction =
        spec::of(inst.op).category == Category::Enqueue || inst.op == Op::TaskSequenceCreateALTERA;
    m_.forEachId(inst, [&](Id operand) {
      const Id type = m_.typeOf(operand);
      if (m_.opOf(operand) == Op::Function ? takesFunction : type && m_.opOf(type) != Op::TypeVoid)
        return;
      fail(inst.loc, "Op{} needs values, and one operand is an Op{}", spec::nameOf(inst.op),
           spec::nameOf(m_.opOf(operand)));
    });
  }

  Id raiseAsOpenCl(const Inst& inst) {
    switch (inst.op) {
    case Op::ExtInst: return takesOwnType(inst) ? raiseMath(inst) : raiseExtended(r_, inst);
    case Op::Image: {
      const Inst& source = m_[view::Unary{inst}.value];
      return source.op == Op::SampledImage ? view::SampledImage{source}.image : Id{};
    }
    case Op::ImageSampleExplicitLod: return raiseImageRead(r_, inst);
    case Op::ImageQuerySizeLod: return raiseImageQuery(r_, inst);
    case Op::AtomicCompareExchangeWeak: return raiseAtomic(r_, inst);
    default: break;
    }
    if (const Id converted = raiseConversion(r_, inst)) return converted;
    for (const Row* row : r_.rowsOf(inst.op)) {
      if (row->form != Form::Direct) return raiseSpecial(inst, *row);
      if (const Id result = raiseDirect(r_, inst, *row)) return result;
    }
    return {};
  }

  // Whether it has arguments, and each is a value of the result's type.
  bool takesOwnType(const Inst& inst) const {
    size_t count = 0;
    m_.forEachId(inst, [&](Id operand) { count += m_.typeOf(operand) == inst.type ? 1 : 0; });
    return count != 0 && count == view::ExtInst{inst}.arguments.size();
  }

  // That type alone then chooses the overload, so each later call is like the first.
  Id raiseMath(const Inst& inst) {
    const view::ExtInst math{inst};
    Id& callee = mathCallees_[uint64_t{math.number} << 32 | inst.type.raw];
    if (callee) {
      operands_.assign(1, callee);
      operands_.insert(operands_.end(), math.arguments.begin(), math.arguments.end());
      return r_.b.emit(Op::FunctionCall, inst.type, operands_);
    }
    const Id result = raiseExtended(r_, inst);
    if (result && m_.opOf(result) == Op::FunctionCall) {
      const view::Call call{m_[result]};
      if (std::ranges::equal(call.arguments, math.arguments)) callee = call.callee;
    }
    return result;
  }

  Id raiseSpecial(const Inst& inst, const Row& row) {
    switch (row.form) {
    case Form::SignTest: return raiseSignTest(r_, inst, row);
    case Form::Dot:
    case Form::PackedDot: return raiseDot(r_, inst);
    case Form::Broadcast: return raiseBroadcast(r_, inst);
    case Form::Barrier: return raiseBarrier(r_, inst, row);
    case Form::Fence: return raiseFence(r_, inst);
    case Form::LegacyAtomic:
    case Form::Atomic: return raiseAtomic(r_, inst);
    case Form::AddressSpaceQuery: return raiseAddressSpaceQuery(r_, inst);
    case Form::ReadImage: return raiseImageRead(r_, inst);
    case Form::WriteImage: return raiseImageWrite(r_, inst);
    case Form::ImageQuery: return raiseImageQuery(r_, inst);
    case Form::NdRange: return raiseNdRange(r_, inst);
    case Form::Enqueue: return raiseEnqueue(r_, inst);
    default: return {};
    }
  }

  BuiltInAddress addressOf(Id pointer) const {
    const Inst& inst = m_[pointer];
    if (inst.op != Op::SpecConstantOp) return addresses_.get(pointer);
    const view::SpecConstantOp constant{inst};
    return derive(constant.op, constant.operands);
  }

  BuiltInAddress derive(Op op, Operands operands) const {
    if (isPointerCast(op)) return addressOf(operands[0].id());
    const bool isUntyped =
        op == Op::UntypedAccessChainKHR || op == Op::UntypedInBoundsAccessChainKHR ||
        op == Op::UntypedPtrAccessChainKHR || op == Op::UntypedInBoundsPtrAccessChainKHR;
    const bool isTyped = op == Op::AccessChain || op == Op::InBoundsAccessChain ||
                         op == Op::PtrAccessChain || op == Op::InBoundsPtrAccessChain;
    if (!isTyped && !isUntyped) return {};
    const Operands chain = operands.subspan(isUntyped ? 1 : 0);
    BuiltInAddress address = addressOf(chain[0].id());
    if (address.variable && chain.size() > 1) {
      // Only the last index can be other than zero, and it counts components.
      const Id index = chain.back().id();
      const bool addsNothing = constantBits(m_, index) == 0U;
      if (address.component && !addsNothing) return {};
      if (!addsNothing) address.component = index;
    }
    return address;
  }

  Id readBuiltIn(const Inst& load, BuiltInAddress address) {
    const auto builtIn = static_cast<BuiltIn>(
        decorationValue(m_, address.variable, Decoration::BuiltIn).value_or(0));
    const Id declared = dataTypeOf(m_, address.variable);
    if (!isInt(m_, load.type) || (declared && bitWidth(m_, declared) != bitWidth(m_, load.type))) {
      fail(load.loc, "the built-in {} can only be read as its own integers", spec::nameOf(builtIn));
    }
    const bool readsLane = declared && isVector(m_, declared) && !isVector(m_, load.type);
    if (readsLane && !address.component) address.component = u32Constant(m_, 0);
    return raiseBuiltIn(r_, builtIn, load.type, address.component);
  }

  // Those that something other than a call of `read_image` still uses.
  void raiseSampledImages(Function& function) {
    IdHashMap<uint8_t> used;
    forEachInst(function, [&](Id id) {
      m_.forEachId(m_[id], [&](Id operand) {
        if (m_.opOf(operand) == Op::SampledImage) used[operand] = 1;
      });
    });
    r_.b.rewrite(function, [&](Id id) {
      if (m_.opOf(id) != Op::SampledImage) return id;
      return used.contains(id) ? raiseAsSpirv(r_, m_[id]) : Id{};
    });
  }

  bool isConstantHandle(Id id) const {
    const Op op = m_.opOf(id);
    return isConstantOp(op) && op != Op::ConstantNull && isHandle(m_, m_.typeOf(id));
  }

  // A constant sampler or matrix is a call, at the start of each function that uses it.
  void initializeHandles(Function& function) {
    std::vector<Id> body = std::exchange(function.blocks[0].insts, {});
    r_.b.enter(function);
    r_.b.resumeBlock(0);
    r_.b.line = {};
    IdHashMap<Id> calls;
    const auto patch = [&](Id id) {
      m_.forEachIdOperand(m_[id], [&](Operand& operand) {
        if (!isConstantHandle(operand.id())) return;
        Id& call = calls[operand.id()];
        if (!call) call = initializeHandle(m_[operand.id()]);
        operand = call;
      });
    };
    std::for_each(body.begin(), body.end(), patch);
    for (size_t index = 1; index < function.blocks.size(); ++index) {
      std::for_each(function.blocks[index].insts.begin(), function.blocks[index].insts.end(),
                    patch);
    }
    function.blocks[0].insts.insert(function.blocks[0].insts.end(), body.begin(), body.end());
  }

  Id initializeHandle(const Inst& constant) {
    if (constant.op == Op::ConstantSampler)
      return initializeSampler(view::SamplerConstant{constant});
    if (constant.op == Op::SpecConstantOp) {
      fail(constant.loc, "LLVM IR has no constant expression of {}",
           describeType(m_, constant.type));
    }
    Inst operation = constant;
    if (constant.op != Op::ConstantPipeStorage) operation.op = Op::CompositeConstruct;
    return raiseAsSpirv(r_, operation);
  }

  Id initializeSampler(const view::SamplerConstant& sampler) {
    const bool isLinear = sampler.filter == SamplerFilterMode::Linear;
    const uint32_t bits = sampler.addressing << kSamplerAddressingShift |
                          (sampler.isNormalized ? kSamplerNormalized : 0) |
                          (isLinear ? kSamplerLinear : kSamplerNearest);
    const Row& row = *r_.rowsOf(Op::ConstantSampler).front();
    return r_.call(row.pattern, sampler.inst->type, {{u32Constant(m_, bits)}}, row.traits);
  }

  Module& m_;
  Raising r_;
  FunctionRef<bool(const Inst&)> stays_;
  IdHashMap<BuiltInAddress> addresses_;
  std::unordered_map<uint64_t, Id> mathCallees_;  // By the instruction's number and type.
  std::vector<Operand> operands_;
  bool hasSampledImages_ = false;
};

}  // namespace

void raiseBuiltins(Module& m, BuiltinNames names, FunctionRef<bool(const Inst&)> stays) {
  BuiltinRaiser(m, names, stays).run();
}

}  // namespace spirula::opencl
