// The body of a function: its blocks, regions and ops.
#pragma once

#include "text/parse/block_builder.h"

namespace spirula::text {

struct Parameter {
  std::string_view name;  // With its '%'; empty in a declaration.
  Loc loc;
  Id type;
};

// `%name: type`, or with `mayBeBare` just the type.
Parameter parseParameter(Context& c, bool mayBeBare);
void addParameter(Module& m, Function& function, const Parameter& parameter);

// Make one for a module.
class BodyParser {
 public:
  explicit BodyParser(Context& c) : c_(c), lex_(c.lex), m_(c.m), blocks_(c) {}

  // Starts at the brace. In the generic syntax, the first block's arguments are the parameters.
  // The function gets no blocks if the region is empty.
  void parse(Function& function, std::span<const Parameter> parameters);

 private:
  enum class RegionKind : uint8_t { Function, Selection, Loop };

  struct Region {
    RegionKind kind;
    size_t blockCount = 1;  // Of the text.
    size_t entryEnd = 0;    // The block that has the terminator of the first text block.
    Id entryTerminator{};
    Id lastLabel{};
    Id labelBeforeLast{};
    bool hasMerged = false;
  };
  struct Name {
    uint32_t index;  // In `Values`.
    Loc loc;
  };
  struct Result {
    Id id;
    Id type;
  };

  void parseEntryLabel(Function* function);
  void parseBlocks(Region& region);
  void parseLabel(Region& region);
  void parseOp(Region& region);
  // All of a simple op. Of any other, the names of its results and the head, which it returns.
  std::optional<OpHead> parseOpOrItsHead();
  Result parseSimpleOp(const OpHead& head);
  void bindResult(const OpHead& head, Name name, Result result);
  [[noreturn]] void failResultCount(const OpHead& head, Loc loc, size_t made, size_t named);
  bool parseForeignReturn();
  Name parseResultName();
  void parseMoreResultNames();
  void parseResultCount();
  void bindResults(const OpHead& head, size_t firstName, size_t firstResult);
  void parseOtherOp(const OpHead& head, Region& region, size_t firstName);
  void dispatch(const OpHead& head, Region& region);
  void place(Id inst);
  void addResult(Id id) { results_.push_back({id, m_.typeOf(id)}); }

  void parseSymbolUse(const OpHead& head, std::string_view key);
  void parseSpecOperation(const OpHead& head);
  Id parseWrappedOp();
  void parseValueList(const OpHead& head);
  void parseGraphConstant(const OpHead& head);
  void parseGraphOutputs(const OpHead& head);

  void parseConstruct(const OpHead& head);
  void parseConstructRegion(Region& region);
  void placeMerge(const OpHead& head, const Region& region);
  void parseMerge(const OpHead& head, Region& region);

  void parseAddedOp(const OpHead& head);
  void parseLine(const OpHead& head);
  void parseInstruction(const OpHead& head);

  Context& c_;
  Lexer& lex_;
  Module& m_;
  BlockBuilder blocks_;
  // Both are stacks, as an op's region comes between its names and its results.
  std::vector<Name> names_;
  std::vector<Result> results_;
  size_t loopHeader_ = 0;  // The latest block that is one, or else the entry.
};

}  // namespace spirula::text
