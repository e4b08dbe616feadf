#include "passes/legalize/widths/selects.h"

#include <vector>

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {
namespace {

// An aggregate with more scalars and vectors than this is chosen by a branch.
constexpr uint64_t kMaxLeaves = 8;

class SelectLowering final : public InstLowering {
 public:
  SelectLowering(Module& module, const Target& lowerFor) : InstLowering(module, lowerFor) {
    static constexpr OpcodeMask kSelects([](Op op) { return op == Op::Select; });
    watchOnly(kSelects);
  }

 private:
  bool wants(Id id) override {
    const Inst& inst = m[id];
    if (inst.op != Op::Select) return false;
    return isVector(m, inst.type) ? !isVector(m, m.typeOf(view::Select{inst}.condition))
                                  : !isLeaf(inst.type);
  }

  Id lower(Id id) override {
    const Inst& inst = m[id];
    const view::Select choice{inst};
    const Id condition = choice.condition, ifTrue = choice.ifTrue, ifFalse = choice.ifFalse;
    if (isVector(m, inst.type)) {
      const Id lanes = splat(condition, withScalar(m, inst.type, boolType(m)));
      m.define(id, Op::Select, inst.type, {lanes, ifTrue, ifFalse});
      return id;
    }
    uint64_t budget = kMaxLeaves;
    if (!fitsLeaves(inst.type, budget)) {
      return ifThenElse(condition, [&] { return ifTrue; }, [&] { return ifFalse; });
    }
    std::vector<Id> parts(*partCount(m, inst.type));
    for (uint32_t index = 0; index < parts.size(); ++index) {
      const Id first = extract(ifTrue, index);
      parts[index] = select(condition, first, extract(ifFalse, index));
    }
    return construct(inst.type, parts);
  }

  bool isLeaf(Id type) const { return bitWidth(m, type) != 0; }

  bool fitsLeaves(Id type, uint64_t& budget) const {
    if (isLeaf(type)) return budget-- != 0;
    const std::optional<uint64_t> count = isAggregate(m, type) ? partCount(m, type) : std::nullopt;
    if (!count || *count == 0) return false;
    for (uint64_t index = 0; index < *count; ++index) {
      if (!fitsLeaves(partType(m, type, index), budget)) return false;
    }
    return true;
  }
};

}  // namespace

void legalizeSelects(Module& m, const Target& target) {
  if (m.mayHave(Op::Select)) SelectLowering(m, target).run();
}

}  // namespace spirula::legalize
