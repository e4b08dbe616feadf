#include "run/launch.h"

#include <algorithm>
#include <cstdlib>

#include "platform/process.h"
#include "run/wire.h"
#include "support/bits.h"
#include "support/diagnostics.h"

namespace spirula::run {
namespace {

// Beside this program in a build tree, and under libexec once it is installed.
std::string findLauncher() {
  if (const char* chosen = std::getenv("SPIRULA_LAUNCHER")) return chosen;
  const std::string folder = platform::programFolder();
  for (const char* place : {"/spirula-launcher", "/../libexec/spirula/spirula-launcher"}) {
    if (platform::isProgram(folder + place)) return folder + place;
  }
  fail({},
       "cannot find spirula-launcher near {}; it is built where the Vulkan and OpenCL headers are "
       "installed, and SPIRULA_LAUNCHER can name it",
       folder);
}

platform::Ending runLauncher(platform::Stream channel) {
  const std::string path = findLauncher();
  const auto ending = platform::runProgram(path, {}, {{channel, kChannel.number()}});
  if (!ending) fail({}, "cannot start {}: {}", path, platform::lastError());
  return *ending;
}

}  // namespace

void specialize(std::vector<Specialization>& constants, Specialization constant) {
  std::erase_if(constants, [&](const Specialization& old) { return old.id == constant.id; });
  constants.push_back(std::move(constant));
}

Bytes bytesOf(uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

void place(Data& block, uint64_t offset, const Data& part) {
  // No device has so many push constants, and no kernel so many arguments.
  constexpr uint64_t kMaxBlockBytes = 1 << 24;
  if (offset > kMaxBlockBytes) fail({}, "the module puts a value at the offset {}", offset);
  block.bytes.resize(std::max(block.bytes.size(), alignUp(offset + part.bytes.size(), kWord)));
  block.bytes.replace(offset, part.bytes.size(), part.bytes);
  for (const Relocation& each : part.relocations) {
    block.relocations.push_back({offset + each.offset, each.memory});
  }
}

Outcome execute(const Launch& launch) {
  const platform::File channel = platform::File::inMemory();
  if (!channel) fail({}, "cannot make a file in memory: {}", platform::lastError());
  send(channel, launch);
  const platform::Ending ending = runLauncher(channel);
  const char* api = launch.isOpenCl ? "OpenCL" : "Vulkan";
  if (!ending.signal.empty()) {
    fail({},
         "the {} driver crashed ({}); a kernel that reaches past the end of an array can cause "
         "that, so check the arrays' sizes and the number of workgroups",
         api, ending.signal);
  }
  if (ending.status != 0) {
    fail({}, "the {} driver gave up with exit status {}", api, ending.status);
  }
  Outcome outcome;
  receive(channel, outcome);
  if (!outcome.error.empty()) fail({}, "{}", outcome.error);
  return outcome;
}

}  // namespace spirula::run
