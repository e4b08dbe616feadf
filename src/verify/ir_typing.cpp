// The types of operands, as loosely as pre-legal IR has them: of any width and length.

#include <algorithm>

#include "ir/types.h"
#include "ir/views.h"
#include "verify/ir_rules.h"

namespace spirula {
namespace {

class TypingCheck {
 public:
  TypingCheck(const Module& m, const Function& function, const Inst& inst)
      : m_(m), function_(function), inst_(inst) {}

  bool holds() const {
    const Id type = inst_.type;
    // The final verifier has the rules for arithmetic on these, which no pass changes.
    if (m_.opOf(type) == Op::TypeCooperativeMatrixKHR) return true;
    switch (spec::of(inst_.op).typing) {
    case Typing::IntArithmetic:
    case Typing::UnsignedArithmetic: return isInt(m_, type) && allAreLike(type);
    case Typing::FloatArithmetic: return isFloat(m_, type) && allAreLike(type);
    case Typing::Logical: return isBool(m_, type) && allAreLike(type);
    case Typing::Shift: return isInt(m_, type) && isLike(first(), type) && lanesAre(isInt);
    case Typing::IntCompare: return isBool(m_, type) && lanesAre(isInt) && allAreLike(first());
    case Typing::FloatCompare: return isBool(m_, type) && lanesAre(isFloat) && allAreLike(first());
    case Typing::FloatToSigned:
    case Typing::FloatToUnsigned: return converts(isFloat, isInt);
    case Typing::IntToFloat: return converts(isInt, isFloat);
    case Typing::SignedResize:
    case Typing::UnsignedResize: return converts(isInt, isInt);
    case Typing::FloatResize: return converts(isFloat, isFloat);
    case Typing::Bitcast: return keepsBits();
    case Typing::Copy: return first() == type;
    case Typing::Select: return isSoundSelect();
    case Typing::Phi: return isSoundPhi();
    case Typing::CompositePart: return isSoundPart();
    case Typing::LoadOrStore: return isSoundAccess();
    case Typing::Atomic:
    case Typing::CopyMemory: return isPointer(m_, first());
    case Typing::Branch: return isSoundBranch();
    case Typing::Return:
      return inst_.op == Op::Return ? m_.opOf(m_.typeOf(function_.id)) == Op::TypeVoid
                                    : first() == m_.typeOf(function_.id);
    case Typing::Call: return isSoundCall();
    default: return holdsForInternal();
    }
  }

 private:
  using Kind = bool (*)(const Module&, Id);

  Id first() const { return m_.typeOf(view::Unary{inst_}.value); }

  // SPIR-V's own modules mix signed and unsigned types.
  bool isLike(Id type, Id other) const {
    return type == other ||
           (isInt(m_, type) && isInt(m_, other) && bitWidth(m_, type) == bitWidth(m_, other) &&
            laneCount(m_, type) == laneCount(m_, other));
  }
  bool allTypes(auto holdsFor) const {
    return std::ranges::all_of(inst_.operands(),
                               [&](Operand each) { return holdsFor(m_.typeOf(each.id())); });
  }
  bool allAreLike(Id type) const {
    return allTypes([&](Id each) { return isLike(each, type); });
  }
  bool lanesAre(Kind kind) const {
    return allTypes([&](Id each) {
      return kind(m_, each) && laneCount(m_, each) == laneCount(m_, inst_.type);
    });
  }
  bool converts(Kind from, Kind to) const { return to(m_, inst_.type) && lanesAre(from); }

  // Handles and pointers are cast freely until memory is legal.
  bool keepsBits() const {
    const auto bitsIn = [&](Id type) {
      return isPointer(m_, scalarOf(m_, type)) ? 0
                                               : uint64_t{bitWidth(m_, type)} * laneCount(m_, type);
    };
    const uint64_t from = bitsIn(first()), to = bitsIn(inst_.type);
    return first() && (from == to || from == 0 || to == 0);
  }

  // Once a shader's arguments are buffers, and until its pointers are resolved, a choice between
  // pointers may name another storage class than they do.
  bool canBeChosen(Id value) const {
    const Id type = m_.typeOf(value);
    return type == inst_.type || (isUntypedPointer(m_, type) && isUntypedPointer(m_, inst_.type));
  }

  bool isSoundSelect() const {
    const view::Select select{inst_};
    const Id condition = m_.typeOf(select.condition);
    return isBool(m_, condition) && canBeChosen(select.ifTrue) && canBeChosen(select.ifFalse) &&
           (!isVector(m_, condition) || laneCount(m_, condition) == laneCount(m_, inst_.type));
  }

  bool isSoundPhi() const {
    const view::Phi phi{inst_};
    for (uint32_t index = 0; index < phi.count; ++index) {
      if (!canBeChosen(phi.value(index))) return false;
    }
    return true;
  }

  Id partAt(Id type, Operands indices) const {
    for (const Operand index : indices) {
      if (index.word >= partCount(m_, type).value_or(UINT32_MAX)) return {};
      type = partType(m_, type, index.word);
    }
    return type;
  }

  bool isSoundPart() const {
    if (inst_.op == Op::CompositeExtract) {
      const view::CompositeExtract extract{inst_};
      return partAt(m_.typeOf(extract.composite), extract.indices) == inst_.type;
    }
    const view::CompositeInsert insert{inst_};
    return m_.typeOf(insert.composite) == inst_.type && m_.typeOf(insert.part) &&
           partAt(inst_.type, insert.indices) == m_.typeOf(insert.part);
  }

  bool isSoundAccess() const {
    const Id value = inst_.op == Op::Load ? inst_.type : m_.typeOf(view::Store{inst_}.value);
    return value && (isUntypedPointer(m_, first()) || pointeeOf(m_, first()) == value);
  }

  bool isSoundBranch() const {
    if (inst_.op == Op::Branch) return true;
    return m_.opOf(first()) == (inst_.op == Op::Switch ? Op::TypeInt : Op::TypeBool);
  }

  bool isSoundCall() const {
    const view::Call call{inst_};
    if (m_.opOf(call.callee) != Op::Function) return false;
    const view::FunctionType signature{m_[view::Function{m_[call.callee]}.type]};
    return inst_.type == signature.result &&
           std::ranges::equal(call.arguments, signature.params, {},
                              [&](Operand argument) { return Operand(m_.typeOf(argument.id())); });
  }

  bool holdsForInternal() const {
    switch (inst_.op) {
    case Op::PtrOffset:
      return isPointer(m_, scalarOf(m_, inst_.type)) && isPointer(m_, scalarOf(m_, first())) &&
             isInt(m_, m_.typeOf(view::PtrOffset{inst_}.index));
    case Op::MoveMemory:
    case Op::FillMemory:
      return isPointer(m_, first()) && isInt(m_, m_.typeOf(view::BulkMemory{inst_}.size));
    case Op::ReadBuiltIn: return isInt(m_, inst_.type);
    case Op::Freeze: return first() == inst_.type;
    default: return true;
    }
  }

  const Module& m_;
  const Function& function_;
  const Inst& inst_;
};

}  // namespace

bool hasSoundTypes(const Module& m, const Function& function, const Inst& inst) {
  return TypingCheck(m, function, inst).holds();
}

}  // namespace spirula
