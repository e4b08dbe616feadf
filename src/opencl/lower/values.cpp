// The builtins that compute: work-item queries, math, conversions, relations and group functions.
#include <algorithm>

#include "opencl/lower/lowering.h"

namespace spirula::opencl {
namespace {

constexpr int64_t kDimensions = 3;

// Where the arguments are not simply the operands in order.
void rearrange(Lowering& call, Op op, std::vector<Operand>& operands) {
  Module& m = call.m;
  switch (op) {
  case Op::GroupAsyncCopy:
    if (call.arguments.size() == 4) {
      operands.insert(operands.end() - 1, intConstant(m, call.typeOf(2), 1));  // The stride.
    }
    break;
  case Op::GroupWaitEvents: operands[0] = call.scopeConstant(Scope::Workgroup); break;
  case Op::SubgroupBlockPrefetchINTEL: {
    const Choices& choices = call.builtin.choices;
    operands = {call.b.typedPointer(call.arguments[0], intType(m, 8)),
                u32Constant(m, choices.lanes * infoOf(choices.element).bits / 8)};
    break;
  }
  case Op::SubgroupImageMediaBlockReadINTEL:
  case Op::SubgroupImageMediaBlockWriteINTEL:
    std::rotate(operands.begin(), operands.end() - 1, operands.end());  // The image comes first.
    break;
  default: break;
  }
}

// Older IR has a pointer where these return a handle.
Id handleMadeBy(Module& m, Op op) {
  switch (op) {
  case Op::GroupAsyncCopy: return handleTypeOf(m, Primitive::Event);
  case Op::CreateUserEvent: return handleTypeOf(m, Primitive::ClkEvent);
  case Op::GetDefaultQueue: return handleTypeOf(m, Primitive::Queue);
  case Op::ReserveReadPipePackets:
  case Op::ReserveWritePipePackets:
  case Op::GroupReserveReadPipePackets:
  case Op::GroupReserveWritePipePackets: return handleTypeOf(m, Primitive::ReserveId);
  default: return {};
  }
}

// The result type that an OpenCL.std instruction's first operand decides; none if it leaves it
// open.
Id impliedResult(Module& m, ClOp op, Id first) {
  switch (op) {
  case ClOp::length:
  case ClOp::distance:
  case ClOp::fast_length:
  case ClOp::fast_distance: return scalarOf(m, first);
  case ClOp::ilogb: return withScalar(m, first, intType(m, 32));
  case ClOp::s_upsample:
  case ClOp::u_upsample: return withScalar(m, first, intType(m, 2 * bitWidth(m, first)));
  default: return first;
  }
}

// The passes trust their input, and a declaration can have any types, whatever its name says.
void checkTypes(Lowering& call, ClOp op, const Row& row, Operands operands) {
  Module& m = call.m;
  const auto isNumber = [&](Id type) { return type && (isInt(m, type) || isFloat(m, type)); };
  constexpr std::string_view kWhy = "its types are not those of any overload";
  const Id first = m.typeOf(operands[0].id());
  const bool isShuffle = op == ClOp::shuffle || op == ClOp::shuffle2;
  for (size_t index = 0; index < operands.size(); ++index) {
    const Id type = m.typeOf(operands[index].id());
    const Parameter parameter = row.parameter(index);
    if (parameter == Parameter::Value) {
      const Number number = isFloat(m, type) ? Number::Float : Number::Signed;
      call.require(type == first && isNumber(type) &&
                       (row.codeFor(number) == op ||
                        (isInt(m, type) && row.codeFor(Number::Unsigned) == op)),
                   kWhy);
    } else if (parameter == Parameter::Size) {
      call.require(m.opOf(type) == Op::TypeInt, kWhy);
    } else if (parameter == Parameter::Signed || parameter == Parameter::Unsigned) {
      call.require(isInt(m, type) && laneCount(m, type) == laneCount(m, call.resultType()), kWhy);
    }
  }
  if (op == ClOp::prefetch || row.parameters.starts_with("xz"))
    return call.require(!call.type, kWhy);
  call.require(isNumber(call.type), kWhy);
  if (isShuffle)
    return call.require(isVector(m, first) && scalarOf(m, first) == scalarOf(m, call.type), kWhy);
  call.require(!row.overloadedParameter() || impliedResult(m, op, first) == call.type, kWhy);
}

// What `op` makes of a value, with the name's rounding mode and saturation where they can matter.
Id decorated(Lowering& call, Op op, FPRoundingMode usual, bool maySaturate) {
  const Choices& choices = call.builtin.choices;
  const Id result = call.b.emit(op, call.type, {call.arguments[0]});
  if (choices.rounding.value_or(usual) != usual) {
    decorate(call.m, result, Decoration::FPRoundingMode, {choices.rounding.value_or(usual)});
  }
  if (maySaturate && choices.saturates) decorate(call.m, result, Decoration::SaturatedConversion);
  return result;
}

Id convertInteger(Lowering& call, bool fromUnsigned, bool toUnsigned) {
  const uint32_t from = bitWidth(call.m, call.typeOf(0));
  const uint32_t to = bitWidth(call.m, call.type);
  const bool alwaysFits = fromUnsigned == toUnsigned ? to >= from : fromUnsigned && to > from;
  if (alwaysFits || !call.builtin.choices.saturates) {
    return call.b.intCast(call.arguments[0], call.type,
                          fromUnsigned ? Sign::Unsigned : Sign::Signed);
  }
  if (fromUnsigned != toUnsigned) {
    return call.emit(fromUnsigned ? Op::SatConvertUToS : Op::SatConvertSToU, {call.arguments[0]});
  }
  const Id result = call.emit(fromUnsigned ? Op::UConvert : Op::SConvert, {call.arguments[0]});
  decorate(call.m, result, Decoration::SaturatedConversion);
  return result;
}

}  // namespace

Id lowerDirect(Lowering& call) {
  const Row& row = *call.builtin.row;
  const auto op = call.code.as<Op>();
  std::vector<Operand> operands;
  for (const spec::OperandSpec& operand : spec::of(op).operands) {
    if (operand.kind == OperandKind::IdScope) {
      operands.emplace_back(call.scopeConstant(call.builtin.choices.scope));
    } else if (operand.kind == OperandKind::GroupOperation) {
      operands.emplace_back(call.builtin.choices.operation);
    }
  }
  const bool isGroupwide = !operands.empty();
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    operands.emplace_back(call.operand(index, row.parameter(index)));
  }
  rearrange(call, op, operands);
  if (row.has(trait::kRelational)) {
    const Id truth = boolType(call.m);
    const Id type = isGroupwide ? truth : withScalar(call.m, call.typeOf(0), truth);
    return call.fromBool(call.b.emit(op, type, operands));
  }
  const Id handle = handleMadeBy(call.m, op);
  return handle ? call.b.emit(op, handle, operands) : call.emit(op, operands);
}

Id lowerExtended(Lowering& call, ClOp op, const Row& row, Operands literals) {
  Module& m = call.m;
  const Id type = call.type ? call.type : voidType(m);
  std::vector<Operand> operands;
  operands.reserve(call.arguments.size() + literals.size());
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const Parameter parameter = row.parameter(index);
    Id value = call.operand(index, parameter);
    // Some overloads take one scalar for all lanes, as in `min(float4, float)`.
    const bool isLanewise = parameter == Parameter::Value || parameter == Parameter::Signed;
    if (isLanewise && isVector(m, type) &&
        (m.opOf(m.typeOf(value)) == Op::TypeInt || m.opOf(m.typeOf(value)) == Op::TypeFloat)) {
      value = call.b.splat(value, withScalar(m, type, m.typeOf(value)));
    }
    operands.emplace_back(value);
  }
  checkTypes(call, op, row, operands);
  operands.insert(operands.end(), literals.begin(), literals.end());
  return call.b.extInst(op, type, operands);
}

Id lowerWorkItem(Lowering& call, BuiltIn builtIn, Id dimension) {
  Builder& b = call.b;
  const Id type = call.resultType();
  call.require(isInt(b.m, type) || isBool(b.m, type), "it must return integers");
  if (!dimension) return b.readBuiltIn(builtIn, type);
  call.require(b.m.opOf(type) == Op::TypeInt && b.m.opOf(b.m.typeOf(dimension)) == Op::TypeInt,
               "it must take and return an integer");
  const Row* row = call.builtin.row ? call.builtin.row : call.builtin.spirv.row;
  if (row && row->parameters.empty()) return b.readBuiltIn(builtIn, type, dimension);
  const auto outside = [&] { return intConstant(b.m, type, row ? row->detail : 0); };
  if (const std::optional<uint64_t> known = constantBits(b.m, dimension)) {
    return *known < kDimensions ? b.readBuiltIn(builtIn, type, dimension) : outside();
  }
  const Id exists = b.compare(Op::ULessThan, dimension, kDimensions);
  const Id component = b.select(exists, dimension, intConstant(b.m, b.m.typeOf(dimension), 0));
  const Id value = b.readBuiltIn(builtIn, type, component);
  return b.select(exists, value, outside());
}

Id lowerConversion(Lowering& call) {
  Module& m = call.m;
  const Id from = call.typeOf(0);
  const Id to = call.resultType();
  call.require((isInt(m, to) || isFloat(m, to)) && !isBool(m, from) &&
                   laneCount(m, from) == laneCount(m, to),
               "it must take and return the same number of integers or floats");
  const bool fromUnsigned = call.isUnsigned(0);
  const bool toUnsigned = infoOf(call.builtin.choices.element).number == Number::Unsigned;
  if (isInt(m, from) && isInt(m, to)) return convertInteger(call, fromUnsigned, toUnsigned);
  if (isInt(m, to)) {
    return decorated(call, toUnsigned ? Op::ConvertFToU : Op::ConvertFToS, FPRoundingMode::RTZ,
                     true);
  }
  if (isInt(m, from)) {
    return decorated(call, fromUnsigned ? Op::ConvertUToF : Op::ConvertSToF, FPRoundingMode::RTE,
                     false);
  }
  if (bitWidth(m, to) >= bitWidth(m, from)) return call.b.floatCast(call.arguments[0], to);
  return decorated(call, Op::FConvert, FPRoundingMode::RTE, false);
}

Id lowerSignTest(Lowering& call) {
  Id signs = call.b.compare(Op::SLessThan, call.arguments[0], int64_t{0});
  if (isVector(call.m, call.typeOf(0))) {
    signs = call.b.emit(call.code.as<Op>(), boolType(call.m), {signs});
  }
  return call.fromBool(signs);
}

Id lowerDot(Lowering& call) {
  auto op = call.code.as<Op>();
  std::vector<Operand> operands(call.arguments.begin(), call.arguments.end());
  if (op == Op::Dot) return call.emit(isVector(call.m, call.typeOf(0)) ? op : Op::FMul, operands);
  if (call.isUnsigned(0) != call.isUnsigned(1)) {
    op = operands.size() == 2 ? Op::SUDot : Op::SUDotAccSat;
    if (call.isUnsigned(0)) std::swap(operands[0], operands[1]);
  }
  // An early draft of the extension passed packed vectors under these names.
  if (!isVector(call.m, call.typeOf(0))) {
    operands.resize(call.builtin.row->parameters.size());
    operands.emplace_back(PackedVectorFormat::PackedVectorFormat4x8Bit);
  }
  return call.emit(op, operands);
}

Id lowerPackedDot(Lowering& call) {
  std::vector<Operand> operands(call.arguments.begin(), call.arguments.end());
  if (call.builtin.row->detail == kSwapsOperands) std::swap(operands[0], operands[1]);
  operands.emplace_back(PackedVectorFormat::PackedVectorFormat4x8Bit);
  return call.emit(call.code.as<Op>(), operands);
}

Id lowerBroadcast(Lowering& call) {
  const std::span<const Id> coordinates = call.arguments.subspan(1);
  Id source = coordinates[0];
  if (coordinates.size() > 1) {
    call.require(!isVector(call.m, call.typeOf(1)), "each local id must be one integer");
    source = call.b.construct(vectorType(call.m, call.typeOf(1), coordinates.size()), coordinates);
  }
  return call.emit(Op::GroupBroadcast,
                   {call.scopeConstant(call.builtin.choices.scope), call.arguments[0], source});
}

}  // namespace spirula::opencl
