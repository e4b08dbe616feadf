// The verifier. docs/verifier.md lists what it checks, and what it does not.
#pragma once

#include "ir/global_order.h"
#include "ir/module.h"
#include "target/target.h"

namespace spirula {

// Whether a shader's control flow must be structured already.
enum class Merges : uint8_t { Required, ToCome };

// Reports what makes a legal module invalid, in itself or for the target's API. That it declares
// the capabilities, extensions and version that it needs is for target/requirements.h to check.
//
// Returns false after a fault of types that is only a warning, because spirv-val lets it pass. Such
// a module may be written, as a binary or as text, but no pass may work on it.
//
// Up to `threads` share the functions of a large module; zero stands for one on each core. The
// messages do not depend on that.
bool verify(const Module& m, const GlobalOrder& globals, const Target& target,
            Diagnostics& diagnostics, Merges merges = Merges::Required, unsigned threads = 1);

}  // namespace spirula
