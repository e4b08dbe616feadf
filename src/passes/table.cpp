#include "passes/table.h"

#include <algorithm>

#include "passes/legalize/features/features.h"
#include "passes/legalize/float_controls.h"
#include "passes/legalize/freeze.h"
#include "passes/legalize/groups/groups.h"
#include "passes/legalize/groups/scopes.h"
#include "passes/legalize/images/images.h"
#include "passes/legalize/interface/dynamic_shared.h"
#include "passes/legalize/interface/float_modes.h"
#include "passes/legalize/interface/kernel_interface.h"
#include "passes/legalize/interface/program_memory.h"
#include "passes/legalize/math/math.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/bulk.h"
#include "passes/legalize/memory/logical.h"
#include "passes/legalize/memory/physical.h"
#include "passes/legalize/memory/visibility.h"
#include "passes/legalize/printf/printf.h"
#include "passes/legalize/shader_forms.h"
#include "passes/legalize/traps.h"
#include "passes/legalize/vectors/vectors.h"
#include "passes/legalize/widths/widths.h"
#include "passes/opt/dead_code.h"
#include "passes/opt/forward_memory.h"
#include "passes/opt/hoist.h"
#include "passes/opt/idioms.h"
#include "passes/opt/if_convert.h"
#include "passes/opt/inline.h"
#include "passes/opt/merge_tails.h"
#include "passes/opt/narrow_floats.h"
#include "passes/opt/optimize_spirv.h"
#include "passes/opt/promote.h"
#include "passes/opt/shrink_integers.h"
#include "passes/opt/simplify.h"
#include "passes/opt/tune.h"
#include "passes/opt/uniform_reads.h"
#include "passes/opt/unroll.h"
#include "passes/structurize/structurize.h"

namespace spirula {
namespace {

using enum Rule;

// In the order of the pipeline.
constexpr Pass kPasses[] = {
    {"shader-forms",
     "Say for a kernel what the input says in a shader's terms",
     legalize::shaderForms,
     {NoMerges}},
    {"features",
     "Keep, lower, drop or refuse what only some targets have",
     legalize::features,
     {NoMerges}},
    {"dynamic-shared", "Make workgroup memory that the launch sizes a last argument",
     legalize::dynamicShared},
    {"traps",
     "Make a trap return from every function up to the kernel",
     legalize::traps,
     {NoMerges},
     {NoTraps}},
    {"inline",
     "Inline what pays, and what a shader cannot call",
     opt::inlineCalls,
     {NoMerges},
     {PlainCalls}},
    {"promote", "Turn local variables into values", opt::promote, {NoMerges}},
    {"simplify", "Fold and share pre-legal values, and fold branches", opt::simplify, {NoMerges}},
    {"unroll",
     "Unroll loops that run once, or index a private array or a table",
     opt::unroll,
     {NoMerges}},
    {"dead-code", "Drop the instructions and variables that nothing needs", opt::deadCode},
    {"freeze", "Give each frozen value one definition", legalize::freeze, {NoMerges}, {NoFreezes}},
    {"images",
     "Give a shader Vulkan's images and samplers, with OpenCL's results",
     legalize::images,
     {NoMerges, PlainCalls}},
    {"printf",
     "Make a shader's printf write to a buffer",
     legalize::printfCalls,
     {NoMerges, PlainCalls}},
    {"groups",
     "Lower barriers, and group and subgroup operations",
     legalize::groups,
     {NoMerges},
     {LegalGroups}},
    {"math",
     "Expand the functions and conversions that the target lacks",
     legalize::math,
     {NoMerges},
     {LegalMath}},
    {"vectors",
     "Split vectors of a length that the target lacks",
     legalize::vectors,
     {NoMerges},
     {LegalVectors}},
    {"addresses",
     "Decide which of a shader's kernels take device addresses",
     legalize::addresses,
     {PlainCalls, LegalVectors}},
    {"program-memory",
     "Have a shader's host provide its variables, large tables and samplers",
     legalize::programMemory,
     {PlainCalls, LegalVectors}},
    {"shrink-integers", "Compute in 32 bits what provably fits", opt::shrinkIntegers, {NoMerges}},
    {"kernel-interface",
     "Give kernels their arguments and built-ins as the API does",
     legalize::kernelInterface,
     {NoMerges},
     {LegalInterface}},
    {"bulk-memory",
     "Turn long copies, moves and fills into loops",
     legalize::bulkMemory,
     {NoMerges},
     {LegalBulkMemory}},
    {"logical-pointers",
     "Resolve a shader's pointers to variables and access chains",
     legalize::logicalPointers,
     {NoMerges, PlainCalls, LegalVectors, LegalInterface, LegalBulkMemory},
     {TypedPointers}},
    {"visibility",
     "Tell a shader's driver which buffers alias, and who sees a write",
     legalize::visibility,
     {TypedPointers}},
    {"physical-pointers",
     "Give a kernel's pointers pointee types",
     legalize::physicalPointers,
     {NoMerges, LegalVectors, LegalBulkMemory},
     {TypedPointers}},
    {"widths",
     "Emulate the integer and float types that the target lacks",
     legalize::widths,
     {NoMerges, LegalVectors, TypedPointers},
     {LegalWidths}},
    {"scopes", "Give atomics and barriers the scopes and orderings that OpenCL allows",
     legalize::scopes},
    {"inline-helpers",
     "Inline the short or single calls that legalisation made",
     opt::inlineHelpers,
     {NoMerges}},
    {"promote-typed", "Turn typed local variables into values", opt::promoteTyped, {TypedPointers}},
    {"simplify-legal",
     "Like simplify, and bring in nothing that the target lacks",
     opt::simplifyLegal,
     {NoMerges, LegalWidths}},
    {"uniform-reads",
     "Make NonWritable the buffers that a whole workgroup reads alike",
     opt::uniformReads,
     {TypedPointers}},
    {"tune",
     "Run the next six on one function after another",
     opt::tune,
     {NoMerges, TypedPointers, LegalWidths}},
    {"narrow-floats",
     "Do in f32 what a shader needlessly does in f64",
     opt::tuneOnly<opt::narrowFloats>,
     {LegalWidths},
     {},
     "tune"},
    {"hoist",
     "Move a shader's invariants out of loops",
     opt::tuneOnly<opt::hoist>,
     {NoMerges, TypedPointers},
     {},
     "tune"},
    {"forward-memory",
     "Share a shader's loads across blocks, and drop its dead stores",
     opt::tuneOnly<opt::forwardMemory>,
     {NoMerges, TypedPointers},
     {},
     "tune"},
    {"if-convert",
     "Turn a shader's short branches into selects",
     opt::tuneOnly<opt::ifConvert>,
     {NoMerges, LegalWidths},
     {},
     "tune"},
    {"merge-tails",
     "Make one access of the two with which a branch's arms end",
     opt::tuneOnly<opt::mergeTails>,
     {NoMerges, TypedPointers},
     {},
     "tune"},
    {"idioms",
     "Find a shader's selects, minima, maxima, clamps and bit fields",
     opt::tuneOnly<opt::idioms>,
     {LegalWidths},
     {},
     "tune"},
    {"float-controls",
     "Say in the target's terms how strict each float operation is",
     legalize::floatControls,
     {},
     {LegalFloatFlags}},
    {"float-modes", "Ask the device to keep special floats and subnormals", legalize::floatModes},
    {"structurize",
     "Give control flow the merges that shaders demand",
     structurize,
     {NoMerges},
     {Structured}},
    {"optimize-spirv", "Inline, promote and simplify a valid module, keeping its merges",
     opt::optimizeSpirv},
};

}  // namespace

std::span<const Pass> allPasses() { return kPasses; }

const Pass* findPass(std::string_view name) {
  const Pass* found = std::ranges::find(kPasses, name, &Pass::name);
  return found != std::end(kPasses) ? found : nullptr;
}

}  // namespace spirula
