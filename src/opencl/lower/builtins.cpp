#include "opencl/lower/builtins.h"

#include "opencl/builtins/encodings.h"
#include "opencl/lower/lowering.h"
#include "opencl/mangling/mangling.h"

namespace spirula::opencl {
namespace {

bool isInteger(Number number) { return number == Number::Signed || number == Number::Unsigned; }

// Users may overload a builtin's name, and such a function stays an import.
bool fitsDeclared(const Type& type, Parameter parameter) {
  if (parameter == Parameter::Any || parameter == Parameter::Rest) return true;
  if (parameter == Parameter::Handle) return numberIn(type) == Number::None;
  if (isPointerParameter(parameter) != (type.as<Pointer>() != nullptr)) return false;
  if (isPointerParameter(parameter)) return true;
  const bool isOverloaded = parameter == Parameter::Value || parameter == Parameter::Scalar;
  return isOverloaded ? numberIn(type) != Number::None : isInteger(numberIn(type));
}

bool fitsDeclared(const Row& row, const std::vector<Type>& parameters) {
  if (!row.takes(parameters.size())) return false;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (!fitsDeclared(parameters[index], row.parameter(index))) return false;
  }
  const std::optional<size_t> overloaded = row.overloadedParameter();
  return !overloaded || row.codeFor(numberIn(parameters[*overloaded]));
}

bool findRowFor(std::string_view symbol, bool isMangled, Builtin::Resolved& resolved) {
  constexpr std::string_view kShortAtomic = "atom_";
  const bool isShortAtomic = resolved.name.starts_with(kShortAtomic);
  const std::string name =
      isShortAtomic ? "atomic_" + resolved.name.substr(kShortAtomic.size()) : resolved.name;
  std::optional<Signature> signature;
  for (const Row& row : allRows()) {
    const std::optional<Choices> choices = matchPattern(row.pattern, name);
    if (!choices || (isShortAtomic && row.form != Form::LegacyAtomic)) continue;
    if (isMangled) {
      if (!signature) signature = demangle(symbol);
      if (!signature) return false;
      if (!fitsDeclared(row, signature->parameters)) continue;
      resolved.parameters = std::move(signature->parameters);
    } else if (!row.has(trait::kUnmangled)) {
      continue;
    }
    resolved.row = &row;
    resolved.choices = *choices;
    return true;
  }
  return false;
}

bool fitsArgument(const Module& m, Id type, Parameter parameter) {
  if (isPointerParameter(parameter)) return isPointer(m, type);
  switch (parameter) {
  case Parameter::Value:
  case Parameter::Scalar: return isInt(m, type) || isFloat(m, type) || isBool(m, type);
  case Parameter::Signed:
  case Parameter::Unsigned:
  case Parameter::Size: return isInt(m, type);
  case Parameter::Predicate: return isInt(m, type) || isBool(m, type);
  default: return true;
  }
}

// Checks the arguments, and chooses the code. Only signs come from the mangled name: the IR's own
// types say the rest, even where the two disagree.
void prepare(Lowering& call, const Row& row) {
  call.require(row.takes(call.arguments.size()), "it has the wrong number of arguments");
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const bool isFunction = call.m.opOf(call.arguments[index]) == Op::Function;
    // `any` and `all` take bools too.
    const Parameter parameter =
        row.form == Form::SignTest ? Parameter::Predicate : row.parameter(index);
    if (!fitsArgument(call.m, call.typeOf(index), parameter) ||
        (isFunction && row.form != Form::Enqueue)) {
      call.refuse(fmt::format("argument {} cannot be of type {}", index + 1,
                              describeType(call.m, call.typeOf(index))));
    }
  }
  Number number = Number::None;
  if (const std::optional<size_t> index = row.overloadedParameter()) {
    const bool isAtomic = row.form == Form::Atomic || row.form == Form::LegacyAtomic;
    const Id type = isAtomic && call.type ? call.type : call.typeOf(*index);
    number = isFloat(call.m, type)     ? Number::Float
             : call.isUnsigned(*index) ? Number::Unsigned
                                       : Number::Signed;
  }
  // Of the rest, those that take a value and return one return that value's type.
  const bool keepsType = row.form == Form::Broadcast || row.form == Form::LegacyAtomic ||
                         row.form == Form::Atomic ||
                         (row.form == Form::Direct && row.parameter(0) == Parameter::Scalar &&
                          !row.has(trait::kRelational));
  const size_t value = keepsType ? row.parameters.find_first_of("xy") : std::string_view::npos;
  if (call.type && value != std::string_view::npos && !row.parameters.starts_with("XX")) {
    call.require(call.type == call.typeOf(value), "it must return the type that it takes");
  }
  call.code = row.codeFor(number);
  call.require(bool(call.code), "it has no overload for these types");
}

Id lowerStandard(Lowering& call, const Row& row) {
  const auto op = call.code.as<ClOp>();
  const Choices& choices = call.builtin.choices;
  if (choices.rounding) return lowerExtended(call, op, row, {*choices.rounding});
  const bool loadsVector = choices.lanes != 1 && row.parameter(0) == Parameter::Size;
  return loadsVector ? lowerExtended(call, op, row, {choices.lanes})
                     : lowerExtended(call, op, row, {});
}

Id lowerRow(Lowering& call, const Row& row) {
  prepare(call, row);
  switch (row.form) {
  case Form::Direct: return lowerDirect(call);
  case Form::Extended: return lowerStandard(call, row);
  case Form::WorkItem:
    return lowerWorkItem(call, call.code.as<BuiltIn>(),
                         call.arguments.empty() ? Id{} : call.arguments[0]);
  case Form::Convert: return lowerConversion(call);
  case Form::Encoding: return lowerEncodingConversion(call);
  case Form::SignTest: return lowerSignTest(call);
  case Form::Dot: return lowerDot(call);
  case Form::PackedDot: return lowerPackedDot(call);
  case Form::Broadcast: return lowerBroadcast(call);
  case Form::Barrier: return lowerBarrier(call);
  case Form::Fence: return lowerFence(call);
  case Form::LegacyAtomic: return lowerLegacyAtomic(call);
  case Form::Atomic: return lowerAtomic(call);
  case Form::AddressSpaceQuery: return lowerAddressSpaceQuery(call);
  case Form::Sampler:
    return call.asHandle(call.arguments[0], handleTypeOf(call.m, Primitive::Sampler));
  case Form::ReadImage: return lowerImageRead(call);
  case Form::WriteImage: return lowerImageWrite(call);
  case Form::ImageQuery: return lowerImageQuery(call);
  case Form::NdRange: return lowerNdRange(call);
  case Form::Enqueue: return lowerEnqueue(call);
  }
  return {};
}

}  // namespace

std::optional<Builtin> Builtin::resolve(std::string_view symbol) {
  const std::string_view mangledName = mangledFunctionName(symbol);
  Resolved resolved;
  resolved.name = mangledName.empty() ? symbol : mangledName;
  const std::optional<SpirvName> spirv = parseSpirvName(resolved.name);
  if (spirv || parseEncodingConversion(resolved.name)) {
    // The name says what these are, so the parameters may be anything that C++ allows.
    resolved.row = spirv ? nullptr : &kEncodingRow;
    resolved.spirv = spirv.value_or(SpirvName());
    if (std::optional<Signature> signature = demangle(symbol)) {
      resolved.parameters = std::move(signature->parameters);
      resolved.spirv.hasUnsignedResult |=
          numberIn(signature->result.value_or(Type())) == Number::Unsigned;
    }
  } else if (!findRowFor(symbol, !mangledName.empty(), resolved)) {
    return std::nullopt;
  }
  return Builtin(std::make_shared<const Resolved>(std::move(resolved)));
}

Id Builtin::lower(Builder& b, const Call& call) const {
  if (call.sretType && call.arguments.empty()) fail(b.loc, "'sret' needs an argument");
  Lowering lowering(b, *resolved_, call);
  Id result = resolved_->row ? lowerRow(lowering, *resolved_->row) : lowerSpirvCall(lowering);
  const Id wanted = lowering.type;
  if (!wanted) return {};
  lowering.require(bool(result), "it does not return a value");
  if (isPointer(b.m, wanted) && isHandle(b.m, b.m.typeOf(result))) {
    result = b.emit(Op::Bitcast, wanted, {result});
  }
  if (b.m.typeOf(result) != wanted) {
    lowering.refuse(fmt::format("it returns {}, not {}", describeType(b.m, b.m.typeOf(result)),
                                describeType(b.m, wanted)));
  }
  if (!call.sretType) return result;
  b.store(call.arguments[0], result);
  return {};
}

std::optional<BuiltIn> findBuiltInVariable(std::string_view symbol) {
  const std::string_view mangledName = mangledFunctionName(symbol);
  const std::optional<SpirvName> name = parseSpirvName(mangledName.empty() ? symbol : mangledName);
  if (!name || name->kind != SpirvName::Kind::BuiltIn || name->component) return std::nullopt;
  return name->code.as<BuiltIn>();
}

}  // namespace spirula::opencl
