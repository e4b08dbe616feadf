#include "run/launch.h"

#include <cstdlib>

#include "platform/process.h"
#include "run/wire.h"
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
