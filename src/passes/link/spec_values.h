// The values that a user gives to specialization constants, as in `--spec 3=1.5`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "support/bits.h"

namespace spirula {

// Of an integer or a bool with this width, or of a float. Hexadecimal gives the bits themselves.
std::optional<uint64_t> parseSpecBits(std::string_view text, uint32_t width,
                                      std::optional<FloatFormat> format);

class SpecValues {
 public:
  // Each setting is "ID=VALUE", and the last for an id counts. Fails for any other text.
  explicit SpecValues(std::span<const std::string> settings);

  // Freezes and folds those that the module has, and says whether it had any.
  // Needs: it is pre-legal, or verified.
  bool apply(Module& m);
  bool areAllUsed() const;
  // Fails if no module so far has had one of the ids.
  void checkAllUsed() const;

 private:
  struct Setting {
    uint32_t id;
    std::string value;
    bool isUsed = false;
  };

  std::vector<Setting> settings_;
};

}  // namespace spirula
