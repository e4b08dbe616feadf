// Facts about the 64-bit integers of a whole function: through phis, under the conditions of
// branches, and from the bounds of built-ins.
//
// One walk down the dominator tree turns the integers into a list of nodes, in which a value gets
// a further node wherever a condition says more about it. Sweeps over that list then start each
// loop's phis at their first values, and widen them until they hold for the back edges too. The
// number of sweeps is bounded, so the time is linear.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/integer_facts.h"
#include "ir/id_map.h"

namespace spirula {

// What a launch guarantees.
enum class LaunchSize : uint8_t {
  Any,
  Below32Bits,  // A shader's: fewer than 2^32 invocations along each axis.
};

// Make one for a pass.
class FunctionIntegerFacts {
 public:
  FunctionIntegerFacts(const Module& m, LaunchSize launch);

  // Needs: every block is reachable. The answers below hold until the function changes.
  void analyze(const Function& function);

  // Wherever the value is used.
  IntegerFacts of(Id value) const;
  // For a comparison, or for what `decodeIntegerOperation` knows: its operands, where it stands.
  std::pair<IntegerFacts, IntegerFacts> ofOperands(Id inst) const;

 private:
  using Index = uint32_t;
  enum class Kind : uint8_t { Fixed, Operation, Comparison, Condition, Phi };
  struct Node {
    Kind kind = Kind::Fixed;
    IntegerOp op = IntegerOp::Other;
    Op comparison = Op::Nop;
    bool isWidened = false;  // A phi, whose facts then only grow.
    Index left = 0, right = 0;
    IntegerFacts facts{};
  };
  struct BackEdge {
    Index phi, value;
  };
  struct Shadowed {
    Id value;
    Index node;
  };
  using Size = std::array<uint32_t, 3>;

  bool isTracked(Id type) const { return tracked_.contains(type); }
  std::optional<Index> find(Id value) const;
  Index add(const Node& node);
  void bind(Id value, Index node) { numbers_[value] = firstNumber_ + node; }
  Index nodeOf(Id value);
  Index either(Index left, Index right);

  void addNodes(const Function& function);
  void addInstruction(Id id);
  void addPhiOperands(const Block& from, const Block& to, bool isBackEdge);
  void assumeEdge(const Block& from, Id to);
  void assume(Id condition, bool holds, int depth);
  void forgetSince(size_t count);

  std::optional<Size> workgroupSizeOf(const Function& function);
  IntegerFacts ofBuiltIn(const Inst& inst) const;
  bool isLaunchPosition(const IntegerOperation& operation) const;

  void sweep();
  bool widenPhis(bool givesUp);

  const Module& m_;
  LaunchSize launch_;
  IdSet tracked_;
  IdHashMap<Size> workgroupSizes_;
  std::optional<IdSet> called_;
  std::optional<Size> workgroupSize_;

  // Nodes are numbered across functions, so that `numbers_` never needs clearing.
  IdMap<uint32_t> numbers_;
  uint32_t firstNumber_ = 1;
  std::vector<Node> nodes_;
  std::vector<BackEdge> backEdges_;
  std::vector<Shadowed> shadowed_;
};

}  // namespace spirula
