// The state of one function's lowering, which each op's rule gets.
#pragma once

#include <deque>
#include <forward_list>
#include <functional>
#include <vector>

#include "from_mlir/lowering/module_lowering.h"
#include "ir/builder.h"

namespace spirula::from_mlir {

// A memref or a constant tensor. The offset and strides count elements. Each number is of the index
// type, and a constant wherever it is known.
struct MemRef {
  const TypeInfo* element = nullptr;
  Id pointer;
  Id offset;
  std::vector<Id> sizes{}, strides{};
  bool isRanked = true;  // Otherwise only the pointer is known.
  Id allocation{};       // The newest variable of an alloc or alloca that the pointer may be in.
  // For a layout without strides; see affine_maps.h. `strides` are then those of the indices.
  const AffineMap* layout = nullptr;
  std::vector<Id> symbols{}, extents{};
};

// A large vector; see ops/large_vectors.h.
struct Elements {
  std::function<Id(const std::vector<Id>& point)> at;  // Emits the code for one.
  uint32_t cost;                                       // About how many ops that takes.
};

// What stands for an MLIR value.
struct Lowered {
  Lowered(Id value = {}) : id(value) {}
  Lowered(const MemRef* buffer) : memref(buffer) {}
  Lowered(const Elements* vector) : elements(vector) {}

  Id id;
  const MemRef* memref = nullptr;
  const Elements* elements = nullptr;
};
using Values = std::vector<Lowered>;

inline constexpr size_t kAll = ~size_t{0};

class Lowering : public Builder {
 public:
  explicit Lowering(ModuleLowering& shared) : Builder(shared.m), module(shared) {}

  ModuleLowering& module;
  bool isInKernel = false;
  std::vector<int64_t> workgroupSize;  // Three numbers, in a kernel that fixes them.
  Id dynamicSharedMemory;
  bool hasUnreachableBlocks = false;
  uint32_t inlinedCalls = 0;       // Around the op at hand.
  uint32_t mappedAxes = 0;         // Those of the launch that the loops around it are spread over.
  bool widensSmallFloats = false;  // The op at hand sees them as f32.
  bool seesOneElement = false;     // It sees each vector as a scalar.

  const TypeInfo& convert(Type type) {
    const TypeInfo& whole = module.types.convert(type, loc);
    const TypeInfo& info = seesOneElement ? *whole.scalar : whole;
    return widensSmallFloats ? module.types.widened(info) : info;
  }
  const TypeInfo& operandType(Operation op, size_t index = 0) {
    return convert(op.operand(index).type());
  }
  const TypeInfo& resultType(Operation op, size_t index = 0) {
    return convert(op.result(index).type());
  }
  // The type of a result that must be a value, and so no tensor.
  Id valueType(Operation op, size_t index = 0);
  Id typeOf(Id value) const { return m.typeOf(value); }

  Lowered lookUp(Value value) { return values_[value]; }
  Id operand(Operation op, size_t index = 0);
  const MemRef& memref(Operation op, size_t index = 0);
  // The same for an op that needs the sizes and strides.
  const MemRef& rankedMemRef(Operation op, size_t index = 0);
  std::vector<Id> operands(Operation op, size_t from = 0, size_t count = kAll);
  Values values(Operation op, size_t from = 0, size_t count = kAll);
  // A list of numbers in which each `kDynamic` stands for the operand at `next`, which moves on.
  std::vector<Id> mixedList(Operation op, std::string_view name, size_t& next);

  // These return none, as a rule does that has bound its results.
  Id bind(Value value, Lowered lowered);
  Id bindResults(Operation op, const Values& results);
  Id bindMemRef(Operation op, MemRef result) { return bind(op.result(), keep(std::move(result))); }
  void bindArguments(SourceBlock block, const Values& arguments);
  const MemRef* keep(MemRef memref) { return &memrefs_.emplace_back(std::move(memref)); }
  const Elements* keep(Elements elements) { return &vectors_.emplace_front(std::move(elements)); }

  // Arithmetic on the index type, folded where it can be.
  Id index(int64_t value);
  Id add(Id left, Id right);
  Id subtract(Id left, Id right);
  Id multiply(Id left, Id right);

  void moveTo(Operation op);  // Takes its location.
  void lower(Operation op);
  // Lowers all but the block's terminator, and returns that.
  Operation lowerOps(SourceBlock block);
  // For a region of one block. Returns the operands of its terminator.
  Values lowerBody(SourceBlock block, const Values& arguments = {});

 private:
  void nameResult(Operation op, Id result, uint32_t firstId);

  HandleMap<Lowered> values_{256};
  std::deque<MemRef> memrefs_;
  std::forward_list<Elements> vectors_;
};

// A rule returns the op's one result, or none if there is none or it has bound them itself.
using LowerOp = Id (*)(Lowering& l, Operation op);

struct OpRule {
  std::string_view name;
  LowerOp lower;            // Null if the op is not supported.
  std::string_view note{};  // Why not, or else what a user should know.
};

}  // namespace spirula::from_mlir
