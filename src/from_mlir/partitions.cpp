// Divides MLIR's text before it is parsed, at the lines that start a `gpu.func`. That is a guess at
// its structure, which the parser then checks: each piece, between the text's own opening and the
// braces that close it, must be one `gpu.module` that ends in just those kernels.
#include <algorithm>

#include "from_mlir/from_mlir.h"
#include "from_mlir/input/bytecode.h"
#include "from_mlir/input/type_aliases.h"
#include "from_mlir/plain_module.h"

namespace spirula {
namespace from_mlir {
namespace {

// So much outweighs the start of MLIR, which each partition pays for.
constexpr size_t kPartitionBytes = size_t{704} << 10;

bool lineSaysKernel(std::string_view rest) {
  return rest.substr(0, rest.find('\n')).find(" kernel") != std::string_view::npos;
}

// Where the lines start: of the first kernel, and of every function after it.
std::vector<size_t> findKernels(std::string_view text) {
  constexpr std::string_view kStart = "gpu.func ";
  std::vector<size_t> starts;
  // Few other characters are as rare as a symbol's, and one character is found soonest.
  for (size_t at = text.find('@'); at != std::string_view::npos; at = text.find('@', at + 1)) {
    if (!text.substr(0, at).ends_with(kStart) || at == kStart.size()) continue;
    const size_t before = text.find_last_not_of(" \t", at - kStart.size() - 1);
    if (before == std::string_view::npos || text[before] != '\n') continue;
    if (!starts.empty() || lineSaysKernel(text.substr(at))) starts.push_back(before + 1);
  }
  return starts;
}

class TextPartitions : public Partitions {
 public:
  TextPartitions(const Source& source, std::vector<size_t> starts) : source_(source) {
    starts.push_back(source.bytes.size());
    std::vector<size_t> sizes;
    for (size_t index = 1; index < starts.size(); ++index) {
      sizes.push_back(starts[index] - starts[index - 1]);
    }
    for (const size_t first : divide(sizes, kPartitionBytes)) cuts_.push_back(starts[first]);
    cuts_.push_back(source.bytes.size());
  }

  std::optional<NamedModule> importOne(size_t index, const ImportOptions& options,
                                       Diagnostics& diagnostics) override {
    return importRest({&index, 1}, options, diagnostics);
  }

  std::optional<NamedModule> importRest(std::span<const size_t> indices,
                                        const ImportOptions& options,
                                        Diagnostics& diagnostics) override {
    if (indices.empty()) return std::nullopt;
    const std::string_view opening = source_.bytes.substr(0, cuts_[0]);
    std::string text(opening);
    TypeAliases aliases;
    size_t kernels = 0;
    for (const size_t index : indices) {
      const std::string_view run =
          source_.bytes.substr(cuts_[index], cuts_[index + 1] - cuts_[index]);
      text.reserve(text.size() + run.size());
      aliases.appendAbbreviated(run, text);
      kernels += kernelCounts()[index];
    }
    if (indices.back() + 1 != kernelCounts().size()) {
      const ptrdiff_t depth = std::ranges::count(opening, '{') - std::ranges::count(opening, '}');
      text.append(static_cast<size_t>(std::max<ptrdiff_t>(depth, 0)), '}');
    }
    text.insert(0, aliases.definitions());
    return importPlainModule({source_.name, diagnostics.keep(std::move(text))}, kernels, options,
                             diagnostics);
  }

 private:
  const Source& source_;
  std::vector<size_t> cuts_;  // Where each partition starts, and the end of the text.
};

}  // namespace
}  // namespace from_mlir

std::unique_ptr<Partitions> divideMlir(const Source& source) {
  using namespace from_mlir;
  if (source.bytes.size() < 2 * kPartitionBytes || isBytecode(source.bytes)) return nullptr;
  std::vector<size_t> starts = findKernels(source.bytes);
  // Each partition parses the opening again.
  if (starts.empty() || starts[0] > kPartitionBytes / 8) return nullptr;
  auto partitions = std::make_unique<TextPartitions>(source, std::move(starts));
  return partitions->kernelCounts().size() > 1 ? std::move(partitions) : nullptr;
}

}  // namespace spirula
