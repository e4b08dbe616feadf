#include "from_llvm/globals/symbols.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "emit/strength.h"
#include "from_llvm/functions/memory.h"
#include "from_llvm/metadata/decorations.h"
#include "from_llvm/metadata/locations.h"
#include "ir/builder.h"
#include "ir/interface_variables.h"
#include "ir/views.h"
#include "opencl/lower/builtins.h"

namespace spirula::from_llvm {

namespace {

constexpr size_t kMaxParameters = 255;
// Of the functions that a partition has copies of: some 2,000 instructions in all.
constexpr size_t kMostCopiedBits = size_t{12} << 13;

FunctionControl controlOf(const Context& context, const Symbol& symbol) {
  if (symbol.isKernelBody()) return FunctionControl::Inline;
  const Attributes& attributes = context.bitcode.attributes[symbol.attributes].ofFunction();
  FunctionControl control = FunctionControl::None;
  if (attributes.alwaysInline) {
    control = FunctionControl::Inline;
  } else if (attributes.noInline) {
    control = FunctionControl::DontInline;
  }
  // A convergent function may talk to other work-items without touching memory.
  if (attributes.noWrite && !attributes.convergent && !symbol.isKernel) {
    control |= attributes.noAccess ? FunctionControl::Const : FunctionControl::Pure;
  }
  if (attributes.optimizeNone) control |= FunctionControl::OptNoneEXT;
  return control;
}

void addAttribute(Module& m, Id target, bool isPresent, FunctionParameterAttribute attribute) {
  if (isPresent) decorate(m, target, Decoration::FuncParamAttr, {attribute});
}

void describeInteger(Module& m, Id target, const Attributes& attributes) {
  if (m.opOf(m.typeOf(target)) != Op::TypeInt) return;
  addAttribute(m, target, attributes.zeroExtend, FunctionParameterAttribute::Zext);
  addAttribute(m, target, attributes.signExtend, FunctionParameterAttribute::Sext);
}

void describePointer(Context& context, Id target, const Attributes& attributes) {
  Module& m = context.m;
  addAttribute(m, target, attributes.byValue, FunctionParameterAttribute::ByVal);
  addAttribute(m, target, attributes.structReturn, FunctionParameterAttribute::Sret);
  addAttribute(m, target, attributes.noAlias, FunctionParameterAttribute::NoAlias);
  addAttribute(m, target, attributes.noCapture, FunctionParameterAttribute::NoCapture);
  addAttribute(m, target, attributes.noWrite, FunctionParameterAttribute::NoWrite);
  if (std::has_single_bit(attributes.alignment) && attributes.alignment <= UINT32_MAX) {
    decorate(m, target, Decoration::Alignment, {static_cast<uint32_t>(attributes.alignment)});
  }
}

void describeParameters(Context& context, const Symbol& symbol, const Function& function) {
  Module& m = context.m;
  const AttributeList& attributes = context.bitcode.attributes[symbol.attributes];
  const Record type = context.bitcode.functionType(symbol.type);
  describeInteger(m, function.id, attributes.ofResult());
  if (const Id pointee = context.types.declaredPointee(type[1])) {
    annotate(m, function.id, Op::PointeeHint, {pointee});
  }
  for (size_t index = 0; index < function.params.size(); ++index) {
    const Id parameter = function.params[index];
    describeInteger(m, parameter, attributes.ofParameter(index));
    if (!isPointer(m, m.typeOf(parameter))) continue;
    Attributes own = attributes.ofParameter(index);
    own.byValue = isPassedByValue(symbol, own);
    describePointer(context, parameter, own);
    const Id pointee = own.byValue || own.structReturn
                           ? variableType(context.layout, attributedPointee(context, symbol, index))
                           : context.types.declaredPointee(type[2 + index]);
    if (pointee) annotate(m, parameter, Op::PointeeHint, {pointee});
  }
}

// A variable needs a storage class of its own, whatever its pointers have.
StorageClass storageOfVariable(Context& context, const Symbol& symbol) {
  const StorageClass storage = storageOf(context.m, context.types.pointerType(symbol.addressSpace));
  return storage == StorageClass::UniformConstant || storage == StorageClass::Workgroup
             ? storage
             : StorageClass::CrossWorkgroup;
}

// A host passes neither generic pointers, nor a generic pointer's copy of what it points to.
void specifyKernelParameters(Context& context, const Symbol& symbol, Function& kernel) {
  Module& m = context.m;
  const AttributeList& attributes = context.bitcode.attributes[symbol.attributes];
  for (size_t index = 0; index < kernel.params.size(); ++index) {
    Id& type = m[kernel.params[index]].type;
    if (!isPointer(m, type) || storageOf(m, type) != StorageClass::Generic) continue;
    if (isPassedByValue(symbol, attributes.ofParameter(index))) {
      type = untypedPointerType(m, StorageClass::Function);
    } else if (context.bitcode.platform != Platform::Spir) {
      type = untypedPointerType(m, StorageClass::CrossWorkgroup);
    }
    updateFunctionType(m, kernel);
  }
}

void describeShader(Module& m, Id kernel, const Attributes& attributes) {
  if (!attributes.isComputeShader) refuse("only compute shaders can be compiled");
  const auto [x, y, z] = attributes.threadCounts;
  if (x == 0 || y == 0 || z == 0)
    refuse("a compute shader needs three sizes in \"hlsl.numthreads\"");
  addExecutionMode(m, kernel, ExecutionMode::LocalSize, {x, y, z});
}

// Only its body says where a function stands in the source.
void readSourceLine(Context& context, size_t number) {
  const Symbol& symbol = context.bitcode.symbols[number];
  if (!symbol.isDefined) return;
  FunctionBody body;
  body.read(context.bitcode, symbol, false);
  context.locations.addFunction(number, body, context.bitcode.metadata);
}

}  // namespace

Id attributedPointee(Context& context, const Symbol& function, size_t parameter) {
  const Bitcode& bitcode = context.bitcode;
  const Attributes& attributes = bitcode.attributes[function.attributes].ofParameter(parameter);
  if (attributes.pointee) return context.types.valueType(*attributes.pointee);
  if (!attributes.byValue && !attributes.structReturn) return {};
  const Record pointer = bitcode.typeRecord(bitcode.functionType(function.type)[2 + parameter]);
  require(pointer.code == llvm::bitc::TYPE_CODE_POINTER, "'byval' or 'sret' has no type");
  return context.types.valueType(pointer[0]);
}

Symbols::Symbols(Context& context) : context_(context), entries_(context.bitcode.symbols.size()) {}

bool Symbols::isExported(const Symbol& symbol) const {
  return context_.bitcode.platform != Platform::Shader && symbol.isDefined &&
         !symbol.name.empty() && !symbol.isKernelBody() && symbol.linkage != Linkage::Internal &&
         symbol.linkage != Linkage::Appending;
}

void Symbols::addRoots() {
  const std::vector<Symbol>& symbols = context_.bitcode.symbols;
  const Share& share = context_.share;
  const bool exports = !context_.options.kernelsOnly && !share.isPartition;
  auto range = share.ranges.begin();
  for (size_t number = 0; number < symbols.size(); ++number) {
    const Symbol& symbol = symbols[number];
    if (range != share.ranges.end() && number >= range->end) ++range;
    if (symbol.isKernel && symbol.isDefined) {
      if (range != share.ranges.end() && range->contains(number)) function(number);
    } else if (exports && isExported(symbol)) {
      if (symbol.kind == Symbol::Kind::Function) function(number);
      if (isDeviceVariable(symbol)) variable(number);
    }
  }
}

void Symbols::admitToPartition(size_t number) {
  const Symbol& symbol = context_.bitcode.symbols[number];
  const bool isNear = context_.share.ranges[0].contains(number);
  bool isAdmitted = symbol.isDefined;
  if (symbol.kind != Symbol::Kind::Function) {
    isAdmitted &= symbol.linkage == Linkage::Internal &&
                  storageOfVariable(context_, symbol) == StorageClass::Workgroup;
  } else if (symbol.isKernel) {
    isAdmitted &= isNear;
  } else if (!isNear || !symbol.isKernelBody()) {
    copiedBits_ += symbol.body.bits();
    isAdmitted &= symbol.linkage != Linkage::Weak && copiedBits_ <= kMostCopiedBits;
  }
  if (!isAdmitted) throw Share::NeedsRest{};
}

std::optional<size_t> Symbols::nextUnfinished() {
  if (finishedCount_ == definitions_.size()) return std::nullopt;
  return definitions_[finishedCount_++];
}

Function& Symbols::function(size_t number) {
  Entry& entry = entries_[number];
  if (entry.function == nullptr) {
    try {
      locateFailures(locOfSymbol(number), [&] { entry.function = &declareFunction(number); });
    } catch (const Failure&) {
      readSourceLine(context_, number);
      throw;
    }
    entry.id = entry.function->id;
    link(number);
  }
  return *entry.function;
}

Id Symbols::variable(size_t number) {
  Entry& entry = entries_[number];
  if (!entry.id) {
    locateFailures(locOfSymbol(number), [&] { entry.id = declareVariable(number); });
    if (!builtInVariables_.contains(entry.id)) link(number);
  }
  return entry.id;
}

Function& Symbols::declareFunction(size_t number) {
  Module& m = context_.m;
  const Symbol& symbol = context_.bitcode.symbols[number];
  const Signature& signature = context_.types.signature(symbol.type);
  if (signature.parameters.size() > kMaxParameters) {
    refuse("SPIR-V allows a function {} parameters at most", kMaxParameters);
  }
  if (std::count(signature.parameters.begin(), signature.parameters.end(), Id{}) != 0) {
    refuse("the intrinsic '{}' is not supported", symbol.name);
  }
  Function& function = addFunction(m, signature.result, signature.parameters, locOfSymbol(number));
  m[function.id].set(view::Function::kControl, controlOf(context_, symbol));
  annotateSignature(symbol, function);
  const Attributes& attributes = context_.bitcode.attributes[symbol.attributes].ofFunction();
  if (attributes.vectorCompute && !std::exchange(hasMetVectorCompute_, true)) {
    context_.diagnostics.warning(locOfSymbol(number),
                                 "Intel's vector-compute attributes (\"VC...\") are dropped, so "
                                 "the module is compiled as ordinary OpenCL");
  }
  if (attributes.referencedIndirectly && !symbol.isKernel) {
    decorate(m, function.id, Decoration::ReferencedIndirectlyINTEL);
  }
  if (symbol.isKernel && symbol.isDefined) {
    if (signature.result != voidType(m)) refuse("a kernel must return void");
    if (symbol.name.empty()) refuse("a kernel needs a name");
    addKernelEntryPoint(m, function.id, symbol.name);
    specifyKernelParameters(context_, symbol, function);
    if (attributes.isEntryPoint) describeShader(m, function.id, attributes);
  }
  return function;
}

void Symbols::annotateSignature(const Symbol& symbol, const Function& function) {
  Module& m = context_.m;
  std::vector<Id>& lists = signatureAnnotations_[{symbol.type, symbol.attributes, symbol.isKernel}];
  if (lists.empty()) {
    describeParameters(context_, symbol, function);
    for (const Id parameter : function.params) lists.push_back(m[parameter].annotations);
    lists.push_back(m[function.id].annotations);
    return;
  }
  for (size_t index = 0; index < function.params.size(); ++index) {
    m[function.params[index]].annotations = lists[index];
  }
  m[function.id].annotations = lists.back();
}

Id Symbols::declareVariable(size_t number) {
  Module& m = context_.m;
  const Symbol& symbol = context_.bitcode.symbols[number];
  const Id type = context_.types.valueType(symbol.type);
  if (const std::optional<BuiltIn> builtIn = opencl::findBuiltInVariable(symbol.name)) {
    const Id standIn = m.reserve(context_.types.pointerType(symbol.addressSpace));
    builtInVariables_[standIn] = {*builtIn, type};
    return standIn;
  }
  // Initializers come after the bodies that use them, but one may be a sampler, which a builtin
  // needs now.
  const bool isWord = symbol.isDefined && symbol.isConstant && type == intType(m, 32);
  const auto word = isWord ? context_.bitcode.integerValue(symbol.value) : std::nullopt;
  // An array that is declared without a length still says what its elements are.
  const Id element = symbol.isDefined ? Id{} : context_.layout.elementOf(type);
  const Id held = element && context_.layout.sizeOf(type) == 0 ? element : type;
  const Id variable =
      addGlobalVariable(m, variableType(context_.layout, held), storageOfVariable(context_, symbol),
                        word ? intConstant(m, type, *word) : Id{}, locOfSymbol(number));
  if (symbol.alignment != 0) {
    decorate(m, variable, Decoration::Alignment, {static_cast<uint32_t>(symbol.alignment)});
  }
  if (symbol.isConstant) decorate(m, variable, Decoration::Constant);
  applyDecorations(context_, variable,
                   findAttachment(symbol.attachments, MetadataKind::Decorations));
  if (symbol.isExternallyInitialized) markExternallyInitialized(m, variable);
  return variable;
}

void Symbols::link(size_t number) {
  Module& m = context_.m;
  const Symbol& symbol = context_.bitcode.symbols[number];
  const Id id = entries_[number].id;
  if (context_.share.isPartition) admitToPartition(number);
  if (!symbol.name.empty()) setName(m, id, symbol.name);
  if (symbol.isDefined) {
    definitions_.push_back(number);
    if (!isExported(symbol) || (context_.share.isPartition && !symbol.isKernel)) return;
    const bool isShared = symbol.linkage == Linkage::LinkOnce;
    if (!context_.options.kernelsOnly) {
      if (symbol.linkage == Linkage::Weak) markStrength(m, id, symbol.name, Strength::Weak);
      if (isShared && symbol.isKernel) markStrength(m, id, symbol.name, Strength::LinkOnce);
    }
    if (symbol.isKernel) return;
    setLinkage(m, id, symbol.name, isShared ? LinkageType::LinkOnceODR : LinkageType::Export);
  } else {
    setLinkage(m, id, symbol.name, LinkageType::Import);
  }
}

}  // namespace spirula::from_llvm
