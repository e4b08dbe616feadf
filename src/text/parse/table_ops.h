// The ops that are one instruction or one constant, and need no function around them.
#pragma once

#include "text/parse/context.h"

namespace spirula::text {

// For a row with a form, in either syntax. The instruction is in no list yet; an OpUndef is
// uniqued.
Id parseTableOp(Context& c, const OpHead& head);

// `spirv.Constant` or `spirv.EXT.ConstantCompositeReplicate`.
Id parseConstantOp(Context& c, const OpHead& head);

// A whole `spirv.Constant` op whose line came before; else none, and nothing is read. Lowerings
// repeat a few constants wherever they need them, which makes a third of all ops.
[[gnu::always_inline]] inline Id parseRepeatedConstant(Context& c) {
  constexpr std::string_view kName = "spirv.Constant ";
  Lexer& lex = c.lex;
  if (!lex.startsWith(kName)) return {};
  const std::string_view line = lex.peekShortLine(kName.size());
  const Id* known = c.memos.constants.find(line);
  if (known == nullptr) return {};
  const Lexer::Mark start = lex.mark();
  lex.advance(kName.size() + line.size());
  if (lex.peek() != ':') return *known;
  lex.reset(start);  // A type follows on the next line.
  return {};
}

}  // namespace spirula::text
