// A whole program in MLIR, and the mlir-runner that runs it any number of times. All here refuse
// with `fail`, and the next call still works.
#pragma once

#include "driver/mlir_host.h"
#include "host/ports.h"
#include "run/connection.h"

namespace spirula::host {

class Program {
 public:
  struct Outcome {
    std::vector<run::Array> arrays;  // One for each output.
    std::string messages;            // What went to standard error.
  };

  // What the program prints goes to `output`.
  Program(HostProgram compiled, platform::Stream output);

  const Ports& ports() const { return ports_; }

  // `inputs` are from `encode`.
  void start(std::string_view inputs, const std::string& device);
  bool await(std::chrono::milliseconds most) { return runner_->await(most); }
  Outcome finish();

 private:
  run::Connection startRunner() const;

  HostProgram compiled_;
  Ports ports_;
  platform::Stream output_;
  platform::Log errors_;
  std::optional<run::Connection> runner_;
  size_t inputBytes_ = 0;
};

}  // namespace spirula::host
