#include "run/server/perform.h"

#include <chrono>

#include "platform/process.h"

namespace spirula::run {
namespace {

class Runner {
 public:
  Runner(OpenDevice& device, Launch& launch)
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

  // Unless more runs need the inputs, their storage takes the results.
  std::vector<Bytes> download() {
    std::vector<Bytes> contents(memories_.size());
    for (size_t index = 0; index < memories_.size(); ++index) {
      Launch::Memory& memory = launch_.memories[index];
      if (launch_.timedRuns == 0) contents[index].swap(memory.contents.bytes);
      contents[index].resize(memory.size);
      memories_[index]->read(0, contents[index]);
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

  Launch& launch_;
  std::shared_ptr<Program> program_;
  std::vector<std::unique_ptr<Memory>> owned_;
  std::vector<Memory*> memories_;
  Tasks constructors_, dispatches_;
};

}  // namespace

Outcome perform(Devices& devices, Launch& launch) {
  Outcome outcome{.devices = devices.names()};
  if (launch.onlyListsDevices) return outcome;
  outcome.devices = {outcome.devices[chooseDevice(outcome.devices, launch.device)]};
  // A driver may start programs to compile with, and those count too.
  const double start = platform::cpuMicroseconds();
  const std::shared_ptr<OpenDevice> device = devices.open(launch.device, launch.needs);
  Runner runner(*device, launch);
  runner.runOnce();
  outcome.firstRunCpuMicroseconds = platform::cpuMicroseconds() - start;
  outcome.memories = runner.download();
  for (uint32_t run = 0; run < launch.timedRuns; ++run) {
    outcome.microseconds.push_back(runner.runOnce());
  }
  return outcome;
}

}  // namespace spirula::run
