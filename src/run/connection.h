// A client's end of run/protocol.h, with the server's process.
#pragma once

#include <chrono>

#include "platform/child.h"
#include "run/protocol.h"

namespace spirula::run {

// What a server has as its standard streams.
struct Streams {
  platform::Stream input{-1};
  platform::Stream output = platform::kStandardOutput, errors = platform::kStandardError;
};

// The server ends with this object, or with the last process that holds it.
class Connection {
 public:
  // Nothing if the program cannot be started.
  static std::optional<Connection> start(const std::string& program,
                                         const std::vector<std::string>& arguments,
                                         const Streams& streams);

  platform::Stream file() const { return file_; }
  // After a reply. A few of its pages stay, which makes the next request cheaper.
  void trimFile() const;
  // If the server has ended, `receive` tells.
  void send(const Header& header, std::string_view payload = {}) const;
  // Whether a reply has come, or the server has ended.
  bool await(std::chrono::milliseconds most);
  // Nothing if the server has ended.
  std::optional<Message> receive();
  platform::Ending ending() { return server_->wait(); }

 private:
  Connection() = default;

  platform::File socket_, file_;
  std::unique_ptr<platform::Child> server_;
};

}  // namespace spirula::run
