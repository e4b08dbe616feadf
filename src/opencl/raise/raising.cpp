// Declaring and calling builtins, under the names that clang would give them.
#include "opencl/raise/raising.h"

#include <algorithm>

#include "ir/operand_walk.h"
#include "opencl/mangling/mangling.h"

namespace spirula::opencl {
namespace {

constexpr std::string_view kSpirvPrintf = "__spirv_ocl_printf";

bool isPrintf(std::string_view name) { return name == "printf" || name == kSpirvPrintf; }

std::optional<Type> openClHandleOf(const Module& m, Id type) {
  const Op op = m.opOf(type);
  if (op == Op::TypeImage) return imageOf(m, type);
  if (op == Op::TypePipe) return Pipe{view::PipeType{m[type]}.access};
  for (const PrimitiveInfo& info : allPrimitives()) {
    if (info.handle == op) return info.primitive;
  }
  return std::nullopt;
}

Type describe(const Module& m, Id type, Sign sign, bool spirvTypes);

// Such as a pointer to "__spirv_Image__void_1_0_0_0_0_0_0".
Type spirvHandleOf(const Module& m, Id type) {
  const Op op = m.opOf(type);
  std::string name =
      fmt::format("__spirv_{}", spec::nameOf(op).substr(std::string_view("Type").size()));
  const Inst& shape =
      m[op == Op::TypeSampledImage || op == Op::TypeVmeImageINTEL ? view::Unary{m[type]}.value
                                                                  : type];
  walkOperands(m, shape.op, shape.operands(), [&](const DecodedOperand& operand) {
    const Id id = shape.id(operand.index);
    if (!operand.isId()) {
      name += fmt::format("_{}", id.raw);
    } else if (isTypeOp(m.opOf(id))) {
      name += "__" + toString(describe(m, id, Sign::Signed, true));
    } else {
      name += fmt::format("_{}", constantBits(m, id).value_or(0));
    }
  });
  const bool isPrivate = op == Op::TypeEvent || op == Op::TypeDeviceEvent || op == Op::TypeQueue ||
                         op == Op::TypeReserveId;
  const AddressSpace space = op == Op::TypeSampler ? AddressSpace::Constant
                             : isPrivate           ? AddressSpace::Private
                                                   : AddressSpace::Global;
  return Pointer{UserType{std::move(name)}, {space}};
}

std::string aggregateName(const Module& m, Id type) {
  std::string_view name =
      m.opOf(type) == Op::TypeOpaque ? readString(m[type].operands()) : spirula::nameOf(m, type);
  for (const std::string_view tag : {"struct.", "class.", "union."}) {
    if (name.starts_with(tag)) name.remove_prefix(tag.size());
  }
  const bool isWord =
      !name.empty() && (name[0] < '0' || name[0] > '9') && name.find(':') == name.npos;
  return std::string(isWord ? name : isArray(m, type) ? "array" : "anonymous");
}

// Of a type that is not a pointer; one that is counts as void, since pointers may form cycles.
Type describe(const Module& m, Id type, Sign sign, bool spirvTypes) {
  if (!type || isPointer(m, type) || m.opOf(type) == Op::TypeVoid) return Primitive::Void;
  if (isHandle(m, type)) {
    const std::optional<Type> handle = spirvTypes ? std::nullopt : openClHandleOf(m, type);
    return handle ? *handle : spirvHandleOf(m, type);
  }
  const Id scalar = scalarOf(m, type);
  const std::optional<Primitive> primitive = isBool(m, type)       ? Primitive::Bool
                                             : isBFloat16(m, type) ? Primitive::BFloat16
                                                                   : primitiveOf(m, scalar, sign);
  if (primitive) return scalar == type ? Type(*primitive) : Vector{*primitive, laneCount(m, type)};
  if (m.opOf(type) == Op::TypeInt) return BitInt{bitWidth(m, type), sign == Sign::Signed};
  if (isInt(m, type) || isFloat(m, type)) {
    return UserType{fmt::format("bits{}x{}", bitWidth(m, type), laneCount(m, type))};
  }
  return UserType{aggregateName(m, type)};
}

Type describe(const Module& m, const Argument& argument, bool spirvTypes) {
  const Id type = m.typeOf(argument.value);
  if (!isPointer(m, type)) {
    return argument.spelledAs ? *argument.spelledAs : describe(m, type, argument.sign, spirvTypes);
  }
  Type pointee = argument.spelledAs
                     ? *argument.spelledAs
                     : describe(m, argument.pointee ? argument.pointee : pointeeOf(m, type),
                                argument.sign, spirvTypes);
  if (argument.isAtomic) pointee = Atomic{pointee};
  return Pointer{pointee,
                 {.space = addressSpaceOf(storageOf(m, type)),
                  .isVolatile = argument.isVolatile,
                  .isConst = argument.isConst}};
}

template <typename Value>
void appendBytes(std::string& key, Value value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// C promotes a small integer in the caller, and the callee may rely on it.
void markExtension(Module& m, Id parameter, Sign sign) {
  const Id type = m.typeOf(parameter);
  const bool isSmall = m.opOf(type) == Op::TypeInt && bitWidth(m, type) < 32;
  if (!isSmall && m.opOf(type) != Op::TypeBool) return;
  const bool isSigned = isSmall && sign == Sign::Signed;
  decorate(m, parameter, Decoration::FuncParamAttr,
           {isSigned ? FunctionParameterAttribute::Sext : FunctionParameterAttribute::Zext});
}

}  // namespace

std::optional<Primitive> primitiveOf(const Module& m, Id scalar, Sign sign) {
  const Inst& type = m[scalar];
  if (type.op != Op::TypeInt && (type.op != Op::TypeFloat || type.size != 1)) return std::nullopt;
  const Number number = type.op == Op::TypeFloat ? Number::Float
                        : sign == Sign::Signed   ? Number::Signed
                                                 : Number::Unsigned;
  for (const PrimitiveInfo& info : allPrimitives()) {
    if (info.primitive > Primitive::Double) break;
    if (info.number == number && info.bits == bitWidth(m, scalar) && info.bits > 1)
      return info.primitive;
  }
  return std::nullopt;
}

bool isOpenClNumber(const Module& m, Id type) {
  const uint32_t lanes = laneCount(m, type);
  return (lanes <= 4 || lanes == 8 || lanes == 16) &&
         primitiveOf(m, scalarOf(m, type), Sign::Signed);
}

std::string resultSuffix(const Module& m, Id type, Sign sign) {
  if (isOpenClNumber(m, type)) return "_R" + toString(describe(m, type, sign, true));
  const std::string symbol = mangle({"_", {describe(m, type, sign, true)}});
  return "_R" + symbol.substr(std::string_view("_Z1_").size());
}

Sign signOf(const Row& row, Code code) {
  return code != row.codeFor(Number::Signed) && code == row.codeFor(Number::Unsigned)
             ? Sign::Unsigned
             : Sign::Signed;
}

bool isVariadic(std::string_view symbol) {
  return symbol == "printf" || mangledFunctionName(symbol) == kSpirvPrintf;
}

std::string sourceTypeName(const Module& m, Id type, bool isUnsigned) {
  const Sign sign = isUnsigned ? Sign::Unsigned : Sign::Signed;
  const std::string stars = isPointer(m, type) ? "*" : "";
  const Id named = isPointer(m, type) ? pointeeOf(m, type) : type;
  if (named && isPointer(m, named)) return "void**";
  const Type described = describe(m, named, sign, false);
  if (const Image* image = described.as<Image>()) return stemOf(*image) + "_t" + stars;
  if (const Pipe* pipe = described.as<Pipe>()) return toString(pipe->element) + stars;
  const bool isStruct = named && m.opOf(named) == Op::TypeStruct;
  return (isStruct ? "struct " + described.as<UserType>()->name : toString(described)) + stars;
}

Id Raising::call(std::string_view name, Id type, ListRef<Argument> arguments, uint8_t traits) {
  if (!type) type = voidType(m);
  const ListRef<Argument> declared =
      isPrintf(name) ? ListRef<Argument>(arguments.first(1)) : arguments;
  for (const Argument& each : arguments) {
    if (m.opOf(each.value) == Op::Function) fail(b.loc, "a function cannot be passed to {}", name);
  }
  key_.assign(name);
  appendBytes(key_, type.raw);
  for (const Argument& each : declared) {
    appendBytes(key_, std::array{m.typeOf(each.value).raw, each.pointee.raw});
    key_ += {static_cast<char>(each.spelledAs.value_or(Primitive::VarArgs)),
             static_cast<char>(each.sign), static_cast<char>(each.isConst),
             static_cast<char>(each.isVolatile), static_cast<char>(each.isAtomic)};
  }
  Id& function = byKey_[key_];
  if (!function) function = declare(name, type, declared, traits);
  std::vector<Operand> operands;
  operands.reserve(1 + arguments.size());
  operands.emplace_back(function);
  for (const Argument& argument : arguments) operands.emplace_back(argument.value);
  return b.emit(Op::FunctionCall, type, operands);
}

Id Raising::declare(std::string_view name, Id type, ListRef<Argument> arguments, uint8_t traits) {
  const size_t hidden = (traits & trait::kSret) != 0 ? 1 : 0;
  const bool spirvTypes = (traits & trait::kSpirvTypes) != 0;
  Signature signature{std::string(name)};
  for (const Argument& argument : arguments.subspan(hidden)) {
    signature.parameters.push_back(describe(m, argument, spirvTypes));
  }
  if (isPrintf(name)) signature.parameters.emplace_back(Primitive::VarArgs);
  const std::string symbol = (traits & trait::kUnmangled) != 0 ? signature.name : mangle(signature);
  if (const auto known = bySymbol_.find(symbol); known != bySymbol_.end()) {
    // A mangled name leaves out the result, so another result type needs another name.
    if (known->second.type == type || !spirvTypes) return known->second.function;
    return declare(signature.name + resultSuffix(m, type, Sign::Signed), type, arguments, traits);
  }

  std::vector<Id> parameterTypes;
  for (const Argument& argument : arguments) parameterTypes.push_back(m.typeOf(argument.value));
  if (hidden != 0) parameterTypes[0] = pointerType(m, arguments[0].pointee, StorageClass::Function);
  const Function& function = addFunction(m, type, parameterTypes, b.loc);
  setLinkage(m, function.id, symbol, LinkageType::Import);
  if ((traits & trait::kConst) != 0)
    m[function.id].set(view::Function::kControl, FunctionControl::Const);
  for (size_t index = 0; index < arguments.size(); ++index) {
    markExtension(m, function.params[index], arguments[index].sign);
  }
  if (hidden != 0) {
    decorate(m, function.params[0], Decoration::FuncParamAttr, {FunctionParameterAttribute::Sret});
  }
  bySymbol_[symbol] = {function.id, type};
  return function.id;
}

const std::vector<const Row*>& Raising::rowsOf(Op op) {
  const auto [entry, isNew] = rows_.try_emplace(op);
  if (!isNew) return entry->second;
  for (const Row& row : allRows()) {
    if (row.form == Form::Extended || row.form == Form::WorkItem || row.has(trait::kLowerOnly))
      continue;
    if (std::find(row.codes.begin(), row.codes.end(), Code(op)) != row.codes.end()) {
      entry->second.push_back(&row);
    }
  }
  return entry->second;
}

const Row& Raising::rowOf(ClOp op) {
  const Row*& row = extendedRows_[op];
  if (!row) row = findRow(op);
  return *row;
}

Id Raising::toGeneric(Id pointer) {
  const Id type = m.typeOf(pointer);
  const bool isData = m.opOf(pointer) != Op::Function;
  if (isData && !isPointer(m, type))
    fail(b.loc, "expected a pointer, not {}", describeType(m, type));
  if (isData && storageOf(m, type) == StorageClass::Generic) return pointer;
  const Id pointee = isData ? pointeeOf(m, type) : Id{};
  return b.emit(Op::PtrCastToGeneric,
                pointee ? pointerType(m, pointee, StorageClass::Generic)
                        : untypedPointerType(m, StorageClass::Generic),
                {pointer});
}

Id Raising::spill(Id value) {
  const Id variable = b.localVariable(m.typeOf(value));
  b.store(variable, value);
  return variable;
}

Id Raising::resize(Id value, uint32_t lanes) {
  const Id type = m.typeOf(value);
  const uint32_t present = laneCount(m, type);
  if (present == lanes) return value;
  if (lanes == 1) return b.extract(value, 0);
  const Id scalar = scalarOf(m, type);
  std::vector<Id> parts(lanes, nullConstant(m, scalar));
  for (uint32_t lane = 0; lane < std::min(lanes, present); ++lane) {
    parts[lane] = present == 1 ? value : b.extract(value, lane);
  }
  return b.construct(vectorType(m, scalar, lanes), parts);
}

}  // namespace spirula::opencl
