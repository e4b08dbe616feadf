// The binary form of SPIR-V, in both directions.
#pragma once

#include <string_view>
#include <vector>

#include "ir/global_order.h"
#include "ir/module.h"

namespace spirula::binary {

inline constexpr uint32_t kMagic = 0x07230203;

// Whether the bytes start with the magic number, in either byte order.
bool hasMagic(std::string_view bytes);

// Guarantees: sections are in order, operands fit the grammar, every id is defined once, a result
// type is a type, types and constants refer only to earlier ones or to declared pointers, and each
// block has a terminator. The rest is the verifier's. Decoration groups are expanded.
Module read(const Source& source, Diagnostics& diagnostics);

// In the host's byte order, with ids numbered afresh.
std::vector<uint32_t> write(const Module& m, const GlobalOrder& globals);

// Turns words into those of the other byte order.
void swapByteOrder(std::span<uint32_t> words);

inline std::string_view asBytes(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace spirula::binary
