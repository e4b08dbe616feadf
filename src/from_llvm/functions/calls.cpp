// Calls of intrinsics, of OpenCL's builtins, and of ordinary functions.
#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <utility>

#include "from_llvm/functions/function_importer.h"
#include "from_llvm/functions/operations.h"
#include "from_llvm/functions/packed_printf.h"
#include "ir/views.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

constexpr size_t kFirstMathArgument = view::ExtInst::kArguments, kMaxMathArguments = 3;

bool isPlainMath(const Inst& inst, Ids arguments, const Signature& signature, Id fastMath) {
  return inst.op == Op::ExtInst && inst.annotations == fastMath && !signature.isVariadic &&
         arguments.size() <= kMaxMathArguments &&
         std::ranges::all_of(signature.parameters, [&](Id type) { return type == inst.type; }) &&
         std::ranges::equal(view::ExtInst{inst}.arguments, arguments, {}, &Operand::id);
}

}  // namespace

// The header, a typed callee, a value for each parameter, and typed values for any further ones.
Id FunctionImporter::lowerCall() {
  const CallHeader header = readCallHeader(record());
  next_ += header.size;
  const uint32_t target = takeTypedNumber();
  useFastMath(header.fastMath);
  const Inst* model = target < callees_.size() ? callees_[target].model : nullptr;
  if (model != nullptr && context_.bitcode.symbols[target].type == header.functionType) {
    return repeatCall(*model);
  }
  return callValue(target, header);
}

// Nothing can be thrown on a device, so it is a call and a branch.
Id FunctionImporter::lowerInvoke() {
  const CallHeader header = readInvokeHeader(record());
  next_ += header.size;
  const Id result = callValue(takeTypedNumber(), header);
  b_.branch(labelOf(record()[kInvokeTarget]));
  applyLoopHint();
  return result;
}

Id FunctionImporter::repeatCall(const Inst& model) {
  const view::ExtInst call{model};
  Operand operands[kFirstMathArgument + kMaxMathArguments] = {call.set, call.number};
  for (size_t index = kFirstMathArgument; index < model.size; ++index) {
    const Id argument = takeValue();
    expectType(m_, argument, model.type);
    operands[index] = argument;
  }
  return b_.emit(Op::ExtInst, model.type, std::span(operands, model.size));
}

Id FunctionImporter::callValue(uint32_t target, const CallHeader& header) {
  const Signature& signature = context_.types.signature(header.functionType);
  argumentNumbers_.clear();
  for (size_t count = signature.parameters.size(); count > 0; --count) {
    argumentNumbers_.push_back(takeNumber());
  }
  while (signature.isVariadic && hasMore()) argumentNumbers_.push_back(takeTypedNumber());

  const std::optional<size_t> symbol = constants_.findFunction(target);
  if (!symbol) return callIndirectly(target, signature);
  const Symbol& declaration = context_.bitcode.symbols[*symbol];
  Callee& callee = resolve(*symbol);
  if (!callee.builtin && declaration.type != header.functionType &&
      context_.types.signature(declaration.type) != signature) {
    return callIndirectly(target, signature);
  }
  if (callee.intrinsic == nullptr && !callee.builtin) return callFunction(*symbol, signature);

  const Id result = callee.builtin ? callBuiltin(*callee.builtin, *symbol, signature)
                                   : callIntrinsic(*callee.intrinsic, signature, header);
  if (!instruction_->hasResult) return {};
  if (!result || m_.typeOf(result) != signature.result) {
    refuse("'{}' cannot return {}", declaration.name, describeType(m_, signature.result));
  }
  if (declaration.type == header.functionType &&
      isPlainMath(m_[result], arguments_, signature, b_.fastMath)) {
    callee.model = &m_[result];
  }
  return result;
}

FunctionImporter::Callee& FunctionImporter::resolve(size_t symbol) {
  Callee& callee = callees_[symbol];
  const Symbol& declaration = context_.bitcode.symbols[symbol];
  if (std::exchange(callee.isResolved, true)) return callee;
  const auto& isDefinedElsewhere = context_.options.isDefinedElsewhere;
  if (!declaration.isDefined && isDefinedElsewhere && isDefinedElsewhere(declaration.name))
    return callee;
  if (!declaration.isDefined && declaration.name.starts_with("llvm.")) {
    callee.intrinsic =
        findIntrinsic(m_, declaration.name, context_.types.signature(declaration.type));
    return callee;
  }
  if (!declaration.isDefined) callee.builtin = opencl::Builtin::resolve(declaration.name);
  if (!callee.builtin) callee.intrinsic = findLibraryFunction(context_, declaration);
  return callee;
}

void FunctionImporter::lowerArguments(const Signature& signature) {
  arguments_.clear();
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    require(static_cast<bool>(signature.parameters[index]), "a function takes metadata");
    arguments_.push_back(withCacheControls(value(argumentNumbers_[index]), index));
    expectType(m_, arguments_.back(), signature.parameters[index]);
  }
}

Id FunctionImporter::callIntrinsic(const Intrinsic& intrinsic, const Signature& signature,
                                   const CallHeader& header) {
  std::string_view option;
  arguments_.clear();
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const uint32_t number = argumentNumbers_[index];
    if (!signature.parameters[index]) {
      if (option.empty()) option = context_.bitcode.metadata.string(MetadataRef{number} + 1);
    } else if (intrinsic.reads(index)) {
      arguments_.push_back(value(number));
      expectType(m_, arguments_.back(), signature.parameters[index]);
    } else {
      arguments_.emplace_back();
    }
  }
  // A constrained intrinsic means just what it says.
  if (!option.empty()) b_.fastMath = {};
  return lowerIntrinsic(intrinsic, {.b = b_,
                                    .context = context_,
                                    .type = signature.result,
                                    .arguments = arguments_,
                                    .attributes = context_.bitcode.attributes[header.attributes],
                                    .functionType = header.functionType,
                                    .option = option,
                                    .detail = intrinsic.detail.word});
}

Id FunctionImporter::callBuiltin(const opencl::Builtin& builtin, size_t symbol,
                                 const Signature& signature) {
  arguments_.clear();
  for (size_t index = 0; index < argumentNumbers_.size(); ++index) {
    const uint32_t number = argumentNumbers_[index];
    const Id type = index < signature.parameters.size() ? signature.parameters[index] : Id{};
    const bool mayBeFunction = !type || isPointer(m_, type);
    if (const auto function = mayBeFunction ? constants_.findFunction(number) : std::nullopt) {
      arguments_.push_back(symbols_.function(*function).id);
      continue;
    }
    arguments_.push_back(withCacheControls(value(number), index));
    if (type) expectType(m_, arguments_.back(), type);
  }
  const Symbol& declaration = context_.bitcode.symbols[symbol];
  const bool hasSret =
      !arguments_.empty() &&
      context_.bitcode.attributes[declaration.attributes].ofParameter(0).structReturn;
  const Id sretType =
      hasSret ? variableType(context_.layout, attributedPointee(context_, declaration, 0)) : Id{};
  return builtin.lower(b_, {signature.result, arguments_, sretType});
}

Id FunctionImporter::callFunction(size_t symbol, const Signature& signature) {
  // A definition cannot read further arguments, since `llvm.va_start` is refused.
  const Symbol& declaration = context_.bitcode.symbols[symbol];
  if (argumentNumbers_.size() > signature.parameters.size() && !declaration.isDefined) {
    refuse("SPIR-V has no variadic functions, such as '{}'", declaration.name);
  }
  if (context_.bitcode.platform == Platform::Nvptx && !declaration.isDefined &&
      declaration.name == "vprintf") {
    return callPackedPrintf(signature);
  }
  context_.locations.noteUse(symbol, b_.loc);
  const Function& callee = symbols_.function(symbol);
  lowerArguments(signature);
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Id type = m_.typeOf(callee.params[index]);
    if (type != signature.parameters[index]) {
      arguments_[index] = castPointer(b_, arguments_[index], type);
    }
  }
  return b_.call(callee.id, arguments_);
}

Id FunctionImporter::callPackedPrintf(const Signature& signature) {
  const Id pointer = context_.types.pointerType(0);
  if (signature != Signature{intType(m_, 32), {pointer, pointer}}) {
    refuse("'vprintf' takes two generic pointers, and returns an i32");
  }
  const std::optional<std::string> format = constants_.findString(argumentNumbers_[0]);
  if (!format) refuse("the format of printf must be a literal");
  const Id arguments = value(argumentNumbers_[1]);
  expectType(m_, arguments, pointer);
  return lowerPackedPrintf(b_, *format, arguments);
}

Id FunctionImporter::callIndirectly(uint32_t callee, const Signature& signature) {
  if (const std::optional<Record> record = constants_.findRecord(callee);
      record && record->code == bitc::CST_CODE_INLINEASM) {
    // After the type and the flags comes the length of the text. None makes a compiler barrier.
    if ((*record)[2] == 0 && !instruction_->hasResult) return {};
    refuse("inline assembly cannot be compiled to SPIR-V");
  }
  if (signature.isVariadic) refuse("SPIR-V has no variadic functions");
  const Id pointer = value(callee);
  require(isPointer(m_, m_.typeOf(pointer)), "a callee is no pointer");
  lowerArguments(signature);
  operands_ = {b_.typedPointer(pointer, functionType(m_, signature.result, signature.parameters))};
  operands_.insert(operands_.end(), arguments_.begin(), arguments_.end());
  return b_.emit(Op::FunctionPointerCallINTEL, signature.result, operands_);
}

}  // namespace spirula::from_llvm
