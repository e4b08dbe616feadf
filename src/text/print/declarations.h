// How each module-level item is spelled. An item is declared when it is first asked for, after all
// that it needs, so the text has only what is used.
#pragma once

#include <deque>

#include "ir/declaration_views.h"
#include "ir/id_map.h"
#include "support/arena.h"
#include "text/name_table.h"
#include "text/op_table.h"
#include "text/print/notes.h"
#include "text/print/output.h"

namespace spirula::text {

enum class Spelling : uint8_t {
  Inline,        // A type, a string, or a constant that is an attribute: `text` is all of it.
  Nullary,       // An OpUndef or an OpConstantNull: an op in each function that uses it.
  Variable,      // A `spirv.GlobalVariable`.
  SpecConstant,  // One of upstream's ops for specialization constants.
  Computed,      // In plain text, a constant that each function builds from its operands.
  Symbol,        // A function, or a generic op.
};

struct Declaration {
  // For all but `Inline`, `Nullary` and `Computed`, the symbol with its '@'.
  std::string_view text;
  std::string_view hint;  // What a function calls its value.
  uint16_t traits = 0;    // Of a type.
  uint16_t depth = 0;     // Of the brackets and aliases in a type's text.
  Spelling spelling = Spelling::Symbol;
};

struct DeclarationStyle {
  bool plain = false;
  bool usesAliases = true;
};

class Declarations {
 public:
  Declarations(const Module& module, DeclarationStyle style);

  const Module& m;
  const bool plain;
  Output aliases;      // They stand before the module.
  Output definitions;  // They stand first in it.

  [[gnu::always_inline]] const Declaration& of(Id id) {
    return isDone(id) ? entryOf_.get(id)->declaration : declare(id);
  }
  std::string_view text(Id id) { return of(id).text; }
  bool isSameType(Id a, Id b) { return a == b || (a && b && text(a) == text(b)); }
  // An `Inline` OpConstant of i32, such as upstream makes of a scope.
  std::optional<uint32_t> plainWord(Id constant);
  // The id as an attribute's value: a symbol, a type, a string, a number or a vector.
  std::string_view attribute(Id id);

  // Declares what must be kept whether or not anything uses it.
  void declareRoots();
  // Functions get their symbols first, as an entry point's name is its function's.
  void nameFunctions();
  bool isUnnamedEntry(Id function) const { return unnamedEntries_.contains(function); }
  // The type of most arrays' lengths, unless that is i32.
  Id arrayLengthType() const { return lengthType_; }

  // A generic op in the module, and then its markers.
  void writeGeneric(Output& out, Id id);
  void writeMarkers(Output& out, Notes notes, std::string_view target);

 private:
  enum class State : uint8_t { New, Open, Done };

  struct Entry {
    Declaration declaration;
    State state = State::New;
    bool isListed = false;
    bool isContinued = false;
    bool closesCycle = false;  // A pointer that is declared first and defined later.
  };
  struct Frame {
    Id id;
    bool isExpanded = false;
  };
  struct Twin {
    Id first;  // Of the types that have this text.
    bool hasMarkers = false;
  };
  struct PendingMarkers {
    Id id;
    Notes notes;
  };

  Entry& entry(Id id);
  bool isDone(Id id) const {
    const Entry* known = entryOf_.get(id);
    return known != nullptr && known->state == State::Done;
  }
  const Declaration& declare(Id id);
  void visit(Id root);
  void pushNeeds(Id id);
  void finish(Id id);
  void drain();
  bool isDroppable(Id id) const;
  // A copy of the parts, one after the other, that lasts as long as this object.
  template <typename... Parts>
  std::string_view keep(const Parts&... parts) {
    const size_t size = (std::string_view(parts).size() + ...);
    char* const begin = kept_.allocate(size);
    char* at = begin;
    ((at = copyShort(parts, at)), ...);
    return {begin, size};
  }
  std::string_view claim(NameTable<uint32_t>& names, std::string_view name,
                         bool forcesSuffix = false);
  std::string_view symbolOf(Id id);
  void setSymbol(Declaration& declaration, std::string_view symbol);
  void markLater(Id id, Notes notes);
  void defineGeneric(Id id);
  std::string genericDefinition(Id id, std::string_view symbol, Notes& notes);

  // declare_types.cpp
  void findArrayLengthType();
  void findCycles();
  bool isSelfPointer(Id structType, Id member) const;
  void declareType(Id id);
  void declareForwardPointer(Id id);
  std::string nativeText(Id id, Notes& notes, uint16_t& traits);
  std::string scalarText(const Inst& inst, uint16_t& traits) const;
  std::string arrayText(Id id, Notes& notes);
  std::string imageText(const Inst& inst);
  std::string cooperativeText(const Inst& inst);
  std::string tensorText(const Inst& inst);
  std::string_view partText(Id type);
  std::string structText(Id id, Notes& notes);
  void declareSelfPointers(Id structType);
  std::string_view addAlias(std::string_view hint, std::string_view text);
  void addStandIn(Id id);
  void defineStandIn(Id id);

  // declare_values.cpp
  void declareConstant(Id id);
  bool declareNumber(const Inst& inst, Declaration& declaration);
  std::string constantText(const Inst& inst);
  std::string zeroText(Id type);
  std::string compositeText(const Inst& inst);
  void dropWorkgroupSize(Id id, Notes& notes) const;
  bool declareSpecConstant(Id id, Notes& notes);
  bool declareVariable(Id id);
  std::string initializerText(Id initializer, std::string& entries);

  bool usesAliases_;
  IdMap<Entry*> entryOf_;
  // For values that are no attribute, and have no other symbol.
  IdHashMap<std::string_view> extraSymbols_;
  Arena<Entry> entries_{64};
  Arena<char> kept_{2048};
  std::vector<Frame> stack_;
  std::vector<Id> pendingPointers_;
  std::deque<PendingMarkers> pendingMarkers_;
  bool isDeclaring_ = false;
  NameTable<uint32_t> symbols_, structNames_, standInNames_, aliasNames_;
  NameTable<Twin> twins_;
  uint32_t unnamedCount_ = 0;
  IdSet unnamedEntries_;
  Id lengthType_;
};

}  // namespace spirula::text
