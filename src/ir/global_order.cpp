#include "ir/global_order.h"

#include <algorithm>

#include "ir/id_map.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula {
namespace {

// A depth-first walk that places each instruction after those that it uses.
class Orderer {
 public:
  Orderer(const Module& m, bool followsHints)
      : m_(m), followsHints_(followsHints), states_(m.bound()) {}

  GlobalOrder run(Listed listed) && {
    for (const Id id : m_.globals) stateOf(id) = State::Listed;
    // Marking what functions define spares a look at each operand's record.
    for (const Function& function : m_.functions) {
      stateOf(function.id) = State::Done;
      for (const Id param : function.params) stateOf(param) = State::Done;
      for (const Block& block : function.blocks) stateOf(block.label) = State::Done;
      forEachInst(function, [&](Id id) { stateOf(id) = State::Done; });
    }
    for (const Id id : m_.trailer) stateOf(id) = State::Done;
    stateOf(Id{}) = State::Done;

    for (const Id id : m_.globals) place(id);
    for (const Id id : m_.entryPoints) placeUses(id);
    for (const Id id : m_.executionModes) placeUses(id);
    if (listed == Listed::Some) placeUsesOfFunctions();
    for (const Id id : m_.trailer) placeUses(id);
    while (!postponed_.empty()) {
      for (const Id id : std::exchange(postponed_, {})) place(id);
    }
    return std::move(order_);
  }

 private:
  enum class State : uint8_t { New, Listed, Open, Done };

  struct Frame {
    Id id;
    size_t firstUse;  // Its uses are those of `uses_` from here on.
  };

  State& stateOf(Id id) { return states_[id.raw]; }

  [[gnu::always_inline]] void forEachUse(Id id, auto visit) const {
    const Inst& inst = m_[id];
    visit(inst.type);
    m_.forEachId(inst, visit);
    if (inst.line) visit(view::Line{m_[inst.line]}.file);
    for (Id note = inst.annotations; note; note = m_[note].annotations) {
      if (m_.opOf(note) != Op::PointeeHint || followsHints_) m_.forEachId(m_[note], visit);
    }
  }

  [[gnu::always_inline]] void placeUses(Id id) {
    forEachUse(id, [&](Id used) __attribute__((always_inline)) {
      if (stateOf(used) != State::Done) [[unlikely]]
        place(used);
    });
  }

  void placeUsesOfFunctions() {
    for (const Function& function : m_.functions) {
      placeUses(function.id);
      for (const Id param : function.params) placeUses(param);
      for (const Block& block : function.blocks) placeUses(block.label);
      forEachInst(m_, function, [&](Id id, const Inst&) { placeUses(id); });
    }
  }

  void open(Id id) {
    stateOf(id) = State::Open;
    stack_.push_back({id, uses_.size()});
    const Inst& inst = m_[id];
    if (inst.op == Op::TypeForwardPointer) {
      declared_.insert(inst.id(0));
      postponed_.push_back(inst.id(0));
      return;
    }
    // Debug information refers forward, and keeps the order that it came in.
    const bool mayReferForward = inst.op == Op::ExtInst || inst.op == Op::ExtInstWithForwardRefsKHR;
    forEachUse(id, [&](Id used) {
      const State state = stateOf(used);
      const bool isLaterDebugInfo =
          mayReferForward && state != State::New && m_.opOf(used) == Op::ExtInst;
      if (state != State::Done && !isLaterDebugInfo) uses_.push_back(used);
    });
    std::reverse(uses_.begin() + static_cast<ptrdiff_t>(stack_.back().firstUse), uses_.end());
  }

  bool mayUseDeclared(Id user) const {
    return isTypeOp(m_.opOf(user)) && m_.opOf(user) != Op::TypeFunction;
  }

  [[gnu::noinline]] void place(Id root) {
    if (stateOf(root) == State::Done) return;
    // Most use nothing but a type that has its place.
    if (const Inst& inst = m_[root];
        inst.idBits == 0 && !inst.annotations && !inst.line && stateOf(inst.type) == State::Done) {
      stateOf(root) = State::Done;
      return order_.insts.push_back(root);
    }
    open(root);
    while (!stack_.empty()) {
      const Frame frame = stack_.back();
      if (uses_.size() == frame.firstUse) {
        stateOf(frame.id) = State::Done;
        order_.insts.push_back(frame.id);
        stack_.pop_back();
        continue;
      }
      const Id used = uses_.back();
      uses_.pop_back();
      const State state = stateOf(used);
      if (state == State::Done || (declared_.contains(used) && mayUseDeclared(frame.id))) continue;
      if (state == State::Open) {
        breakCycle(used);
      } else {
        open(used);
      }
    }
  }

  // Declares the innermost pointer type on the path back to `start`, and defines it later. A cycle
  // without one is left as it is, for the verifier to find.
  void breakCycle(Id start) {
    for (size_t depth = stack_.size(); depth-- > 0;) {
      const Frame frame = stack_[depth];
      if (!isTypeOp(m_.opOf(frame.id))) return;
      if (m_.opOf(frame.id) == Op::TypePointer && declared_.insert(frame.id)) {
        order_.forwards.push_back({order_.insts.size(), frame.id});
        if (frame.id == start) return;
        for (size_t above = depth; above < stack_.size(); ++above) {
          stateOf(stack_[above].id) = State::New;
        }
        stack_.resize(depth);
        uses_.resize(frame.firstUse);
        postponed_.push_back(frame.id);
        return;
      }
      if (frame.id == start) return;
    }
  }

  const Module& m_;
  bool followsHints_;
  std::vector<State> states_;  // By id.
  IdSet declared_;             // Pointer types that other types may use before they are defined.
  std::vector<Frame> stack_;
  std::vector<Id> uses_;
  std::vector<Id> postponed_;
  GlobalOrder order_;
};

}  // namespace

GlobalOrder orderGlobals(const Module& m, Listed listed) { return Orderer(m, false).run(listed); }
GlobalOrder orderGlobalsWithHints(const Module& m) { return Orderer(m, true).run(Listed::Some); }

}  // namespace spirula
