// Decorations, execution modes and loop hints that come from metadata.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "from_llvm/context.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

// The operands for an enumerant, if the metadata has just those.
std::optional<std::vector<Operand>> decodeEnumerant(const Context& context, OperandKind kind,
                                                    int64_t value,
                                                    std::span<const MetadataRef> parameters);

// From a list such as `!spirv.Decorations`, whose items are a decoration's number and parameters.
void applyDecorations(const Context& context, Id target, MetadataRef list);

// The same address, from an instruction of its own that has the list's cache controls: a plain
// offset or cast would not outlast legalisation. With `operand`, each item ends with the index of
// an operand, and only those for this one count. `pointee` may be none.
Id applyCacheControls(Builder& b, const Context& context, Id pointer, Id pointee, MetadataRef list,
                      std::optional<int64_t> operand = {});

// A LoopHint from `!llvm.loop`, or none.
Id loopHint(const Context& context, MetadataRef loop, Loc loc);

}  // namespace spirula::from_llvm
