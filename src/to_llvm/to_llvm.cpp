// Variables, functions and kernels, and the output.
#include "to_llvm/to_llvm.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/BuryPointer.h>

#include <algorithm>
#include <memory>

#include "emit/strength.h"
#include "ir/rewriter.h"
#include "passes/link/specialize.h"
#include "support/wording.h"
#include "to_llvm/attributes.h"
#include "to_llvm/debug_metadata.h"
#include "to_llvm/shader.h"
#include "to_llvm/text.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {
namespace {

using bc::Convention;
using bc::Global;
using bc::Linkage;

void refuseOtherStages(const Module& m) {
  const bool isShader = m.memoryModel != MemoryModel::OpenCL;
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entry{m[id]};
    if (entry.model == (isShader ? ExecutionModel::GLCompute : ExecutionModel::Kernel)) continue;
    fail(m[id].loc,
         "'{}' is {} shader, and only kernels and compute shaders lift to LLVM IR; --to mlir takes "
         "any module",
         entry.name(), withArticle(spec::nameOf(entry.model)));
  }
}

unsigned versionFor(const Module& m, const LlvmOptions& options) {
  const bool isShader = m.memoryModel != MemoryModel::OpenCL;
  if (options.version == 0) return options.bitcode && !isShader ? kOldestLlvm : kNewestLlvm;
  if (isShader && options.version < kNewestLlvm)
    fail({}, "the IR of a shader needs LLVM {}, not {}", kNewestLlvm, options.version);
  return options.version;
}

std::string_view symbolOf(const Module& m, Id global) {
  const Inst* linkage = findDecoration(m, global, Decoration::LinkageAttributes);
  return linkage ? view::Linkage{*linkage}.name() : nameOf(m, global);
}

// LLVM keeps names that start with "llvm." for itself.
std::string definableName(std::string_view name) {
  return name.starts_with("llvm.") ? fmt::format("spirv.{}", name) : std::string(name);
}

class ModuleTranslator {
 public:
  // The functions from `firstBuiltin` on are those that raising declared.
  ModuleTranslator(Translator& t, debug::Info debugInfo, size_t firstBuiltin,
                   IdHashMap<std::string> threadCounts)
      : t_(t),
        m_(t.m),
        debug_(t, std::move(debugInfo)),
        firstBuiltin_(firstBuiltin),
        threadCounts_(std::move(threadCounts)),
        strengths_(t.m),
        functions_(indexFunctions(t.m)) {}

  void run() {
    countUses();
    // The first to be made keeps its name, so kernels go first, and internal functions last.
    for (const Id entry : m_.entryPoints) declareKernel(entry);
    for (const bool linked : {true, false}) {
      for (size_t index = 0; index < m_.functions.size(); ++index) {
        const Function& function = m_.functions[index];
        if (targets_.contains(function.id) || linkageOf(m_, function.id).has_value() != linked)
          continue;
        declare(function, index >= firstBuiltin_);
      }
    }
    translateVariables();
    for (const auto& [function, target] : bodies_) {
      translateBody(t_, debug_, *function, *target);
      if (target->convention == Convention::SpirKernel) continue;
      for (uint32_t index = 0; index < function->params.size(); ++index)
        target->nameParameter(index, nameOf(m_, function->params[index]));
    }
    for (const Kernel& kernel : kernels_) {
      if (kernel.target->body.blockCount == 0) callFromKernel(kernel);
      for (uint32_t index = 0; index < kernel.parameterNames.size(); ++index)
        kernel.target->nameParameter(index, kernel.parameterNames[index]);
    }
    debug_.finish();
    if (!t_.isShader) addMetadata(t_, kernels_);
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

  Linkage linkageOfExport(Id definition, std::string_view name) const {
    switch (strengths_.of(definition, name)) {
    case Strength::LinkOnce: return Linkage::LinkOnceOdr;
    case Strength::Weak: return Linkage::Weak;
    default: return Linkage::External;
    }
  }

  Linkage linkageFor(Id global) const {
    const std::optional<LinkageType> linkage = linkageOf(m_, global);
    if (!linkage) return Linkage::Internal;
    if (linkage == LinkageType::Import) return Linkage::External;
    return linkageOfExport(global, symbolOf(m_, global));
  }

  const Type* typeOf(const Function& function) {
    return t_.type(view::Function{m_[function.id]}.type);
  }

  void adopt(const Function& function, Global& target) {
    targets_[function.id] = &target;
    t_.bind(function.id, target.address);
  }

  // LLVM cannot call a kernel, so a function with other uses gets a kernel that calls it.
  void declareKernel(Id entryPoint) {
    const view::EntryPoint entry{m_[entryPoint]};
    const Function& function = *functions_.get(entry.function);
    if (function.blocks.empty()) fail(entry.inst->loc, "the kernel '{}' has no body", entry.name());
    // Nothing calls a kernel, so an optimiser would drop one that is `linkonce_odr`.
    const Linkage linkage = linkageOfExport(function.id, entry.name());
    Global& target = t_.out.addGlobal(definableName(entry.name()), typeOf(function),
                                      linkage == Linkage::LinkOnceOdr ? Linkage::WeakOdr : linkage);
    target.convention = t_.isShader ? Convention::C : Convention::SpirKernel;
    const bool isOnlyUse = uses_.get(function.id) == 1;
    const Function* wrapped = isOnlyUse ? wrappedBy(function, entry.name()) : nullptr;
    Kernel& kernel = kernels_.emplace_back(Kernel{&function, &target, {}});
    for (size_t index = 0; index < function.params.size(); ++index) {
      const std::string_view name = nameOf(m_, function.params[index]);
      kernel.parameterNames.push_back(name.empty() && wrapped ? nameOf(m_, wrapped->params[index])
                                                              : name);
    }
    bc::AttributeList attributes;
    addAttributes(t_, function, target.type, /*isBuiltin=*/false, attributes);
    if (wrapped) addAttributes(t_, *wrapped, target.type, /*isBuiltin=*/false, attributes);
    if (t_.isShader) {
      attributes.function.strings = {{"hlsl.numthreads", threadCounts_.get(entryPoint)},
                                     {"hlsl.shader", "compute"}};
    }
    target.attributes = t_.out.attributes.numberOf(attributes);
    if (!isOnlyUse) return;
    adopt(function, target);
    if (wrapped) adopt(*wrapped, target);
    bodies_.emplace_back(wrapped ? wrapped : &function, &target);
  }

  void callFromKernel(const Kernel& kernel) {
    t_.builder.enter(*kernel.target, 1);
    const Global& callee = *targets_.get(kernel.function->id);
    std::vector<Value> arguments;
    arguments.reserve(callee.parameterCount());
    for (uint32_t index = 0; index < callee.parameterCount(); ++index)
      arguments.push_back(kernel.target->parameter(index));
    t_.builder.call(callee.type, callee.address, arguments, callee.convention, callee.attributes);
    t_.builder.leave();
  }

  void declare(const Function& function, bool isBuiltin) {
    const std::string_view symbol = symbolOf(m_, function.id);
    const bool isImport = function.blocks.empty();
    Global* known = isImport ? t_.out.findFunction(symbol) : nullptr;
    if (known && known->convention != Convention::SpirKernel) return adopt(function, *known);
    const Type* type = typeOf(function);
    if (isImport && opencl::isVariadic(symbol) && !function.params.empty())
      type = t_.out.types.function({type->parts[0], type->parts[1]}, /*isVariadic=*/true);
    Global& target = isImport
                         ? t_.out.addGlobal(symbol, type, Linkage::External)
                         : t_.out.addGlobal(definableName(symbol), type, linkageFor(function.id));
    adopt(function, target);
    if (!isImport) bodies_.emplace_back(&function, &target);
    if (target.name.starts_with("llvm.")) return;
    target.convention = Convention::SpirFunction;
    bc::AttributeList attributes;
    addAttributes(t_, function, type, isBuiltin, attributes);
    target.attributes = t_.out.attributes.numberOf(attributes);
  }

  // A handle is made from its resource's name, which so stands for the variable.
  void nameResource(Id variable) {
    const Type* byte = t_.out.types.integer(8);
    const std::string spelling = std::string(nameOf(m_, variable)) + '\0';
    std::vector<bc::Field> text;
    text.reserve(spelling.size());
    for (const unsigned char each : spelling) text.push_back(t_.out.constants.number(byte, each));
    const Type* type = t_.out.types.array(byte, text.size());
    Global& name = t_.out.addGlobal(".str", type, Linkage::Internal);
    name.isConstant = true;
    name.initializer = t_.out.constants.aggregate(type, text);
    t_.bind(variable, name.address);
  }

  void translateVariables() {
    std::vector<std::pair<Id, Global*>> defined;
    for (const Id id : m_.globals) {
      if (!isVariableOp(m_.opOf(id)) || hasDecoration(m_, id, Decoration::BuiltIn)) continue;
      if (t_.isShader && isResource(m_, id)) {
        nameResource(id);
        continue;
      }
      const StorageClass storage = storageOf(m_, m_.typeOf(id));
      const Linkage linkage =
          storage == StorageClass::PushConstant ? Linkage::External : linkageFor(id);
      const Id data = dataTypeOf(m_, id);
      const Type* type = data ? t_.type(data) : t_.out.types.integer(8);
      if (type->isVoid() || type->code == bitc::TYPE_CODE_FUNCTION)
        fail(m_[id].loc, "a variable needs a type of data");
      Global& variable =
          t_.out.addGlobal(definableName(symbolOf(m_, id)), type, linkage, t_.spaceOf(storage));
      variable.isConstant =
          storage == StorageClass::UniformConstant || hasDecoration(m_, id, Decoration::Constant);
      variable.alignment = t_.alignmentOf(id);
      t_.bind(id, variable.address);
      debug_.describeVariable(id, variable);
      if (linkageOf(m_, id) != LinkageType::Import && storage != StorageClass::PushConstant)
        defined.emplace_back(id, &variable);
    }
    for (const auto& [id, variable] : defined) {
      const Type* type = variable->type;
      if (!type->isSized()) fail(m_[id].loc, "a variable needs a type with a size");
      // OpenCL C starts global memory at zero.
      const bool isZero =
          storageOf(m_, m_.typeOf(id)) == StorageClass::CrossWorkgroup && !type->isTarget();
      const Id initializer = initializerOf(m_, id);
      variable->initializer = initializer ? t_.constant(initializer)
                              : isZero    ? t_.out.constants.null(type)
                                          : t_.out.constants.undef(type);
    }
  }

  Translator& t_;
  const Module& m_;
  DebugMetadata debug_;
  size_t firstBuiltin_;
  IdHashMap<std::string> threadCounts_;  // Of shaders, by entry point.
  Strengths strengths_;
  IdHashMap<const Function*> functions_;
  IdHashMap<uint32_t> uses_;
  IdHashMap<Global*> targets_;
  std::vector<Kernel> kernels_;
  std::vector<std::pair<const Function*, Global*>> bodies_;
};

}  // namespace
}  // namespace spirula::to_llvm

namespace spirula {

std::string_view llvmVersion() { return LLVM_VERSION_STRING; }

std::string toLlvm(Module& m, debug::Info debugInfo, const LlvmOptions& options) {
  to_llvm::refuseOtherStages(m);
  LlvmOptions settled = options;
  settled.version = to_llvm::versionFor(m, options);
  const size_t firstBuiltin = m.functions.size();
  IdHashMap<std::string> threadCounts;
  if (m.memoryModel == MemoryModel::OpenCL) {
    if (options.keepsSpecConstants) opencl::raiseSpecConstants(m);
    freezeAllSpecConstants(m);
    opencl::raiseBuiltins(m, options.builtins,
                          [&](const Inst& inst) { return to_llvm::hasLlvmForm(m, inst); });
  } else {
    threadCounts = to_llvm::threadCountsOf(m);
    freezeAllSpecConstants(m);
  }
  auto translator = std::make_unique<to_llvm::Translator>(m, settled);
  to_llvm::ModuleTranslator(*translator, std::move(debugInfo), firstBuiltin,
                            std::move(threadCounts))
      .run();
  std::string bitcode = to_llvm::bc::write(translator->out);
  if (options.skipTearDown) llvm::BuryPointer(std::move(translator));
  if (options.bitcode) return bitcode;
  return to_llvm::printBitcode(bitcode, options.skipTearDown);
}

}  // namespace spirula
