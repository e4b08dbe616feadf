#include "from_mlir/input/quick_verifier.h"

#include <llvm/ADT/DenseSet.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpDefinition.h>
#include <mlir/IR/Operation.h>

#include <cstdint>

namespace spirula::from_mlir {
namespace {

using mlir::Operation;

// Takes ops that differ only in which values they use as equal.
struct SameForm : llvm::DenseMapInfo<Operation*> {
  static unsigned getHashValue(Operation* op) {
    uint64_t hash = op->hashProperties();
    const auto mix = [&](auto item) {
      hash =
          (hash ^ reinterpret_cast<uintptr_t>(item.getAsOpaquePointer())) * 0x9e3779b97f4a7c15ULL;
    };
    mix(op->getName());
    mix(op->getRawDictionaryAttrs());
    for (const mlir::OpOperand& operand : op->getOpOperands()) mix(operand.get().getType());
    for (const mlir::Value result : op->getResults()) mix(result.getType());
    return static_cast<unsigned>(hash >> 32);
  }

  static bool isEqual(Operation* left, Operation* right) {
    if (left == right) return true;
    if (right == getEmptyKey() || right == getTombstoneKey()) return false;
    if (left == getEmptyKey() || left == getTombstoneKey()) return false;
    return left->getName() == right->getName() &&
           left->getRawDictionaryAttrs() == right->getRawDictionaryAttrs() &&
           llvm::equal(left->getOperandTypes(), right->getOperandTypes()) &&
           llvm::equal(left->getResultTypes(), right->getResultTypes()) &&
           left->getName().compareOpProperties(left->getPropertiesStorage(),
                                               right->getPropertiesStorage());
  }
};

// Whether the op's verifier looks at nothing but its form.
bool standsAlone(Operation& op) {
  const llvm::StringRef name = op.getName().getStringRef();
  return name.starts_with("arith.") || name.starts_with("math.") || name.starts_with("complex.") ||
         name.starts_with("index.") || name == "memref.load" || name == "memref.store";
}

// Holds where each region has one block.
bool dominates(mlir::Value value, Operation& user) {
  Operation* sibling = value.getParentBlock()->findAncestorOpInBlock(user);
  Operation* definition = value.getDefiningOp();
  return sibling && (!definition || definition->isBeforeInBlock(sibling));
}

class QuickVerifier {
 public:
  bool check(Operation& op) {
    if (!op.isRegistered() || op.getNumSuccessors() != 0) return false;
    for (const mlir::OpOperand& operand : op.getOpOperands()) {
      if (!operand.get() || !dominates(operand.get(), op)) return false;
    }
    if (op.getNumRegions() != 0 || !standsAlone(op)) return checkWhole(op);
    return !verified_.insert(&op).second || checkWhole(op);
  }

 private:
  bool checkWhole(Operation& op) {
    for (const mlir::NamedAttribute attr : op.getDiscardableAttrs()) {
      mlir::Dialect* dialect = attr.getNameDialect();
      if (dialect && mlir::failed(dialect->verifyOperationAttribute(&op, attr))) return false;
    }
    if (mlir::failed(op.getName().verifyInvariants(&op))) return false;
    for (mlir::Region& region : op.getRegions()) {
      if (!region.empty() && !(region.hasOneBlock() && checkBlock(region.front()))) return false;
    }
    return mlir::succeeded(op.getName().verifyRegionInvariants(&op));
  }

  bool checkBlock(mlir::Block& block) {
    const bool isTerminated =
        !block.empty() && block.back().hasTrait<mlir::OpTrait::IsTerminator>();
    if (!isTerminated && !block.getParentOp()->hasTrait<mlir::OpTrait::NoTerminator>())
      return false;
    return llvm::all_of(block, [&](Operation& op) { return check(op); });
  }

  llvm::DenseSet<Operation*, SameForm> verified_;
};

}  // namespace

bool isPlainlyValid(mlir::Operation& op) { return QuickVerifier().check(op); }

}  // namespace spirula::from_mlir
