#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <forward_list>
#include <mutex>
#include <system_error>
#include <thread>

#include "platform/process.h"

namespace spirula {
namespace {

// Linux may leave a new thread on its parent's core for ten milliseconds, while another idles. Only
// one of the two runs meanwhile, and that one moves it.
class Helper {
 public:
  template <typename Work>
  explicit Helper(Work work)
      : thread_([this, work] {
          move(::pthread_self());
          work();
        }) {
    move(thread_.native_handle());
  }

 private:
  void move(pthread_t thread) {
    std::call_once(isMoved_, [&] { platform::moveOffCore(thread, parentsCore_); });
  }

  int parentsCore_ = platform::currentCore();
  std::once_flag isMoved_;
  std::jthread thread_;
};

}  // namespace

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
    std::forward_list<Helper> helpers;
    for (unsigned worker = 1; worker < std::min<size_t>(threads, count); ++worker) {
      try {
        helpers.emplace_front([&work, worker] { work(worker); });
      } catch (const std::system_error&) {
        break;  // The system gives no more threads, and those that run do all the work.
      }
    }
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spirula
