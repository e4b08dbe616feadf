#include "cli/jobs.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include "platform/file.h"

namespace spirula::cli {
namespace {

size_t threadCount(const Arguments& arguments) {
  if (!arguments.has("--jobs")) {
    return arguments.positionals.size() > 1 ? std::thread::hardware_concurrency() : 1;
  }
  return parseCount(arguments.value("--jobs"), "-j");
}

}  // namespace

int forEachInput(const Arguments& arguments, FunctionRef<int(size_t)> job) {
  const size_t inputs = arguments.positionals.size();
  const size_t threads = std::min(threadCount(arguments), inputs);
  const bool showsProgress = inputs > 1 && platform::kStandardError.isTerminal();
  std::atomic<size_t> next = 0, done = 0;
  std::atomic<bool> failed = false;
  const auto work = [&] {
    for (size_t index = next++; index < inputs; index = next++) {
      if (job(index) != kSuccess) failed = true;
      if (showsProgress)
        platform::kStandardError.write(fmt::format("\r\033[K[{}/{}]", ++done, inputs));
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
    work();
  }
  if (showsProgress) platform::kStandardError.write("\r\033[K");
  return failed ? kBadInput : kSuccess;
}

}  // namespace spirula::cli
