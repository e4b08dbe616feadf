// Variables, functions and kernels, and the output.
#include "to_llvm/to_llvm.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "ir/rewriter.h"
#include "support/wording.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {
namespace {

using llvm::Attribute;
using llvm::GlobalValue;

void refuseShaders(const Module& m) {
  constexpr std::string_view kHelp =
      "only OpenCL kernels lift to LLVM IR; --to mlir takes any module";
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entry{m[id]};
    if (entry.model == ExecutionModel::Kernel) continue;
    fail(m[id].loc, "'{}' is {} shader, and {}", entry.name(),
         withArticle(spec::nameOf(entry.model)), kHelp);
  }
  if (m.memoryModel != MemoryModel::OpenCL) {
    fail({}, "this is a shader module, with the {} memory model, and {}",
         spec::nameOf(m.memoryModel), kHelp);
  }
}

std::string_view symbolOf(const Module& m, Id global) {
  const Inst* linkage = findDecoration(m, global, Decoration::LinkageAttributes);
  return linkage ? view::Linkage{*linkage}.name() : nameOf(m, global);
}

GlobalValue::LinkageTypes linkageFor(const Module& m, Id global) {
  const std::optional<LinkageType> linkage = linkageOf(m, global);
  if (!linkage) return GlobalValue::InternalLinkage;
  if (linkage == LinkageType::Export || linkage == LinkageType::Import)
    return GlobalValue::ExternalLinkage;
  return linkage == LinkageType::LinkOnceODR ? GlobalValue::LinkOnceODRLinkage
                                             : GlobalValue::WeakAnyLinkage;
}

// LLVM keeps names that start with "llvm." for itself.
std::string definableName(std::string_view name) {
  return name.starts_with("llvm.") ? fmt::format("spirv.{}", name) : std::string(name);
}

class ModuleTranslator {
 public:
  // The functions from `firstBuiltin` on are those that raising declared.
  ModuleTranslator(Translator& t, size_t firstBuiltin)
      : t_(t), m_(t.m), firstBuiltin_(firstBuiltin), functions_(indexFunctions(t.m)) {}

  void run() {
    countUses();
    // The first to be made keeps its name, so kernels go first, and internal functions last.
    for (const Id entry : m_.entryPoints) declareKernel({m_[entry]});
    for (const bool linked : {true, false}) {
      for (size_t index = 0; index < m_.functions.size(); ++index) {
        const Function& function = m_.functions[index];
        if (targets_.contains(function.id) || linkageOf(m_, function.id).has_value() != linked)
          continue;
        declare(function, index >= firstBuiltin_);
      }
    }
    translateVariables();
    Lines lines(t_);
    for (const auto& [function, target] : bodies_) {
      for (size_t index = 0; index < function->params.size(); ++index) {
        t_.bind(function->params[index], target->getArg(index));
      }
      translateBody(t_, lines, *function, *target);
    }
    lines.finish();
    for (const Kernel& kernel : kernels_) {
      if (kernel.target->empty()) callFromKernel(kernel);
    }
    addMetadata(t_, kernels_);
  }

 private:
  // How often each function is called or is an entry point.
  void countUses() {
    for (const Id entry : m_.entryPoints) ++uses_[view::EntryPoint{m_[entry]}.function];
    for (const Function& function : m_.functions) {
      forEachInst(function, [&](Id id) {
        if (m_.opOf(id) == Op::FunctionCall) ++uses_[view::Call{m_[id]}.callee];
      });
    }
  }

  // An entry point cannot be exported, so compilers wrap the function of the same name that is.
  const Function* wrappedBy(const Function& entry, std::string_view name) const {
    if (entry.blocks.size() != 1 || entry.blocks[0].insts.size() != 2) return nullptr;
    const Inst& call = m_[entry.blocks[0].insts[0]];
    if (call.op != Op::FunctionCall) return nullptr;
    const Id target = view::Call{call}.callee;
    if (uses_.get(target) != 1) return nullptr;
    const Function* callee = functions_.get(target);
    const Operands arguments = view::Call{call}.arguments;
    const bool forwards =
        std::equal(arguments.begin(), arguments.end(), entry.params.begin(), entry.params.end(),
                   [](Operand argument, Id param) { return argument.id() == param; });
    const bool returnsNothing = m_.opOf(call.type) == Op::TypeVoid;
    return forwards && returnsNothing && !callee->blocks.empty() && symbolOf(m_, callee->id) == name
               ? callee
               : nullptr;
  }

  llvm::FunctionType* typeOf(const Function& function) {
    return llvm::cast<llvm::FunctionType>(t_.type(view::Function{m_[function.id]}.type));
  }

  void adopt(const Function& function, llvm::Function* target) {
    targets_[function.id] = target;
    t_.bind(function.id, target);
  }

  // LLVM cannot call a kernel, so a function with other uses gets a kernel that calls it.
  void declareKernel(view::EntryPoint entry) {
    const Function& function = *functions_.get(entry.function);
    if (function.blocks.empty()) fail(entry.inst->loc, "the kernel '{}' has no body", entry.name());
    llvm::Function* kernel = llvm::Function::Create(typeOf(function), GlobalValue::ExternalLinkage,
                                                    definableName(entry.name()), t_.out);
    kernel->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
    kernels_.push_back({&function, kernel});
    addAttributes(function, *kernel, false);
    if (uses_.get(function.id) != 1) return;
    adopt(function, kernel);
    const Function* wrapped = wrappedBy(function, entry.name());
    if (wrapped) {
      adopt(*wrapped, kernel);
      addAttributes(*wrapped, *kernel, false);
    }
    bodies_.push_back({wrapped ? wrapped : &function, kernel});
  }

  void callFromKernel(const Kernel& kernel) {
    llvm::IRBuilder<>& b = t_.builder;
    b.SetInsertPoint(llvm::BasicBlock::Create(t_.context, "", kernel.target));
    llvm::Function* callee = targets_.get(kernel.function->id);
    llvm::SmallVector<llvm::Value*> arguments;
    for (llvm::Argument& argument : kernel.target->args()) arguments.push_back(&argument);
    llvm::CallInst* call = b.CreateCall(callee, arguments);
    call->setCallingConv(callee->getCallingConv());
    call->setAttributes(callee->getAttributes());
    b.CreateRetVoid();
  }

  void declare(const Function& function, bool isBuiltin) {
    const std::string_view symbol = symbolOf(m_, function.id);
    const bool isImport = function.blocks.empty();
    llvm::Function* known = isImport ? t_.out.getFunction(symbol) : nullptr;
    if (known && known->getCallingConv() != llvm::CallingConv::SPIR_KERNEL)
      return adopt(function, known);
    llvm::FunctionType* type = typeOf(function);
    if (isImport && opencl::isVariadic(symbol) && type->getNumParams() != 0) {
      type = llvm::FunctionType::get(type->getReturnType(), type->params().take_front(), true);
    }
    llvm::Function* target = llvm::Function::Create(
        type, isImport ? GlobalValue::ExternalLinkage : linkageFor(m_, function.id),
        isImport ? std::string(symbol) : definableName(symbol), t_.out);
    adopt(function, target);
    if (!isImport) bodies_.push_back({&function, target});
    if (target->isIntrinsic()) return;
    target->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    addAttributes(function, *target, isBuiltin);
  }

  void addAttributes(const Function& function, llvm::Function& target, bool isBuiltin) {
    const FunctionControl control = view::Function{m_[function.id]}.control;
    llvm::AttrBuilder attributes(t_.context);
    attributes.addAttribute(Attribute::NoUnwind);
    const bool isConst = hasBits(control, FunctionControl::Const);
    if (isBuiltin && isConst) {
      attributes.addAttribute(Attribute::WillReturn).addMemoryAttr(llvm::MemoryEffects::none());
    } else {
      // As in clang, any function may hold a barrier until the optimiser finds that it does not.
      attributes.addAttribute(Attribute::Convergent);
      // Compilers have had Pure and Const swapped, so both mean only "does not write".
      if (isConst || hasBits(control, FunctionControl::Pure))
        attributes.addMemoryAttr(llvm::MemoryEffects::readOnly());
    }
    if (hasBits(control, FunctionControl::DontInline) ||
        hasBits(control, FunctionControl::OptNoneEXT)) {
      target.removeFnAttr(Attribute::AlwaysInline);
      attributes.addAttribute(Attribute::NoInline);
      if (hasBits(control, FunctionControl::OptNoneEXT))
        attributes.addAttribute(Attribute::OptimizeNone);
    } else if (hasBits(control, FunctionControl::Inline) &&
               !target.hasFnAttribute(Attribute::NoInline)) {
      attributes.addAttribute(Attribute::AlwaysInline);
    }
    target.addFnAttrs(attributes);
    if (target.getReturnType()->isIntegerTy())
      target.addRetAttrs(attributesOf(function.id, target.getReturnType()));
    for (llvm::Argument& argument : target.args()) {
      const Id param = function.params[argument.getArgNo()];
      if (!m_[param].annotations) continue;
      llvm::AttrBuilder own = attributesOf(param, argument.getType());
      const bool mayBeResult = argument.getArgNo() < 2 && target.getReturnType()->isVoidTy();
      if (!mayBeResult) own.removeAttribute(Attribute::StructRet);
      if (own.contains(Attribute::ReadNone) || argument.hasAttribute(Attribute::ReadNone)) {
        own.removeAttribute(Attribute::ReadOnly);
        argument.removeAttr(Attribute::ReadOnly);
      }
      if (own.hasAttributes()) argument.addAttrs(own);
      if (!argument.hasName() && !function.blocks.empty()) argument.setName(nameOf(m_, param));
    }
  }

  llvm::AttrBuilder attributesOf(Id id, const llvm::Type* type) {
    llvm::AttrBuilder attributes(t_.context);
    const bool isData = isPointer(m_, m_.typeOf(id));
    for (Id each = m_[id].annotations; each; each = m_[each].annotations) {
      if (m_.opOf(each) != Op::Decorate) continue;
      const view::AnyDecorate annotation{m_[each]};
      if (annotation.decoration != Decoration::FuncParamAttr) continue;
      const auto attribute = annotation.value<FunctionParameterAttribute>();
      if (isData) addPointerAttribute(attributes, id, attribute);
      if (!type->isIntegerTy() || attributes.hasAttributes()) continue;
      if (attribute == FunctionParameterAttribute::Zext) attributes.addAttribute(Attribute::ZExt);
      if (attribute == FunctionParameterAttribute::Sext) attributes.addAttribute(Attribute::SExt);
    }
    if (isData) {
      attributes.addAlignmentAttr(t_.alignmentOf(id));
      attributes.addDereferenceableAttr(
          t_.decorationOf(id, Decoration::MaxByteOffset, Decoration::MaxByteOffsetId).value_or(0));
    }
    return attributes;
  }

  void addPointerAttribute(llvm::AttrBuilder& attributes, Id param,
                           FunctionParameterAttribute attribute) {
    const auto pointee = [&] {
      const Id type = pointeeOf(m_, m_.typeOf(param));
      if (!type || !t_.type(type)->isSized()) {
        fail(m_[param].loc, "{} parameter must point to a type with a size",
             withArticle(spec::nameOf(attribute)));
      }
      return t_.type(type);
    };
    switch (attribute) {
    case FunctionParameterAttribute::ByVal: attributes.addByValAttr(pointee()); break;
    case FunctionParameterAttribute::Sret: attributes.addStructRetAttr(pointee()); break;
    case FunctionParameterAttribute::NoAlias: attributes.addAttribute(Attribute::NoAlias); break;
    case FunctionParameterAttribute::NoCapture:
      attributes.addCapturesAttr(llvm::CaptureInfo::none());
      break;
    case FunctionParameterAttribute::NoWrite: attributes.addAttribute(Attribute::ReadOnly); break;
    case FunctionParameterAttribute::NoReadWrite:
      attributes.addAttribute(Attribute::ReadNone);
      break;
    default: break;
    }
  }

  void translateVariables() {
    std::vector<std::pair<Id, llvm::GlobalVariable*>> defined;
    for (const Id id : m_.globals) {
      if (!isVariableOp(m_.opOf(id)) || hasDecoration(m_, id, Decoration::BuiltIn)) continue;
      const StorageClass storage = storageOf(m_, m_.typeOf(id));
      const Id data = dataTypeOf(m_, id);
      const bool isConstant =
          storage == StorageClass::UniformConstant || hasDecoration(m_, id, Decoration::Constant);
      auto* variable = new llvm::GlobalVariable(
          t_.out, data ? t_.type(data) : t_.builder.getInt8Ty(), isConstant, linkageFor(m_, id),
          nullptr, definableName(symbolOf(m_, id)), nullptr, GlobalValue::NotThreadLocal,
          addressSpaceOf(storage));
      variable->setAlignment(t_.alignmentOf(id));
      t_.bind(id, variable);
      if (linkageOf(m_, id) != LinkageType::Import) defined.emplace_back(id, variable);
    }
    for (const auto& [id, variable] : defined) {
      llvm::Type* type = variable->getValueType();
      if (!type->isSized()) fail(m_[id].loc, "a variable needs a type with a size");
      // OpenCL C starts global memory at zero.
      const bool isZero =
          storageOf(m_, m_.typeOf(id)) == StorageClass::CrossWorkgroup && !type->isTargetExtTy();
      const Id initializer = initializerOf(m_, id);
      variable->setInitializer(initializer ? t_.constant(initializer)
                               : isZero    ? llvm::Constant::getNullValue(type)
                                           : llvm::UndefValue::get(type));
    }
  }

  Translator& t_;
  const Module& m_;
  size_t firstBuiltin_;
  IdHashMap<const Function*> functions_;
  IdHashMap<uint32_t> uses_;
  IdHashMap<llvm::Function*> targets_;
  std::vector<Kernel> kernels_;
  std::vector<std::pair<const Function*, llvm::Function*>> bodies_;
};

std::string serialize(const llvm::Module& module, bool bitcode) {
  if (bitcode) {
    llvm::SmallVector<char, 0> bytes;
    llvm::BitcodeWriter writer(bytes);
    writer.writeModule(module);
    writer.writeStrtab();
    return {bytes.begin(), bytes.end()};
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

}  // namespace
}  // namespace spirula::to_llvm

namespace spirula {

std::string_view llvmVersion() { return LLVM_VERSION_STRING; }

std::string toLlvm(Module& m, const LlvmOptions& options) {
  to_llvm::refuseShaders(m);
  const size_t firstBuiltin = m.functions.size();
  opencl::raiseBuiltins(m, options.builtins,
                        [&](const Inst& inst) { return to_llvm::hasLlvmForm(m, inst); });
  auto translator = std::make_unique<to_llvm::Translator>(m, options);
  to_llvm::ModuleTranslator(*translator, firstBuiltin).run();
  std::string result = to_llvm::serialize(translator->out, options.bitcode);
  if (options.skipTearDown) llvm::BuryPointer(std::move(translator));
  return result;
}

}  // namespace spirula
