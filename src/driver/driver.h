// Whole compilations, from an input of any kind. Errors are reported to the diagnostics and end in
// an exception, so call these inside `Diagnostics::guard`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "driver/options.h"
#include "ir/global_order.h"
#include "ir/module.h"
#include "ir/named_module.h"
#include "passes/table.h"
#include "target/import_options.h"

namespace spirula {

class SpecValues;
class StageTimer;

// A legal module that declares what it needs, and has passed the verifier.
struct VerifiedModule {
  std::string name;  // Its symbol, if the input is MLIR.
  Module module;
  GlobalOrder globals;
  bool isWellTyped;                          // See `verify`.
  std::shared_ptr<debug::Info> debugInfo{};  // What `loadForLlvm` has taken out of the module.

  // For whatever needs more of a module than the validator does; `action` names it.
  void requireWellTyped(std::string_view action) const;
};

struct Binary {
  std::string name;  // As in `VerifiedModule`.
  std::vector<uint32_t> words;
};

enum class Repairs : uint8_t {
  Allowed,  // SPIR-V and dialect text gain the declarations that they lack.
  Refused,
};

// At least one module, and more only if the input is MLIR with several. The source has been through
// `decodeText`.
std::vector<VerifiedModule> compile(const Source& source, const CompileOptions& options,
                                    Diagnostics& diagnostics, Repairs repairs = Repairs::Allowed);

// The same for those who want only the words, which lets threads share a large input.
std::vector<Binary> compileToBinaries(const Source& source, const CompileOptions& options,
                                      Diagnostics& diagnostics);

// The same for a command that works on one module: of several, it takes the first, with a note.
VerifiedModule compileOne(const Source& source, const CompileOptions& options,
                          Diagnostics& diagnostics);

// For SPIR-V that was made in memory: declares what it needs, and verifies it.
VerifiedModule finishModule(Module module, const CompileOptions& options, Diagnostics& diagnostics);

// For SPIR-V that another tool made: it keeps what it declares, and gains what it lacks.
VerifiedModule repairModule(Module module, Listed listed, const CompileOptions& options,
                            Diagnostics& diagnostics);

// The steps of `compile` for kernels, between which `link` works. The first leaves `chooseTarget`.
ImportOptions importOptions(const CompileOptions& options);
VerifiedModule compilePreLegal(NamedModule named, const Target& target,
                               const CompileOptions& options, StageTimer& timer,
                               Diagnostics& diagnostics, const debug::Info* debugInfo = nullptr);
// For the values that are still unused: those for SPIR-V, and for what legalisation has added.
void finishSpecializing(std::span<VerifiedModule> modules, SpecValues& values,
                        const CompileOptions& options, Diagnostics& diagnostics);

// From one dump (dump.h) to another, with a check before and after each pass.
std::string runPasses(const Source& source, std::span<const Pass* const> passes,
                      CompileOptions options, Diagnostics& diagnostics);

std::vector<uint32_t> toWords(const VerifiedModule& verified);

}  // namespace spirula
