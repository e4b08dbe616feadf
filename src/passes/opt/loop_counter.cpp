#include "passes/opt/loop_counter.h"

#include <algorithm>

#include "analysis/memory_effects.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "passes/opt/evaluate.h"
#include "passes/opt/phis.h"

namespace spirula::opt {
namespace {

using Bits = std::optional<uint64_t>;

// These bound the work for one iteration.
constexpr size_t kMaxCounters = 8;
constexpr int kMaxDepth = 5;

class Counters {
 public:
  Counters(const Module& m, const CountedLoop& loop) : m_(m) {
    for (const Id id : loop.header.insts) {
      if (m.opOf(id) != Op::Phi || counters_.size() == kMaxCounters) break;
      const view::Phi phi{m[id]};
      const Bits first = constantBits(m, incomingValue(phi, loop.entry));
      if (first) counters_.push_back({id, incomingValue(phi, loop.latch), first});
    }
  }

  Bits evaluate(Id value, int depth = kMaxDepth) const {
    const Inst& inst = m_[value];
    if (inst.op == Op::Phi) {
      const auto counter = std::ranges::find(counters_, value, &Counter::phi);
      return counter != counters_.end() ? counter->bits : std::nullopt;
    }
    if (!computesNumber(inst.op)) return constantBits(m_, value);
    if (depth == 0 || inst.size > 2 || !isWord(inst.type)) return std::nullopt;
    const Id first = view::Unary{inst}.value;
    const Bits left = isWord(m_.typeOf(first)) ? evaluate(first, depth - 1) : std::nullopt;
    if (!left) return std::nullopt;
    if (inst.size == 1) return evaluateUnary(m_, inst.op, m_.typeOf(first), inst.type, *left);
    const Bits right = evaluate(view::Binary{inst}.right, depth - 1);
    return right ? evaluateBinary(m_, inst.op, m_.typeOf(first), *left, *right) : std::nullopt;
  }

  void step() {
    for (Counter& counter : counters_) {
      counter.nextBits = counter.bits ? evaluate(counter.next) : std::nullopt;
    }
    for (Counter& counter : counters_) counter.bits = counter.nextBits;
  }

 private:
  struct Counter {
    Id phi, next;
    Bits bits, nextBits{};
  };

  bool isWord(Id type) const {
    return !isVector(m_, type) && (isInt(m_, type) || isBool(m_, type)) && bitWidth(m_, type) <= 64;
  }

  const Module& m_;
  std::vector<Counter> counters_;
};

}  // namespace

std::optional<uint32_t> countIterations(const Module& m, const CountedLoop& loop, uint32_t limit) {
  Counters counters(m, loop);
  for (uint32_t count = 0; count < limit; ++count) {
    const Bits outcome = counters.evaluate(loop.condition);
    if (!outcome) return std::nullopt;
    if ((*outcome != 0) != loop.staysIf) return count;
    counters.step();
  }
  return limit;
}

}  // namespace spirula::opt
