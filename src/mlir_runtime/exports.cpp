// The functions that MLIR's host lowering calls, and those of the runner for `spirula run`.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "mlir_runtime/calls.h"
#include "mlir_runtime/runtime.h"

namespace spirula::mlir_runtime {
namespace {

std::mutex lock;
Call call;

// It is never destroyed: MLIR unloads modules as the process ends.
Runtime& runtime() {
  static Runtime& instance = *[] {
    auto* fresh = new Runtime;
    if (const char* wish = std::getenv("SPIRULA_DEVICE")) fresh->deviceWish = wish;
    return fresh;
  }();
  return instance;
}

// The interface cannot return errors, and to go on would give wrong results.
template <typename Action>
auto orExit(Action action, std::string_view kernel = {}) {
  std::string message;
  try {
    const std::scoped_lock alone(lock);
    return action();
  } catch (const Failure& failure) {
    message = kernel.empty() ? failure.message
                             : fmt::format("in the launch of '{}': {}", kernel, failure.message);
  } catch (const std::bad_alloc&) {
    message = "out of memory";
  }
  std::fputs(render({Severity::Error, {}, message, {}}).c_str(), stderr);
  std::fflush(nullptr);
  std::_Exit(1);
}

run::Extent extentOf(intptr_t x, intptr_t y, intptr_t z) {
  if (std::min({x, y, z}) < 0 || std::max({x, y, z}) > intptr_t{UINT32_MAX})
    fail({}, "no launch has the size {} by {} by {}", x, y, z);
  return {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
}

template <typename T>
void fill(char* pointer, T value, size_t count) {
  orExit([&] {
    const std::vector<T> values(count, value);
    runtime().write(pointer, {reinterpret_cast<const char*>(values.data()), count * sizeof(T)});
  });
}

template <typename T, size_t Rank>
struct Descriptor {
  T *allocated, *aligned;
  int64_t offset, sizes[Rank], strides[Rank];
};

template <typename T, size_t Rank>
void fillResource(const Descriptor<T, Rank>& memref, T value, size_t axis = 0, int64_t at = 0) {
  for (int64_t i = 0; i < memref.sizes[axis]; ++i, at += memref.strides[axis]) {
    if (axis + 1 == Rank) {
      memref.aligned[memref.offset + at] = value;
    } else {
      fillResource(memref, value, axis + 1, at);
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
#define EXPORTED extern "C" [[gnu::visibility("default")]]

EXPORTED LoadedModule* mgpuModuleLoad(const char* binary, size_t size) {
  return orExit([&] { return &runtime().load({binary, size}); });
}

// Modules go only as the process ends.
EXPORTED void mgpuModuleUnload(LoadedModule*) {}

EXPORTED const Kernel* mgpuModuleGetFunction(LoadedModule* module, const char* name) {
  return orExit([&] {
    const auto found = module->kernels.find(std::string_view(name));
    if (found == module->kernels.end()) fail({}, "the 'gpu.binary' has no kernel '{}'", name);
    return &found->second;
  });
}

EXPORTED void mgpuLaunchKernel(const Kernel* kernel, intptr_t gridX, intptr_t gridY, intptr_t gridZ,
                               intptr_t blockX, intptr_t blockY, intptr_t blockZ,
                               uint32_t sharedBytes, void*, void** parameters, void**,
                               size_t count) {
  if (gridX == 0 || gridY == 0 || gridZ == 0) return;
  const auto launch = [&] {
    const run::Range range{.groups = extentOf(gridX, gridY, gridZ),
                           .local = extentOf(blockX, blockY, blockZ),
                           .dimensions = 3};
    runtime().launch(*kernel, range, sharedBytes, {parameters, count});
  };
  orExit(launch, kernel->entry->name);
}

EXPORTED void mgpuSetDefaultDevice(int32_t index) {
  orExit([&] { runtime().deviceWish = std::to_string(index); });
}

EXPORTED char* mgpuMemAlloc(uint64_t bytes, void*, uint8_t isShared) {
  return orExit([&] { return runtime().allocate(bytes, isShared != 0); });
}

EXPORTED void mgpuMemFree(char* pointer, void*) {
  orExit([&] { runtime().release(pointer); });
}

EXPORTED void mgpuMemcpy(char* to, const char* from, size_t bytes, void*) {
  orExit([&] { runtime().write(to, runtime().read(from, bytes)); });
}

EXPORTED void mgpuMemset16(char* to, uint16_t value, size_t count, void*) {
  fill(to, value, count);
}
EXPORTED void mgpuMemset32(char* to, uint32_t value, size_t count, void*) {
  fill(to, value, count);
}

// Any memory of the host can be passed to a kernel.
EXPORTED void mgpuMemHostRegisterMemRef(int64_t, void*, int64_t) {}
EXPORTED void mgpuMemHostUnregisterMemRef(int64_t, void*, int64_t) {}

// All work is done when its call returns, so there is never anything to wait for.
EXPORTED void* mgpuStreamCreate() { return &lock; }
EXPORTED void mgpuStreamDestroy(void*) {}
EXPORTED void mgpuStreamSynchronize(void*) {}
EXPORTED void mgpuStreamWaitEvent(void*, void*) {}
EXPORTED void* mgpuEventCreate() { return &lock; }
EXPORTED void mgpuEventDestroy(void*) {}
EXPORTED void mgpuEventSynchronize(void*) {}
EXPORTED void mgpuEventRecord(void*, void*) {}

// Programs that were written for upstream's Vulkan runtime fill their inputs with these.
#define FILL_RESOURCE(rank, kind, T)                                                             \
  EXPORTED void _mlir_ciface_fillResource##rank##D##kind(Descriptor<T, rank>* memref, T value) { \
    fillResource(*memref, value);                                                                \
  }
#define FILL_RESOURCES(kind, T) \
  FILL_RESOURCE(1, kind, T) FILL_RESOURCE(2, kind, T) FILL_RESOURCE(3, kind, T)
FILL_RESOURCES(Float, float)
FILL_RESOURCES(Int, int32_t)
FILL_RESOURCES(Int8, int8_t)

EXPORTED void spirulaBegin() {
  orExit([] {
    call = serveCalls();
    runtime().deviceWish = call.device;
  });
}

// The rest of mlir-runner would wait for threads that this copy of it does not have.
EXPORTED void spirulaEnd() {
  std::fflush(nullptr);
  std::_Exit(0);
}

EXPORTED void spirulaRead(char* to, size_t bytes) {
  orExit([&] { call.read({to, bytes}); });
}

EXPORTED void spirulaWrite(const char* from, size_t bytes) {
  orExit([&] { call.write({from, bytes}); });
}

EXPORTED uint64_t spirulaReadSize() {
  uint64_t size = 0;
  spirulaRead(reinterpret_cast<char*>(&size), sizeof size);
  return size;
}

EXPORTED void spirulaWriteSize(uint64_t size) {
  spirulaWrite(reinterpret_cast<const char*>(&size), sizeof size);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)

}  // namespace spirula::mlir_runtime
