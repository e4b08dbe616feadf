// The plugin's entry point, and the passes that work through text.
#include <llvm/ADT/StringExtras.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

#include <array>

#include "from_mlir/upstream/messages.h"
#include "mlir_plugin/passes.h"
#include "mlir_plugin/runner_text.h"
#include "platform/own_folder.h"
#include "support/process.h"

namespace spirula::mlir_plugin {
namespace {

using namespace mlir;

// The compiler holds a copy of MLIR of its own, so it runs as another process.
std::optional<ProcessResult> runCompiler(const std::vector<std::string>& arguments,
                                         std::string_view input) {
  const std::string built = platform::ownFolder() + "/../bin/spirula",
                    installed = platform::ownFolder() + "/" SPIRULA_BIN_FROM_LIB "/spirula",
                    inWheel = platform::ownFolder() + "/../../bin/spirula";
  return runProcess(std::array{built.c_str(), installed.c_str(), inWheel.c_str()}, arguments,
                    input);
}

// The module, with what it inherits from those around it.
std::string textOf(Operation* kernels) {
  OwningOpRef<ModuleOp> shell = ModuleOp::create(kernels->getLoc());
  for (Operation* op = kernels->getParentOp(); op; op = op->getParentOp()) {
    for (const StringRef name : {"spirv.target_env", "dlti.dl_spec"}) {
      if (op->hasAttr(name) && !(*shell)->hasAttr(name)) (*shell)->setAttr(name, op->getAttr(name));
    }
  }
  shell->push_back(kernels->clone());
  std::string text;
  llvm::raw_string_ostream stream(text);
  shell->print(stream, OpPrintingFlags().enableDebugInfo());
  return text;
}

void relay(std::string_view messages, Operation* kernels) {
  for (const spirula::Diagnostic& message : from_mlir::readMessages(messages)) {
    const Position& at = message.position;
    const Location loc =
        at.line == 0 ? kernels->getLoc()
                     : FileLineColLoc::get(kernels->getContext(), at.file, at.line, at.column);
    if (message.severity == Severity::Error) emitError(loc, message.message);
    if (message.severity == Severity::Warning) emitWarning(loc, message.message);
    if (message.severity == Severity::Note) emitRemark(loc, message.message);
  }
}

struct Compile : PassWrapper<Compile, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Compile)
  Compile() = default;
  Compile(const Compile& other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "spirula-compile"; }
  StringRef getDescription() const override { return "Replace each gpu.module by its gpu.binary"; }

  LogicalResult compile(Operation* kernels) {
    std::vector<std::string> arguments{"compile", "-", "--emit", "gpu-binary", "-o", "-"};
    if (!target.empty()) arguments.push_back("--target=" + target);
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    std::optional<ProcessResult> result;
    Diagnostics diagnostics;
    if (!diagnostics.guard([&] { result = runCompiler(arguments, textOf(kernels)); }))
      return kernels->emitError(diagnostics.all().front().message);
    if (!result) return kernels->emitError("cannot find the spirula command near this plugin");
    relay(result->errors, kernels);
    if (!result->succeeded)
      return result->errors.empty() ? kernels->emitError("spirula has crashed") : failure();
    OwningOpRef<ModuleOp> shell = parseSourceString<ModuleOp>(result->output, &getContext());
    if (!shell) return failure();
    shell->getBody()->front().moveBefore(kernels);
    kernels->erase();
    return success();
  }

  void runOnOperation() override {
    llvm::SetVector<Operation*> modules;
    getOperation().walk([&](FunctionOpInterface function) {
      Operation* parent = function->getParentOp();
      if (function->hasAttr("gpu.kernel") && parent->getName().getStringRef() == "gpu.module")
        modules.insert(parent);
    });
    for (Operation* kernels : modules) {
      if (failed(compile(kernels))) signalPassFailure();
    }
  }

  Option<std::string> target{*this, "target", llvm::cl::desc("As for `spirula compile`")};
  ListOption<std::string> flags{*this, "flags", llvm::cl::desc("Others of `spirula compile`")};
};

std::string textOf(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

// `type` is what bufferization has made of `declared`.
std::optional<Port> portFor(Type declared, Type type) {
  Port port{.type = textOf(type), .element = textOf(type), .declaredElement = textOf(declared)};
  if (type.isIntOrIndexOrFloat() || isa<ComplexType>(type)) return port;
  const auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !isa<ShapedType>(declared) || buffer.getMemorySpace()) return std::nullopt;
  port.isArray = true;
  port.isMemRef = isa<MemRefType>(declared);
  port.element = textOf(buffer.getElementType());
  port.declaredElement = textOf(cast<ShapedType>(declared).getElementType());
  for (const int64_t size : buffer.getShape())
    port.shape.push_back(ShapedType::isDynamic(size) ? "?" : std::to_string(size));
  return port;
}

struct AddRunner : PassWrapper<AddRunner, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AddRunner)
  AddRunner() = default;
  AddRunner(const AddRunner& other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "spirula-add-runner"; }
  StringRef getDescription() const override { return "Add the function that `spirula run` starts"; }

  FunctionOpInterface findEntry() {
    SmallVector<StringRef> names;
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      if (!function.isExternal() && function.isPublic()) names.push_back(function.getName());
    }
    const StringRef name = !entry.empty()      ? StringRef(entry)
                           : names.size() == 1 ? names[0]
                                               : "main";
    if (llvm::is_contained(names, name))
      return getOperation().lookupSymbol<FunctionOpInterface>(name);
    emitError(UnknownLoc::get(&getContext()))
        << "no public function is named '" << name
        << "'; choose one with --entry: " << llvm::join(names, ", ");
    return {};
  }

  static LogicalResult addPorts(FunctionOpInterface function, TypeRange declared, TypeRange types,
                                std::vector<Port>& ports) {
    for (const auto [before, after] : llvm::zip(declared, types)) {
      const std::optional<Port> port = portFor(before, after);
      if (!port || !canPass(*port)) return function.emitError("no array can stand for ") << before;
      ports.push_back(*port);
    }
    return success();
  }

  void runOnOperation() override {
    FunctionOpInterface function = findEntry();
    if (!function) return signalPassFailure();
    const auto recorded = function->getAttrOfType<TypeAttr>(kDeclaredType);
    const auto declared =
        dyn_cast<FunctionType>(recorded ? recorded.getValue() : function.getFunctionType());
    if (!declared) {
      function.emitError("this function is already lowered; run it with mlir-runner");
      return signalPassFailure();
    }
    std::vector<Port> inputs, results;
    if (failed(addPorts(function, declared.getInputs(), function.getArgumentTypes(), inputs)) ||
        failed(addPorts(function, declared.getResults(), function.getResultTypes(), results))) {
      return signalPassFailure();
    }
    std::string callee;
    llvm::raw_string_ostream(callee) << FlatSymbolRefAttr::get(function.getNameAttr());
    if (failed(parseSourceString(runnerText(callee, inputs, results), getOperation().getBody(),
                                 ParserConfig(&getContext(), false)))) {
      return signalPassFailure();
    }
    getOperation()->setAttr("spirula.ports",
                            StringAttr::get(&getContext(), describe(inputs, results)));
  }

  Option<std::string> entry{*this, "entry", llvm::cl::desc("The function to run")};
};

void registerPasses() {
  PassRegistration<Compile>();
  PassRegistration<AddRunner>();
  registerKernelPasses();
  registerLoopPasses();
  registerDeviceBuffersPass();
  registerNoAliasPass();
}

}  // namespace
}  // namespace spirula::mlir_plugin

extern "C" [[gnu::visibility("default")]] mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "spirula", SPIRULA_VERSION,
          spirula::mlir_plugin::registerPasses};
}
