#include "target/partitions.h"

#include <algorithm>
#include <numeric>

namespace spirula {

std::vector<size_t> Partitions::divide(std::span<const size_t> kernelSizes, size_t size) {
  const size_t total = std::reduce(kernelSizes.begin(), kernelSizes.end());
  const size_t count = std::clamp<size_t>(total / size, 1, kMost);
  std::vector<size_t> firsts{0};
  kernelCounts_ = {0};
  size_t before = 0;
  for (size_t kernel = 0; kernel < kernelSizes.size(); ++kernel) {
    if (before * count >= total * firsts.size() && kernelCounts_.back() >= kFewestKernels &&
        kernelSizes.size() - kernel >= kFewestKernels) {
      firsts.push_back(kernel);
      kernelCounts_.push_back(0);
    }
    ++kernelCounts_.back();
    before += kernelSizes[kernel];
  }
  return firsts;
}

}  // namespace spirula
