#include "platform/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

namespace spirula::platform {
namespace {

Ending endingOf(int status) {
  if (WIFSIGNALED(status)) return {.signal = ::strsignal(WTERMSIG(status))};
  return {.status = WEXITSTATUS(status)};
}

}  // namespace

std::unique_ptr<Child> Child::start(const std::string& program,
                                    const std::vector<std::string>& arguments,
                                    std::span<const Stream> files) {
  std::vector<char*> words{const_cast<char*>(program.c_str())};
  for (const std::string& word : arguments) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copies above the new numbers, so that giving one out cannot overwrite another's source.
  const auto count = static_cast<int>(files.size());
  std::vector<File> copies;
  copies.reserve(files.size());
  for (int number = 0; number < count; ++number) {
    const File& copy = copies.emplace_back(::fcntl(files[number].number(), F_DUPFD_CLOEXEC, count));
    if (copy) {
      posix_spawn_file_actions_adddup2(&actions, copy.number(), number);
    } else {
      posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  pid_t id = 0;
  const int error = posix_spawnp(&id, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? std::make_unique<Child>(id) : nullptr;
}

Child::~Child() {
  // Only the id of a child that nobody has waited for is sure to be still its own.
  if (ending_ || ::waitpid(id_, nullptr, WNOHANG) != 0) return;
  ::kill(id_, SIGKILL);
  wait();
}

bool Child::hasEnded() {
  if (ending_) return true;
  int status = 0;
  const pid_t found = ::waitpid(id_, &status, WNOHANG);
  if (found > 0 || (found < 0 && ::kill(id_, 0) != 0)) ending_ = endingOf(status);
  return ending_.has_value();
}

Ending Child::wait() {
  for (int status = 0; !ending_;) {
    if (::waitpid(id_, &status, 0) > 0 || errno != EINTR) ending_ = endingOf(status);
  }
  return *ending_;
}

std::optional<Ending> forkAndWait() {
  std::signal(SIGCHLD, SIG_DFL);  // Where it is ignored, the status would be lost.
  const pid_t parent = ::getpid(), copy = ::fork();
  if (copy < 0) return Ending{.signal = lastError()};
  if (copy > 0) return Child(copy).wait();
  endWithParent();
  if (::getppid() != parent) ::_exit(1);
  return std::nullopt;
}

Log::Log() : File(inMemory()) { ::fcntl(number_, F_SETFL, O_APPEND); }

std::string Log::take() const {
  std::string text = contents().value_or("");
  if (!text.empty()) resize(0);
  return text;
}

}  // namespace spirula::platform
