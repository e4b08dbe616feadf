// Telling inputs apart by their content.
#pragma once

#include <string>
#include <string_view>

namespace spirula {

enum class InputKind : uint8_t {
  SpirvBinary,
  SpirvAssembly,
  GpuBinary,  // In MLIR.
  SpirvDialect,
  MlirKernels,
  LlvmIr,
  OpenClC,
};

inline bool isSpirv(InputKind kind) { return kind <= InputKind::SpirvDialect; }

// Text that starts with a byte-order mark as UTF-8 without one, and anything else as it is. The
// result is `bytes`, a part of it, or `storage`.
std::string_view decodeText(std::string_view bytes, std::string& storage);

// Fails for what has zero bytes where text has none.
void requireText(std::string_view bytes);

bool isBitcode(std::string_view bytes);

// Fails, saying what it is and what to do, for an input of any other kind.
InputKind detectInput(std::string_view bytes);

}  // namespace spirula
