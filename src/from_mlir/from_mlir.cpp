#include "from_mlir/from_mlir.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "from_mlir/input/bytecode.h"
#include "from_mlir/input/document.h"
#include "from_mlir/input/spirv_text.h"
#include "from_mlir/lowering/module_lowering.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/plain_module.h"
#include "from_mlir/target_env.h"
#include "from_mlir/upstream/gpu_binary.h"
#include "from_mlir/upstream/pipelines.h"
#include "platform/memory.h"

namespace spirula {
namespace from_mlir {
namespace {

std::string withoutHostCode(std::string_view original, const Outline& outline) {
  std::string blanked(original);
  for (const auto [start, end] : outline.hostOps) {
    std::replace_if(&blanked[start], &blanked[end], [](char c) { return c != '\n'; }, ' ');
  }
  return blanked;
}

// The text with spaces for host code and with `spirv` ops in generic form, each line where it was.
std::string textForParser(std::string_view original, const Outline& outline, SpirvText& spirv) {
  const std::string blanked = withoutHostCode(original, outline);
  std::string text;
  size_t copied = 0;
  for (const size_t start : outline.spirvOps) {
    if (start < copied) continue;
    text.append(blanked, copied, start - copied);
    copied = start;
    text += spirv.translateOp(blanked, copied);
  }
  return text.append(blanked, copied);
}

// What MLIR has printed needs only its depth checked.
Outline outlineOf(std::string_view text, Encoding encoding) {
  if (encoding == Encoding::Text) return outline(text);
  try {
    outline(text);
  } catch (Failure& failure) {
    failure.loc = {};
    throw;
  }
  return {};
}

bool holds(Operation container, bool (*test)(Operation)) {
  for (Operation op = container.region().first(); op; op = op.next()) {
    if (test(op)) return true;
  }
  return false;
}

bool isLlvmKernel(Operation op) {
  if (op.name() != "llvm.func") return false;
  const Attr convention = op.attr("CConv");
  return convention && convention.text().find("spir_kernelcc") != std::string::npos;
}

bool holdsKernel(Operation container) {
  return holds(container, isKernel) || holds(container, isLlvmKernel);
}

// Each `gpu.module`, and each plain module whose functions are marked as kernels.
void findContainers(Operation op, std::vector<Operation>& containers) {
  if (op.regionCount() != 1 || !op.region()) return;
  const bool isPlain = op.name() == "builtin.module";
  if (op.name() == "gpu.module" || (isPlain && holdsKernel(op))) {
    containers.push_back(op);
  } else if (isPlain) {
    for (Operation inner = op.region().first(); inner; inner = inner.next())
      findContainers(inner, containers);
  }
}

bool isTensor(Value value) { return value.type().facts().kind == TypeKind::Tensor; }

// A constant tensor can be read and passed on as it is.
bool needsUpstream(Operation op) {
  const std::string_view name = op.name();
  if (isOfUpstreamDialect(name)) return true;
  if (name.starts_with("tensor.")) return name != "tensor.extract";
  if (op.resultCount() != 0 && op.operandCount() != 0 && op.regionCount() == 0 &&
      name != "func.call" && isTensor(op.result())) {
    return name != "arith.select" || isTensor(op.operand(0));
  }
  for (size_t i = 0; i < op.regionCount(); ++i) {
    for (SourceBlock block = op.region(i); block; block = block.next()) {
      for (Operation inner = block.first(); inner; inner = inner.next()) {
        if (needsUpstream(inner)) return true;
      }
    }
  }
  return false;
}

// A search for the bracket alone is ten times as fast as one for a word so short.
bool mentionsTensor(std::string_view text) {
  for (size_t at = text.find('<'); at != std::string_view::npos; at = text.find('<', at + 1)) {
    if (text.substr(0, at).ends_with("tensor")) return true;
  }
  return false;
}

// An op of a dialect that we lack parses only in its generic form, in quotes.
bool mayNeedUpstream(std::string_view text) {
  const auto has = [&](std::string_view word) {
    return platform::findBytes(text, word, 0) != std::string_view::npos;
  };
  return mentionsTensor(text) ||
         (has("\"") && (has("\"linalg.") || has("\"llvm.") || has("\"bufferization.")));
}

std::vector<Operation> chooseContainers(Operation top, const Input& input) {
  std::vector<Operation> containers;
  findContainers(top, containers);
  if (containers.empty()) {
    fail(input.locations.of(top),
         "there is no kernel here; put a 'gpu.func' marked 'kernel' in a 'gpu.module'");
  }
  const std::string& wanted = input.options.moduleName;
  if (!wanted.empty()) {
    std::erase_if(containers, [&](Operation op) { return op.attr("sym_name").string() != wanted; });
    if (containers.empty()) fail({}, "there is no module named '{}'", wanted);
  } else if (std::ranges::any_of(containers, holdsKernel)) {
    std::erase_if(containers, std::not_fn(holdsKernel));
  }
  return containers;
}

// Bytecode is read in a copy of this process, in which none of MLIR's locks may be taken.
std::shared_mutex usersOfMlir;

std::string textOfBytecode(const Source& source, Diagnostics& diagnostics) {
  try {
    const std::scoped_lock alone(usersOfMlir);
    return printBytecode(source);
  } catch (const NeedsUpstream&) {
    return optimize(source, {.purpose = "bytecode with other dialects than a kernel's"},
                    diagnostics);
  }
}

// Beside kernels that are in modules already, host code may have any dialect, and mlir-opt need not
// be installed. So those are compiled even if this fails.
std::optional<std::string> outlineBesideModules(const Source& source, Loc launch,
                                                Diagnostics& diagnostics) {
  Diagnostics attempt(source);
  std::string text;
  if (attempt.guard([&] { text = optimize(source, kernelsOfProgram(source.bytes), attempt); }))
    return text;
  const auto error = std::ranges::find(attempt.all(), Severity::Error, &Diagnostic::severity);
  diagnostics.warning(launch, "no 'gpu.launch' is compiled, as mlir-opt cannot outline them: {}",
                      error->message);
  return std::nullopt;
}

NamedModule lower(Document& document, Operation container, const Outline& parts,
                  const Input& input) {
  declareTarget(container, parts, input);
  const uint32_t indexBits = indexBitsFor(container, parts, input);
  document.verify(container);
  NamedModule named{std::string(container.attr("sym_name").string()), Module()};
  ModuleLowering(named.module, indexBits, input).run(container);
  return named;
}

bool endsInKernels(Operation container, size_t count) {
  size_t found = 0;
  for (Operation op = container.region().first(); op; op = op.next()) {
    if (isKernel(op)) {
      ++found;
    } else if (found != 0) {
      return false;
    }
  }
  return found == count;
}

// One attempt at text that has its kernels in modules.
class Importer {
 public:
  // The modules named in `first` come before the others.
  Importer(const ImportOptions& options, std::vector<std::string> first, Diagnostics& diagnostics)
      : options_(options), first_(std::move(first)), diagnostics_(diagnostics) {
    std::ranges::sort(first_);
  }

  std::vector<NamedModule> run(const Source& source, Encoding encoding) {
    const Outline parts = outlineOf(source.bytes, encoding);
    try {
      return import(source, parts, encoding, nullptr);
    } catch (const NeedsUpstream&) {
      const std::string kernels = withoutHostCode(source.bytes, parts);
      const std::string& text =
          diagnostics_.keep(optimize({source.name, kernels}, loopsInKernels(), diagnostics_));
      return import({source.name, text}, outline(text), Encoding::Text, &source);
    }
  }

 private:
  // `original` is what mlir-opt has made the text of, if it has. The locations point there.
  std::vector<NamedModule> import(const Source& source, const Outline& parts, Encoding encoding,
                                  const Source* original) {
    Source parsed = source;
    SpirvText spirv(parts);
    if (!parts.hostOps.empty() || !parts.spirvOps.empty())
      parsed.bytes = diagnostics_.keep(textForParser(source.bytes, parts, spirv));
    const std::shared_lock amongOthers(usersOfMlir);
    Document document(diagnostics_);
    const Operation top = document.parse(parsed, encoding);
    Locations locations(original ? *original : parsed, diagnostics_);
    const Input input{spirv, options_, locations, diagnostics_};
    const std::vector<Operation> containers = inOrder(chooseContainers(top, input));
    if (!original && mayNeedUpstream(parsed.bytes) &&
        std::ranges::any_of(containers, needsUpstream)) {
      throw NeedsUpstream{};
    }

    std::vector<NamedModule> modules;
    for (const Operation container : containers) {
      const std::string name(container.attr("sym_name").string());
      if (original && holds(container, isLlvmKernel)) {
        if (holds(container, isKernel))
          fail(locations.of(container),
               "the kernels of a module must be all 'llvm.func's, or none");
        if (!options_.takeLlvmIr)
          fail(locations.of(container),
               "compile this module of the llvm dialect first, and link its binary");
        options_.takeLlvmIr(name, llvmIrOf(source, name));
        continue;
      }
      modules.push_back(lower(document, container, parts, input));
    }
    if (options_.skipTearDown) document.skipTearDown();
    return modules;
  }

  std::vector<Operation> inOrder(const std::vector<Operation>& containers) const {
    std::vector<Operation> first, others;
    for (const Operation op : containers) {
      const bool isFirst = std::ranges::binary_search(first_, op.attr("sym_name").string());
      (isFirst ? first : others).push_back(op);
    }
    first.insert(first.end(), others.begin(), others.end());
    return first;
  }

  std::string llvmIrOf(const Source& source, std::string_view name) {
    const std::string alone =
        renamePlaces(isolateGpuModule(source.bytes, name), kParsedText, source.name);
    const std::string pure = optimize({source.name, alone}, restToLlvm(), diagnostics_);
    return translateToLlvm({source.name, pure}, diagnostics_);
  }

  const ImportOptions& options_;
  std::vector<std::string> first_;
  Diagnostics& diagnostics_;
};

}  // namespace

NamedModule importPlainModule(const Source& source, size_t kernels, const ImportOptions& options,
                              Diagnostics& diagnostics) try {
  const Outline parts = outline(source.bytes);
  if (!parts.spirvOps.empty() || findInlineKernel(source.bytes)) throw Abandoned{};
  Source parsed = source;
  if (!parts.hostOps.empty()) parsed.bytes = diagnostics.keep(withoutHostCode(source.bytes, parts));
  const std::shared_lock amongOthers(usersOfMlir);
  Document document(diagnostics);
  std::vector<Operation> containers;
  findContainers(document.parse(parsed, Encoding::Text), containers);
  if (containers.size() != 1 || !endsInKernels(containers[0], kernels) ||
      (mayNeedUpstream(parsed.bytes) && needsUpstream(containers[0]))) {
    throw Abandoned{};
  }
  SpirvText spirv(parts);
  Locations locations(parsed, diagnostics);
  locations.markAsExcerpt();
  return lower(document, containers[0], parts, {spirv, options, locations, diagnostics});
} catch (const NeedsUpstream&) {
  throw Abandoned{};
}

}  // namespace from_mlir

std::string mlirText(const Source& source, Diagnostics& diagnostics) {
  if (!from_mlir::isBytecode(source.bytes)) return std::string(source.bytes);
  return from_mlir::textOfBytecode(source, diagnostics);
}

std::vector<NamedModule> importMlir(const Source& source, const ImportOptions& options,
                                    Diagnostics& diagnostics) {
  using namespace from_mlir;
  Source text = source;
  Encoding encoding = isBytecode(source.bytes) ? Encoding::Bytecode : Encoding::Text;
  if (encoding == Encoding::Bytecode)
    text.bytes = diagnostics.keep(textOfBytecode(source, diagnostics));
  std::vector<std::string> declared;
  if (isProgram(text.bytes)) {
    outlineOf(text.bytes, encoding);
    text.bytes = diagnostics.keep(optimize(text, kernelsOfProgram(text.bytes), diagnostics));
    encoding = Encoding::Text;
  } else if (const std::optional<size_t> launch = findInlineKernel(text.bytes)) {
    outlineOf(text.bytes, encoding);
    const Loc loc{encoding == Encoding::Text ? static_cast<uint32_t>(*launch + 1) : 0};
    if (std::optional<std::string> outlined = outlineBesideModules(text, loc, diagnostics)) {
      declared = namesOfGpuModules(text.bytes);
      text.bytes = diagnostics.keep(std::move(*outlined));
      encoding = Encoding::Text;
    }
  }
  return Importer(options, std::move(declared), diagnostics).run(text, encoding);
}

}  // namespace spirula
