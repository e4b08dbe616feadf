// One pass over the text before MLIR's parser sees it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace spirula::from_mlir {

struct Outline {
  struct Span {
    size_t start, end;
  };

  // Ops beside the `gpu.module`s, whose dialects we may not have. None if there is no such module.
  std::vector<Span> hostOps;
  // Where the name of each `spirv` op starts, outside host code.
  std::vector<size_t> spirvOps;
  // The definition of each `#name` and `!name`.
  std::unordered_map<std::string_view, std::string_view> aliases;

  // MLIR leaves aliases as they are in the text of a type or attribute that it does not parse.
  std::string expandAliases(std::string_view text) const;
};

// Refuses, at a byte offset, what would overflow the parser's stack: brackets, aliases and affine
// expressions that nest too deeply. Leaves all other mistakes for MLIR to explain.
Outline outline(std::string_view text);

}  // namespace spirula::from_mlir
