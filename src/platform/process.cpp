#include "platform/process.h"

#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace spirula::platform {
namespace {

// Nothing if the host of the library has the system discard its children's statuses.
std::optional<int> waitFor(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return std::nullopt;
  }
  return status;
}

void lowerLimit(int resource, rlim_t value) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  ::setrlimit(resource, &limit);
}

void limitMemory(size_t furtherBytes) {
  char pages[32] = {};
  if (!File::openToRead("/proc/self/statm").readSome({pages, sizeof pages - 1})) return;
  lowerLimit(RLIMIT_AS, std::strtoull(pages, nullptr, 10) * ::getpagesize() + furtherBytes);
}

void confine(Budget budget) {
  // A child that waits for a lock uses no CPU time, and a busy machine must not end a sound one.
  constexpr unsigned kWallTimeFactor = 10;
  endWithParent();
  ::prctl(PR_SET_DUMPABLE, 0);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);
  const File sink = File::inMemory();
  for (const Stream stream : {kStandardOutput, kStandardError}) {
    ::dup2(sink.number(), stream.number());
  }
  limitMemory(budget.memoryBytes);
  lowerLimit(RLIMIT_CPU, budget.cpuSeconds);
  ::alarm(budget.cpuSeconds * kWallTimeFactor);
}

// The first byte is written last, and tells that the result is whole.
[[noreturn]] void runChild(const std::function<std::string()>& function, Budget budget,
                           const Stream& channel) noexcept {
  confine(budget);
  ::_exit(channel.writeAt(1, function()) && channel.writeAt(0, "+") ? 0 : 1);
}

}  // namespace

std::optional<Ending> runProgram(const std::string& program,
                                 const std::vector<std::string>& arguments,
                                 std::initializer_list<Redirection> redirections) {
  std::vector<char*> words{const_cast<char*>(program.c_str())};
  for (const std::string& word : arguments) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [file, number] : redirections) {
    posix_spawn_file_actions_adddup2(&actions, file.number(), number);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return std::nullopt;
  }
  const int status = waitFor(child).value_or(0);
  if (WIFSIGNALED(status)) return Ending{.signal = ::strsignal(WTERMSIG(status))};
  return Ending{.status = WEXITSTATUS(status)};
}

Isolated runIsolated(const std::function<std::string()>& function, Budget budget) {
  using enum Isolated::Outcome;
  const File channel = File::inMemory();
  const pid_t child = channel ? ::fork() : -1;
  if (child < 0) return {NotStarted};
  if (child == 0) runChild(function, budget, channel);
  const int status = waitFor(child).value_or(0);
  const std::string bytes = channel.contents().value_or("");
  if (bytes.starts_with('+')) return {Returned, bytes.substr(1)};
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal == SIGXCPU || signal == SIGALRM ? TimedOut : Crashed};
}

void setVariable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

std::string programFolder() {
  const std::string path = linkTarget("/proc/self/exe").value_or("");
  return path.substr(0, path.rfind('/'));
}

double cpuMicroseconds() {
  double total = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    ::getrusage(who, &usage);
    for (const timeval time : {usage.ru_utime, usage.ru_stime}) {
      total += static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_usec);
    }
  }
  return total;
}

void endWithParent() { ::prctl(PR_SET_PDEATHSIG, SIGKILL); }

long threadNumber() { return ::gettid(); }

// The standard's count reads a file, and includes the cores that this process may not use.
unsigned coreCount() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

int currentCore() { return ::sched_getcpu(); }

void moveOffCore(pthread_t thread, int core) {
  cpu_set_t allowed;
  if (core < 0 || ::pthread_getaffinity_np(thread, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (::pthread_setaffinity_np(thread, sizeof others, &others) == 0)
    ::pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

bool isMainThread() { return ::gettid() == ::getpid(); }

}  // namespace spirula::platform
