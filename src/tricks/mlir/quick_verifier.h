// MLIR's verifier, without its repetitions. Most ops of a kernel are arithmetic whose validity
// depends only on the op's name, types and attributes, so each such form is verified once.
#pragma once

namespace mlir {
class Operation;
}  // namespace mlir

namespace spirula::tricks {

// True only if `mlir::verify` would succeed. False for an invalid op, and for an unusual one, which
// is left to `mlir::verify`. It may emit diagnostics.
bool isPlainlyValid(mlir::Operation& module);

}  // namespace spirula::tricks
