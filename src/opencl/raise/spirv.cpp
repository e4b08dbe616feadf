// Any instruction as a call of `__spirv_<Op>` or `__spirv_ocl_<name>`.
#include <algorithm>

#include "ir/operand_walk.h"
#include "opencl/raise/raising.h"

namespace spirula::opencl {
namespace {

// Those whose operands do not tell their result type.
bool needsResultSuffix(const Inst& inst) {
  constexpr std::array kOps{Op::ImageRead,
                            Op::ImageSampleExplicitLod,
                            Op::ImageQuerySize,
                            Op::ImageQuerySizeLod,
                            Op::SubgroupBlockReadINTEL,
                            Op::SubgroupImageBlockReadINTEL,
                            Op::SubgroupImageMediaBlockReadINTEL,
                            Op::ReadClockKHR,
                            Op::CooperativeMatrixLoadKHR};
  if (inst.op == Op::ExtInst) {
    const auto op = view::ExtInst{inst}.clOp();
    return op == ClOp::vloadn || op == ClOp::vload_half || op == ClOp::vload_halfn ||
           op == ClOp::vloada_halfn;
  }
  return conversionSigns(inst.op) || (inst.op >= Op::SDot && inst.op <= Op::SUDotAccSat) ||
         std::find(kOps.begin(), kOps.end(), inst.op) != kOps.end();
}

bool hasUnsignedTexels(const Inst& inst) {
  const bool isAccess = inst.op == Op::ImageRead || inst.op == Op::ImageSampleExplicitLod ||
                        inst.op == Op::ImageWrite;
  return isAccess && hasBits(view::ImageAccess{inst}.mask(), ImageOperands::ZeroExtend);
}

std::string nameFor(Raising& r, const Inst& inst) {
  Module& m = r.m;
  std::string name = "__spirv_";
  if (inst.op == Op::ExtInst) {
    name.append("ocl_").append(
        spec::findExtInst(spec::of(ExtSet::OpenClStd), view::ExtInst{inst}.number)->name);
  } else {
    name += spec::nameOf(inst.op);
  }
  const std::optional<ConversionSigns> signs = conversionSigns(inst.op);
  if (needsResultSuffix(inst)) {
    const bool isUnsigned = hasUnsignedTexels(inst) || inst.op == Op::UDot ||
                            inst.op == Op::UDotAccSat || inst.op == Op::ReadClockKHR;
    name += resultSuffix(m, inst.type,
                         signs        ? signs->to
                         : isUnsigned ? Sign::Unsigned
                                      : Sign::Signed);
  }
  if (signs) name += spellPattern("{sat?}{round?}", conversionChoices(m, inst)).value_or("");
  if (inst.op == Op::GenericCastToPtrExplicit) {
    const StorageClass storage = view::ExplicitCast{inst}.storage;
    name += storage == StorageClass::CrossWorkgroup ? "_ToGlobal"
            : storage == StorageClass::Workgroup    ? "_ToLocal"
                                                    : "_ToPrivate";
  }
  if (inst.op == Op::BuildNDRange) {
    name += fmt::format("_{}D",
                        partCount(m, m.typeOf(view::BuildNdRange{inst}.globalSize)).value_or(1));
  }
  return name;
}

// The table knows the signs and the const pointers of all that OpenCL C has too.
Argument argumentFor(const Inst& inst, const Row* row, size_t position, Id value) {
  if (const auto signs = conversionSigns(inst.op)) return {value, signs->from};
  if (inst.op == Op::UMulExtended ||
      (inst.op == Op::ImageWrite && position == 2 && hasUnsignedTexels(inst))) {
    return {value, Sign::Unsigned};
  }
  if (!row) return {value};
  const Parameter parameter = row->parameter(position);
  const Code code = inst.op == Op::ExtInst ? Code(view::ExtInst{inst}.clOp()) : Code(inst.op);
  const bool isUnsigned = parameter == Parameter::Unsigned || parameter == Parameter::Size;
  const bool isConst = parameter == Parameter::ToConstValue || parameter == Parameter::ToLoaded ||
                       parameter == Parameter::ToClkEvents ||
                       (parameter == Parameter::ToHalf && position == 1);
  const bool followsRow = row->form == Form::Direct || row->form == Form::Extended;
  return {.value = value,
          .sign = isUnsigned && followsRow ? Sign::Unsigned : signOf(*row, code),
          .isConst = isConst && followsRow};
}

}  // namespace

Id raiseAsSpirv(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const bool isExtended = inst.op == Op::ExtInst;
  const std::vector<const Row*>& rows = r.rowsOf(inst.op);
  const Row* row = isExtended     ? &r.rowOf(view::ExtInst{inst}.clOp())
                   : rows.empty() ? nullptr
                                  : rows.front();
  // C++ has no vectors of bools, so chars stand in for them.
  const auto withoutBools = [&](Id type) {
    return isVector(m, type) && isBool(m, type) ? withScalar(m, type, intType(m, 8)) : type;
  };
  std::vector<Argument> arguments;
  size_t position = 0;
  walkOperands(m, inst.op, inst.operands(), [&](const DecodedOperand& operand) {
    if (isExtended && operand.index < view::ExtInst::kArguments) return;
    const Id id = inst.id(operand.index);
    if (!operand.isId()) {
      if (operand.size != 1) fail(inst.loc, "Op{} has no form in LLVM IR", spec::nameOf(inst.op));
      arguments.push_back({u32Constant(m, id.raw)});
    } else if (operand.kind != OperandKind::IdRef) {
      arguments.push_back({id});
    } else if (isTypeOp(m.opOf(id))) {
      arguments.push_back({undefValue(m, id)});
    } else if (m.opOf(id) == Op::Function) {
      arguments.push_back({r.toGeneric(id)});
    } else {
      const Id type = withoutBools(m.typeOf(id));
      const Id value = type == m.typeOf(id) ? id : r.b.intCast(id, type, Sign::Signed);
      arguments.push_back(argumentFor(inst, row, position++, value));
    }
  });
  const bool isConst =
      isExtended ? row->has(trait::kConst) : spec::of(inst.op).effect == Effect::Pure;
  const Id type = inst.type ? withoutBools(inst.type) : Id{};
  const Id result = r.call(nameFor(r, inst), type, arguments,
                           isConst ? trait::kSpirvTypes | trait::kConst : trait::kSpirvTypes);
  return type == inst.type ? result : r.b.compare(Op::INotEqual, result, int64_t{0});
}

}  // namespace spirula::opencl
