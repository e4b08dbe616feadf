// MLIR with host code: `gpu.binary`, and whole programs. Like `compile`, all here end in an
// exception after an error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver/options.h"
#include "ir/named_module.h"

namespace spirula {

// The SPIR-V in each `gpu.binary`.
std::vector<NamedModule> readGpuBinaries(const Source& source, const CompileOptions& options,
                                         Diagnostics& diagnostics);

// The input as text, with a `gpu.binary` for each of its kernels' modules.
std::string compileToGpuBinaries(const Source& source, CompileOptions options,
                                 Diagnostics& diagnostics);

// The command that makes kernels of a program.
std::string describePipeline(const Source& source, Diagnostics& diagnostics);

// Whether `spirula run` is to run a function for the host, and not one kernel.
bool isHostProgram(const Source& source, std::string_view entry, Diagnostics& diagnostics);

struct HostProgram {
  std::string text;                              // For mlir-runner's standard input.
  std::vector<std::string> commands, arguments;  // The first command that exists runs it.
  std::string ports;                             // See `describe` in mlir_plugin/runner_text.h.
};
HostProgram compileHostProgram(const Source& source, std::string_view entry,
                               const CompileOptions& options, Diagnostics& diagnostics);

}  // namespace spirula
