// Tells kernels which of their buffers overlap no other, as far as their launches show it. A driver
// may then move loads past stores.
#include <llvm/ADT/SmallBitVector.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/Dominance.h>
#include <mlir/Pass/Pass.h>

#include "mlir_plugin/passes.h"
#include "mlir_plugin/views.h"

namespace spirula::mlir_plugin {
namespace {

using namespace mlir;

// An allocation overlaps no buffer that was there before it.
bool isAllocatedAfter(Value buffer, Value other, const DominanceInfo& dominance) {
  Operation* op = buffer.getDefiningOp();
  return isa_and_present<gpu::AllocOp, memref::AllocOp, memref::AllocaOp>(op) &&
         dominance.properlyDominates(other, op);
}

// A bit for each argument.
llvm::SmallBitVector unaliasedArguments(gpu::LaunchFuncOp launch, const DominanceInfo& dominance) {
  SmallVector<std::pair<unsigned, Value>> buffers;
  for (const auto [index, argument] : llvm::enumerate(launch.getKernelOperands())) {
    if (isa<MemRefType>(argument.getType())) buffers.emplace_back(index, sourceOfViews(argument));
  }
  llvm::SmallBitVector unaliased(launch.getNumKernelOperands());
  for (const auto& own : buffers) {
    unaliased[own.first] = llvm::all_of(buffers, [&](const auto& other) {
      return &other == &own || isAllocatedAfter(own.second, other.second, dominance) ||
             isAllocatedAfter(other.second, own.second, dominance);
    });
  }
  return unaliased;
}

struct NoAlias : PassWrapper<NoAlias, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NoAlias)
  StringRef getArgument() const override { return "spirula-noalias"; }
  StringRef getDescription() const override {
    return "Mark kernel arguments that overlap no other";
  }

  void runOnOperation() override {
    SymbolTableCollection symbols;
    DenseMap<gpu::GPUFuncOp, llvm::SmallBitVector> inAllLaunches;
    getOperation().walk([&](gpu::LaunchFuncOp launch) {
      auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(launch, launch.getKernel());
      if (!kernel) return;
      const llvm::SmallBitVector unaliased =
          unaliasedArguments(launch, getAnalysis<DominanceInfo>());
      inAllLaunches.try_emplace(kernel, unaliased).first->second &= unaliased;
    });
    for (auto& [kernel, unaliased] : inAllLaunches) {
      for (const unsigned index : unaliased.set_bits())
        kernel.setArgAttr(index, "llvm.noalias", UnitAttr::get(&getContext()));
    }
  }
};

}  // namespace

void registerNoAliasPass() { PassRegistration<NoAlias>(); }

}  // namespace spirula::mlir_plugin
