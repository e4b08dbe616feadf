// spirula-launcher: takes a launch from `run::execute`, and runs it on a driver.
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "platform/process.h"
#include "run/device/device.h"
#include "run/wire.h"
#include "support/diagnostics.h"

namespace spirula::run {
namespace {

class Runner {
 public:
  Runner(Device& device, const Launch& launch)
      : launch_(launch), program_(device.load(launch.words, launch.specializations)) {
    for (const Allocation& allocation : launch.memories) {
      memories_.push_back(owned_.emplace_back(device.allocate(allocation)).get());
    }
    constructors_ = prepare(launch.constructors);
    dispatches_ = prepare(launch.dispatches);
  }

  // Returns the microseconds from submission to completion.
  double runOnce() {
    for (size_t index = 0; index < memories_.size(); ++index) {
      const Data& data = launch_.memories[index].contents;
      if (data.relocations.empty()) {
        memories_[index]->write(0, data.bytes);
      } else {
        memories_[index]->write(0, resolve(data, memories_));
      }
    }
    for (const auto& task : constructors_) task->runAndWait();
    const auto start = std::chrono::steady_clock::now();
    for (const auto& task : dispatches_) task->runAndWait();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  }

  std::vector<Bytes> download() const {
    std::vector<Bytes> contents;
    for (size_t index = 0; index < memories_.size(); ++index) {
      memories_[index]->read(0, contents.emplace_back(launch_.memories[index].size, '\0'));
    }
    return contents;
  }

 private:
  using Tasks = std::vector<std::unique_ptr<Task>>;

  Tasks prepare(const std::vector<Dispatch>& dispatches) const {
    Tasks tasks;
    for (const Dispatch& each : dispatches) tasks.push_back(program_->prepare(each, memories_));
    return tasks;
  }

  const Launch& launch_;
  std::unique_ptr<Program> program_;
  std::vector<std::unique_ptr<Memory>> owned_;
  std::vector<Memory*> memories_;
  Tasks constructors_, dispatches_;
};

void perform(const Launch& launch, Outcome& outcome) {
  const std::unique_ptr<Driver> driver = openDriver(launch.isOpenCl);
  outcome.devices = driver->deviceNames();
  if (launch.onlyListsDevices) return;
  const size_t chosen = chooseDevice(outcome.devices, launch.device);
  outcome.devices = {outcome.devices[chosen]};
  // A driver may start programs to compile with, and those count too.
  const double start = platform::cpuMicroseconds();
  const std::unique_ptr<Device> device = driver->open(chosen, launch.needs);
  Runner runner(*device, launch);
  runner.runOnce();
  outcome.firstRunCpuMicroseconds = platform::cpuMicroseconds() - start;
  outcome.memories = runner.download();
  for (uint32_t run = 0; run < launch.timedRuns; ++run) {
    outcome.microseconds.push_back(runner.runOnce());
  }
}

int serve() {
  if (!kChannel.makePrivate()) {
    std::fputs("spirula-launcher is a part of `spirula run`; use that instead\n", stderr);
    return 2;
  }
  platform::endWithParent();  // A kernel that never ends must not outlive its user.
  Diagnostics diagnostics;
  Outcome outcome;
  const bool hasRun = diagnostics.guard([&] {
    Launch launch;
    receive(kChannel, launch);
    perform(launch, outcome);
  });
  if (!hasRun) outcome.error = diagnostics.all().front().message;
  return Diagnostics().guard([&] { send(kChannel, outcome); }) ? 0 : 1;
}

}  // namespace
}  // namespace spirula::run

int main() {
  const int status = spirula::run::serve();
  // The drivers' threads still run, so their destructors must not.
  std::fflush(nullptr);
  std::_Exit(status);
}
