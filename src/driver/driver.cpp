#include "driver/driver.h"

#include <algorithm>
#include <variant>

#include "analysis/cfg.h"
#include "binary/binary.h"
#include "driver/assembly.h"
#include "driver/clang.h"
#include "driver/dump.h"
#include "driver/input.h"
#include "driver/link.h"
#include "driver/mlir_host.h"
#include "driver/partitions.h"
#include "driver/pass_runner.h"
#include "from_llvm/from_llvm.h"
#include "from_mlir/from_mlir.h"
#include "passes/debug/instructions.h"
#include "passes/link/spec_values.h"
#include "passes/structurize/structurize.h"
#include "target/requirements.h"
#include "text/text.h"
#include "tricks/process/heap.h"
#include "verify/ir_rules.h"
#include "verify/verify.h"

namespace spirula {
namespace {

// All of -O1 for a module that is SPIR-V already.
constexpr std::string_view kOptimizeSpirv = "optimize-spirv";

VerifiedModule settleAndVerify(NamedModule named, const Target& target, Undeclared undeclared,
                               Strictness strictness, const CompileOptions& options,
                               Diagnostics& diagnostics, Listed listed = Listed::Some) {
  GlobalOrder globals = orderGlobals(named.module, listed);
  settleRequirements(named.module, globals, target, undeclared, strictness, diagnostics);
  diagnostics.abandonOnError();
  const bool isWellTyped =
      verify(named.module, globals, target, diagnostics, Merges::Required, options.threads);
  diagnostics.abandonOnError();
  return {std::move(named.name), std::move(named.module), std::move(globals), isWellTyped};
}

// Without a target, SPIR-V may use anything that there is.
Target targetForSpirv(const Module& m, const CompileOptions& options) {
  std::string problem;
  Target target = options.target ? *options.target : *parseTarget("spv1.6", problem);
  if (!options.target) target.extensions.set();
  if (target.api == Api::Universal) target.isShader = m.memoryModel != MemoryModel::OpenCL;
  return withFlags(std::move(target), options);
}

VerifiedModule finishSpirv(NamedModule named, const CompileOptions& options, Undeclared undeclared,
                           Strictness strictness, Diagnostics& diagnostics,
                           Listed listed = Listed::Some) {
  const Target target = targetForSpirv(named.module, options);
  VerifiedModule verified = settleAndVerify(std::move(named), target, undeclared, strictness,
                                            options, diagnostics, listed);
  if (!options.optimize.value_or(false)) return verified;
  verified.requireWellTyped("optimised");
  const PassContext context{target, passOptions(options), diagnostics};
  StageTimer timer(options);
  PassRunner(verified.module, context, options, timer).run(*findPass(kOptimizeSpirv));
  timer.print();
  return settleAndVerify({std::move(verified.name), std::move(verified.module)}, target, undeclared,
                         strictness, options, diagnostics);
}

// MLIR's dialect lets a shader branch without any selection or loop, and SPIR-V does not.
void addMissingStructure(Module& m, const CompileOptions& options, Diagnostics& diagnostics) {
  if (m.memoryModel == MemoryModel::OpenCL || m.mayHave(Op::SelectionMerge) ||
      m.mayHave(Op::LoopMerge) || !(m.mayHave(Op::BranchConditional) || m.mayHave(Op::Switch))) {
    return;
  }
  const Target target = targetForSpirv(m, options);
  const GlobalOrder globals = orderGlobals(m);
  settleRequirements(m, globals, target, Undeclared::Repair, Strictness::Validator, diagnostics);
  diagnostics.abandonOnError();
  const auto passes = [&](Merges merges) {
    Diagnostics unseen;
    return unseen.guard([&] { verify(m, globals, target, unseen, merges); });
  };
  if (passes(Merges::Required) || !passes(Merges::ToCome)) return;
  for (Function& function : m.functions) sortBlocks(m, function);
  structurize(m, {target, passOptions(options), diagnostics});
  diagnostics.note({}, "gave the shader the structured control flow that SPIR-V demands");
}

std::vector<NamedModule> single(Module module) {
  std::vector<NamedModule> modules;
  modules.push_back({{}, std::move(module)});
  return modules;
}

std::vector<NamedModule> readDialect(const Source& source, const std::string& wanted,
                                     Diagnostics& diagnostics) {
  std::vector<NamedModule> modules = text::parse(source, diagnostics);
  diagnostics.abandonOnError();
  if (wanted.empty()) return modules;
  std::erase_if(modules, [&](const NamedModule& named) { return named.name != wanted; });
  if (modules.empty()) fail({}, "there is no module named '{}'", wanted);
  return modules;
}

std::vector<NamedModule> readSpirv(InputKind kind, const Source& source,
                                   const CompileOptions& options, Diagnostics& diagnostics) {
  if (kind == InputKind::SpirvBinary) return single(binary::read(source, diagnostics));
  if (kind == InputKind::SpirvAssembly) return single(readAssembly(source, options, diagnostics));
  if (kind == InputKind::GpuBinary) return readGpuBinaries(source, options, diagnostics);
  return readDialect(source, options.moduleName, diagnostics);
}

using TakePartitions = FunctionRef<bool(Partitions&)>;

#ifdef SPIRULA_WITH_LLVM
// Returns no module if the input is large, and `take` has taken its partitions.
std::vector<NamedModule> importKernels(InputKind kind, const Source& source,
                                       const CompileOptions& options, const ImportOptions& import,
                                       TakePartitions take, Diagnostics& diagnostics) {
  if (kind == InputKind::MlirKernels) {
    if (const auto partitions = divideMlir(source); partitions && take(*partitions)) return {};
    return importMlir(source, import, diagnostics);
  }
  Source ir = source;
  std::function<std::string()> makeLineTables;
  if (kind != InputKind::LlvmIr) {
    auto [bitcode, makeLines] = compileOpenClCWithLateLines(source, options, diagnostics);
    ir.bytes = diagnostics.keep(std::move(bitcode));
    makeLineTables = std::move(makeLines);
  }
  std::optional<Module> m =
      offerOrImportLlvm(ir, import, diagnostics, std::move(makeLineTables), take);
  return m ? single(std::move(*m)) : std::vector<NamedModule>();
}
#else
std::vector<NamedModule> importKernels(InputKind, const Source&, const CompileOptions&,
                                       const ImportOptions&, TakePartitions, Diagnostics&) {
  fail({}, "this build of spirula has no LLVM or MLIR, and reads only SPIR-V and its dialect");
}
#endif

VerifiedModule finishKernels(NamedModule named, const PassContext& context,
                             const CompileOptions& options, StageTimer& timer) {
  if (!context.target.isShader && named.module.mayHave(Op::Line))
    debug::continueLines(named.module);
  VerifiedModule verified =
      settleAndVerify(std::move(named), context.target, Undeclared::Declare,
                      Strictness::Specification, options, context.diagnostics);
  timer.finish("verify");
  return verified;
}

// Only a caller that wants no more than the words may get the joined partitions of a large input.
enum class Wanted : uint8_t { Modules, Words };
using Modules = std::vector<VerifiedModule>;
using Compiled = std::variant<Modules, Binary>;

Compiled compileKernels(InputKind kind, const Source& source, const CompileOptions& options,
                        SpecValues& values, Wanted wanted, Diagnostics& diagnostics) {
  std::vector<Target> targets;
  ImportOptions import = importOptions(options);
  debug::Info debugInfo;
  if (options.debugInfo) {
    debugInfo.offerText(source.name, source.bytes);
    import.debugInfo = &debugInfo;
  }
  import.chooseTarget = [&](const Target& declared, bool isBinding) {
    return targets.emplace_back(chooseTarget(declared, isBinding, options));
  };
  std::vector<std::pair<std::string, std::string>> llvmModules;
  import.takeLlvmIr = [&](const std::string& name, std::string text) {
    llvmModules.emplace_back(name, std::move(text));
  };
  StageTimer timer(options);
  std::optional<Binary> joined;
  const auto take = [&](Partitions& partitions) {
    if (wanted == Wanted::Words) joined = compileInPartitions(partitions, options, timer);
    return joined.has_value();
  };
  std::vector<NamedModule> modules =
      importKernels(kind, source, options, import, take, diagnostics);
  diagnostics.abandonOnError();
  timer.finish(kImportStage);

  std::vector<VerifiedModule> results;
  for (NamedModule& named : modules) {
    const Target& target = targets.at(results.size());
    values.apply(named.module);
    results.push_back(
        compilePreLegal(std::move(named), target, options, timer, diagnostics, import.debugInfo));
  }
  timer.print();
  if (joined) return std::move(*joined);
  for (auto& [name, text] : llvmModules) {
    const Source ir{source.name, diagnostics.keep(std::move(text))};
    Compiled one =
        compileKernels(InputKind::LlvmIr, ir, options, values, Wanted::Modules, diagnostics);
    results.push_back(std::move(std::get<Modules>(one)[0]));
    results.back().name = name;
  }
  return results;
}

std::vector<VerifiedModule> recompile(const Source& source, const CompileOptions& options,
                                      Diagnostics& diagnostics) {
  std::vector<VerifiedModule> results;
  results.push_back(link({&source, 1}, /*makesLibrary=*/false, options, diagnostics));
  return results;
}

VerifiedModule compileDump(const Source& source, const CompileOptions& options,
                           Diagnostics& diagnostics) {
  StageTimer timer(options);
  Dump dump = readDump(source.bytes, options);
  timer.finish(kImportStage);
  if (dump.stage == kOptimizeSpirv) {
    return settleAndVerify({{}, std::move(dump.module)}, dump.target, Undeclared::Repair,
                           Strictness::Validator, options, diagnostics);
  }
  const PassContext context{dump.target, dump.options, diagnostics};
  PassRunner runner(dump.module, context, options, timer);
  runner.names = std::move(dump.names);
  runner.resumePipeline(dump.stage);
  VerifiedModule verified = finishKernels({{}, std::move(dump.module)}, context, options, timer);
  timer.print();
  return verified;
}

Compiled compileAny(const Source& source, const CompileOptions& options, Repairs repairs,
                    Wanted wanted, Diagnostics& diagnostics) {
  std::vector<VerifiedModule> results;
  if (isDump(source.bytes)) {
    results.push_back(compileDump(source, options, diagnostics));
    return results;
  }
  diagnostics.setWarnings(options.warnings);
  const InputKind kind = detectInput(source.bytes);
  SpecValues values(options.specializations);
  if (isSpirv(kind)) {
    const Undeclared undeclared =
        repairs == Repairs::Allowed ? Undeclared::Repair : Undeclared::Reject;
    for (NamedModule& named : readSpirv(kind, source, options, diagnostics)) {
      if (repairs == Repairs::Allowed && needsRecompiling(named.module, options)) {
        return recompile(source, options, diagnostics);
      }
      if (kind == InputKind::SpirvDialect && repairs == Repairs::Allowed) {
        addMissingStructure(named.module, options, diagnostics);
      }
      // Lifted text must come back as the binary was, so both are held to the validator's rules.
      results.push_back(finishSpirv(std::move(named), options, undeclared, Strictness::Validator,
                                    diagnostics,
                                    kind == InputKind::SpirvDialect ? Listed::Some : Listed::All));
    }
  } else {
    Compiled compiled = compileKernels(kind, source, options, values, wanted, diagnostics);
    if (std::holds_alternative<Binary>(compiled)) return compiled;
    results = std::get<Modules>(std::move(compiled));
  }
  if (results.empty()) fail({}, "the input has no gpu.module or spirv.module to compile");
  finishSpecializing(results, values, options, diagnostics);
  return results;
}

// Each partition has passed the verifier. This is for the whole that they make.
void checkJoined(std::span<const uint32_t> words, CompileOptions options) {
  const Source source{{}, binary::asBytes(words)};
  Diagnostics found(source);
  options.optimize = false;
  if (found.guard([&] { compile(source, options, found, Repairs::Refused); })) return;
  fail({}, "internal error after join: {}", found.all().back().message);
}

}  // namespace

void VerifiedModule::requireWellTyped(std::string_view action) const {
  if (!isWellTyped) fail({}, "the module cannot be {} until the warnings above are mended", action);
}

ImportOptions importOptions(const CompileOptions& options) {
  return {.chooseTarget = {},
          .wantsSuggestion = !options.target || options.target->api == Api::Universal,
          .keepNames = !options.optimize.value_or(true),
          .debugLines = options.debugLines,
          .kernelsOnly = options.target && chooseTarget({}, false, options).isShader,
          .indexBits = options.indexBits,
          .moduleName = options.moduleName,
          .skipTearDown = options.skipTearDown,
          .recordSignatures = options.recordSignatures,
          .keepsArgumentTypes = options.keepsArgumentTypes,
          .splitsMultiplyAdd = options.splitsMultiplyAdd};
}

VerifiedModule compilePreLegal(NamedModule named, const Target& target,
                               const CompileOptions& options, StageTimer& timer,
                               Diagnostics& diagnostics, const debug::Info* debugInfo) {
  const PassContext context{target, passOptions(options), diagnostics};
  PassRunner(named.module, context, options, timer).runPipeline();
  if (debugInfo != nullptr) {
    debug::writeInstructions(named.module, *debugInfo,
                             target.isShader || options.nonSemanticDebugInfo, context);
  }
  return finishKernels(std::move(named), context, options, timer);
}

void finishSpecializing(std::span<VerifiedModule> modules, SpecValues& values,
                        const CompileOptions& options, Diagnostics& diagnostics) {
  if (values.areAllUsed()) return;
  CompileOptions folding = options;
  folding.optimize = options.optimize.value_or(true);
  for (VerifiedModule& verified : modules) {
    verified.requireWellTyped("specialized");
    if (!values.apply(verified.module)) continue;
    verified = finishSpirv({std::move(verified.name), std::move(verified.module)}, folding,
                           Undeclared::Repair, Strictness::Validator, diagnostics);
  }
  values.checkAllUsed();
}

std::vector<VerifiedModule> compile(const Source& source, const CompileOptions& options,
                                    Diagnostics& diagnostics, Repairs repairs) {
  return std::get<Modules>(compileAny(source, options, repairs, Wanted::Modules, diagnostics));
}

std::vector<Binary> compileToBinaries(const Source& source, const CompileOptions& options,
                                      Diagnostics& diagnostics) {
  Compiled compiled = compileAny(source, options, Repairs::Allowed, Wanted::Words, diagnostics);
  std::vector<Binary> binaries;
  if (Binary* joined = std::get_if<Binary>(&compiled)) {
    if (options.verifyEach) checkJoined(joined->words, options);
    binaries.push_back(std::move(*joined));
    return binaries;
  }
  auto& modules = std::get<Modules>(compiled);
  for (const VerifiedModule& each : modules) binaries.push_back({each.name, toWords(each)});
  if (options.skipTearDown) tricks::leaveToExit(std::move(modules));
  return binaries;
}

VerifiedModule compileOne(const Source& source, const CompileOptions& options,
                          Diagnostics& diagnostics) {
  std::vector<VerifiedModule> modules = compile(source, options, diagnostics);
  if (modules.size() > 1) {
    diagnostics.note({}, "taking the first of {} modules; choose another with --module",
                     modules.size());
  }
  return std::move(modules.front());
}

VerifiedModule finishModule(Module module, const CompileOptions& options,
                            Diagnostics& diagnostics) {
  return finishSpirv({{}, std::move(module)}, options, Undeclared::Declare,
                     Strictness::Specification, diagnostics);
}

VerifiedModule repairModule(Module module, Listed listed, const CompileOptions& options,
                            Diagnostics& diagnostics) {
  return finishSpirv({{}, std::move(module)}, options, Undeclared::Repair, Strictness::Validator,
                     diagnostics, listed);
}

std::string runPasses(const Source& source, std::span<const Pass* const> passes,
                      CompileOptions options, Diagnostics& diagnostics) {
  options.verifyEach = true;
  Dump dump = readDump(source.bytes, options);
  checkIrRules(dump.module);
  const PassContext context{dump.target, dump.options, diagnostics};
  StageTimer timer(options);
  PassRunner runner(dump.module, context, options, timer);
  runner.names = std::move(dump.names);
  for (const Pass* pass : passes) {
    runner.checkFitFor(*pass);
    runner.run(*pass);
    diagnostics.abandonOnError();
  }
  timer.print();
  return runner.dump(passes.empty() ? dump.stage : passes.back()->name);
}

std::vector<uint32_t> toWords(const VerifiedModule& verified) {
  return binary::write(verified.module, verified.globals);
}

}  // namespace spirula
