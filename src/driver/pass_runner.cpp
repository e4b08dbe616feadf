#include "driver/pass_runner.h"

#include <algorithm>
#include <cstdio>

#include "driver/dump.h"
#include "passes/pipeline.h"
#include "verify/ir_rules.h"

namespace spirula {

void StageTimer::restart() {
  if (isOn_) start_ = Clock::now();
}

StageTimer::Clock::duration& StageTimer::timeOf(std::string_view stage) {
  auto known = std::ranges::find(stages_, stage, [](const auto& each) { return each.first; });
  if (known == stages_.end()) known = stages_.emplace(known, stage, Clock::duration{});
  return known->second;
}

void StageTimer::finish(std::string_view stage) {
  if (!isOn_) return;
  timeOf(stage) += Clock::now() - start_;
  restart();
}

void StageTimer::add(const StageTimer& other) {
  for (const auto& [stage, time] : other.stages_) timeOf(stage) += time;
}

void StageTimer::print() const {
  if (!isOn_) return;
  Clock::duration total{};
  for (const auto& [stage, time] : stages_) total += time;
  std::string text;
  const auto addRow = [&](std::string_view stage, std::chrono::duration<double, std::milli> time) {
    text += fmt::format("{:<18} {:9.3f} ms {:5.1f}%\n", stage, time.count(), 100 * time / total);
  };
  for (const auto& [stage, time] : stages_) addRow(stage, time);
  addRow("total", total);
  std::fputs(text.c_str(), stderr);
}

void PassRunner::runPipeline() {
  inspect(kImportStage, kImportStage);
  spirula::runPipeline(context_, [&](const Pass& pass) { run(pass); });
}

void PassRunner::resumePipeline(std::string_view stage) {
  checkIrRules(m_);
  bool hasArrived = stage == kImportStage;
  spirula::runPipeline(context_, [&](const Pass& pass) {
    if (hasArrived) {
      checkFitFor(pass);
      run(pass);
    } else if (enterStage(pass) == stage) {
      hasArrived = true;
      checkStageRules(m_, context_.target, guaranteed_);
    }
  });
  if (!hasArrived) fail({}, "with these options, the pipeline has no stage '{}'", stage);
}

void PassRunner::run(const Pass& pass) {
  pass.run(m_, context_);
  timer_.finish(pass.name);
  if (options_.verifyEach || !options_.printAfter.empty()) inspect(pass.name, enterStage(pass));
}

void PassRunner::checkFitFor(const Pass& pass) const {
  try {
    checkStageRules(m_, context_.target, pass.needs);
  } catch (const Failure& failure) {
    fail(failure.loc, "the pass {} cannot run, since {}", pass.name, failure.message);
  }
}

std::string PassRunner::dump(std::string_view stage) const {
  return dumpHeader(context_, stage) + ir_text::print(m_, names);
}

// The second run of a pass is "NAME#2".
std::string PassRunner::enterStage(const Pass& pass) {
  guaranteed_.add(pass.guarantees);
  done_.push_back(&pass);
  const auto count = std::ranges::count(done_, &pass);
  return count == 1 ? std::string(pass.name) : fmt::format("{}#{}", pass.name, count);
}

// The dump comes first, since a module that breaks a rule is the one that most needs a look.
void PassRunner::inspect(std::string_view name, std::string_view stage) {
  const auto isWanted = [&](const std::string& each) {
    const Pass* pass = findPass(each);
    return each == name || each == "all" || (pass != nullptr && pass->partOf == name);
  };
  if (std::ranges::any_of(options_.printAfter, isWanted)) {
    std::fputs((dump(stage) + '\n').c_str(), stderr);
  }
  try {
    if (options_.verifyEach) {
      checkIrRules(m_);
      checkStageRules(m_, context_.target, guaranteed_);
    }
  } catch (const Failure& failure) {
    fail(failure.loc, "internal error after {}: {}", stage, failure.message);
  }
  timer_.restart();
}

}  // namespace spirula
