// The binary form of SPIR-V, in both directions.
#pragma once

#include <memory>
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

// Writes one module whose functions come from several others, and all the rest from `head`.
class JoinedWriter {
 public:
  JoinedWriter(const Module& head, size_t pieces);
  ~JoinedWriter();

  // An id of a piece, and the one in the head that stands for it.
  struct Link {
    Id inPiece, inHead;
  };
  // Needs: a link for all that the functions use from the module level, but for one another.
  void addFunctions(const Module& piece, std::span<const Link> links);
  std::vector<uint32_t> finish(GlobalOrder globals) &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Turns words into those of the other byte order.
void swapByteOrder(std::span<uint32_t> words);

inline std::string_view asBytes(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace spirula::binary
