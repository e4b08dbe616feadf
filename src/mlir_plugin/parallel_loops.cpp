// Finds the loops whose iterations are independent, with upstream's affine analysis.
#include <mlir/Dialect/Affine/Analysis/AffineAnalysis.h>
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Affine/Utils.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Pass/Pass.h>

#include "mlir_plugin/passes.h"
#include "mlir_plugin/views.h"

namespace spirula::mlir_plugin {
namespace {

using namespace mlir;

void raise(scf::ForOp loop) {
  const Value low = loop.getLowerBound(), high = loop.getUpperBound();
  const int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (step <= 0 || loop.getUnsignedCmp() || !affine::isValidSymbol(low) ||
      !affine::isValidSymbol(high))
    return;
  IRRewriter b(loop);
  const AffineMap symbol = b.getSymbolIdentityMap();
  auto raised = affine::AffineForOp::create(b, loop.getLoc(), low, symbol, high, symbol, step,
                                            loop.getInitArgs(), [](auto&&...) {});
  Operation* yield = loop.getBody()->getTerminator();
  b.setInsertionPoint(yield);
  b.replaceOpWithNewOp<affine::AffineYieldOp>(yield, yield->getOperands());
  b.mergeBlocks(loop.getBody(), raised.getBody(), raised.getBody()->getArguments());
  b.replaceOp(loop, raised);
}

struct RaiseLoops : PassWrapper<RaiseLoops, InterfacePass<FunctionOpInterface>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RaiseLoops)
  StringRef getArgument() const override { return "spirula-raise-loops"; }
  StringRef getDescription() const override { return "Make an affine.for of an scf.for"; }
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<affine::AffineDialect>();
  }

  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) { raise(loop); });
  }
};

// The same for all views of one piece of memory, and null if it may be any.
const void* memoryOf(Value buffer) {
  buffer = sourceOfViews(buffer);
  if (auto global = buffer.getDefiningOp<memref::GetGlobalOp>())
    return global.getNameAttr().getAsOpaquePointer();
  Block* block = buffer.getParentBlock();
  const bool isOwn = isa<BlockArgument>(buffer)
                         ? block->isEntryBlock() && isa<FunctionOpInterface>(block->getParentOp())
                         : isa<memref::AllocOp, memref::AllocaOp>(buffer.getDefiningOp());
  return isOwn ? buffer.getAsOpaquePointer() : nullptr;
}

// Upstream's analysis takes any two memrefs to be apart, and any two elements of one.
bool mayHideDependences(affine::AffineForOp loop) {
  SetVector<Value> used, written;
  loop.walk([&](Operation* op) {
    if (auto read = dyn_cast<affine::AffineReadOpInterface>(op)) used.insert(read.getMemRef());
    if (auto write = dyn_cast<affine::AffineWriteOpInterface>(op))
      written.insert(write.getMemRef());
  });
  used.insert_range(written);
  for (const Value target : written) {
    // A view that the loop makes differs from one iteration to the next.
    const bool varies =
        !loop.isDefinedOutsideOfLoop(target) && memoryOf(target) != target.getAsOpaquePointer();
    if (varies || target.getDefiningOp<memref::ReinterpretCastOp>()) return true;
    for (const Value other : used) {
      const void *first = memoryOf(target), *second = memoryOf(other);
      if (other != target && (!first || !second || first == second)) return true;
    }
  }
  return false;
}

struct Parallelize : PassWrapper<Parallelize, InterfacePass<FunctionOpInterface>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Parallelize)
  StringRef getArgument() const override { return "spirula-parallelize"; }
  StringRef getDescription() const override { return "As affine-parallelize, but aware of views"; }

  void runOnOperation() override {
    SmallVector<affine::AffineForOp> loops;
    getOperation().walk<WalkOrder::PreOrder>([&](affine::AffineForOp loop) {
      if (affine::isLoopParallel(loop) && !mayHideDependences(loop)) loops.push_back(loop);
    });
    for (const affine::AffineForOp loop : loops) (void)affine::affineParallelize(loop);
  }
};

}  // namespace

void registerLoopPasses() {
  PassRegistration<RaiseLoops>();
  PassRegistration<Parallelize>();
}

}  // namespace spirula::mlir_plugin
