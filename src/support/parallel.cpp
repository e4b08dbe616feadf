#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace spirula {

void forEachInParallel(size_t count, unsigned threads,
                       FunctionRef<void(size_t index, unsigned worker)> job) {
  std::atomic<size_t> next = 0;
  std::mutex failureLock;
  std::exception_ptr failure;
  size_t failedIndex = count;
  const auto work = [&](unsigned worker) {
    for (size_t index = next++; index < count; index = next++) {
      try {
        job(index, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failureLock);
        if (index < failedIndex) {
          failedIndex = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (unsigned worker = 1; worker < std::min<size_t>(threads, count); ++worker) {
      try {
        helpers.emplace_back(work, worker);
      } catch (const std::system_error&) {
        break;  // The system gives no more threads, and those that run do all the work.
      }
    }
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spirula
