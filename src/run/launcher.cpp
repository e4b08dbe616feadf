#include "run/launcher.h"

#include <cstdlib>

#include "platform/own_folder.h"
#include "run/wire.h"
#include "support/diagnostics.h"

namespace spirula::run {
namespace {

// Seen from the command or from a library, in a build tree or once it is installed.
std::string findLauncher() {
  if (const char* chosen = std::getenv("SPIRULA_LAUNCHER")) return chosen;
  const std::string folder = platform::ownFolder();
  for (const char* place : {".", "../libexec/spirula", SPIRULA_LIBEXEC_FROM_LIB, "../bin"}) {
    std::string path = fmt::format("{}/{}/spirula-launcher", folder, place);
    if (platform::isProgram(path)) return path;
  }
  fail({},
       "cannot find spirula-launcher near {}; it is built where the Vulkan and OpenCL headers are "
       "installed, and SPIRULA_LAUNCHER can name it",
       folder);
}

Connection connect(const Streams& streams) {
  const std::string path = findLauncher();
  std::optional<Connection> connection = Connection::start(path, {}, streams);
  if (!connection) fail({}, "cannot start {}: {}", path, platform::lastError());
  return std::move(*connection);
}

}  // namespace

Launcher::Launcher(const Streams& streams) : connection_(connect(streams)) {}

void Launcher::start(const Launch& launch) {
  isOpenCl_ = launch.isOpenCl;
  send(connection_.file(), launch);
  connection_.send({Verb::Perform});
}

Outcome Launcher::finish(std::span<Launch::Memory> spent) {
  reply();
  Outcome outcome;
  outcome.memories.reserve(spent.size());
  for (Launch::Memory& memory : spent) outcome.memories.push_back(std::move(memory.contents.bytes));
  receive(connection_.file(), outcome);
  connection_.trimFile();
  return outcome;
}

Message Launcher::ask(const Header& header, std::string_view payload) {
  connection_.send(header, payload);
  return reply();
}

void Launcher::ask(const Header& header, const Launch& launch, std::string_view payload) {
  if (header.verb == Verb::Open) isOpenCl_ = launch.isOpenCl;
  send(connection_.file(), launch);
  ask(header, payload);
}

Message Launcher::reply() {
  if (std::optional<Message> message = connection_.receive()) {
    if (message->verb == Verb::Failed) fail({}, "{}", message->payload);
    return std::move(*message);
  }
  const char* api = isOpenCl_ ? "OpenCL" : "Vulkan";
  const auto [status, signal] = connection_.ending();
  if (status != 0) fail({}, "the {} driver gave up with exit status {}", api, status);
  fail({},
       "the {} driver crashed{}; a kernel that reaches past the end of an array can cause that, so "
       "check the arrays' sizes and the number of workgroups",
       api, signal.empty() ? "" : " (" + signal + ")");
}

Outcome execute(const Launch& launch) {
  Launcher launcher;
  launcher.start(launch);
  Outcome outcome = launcher.finish();
  launcher.ask({Verb::Close});  // A driver may write its cache only now.
  return outcome;
}

}  // namespace spirula::run
