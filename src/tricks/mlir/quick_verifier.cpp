#include "tricks/mlir/quick_verifier.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpDefinition.h>
#include <mlir/IR/Operation.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/IR/Verifier.h>

#include <cstdint>
#include <vector>

#include "tricks/switch.h"

namespace spirula::tricks {
namespace {

using mlir::Operation;

// Equal words mean equal properties, which for the ops that stand alone are attributes.
llvm::ArrayRef<uintptr_t> propertiesOf(Operation& op) {
  return {op.getPropertiesStorage().as<const uintptr_t*>(),
          op.getPropertiesStorageSize() / sizeof(uintptr_t)};
}

// Takes ops that differ only in which values they use as equal.
struct SameForm : llvm::DenseMapInfo<Operation*> {
  static unsigned getHashValue(Operation* op) {
    uint64_t hash = 0;
    const auto mix = [&](uintptr_t word) { hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL; };
    const auto mixHandle = [&](auto item) {
      mix(reinterpret_cast<uintptr_t>(item.getAsOpaquePointer()));
    };
    mixHandle(op->getName());
    mixHandle(op->getRawDictionaryAttrs());
    for (const uintptr_t word : propertiesOf(*op)) mix(word);
    for (const mlir::OpOperand& operand : op->getOpOperands()) mixHandle(operand.get().getType());
    if (op->getNumResults() != 0) mixHandle(op->getResult(0).getType());
    return static_cast<unsigned>(hash >> 32);
  }

  static bool isEqual(Operation* left, Operation* right) {
    if (left == right) return true;
    if (right == getEmptyKey() || right == getTombstoneKey()) return false;
    if (left == getEmptyKey() || left == getTombstoneKey()) return false;
    if (left->getName() != right->getName() ||
        left->getRawDictionaryAttrs() != right->getRawDictionaryAttrs() ||
        left->getNumOperands() != right->getNumOperands() ||
        left->getNumResults() != right->getNumResults()) {
      return false;
    }
    for (unsigned i = 0; i < left->getNumOperands(); ++i) {
      if (left->getOperand(i).getType() != right->getOperand(i).getType()) return false;
    }
    for (unsigned i = 0; i < left->getNumResults(); ++i) {
      if (left->getResult(i).getType() != right->getResult(i).getType()) return false;
    }
    return propertiesOf(*left) == propertiesOf(*right);
  }
};

// Whether the op's verifier looks at nothing but its form.
bool standsAlone(Operation& op) {
  const llvm::StringRef name = op.getName().getStringRef();
  return name.starts_with("arith.") || name.starts_with("math.") || name.starts_with("complex.") ||
         name.starts_with("index.") || name == "memref.load" || name == "memref.store" ||
         name == "gpu.thread_id" || name == "gpu.block_id" || name == "gpu.global_id" ||
         name == "gpu.block_dim" || name == "gpu.grid_dim" || name == "gpu.barrier";
}

// Verifies a module whose functions have one block in each region. It hands others to MLIR.
class QuickVerifier {
 public:
  bool checkModule(Operation& module) {
    if (!checkAlone(module) || !module.getRegion(0).hasOneBlock()) return false;
    llvm::DenseSet<mlir::Attribute> names;
    for (Operation& op : module.getRegion(0).front()) {
      if (op.getNumOperands() != 0 || op.getNumSuccessors() != 0) return false;
      const mlir::Attribute name = op.getAttr(mlir::SymbolTable::getSymbolAttrName());
      if (name && !names.insert(name).second) return false;
      if (check(op)) continue;
      if (!op.hasTrait<mlir::OpTrait::IsIsolatedFromAbove>() || mlir::failed(mlir::verify(&op))) {
        return false;
      }
      knowsSymbolUsers_ = false;
    }
    // This would walk all ops again, for their symbols and for values from outside.
    if (!knowsSymbolUsers_)
      return mlir::succeeded(module.getName().verifyRegionInvariants(&module));
    mlir::SymbolTableCollection tables;
    return llvm::all_of(symbolUsers_, [&](mlir::SymbolUserOpInterface user) {
      return mlir::succeeded(user.verifySymbolUses(tables));
    });
  }

 private:
  // Only a value from inside the module's op at hand counts.
  bool dominates(mlir::Value value) const {
    Operation* definition = value.getDefiningOp();
    const mlir::Block* block = definition ? definition->getBlock() : value.getParentBlock();
    for (Operation* user : llvm::reverse(path_)) {
      if (user->getBlock() == block) return !definition || definition->isBeforeInBlock(user);
    }
    return false;
  }

  bool check(Operation& op) {
    if (op.getNumSuccessors() != 0) return false;
    for (const mlir::OpOperand& operand : op.getOpOperands()) {
      if (!operand.get() || !dominates(operand.get())) return false;
    }
    if (op.getNumRegions() != 0) return checkWhole(op);
    const auto [kind, isNewKind] = standsAlone_.try_emplace(op.getName());
    if (isNewKind) kind->second = standsAlone(op);
    if (!kind->second) return checkWhole(op);
    const auto [form, isNew] = verified_.insert(&op);
    if (!isNew || checkWhole(op)) return true;
    verified_.erase(form);
    return false;
  }

  bool checkAlone(Operation& op) {
    if (!op.isRegistered()) return false;
    for (const mlir::NamedAttribute attr : op.getRawDictionaryAttrs()) {
      mlir::Dialect* dialect = attr.getNameDialect();
      if (dialect && mlir::failed(dialect->verifyOperationAttribute(&op, attr))) return false;
      if (mlir::isa<mlir::SymbolUserAttrInterface>(attr.getValue())) knowsSymbolUsers_ = false;
    }
    return mlir::succeeded(op.getName().verifyInvariants(&op));
  }

  bool checkWhole(Operation& op) {
    if (!checkAlone(op)) return false;
    if (auto user = mlir::dyn_cast<mlir::SymbolUserOpInterface>(op)) symbolUsers_.push_back(user);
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
    path_.emplace_back();
    const bool isValid =
        llvm::all_of(block, [&](Operation& op) { return check(*(path_.back() = &op)); });
    path_.pop_back();
    return isValid;
  }

  llvm::DenseMap<mlir::OperationName, bool> standsAlone_;
  llvm::DenseSet<Operation*, SameForm> verified_;
  std::vector<Operation*> path_;  // The op at hand, after those around it.
  std::vector<mlir::SymbolUserOpInterface> symbolUsers_;
  bool knowsSymbolUsers_ = true;
};

}  // namespace

bool isPlainlyValid(mlir::Operation& module) {
  return areOn() && QuickVerifier().checkModule(module);
}

}  // namespace spirula::tricks
