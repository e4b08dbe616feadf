// One module from several inputs of any kind.
#pragma once

#include <span>

#include "driver/driver.h"
#include "driver/flags.h"

namespace spirula {

inline constexpr Flag kCreateLibraryFlag{
    "--create-library", "",
    "Keep the exports, and allow missing symbols; the default if there is no kernel"};

// As for `compile`, but the sources, which must outlive the diagnostics, need no `decodeText`.
VerifiedModule link(std::span<const Source> sources, bool makesLibrary,
                    const CompileOptions& options, Diagnostics& diagnostics);

// Whether this is an OpenCL module for a target that has only shaders. `link` compiles that anew.
bool needsRecompiling(const Module& spirv, const CompileOptions& options);

}  // namespace spirula
