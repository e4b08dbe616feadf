#include "ir/global_order.h"

#include <algorithm>
#include <utility>

#include "ir/id_map.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula {
namespace {

// A depth-first walk that places each instruction after those that it uses.
class Orderer {
 public:
  Orderer(const Module& m, bool followsHints)
      : m_(m), followsHints_(followsHints), states_(m.bound(), State::New) {}

  GlobalOrder run(Listed listed) && {
    for (const Id id : m_.globals) stateOf(id) = State::Listed;
    // Marking what functions define spares a look at each operand's record.
    for (const Function& function : m_.functions) {
      stateOf(function.id) = State::Watched;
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
  // `Watched` has its place too, but a use of it goes into `GlobalOrder::uses`. A list of
  // annotations, or a line, is done when all that it uses is.
  enum class State : uint8_t { Done, Watched, New, Listed, Open };

  struct Frame {
    Id id;
    size_t firstUse;  // Its uses are those of `uses_` from here on.
  };

  State& stateOf(Id id) { return states_[id.raw]; }
  bool isPlaced(Id id) { return stateOf(id) <= State::Watched; }

  void append(Id id) {
    const Inst& inst = m_[id];
    const bool isWatched = isVariableOp(inst.op) || (inst.idBits != 0 && isSpecConstantOp(inst.op));
    stateOf(id) = isWatched ? State::Watched : State::Done;
    order_.insts.push_back(id);
  }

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
      if (!isPlaced(used)) [[unlikely]]
        place(used);
    });
  }

  void placeUsesOfFunctions() {
    for (const Function& function : m_.functions) {
      placeUses(function.id);
      for (const Id param : function.params) placeUses(param);
      for (const Block& block : function.blocks) placeUses(block.label);
      forEachInst(m_, function, [&](Id id, const Inst& inst) {
        if (!usesNothingNew(inst)) search(function.id, id);
      });
      for (const Id value : noted_) stateOf(value) = State::Watched;
      noted_.clear();
    }
    order_.hasUses = true;
  }

  [[gnu::always_inline]] bool usesNothingNew(const Inst& inst) {
    const auto bitsOf = [&](Id id) { return static_cast<uint8_t>(stateOf(id)); };
    const unsigned states = bitsOf(inst.type) | bitsOf(inst.annotations) | bitsOf(inst.line) |
                            m_.unionOverIds(inst, bitsOf);
    return State{static_cast<uint8_t>(states)} == State::Done;
  }

  [[gnu::noinline]] void search(Id function, Id id) {
    placeUses(id);
    const Inst& inst = m_[id];
    stateOf(inst.annotations) = stateOf(inst.line) = State::Done;
    m_.forEachId(inst, [&](Id used) {
      if (stateOf(used) != State::Watched) return;
      order_.uses.push_back({function, id, used});
      if (m_.opOf(used) == Op::Function) return;
      stateOf(used) = State::Done;
      noted_.push_back(used);
    });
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
      if (!isPlaced(used) && !isLaterDebugInfo) uses_.push_back(used);
    });
    std::reverse(uses_.begin() + static_cast<ptrdiff_t>(stack_.back().firstUse), uses_.end());
  }

  bool mayUseDeclared(Id user) const {
    return isTypeOp(m_.opOf(user)) && m_.opOf(user) != Op::TypeFunction;
  }

  [[gnu::noinline]] void place(Id root) {
    if (isPlaced(root)) return;
    // Most use nothing but a type that has its place.
    if (const Inst& inst = m_[root];
        inst.idBits == 0 && !inst.annotations && !inst.line && isPlaced(inst.type)) {
      return append(root);
    }
    open(root);
    while (!stack_.empty()) {
      const Frame frame = stack_.back();
      if (uses_.size() == frame.firstUse) {
        append(frame.id);
        stack_.pop_back();
        continue;
      }
      const Id used = uses_.back();
      uses_.pop_back();
      if (isPlaced(used) || (declared_.contains(used) && mayUseDeclared(frame.id))) continue;
      if (stateOf(used) == State::Open) {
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
  std::vector<Id> noted_;  // The watched values that the function at hand has used.
  GlobalOrder order_;
};

}  // namespace

GlobalOrder orderGlobals(const Module& m, Listed listed) { return Orderer(m, false).run(listed); }
GlobalOrder orderGlobalsWithHints(const Module& m) { return Orderer(m, true).run(Listed::Some); }

}  // namespace spirula
