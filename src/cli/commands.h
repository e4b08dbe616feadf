// The list of commands.
#pragma once

#include "cli/command.h"

namespace spirula::cli {

inline constexpr std::string_view kTagline =
    "Compiles MLIR, LLVM IR and OpenCL C to SPIR-V, and lifts SPIR-V back.";

inline constexpr const Command* kCommands[] = {
    &kCompileCommand, &kLinkCommand,  &kLiftCommand, &kFmtCommand,    &kCheckCommand,
    &kInfoCommand,    &kTypeCommand,  &kOpsCommand,  &kMangleCommand, &kDemangleCommand,
    &kRunCommand,     &kGraphCommand, &kOptCommand,  &kManualCommand, &kCompletionCommand,
};

}  // namespace spirula::cli
