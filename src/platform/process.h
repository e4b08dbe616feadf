// This process, and others that it starts.
#pragma once

#include <pthread.h>

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "platform/file.h"

namespace spirula::platform {

struct Ending {
  int status = 0;      // The exit status, unless a signal ended the process.
  std::string signal;  // Such as "Segmentation fault", or empty.

  bool succeeded() const { return status == 0 && signal.empty(); }
};

// The child has `file` open under the descriptor `number`.
struct Redirection {
  Stream file;
  int number;
};

// Runs a program without a shell, and waits for it. One whose name has no slash is looked up on the
// path. Nothing if it cannot be started.
std::optional<Ending> runProgram(const std::string& program,
                                 const std::vector<std::string>& arguments,
                                 std::initializer_list<Redirection> redirections);

struct Budget {
  unsigned cpuSeconds;
  size_t memoryBytes;  // Besides what the process has already.
};

struct Isolated {
  enum class Outcome : uint8_t { Returned, Crashed, TimedOut, NotStarted };
  Outcome outcome;
  std::string result;  // What the function returned.
};

// Calls a function that may crash, hang or eat all memory in a copy of this process, which prints
// nothing. An exception counts as a crash. The copy has only the calling thread, so the function
// must need no lock that another may hold, apart from the allocator's.
Isolated runIsolated(const std::function<std::string()>& function, Budget budget);

// In the environment of the programs that this one starts from now on.
void setVariable(const char* name, const std::string& value);

// Of the running program, without a closing slash.
std::string programFolder();
// Of this process, and of the children that it has waited for.
double cpuMicroseconds();
// This process is killed when the one that started it ends.
void endWithParent();
// No other thread that runs now, in any process, has the same.
long threadNumber();
// How many threads this process may run at once.
unsigned coreCount();
int currentCore();
// Has the thread go on elsewhere, if it may. From then on it is the scheduler's again.
void moveOffCore(pthread_t thread, int core);
bool isMainThread();

}  // namespace spirula::platform
