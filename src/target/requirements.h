// Makes a module declare the capabilities, extensions and version that it needs.
#pragma once

#include "ir/global_order.h"
#include "ir/module.h"
#include "target/needs.h"
#include "target/target.h"

namespace spirula {

// What to do about a need that the module does not declare.
enum class Undeclared : uint8_t {
  Declare,  // For a module of our making: add it, with the lowest version that will do.
  Repair,   // Add it, with a note.
  Reject,
};

// For a message about a capability that the target does not allow: "which ...", and what would
// help.
std::string whyMissing(const Target& target, Capability capability);

// Also sorts them, and leaves one of each.
void dropImpliedCapabilities(Module& m);

// A need that the target cannot meet is an error, which names the flag that would help.
void settleRequirements(Module& m, const GlobalOrder& globals, const Target& target,
                        Undeclared undeclared, Strictness strictness, Diagnostics& diagnostics);

}  // namespace spirula
