// Runs passes on a module, and shows, checks and times them as the options ask.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "driver/options.h"
#include "ir/text/text.h"
#include "passes/table.h"

namespace spirula {

// What dumps call the stage before the first pass.
inline constexpr std::string_view kImportStage = "import";

// The time of each stage of a compilation, for `--time-passes`.
class StageTimer {
 public:
  explicit StageTimer(const CompileOptions& options) : isOn_(options.timePasses) { restart(); }

  void restart();
  // What has passed since the last call belongs to this stage.
  void finish(std::string_view stage);
  // Adds the times of another thread.
  void add(const StageTimer& other);
  void print() const;

 private:
  using Clock = std::chrono::steady_clock;

  Clock::duration& timeOf(std::string_view stage);

  bool isOn_;
  Clock::time_point start_;
  std::vector<std::pair<std::string_view, Clock::duration>> stages_;
};

class PassRunner {
 public:
  PassRunner(Module& m, const PassContext& context, const CompileOptions& options,
             StageTimer& timer)
      : m_(m), context_(context), options_(options), timer_(timer) {}

  ir_text::Names names;  // For dumps.

  // For the module of a front end.
  void runPipeline();
  // For a module from a dump of this stage, which is checked first.
  void resumePipeline(std::string_view stage);
  void run(const Pass& pass);
  // Refuses a module that is not fit for the pass, as the user's fault.
  void checkFitFor(const Pass& pass) const;
  std::string dump(std::string_view stage) const;

 private:
  std::string enterStage(const Pass& pass);
  void inspect(std::string_view name, std::string_view stage);

  Module& m_;
  const PassContext& context_;
  const CompileOptions& options_;
  StageTimer& timer_;
  Rules guaranteed_;
  std::vector<const Pass*> done_;
};

}  // namespace spirula
