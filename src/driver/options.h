// What a user can ask of a compilation.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "passes/context.h"
#include "spec/spec.h"
#include "support/diagnostics.h"
#include "target/target.h"

namespace spirula {

class ClangBatches;

struct CompileOptions {
  std::optional<Target> target;  // Without one, the input decides.
  std::vector<Extension> extensions;
  std::vector<Capability> without;
  std::optional<bool> optimize;  // By default, for kernels but not for SPIR-V.
  bool debugLines = false;
  bool debugInfo = false;             // Functions, scopes, types and variables too.
  bool nonSemanticDebugInfo = false;  // A kernel then gets the set that shaders have.
  bool pushConstants = false;
  bool fastMath = false;
  bool preserveDenormals = false;
  bool debugPrintf = false;
  bool allowUnknownIntrinsics = false;
  Pointers pointers = Pointers::AsNeeded;
  bool roundDivideAndSqrt = false;
  uint32_t constantBufferBytes = 0;
  Workarounds workarounds;
  const ClspvLayout* clspv = nullptr;
  Warnings warnings = Warnings::Shown;
  uint32_t indexBits = 0;                    // Zero leaves it to the input.
  bool skipTearDown = false;                 // The process ends soon, so memory may be left to it.
  std::string moduleName;                    // Which one, of several modules in the input.
  std::vector<std::string> clangFlags;       // For OpenCL C.
  std::vector<std::string> specializations;  // Each is "ID=VALUE"; see `kFreezeFlag`.
  bool keepsArgumentTypes = false, splitsMultiplyAdd = false;  // As in `ImportOptions`.
  bool recordSignatures = false;  // For a `gpu.binary`; see reflect/mlir_signature.h.
  std::function<void(const std::string& path)> onHeader;  // Told of each that OpenCL C includes.
  std::shared_ptr<ClangBatches> clangBatches;             // For a command with many inputs.

  unsigned threads = 0;  // Zero stands for one on each core.
  bool verifyEach = false;
  bool timePasses = false;
  std::vector<std::string> printAfter;  // Names of passes, or "all".
  // All that `applyOption` took, for an input that has options of its own to go before them.
  std::vector<std::pair<std::string, std::string>> applied;

  unsigned threadCount() const;
};

// Takes one option of `spirula compile`, by its long name, and passes over any other. Returns what
// is wrong with it, if anything: an error, or a warning if the option still took effect.
std::optional<Diagnostic> applyOption(CompileOptions& options, std::string_view name,
                                      const std::string& value);

// The words of a list such as "A,B" or "A B".
std::vector<std::string_view> splitList(std::string_view list);

// Adds the extensions in a list such as "A,B" or "all". Returns the names that are unknown.
std::vector<std::string> addExtensions(CompileOptions& options, std::string_view list);

PassOptions passOptions(const CompileOptions& options);

// The target with the options' extensions, and without the capabilities that they take away.
Target withFlags(Target target, const CompileOptions& options);
// For kernels: the user's target, or else the input's. See `ImportOptions::chooseTarget`.
Target chooseTarget(const Target& declared, bool isBinding, const CompileOptions& options);

}  // namespace spirula
