// The OpLines that tie instructions to debug information; see info.h.
#pragma once

#include <vector>

#include "ir/views.h"

namespace spirula::debug {

struct SitedLine {
  static constexpr uint32_t kWords = 5;
  view::Of<Op::Line> inst;
  uint32_t site = inst->size == kWords ? inst->word(3) : 0;
  Id call = inst->size == kWords ? inst.id(4) : Id{};
};

inline bool isSited(const Module& m, Id line) { return line && m[line].size == SitedLine::kWords; }

inline Id withSite(Module& m, Id line, uint32_t site, Id call = {}) {
  const view::Line place{m[line]};
  return m.intern(Op::Line, {}, {place.file, place.line, place.column, site, call});
}

// The line of a callee's instruction, once it is inlined at a call with the line `call`.
inline Id inlinedLine(Module& m, Id line, Id call) {
  if (!isSited(m, line) || !isSited(m, call)) return line;
  std::vector<Id> chain;
  for (; line; line = SitedLine{m[line]}.call) chain.push_back(line);
  for (; !chain.empty(); chain.pop_back())
    call = withSite(m, chain.back(), SitedLine{m[chain.back()]}.site, call);
  return call;
}

}  // namespace spirula::debug
