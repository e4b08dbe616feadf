// The `llvm-spirv` command: spirula behind the Khronos translator's command line.
#include <algorithm>
#include <cstdio>

#include "binary/binary.h"
#include "cli/command.h"
#include "clspv/command.h"
#include "driver/input.h"
#include "driver/lift_to_llvm.h"
#include "ir/builder.h"
#include "ir/id_map.h"
#include "ir/views.h"
#include "llvm_spirv/options.h"
#include "llvm_spirv/spec_constants.h"
#include "platform/file.h"
#include "support/output_file.h"
#include "support/process.h"
#include "to_llvm/response_files.h"
#include "tricks/switch.h"

namespace spirula::llvm_spirv {
namespace {

// The translator does not optimise, and keeps the lines that its input has.
CompileOptions compileOptionsFor(const Options& options) {
  std::string problem;
  CompileOptions result;
  result.target = parseTarget("spv" + versionName(options.maxVersion), problem);
  for (size_t index = 0; index < options.extensions.size(); ++index) {
    if (options.extensions[index]) result.extensions.push_back(static_cast<Extension>(index));
  }
  result.optimize = false;
  result.debugLines = true;
  result.debugInfo = options.debugSet != DebugSet::OnlyLines;
  result.nonSemanticDebugInfo = options.debugSet == DebugSet::NonSemantic;
  if (result.nonSemanticDebugInfo)
    result.extensions.push_back(Extension::SPV_KHR_non_semantic_info);
  result.allowUnknownIntrinsics = true;  // `checkIntrinsics` allows them one prefix at a time.
  result.splitsMultiplyAdd = options.splitsMultiplyAdd;
  result.keepsArgumentTypes = options.keepsArgumentTypes;
  result.skipTearDown = tricks::areOn();
  return result;
}

void checkIntrinsics(const Module& m, const Options& options) {
  for (const Function& function : m.functions) {
    const Inst* linkage = findDecoration(m, function.id, Decoration::LinkageAttributes);
    const std::string_view name = linkage && function.blocks.empty() ? linkage->string(1) : "";
    const auto covers = [&](const std::string& prefix) { return name.starts_with(prefix); };
    if (name.starts_with("llvm.") &&
        std::none_of(options.intrinsicPrefixes.begin(), options.intrinsicPrefixes.end(), covers)) {
      fail(m[function.id].loc,
           "the intrinsic '{}' is unknown; --spirv-allow-unknown-intrinsics makes it an import",
           name);
    }
  }
}

void checkExtensions(const Module& m, const Options& options) {
  for (const std::string& name : m.extensions) {
    const std::optional<Extension> extension = spec::findExtension(name);
    if (extension && !options.extensions[static_cast<size_t>(*extension)]) {
      fail({}, "the module uses {}, which --spirv-ext forbids", name);
    }
  }
}

// SPIR-V forbids ContractionOff beside FPFastMathDefault, which only the input can have asked for.
void setContraction(Module& m, Contraction contraction) {
  if (contraction == Contraction::AsInput) return;
  IdHashMap<bool> isSettled;
  std::erase_if(m.executionModes, [&](Id id) {
    const view::Mode given{m[id]};
    if (given.mode == ExecutionMode::FPFastMathDefault) isSettled[given.function] = true;
    return given.mode == ExecutionMode::ContractionOff;
  });
  if (contraction == Contraction::Fast) return;
  for (const Id entry : m.entryPoints) {
    const Id kernel = view::EntryPoint{m[entry]}.function;
    if (!isSettled.contains(kernel)) addExecutionMode(m, kernel, ExecutionMode::ContractionOff);
  }
}

std::string disassemble(std::string_view bytes) {
  constexpr const char* kNames[] = {"spirv-dis"};
  std::optional<ProcessResult> result =
      runProcess(kNames, {"--no-header", "--no-indent", "--no-color", "--raw-id", "-"}, bytes);
  if (!result)
    fail({}, "--spirv-tools-dis needs spirv-dis, which was not found; install SPIRV-Tools");
  if (!result->succeeded)
    fail({}, "spirv-dis failed: {}", result->errors.substr(0, result->errors.find('\n')));
  return std::move(result->output);
}

void writeSpirv(const Source& source, const Options& options, Diagnostics& diagnostics) {
  if (binary::hasMagic(source.bytes))
    fail({}, "the input is SPIR-V; -r translates that to LLVM IR");
  if (detectInput(source.bytes) != InputKind::LlvmIr) fail({}, "the input is not LLVM IR");
  VerifiedModule verified = compileOne(source, compileOptionsFor(options), diagnostics);
  checkIntrinsics(verified.module, options);
  setContraction(verified.module, options.contraction);
  const std::vector<uint32_t> words = toWords(verified);
  const std::string_view bytes = binary::asBytes(words);
  writeOutput(options.output, options.asText ? std::string_view(disassemble(bytes)) : bytes);
}

void readSpirv(const Source& source, const Options& options, Diagnostics& diagnostics) {
  if (!binary::hasMagic(source.bytes)) fail({}, "the input is not a SPIR-V binary");
  VerifiedModule verified = loadForLlvm(source, compileOptionsFor(options), diagnostics);
  if (options.action == Action::ListConstants) return writeOutput("-", listSpecConstants(verified));
  checkExtensions(verified.module, options);
  specialize(verified, options.specializations);
  writeOutput(
      options.output,
      liftToLlvm(verified, {.builtins = options.builtins,
                            .handlesArePointers = options.builtins != opencl::BuiltinNames::Spirv,
                            .bitcode = !options.asText,
                            .version = options.llvmVersion,
                            .skipTearDown = tricks::areOn()}));
}

int translate(const Options& options) {
  int failure = kFailure;
  const std::string output = options.action == Action::ListConstants ? "-" : options.output;
  const int status =
      cli::withInput(options.input, output, [&](const Source& source, Diagnostics& diagnostics) {
        const bool isForward = options.action == Action::ToSpirv;
        failure = source.bytes.empty() ? kBadValue : isForward ? kFailure : kInvalidModule;
        if (source.bytes.empty()) fail({}, "the input is empty");
        (isForward ? writeSpirv : readSpirv)(source, options, diagnostics);
      });
  return status == cli::kSuccess ? kSuccess : failure;
}

int run(std::string_view program, std::span<const std::string_view> words) {
  const Options options = parseOptions(program, words);
  if (options.action == Action::Help) {
    fmt::print("{}", usage());
    return kSuccess;
  }
  if (options.action == Action::Version) {
    // Build systems look for the line with LLVM's version.
    fmt::print("llvm-spirv of spirula {}\n  LLVM version {}\n", SPIRULA_VERSION, llvmVersion());
    return kSuccess;
  }
  for (const std::string& note : options.notes) fmt::print(stderr, "llvm-spirv: note: {}\n", note);
  return translate(options);
}

}  // namespace
}  // namespace spirula::llvm_spirv

int main(int argc, char** argv) {
  using namespace spirula::llvm_spirv;
  spirula::platform::surviveFileSizeLimit();
  if (argc > 0 && spirula::clspv::isCommandName(argv[0])) {
    return spirula::clspv::runCommand({argv + 1, argv + argc});
  }
  try {
    const std::vector<std::string> words =
        spirula::expandResponseFiles({argv + std::min(argc, 1), argv + argc});
    return run(argc > 0 ? argv[0] : "", std::vector<std::string_view>(words.begin(), words.end()));
  } catch (const spirula::Failure& failure) {
    std::fprintf(stderr, "llvm-spirv: error: %s\n", failure.message.c_str());
    return kFailure;
  } catch (const Exit& exit) {
    std::fprintf(stderr, "llvm-spirv: error: %s\n", exit.message.c_str());
    return exit.status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "llvm-spirv: error: %s\n", error.what());
    return kFailure;
  }
}
