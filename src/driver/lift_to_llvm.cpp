#include "driver/lift_to_llvm.h"

#include "analysis/cfg.h"
#include "binary/binary.h"
#include "ir/declaration_views.h"
#include "passes/debug/instructions.h"
#include "support/numbers.h"
#include "target/interfaces.h"

namespace spirula {
namespace {

// `lastValues` is scratch space, for the phi and the value that last named each label.
void dropRepeatedPairs(Module& m, Id phi, IdMap<std::pair<Id, Id>>& lastValues) {
  Inst& inst = m[phi];
  const view::Phi pairs{inst};
  if (pairs.count == 2 && pairs.predecessor(0) != pairs.predecessor(1)) return;
  uint32_t kept = 0;
  for (uint32_t index = 0; index < pairs.count; ++index) {
    const Id value = pairs.value(index);
    const Id label = pairs.predecessor(index);
    if (std::exchange(lastValues[label], {phi, value}) == std::pair(phi, value)) continue;
    inst.set(kept++, value);
    inst.set(kept++, label);
  }
  if (kept == inst.size) return;
  m.define(phi, Op::Phi, inst.type, std::vector<Operand>(inst.data, inst.data + kept));
}

// Takes it out of the module, as the translator's refers forward where it may not.
std::shared_ptr<debug::Info> extractDebugInformation(Module& m) {
  if (!m.mayImportOtherSets() || m.memoryModel != MemoryModel::OpenCL) return nullptr;
  auto info = std::make_shared<debug::Info>(debug::readInstructions(m));
  const auto isDebug = [&](Id id) {
    if (m.opOf(id) == Op::ExtInstImport) return view::Import{m[id]}.name == "SPIRV.debug";
    return view::isNonSemantic(m, m[id]);
  };
  std::erase_if(m.globals, isDebug);
  std::erase_if(m.trailer, isDebug);
  for (Function& function : m.functions) {
    for (Block& block : function.blocks) std::erase_if(block.insts, isDebug);
  }
  return info;
}

// Whether an earlier block branches to each. All are then reached, and follow their dominators.
bool areBlocksInOrder(const Module& m, const Function& function, IdSet& reached) {
  for (const Block& block : function.blocks) {
    if (&block != function.blocks.data() && !reached.contains(block.label)) return false;
    forEachTarget(m[block.terminator()], [&](Operand label) { reached.insert(label.id()); });
  }
  return true;
}

void mendTranslatorsFaults(Module& m) {
  IdSet reached;
  IdMap<std::pair<Id, Id>> lastValues;
  for (Function& function : m.functions) {
    if (function.blocks.size() < 2) continue;
    if (!areBlocksInOrder(m, function, reached)) sortBlocks(m, function);
    for (const Block& block : function.blocks) {
      for (const Id id : block.insts) {
        if (m.opOf(id) != Op::Phi) break;
        dropRepeatedPairs(m, id, lastValues);
      }
    }
  }
  rebuildInterfaces(m);
}

}  // namespace

LlvmOptions llvmOptions(const Arguments& arguments, bool asBitcode) {
  LlvmOptions options{.builtins = *parseBuiltinNames(arguments.value("--builtins", "cl2.0")),
                      .bitcode = asBitcode};
  if (!arguments.has("--llvm-version")) return options;
  const std::string given = arguments.value("--llvm-version");
  options.version = parseNumber<unsigned>(given).value_or(0);
  if (options.version < kOldestLlvm) {
    throw UsageError{fmt::format("--llvm-version takes a major version from {} on, not '{}'",
                                 kOldestLlvm, given)};
  }
  return options;
}

VerifiedModule loadForLlvm(const Source& source, const CompileOptions& options,
                           Diagnostics& diagnostics) {
  if (!binary::hasMagic(source.bytes)) {
    VerifiedModule verified = compileOne(source, options, diagnostics);
    verified.debugInfo = extractDebugInformation(verified.module);
    return verified;
  }
  Module m = binary::read(source, diagnostics);
  diagnostics.abandonOnError();
  std::shared_ptr<debug::Info> debugInfo = extractDebugInformation(m);
  if (m.memoryModel == MemoryModel::OpenCL) mendTranslatorsFaults(m);
  const Listed listed = debugInfo ? Listed::Some : Listed::All;
  VerifiedModule verified = repairModule(std::move(m), listed, options, diagnostics);
  verified.debugInfo = std::move(debugInfo);
  return verified;
}

#ifdef SPIRULA_WITH_LLVM
std::string liftToLlvm(VerifiedModule& verified, const LlvmOptions& options) {
  verified.requireWellTyped("lifted to LLVM IR");
  return toLlvm(verified.module,
                verified.debugInfo ? std::move(*verified.debugInfo) : debug::Info(), options);
}
#else
std::string liftToLlvm(VerifiedModule& /*verified*/, const LlvmOptions& /*options*/) {
  fail({}, "this build of spirula has no LLVM, and lifts only to MLIR");
}
#endif

std::optional<opencl::BuiltinNames> parseBuiltinNames(std::string_view name) {
  if (name == "CL1.2" || name == "cl1.2") return opencl::BuiltinNames::OpenCl12;
  if (name == "CL2.0" || name == "cl2.0") return opencl::BuiltinNames::OpenCl20;
  if (name == "SPV-IR" || name == "spv-ir") return opencl::BuiltinNames::Spirv;
  return std::nullopt;
}

}  // namespace spirula
