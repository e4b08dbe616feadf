#include "mlir_runtime/runtime.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "binary/binary.h"
#include "mlir_runtime/remote_device.h"
#include "reflect/reflect.h"
#include "support/bits.h"

namespace spirula::mlir_runtime {
namespace {

constexpr uint64_t kPage = 4096;

void addKernels(LoadedModule& loaded, const Module& m) {
  for (const reflect::EntryPoint& entry : loaded.description.entryPoints) {
    loaded.kernels[entry.name] = {&loaded, &entry, guessParameters(loaded.description, entry)};
  }
  for (const Id id : m.globals) {
    if (m.opOf(id) != Op::SourceExtension) continue;
    std::optional<reflect::MlirSignature> signature = reflect::parseMlirSignature(m[id].string(0));
    if (signature && loaded.kernels.contains(signature->kernel))
      loaded.kernels[signature->kernel].parameters = std::move(signature->parameters);
  }
}

// Its arguments follow the parameters: the memory, and its size if the kernel asks for that.
void addSharedMemory(const reflect::EntryPoint& entry, uint64_t bytes, run::Request& request) {
  std::vector<run::Value>& values = request.values;
  const size_t parameters = values.size();
  for (const reflect::Argument& argument : entry.arguments) {
    const size_t position = argument.position.value_or(values.size());
    const bool isMemory = argument.kind == ArgumentKind::LocalMemory;
    if (position < parameters || (!argument.position && !isMemory)) continue;
    values.resize(std::max(values.size(), position + 1), run::Zeros{});
    values[position] =
        isMemory ? run::Value(run::LocalBytes{bytes}) : run::Numbers{std::to_string(bytes)};
  }
}

// Runs `action`, and fails with the first error that it reports.
template <typename Action>
void withDiagnostics(Action action) {
  Diagnostics diagnostics;
  if (diagnostics.guard([&] { action(diagnostics); })) return;
  fail({}, "{}",
       std::ranges::find(diagnostics.all(), Severity::Error, &Diagnostic::severity)->message);
}

void print(const run::Plan& plan, run::Memory& buffer) {
  run::Bytes bytes(plan.launch.memories[*plan.printfMemory].size, '\0');
  buffer.read(0, bytes);
  const run::Printed printed = run::formatPrintf(bytes, plan.printfFormats);
  std::fwrite(printed.text.data(), 1, printed.text.size(), stdout);
  if (printed.isCutOff)
    std::fputs("spirula: warning: a kernel printed more than its buffer holds\n", stderr);
}

}  // namespace

LoadedModule& Runtime::load(std::string_view binary) {
  if (!binary::hasMagic(binary)) fail({}, "a 'gpu.binary' holds something other than SPIR-V");
  if (device_) fail({}, "all modules must be loaded before the device is first used");
  LoadedModule& loaded = modules_.emplace_back();
  withDiagnostics([&](Diagnostics& diagnostics) {
    const Module m =
        binary::read({"gpu.binary", diagnostics.keep(std::string(binary))}, diagnostics);
    diagnostics.abandonOnError();
    loaded.words = binary::write(m, orderGlobals(m));
    loaded.description = reflect::describe(m);
    addKernels(loaded, m);
  });
  if (loaded.description.isKernel != modules_.front().description.isKernel)
    fail({}, "the modules of one program must all be for Vulkan, or all for OpenCL");
  usesAddresses_ |= loaded.description.usesAddresses;
  return loaded;
}

run::Device& Runtime::device() {
  if (device_) return *device_;
  std::vector<reflect::DeviceNeed> needs;
  for (const LoadedModule& module : modules_) {
    for (const reflect::DeviceNeed& need : module.description.deviceNeeds) {
      if (std::ranges::count(needs, need.name, &reflect::DeviceNeed::name) == 0)
        needs.push_back(need);
    }
  }
  device_ =
      openRemoteDevice({.isOpenCl = !modules_.empty() && modules_.front().description.isKernel,
                        .device = deviceWish,
                        .needs = std::move(needs)});
  return *device_;
}

std::unique_ptr<run::Memory> Runtime::newMemory(uint64_t bytes, bool isResident) {
  return device().allocate({.size = std::max(alignUp(bytes, run::kWord), run::kWord),
                            .isAddressed = usesAddresses_,
                            .isResident = isResident});
}

char* Runtime::allocate(uint64_t bytes, bool isShared) {
  Block block{bytes};
  uintptr_t address = nextAddress_;
  if (isShared) {
    block.shared = std::make_unique<char[]>(bytes + 1);
    address = reinterpret_cast<uintptr_t>(block.shared.get());
  } else {
    block.memory = newMemory(bytes, true);
    nextAddress_ += alignUp(bytes + 1, kPage);
  }
  blocks_.emplace(address, std::move(block));
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr): only a name.
}

void Runtime::release(char* pointer) {
  if (blocks_.erase(reinterpret_cast<uintptr_t>(pointer)) == 0 && pointer != nullptr)
    fail({}, "'gpu.dealloc' got memory that is not from 'gpu.alloc', or is already free");
}

Runtime::Place Runtime::find(const char* pointer, uint64_t bytes) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (const auto after = blocks_.upper_bound(address); after != blocks_.begin()) {
    auto& [start, block] = *std::prev(after);
    const uint64_t offset = address - start;
    if (offset <= block.size && bytes <= block.size - offset) return {&block, offset};
  }
  if (address >= kFirstDeviceAddress)
    fail({}, "a memref of {} bytes lies outside all that 'gpu.alloc' has given", bytes);
  return {};
}

run::Bytes Runtime::read(const char* pointer, uint64_t bytes) {
  if (bytes == 0) return {};
  const Place place = find(pointer, bytes);
  if (!place.block || !place.block->memory) return {pointer, bytes};
  run::Bytes contents(bytes, '\0');
  place.block->memory->read(place.offset, contents);
  return contents;
}

void Runtime::write(char* pointer, std::string_view bytes) {
  if (bytes.empty()) return;
  const Place place = find(pointer, bytes.size());
  if (place.block && place.block->memory) return place.block->memory->write(place.offset, bytes);
  // The host may have passed a constant, in memory that cannot be written.
  if (std::string_view(pointer, bytes.size()) != bytes)
    std::memcpy(pointer, bytes.data(), bytes.size());
}

run::Program& Runtime::programFor(LoadedModule& module, const run::Launch& launch) {
  std::string key;
  for (const auto& [id, bytes] : launch.specializations) key += run::bytesOf(id) + bytes;
  std::unique_ptr<run::Program>& program = module.programs[key];
  if (!program) program = device().load(module.words, launch.specializations);
  return *program;
}

Runtime::Copies Runtime::bindBuffers(const run::Plan& plan, std::span<const BufferArgument> buffers,
                                     std::vector<run::Memory*>& memories) {
  Copies copies;
  std::map<uint32_t, char*> copied;
  for (const BufferArgument& buffer : buffers) {
    const auto result = std::ranges::find(plan.results, buffer.position, &run::Result::position);
    if (result == plan.results.end()) continue;
    const Place place = find(buffer.pointer, buffer.bytes.value_or(0));
    if (place.block && place.block->memory && place.offset == 0) {
      memories[result->memory] = place.block->memory.get();
      continue;
    }
    if (!buffer.bytes && !place.block)
      fail({}, "argument {} has no known size, so it must come from 'gpu.alloc'", buffer.position);
    Copy& copy = copies[copied[result->memory] = buffer.pointer];
    copy.size =
        std::max(copy.size, buffer.bytes ? *buffer.bytes : place.block->size - place.offset);
    copy.mayChange |= !result->isReadOnly;
  }
  for (auto& [pointer, copy] : copies) {
    copy.memory = newMemory(copy.size, false);
    if (copy.size != 0) copy.memory->write(0, read(pointer, copy.size));
  }
  for (const auto& [index, pointer] : copied) memories[index] = copies[pointer].memory.get();
  return copies;
}

// Views may overlap, so all changes are found before any is written.
void Runtime::copyBack(const Copies& copies) {
  std::vector<std::pair<char*, run::Bytes>> changes;
  for (const auto& [pointer, copy] : copies) {
    if (!copy.mayChange || copy.size == 0) continue;
    run::Bytes after(copy.size, '\0');
    copy.memory->read(0, after);
    if (after != read(pointer, copy.size)) changes.emplace_back(pointer, std::move(after));
  }
  for (const auto& [pointer, bytes] : changes) write(pointer, bytes);
}

void Runtime::launch(const Kernel& kernel, run::Range range, uint64_t sharedBytes,
                     std::span<void* const> parameters) {
  LoadedModule& module = *kernel.module;
  run::Request request{.entryPoint = kernel.entry->name, .range = range, .checksArrays = false};
  const std::vector<BufferArgument> buffers =
      readParameters(kernel.parameters, parameters, request);
  addSharedMemory(*kernel.entry, std::max(sharedBytes, run::kWord), request);
  run::Plan plan;
  withDiagnostics([&](Diagnostics& diagnostics) {
    plan = run::makePlan(module.description, std::move(request), diagnostics);
  });
  const run::Launch& launch = plan.launch;

  std::vector<run::Memory*> memories(launch.memories.size());
  const Copies copies = bindBuffers(plan, buffers, memories);
  std::map<uint32_t, std::unique_ptr<run::Memory>> scratch;
  std::vector<uint32_t> fresh;
  for (uint32_t index = 0; index < memories.size(); ++index) {
    if (memories[index]) continue;
    // What is a result but no argument is a variable or a constant of the module.
    const bool lasts = std::ranges::any_of(plan.results, [&](const run::Result& result) {
      return result.memory == index && !result.position;
    });
    std::unique_ptr<run::Memory>& memory = (lasts ? module.variables : scratch)[index];
    if (!memory) {
      memory = newMemory(launch.memories[index].size, lasts);
      fresh.push_back(index);
    }
    memories[index] = memory.get();
  }
  for (const uint32_t index : fresh)
    memories[index]->write(0, run::resolve(launch.memories[index].contents, memories));

  const bool isFirst = module.programs.empty();
  run::Program& program = programFor(module, launch);
  for (size_t i = 0; isFirst && i < launch.constructors.size(); ++i)
    program.prepare(launch.constructors[i], memories)->runAndWait();
  for (const run::Dispatch& each : launch.dispatches) program.prepare(each, memories)->runAndWait();
  if (plan.printfMemory) print(plan, *memories[*plan.printfMemory]);
  copyBack(copies);
}

}  // namespace spirula::mlir_runtime
