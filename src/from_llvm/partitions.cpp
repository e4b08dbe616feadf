#include "from_llvm/partitions.h"

#include <algorithm>
#include <mutex>

#include "from_llvm/globals/constructors.h"
#include "from_llvm/metadata/locations.h"
#include "from_llvm/share.h"

namespace spirula::from_llvm {
namespace {

// Some 16,000 instructions. So many outweigh what each module costs by itself: types, constants and
// the bodies of math functions.
constexpr size_t kPartitionBits = size_t{96} << 13;

class BitcodePartitions : public Partitions {
 public:
  explicit BitcodePartitions(const Bitcode& bitcode) : original_(bitcode) {
    std::vector<size_t> kernels, sizes;
    for (size_t number = 0; number < bitcode.symbols.size(); ++number) {
      const Symbol& symbol = bitcode.symbols[number];
      if (symbol.isKernel && symbol.isDefined) {
        kernels.push_back(number);
        sizes.push_back(symbol.body.bits());
      } else if (!sizes.empty() && symbol.isKernelBody()) {
        sizes.back() += symbol.body.bits();
      }
    }
    if (kernels.empty()) return;
    for (const size_t first : divide(sizes, kPartitionBits)) {
      if (!ranges_.empty()) ranges_.back().end = kernels[first];
      ranges_.push_back({kernels[first], bitcode.symbols.size()});
    }
  }

  std::optional<NamedModule> importOne(size_t index, const ImportOptions& options,
                                       Diagnostics& diagnostics) override {
    std::unique_ptr<Bitcode> bitcode = borrow();
    std::optional<NamedModule> named;
    try {
      named = import(*bitcode, {{ranges_[index]}, true}, options, diagnostics);
    } catch (const Share::NeedsRest&) {
      named.reset();
    }
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(bitcode));
    return named;
  }

  std::optional<NamedModule> importRest(std::span<const size_t> indices,
                                        const ImportOptions& options,
                                        Diagnostics& diagnostics) override {
    if (indices.empty() && options.kernelsOnly) return std::nullopt;
    Share share;
    for (const size_t index : indices) share.ranges.push_back(ranges_[index]);
    NamedModule named = import(*borrow(), share, options, diagnostics);
    const auto isVariable = [&](Id global) { return isVariableOp(named.module.opOf(global)); };
    if (named.module.functions.empty() && std::ranges::none_of(named.module.globals, isVariable))
      return std::nullopt;
    return named;
  }

 private:
  static NamedModule import(Bitcode& bitcode, const Share& share, const ImportOptions& options,
                            Diagnostics& diagnostics) {
    Locations unseen(bitcode.symbols.size());
    return {{}, importShare(bitcode, share, options, unseen, diagnostics)};
  }

  // Reading a body adds to the metadata, so each thread needs tables of its own.
  std::unique_ptr<Bitcode> borrow() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<Bitcode>(original_);
    }
    std::unique_ptr<Bitcode> bitcode = std::move(idle_.back());
    idle_.pop_back();
    return bitcode;
  }

  const Bitcode& original_;
  std::vector<SymbolRange> ranges_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Bitcode>> idle_;
};

}  // namespace

std::unique_ptr<Partitions> divideBitcode(const Bitcode& bitcode) {
  if (bitcode.stream.bits() < 2 * kPartitionBits || hasConstructors(bitcode)) return nullptr;
  auto partitions = std::make_unique<BitcodePartitions>(bitcode);
  return partitions->kernelCounts().size() > 1 ? std::move(partitions) : nullptr;
}

}  // namespace spirula::from_llvm
