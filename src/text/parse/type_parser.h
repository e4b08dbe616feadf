// Types, straight from text into a module.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"
#include "text/name_table.h"
#include "text/parse/lexer.h"

namespace spirula::text {

// Where the text of each "!alias" and "#alias" starts. It is read again for each module.
using Aliases = NameTable<size_t>;

// `fmt` must not turn `ui32` into `i32`, so it alone keeps them apart, by this signedness.
inline constexpr uint32_t kSpelledUnsigned = 2;

class TypeParser {
 public:
  TypeParser(Lexer& lexer, Module& m, Aliases& aliases) : lex_(lexer), m_(m), aliases_(aliases) {}

  // `likely` is the type of the value that this one is for, if that is known.
  [[gnu::always_inline]] Id parse(Id likely = {}) {
    // The likes of `i32` and `f32` are most of all types.
    const char* at = lex_.rest().data();
    const Id word = at[0] == 'i' ? int32_ : at[0] == 'f' ? float32_ : Id{};
    if (!word || at[1] != '3' || at[2] != '2' || isWordCharacter(at[3])) return parseOther(likely);
    lex_.advance(3);
    return word;
  }
  // `A, B, C`, up to a closing parenthesis.
  void parseListUntilParenthesis(std::vector<Id>& types);
  // What follows "->": one type, or any number in parentheses.
  void parseResults(std::vector<Id>& types);
  // The same for at most one type; void for none.
  [[gnu::always_inline]] Id parseResult() {
    return lex_.eat('(') ? parseResultInParentheses() : parse();
  }

  // Like `parse`, but gives none for a stand-in that is not defined yet, and names it.
  Id parseOrStandIn(std::string_view& standIn);
  void defineStandIn(std::string_view name, Id type) { structs_[name].type = type; }
  // Whether the type at the cursor may be one of ours, and is not another dialect's.
  bool atOwnType() const;

  void setArrayLengthType(Id type) { lengthType_ = type; }

 private:
  struct Identified {
    Id type;
    bool isOpen = false;        // Its members are being parsed.
    uint32_t pointerDepth = 0;  // When it was opened.
  };
  struct StructBody {
    std::vector<Operand> members;
    Id annotations;
  };

  Id parseOther(Id likely);
  Id parseResultInParentheses();
  Id parseCached();
  Id parseUncached();
  Id parseBuiltin();
  Id parseScalar(std::string_view name, Loc loc);
  Id parseAlias(std::string_view name, Loc loc);
  Id parsePart();
  Id parseVector();
  Id parseArray();
  uint32_t parseStride();
  Id parsePointer();
  Id parseImage();
  uint32_t parseDim();
  Id parseSampledImage();
  Id parseMatrix();
  Id parseCooperativeMatrix();
  Id parseTensor();
  Id parseStruct();
  bool atStructName() const;
  Id parseIdentifiedStruct();
  Id referToStruct(std::string_view name, Loc loc);
  StructBody parseStructBody();
  void parseMembers(StructBody& body, char close);
  bool parseMemberDecorations(StructBody& body);
  void parseDecoration(std::vector<Operand>& operands);
  uint32_t parseEnum(OperandKind kind);

  Lexer& lex_;
  Module& m_;
  Aliases& aliases_;
  NameTable<Id> spellings_;                    // Most types recur, letter for letter.
  IdHashMap<std::string_view> lastSpellings_;  // Of those that end with a bracket.
  NameTable<Identified> structs_;
  std::string_view missingStandIn_;
  uint32_t pointerDepth_ = 0;
  Id lengthType_;
  Id int32_;
  Id float32_;
};

// Zero for a dimension that is left open; no shape at all for a tensor without a rank.
Id tensorType(Module& m, Id element, ListRef<uint32_t> shape);

uint32_t enumValue(OperandKind kind, std::string_view name, Loc loc);

}  // namespace spirula::text
