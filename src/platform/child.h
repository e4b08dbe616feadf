// Processes that go on beside the one that started them.
#pragma once

#include <memory>
#include <span>

#include "platform/process.h"

namespace spirula::platform {

// It outlives the thread that started it. In a forked copy of its parent, this object neither
// kills it nor waits for it.
class Child {
 public:
  // The program has `files` open under the descriptors from 0 up, and no others. Null if it cannot
  // be started.
  static std::unique_ptr<Child> start(const std::string& program,
                                      const std::vector<std::string>& arguments,
                                      std::span<const Stream> files);
  explicit Child(int id) : id_(id) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // Kills it.

  bool hasEnded();
  // A success if somebody else has taken its status.
  Ending wait();

 private:
  int id_;
  std::optional<Ending> ending_;
};

// Returns twice: at once and with nothing in a copy of this process, and here when that has ended.
// The copy has only the calling thread, and is killed if that ends.
std::optional<Ending> forkAndWait();

// A file in memory for what children print. It can be emptied while they have it open.
class Log : public File {
 public:
  Log();

  // All that has come since the last time.
  std::string take() const;
};

}  // namespace spirula::platform
