// The functions that SYCL names after instructions: `__spirv_<Op>`, `__spirv_ocl_<name>` and
// `__spirv_BuiltIn<Name>`. Their arguments are the operands, with constants for literals.
#include <algorithm>

#include "opencl/lower/lowering.h"
#include "support/wording.h"

namespace spirula::opencl {
namespace {

// Those that make sense in a function's body or as a constant, and name no label.
bool isCallable(const spec::OpSpec& op) {
  if (op.op == Op::SpecConstant || op.op == Op::SpecConstantComposite) return true;
  if (op.op == Op::ConstantSampler || op.op == Op::ConstantPipeStorage) return true;
  if (isTypeOp(op.op) || isConstantOp(op.op) || isTerminator(op.op) || isVariableOp(op.op)) {
    return false;
  }
  const bool isStructure =
      std::any_of(op.operands.begin(), op.operands.end(), [](const auto& each) {
        const OperandKind kind = each.kind;
        return spec::of(kind).kindClass == spec::KindClass::Composite ||
               kind == OperandKind::LiteralString || kind == OperandKind::Decoration ||
               kind == OperandKind::ExecutionMode || kind == OperandKind::Capability ||
               kind == OperandKind::LiteralExtInstInteger || kind == OperandKind::FunctionControl ||
               kind == OperandKind::LoopControl || kind == OperandKind::SelectionControl ||
               kind == OperandKind::SourceLanguage || kind == OperandKind::MemoryModel;
      });
  constexpr std::array kOthers{Op::Label,        Op::Line,
                               Op::NoLine,       Op::FunctionEnd,
                               Op::FunctionCall, Op::FunctionParameter,
                               Op::Undef,        Op::DecorationGroup,
                               Op::GroupDecorate};
  return !isStructure && op.hasType == op.hasResult &&
         std::find(kOthers.begin(), kOthers.end(), op.op) == kOthers.end();
}

// Such as "_Ruchar4_sat_rte". The result's own type says all but its sign.
void readSuffixes(std::string_view suffixes, SpirvName& name) {
  name.hasUnsignedResult = suffixes.starts_with("_Ru");
  for (size_t at = 0; (at = suffixes.find('_', at)) != std::string_view::npos; ++at) {
    const std::string_view suffix = suffixes.substr(at, suffixes.find('_', at + 1) - at);
    if (const std::optional<Choices> said = matchPattern("{sat?}{round?}", suffix)) {
      name.choices.saturates |= said->saturates;
      if (said->rounding) name.choices.rounding = said->rounding;
    }
  }
}

std::optional<SpirvName> parseExtendedName(std::string_view name) {
  std::string_view stem = name.substr(0, name.find("_R"));
  if (stem.ends_with('_')) stem.remove_suffix(1);
  const spec::ExtInstSpec* found = spec::findExtInst(spec::of(ExtSet::OpenClStd), stem);
  if (!found) return std::nullopt;
  const auto op = static_cast<ClOp>(found->number);
  return SpirvName{SpirvName::Kind::Extended, op, findRow(op)};
}

std::optional<SpirvName> parseBuiltInName(std::string_view stem, std::string_view suffix) {
  constexpr std::array<std::string_view, 3> kComponents{"_x", "_y", "_z"};
  const auto* component = std::find(kComponents.begin(), kComponents.end(), suffix);
  const bool hasComponent = component != kComponents.end();
  if (!consumePrefix(stem, "BuiltIn") && !hasComponent) return std::nullopt;
  const std::optional<BuiltIn> builtIn = spec::parseEnum<BuiltIn>(stem);
  if (!builtIn || (!hasComponent && !suffix.empty())) return std::nullopt;
  SpirvName name{SpirvName::Kind::BuiltIn, *builtIn, findRow(*builtIn)};
  if (hasComponent) name.component = component - kComponents.begin();
  return name;
}

bool isBetween(Op op, Op first, Op last) { return op >= first && op <= last; }
bool isLogical(Op op) { return isBetween(op, Op::LogicalEqual, Op::LogicalNot); }
bool isGroupLogical(Op op) { return isBetween(op, Op::GroupLogicalAndKHR, Op::GroupLogicalXorKHR); }
bool isAtomic(Op op) { return spec::nameOf(op).starts_with("Atomic"); }

// C++ has no vectors of bools, so integers stand in for them.
bool makesBool(Op op, const Row* row) {
  if (isBetween(op, Op::Any, Op::FUnordGreaterThanEqual)) return op != Op::Select;
  return isGroupLogical(op) || (row && row->has(trait::kRelational));
}

// `position` counts the operands that are plain ids.
bool takesBool(Op op, const Row* row, size_t position) {
  if (op == Op::Any || op == Op::All || isLogical(op) || isGroupLogical(op)) return true;
  if (op == Op::Select) return position == 0;
  return row && row->form == Form::Direct && row->parameter(position) == Parameter::Predicate;
}

// Those that pre-legal IR allows on untyped pointers.
bool takesUntypedPointers(Op op) {
  return isAtomic(op) || isBetween(op, Op::ConvertPtrToU, Op::Bitcast) ||
         spec::nameOf(op).starts_with("Untyped") || op == Op::Load || op == Op::Store ||
         op == Op::CopyMemorySized || op == Op::PtrEqual || op == Op::PtrNotEqual ||
         op == Op::Select || op == Op::CopyObject || op == Op::CompositeConstruct ||
         op == Op::GenericPtrMemSemantics;
}

// Takes the arguments in turn as the operands that the grammar lists.
class OperandReader {
 public:
  OperandReader(Lowering& call, Op op) : call_(call), m_(call.m), op_(op) {}

  std::vector<Operand> run() {
    readAll(spec::of(op_).operands);
    call_.require(atEnd(), "it has more arguments than the instruction has operands");
    return std::move(operands_);
  }

 private:
  bool atEnd() const { return next_ == call_.arguments.size(); }

  void readAll(std::span<const spec::OperandSpec> operands) {
    for (const spec::OperandSpec& operand : operands) {
      if (operand.quantifier == spec::Quantifier::One) {
        call_.require(!atEnd(), "it has fewer arguments than the instruction has operands");
      }
      if (operand.kind == OperandKind::ImageOperands) {
        readImageOperands();
      } else if (!atEnd()) {
        read(operand.kind);
      }
      while (operand.quantifier == spec::Quantifier::Many && !atEnd()) read(operand.kind);
    }
  }

  void read(OperandKind kind) {
    const size_t index = next_++;
    if (spec::of(kind).kindClass == spec::KindClass::Id) {
      operands_.emplace_back(kind == OperandKind::IdRef ? readId(index) : readScope(kind, index));
    } else {
      readEnumerant(kind, call_.constant(index));
    }
  }

  void readEnumerant(OperandKind kind, uint32_t value) {
    operands_.emplace_back(value);
    const spec::KindClass kindClass = spec::of(kind).kindClass;
    if (kindClass == spec::KindClass::ValueEnum) readParameters(kind, value);
    if (kindClass != spec::KindClass::BitEnum) return;
    for (uint32_t bits = value; bits != 0; bits &= bits - 1) readParameters(kind, bits & -bits);
  }

  void readParameters(OperandKind kind, uint32_t value) {
    const spec::Enumerant* enumerant = spec::findEnumerant(kind, value);
    if (!enumerant)
      call_.refuse(fmt::format("{} is not {}", value, withArticle(spec::of(kind).name)));
    readAll(enumerant->parameters);
  }

  void readImageOperands() {
    auto mask = static_cast<ImageOperands>(atEnd() ? 0 : call_.constant(next_++));
    const bool isUnsigned =
        op_ == Op::ImageWrite ? call_.isUnsigned(2) : call_.builtin.spirv.hasUnsignedResult;
    if (isUnsigned && !hasBits(mask, ImageOperands::SignExtend)) {
      mask |= ImageOperands::ZeroExtend;
    }
    if (mask != ImageOperands::None) {
      readEnumerant(OperandKind::ImageOperands, static_cast<uint32_t>(mask));
    }
  }

  // An atomic needs constants, and the strongest ones are right for any value.
  Id readScope(OperandKind kind, size_t index) {
    const Id value = call_.arguments[index];
    call_.require(m_.opOf(m_.typeOf(value)) == Op::TypeInt,
                  "a scope or an order must be an integer");
    if (const auto bits = constantBits(m_, value)) return u32Constant(m_, *bits);
    if (!isAtomic(op_)) return call_.b.intCast(value, intType(m_, 32));
    if (kind == OperandKind::IdScope) return call_.scopeConstant(Scope::CrossDevice);
    return call_.semanticsConstant(MemorySemantics::SequentiallyConsistent |
                                   MemorySemantics::WorkgroupMemory |
                                   MemorySemantics::CrossWorkgroupMemory);
  }

  Id readId(size_t index) {
    const size_t position = idCount_++;
    const Id value = call_.arguments[index];
    if (m_.opOf(value) == Op::Function) {
      call_.require(spec::of(op_).category == Category::Enqueue,
                    "only device-side enqueue can take a function");
      return value;
    }
    const Row* row = call_.builtin.spirv.row;
    if (takesBool(op_, row, position)) return call_.toBool(value);
    if (const Id handle = handleTypeOf(m_, call_.declared(index))) {
      return call_.asHandle(value, handle);
    }
    if (!isPointer(m_, m_.typeOf(value))) return value;
    if (op_ == Op::CompositeConstruct && matrixInMemory()) {
      return call_.b.load(partType(m_, matrixInMemory()),
                          value);  // A class, such as bfloat16, by value.
    }
    if (takesUntypedPointers(op_)) return value;

    const bool rowKnows =
        row && row->form == Form::Direct && isPointerParameter(row->parameter(position));
    if (const Id matrix = matrixInMemory(); matrix && !declaresPointee(index)) {
      return call_.b.typedPointer(value, partType(m_, matrix));
    }
    return call_.operand(index, rowKnows ? row->parameter(position) : Parameter::ToValue);
  }

  bool declaresPointee(size_t index) const {
    const Type declared = call_.declared(index);
    return declared.as<Pointer>() && plainTypeOf(m_, declared.as<Pointer>()->pointee);
  }

  // The type of the cooperative matrix that the call loads or stores, if it does.
  Id matrixInMemory() const {
    const auto isMatrix = [&](Id type) {
      return type && m_.opOf(type) == Op::TypeCooperativeMatrixKHR;
    };
    if (isMatrix(call_.type)) return call_.type;
    return call_.arguments.size() > 1 && isMatrix(call_.typeOf(1)) ? call_.typeOf(1) : Id{};
  }

  Lowering& call_;
  Module& m_;
  Op op_;
  std::vector<Operand> operands_;
  size_t next_ = 0;
  size_t idCount_ = 0;
};

// __spirv_SpecConstant(id, default)
Id lowerSpecConstant(Lowering& call) {
  Module& m = call.m;
  call.require(call.arguments.size() == 2, "it takes an id and a default value");
  const uint32_t id = call.constant(0);
  const Id type = call.resultType();
  const std::optional<uint64_t> bits = constantBits(m, call.arguments[1]);
  call.require(
      bits && !isVector(m, type) && (isBool(m, type) || isInt(m, type) || isFloat(m, type)),
      "the default must be a constant number");
  const Id result = isBool(m, type)
                        ? m.create(*bits != 0 ? Op::SpecConstantTrue : Op::SpecConstantFalse, type,
                                   {}, call.b.loc)
                        : m.create(Op::SpecConstant, type,
                                   m[bitsConstant(m, type, *bits)].operands(), call.b.loc);
  decorate(m, result, Decoration::SpecId, {id});
  return result;
}

Id lowerSpecConstantComposite(Lowering& call) {
  const Id type = call.resultType();
  call.require(partCount(call.m, type) == call.arguments.size(),
               "it needs one argument for each part of its result");
  const bool isConstant = std::all_of(call.arguments.begin(), call.arguments.end(), [&](Id part) {
    return isConstantOp(call.m.opOf(part)) || call.m.opOf(part) == Op::Undef;
  });
  return isConstant ? compositeConstant(call.m, type, call.arguments)
                    : call.b.construct(type, call.arguments);
}

// The first argument's type is the operand.
Id lowerMatrixLength(Lowering& call) {
  call.require(call.arguments.size() == 1 && isInt(call.m, call.resultType()),
               "it takes a matrix and returns an integer");
  const Id length =
      call.b.emit(Op::CooperativeMatrixLengthKHR, intType(call.m, 32), {call.typeOf(0)});
  return call.b.intCast(length, call.type);
}

// The cooperative matrix that a type is, or has at any depth.
Id matrixWithin(const Module& m, Id type) {
  if (m.opOf(type) == Op::TypeCooperativeMatrixKHR) return type;
  if (isArray(m, type)) return matrixWithin(m, partType(m, type));
  // Only the first member: SYCL wraps a matrix in a class of its own.
  return m.opOf(type) == Op::TypeStruct && m[type].size != 0 ? matrixWithin(m, partType(m, type))
                                                             : Id{};
}

// The matrix that the first argument points to: as its variable says, or else as the name does.
Id matrixBehind(Lowering& call) {
  Module& m = call.m;
  Id pointer = call.beforeGenericCast(call.arguments[0]);
  while (m.opOf(pointer) == Op::PtrOffset)
    pointer = call.beforeGenericCast(view::PtrOffset{m[pointer]}.base);
  if (isVariableOp(m.opOf(pointer))) return matrixWithin(m, dataTypeOf(m, pointer));
  const Type declared = call.declared(0);
  const Id pointee =
      declared.as<Pointer>() ? handleTypeOf(m, declared.as<Pointer>()->pointee) : Id{};
  return pointee ? matrixWithin(m, pointee) : Id{};
}

// `getelementptr` serves for all else, so a call of an access chain picks a matrix's component.
Id lowerAccessChain(Lowering& call) {
  Module& m = call.m;
  call.require(
      call.arguments.size() == 2 && isPointer(m, call.typeOf(0)) && isPointer(m, call.resultType()),
      "it takes a pointer and an index, and returns a pointer");
  const Id matrix = matrixBehind(call);
  call.require(bool(matrix),
               "its first argument must be the address of a variable with a cooperative matrix");
  const Id base = call.b.typedPointer(call.arguments[0], matrix);
  const Id type = pointerType(m, partType(m, matrix), storageOf(m, call.typeOf(0)));
  return call.b.bitcast(call.b.emit(Op::AccessChain, type, {base, call.arguments[1]}), call.type);
}

// The result type, where the call's own is only a stand-in.
Id resultTypeOf(Lowering& call, Op op, Operands operands) {
  Module& m = call.m;
  const Id type = call.resultType();
  if (makesBool(op, call.builtin.spirv.row)) return withScalar(m, type, boolType(m));
  if (op == Op::SampledImage)
    return m.intern(Op::TypeSampledImage, {}, {m.typeOf(operands[0].id())});
  if (op == Op::GroupAsyncCopy) return handleTypeOf(m, Primitive::Event);
  if (op == Op::ImageSampleExplicitLod && !isVector(m, type)) return vectorType(m, type, 4);
  return type;
}

Id lowerInstruction(Lowering& call, Op op) {
  Module& m = call.m;
  // It means the same as the strong one, and ends with SPIR-V 1.3.
  if (op == Op::AtomicCompareExchangeWeak) op = Op::AtomicCompareExchange;
  if (op == Op::SpecConstant) return lowerSpecConstant(call);
  if (op == Op::SpecConstantComposite) return lowerSpecConstantComposite(call);
  if (spec::nameOf(op).find("AccessChain") != std::string_view::npos) return lowerAccessChain(call);
  if (op == Op::CooperativeMatrixLengthKHR) return lowerMatrixLength(call);
  std::vector<Operand> operands = OperandReader(call, op).run();
  if (op == Op::AtomicCompareExchange) reconcileOrders(call, operands);
  if (!spec::of(op).hasType) return call.emit(op, operands);
  const Id type = resultTypeOf(call, op, operands);
  if (isConstantOp(op)) return m.intern(op, type, operands);
  const Id result = call.b.emit(op, type, operands);
  const Choices& choices = call.builtin.spirv.choices;
  if (choices.rounding) decorate(m, result, Decoration::FPRoundingMode, {*choices.rounding});
  if (choices.saturates && isInt(m, type) && op != Op::SatConvertSToU && op != Op::SatConvertUToS) {
    decorate(m, result, Decoration::SaturatedConversion);
  }
  if (makesBool(op, call.builtin.spirv.row)) return call.fromBool(result);
  return op == Op::ImageSampleExplicitLod && type != call.type ? call.b.extract(result, 0) : result;
}

Id lowerExtendedCall(Lowering& call, ClOp op) {
  const Row& row = *call.builtin.spirv.row;
  const auto& operands =
      spec::findExtInst(spec::of(ExtSet::OpenClStd), static_cast<uint32_t>(op))->operands;
  const size_t count = call.arguments.size();
  call.require(op == ClOp::printf ? count != 0 : count == operands.size(),
               "it has the wrong number of arguments");
  if (operands.back().kind == OperandKind::IdRef) return lowerExtended(call, op, row, {});
  const uint32_t literal = call.constant(count - 1);
  call.arguments = call.arguments.first(count - 1);
  return lowerExtended(call, op, row, {literal});
}

}  // namespace

std::optional<SpirvName> parseSpirvName(std::string_view name) {
  if (!consumePrefix(name, "__spirv_")) return std::nullopt;
  if (consumePrefix(name, "ocl_")) return parseExtendedName(name);
  const size_t stemSize = std::min(name.find_first_of("_."), name.size());
  const spec::OpSpec* op = spec::findOp(name.substr(0, stemSize));
  if (!op) return parseBuiltInName(name.substr(0, stemSize), name.substr(stemSize));
  if (!isCallable(*op)) return std::nullopt;
  SpirvName result{SpirvName::Kind::Core, op->op, findRow(op->op)};
  readSuffixes(name.substr(stemSize), result);
  return result;
}

Id lowerSpirvCall(Lowering& call) {
  const SpirvName& name = call.builtin.spirv;
  if (name.kind == SpirvName::Kind::Core) return lowerInstruction(call, name.code.as<Op>());
  if (name.kind == SpirvName::Kind::Extended) return lowerExtendedCall(call, name.code.as<ClOp>());
  call.require(call.arguments.size() <= (name.component ? 0 : 1), "it has too many arguments");
  const Id component = name.component           ? u32Constant(call.m, *name.component)
                       : call.arguments.empty() ? Id{}
                                                : call.arguments[0];
  return lowerWorkItem(call, name.code.as<BuiltIn>(), component);
}

}  // namespace spirula::opencl
