// One run of clang for several files, since starting it takes longer than most files do.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/options.h"
#include "support/process.h"

namespace spirula {

class ClangBatches {
 public:
  // Takes the `.cl` files among `paths`, which so many `threads` will ask for in that order.
  ClangBatches(std::span<const std::string> paths, CompileOptions options, size_t threads);

  // What a run for this file alone would give, without line tables. The first to ask runs the
  // file's batch. Nothing if it is in none, or if anything in that batch failed.
  std::optional<ProcessResult> take(const std::string& path);

 private:
  struct Batch {
    std::vector<std::string> paths;
    std::mutex mutex;
    bool hasRun = false;
    std::map<std::string, ProcessResult> results;
  };

  void run(Batch& batch) const;

  CompileOptions options_;
  std::deque<Batch> batches_;
  std::map<std::string, Batch*> byPath_;
};

}  // namespace spirula
