// The enumerants that MLIR's dialect knows. It has fewer than the grammar, some under other names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/spec.h"

namespace spirula::text {

// The dialect's name for one value or one bit; empty if it has none.
std::string_view dialectName(OperandKind kind, uint32_t value);
template <typename Enum>
std::string_view dialectName(Enum value) {
  return dialectName(kindOf(value), static_cast<uint32_t>(value));
}

// For a mask, the dialect must have each bit, and their names are joined by '|'.
bool dialectHas(OperandKind kind, uint32_t value);
std::string dialectSpelling(OperandKind kind, uint32_t value);
bool dialectHasExtension(std::string_view name);

// Takes the dialect's names and the grammar's; for a mask, several joined by '|'.
std::optional<uint32_t> findEnumValue(OperandKind kind, std::string_view text);

// The words of `!spirv.image` for the operands of OpTypeImage that are plain numbers.
inline constexpr std::string_view kImageDepths[] = {"NoDepth", "IsDepth", "DepthUnknown"};
inline constexpr std::string_view kImageArrayings[] = {"NonArrayed", "Arrayed"};
inline constexpr std::string_view kImageSamplings[] = {"SingleSampled", "MultiSampled"};
inline constexpr std::string_view kImageUses[] = {"SamplerUnknown", "NeedSampler", "NoSampler"};
inline constexpr std::span<const std::string_view> kImageWords[] = {kImageDepths, kImageArrayings,
                                                                    kImageSamplings, kImageUses};

}  // namespace spirula::text
