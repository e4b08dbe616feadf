#include "mlir_runtime/calls.h"

#include <cstdio>
#include <cstdlib>

#include "mlir_runtime/remote_device.h"
#include "platform/socket.h"
#include "support/diagnostics.h"

namespace spirula::mlir_runtime {

using run::kServerFile, run::kServerSocket, run::Verb;

void Call::read(std::span<char> bytes) {
  if (!kServerFile.readAt(nextArgument, bytes)) fail({}, "cannot read the arguments");
  nextArgument += bytes.size();
}

void Call::write(std::string_view bytes) {
  if (!kServerFile.writeAt(nextResult, bytes)) fail({}, "cannot write the results");
  nextResult += bytes.size();
}

Call serveCalls() {
  if (!kServerSocket.makePrivate() || !kServerFile.makePrivate()) {
    fail({}, "this function is for `spirula run` to start");
  }
  platform::endWithPeer(kServerSocket);  // A program that never ends must not outlive its user.
  run::Launcher& shared = launcher();
  std::fflush(nullptr);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // A failed assertion prints, and then aborts.
  while (const std::optional<run::Message> request = run::receiveMessage(kServerSocket)) {
    const std::optional<platform::Ending> ending = platform::forkAndWait();
    if (!ending) return {.device = request->payload, .nextResult = request->size};
    if (ending->succeeded()) shared.ask({Verb::Forget});
    run::sendMessage(kServerSocket, {ending->succeeded() ? Verb::Done : Verb::Failed},
                     ending->signal);
  }
  std::_Exit(0);
}

}  // namespace spirula::mlir_runtime
