// The images that a shader's function can take as parameters. Vulkan's type of an image says what
// its texels are, and some accesses need facts from the host. So a function takes only read-only
// images of which it reads floats, with no sampler or a literal one.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::legalize {

class PassableImages {
 public:
  explicit PassableImages(const Module& m) : m_(m) {}

  // Callees come first. Needs: the variables that hold images are promoted.
  void study(const Function& function);
  bool contains(Id param) const { return uses_.get(param) == Use::ReadsFloats; }

 private:
  // What a function and its callees do with a parameter. The greatest counts.
  enum class Use : uint8_t { Unknown, Measures, ReadsFloats, Other };

  Use useBy(const Inst& inst, size_t position) const;

  const Module& m_;
  IdHashMap<Use> uses_;
  IdHashMap<const Function*> studied_;
};

}  // namespace spirula::legalize
