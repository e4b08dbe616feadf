#include "from_mlir/from_mlir.h"

#include <algorithm>
#include <functional>

#include <mutex>
#include <shared_mutex>
#include "from_mlir/input/bytecode.h"
#include "from_mlir/input/document.h"
#include "from_mlir/input/spirv_text.h"
#include "from_mlir/lowering/module_lowering.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/target_env.h"

namespace spirula {
namespace from_mlir {
namespace {

// The text with spaces for host code and with `spirv` ops in generic form, each line where it was.
std::string textForParser(std::string_view original, const Outline& outline, SpirvText& spirv) {
  std::string blanked(original);
  for (const auto [start, end] : outline.hostOps) {
    std::replace_if(&blanked[start], &blanked[end], [](char c) { return c != '\n'; }, ' ');
  }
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

bool holdsKernel(Operation container) {
  for (Operation op = container.region().first(); op; op = op.next()) {
    if (isKernel(op)) return true;
  }
  return false;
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

Operation findLaunch(SourceBlock block) {
  for (; block; block = block.next()) {
    for (Operation op = block.first(); op; op = op.next()) {
      if (op.name() == "gpu.launch") return op;
      for (size_t i = 0; i < op.regionCount(); ++i) {
        if (const Operation launch = findLaunch(op.region(i))) return launch;
      }
    }
  }
  return {};
}

std::vector<Operation> chooseContainers(Operation top, const Input& input) {
  std::vector<Operation> containers;
  findContainers(top, containers);
  if (containers.empty()) {
    if (const Operation launch = findLaunch(top.region())) {
      fail(input.locations.of(launch), "this kernel is still inside host code; {}", kOutlineFirst);
    }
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

std::string textOfBytecode(const Source& source) {
  const std::scoped_lock alone(usersOfMlir);
  return printBytecode(source);
}

}  // namespace
}  // namespace from_mlir

std::vector<NamedModule> importMlir(const Source& source, const ImportOptions& options,
                                    Diagnostics& diagnostics) {
  using namespace from_mlir;
  Source parsed = source;
  const Encoding encoding = isBytecode(source.bytes) ? Encoding::Bytecode : Encoding::Text;
  if (encoding == Encoding::Bytecode) parsed.bytes = diagnostics.keep(textOfBytecode(source));
  const Outline parts = outlineOf(parsed.bytes, encoding);
  SpirvText spirv(parts);
  if (!parts.hostOps.empty() || !parts.spirvOps.empty()) {
    parsed.bytes = diagnostics.keep(textForParser(source.bytes, parts, spirv));
  }
  const std::shared_lock amongOthers(usersOfMlir);
  Document document(diagnostics);
  const Operation top = document.parse(parsed, encoding);
  Locations locations(parsed, diagnostics);
  const Input input{spirv, options, locations, diagnostics};

  std::vector<NamedModule> modules;
  for (const Operation container : chooseContainers(top, input)) {
    declareTarget(container, parts, input);
    const uint32_t indexBits = indexBitsFor(container, parts, input);
    document.verify(container);
    modules.push_back({std::string(container.attr("sym_name").string()), Module()});
    ModuleLowering(modules.back().module, indexBits, input).run(container);
  }
  if (options.skipTearDown) document.skipTearDown();
  return modules;
}

}  // namespace spirula
