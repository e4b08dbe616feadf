// The syntax of an op after its name. The compiler turns this notation into steps:
//
//   %n   the value or values of slot n       #n   the attribute of slot n
//   ^n   their types; ^r is the result's     $    the attribute dictionary
//   &n   the quoted storage class of a pointer, whose pointee type is *n
//   ?n...;   a part that is there only if slot n is
//   ~...;    a part that older text lacks, and that `fmt` adds
//   !,       a comma that older text has, or that MLIR prints by mistake
//
// All else stands for itself. Spaces matter only to the printer.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace spirula::text {

inline constexpr size_t kMaxSlots = 6;
inline constexpr uint8_t kResultSlot = kMaxSlots;

// Some fixed text, and then one directive.
struct Step {
  enum Kind : char {
    End = 0,
    Values = '%',
    Attribute = '#',
    Types = '^',
    Dictionary = '$',
    Storage = '&',
    Pointee = '*',
    Optional = '?',
    Newer = '~',
    EndOfPart = ';',
    OldComma = '!',
  };

  std::array<char, 16> characters{};  // Of a fixed size, so that they are quick to copy.
  uint8_t size = 0;
  uint8_t tokenCount = 0;  // Of the characters, those that are not spaces.
  char firstToken = 0;
  Kind kind = End;
  uint8_t slot = 0;
  uint8_t partEnd = 0;  // The step that closes the part which this one opens.

  constexpr std::string_view text() const { return {characters.data(), size}; }
};

class Syntax {
 public:
  consteval Syntax(const char* notation) {
    std::array<uint8_t, 4> openParts{};
    size_t depth = 0;
    uint8_t count = 0;
    for (const char* at = notation; *at != 0; ++at) {
      Step& step = steps_[count];
      if (!contains("%#^$&*?~;!", *at)) {
        step.characters[step.size++] = *at;
        if (*at != ' ' && step.tokenCount++ == 0) step.firstToken = *at;
        continue;
      }
      step.kind = static_cast<Step::Kind>(*at);
      if (!contains("$~;", *at)) {
        ++at;
        step.slot = *at == 'r' ? kResultSlot : static_cast<uint8_t>(*at - '0');
      }
      if (step.kind == Step::Optional || step.kind == Step::Newer) openParts[depth++] = count;
      if (step.kind == Step::EndOfPart) steps_[openParts[--depth]].partEnd = count;
      hasDictionary_ |= step.kind == Step::Dictionary;
      ++count;
    }
  }

  // The last step is an `End`.
  constexpr const Step& operator[](size_t index) const { return steps_[index]; }
  constexpr bool hasDictionary() const { return hasDictionary_; }

 private:
  static constexpr bool contains(std::string_view set, char c) {
    return set.find(c) != std::string_view::npos;
  }

  std::array<Step, 21> steps_{};
  bool hasDictionary_ = false;
};

}  // namespace spirula::text
