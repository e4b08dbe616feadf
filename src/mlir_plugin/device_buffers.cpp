// Moves to the device each buffer whose elements the host never touches.
#include <llvm/ADT/EquivalenceClasses.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Pass/Pass.h>

#include "mlir_plugin/passes.h"

namespace spirula::mlir_plugin {
namespace {

using namespace mlir;

bool isBuffer(Value value) { return isa<BaseMemRefType>(value.getType()); }

bool isContiguous(Value value) {
  const auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.getLayout().isIdentity() && !type.getMemorySpace();
}

bool isReturn(Operation* op) {
  return op->hasTrait<OpTrait::ReturnLike>() && isa<FunctionOpInterface>(op->getParentOp());
}

// Whether the op only hands its buffers on, or asks for their shapes.
bool onlyForwards(Operation* op) {
  if (isa<memref::ExtractAlignedPointerAsIndexOp>(op)) {
    // Deallocation compares addresses, at once or in a table.
    return llvm::all_of(op->getUsers(), llvm::IsaPred<arith::CmpIOp, memref::StoreOp>);
  }
  return op->getName().getDialectNamespace() == "scf" ||
         isa<memref::SubViewOp, memref::CastOp, memref::ReinterpretCastOp, memref::ExpandShapeOp,
             memref::CollapseShapeOp, memref::TransposeOp, memref::ExtractStridedMetadataOp,
             memref::DimOp, memref::DeallocOp, arith::SelectOp>(op);
}

bool isConstantGlobal(Operation* op) {
  auto use = dyn_cast_if_present<memref::GetGlobalOp>(op);
  return use && SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, use.getNameAttr())
                    .getConstant();
}

// Sorts the host's buffers into sets that may alias, each of which moves as a whole.
class Placement {
 public:
  explicit Placement(FunctionOpInterface function) {
    for (Block& block : function.getFunctionBody()) {
      for (const Value argument : llvm::make_filter_range(block.getArguments(), isBuffer))
        note(argument, block.isEntryBlock() && isContiguous(argument) ? kNone : kOnHost);
    }
    function.getFunctionBody().walk([&](Operation* op) { visit(op); });
    for (const auto& [value, use] : uses_) sets_[aliases_.getLeaderValue(value)] |= use;
  }

  bool moves(Value value) const { return (useOf(value) & (kOnHost | kInKernel)) == kInKernel; }
  bool isWritten(Value value) const { return (useOf(value) & kWritten) != 0; }

 private:
  enum Use : uint8_t { kNone = 0, kOnHost = 1, kInKernel = 2, kWritten = 4 };

  unsigned useOf(Value value) const {
    return aliases_.contains(value) ? sets_.lookup(aliases_.getLeaderValue(value)) : 0;
  }

  void note(Value value, unsigned use) {
    aliases_.insert(value);
    uses_.emplace_back(value, use);
  }

  static unsigned useBy(Operation* op, Value value) {
    if (isReturn(op) || isa<memref::AllocOp>(op) || isConstantGlobal(op))
      return isContiguous(value) ? kNone : kOnHost;
    return onlyForwards(op) ? kNone : kOnHost;
  }

  void visit(Operation* op) {
    auto operands = llvm::make_filter_range(op->getOperands(), isBuffer);
    if (auto launch = op->getParentOfType<gpu::LaunchOp>(); launch || isa<gpu::LaunchFuncOp>(op)) {
      const bool onlyReads = isa<memref::LoadOp, memref::DimOp>(op);
      for (Value value : operands) {
        if (launch && launch.getBody().isAncestor(value.getParentRegion())) continue;
        note(value, onlyReads ? kInKernel : kInKernel | kWritten);
      }
      return;
    }
    if (isa<gpu::LaunchOp>(op)) return;
    SmallVector<Value> buffers(operands);
    llvm::append_range(buffers, llvm::make_filter_range(op->getResults(), isBuffer));
    for (Region& region : op->getRegions()) {
      for (Block& block : region) {
        llvm::append_range(buffers, llvm::make_filter_range(block.getArguments(), isBuffer));
        if (block.mightHaveTerminator())
          llvm::append_range(buffers,
                             llvm::make_filter_range(block.back().getOperands(), isBuffer));
      }
    }
    for (const Value value : buffers) {
      note(value, useBy(op, value));
      if (!isReturn(op)) aliases_.unionSets(buffers[0], value);
    }
  }

  llvm::EquivalenceClasses<Value> aliases_;
  SmallVector<std::pair<Value, unsigned>> uses_;
  DenseMap<Value, unsigned> sets_;
};

SmallVector<Value> dynamicSizes(OpBuilder& b, Value buffer) {
  SmallVector<Value> sizes;
  for (const auto [axis, size] : llvm::enumerate(cast<MemRefType>(buffer.getType()).getShape())) {
    if (ShapedType::isDynamic(size))
      sizes.push_back(
          memref::DimOp::create(b, buffer.getLoc(), buffer, static_cast<int64_t>(axis)));
  }
  return sizes;
}

Value allocate(OpBuilder& b, Value like, ValueRange sizes) {
  return gpu::AllocOp::create(b, like.getLoc(), like.getType(), Type(), {}, sizes, {}).getMemref();
}

void copy(OpBuilder& b, Value to, Value from) {
  gpu::MemcpyOp::create(b, to.getLoc(), Type(), ValueRange(), to, from);
}

void release(OpBuilder& b, Value buffer) {
  gpu::DeallocOp::create(b, buffer.getLoc(), Type(), ValueRange(), buffer);
}

// Only at run time is it known which allocation comes out of a branch or a loop.
void releaseUnlessAmong(OpBuilder& b, Value buffer, ArrayRef<Value> others) {
  const Location loc = buffer.getLoc();
  const auto addressOf = [&](Value value) -> Value {
    return memref::ExtractAlignedPointerAsIndexOp::create(b, loc, value);
  };
  Value isOwn;
  for (const Value other : others) {
    if (buffer.getDefiningOp<gpu::AllocOp>() && other.getDefiningOp<gpu::AllocOp>()) continue;
    const Value address = addressOf(buffer);
    const Value differs =
        arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ne, address, addressOf(other));
    isOwn = isOwn ? arith::AndIOp::create(b, loc, isOwn, differs) : differs;
  }
  if (!isOwn) return release(b, buffer);
  OpBuilder inside = scf::IfOp::create(b, loc, isOwn, false).getThenBodyBuilder();
  release(inside, buffer);
}

// Host memory that has a copy on the device for as long as the function runs.
struct Mirror {
  Value host, device;
  bool isWritten;
};

Mirror mirror(OpBuilder& b, Value host, bool isWritten) {
  const auto uses = llvm::to_vector(llvm::make_pointer_range(host.getUses()));
  const Value device = allocate(b, host, dynamicSizes(b, host));
  copy(b, device, host);
  for (OpOperand* use : uses) use->set(device);
  return {host, device, isWritten};
}

void leave(OpBuilder& b, Operation* exit, ArrayRef<OpOperand*> results, ArrayRef<Mirror> mirrors) {
  b.setInsertionPoint(exit);
  SetVector<Value> finished;
  for (OpOperand* result : results) {
    if (result->getOwner() != exit) continue;
    const Value device = result->get();
    result->set(memref::AllocOp::create(b, exit->getLoc(), cast<MemRefType>(device.getType()),
                                        dynamicSizes(b, device)));
    copy(b, result->get(), device);
    finished.insert(device);
  }
  for (const Mirror& each : mirrors) {
    if (each.isWritten) copy(b, each.host, each.device);
    finished.insert(each.device);
  }
  for (const auto [index, device] : llvm::enumerate(finished)) {
    releaseUnlessAmong(b, device, finished.getArrayRef().drop_front(index + 1));
  }
}

struct DeviceBuffers : PassWrapper<DeviceBuffers, InterfacePass<FunctionOpInterface>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DeviceBuffers)
  StringRef getArgument() const override { return "spirula-device-buffers"; }
  StringRef getDescription() const override { return "Keep what only kernels use on the device"; }
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<arith::ArithDialect, gpu::GPUDialect, memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    FunctionOpInterface function = getOperation();
    if (function.isExternal()) return;
    const Placement placement(function);
    SmallVector<Operation*> globals, allocations, exits;
    SmallVector<OpOperand*> results;
    function.walk([&](Operation* op) {
      if (isa<memref::GetGlobalOp>(op) && placement.moves(op->getResult(0))) globals.push_back(op);
      if (isa<memref::AllocOp>(op) && placement.moves(op->getResult(0))) allocations.push_back(op);
      if (isa<memref::DeallocOp>(op) && placement.moves(op->getOperand(0)))
        allocations.push_back(op);
      if (!isReturn(op)) return;
      exits.push_back(op);
      for (OpOperand& result : op->getOpOperands()) {
        if (placement.moves(result.get())) results.push_back(&result);
      }
    });

    OpBuilder b = OpBuilder::atBlockBegin(&function.front());
    SmallVector<Mirror> mirrors;
    for (const BlockArgument argument : function.getArguments()) {
      if (placement.moves(argument))
        mirrors.push_back(mirror(b, argument, placement.isWritten(argument)));
    }
    for (Operation* global : globals) {
      Operation* hoisted = b.clone(*global);
      global->replaceAllUsesWith(hoisted);
      mirrors.push_back(mirror(b, hoisted->getResult(0), false));
    }
    for (Operation* global : globals) global->erase();
    for (Operation* op : allocations) {
      b.setInsertionPoint(op);
      if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
        alloc.replaceAllUsesWith(allocate(b, alloc, alloc.getDynamicSizes()));
      } else {
        release(b, op->getOperand(0));
      }
      op->erase();
    }
    for (Operation* exit : exits) leave(b, exit, results, mirrors);
  }
};

}  // namespace

void registerDeviceBuffersPass() { PassRegistration<DeviceBuffers>(); }

}  // namespace spirula::mlir_plugin
