#include "run/launch.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "run/wire.h"
#include "support/diagnostics.h"
#include "support/files.h"

namespace spirula::run {
namespace {

// Beside this program in a build tree, and under libexec once it is installed.
std::string findLauncher() {
  if (const char* chosen = std::getenv("SPIRULA_LAUNCHER")) return chosen;
  std::string folder(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", folder.data(), folder.size());
  folder.resize(length > 0 ? folder.rfind('/', static_cast<size_t>(length)) : 0);
  for (const char* place : {"/spirula-launcher", "/../libexec/spirula/spirula-launcher"}) {
    if (access((folder + place).c_str(), X_OK) == 0) return folder + place;
  }
  fail({},
       "cannot find spirula-launcher near {}; it is built where the Vulkan and OpenCL headers are "
       "installed, and SPIRULA_LAUNCHER can name it",
       folder);
}

// Returns the status that `waitpid` gives.
int runLauncher(int channel) {
  std::string path = findLauncher();
  char* const arguments[] = {path.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel, kChannel);
  pid_t child = 0;
  const int error = posix_spawn(&child, path.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail({}, "cannot start {}: {}", path, std::strerror(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail({}, "cannot wait for {}: {}", path, std::strerror(errno));
  }
  return status;
}

}  // namespace

Outcome execute(const Launch& launch) {
  const Descriptor channel(memfd_create("spirula-launch", MFD_CLOEXEC));
  if (channel.number() < 0) fail({}, "cannot make a file in memory: {}", std::strerror(errno));
  send(channel.number(), launch);
  const int status = runLauncher(channel.number());
  const char* api = launch.isOpenCl ? "OpenCL" : "Vulkan";
  if (WIFSIGNALED(status)) {
    fail({},
         "the {} driver crashed ({}); a kernel that reaches past the end of an array can cause "
         "that, so check the arrays' sizes and the number of workgroups",
         api, strsignal(WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) != 0) {
    fail({}, "the {} driver gave up with exit status {}", api, WEXITSTATUS(status));
  }
  Outcome outcome;
  receive(channel.number(), outcome);
  if (!outcome.error.empty()) fail({}, "{}", outcome.error);
  return outcome;
}

}  // namespace spirula::run
