// An OpenCL kernel keeps its parameters, but for those of types that the host cannot name.
#include <algorithm>
#include <bit>

#include "ir/rewriter.h"
#include "passes/legalize/interface/prologue.h"
#include "passes/legalize/interface/steps.h"
#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {
namespace {

// An integer, or a vector of them, with the bytes that the host passes for the type.
Id carrierOf(Module& m, const Target& target, Id type, Loc loc) {
  const uint32_t laneBytes = std::bit_ceil(static_cast<uint32_t>(ceilDiv(bitWidth(m, type), 8)));
  const uint32_t bytes = laneBytes * std::bit_ceil(laneCount(m, type));
  uint32_t unit = std::min(laneBytes, 8U);
  if (!canStoreInt(target, StorageClass::CrossWorkgroup, unit)) unit = kWordBytes;
  if (bytes < unit || bytes / unit > 16) {
    fail(loc, "{} has no type with the size of this {} argument; pass it in a buffer", target.name,
         describeType(m, type));
  }
  const Id scalar = intType(m, 8 * unit);
  return bytes == unit ? scalar : vectorType(m, scalar, bytes / unit);
}

// Reads the parameter's value from the bytes of its carrier.
Id unpack(Builder& b, Layout& layout, Id carrier, Id type) {
  return joinPieces(b, layout, type, splitValue(b, layout, carrier));
}

}  // namespace

void widenKernelArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels) {
  Layout layout(m);
  Builder b(m);
  Replacements replacements;
  for (const Kernel& kernel : kernels) {
    Function& function = *kernel.function;
    const size_t before = replacements.size();
    for (Id& param : function.params) {
      if (hasDecoration(m, param, Decoration::Binding)) {
        removeDecoration(m, param, Decoration::DescriptorSet);
        removeDecoration(m, param, Decoration::Binding);
      }
      const Inst& old = m[param];
      const Id scalar = scalarOf(m, old.type);
      if (canStoreScalar(m, target, StorageClass::CrossWorkgroup, scalar)) continue;
      const Id carrier =
          m.create(Op::FunctionParameter, carrierOf(m, target, old.type, old.loc), {}, old.loc);
      if (!nameOf(m, param).empty()) setName(m, carrier, nameOf(m, param));
      emitPrologue(b, function,
                   [&] { replacements.add(param, unpack(b, layout, carrier, old.type)); });
      param = carrier;
    }
    if (replacements.size() == before) continue;
    replacements.apply(m, function);
    updateFunctionType(m, function);
  }
}

}  // namespace spirula::legalize
