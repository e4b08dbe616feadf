// Modules, memory and launches on one device. Every call ends before it returns, and refuses with
// `fail`.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "mlir_runtime/parameters.h"
#include "run/device/device.h"

namespace spirula::mlir_runtime {

struct LoadedModule;

struct Kernel {
  LoadedModule* module;
  const reflect::EntryPoint* entry;
  std::vector<reflect::MlirParameter> parameters;
};

struct LoadedModule {
  std::vector<uint32_t> words;
  reflect::Description description;
  std::map<std::string, Kernel, std::less<>> kernels;
  std::map<std::string, std::unique_ptr<run::Program>> programs;  // By their constants.
  std::map<uint32_t, std::unique_ptr<run::Memory>> variables;     // By their places in a launch.
};

class Runtime {
 public:
  // The device is opened at its first use, for the modules that there are by then.
  LoadedModule& load(std::string_view binary);
  std::string deviceWish;

  // The host cannot follow the pointer unless the memory is shared.
  char* allocate(uint64_t bytes, bool isShared);
  void release(char* pointer);
  // These take the host's memory and the device's alike.
  run::Bytes read(const char* pointer, uint64_t bytes);
  void write(char* pointer, std::string_view bytes);

  // A buffer in the host's memory is copied to the device, and back if the kernel has changed it.
  void launch(const Kernel& kernel, run::Range range, uint64_t sharedBytes,
              std::span<void* const> parameters);

 private:
  struct Block {
    uint64_t size;
    std::unique_ptr<run::Memory> memory{};  // None if it is shared.
    std::unique_ptr<char[]> shared{};
  };
  struct Place {
    Block* block = nullptr;
    uint64_t offset = 0;
  };
  // A copy, for one launch, of what is not a whole block on the device.
  struct Copy {
    uint64_t size = 0;
    bool mayChange = false;
    std::unique_ptr<run::Memory> memory;
  };
  using Copies = std::map<char*, Copy>;

  run::Device& device();
  std::unique_ptr<run::Memory> newMemory(uint64_t bytes, bool isResident);
  Place find(const char* pointer, uint64_t bytes);
  run::Program& programFor(LoadedModule& module, const run::Launch& launch);
  Copies bindBuffers(const run::Plan& plan, std::span<const BufferArgument> buffers,
                     std::vector<run::Memory*>& memories);
  void copyBack(const Copies& copies);

  std::unique_ptr<run::Device> device_;
  bool usesAddresses_ = false;
  std::deque<LoadedModule> modules_;
  std::map<uintptr_t, Block> blocks_;
  // No process has memory at such addresses.
  static constexpr uintptr_t kFirstDeviceAddress = uintptr_t{1} << 62;
  uintptr_t nextAddress_ = kFirstDeviceAddress;
};

}  // namespace spirula::mlir_runtime
