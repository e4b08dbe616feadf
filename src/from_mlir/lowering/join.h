// Control flow: blocks with arguments, loops, and regions of several blocks.
#pragma once

#include <vector>

#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {

// A null type stands for any one value that is no memref.
using Types = std::vector<const TypeInfo*>;

Types resultTypes(Lowering& l, Operation op);
Types argumentTypes(Lowering& l, SourceBlock block);

// A block whose arguments become phis.
class Join {
 public:
  Join(Lowering& l, Types types) : l_(l), types_(std::move(types)), label_(l.newLabel()) {}

  // Notes the values that come from the current block, and returns the label to branch to.
  Id arrive(const Values& values);
  void jump(const Values& values) { l_.branch(arrive(values)); }
  // Whether `arrive` makes loops, so that only `jump` will do.
  bool takesLargeVector() const;

  // Goes on in the block, once all edges have arrived.
  Values start();
  // The same when more edges will arrive; call `finish` after the last.
  Values startLoop();
  void finish();

 private:
  struct Edge {
    size_t block;
    std::vector<Id> fields;
  };

  bool isLarge(size_t index) const { return types_[index] && types_[index]->isLargeVector(); }
  void copyLargeVectors(const Values& values);
  void unifyStorage(size_t field);
  Values open(bool isLoop);

  Lowering& l_;
  Types types_;
  Id label_;
  std::vector<Edge> edges_;
  std::vector<Id> phis_;    // For each field; none where all edges agree.
  std::vector<Id> arrays_;  // For each value that is a large vector, which has no field.
  Id allocation_;
  uint32_t firstIdInLoop_ = 0;
};

struct LoopBounds {
  Id lower, upper, step;
  Sign sign = Sign::Signed;
  bool mayWrap = false;  // Whether the last step might overflow the type.
};

// Runs `body`, which maps the carried values to the next ones, and returns the last of them.
Values countedLoop(Lowering& l, const LoopBounds& bounds, const Types& types, const Values& initial,
                   FunctionRef<Values(Id counter, Values carried)> body);
// The same for a nest of loops, outermost first.
Values loopNest(Lowering& l, Ids lower, Ids upper, Ids steps, const Types& types,
                const Values& initial,
                FunctionRef<Values(const Values& counters, Values carried)> body);

// A loop whose region takes the counter and the carried values, which start as the last operands.
Id lowerCountedLoop(Lowering& l, Operation op, const LoopBounds& bounds, size_t firstInitial);
// An if whose first two regions yield the op's results. The second may be empty.
Id lowerConditional(Lowering& l, Operation op, Id condition);

// One case of an OpSwitch.
void appendCase(Module& m, std::vector<Operand>& operands, int64_t value, Id label);

// Lowers the blocks that `entry` reaches, from the current block on. The entry's arguments are
// bound already. `leave` gets each terminator that leaves the region.
void lowerGraph(Lowering& l, SourceBlock entry, FunctionRef<void(Operation)> leave);
// The same for the op's first region, where what leaves it gives values of the op's result types.
Values inlineRegion(Lowering& l, Operation op, const Values& arguments);
// The same for the body of a function, in place of the op that calls it.
Values inlineCall(Lowering& l, Operation call, Operation callee, const Values& arguments);

}  // namespace spirula::from_mlir
