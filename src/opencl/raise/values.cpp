// The builtins that compute: work-item queries, math, conversions, relations and group functions.
#include <algorithm>
#include <bit>

#include "emit/expand.h"
#include "opencl/builtins/encodings.h"
#include "opencl/raise/raising.h"

namespace spirula::opencl {
namespace {

bool isFloat8(const Module& m, Id type) { return isFloat(m, type) && bitWidth(m, type) == 8; }

bool isOverloaded(Parameter parameter) {
  return parameter == Parameter::Value || parameter == Parameter::Scalar;
}

Argument pointerArgument(Raising& r, const Row& row, Parameter parameter, Id pointer,
                         const Inst& inst, std::span<const Operand> values) {
  Module& m = r.m;
  // Intel's block functions take only unsigned integers.
  Argument argument{pointer, row.form == Form::Direct && row.overloadedParameter() == std::nullopt
                                 ? Sign::Unsigned
                                 : Sign::Signed};
  const bool hasResult = inst.type && m.opOf(inst.type) != Op::TypeVoid;
  switch (parameter) {
  case Parameter::ToResult: argument.pointee = inst.type; break;
  case Parameter::ToInts: argument.pointee = withScalar(m, inst.type, r.word()); break;
  case Parameter::ToLoaded: argument.pointee = scalarOf(m, inst.type); break;
  case Parameter::ToStored:
    argument.pointee = scalarOf(m, m.typeOf(values[values[0].id() == pointer ? 1 : 0].id()));
    break;
  case Parameter::ToHalf: argument.spelledAs = Primitive::Half; break;
  case Parameter::ToText: argument.spelledAs = Primitive::Char; break;
  case Parameter::ToVoid: argument.spelledAs = Primitive::Void; break;
  case Parameter::ToEvents: argument.spelledAs = Primitive::Event; break;
  case Parameter::ToClkEvents:
  case Parameter::ToClkEvent:
    argument = {r.toGeneric(pointer), Sign::Signed, Primitive::ClkEvent};
    break;
  default:
    if (const Id pointee = pointeeOf(m, m.typeOf(pointer));
        !pointee || !isOpenClNumber(m, pointee)) {
      argument.spelledAs = Primitive::Char;
    }
  }
  argument.isConst = parameter == Parameter::ToConstValue || parameter == Parameter::ToLoaded ||
                     parameter == Parameter::ToText || parameter == Parameter::ToClkEvents ||
                     (parameter == Parameter::ToHalf && hasResult);
  return argument;
}

// The values as the row's parameters take them.
std::vector<Argument> argumentsFor(Raising& r, const Row& row, Code code, const Inst& inst,
                                   std::span<const Operand> values) {
  Module& m = r.m;
  // An index or a count is an int in OpenCL C, and of any width in SPIR-V.
  const bool hasCounts =
      row.form == Form::Direct && (row.overloadedParameter() || row.has(trait::kUnmangled));
  std::vector<Argument> arguments;
  for (size_t index = 0; index < values.size(); ++index) {
    const Parameter parameter = row.parameter(index);
    Id value = values[index].id();
    const Id type = m.typeOf(value);
    if (isPointerParameter(parameter)) {
      arguments.push_back(pointerArgument(r, row, parameter, value, inst, values));
      continue;
    }
    const bool isCount = parameter == Parameter::Signed || parameter == Parameter::Unsigned;
    if (parameter == Parameter::Size) {
      value = r.b.intCast(value, sizeType(m));
    } else if (isBool(m, type) || (isCount && hasCounts)) {
      value = r.b.intCast(value, withScalar(m, type, r.word()));
    }
    const bool isUnsigned = parameter == Parameter::Unsigned || parameter == Parameter::Size;
    arguments.push_back({value, isOverloaded(parameter) ? signOf(row, code)
                                : isUnsigned            ? Sign::Unsigned
                                                        : Sign::Signed});
  }
  return arguments;
}

// Bools may stand in for numbers, since they can be widened.
bool hasOverload(const Module& m, const Row& row, std::span<const Operand> values) {
  const std::optional<size_t> index = row.overloadedParameter();
  if (!index || row.parameter(*index) == Parameter::ToValue) return true;
  const Id type = m.typeOf(values[*index].id());
  return isOpenClNumber(m, type) || isBool(m, type);
}

// The work-group functions take nothing narrower than an int, but for half.
bool isTooNarrow(const Module& m, Scope scope, Id type) {
  return scope == Scope::Workgroup && isInt(m, type) && bitWidth(m, type) < 32;
}

// Calls a function that has no vector overloads, once for each lane.
Id callByLane(Raising& r, std::string_view name, Id type, const Row& row,
              std::vector<Argument> arguments) {
  const std::vector<Argument> whole = arguments;
  std::vector<Id> lanes;
  for (uint32_t lane = 0; lane < laneCount(r.m, type); ++lane) {
    for (size_t index = 0; index < arguments.size(); ++index) {
      if (isOverloaded(row.parameter(index)) || row.parameter(index) == Parameter::Predicate) {
        arguments[index].value = r.b.extract(whole[index].value, lane);
      }
    }
    lanes.push_back(r.call(name, scalarOf(r.m, type), arguments, row.traits));
  }
  return r.b.construct(type, lanes);
}

// Fills in what the name says about the types. Says whether this is the row for them.
bool chooseByTypes(const Module& m, const Inst& inst, const Row& row, Choices& choices) {
  switch (inst.op) {
  case Op::GroupWaitEvents: choices = {}; return true;
  case Op::GetNumPipePackets:
  case Op::GetMaxPipePackets:
    return row.pattern.ends_with("_ro") ==
           (view::PipeType{m[m.typeOf(view::Unary{inst}.value)]}.access ==
            AccessQualifier::ReadOnly);
  case Op::ReadClockKHR:
    return (row.pattern.find("hilo") != std::string_view::npos) == isVector(m, inst.type);
  case Op::ConvertFToBF16INTEL:
  case Op::ConvertBF16ToFINTEL: choices.lanes = laneCount(m, inst.type); return true;
  case Op::SubgroupBlockReadINTEL:
  case Op::SubgroupBlockWriteINTEL:
  case Op::SubgroupImageBlockReadINTEL:
  case Op::SubgroupImageBlockWriteINTEL: {
    const Id data = inst.type ? inst.type : m.typeOf(inst.id(inst.size - 1));
    const Primitive element =
        primitiveOf(m, scalarOf(m, data), Sign::Unsigned).value_or(Primitive::Bool);
    choices.lanes = laneCount(m, data);
    if (element != Primitive::UInt) choices.element = element;
    return true;
  }
  default: return true;
  }
}

// What OpenCL C returns where the instruction makes a bool.
Id truthType(Raising& r, const Inst& inst, const Row& row, std::span<const Operand> values) {
  const bool takesBool = !values.empty() && isBool(r.m, r.m.typeOf(values[0].id()));
  if (!row.has(trait::kRelational) && !takesBool) return inst.type;
  if (!isVector(r.m, inst.type) || takesBool) return withScalar(r.m, inst.type, r.word());
  return withScalar(r.m, inst.type, intType(r.m, bitWidth(r.m, r.m.typeOf(values[0].id()))));
}

// The instruction counts bytes, and the functions up to 16 chars or 8 wider integers.
Id raiseBlockPrefetch(Raising& r, const Inst& inst, const Row& row) {
  const view::BlockPrefetch prefetch{inst};
  const uint64_t bytes = constantBits(r.m, prefetch.bytes).value_or(0);
  if (!std::has_single_bit(bytes) || bytes > 64) return {};
  const Primitive element = bytes <= 16   ? Primitive::UChar
                            : bytes == 32 ? Primitive::UInt
                                          : Primitive::ULong;
  const auto lanes = static_cast<uint32_t>(bytes * 8 / infoOf(element).bits);
  const std::string name =
      spellPattern(row.pattern, {.lanes = lanes, .element = element}).value_or("");
  return r.call(name, {}, {{.value = prefetch.pointer, .spelledAs = element, .isConst = true}});
}

Id expandDot(Raising& r, const view::Binary& dot) {
  return expand::reduceLanes(r.b, expand::Combine::Add, r.b.binary(Op::FMul, dot.left, dot.right));
}

}  // namespace

Id raiseDirect(Raising& r, const Inst& inst, const Row& row) {
  if (inst.op == Op::SubgroupBlockPrefetchINTEL) return raiseBlockPrefetch(r, inst, row);
  Module& m = r.m;
  Choices choices;
  size_t first = 0;
  for (const spec::OperandSpec& operand : spec::of(inst.op).operands) {
    if (operand.kind == OperandKind::IdScope) {
      const std::optional<uint64_t> scope = constantBits(m, inst.id(first++));
      if (!scope) return {};
      choices.scope = static_cast<Scope>(*scope);
    } else if (operand.kind == OperandKind::GroupOperation) {
      choices.operation = inst.as<GroupOperation>(first++);
    }
  }
  const std::span<const Operand> values = inst.operands(first);
  if (!row.takes(values.size()) || !hasOverload(m, row, values) ||
      !chooseByTypes(m, inst, row, choices)) {
    return {};
  }
  const std::optional<std::string> name = spellPattern(row.pattern, choices);
  const bool isScalarOnly =
      row.parameter(0) == Parameter::Scalar || row.parameter(0) == Parameter::Predicate;
  const bool goesByLane = isScalarOnly && isVector(m, m.typeOf(values[0].id()));
  if (!name || (goesByLane && !isVector(m, inst.type)) ||
      (isScalarOnly && isTooNarrow(m, choices.scope, inst.type))) {
    return {};
  }
  const std::vector<Argument> arguments = argumentsFor(r, row, inst.op, inst, values);
  const Id type = inst.type && isBool(m, inst.type) ? truthType(r, inst, row, values) : inst.type;
  const Id result = goesByLane ? callByLane(r, *name, type, row, arguments)
                               : r.call(*name, type, arguments, row.traits);
  return type == inst.type ? result : r.b.compare(Op::INotEqual, result, int64_t{0});
}

Id raiseExtended(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const view::ExtInst call{inst};
  const ClOp op = call.clOp();
  const Row& row = r.rowOf(op);
  std::span<const Operand> values = call.arguments;
  if (!hasOverload(m, row, values)) return {};
  Choices choices;
  if (op != ClOp::printf && values.size() > row.parameters.size()) {
    if (row.pattern.ends_with("{round}"))
      choices.rounding = static_cast<FPRoundingMode>(values.back().word);
    values = values.first(values.size() - 1);
  }
  if (row.pattern.find("{n}") != std::string_view::npos) {
    const bool stores = row.parameter(0) == Parameter::Value;
    choices.lanes = laneCount(m, stores ? m.typeOf(values[0].id()) : inst.type);
  }
  const std::optional<std::string> name = spellPattern(row.pattern, choices);
  return name ? r.call(*name, inst.type, argumentsFor(r, row, op, inst, values), row.traits) : Id{};
}

std::optional<ConversionSigns> conversionSigns(Op op) {
  switch (op) {
  case Op::ConvertFToS:
  case Op::ConvertSToF:
  case Op::SConvert:
  case Op::FConvert: return {{Sign::Signed, Sign::Signed}};
  case Op::ConvertFToU:
  case Op::ConvertUToF:
  case Op::UConvert: return {{Sign::Unsigned, Sign::Unsigned}};
  case Op::SatConvertSToU: return {{Sign::Signed, Sign::Unsigned}};
  case Op::SatConvertUToS: return {{Sign::Unsigned, Sign::Signed}};
  default: return std::nullopt;
  }
}

Choices conversionChoices(const Module& m, const Inst& inst) {
  Choices choices;
  for (Id each = inst.annotations; each; each = m[each].annotations) {
    if (m.opOf(each) != Op::Decorate) continue;
    const view::Decorate annotation{m[each]};
    const Decoration decoration = annotation.decoration;
    choices.saturates |= decoration == Decoration::SaturatedConversion ||
                         decoration == Decoration::SaturatedToLargestFloat8NormalConversionEXT;
    if (decoration == Decoration::FPRoundingMode)
      choices.rounding = static_cast<FPRoundingMode>(annotation.parameters.front().word);
  }
  return choices;
}

bool isPlainConversion(const Module& m, const Inst& conversion) {
  return conversionChoices(m, conversion) == Choices();
}

Id raiseConversion(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const std::optional<ConversionSigns> signs = conversionSigns(inst.op);
  if (!signs) return {};
  const Id value = view::Unary{inst}.value;
  if (!isOpenClNumber(m, inst.type) || !isOpenClNumber(m, m.typeOf(value))) return {};
  Choices choices = conversionChoices(m, inst);
  choices.saturates = isInt(m, inst.type) && (choices.saturates || signs->from != signs->to);
  choices.element = primitiveOf(m, scalarOf(m, inst.type), signs->to).value_or(Primitive::Void);
  choices.lanes = laneCount(m, inst.type);
  const Row& row = *r.rowsOf(Op::Nop).front();
  const std::optional<std::string> name = spellPattern(row.pattern, choices);
  return name ? r.call(*name, inst.type, {{value, signs->from}}, row.traits) : Id{};
}

Id raiseEncodingConversion(Raising& r, const Inst& inst) {
  Module& m = r.m;
  if (!conversionSigns(inst.op)) return {};
  const Id value = view::Unary{inst}.value, source = m.typeOf(value);
  if (!isFloat8(m, source) && !isFloat8(m, inst.type)) return {};
  const Encoding* from = encodingOf(m, source);
  const Encoding* to = encodingOf(m, inst.type);
  if (!from || !to || conversionSigns(inst.op)->from == Sign::Unsigned) {
    fail(inst.loc, "LLVM IR has no conversion from {} to {}", describeType(m, source),
         describeType(m, inst.type));
  }
  const bool clamps = conversionChoices(m, inst).saturates;
  return r.call(spellEncodingConversion({from, to, clamps}), inst.type, {{value}}, trait::kConst);
}

Id raiseSignTest(Raising& r, const Inst& inst, const Row& row) {
  const Id bools = view::Unary{inst}.value;
  const Id type = withScalar(r.m, r.m.typeOf(bools), intType(r.m, 8));
  if (!isOpenClNumber(r.m, type)) return {};
  const Id lanes = r.b.intCast(bools, type, Sign::Signed);
  return r.b.compare(Op::INotEqual, r.call(row.pattern, r.word(), {{lanes}}, row.traits),
                     int64_t{0});
}

Id raiseDot(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const view::Binary dot{inst};
  const Id type = m.typeOf(dot.left);
  if (inst.op == Op::Dot) {
    if (laneCount(m, type) > 4 || !isOpenClNumber(m, type)) return expandDot(r, dot);
    return r.call("dot", inst.type, {{dot.left}, {dot.right}}, trait::kConst);
  }
  const bool isPacked = !isVector(m, type);
  const bool isBytes = laneCount(m, type) == 4 && bitWidth(m, type) == 8;
  if (bitWidth(m, inst.type) != 32 || (!isPacked && !isBytes)) return {};
  const bool isUnsigned = inst.op == Op::UDot || inst.op == Op::UDotAccSat;
  const bool isSigned = inst.op == Op::SDot || inst.op == Op::SDotAccSat;
  const Sign first = isUnsigned ? Sign::Unsigned : Sign::Signed;
  std::vector<Argument> arguments{
      {dot.left, isPacked ? Sign::Unsigned : first},
      {dot.right, isSigned && !isPacked ? Sign::Signed : Sign::Unsigned}};
  const bool accumulates = inst.op >= Op::SDotAccSat;
  if (accumulates) arguments.push_back({view::AccumulatingDot{inst}.accumulator, first});
  std::string_view name = accumulates ? "dot_acc_sat" : "dot";
  for (const Row* row : r.rowsOf(inst.op)) {
    if (isPacked && row->form == Form::PackedDot && row->detail != kSwapsOperands)
      name = row->pattern;
  }
  return r.call(name, inst.type, arguments, trait::kConst);
}

Id raiseBroadcast(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const view::GroupBroadcast broadcast{inst};
  const Choices choices{.scope = static_cast<Scope>(constantBits(m, broadcast.scope).value_or(0))};
  if (!isOpenClNumber(m, inst.type) || isTooNarrow(m, choices.scope, inst.type)) return {};
  for (const Row* row : r.rowsOf(inst.op)) {
    const std::optional<std::string> name = spellPattern(row->pattern, choices);
    const Id source = broadcast.source;
    const uint32_t dimensions = laneCount(m, m.typeOf(source));
    if (!name || !row->takes(1 + dimensions)) continue;
    const bool isWide = row->parameter(1) == Parameter::Size;
    std::vector<Argument> arguments{{broadcast.value}};
    for (uint32_t index = 0; index < dimensions; ++index) {
      const Id coordinate = dimensions == 1 ? source : r.b.extract(source, index);
      arguments.push_back(
          {r.b.intCast(coordinate, isWide ? sizeType(m) : r.word()), Sign::Unsigned});
    }
    return isWide && isVector(m, inst.type) ? callByLane(r, *name, inst.type, *row, arguments)
                                            : r.call(*name, inst.type, arguments);
  }
  return {};
}

Id raiseBuiltIn(Raising& r, BuiltIn builtIn, Id type, Id component) {
  Module& m = r.m;
  const Row* row = findRow(builtIn);
  const bool hasOwnName = row && r.names != BuiltinNames::Spirv;
  const std::string name =
      hasOwnName ? std::string(row->pattern) : "__spirv_BuiltIn" + spec::nameOf(builtIn);
  const Id scalar = scalarOf(m, type);
  if (row ? row->parameters.empty() : !component) {
    const bool isSize =
        builtIn == BuiltIn::GlobalLinearId || builtIn == BuiltIn::LocalInvocationIndex;
    const Id whole = component ? vectorType(m, scalar, 4) : isSize ? sizeType(m) : type;
    const Id value = r.call(name, whole, {}, trait::kConst);
    return component ? r.b.emit(Op::VectorExtractDynamic, type, {value, component})
                     : r.b.intCast(value, type);
  }
  const auto read = [&](Id index) {
    const Argument dimension{r.b.intCast(index, r.word()),
                             hasOwnName ? Sign::Unsigned : Sign::Signed};
    return r.b.intCast(r.call(name, row ? sizeType(m) : scalar, {dimension}, trait::kConst),
                       scalar);
  };
  if (!isVector(m, type)) return read(component ? component : u32Constant(m, 0));
  std::vector<Id> lanes(laneCount(m, type));
  for (uint32_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] = read(u32Constant(m, lane));
  return r.b.construct(type, lanes);
}

}  // namespace spirula::opencl
