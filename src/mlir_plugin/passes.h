// The passes of the plugin for mlir-opt. docs/mlir-programs.md says what each does.
#pragma once

#include <string_view>

namespace spirula::mlir_plugin {

// On a function: its type before bufferization.
inline constexpr std::string_view kDeclaredType = "spirula.declared_type";

void registerKernelPasses();
void registerLoopPasses();
void registerDeviceBuffersPass();
void registerNoAliasPass();

}  // namespace spirula::mlir_plugin
