// What the code for both APIs shares. All here refuse with `fail`.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "run/device/device.h"
#include "support/diagnostics.h"

namespace spirula::run {

std::unique_ptr<Driver> openVulkan();
std::unique_ptr<Driver> openOpenCl();

// An API's loader, opened at run time so that a machine may lack either. It stays open.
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

// Releases a driver's objects, the last one first.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup();

  void add(std::function<void()> release) { releases_.push_back(std::move(release)); }

 private:
  std::vector<std::function<void()>> releases_;
};

// Refuses a launch that asks for more than the device has.
void checkLimit(std::string_view what, uint64_t wanted, uint64_t most);
[[noreturn]] void refuseFormat(const ImageLayout& image);

}  // namespace spirula::run
