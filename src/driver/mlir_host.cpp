#include "driver/mlir_host.h"

#include <fmt/format.h>

#include "binary/binary.h"
#include "driver/driver.h"
#include "driver/input.h"
#include "from_mlir/from_mlir.h"
#include "from_mlir/input/outline.h"
#include "from_mlir/upstream/gpu_binary.h"
#include "from_mlir/upstream/pipelines.h"
#include "from_mlir/upstream/tokens.h"

namespace spirula {

#ifdef SPIRULA_WITH_LLVM

namespace {

bool isMlir(const Source& source) {
  const InputKind kind = detectInput(source.bytes);
  return kind == InputKind::MlirKernels || kind == InputKind::GpuBinary;
}

// Only the kind of target: MLIR would refuse the capabilities that are newer than it is.
std::string targetOf(const Module& m, std::span<const uint32_t> words) {
  return fmt::format("#spirv.target_env<#spirv.vce<v{}, [{}], []>, #spirv.resource_limits<>>",
                     versionName(words[1]),
                     m.memoryModel == MemoryModel::OpenCL ? "Kernel" : "Shader");
}

std::string textOf(const Source& source, Diagnostics& diagnostics) {
  if (!isMlir(source)) fail({}, "this needs MLIR with kernels, or a program in MLIR");
  return mlirText(source, diagnostics);
}

}  // namespace

std::vector<NamedModule> readGpuBinaries(const Source& source, const CompileOptions& options,
                                         Diagnostics& diagnostics) {
  std::vector<NamedModule> modules;
  for (auto& each : from_mlir::readGpuBinaries(mlirText(source, diagnostics))) {
    if (!options.moduleName.empty() && each.name != options.moduleName) continue;
    const Source words{source.name, diagnostics.keep(std::move(each.bytes))};
    modules.push_back({each.name, binary::read(words, diagnostics)});
  }
  if (!modules.empty()) return modules;
  if (!options.moduleName.empty()) fail({}, "there is no module named '{}'", options.moduleName);
  fail({}, "no 'gpu.binary' here holds SPIR-V");
}

std::string compileToGpuBinaries(const Source& source, CompileOptions options,
                                 Diagnostics& diagnostics) {
  using namespace from_mlir;
  std::string text = textOf(source, diagnostics);
  if (isProgram(text) || hasInlineKernels(text)) {
    outline(text);
    text = optimize({source.name, text}, kernelsOfProgram(text), diagnostics);
  }
  if (!mentionsAny(text, {"gpu.module", "gpu.kernel", "spirv.entry_point_abi"})) return text;
  options.recordSignatures = true;
  std::vector<GpuBinary> binaries;
  for (const VerifiedModule& each :
       compile({source.name, diagnostics.keep(text)}, options, diagnostics)) {
    const std::vector<uint32_t> words = toWords(each);
    binaries.push_back(
        {each.name, std::string(binary::asBytes(words)), targetOf(each.module, words)});
  }
  return replaceGpuModules(text, binaries);
}

std::string describePipeline(const Source& source, Diagnostics& diagnostics) {
  const std::string text = textOf(source, diagnostics);
  if (!from_mlir::isProgram(text) && !from_mlir::hasInlineKernels(text))
    fail({}, "this input has its kernels already, so there is no pipeline to make them");
  return from_mlir::commandLine(source, from_mlir::kernelsOfProgram(text));
}

bool isHostProgram(const Source& source, std::string_view entry, Diagnostics& diagnostics) {
  if (!isMlir(source)) return false;
  const std::string text = mlirText(source, diagnostics);
  return from_mlir::isProgram(text) || from_mlir::hasHostFunction(text, entry);
}

HostProgram compileHostProgram(const Source& source, std::string_view entry,
                               const CompileOptions& options, Diagnostics& diagnostics) {
  using namespace from_mlir;
  const Optimization lowering = hostToLlvm(entry);
  const std::string host = compileToGpuBinaries(source, options, diagnostics);
  HostProgram program{optimize({source.name, host}, lowering, diagnostics),
                      commandsFor("mlir-runner")};
  program.arguments = {"-e", "spirulaMain", "--entry-point-result=void",
                       "--shared-libs=" + runtimePath()};
  for (const std::string& path : runnerUtilities())
    program.arguments.push_back("--shared-libs=" + path);
  Tokens tokens(program.text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token != "spirula.ports" || tokens.next() != "=") continue;
    program.ports = valueOf(tokens.next());
    break;
  }
  return program;
}

#else

namespace {
[[noreturn]] void refuse() { fail({}, "this build of spirula has no MLIR"); }
}  // namespace

std::vector<NamedModule> readGpuBinaries(const Source&, const CompileOptions&, Diagnostics&) {
  refuse();
}
std::string compileToGpuBinaries(const Source&, CompileOptions, Diagnostics&) { refuse(); }
std::string describePipeline(const Source&, Diagnostics&) { refuse(); }
bool isHostProgram(const Source&, std::string_view, Diagnostics&) { return false; }
HostProgram compileHostProgram(const Source&, std::string_view, const CompileOptions&,
                               Diagnostics&) {
  refuse();
}

#endif

}  // namespace spirula
