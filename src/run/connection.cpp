#include "run/connection.h"

#include <array>

#include "platform/socket.h"
#include "support/diagnostics.h"

namespace spirula::run {

std::optional<Connection> Connection::start(const std::string& program,
                                            const std::vector<std::string>& arguments,
                                            const Streams& streams) {
  auto [ours, theirs] = platform::connectedPair();
  Connection connection;
  connection.socket_ = std::move(ours);
  connection.file_ = platform::File::inMemory();
  if (!theirs || !connection.file_) {
    fail({}, "cannot connect to {}: {}", program, platform::lastError());
  }
  // In the order of their numbers, up to `kServerFile`.
  const std::array<platform::Stream, 5> files{streams.input, streams.output, streams.errors, theirs,
                                              connection.file_};
  connection.server_ = platform::Child::start(program, arguments, files);
  if (!connection.server_) return std::nullopt;
  return connection;
}

void Connection::trimFile() const {
  constexpr size_t kKeptBytes = size_t{32} << 20;
  const std::optional<platform::FileStatus> status = file_.status();
  if (status && status->size > kKeptBytes) file_.resize(kKeptBytes);
}

void Connection::send(const Header& header, std::string_view payload) const {
  sendMessage(socket_, header, payload);
}

// The socket alone would not tell of the end if another thread has forked during `start`.
bool Connection::await(std::chrono::milliseconds most) {
  return platform::awaitInput(socket_, most) || server_->hasEnded();
}

std::optional<Message> Connection::receive() {
  while (!await(std::chrono::seconds(1))) continue;
  return platform::awaitInput(socket_, {}) ? receiveMessage(socket_) : std::nullopt;
}

}  // namespace spirula::run
