// spirula-launcher: does on a driver what its client asks. All requests are for the same API, since
// the drivers of two may bring libraries that clash.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "platform/socket.h"
#include "run/protocol.h"
#include "run/server/perform.h"
#include "run/wire.h"
#include "support/diagnostics.h"

namespace spirula::run {
namespace {

Launch namedLaunch() {
  Launch launch;
  receive(kServerFile, launch);
  return launch;
}

class Server {
 public:
  void answer(const Message& request, Message& reply) {
    const auto& [verb, object, offset, size] = static_cast<const Header&>(request);
    switch (verb) {
    case Verb::Perform: return send(kServerFile, outcomeOf(namedLaunch()));
    case Verb::Close: forget(); return devices_.reset();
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
    case Verb::Forget: return forget();
    default: fail({}, "this is no request");
    }
  }

 private:
  Devices& devicesFor(const Launch& launch) {
    if (!devices_) devices_.emplace(launch.isOpenCl);
    return *devices_;
  }

  Outcome outcomeOf(Launch launch) { return perform(devicesFor(launch), launch); }

  void open(const Launch& launch) {
    device_ = devicesFor(launch).open(launch.device, launch.needs);
  }

  void load(uint64_t object, const Launch& launch) {
    programs_[object] = device_->load(launch.words, launch.specializations);
  }

  void dispatch(Program& program, std::string_view objects) {
    std::vector<Memory*> memories;
    for (uint64_t object = 0; !objects.empty(); objects.remove_prefix(sizeof object)) {
      std::memcpy(&object, objects.data(), sizeof object);
      memories.push_back(memories_.at(object).get());
    }
    program.prepare(namedLaunch().dispatches.at(0), memories)->runAndWait();
  }

  void forget() {
    memories_.clear();
    programs_.clear();
    device_.reset();
  }

  std::optional<Devices> devices_;
  std::shared_ptr<OpenDevice> device_;
  std::map<uint64_t, std::unique_ptr<Memory>> memories_;
  std::map<uint64_t, std::shared_ptr<Program>> programs_;
};

[[noreturn]] void serve() {
  if (!kServerSocket.makePrivate() || !kServerFile.makePrivate()) {
    std::fputs("spirula-launcher is a part of `spirula run`; use that instead\n", stderr);
    std::_Exit(2);
  }
  platform::endWithPeer(kServerSocket);  // A kernel that never ends must not outlive its user.
  Server server;
  while (const std::optional<Message> request = receiveMessage(kServerSocket)) {
    Diagnostics diagnostics;
    Message reply{{Verb::Done}};
    if (!diagnostics.guard([&] { server.answer(*request, reply); }))
      reply = {{Verb::Failed}, diagnostics.all().front().message};
    std::fflush(nullptr);  // What the driver has printed.
    sendMessage(kServerSocket, reply, reply.payload);
  }
  std::_Exit(0);  // The drivers' threads still run, so their destructors must not.
}

}  // namespace
}  // namespace spirula::run

int main() { spirula::run::serve(); }
