// What the parsers of one module's ops share.
#pragma once

#include <optional>

#include "text/op_table.h"
#include "text/parse/attributes.h"
#include "text/parse/repair.h"
#include "text/parse/scopes.h"

namespace spirula::text {

struct Successor {
  std::string_view name;
  Loc loc;
  size_t firstUse = 0;  // Its arguments, in `Context::uses`.
  size_t useCount = 0;
};

// An annotation that waits for the end of the module: by then its target is defined, and changing
// a uniqued type or constant can no longer mislead `Module::intern`.
struct LateAnnotation {
  Id target;
  std::optional<uint32_t> parameter;  // The real target is this parameter of a function.
  Op op;
  std::vector<Operand> operands;
  Loc loc;
};

// What a piece of text was found to mean. Most recur, letter for letter.
struct Memos {
  struct Enumerant {
    OperandKind kind;
    uint32_t value;
  };
  NameTable<const OpRow*> rows;  // By today's name, without "spirv.".
  NameTable<Enumerant> enumerants;
  NameTable<const spec::Enumerant*> decorations;
  NameTable<Id> constants;  // By all that follows "spirv.Constant".
};

struct Context {
  Context(Lexer& lexer, Module& module, Aliases& aliases, Diagnostics* warnings = nullptr)
      : lex(lexer),
        m(module),
        diagnostics(warnings),
        types(lexer, module, aliases),
        attributes(lexer, types, aliases),
        symbols(module),
        values(lexer, module) {}

  Lexer& lex;
  Module& m;
  Diagnostics* diagnostics;
  TypeParser types;
  AttributeParser attributes;
  Symbols symbols;
  Values values;
  Memos memos;

  std::vector<LateAnnotation> lateAnnotations;
  std::vector<KernelAbi> kernels;

  // The parts of the op at hand.
  std::vector<Use> uses;
  std::vector<Successor> successors;
  std::vector<Id> resultTypes;
  std::vector<uint32_t> indices;
  std::vector<Operand> words;
};

// An op whose name has been read. Whichever syntax it has, its attributes end up after `mark`
// under the names that the generic syntax gives them.
struct OpHead {
  Loc loc;
  std::string_view name;               // As written.
  const OpRow* row = nullptr;          // If upstream has the op.
  const spec::OpSpec* spec = nullptr;  // If it is a "spirv.Op...".
  bool isGeneric = false;
  size_t mark = 0;

  Structure structure() const { return row != nullptr ? row->structure : Structure::None; }
};

// Fails unless the op is upstream's, a "spirv.Op...", or another of those that we add.
OpHead parseAnyOpHead(Context& c);
// The same, and quicker for a name that came before.
[[gnu::always_inline]] inline OpHead parseOpHead(Context& c) {
  constexpr std::string_view kPrefix = "spirv.";
  const std::string_view suffix = c.lex.peekAfter(kPrefix);
  const OpRow* const* row = c.memos.rows.find(suffix);
  if (row == nullptr) return parseAnyOpHead(c);
  const std::string_view name(suffix.data() - kPrefix.size(), kPrefix.size() + suffix.size());
  const Loc loc = c.lex.loc();
  c.lex.advance(name.size());
  c.uses.clear();
  return {.loc = loc, .name = name, .row = *row, .mark = c.attributes.mark()};
}
uint32_t enumValue(Context& c, OperandKind kind, std::string_view name, Loc loc);

// All that follows the name in the generic syntax. `parseRegion` starts at a region's brace.
void parseGenericSyntax(Context& c, const OpHead& head, FunctionRef<void()> parseRegion);
void parseGenericSyntax(Context& c, const OpHead& head);
Id onlyResultType(const Context& c, const OpHead& head);

// `%a, %b : A, B`, added to `uses`.
void parseTypedUses(Context& c);

}  // namespace spirula::text
