#include "support/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/diagnostics.h"
#include "support/files.h"

namespace spirula {
namespace {

[[noreturn]] void failToStart() { fail({}, "cannot start a program: {}", std::strerror(errno)); }

// A file in memory, which unlike a pipe cannot fill up and block.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(::memfd_create("spirula", MFD_CLOEXEC)) {
    if (descriptor_.number() < 0) failToStart();
  }

  int number() const { return descriptor_.number(); }
  void fill(std::string_view bytes) const {
    if (!writeAll(number(), bytes)) failToStart();
    ::lseek(number(), 0, SEEK_SET);
  }
  std::string contents() const {
    ::lseek(number(), 0, SEEK_SET);
    return readAll(number(), 0);
  }

 private:
  Descriptor descriptor_;
};

}  // namespace

std::optional<ProcessResult> runProcess(std::span<const char* const> programs,
                                        std::vector<std::string> arguments,
                                        std::string_view input) {
  const MemoryFile streams[3];
  streams[0].fill(input);
  std::vector<char*> words(arguments.size() + 2);
  std::ranges::transform(arguments, words.begin() + 1, [](std::string& one) { return one.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) {
    posix_spawn_file_actions_adddup2(&actions, streams[stream].number(), stream);
  }
  pid_t child = 0;
  const bool started = std::ranges::any_of(programs, [&](const char* program) {
    words[0] = const_cast<char*>(program);
    return posix_spawnp(&child, program, &actions, nullptr, words.data(), environ) == 0;
  });
  posix_spawn_file_actions_destroy(&actions);
  if (!started) return std::nullopt;

  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return ProcessResult{status == 0, streams[1].contents(), streams[2].contents()};
}

}  // namespace spirula
