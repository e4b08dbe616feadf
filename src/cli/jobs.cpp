#include "cli/jobs.h"

#include <algorithm>
#include <atomic>

#include "driver/clang_batches.h"
#include "platform/file.h"
#include "platform/process.h"
#include "support/parallel.h"

namespace spirula::cli {
namespace {

size_t threadCount(const Arguments& arguments) {
  if (!arguments.has("--jobs")) {
    return arguments.positionals.size() > 1 ? platform::coreCount() : 1;
  }
  return parseCount(arguments.value("--jobs"), "-j");
}

}  // namespace

CompileOptions optionsForEachInput(const Arguments& arguments) {
  CompileOptions options = compileOptions(arguments);
  if (arguments.positionals.size() > 1) {
    options.threads = 1;
    options.clangBatches =
        std::make_shared<ClangBatches>(arguments.positionals, options, threadCount(arguments));
  }
  return options;
}

int forEachInput(const Arguments& arguments, FunctionRef<int(size_t)> job) {
  const size_t inputs = arguments.positionals.size();
  const bool showsProgress = inputs > 1 && platform::kStandardError.isTerminal();
  std::atomic<size_t> done = 0;
  std::atomic<bool> failed = false;
  forEachInParallel(inputs, std::min(threadCount(arguments), inputs), [&](size_t index, unsigned) {
    if (job(index) != kSuccess) failed = true;
    if (showsProgress)
      platform::kStandardError.write(fmt::format("\r\033[K[{}/{}]", ++done, inputs));
  });
  if (showsProgress) platform::kStandardError.write("\r\033[K");
  return failed ? kBadInput : kSuccess;
}

}  // namespace spirula::cli
