// From linalg and loops to `gpu.launch`: the steps for which upstream has utilities, but no pass.
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/Dialect/Tensor/Transforms/Transforms.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Transforms/WalkPatternRewriteDriver.h>

#include <algorithm>
#include <string>

#include "mlir_plugin/passes.h"

namespace spirula::mlir_plugin {
namespace {

using namespace mlir;
using Values = SmallVector<Value>;

// Every Vulkan device takes these.
constexpr int64_t kWorkgroupSize = 64, kMaxWorkgroups = 65535;

StringRef dialectOf(Operation* op) { return op->getName().getDialectNamespace(); }

template <typename OpType>
SmallVector<OpType> collect(Operation* root) {
  SmallVector<OpType> ops;
  root->walk([&](OpType op) { ops.push_back(op); });
  return ops;
}

struct Prepare : PassWrapper<Prepare, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Prepare)
  StringRef getArgument() const override { return "spirula-prepare"; }
  StringRef getDescription() const override { return "Record the names and types that get lost"; }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    Builder b(function);
    function->setAttr(kDeclaredType, TypeAttr::get(function.getFunctionType()));
    for (const auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
      if (isa<TensorType>(type))
        function.setArgAttr(index, "bufferization.writable", b.getBoolAttr(false));
    }
    // Whatever an op is rewritten to inherits its location.
    function.walk([&](Operation* op) {
      if (!llvm::is_contained({"linalg", "tosa", "tensor"}, dialectOf(op))) return;
      op->setLoc(NameLoc::get(b.getStringAttr(op->getName().stripDialect()), op->getLoc()));
    });
  }
};

struct Decompose : PassWrapper<Decompose, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Decompose)
  StringRef getArgument() const override { return "spirula-decompose"; }
  StringRef getDescription() const override { return "Rewrite compound ops as ones that fuse"; }
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<linalg::LinalgDialect, bufferization::BufferizationDialect>();
  }

  // Upstream decomposes only the form on tensors.
  static linalg::SoftmaxOp onTensors(IRRewriter& b, linalg::SoftmaxOp op) {
    if (op.hasPureTensorSemantics()) return op;
    const Location loc = op.getLoc();
    const Type type = memref::getTensorTypeFromMemRefType(op.getInput().getType());
    const Value input = bufferization::ToTensorOp::create(b, loc, type, op.getInput(), true);
    const Value room = tensor::EmptyOp::create(b, loc, tensor::getMixedSizes(b, loc, input),
                                               getElementTypeOrSelf(type));
    auto fresh = linalg::SoftmaxOp::create(b, loc, type, input, room, op.getDimension());
    bufferization::MaterializeInDestinationOp::create(b, loc, Type(), fresh->getResult(0),
                                                      op.getOutput(), false, true);
    b.eraseOp(op);
    return fresh;
  }

  static LogicalResult decompose(IRRewriter& b, Operation* op) {
    b.setInsertionPoint(op);
    if (auto pack = dyn_cast<linalg::PackOp>(op)) return linalg::lowerPack(b, pack);
    if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) return linalg::lowerUnPack(b, unpack);
    if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
      softmax = onTensors(b, softmax);
      const auto results = softmax.decomposeOperation(b);
      if (failed(results)) return failure();
      b.replaceOp(softmax, *results);
    }
    return success();
  }

  void runOnOperation() override {
    IRRewriter b(&getContext());
    for (Operation* op : collect<Operation*>(getOperation())) {
      if (succeeded(decompose(b, op))) continue;
      op->emitOpError("cannot be decomposed; give it static shapes");
      return signalPassFailure();
    }
    RewritePatternSet patterns(&getContext());
    tensor::populateDecomposeTensorConcatPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    // Only generic ops fuse. A contraction stays as it is, since it would compute a producer
    // again for each use of an element.
    for (linalg::LinalgOp op : collect<linalg::LinalgOp>(getOperation())) {
      if (isa<linalg::GenericOp, linalg::FillOp>(op)) continue;
      if (op.getNumReductionLoops() != 0 && !isa<linalg::ReduceOp>(op)) continue;
      b.setInsertionPoint(op);
      (void)linalg::generalizeNamedOp(b, op);
    }
  }
};

// Upstream's pass makes no copies inside a `gpu.module`, whatever its analysis demands.
struct BufferizeKernels : PassWrapper<BufferizeKernels, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BufferizeKernels)
  StringRef getArgument() const override { return "spirula-bufferize-kernels"; }
  StringRef getDescription() const override { return "Bufferize the body of each function"; }
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<linalg::LinalgDialect, bufferization::BufferizationDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    bufferization::OneShotBufferizationOptions options;
    options.allowUnknownOps = true;
    // A constant's global would land outside the `gpu.module`.
    options.opFilter.denyOperation<arith::ConstantOp>();
    options.unknownTypeConverterFn = [](TensorType type, Attribute space, const auto&) {
      return bufferization::getMemRefTypeWithStaticIdentityLayout(type, space);
    };
    bufferization::BufferizationState state;
    for (FunctionOpInterface function : collect<FunctionOpInterface>(getOperation())) {
      if (failed(bufferization::runOneShotBufferize(function, options, state))) signalPassFailure();
    }
  }
};

// Builds the launches of one function, each in place of an op.
class Launcher {
 public:
  Launcher(func::FuncOp function, int64_t tile)
      : b_(function.getContext()),
        loc_(function.getLoc()),
        prefix_(function.getName()),
        tile_(tile) {}

  void replace(ArrayRef<Operation*> ops);

 private:
  void replace(Operation* op);
  Value number(int64_t value) { return arith::ConstantIndexOp::create(b_, loc_, value); }
  template <typename OpType>
  Value binary(Value left, Value right) {
    return b_.createOrFold<OpType>(loc_, left, right);
  }
  Value ceilDivide(Value left, Value right) {
    const Value spare = binary<arith::SubIOp>(right, number(1));
    return binary<arith::DivUIOp>(binary<arith::AddIOp>(left, spare), right);
  }
  Value product(ValueRange factors) {
    Value result = number(1);
    for (const Value factor : factors) result = binary<arith::MulIOp>(result, factor);
    return result;
  }

  void launch(ValueRange counts, function_ref<void(const Values& point)> body);
  void launchAlone(Operation* op);
  void launchParallel(scf::ParallelOp loop);
  void launchLinalg(linalg::LinalgOp op);
  Values indicesOf(linalg::LinalgOp op, OpOperand& operand, const Values& point);
  Value load(linalg::LinalgOp op, OpOperand& operand, const Values& point);
  Values evaluate(linalg::LinalgOp op, const Values& point, ValueRange accumulators);
  void computeTile(linalg::LinalgOp op, ArrayRef<Values> points, const Values& sizes);

  IRRewriter b_;
  Location loc_;
  std::string prefix_, label_;
  int64_t tile_;
  unsigned launches_ = 0;
  DenseMap<OpOperand*, linalg::FillOp> fills_;  // Those that only start an accumulator.
};

// One invocation for each point of a box. Neighbours differ in the last axis.
void Launcher::launch(ValueRange counts, function_ref<void(const Values&)> body) {
  const Value total = product(counts), one = number(1);
  const std::optional<int64_t> known = getConstantIntValue(total);
  const Value threads =
      number(std::clamp<int64_t>(known.value_or(kWorkgroupSize), 1, kWorkgroupSize));
  const Value groups = binary<arith::MinUIOp>(ceilDivide(total, threads), number(kMaxWorkgroups));
  auto op = gpu::LaunchOp::create(b_, loc_, groups, one, one, threads, one, one);
  const auto name = FlatSymbolRefAttr::get(
      b_.getStringAttr(prefix_ + "_" + std::to_string(launches_++) + "_" + label_));
  op.setModuleAttr(name);
  op.setFunctionAttr(name);

  const OpBuilder::InsertionGuard guard(b_);
  b_.setInsertionPointToStart(&op.getBody().front());
  b_.setInsertionPoint(gpu::TerminatorOp::create(b_, loc_));
  Value id = binary<arith::AddIOp>(binary<arith::MulIOp>(op.getBlockIds().x, threads),
                                   op.getThreadIds().x);
  const Value end = product(counts);
  if (known && *known <= kWorkgroupSize * kMaxWorkgroups) {
    const Value isInside = arith::CmpIOp::create(b_, loc_, arith::CmpIPredicate::ult, id, end);
    b_.setInsertionPointToStart(scf::IfOp::create(b_, loc_, isInside, false).thenBlock());
  } else {
    auto loop = scf::ForOp::create(b_, loc_, id, end, number(kWorkgroupSize * kMaxWorkgroups));
    b_.setInsertionPointToStart(loop.getBody());
    id = loop.getInductionVar();
  }
  Values point(counts.size());
  for (size_t axis = counts.size(); axis-- > 0;) {
    point[axis] = axis == 0 ? id : binary<arith::RemUIOp>(id, counts[axis]);
    if (axis != 0) id = binary<arith::DivUIOp>(id, counts[axis]);
  }
  body(point);
}

// Results come back through memory.
void Launcher::launchAlone(Operation* op) {
  Values cells, results;
  for (const Type type : op->getResultTypes())
    cells.push_back(memref::AllocOp::create(b_, loc_, MemRefType::get({}, type)));
  launch({}, [&](const Values&) {
    for (const auto [result, cell] : llvm::zip(b_.clone(*op)->getResults(), cells))
      memref::StoreOp::create(b_, loc_, result, cell);
  });
  for (const Value cell : cells) {
    results.push_back(memref::LoadOp::create(b_, loc_, cell));
    memref::DeallocOp::create(b_, loc_, cell);
  }
  b_.replaceAllOpUsesWith(op, results);
}

void Launcher::launchParallel(scf::ParallelOp loop) {
  Values counts;
  for (const auto [low, high, step] :
       llvm::zip(loop.getLowerBound(), loop.getUpperBound(), loop.getStep())) {
    const Value span = binary<arith::MaxSIOp>(binary<arith::SubIOp>(high, low), number(0));
    counts.push_back(ceilDivide(span, step));
  }
  launch(counts, [&](const Values& point) {
    IRMapping mapping;
    for (const auto [counter, low, step, index] :
         llvm::zip(loop.getInductionVars(), loop.getLowerBound(), loop.getStep(), point)) {
      mapping.map(counter, binary<arith::AddIOp>(low, binary<arith::MulIOp>(index, step)));
    }
    for (Operation& op : loop.getBody()->without_terminator()) b_.clone(op, mapping);
  });
}

Values Launcher::indicesOf(linalg::LinalgOp op, OpOperand& operand, const Values& point) {
  const AffineMap map = op.getMatchingIndexingMap(&operand);
  Values indices;
  for (unsigned i = 0; i < map.getNumResults(); ++i)
    indices.push_back(b_.createOrFold<affine::AffineApplyOp>(loc_, map.getSubMap({i}), point));
  return indices;
}

Value Launcher::load(linalg::LinalgOp op, OpOperand& operand, const Values& point) {
  if (!isa<MemRefType>(operand.get().getType())) return operand.get();
  return memref::LoadOp::create(b_, loc_, operand.get(), indicesOf(op, operand, point));
}

// The op's region at one point. Returns the new value of each output.
Values Launcher::evaluate(linalg::LinalgOp op, const Values& point, ValueRange accumulators) {
  IRMapping mapping;
  for (OpOperand* input : op.getDpsInputOperands())
    mapping.map(op.getMatchingBlockArgument(input), load(op, *input, point));
  mapping.map(op.getRegionOutputArgs(), accumulators);
  Values results;
  Operation* terminator = op.getBlock()->getTerminator();
  for (Operation& inner : op.getBlock()->without_terminator()) b_.clone(inner, mapping);
  op->walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() != op) return;
    b_.replaceOp(mapping.lookup(index.getResult()).getDefiningOp(), point[index.getDim()]);
    mapping.map(index.getResult(), point[index.getDim()]);
  });
  for (const Value value : terminator->getOperands())
    results.push_back(mapping.lookupOrDefault(value));
  return results;
}

// Keeps the outputs at all `points` in registers while the reduction loops run, in their order.
void Launcher::computeTile(linalg::LinalgOp op, ArrayRef<Values> points, const Values& sizes) {
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  Values first, ends;
  for (const Values& point : points) {
    for (OpOperand& output : op.getDpsInitsMutable()) {
      linalg::FillOp fill = fills_.lookup(&output);
      first.push_back(fill ? fill.value() : load(op, output, point));
    }
  }
  for (const unsigned dimension : reductions) ends.push_back(sizes[dimension]);
  const Values zeros(ends.size(), number(0)), ones(ends.size(), number(1));
  const auto step = [&](OpBuilder&, Location, ValueRange counters, ValueRange accumulators) {
    scf::ValueVector next;
    for (Values point : points) {
      for (const auto [dimension, counter] : llvm::zip(reductions, counters))
        point[dimension] = counter;
      next.append(evaluate(op, point, accumulators.slice(next.size(), op.getNumDpsInits())));
    }
    return next;
  };
  const scf::ValueVector last =
      scf::buildLoopNest(b_, loc_, zeros, ends, ones, first, step).results;
  const Value* value = last.begin();
  for (const Values& point : points) {
    for (OpOperand& output : op.getDpsInitsMutable())
      memref::StoreOp::create(b_, loc_, *value++, output.get(), indicesOf(op, output, point));
  }
}

// The `linalg.fill` that is all that has happened to this output, if the op writes all of it.
linalg::FillOp fillOf(linalg::LinalgOp op, OpOperand& output) {
  const AffineMap map = op.getMatchingIndexingMap(&output);
  if (!map.isProjectedPermutation() || map.getNumResults() != op.getNumParallelLoops()) return {};
  auto alloc = output.get().getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getBlock() != op->getBlock()) return {};
  linalg::FillOp fill;
  for (OpOperand& use : alloc->getUses()) {
    Operation* user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
    if (!user || &use == &output || op->isBeforeInBlock(user)) continue;
    if (fill || !isa<linalg::FillOp>(user)) return {};
    fill = cast<linalg::FillOp>(user);
  }
  return fill && fill.value().getType() == alloc.getType().getElementType() ? fill : nullptr;
}

// Whether each invocation can own some elements of each output.
bool ownsOutputs(linalg::LinalgOp op) {
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  for (OpOperand& output : op.getDpsInitsMutable()) {
    const AffineMap map = op.getMatchingIndexingMap(&output);
    if (llvm::any_of(reductions, [&](unsigned d) { return map.isFunctionOfDim(d); })) return false;
  }
  return true;
}

// A tile pays along an axis on which some input stays the same, so that its loads are shared.
bool sharesLoads(linalg::LinalgOp op, unsigned dimension) {
  const auto isPure = [](Operation& inner) { return isMemoryEffectFree(&inner); };
  return op.getNumReductionLoops() != 0 && llvm::all_of(*op.getBlock(), isPure) &&
         llvm::any_of(op.getDpsInputOperands(), [&](OpOperand* input) {
           return op.getRank(input) != 0 && op.payloadUsesValueFromOperand(input) &&
                  !op.getMatchingIndexingMap(input).isFunctionOfDim(dimension);
         });
}

void Launcher::launchLinalg(linalg::LinalgOp op) {
  Values sizes, counts;
  for (const Range& range : op.createLoopRanges(b_, loc_))
    sizes.push_back(getValueOrCreateConstantIndexOp(b_, loc_, range.size));
  SmallVector<unsigned> axes;
  op.getParallelDims(axes);
  SmallVector<int64_t> tiles(sizes.size(), 1);
  unsigned tiled = 0;
  for (const unsigned axis : llvm::reverse(axes)) {
    const bool fits = getConstantIntValue(sizes[axis]).value_or(tile_) >= tile_;
    if (fits && sharesLoads(op, axis) && ++tiled <= 2) tiles[axis] = tile_;
  }
  for (const unsigned axis : axes) counts.push_back(ceilDivide(sizes[axis], number(tiles[axis])));

  launch(counts, [&](const Values& corner) {
    SmallVector<Values> points{Values(sizes.size(), number(0))};
    for (const auto [axis, position] : llvm::zip(axes, corner)) {
      const Value start = binary<arith::MulIOp>(position, number(tiles[axis]));
      const bool isWhole = getConstantIntValue(sizes[axis]).value_or(1) % tiles[axis] == 0;
      SmallVector<Values> grown;
      for (Values point : points) {
        for (int64_t offset = 0; offset < tiles[axis]; ++offset) {
          point[axis] = binary<arith::AddIOp>(start, number(offset));
          // A tile at the edge computes its last element several times, and needs no branches.
          if (!isWhole) {
            const Value last = binary<arith::SubIOp>(sizes[axis], number(1));
            point[axis] = binary<arith::MinUIOp>(point[axis], last);
          }
          grown.push_back(point);
        }
      }
      points = std::move(grown);
    }
    computeTile(op, points, sizes);
  });
}

void Launcher::replace(Operation* op) {
  b_.setInsertionPoint(op);
  loc_ = op->getLoc();
  const auto name = loc_->findInstanceOf<NameLoc>();
  label_ = name ? name.getName().getValue() : op->getName().stripDialect();
  llvm::replace(label_, '.', '_');
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (structured && ownsOutputs(structured)) return launchLinalg(structured);
  if (isa<scf::ParallelOp>(op) && op->getNumResults() == 0)
    return launchParallel(cast<scf::ParallelOp>(op));
  launchAlone(op);
}

void Launcher::replace(ArrayRef<Operation*> ops) {
  DenseSet<Operation*> absorbed;
  for (Operation* op : ops) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (!structured || !ownsOutputs(structured) || isa<linalg::FillOp>(op)) continue;
    for (OpOperand& output : structured.getDpsInitsMutable()) {
      if (linalg::FillOp fill = fillOf(structured, output)) absorbed.insert(fills_[&output] = fill);
    }
  }
  for (Operation* op : ops) {
    if (!absorbed.contains(op)) replace(op);
  }
  for (Operation* op : ops) b_.eraseOp(op);
}

bool isParallel(Operation* op) {
  return isa<linalg::LinalgOp>(op) || (isa<scf::ParallelOp>(op) && op->getNumResults() == 0);
}

bool needsHost(Operation* op) {
  if (auto alloc = dyn_cast<memref::AllocOp>(op)) return !alloc.getType().hasStaticShape();
  return isa<CallOpInterface, vector::PrintOp, memref::GetGlobalOp>(op) || dialectOf(op) == "gpu" ||
         dialectOf(op) == "llvm";
}

bool holds(Operation* op, function_ref<bool(Operation*)> test) {
  const auto visit = [&](Operation* inner) {
    return inner != op && test(inner) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

// A loop around parallel work stays on the host, and launches that work in each iteration.
bool becomesKernel(Operation* op) {
  if (holds(op, needsHost)) return false;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) return structured.hasPureBufferSemantics();
  if (isParallel(op)) return true;
  return isa<LoopLikeOpInterface>(op) && !isMemoryEffectFree(op) && !holds(op, isParallel) &&
         llvm::all_of(op->getResultTypes(), [](Type type) { return type.isIntOrIndexOrFloat(); });
}

struct Tile : PassWrapper<Tile, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Tile)
  Tile() = default;
  Tile(const Tile& other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "spirula-tile"; }
  StringRef getDescription() const override {
    return "Make a gpu.launch of each linalg op and loop";
  }
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<linalg::LinalgDialect, gpu::GPUDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    if (getOperation().getName() == "dealloc_helper") return;  // Upstream's, for the host.
    IRRewriter b(&getContext());
    for (memref::CopyOp copy : collect<memref::CopyOp>(getOperation())) {
      if (!copy.getSource().getType().hasRank() || !copy.getTarget().getType().hasRank()) continue;
      b.setInsertionPoint(copy);
      b.replaceOpWithNewOp<linalg::CopyOp>(copy, copy.getSource(), copy.getTarget());
    }
    SmallVector<Operation*> work;
    getOperation().getBody().walk<WalkOrder::PreOrder>([&](Operation* op) {
      const bool isKernel = becomesKernel(op);
      if (isKernel) work.push_back(op);
      return isKernel || isa<gpu::LaunchOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    Launcher(getOperation(), std::clamp<int64_t>(tile, 1, 16)).replace(work);
  }

  Option<int64_t> tile{*this, "tile", llvm::cl::init(4),
                       llvm::cl::desc("An invocation's share of a contraction, along two axes")};
};

}  // namespace

void registerKernelPasses() {
  PassRegistration<Prepare>();
  PassRegistration<Decompose>();
  PassRegistration<BufferizeKernels>();
  PassRegistration<Tile>();
}

}  // namespace spirula::mlir_plugin
