// The client of spirula-launcher. All here refuse with `fail`.
#pragma once

#include "run/connection.h"
#include "run/launch.h"

namespace spirula::run {

// For one API. After a failure its driver may be in any state, so start another.
class Launcher {
 public:
  explicit Launcher(const Streams& streams = {});

  // The launcher keeps the device and the pipeline for later launches.
  void start(const Launch& launch);
  bool await(std::chrono::milliseconds most) { return connection_.await(most); }
  // The outcome takes over the storage of `spent`, since fresh pages cost more than the copy.
  Outcome finish(std::span<Launch::Memory> spent = {});

  Message ask(const Header& header, std::string_view payload = {});
  void ask(const Header& header, const Launch& launch, std::string_view payload = {});

 private:
  Message reply();

  Connection connection_;
  bool isOpenCl_ = false;
};

// One launch, in a launcher of its own.
Outcome execute(const Launch& launch);

}  // namespace spirula::run
