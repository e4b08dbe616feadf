// An item's names and decorations. Its own syntax takes those that it can spell, and each of the
// rest needs a marker op.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"
#include "support/function_ref.h"

namespace spirula::text {

class Notes {
 public:
  // Plain text has no markers, so it starts without names and other notes that mean nothing.
  Notes(const Module& m, Id target, bool plain);
  Notes() = default;

  bool empty() const { return left_.empty(); }
  // Oldest first.
  const std::vector<const Inst*>& left() const { return left_; }

  // Takes each note for which `take` says so.
  template <typename Take>
  void takeIf(Take take) {
    size_t kept = 0;
    for (const Inst* note : left_) {
      if (!take(*note)) left_[kept++] = note;
    }
    left_.erase(left_.begin() + static_cast<ptrdiff_t>(kept), left_.end());
  }
  // The one that `firstName` gives.
  void takeFirstName();
  // The one word of an OpDecorate.
  std::optional<uint32_t> takeValue(Decoration decoration);
  bool has(Decoration decoration) const;
  // The entries of an attribute dictionary, for the decorations that can be attributes.
  std::string takeAttributes(FunctionRef<bool(Decoration)> isAllowed);
  std::string takeAttributes();

  // Fails if anything is left that plain text cannot do without.
  void requireNoneLeft() const;

 private:
  bool plain_ = false;
  std::vector<const Inst*> left_;
};

// Adds `entry` to the text between an attribute dictionary's braces.
void addEntry(std::string& entries, std::string_view entry);

[[noreturn]] void failNotPlain(Loc loc, std::string_view what);

}  // namespace spirula::text
