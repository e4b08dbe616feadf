// What Vulkan and OpenCL have in common. All here refuse with `fail`.
#pragma once

#include <memory>

#include "run/launch.h"
#include "support/diagnostics.h"

namespace spirula::run {

// A kernel that is ready to run. The launcher makes one launch and exits, so it leaves the
// release of the driver's objects to the system.
class Session {
 public:
  virtual ~Session() = default;

  virtual std::vector<std::string> deviceNames() = 0;
  virtual void prepare(size_t device, const Launch& launch) = 0;
  virtual void upload(size_t slot, const Bytes& bytes) = 0;
  virtual void dispatchAndWait() = 0;
  virtual void download(size_t slot, Bytes& bytes) = 0;
};

std::unique_ptr<Session> openVulkan();
std::unique_ptr<Session> openOpenCl();

// An API's loader, opened at run time so that a machine may lack either.
class Library {
 public:
  Library(const char* file, std::string_view api, std::string_view package);

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(findSymbol(name));
  }

 private:
  void* findSymbol(const char* name) const;

  void* handle_;
};

// The function of this name in a library, with the type that the API's header gives it.
#define SPIRULA_IMPORT(library, name) (library).find<decltype(name)>(#name)

// Refuses a launch that asks for more than the device has.
void checkLimit(std::string_view what, uint64_t wanted, uint64_t most);

}  // namespace spirula::run
