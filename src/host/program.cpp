#include "host/program.h"

namespace spirula::host {
namespace {

[[noreturn]] void explainFailure(const std::string& signal, std::string messages) {
  if (!signal.empty()) {
    fail({},
         "the program has crashed ({}); a failed assertion, or sizes that do not fit together, "
         "can cause that",
         signal);
  }
  constexpr std::string_view kLabel = "error: ";
  if (const size_t at = messages.find(kLabel); at != std::string::npos)
    messages.erase(0, at + kLabel.size());
  messages.resize(messages.find_last_not_of('\n') + 1);
  fail({}, "{}", messages.empty() ? "the program has failed, and does not say why" : messages);
}

void requireDone(bool isDone) {
  if (!isDone) fail({}, "cannot pass data to or from mlir-runner: {}", platform::lastError());
}

}  // namespace

Program::Program(HostProgram compiled, platform::Stream output)
    : compiled_(std::move(compiled)), ports_(readPorts(compiled_.ports)), output_(output) {}

run::Connection Program::startRunner() const {
  const platform::File text = platform::File::inMemory();
  requireDone(text && errors_ && text.writeAt(0, compiled_.text));
  errors_.take();  // The last words of an earlier one.
  for (const std::string& command : compiled_.commands) {
    auto runner = run::Connection::start(command, compiled_.arguments, {text, output_, errors_});
    if (runner) return std::move(*runner);
  }
  fail({},
       "running a program needs {} or {}, and neither is on the PATH; on Debian, install "
       "mlir-22-tools",
       compiled_.commands.front(), compiled_.commands.back());
}

void Program::start(std::string_view inputs, const std::string& device) {
  if (!runner_ || runner_->await({})) runner_ = startRunner();
  requireDone(runner_->file().resize(0) && runner_->file().writeAt(0, inputs));
  inputBytes_ = inputs.size();
  runner_->send({.verb = run::Verb::Call, .size = inputBytes_}, device);
}

Program::Outcome Program::finish() {
  const std::optional<run::Message> reply = runner_->receive();
  if (!reply || reply->verb == run::Verb::Failed) {
    const std::string signal = reply ? reply->payload : runner_->ending().signal;
    runner_.reset();  // Its driver may be in any state.
    explainFailure(signal, errors_.take());
  }
  const platform::Stream file = runner_->file();
  const std::optional<platform::FileStatus> status = file.status();
  requireDone(status.has_value());
  std::string bytes(status->size - inputBytes_, '\0');
  requireDone(file.readAt(inputBytes_, bytes) && file.resize(0));

  Outcome outcome{.messages = errors_.take()};
  outcome.arrays.reserve(ports_.outputs.size());
  std::string_view rest = bytes;
  for (const Port& port : ports_.outputs) outcome.arrays.push_back(decode(rest, port));
  return outcome;
}

}  // namespace spirula::host
