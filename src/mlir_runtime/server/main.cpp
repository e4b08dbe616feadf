// spirula-device-server: does on a device what the runtime library asks.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "mlir_runtime/protocol.h"
#include "platform/process.h"
#include "run/device/device.h"
#include "run/wire.h"
#include "support/diagnostics.h"

namespace spirula::mlir_runtime {
namespace {

run::Launch namedLaunch() {
  run::Launch launch;
  run::receive(kServerFile, launch);
  return launch;
}

class Server {
 public:
  void answer(const Message& request, Message& reply) {
    const auto& [verb, object, offset, size] = static_cast<const Header&>(request);
    switch (verb) {
    case Verb::Open: return open(namedLaunch());
    case Verb::Allocate:
      memories_[object] = device_->allocate({.size = size,
                                             .isAddressed = (offset & kAddressed) != 0,
                                             .isResident = (offset & kResident) != 0});
      return;
    case Verb::Release: memories_.erase(object); return;
    case Verb::Write: return memories_.at(object)->write(offset, request.payload);
    case Verb::Read:
      reply.payload.resize(size);
      return memories_.at(object)->read(offset, reply.payload);
    case Verb::Address: reply.offset = memories_.at(object)->address(); return;
    case Verb::Load: return load(object, namedLaunch());
    case Verb::Run: return dispatch(*programs_.at(object), request.payload);
    default: fail({}, "this is no request");
    }
  }

 private:
  void open(const run::Launch& launch) {
    driver_ = run::openDriver(launch.isOpenCl);
    device_ = driver_->open(run::chooseDevice(driver_->deviceNames(), launch.device), launch.needs);
  }

  void load(uint64_t object, const run::Launch& launch) {
    programs_[object] = device_->load(launch.words, launch.specializations);
  }

  void dispatch(run::Program& program, std::string_view objects) {
    std::vector<run::Memory*> memories;
    for (uint64_t object = 0; !objects.empty(); objects.remove_prefix(sizeof object)) {
      std::memcpy(&object, objects.data(), sizeof object);
      memories.push_back(memories_.at(object).get());
    }
    program.prepare(namedLaunch().dispatches.at(0), memories)->runAndWait();
    std::fflush(stdout);
  }

  std::unique_ptr<run::Driver> driver_;
  std::unique_ptr<run::Device> device_;
  std::map<uint64_t, std::unique_ptr<run::Memory>> memories_;
  std::map<uint64_t, std::unique_ptr<run::Program>> programs_;
};

[[noreturn]] void serve() {
  if (!kServerSocket.makePrivate() || !kServerFile.makePrivate()) {
    std::fputs("spirula-device-server is a part of the runtime library for mlir-runner\n", stderr);
    std::_Exit(2);
  }
  platform::endWithParent();  // A kernel that never ends must not outlive its user.
  Server server;
  while (const std::optional<Message> request = receiveMessage(kServerSocket)) {
    Diagnostics diagnostics;
    Message reply{{Verb::Done}};
    if (!diagnostics.guard([&] { server.answer(*request, reply); }))
      reply = {{Verb::Failed}, diagnostics.all().front().message};
    sendMessage(kServerSocket, reply, reply.payload);
  }
  std::_Exit(0);  // The drivers' threads still run, so their destructors must not.
}

}  // namespace
}  // namespace spirula::mlir_runtime

int main() { spirula::mlir_runtime::serve(); }
