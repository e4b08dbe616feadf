#include "ir/annotations.h"
#include "ir/interface_variables.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {
namespace {

bool isHint(ExecutionMode mode) {
  using enum ExecutionMode;
  return mode == LocalSizeHint || mode == VecTypeHint || mode == MaxWorkgroupSizeINTEL ||
         mode == MaxWorkDimINTEL || mode == NoGlobalOffsetINTEL || mode == NumSIMDWorkitemsINTEL ||
         mode == Initializer || mode == Finalizer;
}

// A device runs nothing unasked.
void announceConstructor(const Module& m, const view::Mode& mode, const PassContext& context) {
  const bool isFirst = mode.mode == ExecutionMode::Initializer;
  if (context.target.isShader && isFirst) return;  // The record tells its host.
  const std::string_view what = isFirst ? "constructors" : "destructors";
  if (context.target.isShader) {
    fail(mode.inst->loc, "a shader cannot run global destructors; call them from a kernel");
  }
  context.diagnostics.warning(
      mode.inst->loc, "few drivers run global {}; launch the kernel '{}' once, {} all others", what,
      nameOf(m, mode.function), isFirst ? "before" : "after");
}

bool keeps(const Module& m, const view::Mode& mode, const PassContext& context) {
  const Target& target = context.target;
  // The kernel's interface has these on every target.
  if (mode.mode == ExecutionMode::LocalSize || mode.mode == ExecutionMode::SubgroupSize)
    return true;
  // A shader says this of each operation.
  if (mode.mode == ExecutionMode::ContractionOff) return !target.isShader;
  if (mode.mode == ExecutionMode::Initializer || mode.mode == ExecutionMode::Finalizer) {
    announceConstructor(m, mode, context);
  }
  if (isHint(mode.mode)) return !target.isShader && takesHint(target, mode.mode);
  const auto number = static_cast<uint32_t>(mode.mode);
  if (allowsEnumerant(target, OperandKind::ExecutionMode, number, mode.parameters)) return true;
  context.diagnostics.warning(mode.inst->loc,
                              "execution mode {} is dropped, since {} does not allow it",
                              spec::nameOf(mode.mode), target.name);
  return false;
}

}  // namespace

void filterExecutionModes(Module& m, const PassContext& context) {
  recordConstructors(m);
  std::erase_if(m.executionModes, [&](Id id) { return !keeps(m, view::Mode{m[id]}, context); });
}

}  // namespace spirula::legalize
