#include "passes/pipeline.h"

namespace spirula {

void runPipeline(const PassContext& context, FunctionRef<void(const Pass&)> runPass) {
  const auto run = [&](std::string_view name) { runPass(*findPass(name)); };
  const bool isShader = context.target.isShader, optimize = context.options.optimize;

  run("shader-forms");
  run("features");
  run("dynamic-shared");
  run("traps");
  // The calls that a shader cannot make go first. Promotion then removes most pointers in memory,
  // and -O1 shrinks what all later passes must read.
  if (isShader || optimize) {
    run("inline");
    run("promote");
    run(optimize ? "simplify" : "dead-code");
  }
  // OpenCL's drivers bring a whole optimiser, and Vulkan's leave more to the producer.
  const bool tunes = optimize && isShader;
  if (tunes) run("unroll");
  run("freeze");
  if (isShader) run("images");

  // These may add workgroup memory, read built-ins, and emit integers and vectors of any size.
  if (isShader) run("printf");
  run("groups");
  run("math");
  // Splitting comes before memory, which then sees no long vector and no vector of pointers.
  run("vectors");
  if (isShader) run("addresses");
  if (isShader) run("program-memory");
  // Only now are all addresses offsets: `math` makes those of vload and vstore.
  run("shrink-integers");
  // A shader's arguments become the variables that its pointers are resolved to.
  run("kernel-interface");
  run("bulk-memory");
  run(isShader ? "logical-pointers" : "physical-pointers");
  if (isShader) run("visibility");
  // Last, since every pass above may emit scalars that the target lacks.
  run("widths");
  run("scopes");

  if (optimize) run("inline-helpers");
  // Legalisation turns a math function's pointer argument into a store.
  if (tunes) run("promote-typed");
  run(optimize ? "simplify-legal" : "dead-code");
  // Only now do all pointers name their variables, and all operations show their cost.
  if (tunes) {
    run("uniform-reads");
    run("tune");
  }
  run("float-controls");
  run("float-modes");
  run("structurize");
}

}  // namespace spirula
