#include "mlir_runtime/remote_device.h"

#include <cstdio>
#include <thread>

#include "mlir_runtime/protocol.h"
#include "platform/own_folder.h"
#include "platform/process.h"
#include "platform/socket.h"
#include "run/wire.h"
#include "support/diagnostics.h"

namespace spirula::mlir_runtime {
namespace {

// Where it is built, or installed.
std::string findServer() {
  const std::string folder = platform::ownFolder();
  for (const char* place : {"../bin", SPIRULA_LIBEXEC_FROM_LIB}) {
    std::string path = fmt::format("{}/{}/spirula-device-server", folder, place);
    if (platform::isProgram(path)) return path;
  }
  fail({}, "cannot find spirula-device-server near {}", folder);
}

class Connection {
 public:
  Connection() {
    auto ends = platform::connectedPair();
    if (!ends.first || !file_) fail({}, "cannot reach the device: {}", platform::lastError());
    socket_ = std::move(ends.first);
    // The server's end closes when it is gone, which ends any wait for a reply.
    std::thread([path = findServer(), end = std::move(ends.second),
                 file = platform::Stream(file_)] {
      platform::runProgram(path, {}, {{end, kServerSocket.number()}, {file, kServerFile.number()}});
    }).detach();
  }

  Message ask(const Header& header, std::string_view payload = {}) const {
    std::optional<Message> reply;
    if (sendMessage(socket_, header, payload)) reply = receiveMessage(socket_);
    if (!reply)
      fail({}, "the driver has crashed; a kernel that reaches past a memref can cause that");
    if (reply->verb == Verb::Failed) fail({}, "{}", reply->payload);
    return std::move(*reply);
  }
  void ask(const Header& header, const run::Launch& launch, std::string_view payload = {}) const {
    run::send(file_, launch);
    ask(header, payload);
  }

  uint64_t newObject() { return ++objects_; }
  // Memory may go while an error passes, and the error may be that the server has gone.
  void release(uint64_t object) { released_.push_back(object); }
  void flushReleases() {
    for (const uint64_t object : std::exchange(released_, {})) ask({Verb::Release, object});
  }

 private:
  platform::File socket_, file_ = platform::File::inMemory();
  uint64_t objects_ = 0;
  std::vector<uint64_t> released_;
};

class RemoteMemory final : public run::Memory {
 public:
  RemoteMemory(Connection& server, const run::Allocation& allocation)
      : object(server.newObject()), server_(server) {
    const uint64_t flags =
        (allocation.isAddressed ? kAddressed : 0) | (allocation.isResident ? kResident : 0);
    server.flushReleases();
    server.ask({Verb::Allocate, object, flags, allocation.size});
  }
  ~RemoteMemory() override { server_.release(object); }

  void write(uint64_t offset, std::string_view bytes) override {
    server_.ask({Verb::Write, object, offset}, bytes);
  }
  void read(uint64_t offset, std::span<char> bytes) override {
    server_.ask({Verb::Read, object, offset, bytes.size()})
        .payload.copy(bytes.data(), bytes.size());
  }
  uint64_t address() const override { return server_.ask({Verb::Address, object}).offset; }

  const uint64_t object;

 private:
  Connection& server_;
};

struct RemoteTask final : run::Task {
  RemoteTask(const Connection& connection, uint64_t loaded) : server(connection), program(loaded) {}

  void runAndWait() override {
    std::fflush(stdout);  // The driver may print too.
    server.ask({Verb::Run, program}, launch, memories);
  }

  const Connection& server;
  uint64_t program;
  run::Launch launch;
  std::string memories;
};

class RemoteProgram final : public run::Program {
 public:
  RemoteProgram(Connection& server, const run::Launch& launch)
      : server_(server), object_(server.newObject()) {
    server.ask({Verb::Load, object_}, launch);
  }

  std::unique_ptr<run::Task> prepare(const run::Dispatch& dispatch,
                                     run::Memories memories) override {
    auto task = std::make_unique<RemoteTask>(server_, object_);
    task->launch.dispatches = {dispatch};
    for (const run::Memory* memory : memories) {
      const uint64_t object = static_cast<const RemoteMemory*>(memory)->object;
      task->memories.append(reinterpret_cast<const char*>(&object), sizeof object);
    }
    return task;
  }

 private:
  Connection& server_;
  uint64_t object_;
};

class RemoteDevice final : public run::Device {
 public:
  explicit RemoteDevice(const run::Launch& launch) { server_.ask({Verb::Open}, launch); }

  std::unique_ptr<run::Memory> allocate(const run::Allocation& allocation) override {
    return std::make_unique<RemoteMemory>(server_, allocation);
  }
  std::unique_ptr<run::Program> load(std::span<const uint32_t> words,
                                     std::span<const run::Specialization> constants) override {
    return std::make_unique<RemoteProgram>(
        server_, run::Launch{.words = {words.begin(), words.end()},
                             .specializations = {constants.begin(), constants.end()}});
  }

 private:
  Connection server_;
};

}  // namespace

std::unique_ptr<run::Device> openRemoteDevice(const run::Launch& launch) {
  return std::make_unique<RemoteDevice>(launch);
}

}  // namespace spirula::mlir_runtime
