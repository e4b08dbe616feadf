#include "analysis/constructs.h"

#include "analysis/dominators.h"
#include "ir/views.h"

namespace spirula {

std::vector<BlockIndex> enclosingHeaders(const Module& m, const Function& function) {
  const Cfg cfg(m, function, Cfg::Edges::Structural);
  const Dominators dominators(cfg);
  std::vector<BlockIndex> headers(cfg.size(), kNoBlock);
  for (const BlockIndex block : cfg.reversePostorder()) {
    const BlockIndex parent = dominators.parent(block);
    if (parent == kNoBlock) continue;
    const Id merge = function.blocks[parent].merge;
    const bool isInside = merge && view::Merge{m[merge]}.merge != function.blocks[block].label;
    headers[block] = isInside ? parent : headers[parent];
  }
  return headers;
}

}  // namespace spirula
