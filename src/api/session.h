// What Python's `run` and `run_program` keep between calls: compiled sources, and the processes
// that hold the drivers. A session makes one call at a time, and a failure leaves it usable.
#pragma once

#include <array>
#include <chrono>
#include <variant>

#include "api/call.h"
#include "host/kernel.h"
#include "host/program.h"
#include "run/launcher.h"
#include "run/lru_cache.h"
#include "run/plan.h"

namespace spirula::api {

// A numpy array in C order, which stays as it is until the call is finished.
struct SharedArray {
  const char* name;        // The word that stands for it among the arguments.
  const char* dictionary;  // As in the header of a .npy file.
  const char* data;
  size_t size;
};

class Session {
 public:
  // `words` are options and arguments of `spirula run`.
  void startKernel(Call& call, std::span<const char* const> words,
                   std::span<const SharedArray> arrays);
  void startProgram(Call& call, std::span<const char* const> words,
                    std::span<const SharedArray> arrays);
  // Whether `finish` would not block.
  bool await(std::chrono::milliseconds most);
  // The first output is what was printed. Then come the bytes of each array that has changed, under
  // its name, and of each result, under its dictionary.
  void finish(Call& call);

 private:
  static constexpr size_t kKeptKernels = 128, kKeptPrograms = 8;

  template <typename T>
  struct Compiled {
    T value;
    std::vector<Diagnostic> warnings;
  };

  template <typename T, typename Make>
  T& compiled(run::LruCache<Compiled<T>>& cache, Call& call, Make make);
  run::Request readRequest(Call& call, std::span<const char* const> words,
                           std::span<const SharedArray> arrays);
  void launch(Call& call, const host::Kernel& kernel, run::Request request);
  void finishKernel(Call& call, run::Plan plan);
  void finishProgram(Call& call, host::Program& program);
  void giveBack(Call& call, std::string_view origin, std::string bytes) const;

  platform::Log output_, errors_;
  run::LruCache<Compiled<host::Kernel>> kernels_{kKeptKernels};
  run::LruCache<Compiled<host::Program>> programs_{kKeptPrograms};
  std::array<std::optional<run::Launcher>, 2> launchers_;  // For Vulkan, and for OpenCL.

  // The call that has been started.
  Arguments arguments_;
  std::span<const SharedArray> arrays_;
  std::variant<host::Program*, run::Plan> running_;
};

}  // namespace spirula::api
