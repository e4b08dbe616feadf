// Regions of several blocks, and the terminators of the cf dialect.
#include <deque>
#include <unordered_set>

#include "from_mlir/lowering/join.h"

namespace spirula::from_mlir {
namespace {

class GraphLowering {
 public:
  explicit GraphLowering(Lowering& l) : l_(l) {}

  void run(SourceBlock entry, FunctionRef<void(Operation)> leave) {
    const std::vector<SourceBlock> postorder = search(entry);
    for (size_t i = postorder.size(); i-- > 0;) {
      const SourceBlock block = postorder[i];
      if (block != entry) {
        Node& node = *nodes_[block];
        l_.moveTo(block.first());
        l_.bindArguments(block, node.isLoop ? node.join.startLoop() : node.join.start());
      }
      const Operation terminator = l_.lowerOps(block);
      if (!lowerBranch(terminator)) leave(terminator);
    }
    for (Node& node : storage_) {
      if (node.isLoop) node.join.finish();
    }
  }

 private:
  struct Node {
    Join join;
    bool isOnPath = true;
    bool isLoop = false;  // An edge arrives after the block itself is lowered.
    Operation lastSource{};
  };
  struct Successor {
    SourceBlock block;
    size_t firstOperand;
  };

  std::vector<SourceBlock> search(SourceBlock entry) {
    std::vector<SourceBlock> postorder;
    std::vector<std::pair<SourceBlock, size_t>> path{{entry, 0}};
    while (!path.empty()) {
      auto& [block, next] = path.back();
      if (next == block.last().successorCount()) {
        if (block != entry) nodes_[block]->isOnPath = false;
        postorder.push_back(block);
        path.pop_back();
        continue;
      }
      // The last successor first, so that the reverse order follows the source.
      const SourceBlock target = block.last().successor(block.last().successorCount() - ++next);
      if (Node* known = nodes_[target]) {
        known->isLoop |= known->isOnPath;
        continue;
      }
      nodes_[target] = &storage_.emplace_back(Node{Join(l_, argumentTypes(l_, target))});
      path.emplace_back(target, 0);
    }
    return postorder;
  }

  // Calls `emit` with a label for each successor. The operands for them start at `firstOperand`.
  void branchTo(Operation op, size_t firstOperand, FunctionRef<void(Ids labels)> emit) {
    std::vector<Id> labels;
    std::vector<std::pair<Id, Successor>> detours;
    for (size_t i = 0; i < op.successorCount(); ++i) {
      const Successor successor{op.successor(i), firstOperand};
      const size_t count = successor.block.argumentCount();
      Node& node = *nodes_[successor.block];
      // A phi cannot tell two edges from one block apart.
      if ((std::exchange(node.lastSource, op) == op && count != 0) ||
          node.join.takesLargeVector()) {
        labels.push_back(l_.newLabel());
        detours.emplace_back(labels.back(), successor);
      } else {
        labels.push_back(node.join.arrive(l_.values(op, firstOperand, count)));
      }
      firstOperand += count;
    }
    emit(labels);
    for (const auto& [label, successor] : detours) {
      l_.startBlock(label);
      nodes_[successor.block]->join.jump(
          l_.values(op, successor.firstOperand, successor.block.argumentCount()));
    }
  }

  void lowerSwitch(Operation op) {
    Id selector = l_.operand(op);
    const uint32_t width = bitWidth(l_.m, l_.typeOf(selector));
    if (width > 64) fail(l_.loc, "the flag of 'cf.switch' may have at most 64 bits");
    if (width == 1) selector = l_.intCast(selector, intType(l_.m, 32), Sign::Signed);
    const std::vector<int64_t> cases = op.attr("case_values").integers();
    if (cases.size() + 1 != op.successorCount()) fail(l_.loc, "each case needs one value");
    branchTo(op, 1, [&](Ids labels) {
      std::vector<Operand> operands{selector, labels[0]};
      std::unordered_set<int64_t> seen;
      for (size_t i = 0; i < cases.size(); ++i) {
        if (!seen.insert(cases[i]).second) fail(l_.loc, "the case {} appears twice", cases[i]);
        appendCase(l_.m, operands, cases[i], labels[i + 1]);
      }
      l_.emit(Op::Switch, {}, operands);
    });
  }

  bool lowerBranch(Operation op) {
    const std::string_view name = op.name();
    if (name == "cf.br") {
      branchTo(op, 0, [&](Ids labels) { l_.branch(labels[0]); });
    } else if (name == "cf.cond_br") {
      branchTo(op, 1, [&](Ids labels) { l_.branchIf(l_.operand(op), labels[0], labels[1]); });
    } else if (name == "cf.switch") {
      lowerSwitch(op);
    } else if (name == "ub.unreachable") {
      l_.emit(Op::Unreachable, {}, {});
    } else {
      return false;
    }
    return true;
  }

  Lowering& l_;
  std::deque<Node> storage_;
  HandleMap<Node*> nodes_;
};

Values inlineBlocks(Lowering& l, Operation op, SourceBlock entry, std::string_view exitSuffix,
                    const Values& arguments) {
  Join after(l, resultTypes(l, op));
  l.bindArguments(entry, arguments);
  GraphLowering(l).run(entry, [&](Operation exit) {
    bool matches = exit.name().ends_with(exitSuffix) && exit.operandCount() == op.resultCount();
    for (size_t i = 0; matches && i < op.resultCount(); ++i) {
      matches = exit.operand(i).type() == op.result(i).type();
    }
    if (!matches) fail(l.loc, "'{}' does not yield the results of '{}'", exit.name(), op.name());
    after.jump(l.values(exit));
  });
  l.moveTo(op);
  return after.start();
}

}  // namespace

void lowerGraph(Lowering& l, SourceBlock entry, FunctionRef<void(Operation)> leave) {
  GraphLowering(l).run(entry, leave);
}

Values inlineRegion(Lowering& l, Operation op, const Values& arguments) {
  return inlineBlocks(l, op, op.region(), ".yield", arguments);
}

Values inlineCall(Lowering& l, Operation call, Operation callee, const Values& arguments) {
  constexpr uint32_t kMaxDepth = 16;
  if (++l.inlinedCalls > kMaxDepth) {
    fail(l.loc,
         "functions that return memrefs or pass large vectors may not recurse, nor call one "
         "another {} deep",
         kMaxDepth);
  }
  Values results = inlineBlocks(l, call, callee.region(), ".return", arguments);
  --l.inlinedCalls;
  return results;
}

}  // namespace spirula::from_mlir
