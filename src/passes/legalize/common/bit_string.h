// Regroups bits, for a bitcast or a conversion between values that are held in different pieces.
#pragma once

#include <algorithm>
#include <vector>

#include "emit/formula.h"

namespace spirula::legalize {

// A string of bits, written in pieces and then read in pieces, lowest first.
class BitString {
 public:
  // Above `width`, the bits of the unsigned `piece` are zero.
  void write(Expr piece, uint32_t width) { pieces_.push_back({piece.asUnsigned(), width}); }

  // The next `width` bits, and zeros past the end, in the low bits of an integer of `type`. Its
  // higher bits may hold anything.
  Expr read(Formula& f, Id type, uint32_t width) {
    Expr result = f.of(type, 0);
    for (uint32_t done = 0; done < width && next_ < pieces_.size();) {
      const Piece& piece = pieces_[next_];
      result = result | (piece.value >> used_).to(type) << done;
      result.id();
      const uint32_t taken = std::min(piece.width - used_, width - done);
      done += taken;
      used_ += taken;
      if (used_ == piece.width) {
        ++next_;
        used_ = 0;
      }
    }
    return result;
  }

 private:
  struct Piece {
    Expr value;
    uint32_t width;
  };

  std::vector<Piece> pieces_;
  size_t next_ = 0;
  uint32_t used_ = 0;
};

}  // namespace spirula::legalize
