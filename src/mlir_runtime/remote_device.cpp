#include "mlir_runtime/remote_device.h"

#include <cstdio>
#include <utility>

namespace spirula::mlir_runtime {
namespace {

using run::kAddressed, run::kResident, run::Verb;

// Numbers what a device has in the launcher.
class Objects {
 public:
  uint64_t newObject() { return ++objects_; }
  // Memory may go while an error passes, and the error may be that the launcher has gone.
  void release(uint64_t object) { released_.push_back(object); }
  void flushReleases() {
    for (const uint64_t object : std::exchange(released_, {}))
      launcher().ask({Verb::Release, object});
  }

 private:
  uint64_t objects_ = 0;
  std::vector<uint64_t> released_;
};

class RemoteMemory final : public run::Memory {
 public:
  RemoteMemory(Objects& objects, const run::Allocation& allocation)
      : object(objects.newObject()), objects_(objects) {
    const uint64_t flags =
        (allocation.isAddressed ? kAddressed : 0) | (allocation.isResident ? kResident : 0);
    objects.flushReleases();
    launcher().ask({Verb::Allocate, object, flags, allocation.size});
  }
  ~RemoteMemory() override { objects_.release(object); }

  void write(uint64_t offset, std::string_view bytes) override {
    launcher().ask({Verb::Write, object, offset}, bytes);
  }
  void read(uint64_t offset, std::span<char> bytes) override {
    launcher()
        .ask({Verb::Read, object, offset, bytes.size()})
        .payload.copy(bytes.data(), bytes.size());
  }
  uint64_t address() const override { return launcher().ask({Verb::Address, object}).offset; }

  const uint64_t object;

 private:
  Objects& objects_;
};

struct RemoteTask final : run::Task {
  explicit RemoteTask(uint64_t loaded) : program(loaded) {}

  void runAndWait() override {
    std::fflush(stdout);  // The driver may print too.
    launcher().ask({Verb::Run, program}, launch, memories);
  }

  uint64_t program;
  run::Launch launch;
  std::string memories;
};

class RemoteProgram final : public run::Program {
 public:
  RemoteProgram(uint64_t object, const run::Launch& launch) : object_(object) {
    launcher().ask({Verb::Load, object_}, launch);
  }

  std::unique_ptr<run::Task> prepare(const run::Dispatch& dispatch,
                                     run::Memories memories) override {
    auto task = std::make_unique<RemoteTask>(object_);
    task->launch.dispatches = {dispatch};
    for (const run::Memory* memory : memories) {
      const uint64_t object = static_cast<const RemoteMemory*>(memory)->object;
      task->memories.append(reinterpret_cast<const char*>(&object), sizeof object);
    }
    return task;
  }

 private:
  uint64_t object_;
};

class RemoteDevice final : public run::Device {
 public:
  explicit RemoteDevice(const run::Launch& launch) { launcher().ask({Verb::Open}, launch); }

  std::unique_ptr<run::Memory> allocate(const run::Allocation& allocation) override {
    return std::make_unique<RemoteMemory>(objects_, allocation);
  }
  std::unique_ptr<run::Program> load(std::span<const uint32_t> words,
                                     std::span<const run::Specialization> constants) override {
    return std::make_unique<RemoteProgram>(
        objects_.newObject(), run::Launch{.words = {words.begin(), words.end()},
                                          .specializations = {constants.begin(), constants.end()}});
  }

 private:
  Objects objects_;
};

}  // namespace

run::Launcher& launcher() {
  // It is never destroyed: a program may use the device while the process ends.
  static run::Launcher& instance = *new run::Launcher;
  return instance;
}

std::unique_ptr<run::Device> openRemoteDevice(const run::Launch& launch) {
  return std::make_unique<RemoteDevice>(launch);
}

}  // namespace spirula::mlir_runtime
