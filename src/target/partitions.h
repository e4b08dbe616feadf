// A large input, as partitions: runs of its kernels, each of which a front end can import as a
// module of its own. Only the input decides how it is divided.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/named_module.h"
#include "target/import_options.h"

namespace spirula {

class Partitions {
 public:
  // Each costs time in proportion to the input's tables.
  static constexpr size_t kMost = 256;
  // A module of one kernel names its arguments in another way.
  static constexpr size_t kFewestKernels = 2;

  Partitions() = default;
  Partitions(const Partitions&) = delete;
  Partitions& operator=(const Partitions&) = delete;
  virtual ~Partitions() = default;

  // Of each partition, in the order of the input.
  const std::vector<size_t>& kernelCounts() const { return kernelCounts_; }

  // None if its kernels turn out to use what only one module may define. Several threads may call
  // this at once. Messages have no place, and are only a reason to compile the input whole.
  virtual std::optional<NamedModule> importOne(size_t index, const ImportOptions& options,
                                               Diagnostics& diagnostics) = 0;
  // One module of these partitions, and of all that the input exports besides its kernels. None if
  // it would be empty.
  virtual std::optional<NamedModule> importRest(std::span<const size_t> indices,
                                                const ImportOptions& options,
                                                Diagnostics& diagnostics) = 0;

 protected:
  // Makes partitions of about `size` from kernels of these sizes. Returns the first kernel of each.
  std::vector<size_t> divide(std::span<const size_t> kernelSizes, size_t size);

 private:
  std::vector<size_t> kernelCounts_;
};

}  // namespace spirula
