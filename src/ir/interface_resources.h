// The part of the interface record that belongs to no kernel: what a host provides once for a
// module.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/id.h"

namespace spirula {

class Module;

inline constexpr uint32_t kResourceSet = 1;

// A descriptor of that set.
struct Resource {
  enum class Kind : uint8_t {
    Variable,  // A storage buffer that keeps its contents from one launch to the next.
    Constant,  // A storage buffer that no kernel writes.
    Sampler,
    Printf,  // A storage buffer that the host clears before a launch, and prints after it.
  };
  Kind kind = Kind::Variable;
  std::string name;
  uint32_t size = 0;
  std::string bytes;                     // The first ones; zeros follow.
  bool isExternallyInitialized = false;  // The host may put other bytes there.
  uint32_t samplerBits = 0;              // The CLK_* flags of OpenCL C.
  uint32_t binding = 0;
  // These differ only in a module for a host of clspv's.
  uint32_t set = kResourceSet;
  bool isUniformBuffer = false;
  std::optional<uint32_t> pushOffset;  // Of its device address; it then has no descriptor.
};

struct PrintfFormat {
  std::string text;
  std::vector<uint32_t> argumentBytes;
};

struct ProgramResources {
  std::vector<Resource> resources;          // By binding.
  std::vector<PrintfFormat> printfFormats;  // A kernel names one by its index.
  std::vector<std::string> constructors;    // Kernels to launch first, in this order.
};

// Adds to the record of a module. Make one for a pass.
class ResourceRecorder {
 public:
  explicit ResourceRecorder(Module& m);

  bool hasResources() const { return !program_.resources.empty(); }
  // Gives the variable the next free binding of the set, and returns that.
  uint32_t bind(Id variable);
  // Needs: its binding is one from `bind`.
  void add(Resource resource);
  // Returns its index.
  uint32_t add(PrintfFormat format);
  // Writes what was added.
  void finish();

 private:
  Module& m_;
  ProgramResources program_;
  uint32_t nextBinding_ = 0;
};

}  // namespace spirula
