// spirula-launcher: takes a launch from `run::execute`, and runs it on a driver.
#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "platform/process.h"
#include "run/launcher/session.h"
#include "run/wire.h"

namespace spirula::run {
namespace {

size_t chooseDevice(const std::vector<std::string>& names, const std::string& wish) {
  const bool isIndex = !wish.empty() && wish.find_first_not_of("0123456789") == std::string::npos;
  for (size_t index = 0; index < names.size(); ++index) {
    if (isIndex ? wish == std::to_string(index) : names[index].find(wish) != std::string::npos) {
      return index;
    }
  }
  fail({}, "there is no device '{}'; `spirula run --list-devices` lists them", wish);
}

bool isBuffer(const Slot& slot) {
  return slot.kind == Slot::Kind::Buffer || slot.kind == Slot::Kind::UniformBuffer;
}

// Returns the microseconds from submission to completion.
double runOnce(Session& session, const Launch& launch) {
  for (size_t slot = 0; slot < launch.slots.size(); ++slot) {
    if (isBuffer(launch.slots[slot])) session.upload(slot, launch.slots[slot].bytes);
  }
  const auto start = std::chrono::steady_clock::now();
  session.dispatchAndWait();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

void perform(const Launch& launch, Outcome& outcome) {
  const std::unique_ptr<Session> session = launch.isOpenCl ? openOpenCl() : openVulkan();
  outcome.devices = session->deviceNames();
  if (outcome.devices.empty()) {
    fail({}, launch.isOpenCl ? fmt::runtime("there is no OpenCL device; install a driver that "
                                            "takes SPIR-V, such as PoCL")
                             : fmt::runtime("there is no Vulkan device; install a driver, such as "
                                            "lavapipe (on Debian it is in mesa-vulkan-drivers)"));
  }
  if (launch.onlyListsDevices) return;
  const size_t device = chooseDevice(outcome.devices, launch.device);
  outcome.devices = {outcome.devices[device]};
  // A driver may start programs to compile with, and those count too.
  const double start = platform::cpuMicroseconds();
  session->prepare(device, launch);
  runOnce(*session, launch);
  outcome.firstRunCpuMicroseconds = platform::cpuMicroseconds() - start;
  outcome.buffers.resize(launch.slots.size());
  for (size_t slot = 0; slot < launch.slots.size(); ++slot) {
    if (!isBuffer(launch.slots[slot])) continue;
    outcome.buffers[slot].resize(launch.slots[slot].bytes.size());
    session->download(slot, outcome.buffers[slot]);
  }
  for (uint32_t run = 0; run < launch.timedRuns; ++run) {
    outcome.microseconds.push_back(runOnce(*session, launch));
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
