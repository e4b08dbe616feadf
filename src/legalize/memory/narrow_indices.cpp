#include "legalize/memory/narrow_indices.h"

#include "ir/rewriter.h"

namespace spirula::legalize {
namespace {

class IndexNarrower : public Rewriter {
 public:
  explicit IndexNarrower(Module& module)
      : Rewriter(module), word_(intType(module, 32)), needsHighBits_(module.bound()) {}

  void run(Function& function) {
    if (markUses(function)) rewrite(function, [&](Id id) { return visit(id); });
  }

 private:
  bool isWide(Id value) const {
    const Inst& type = m[m.typeOf(value)];
    return type.op == Op::TypeInt && type.word(0) == 64;
  }

  std::optional<uint64_t> shiftAmount(Id value, Op op) const {
    return m.opOf(value) == op ? constantBits(m, m[value].id(1)) : std::nullopt;
  }

  // LLVM extends the low half of x, and scales it, as (x << 32) >> (32 - scale). Returns x.
  Id extendedLowHalf(const Inst& inst) const {
    if (inst.op != Op::ShiftRightArithmetic && inst.op != Op::ShiftRightLogical) return {};
    const bool matches = constantBits(m, inst.id(1)).value_or(64) <= 32 &&
                         shiftAmount(inst.id(0), Op::ShiftLeftLogical) == 32U;
    return matches ? m[inst.id(0)].id(0) : Id{};
  }

  // Whether the low bits of the result depend on the low bits of the operands alone.
  bool keepsLowBitsApart(const Inst& inst) const {
    switch (inst.op) {
    case Op::IAdd:
    case Op::ISub:
    case Op::IMul:
    case Op::SNegate:
    case Op::Not:
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor:
    case Op::Select: return true;
    case Op::ShiftLeftLogical: return constantBits(m, inst.id(1)).has_value();
    default: return bool(extendedLowHalf(inst));
    }
  }

  bool becomesNarrow(Id id) const {
    return !needsHighBits_.contains(id) && isWide(id) && keepsLowBitsApart(m[id]);
  }

  bool truncates(const Inst& inst) const {
    return (inst.op == Op::UConvert || inst.op == Op::SConvert) && isWide(inst.id(0)) &&
           bitWidth(m, inst.type) <= 32;
  }

  // Says whether the function has anything to change.
  bool markUses(const Function& function) {
    const auto mark = [&](Id operand) { needsHighBits_.insert(operand); };
    for (const Block& block : function.blocks) {
      for (size_t index = 0; m.opOf(block.insts[index]) == Op::Phi; ++index) {
        m.forEachId(m[block.insts[index]], mark);
      }
    }
    bool hasWork = false;
    for (size_t block = function.blocks.size(); block-- > 0;) {
      const std::vector<Id>& insts = function.blocks[block].insts;
      for (size_t index = insts.size(); index-- > 0;) {
        const Inst& inst = m[insts[index]];
        if (inst.op == Op::PtrOffset) {
          hasWork |= m.typeOf(inst.id(1)) != word_;
        } else if (truncates(inst) || becomesNarrow(insts[index])) {
          hasWork = true;
        } else {
          m.forEachId(inst, mark);
        }
      }
    }
    return hasWork;
  }

  // The low 32 bits of an integer, which is extended with its sign if it has fewer.
  Id low(Id value) {
    if (const Id known = narrowed_.get(value)) return known;
    if (const std::optional<int64_t> known = constantSigned(m, value)) {
      return intConstant(m, word_, *known);
    }
    const Inst& inst = m[value];
    if (isWide(value) && (inst.op == Op::UConvert || inst.op == Op::SConvert)) {
      return intCast(inst.id(0), word_, inst.op == Op::SConvert ? Sign::Signed : Sign::Unsigned);
    }
    return intCast(value, word_, Sign::Signed);
  }

  Id shiftLeft(Id value, uint64_t amount) {
    if (amount >= 32) return u32Constant(m, 0);
    return amount == 0 ? low(value) : binary(Op::ShiftLeftLogical, low(value), int64_t(amount));
  }

  Id narrow(const Inst& inst) {
    if (const Id source = extendedLowHalf(inst)) {
      return shiftLeft(source, 32 - *constantBits(m, inst.id(1)));
    }
    if (inst.op == Op::ShiftLeftLogical) return shiftLeft(inst.id(0), *constantBits(m, inst.id(1)));
    if (inst.size == 1) return unary(inst.op, low(inst.id(0)));
    const size_t first = inst.size - 2;
    const Id left = low(inst.id(first));
    const Id right = low(inst.id(first + 1));
    if (inst.op == Op::Select) return select(inst.id(0), left, right);
    if (inst.op == Op::BitwiseAnd && constantBits(m, right) == lowBits(32)) return left;
    return binary(inst.op, left, right);
  }

  // A count of bytes that is a shifted 64-bit value says more as that value with a stride.
  void narrowOffset(Inst& inst) {
    Id index = inst.id(1);
    if (inst.word(2) == 1 && isWide(index)) {
      const Id source = extendedLowHalf(m[index]);
      const uint64_t amount = source ? 32 - *constantBits(m, m[index].id(1))
                                     : shiftAmount(index, Op::ShiftLeftLogical).value_or(0);
      if (amount > 0 && amount < 16) {
        index = source ? source : m[index].id(0);
        inst.set(2, 1U << amount);
      }
    }
    inst.set(1, low(index));
  }

  Id visit(Id id) {
    Inst& inst = m[id];
    if (inst.op == Op::PtrOffset) {
      narrowOffset(inst);
    } else if (truncates(inst)) {
      return intCast(low(inst.id(0)), inst.type);
    } else if (becomesNarrow(id)) {
      const Id result = narrow(inst);
      narrowed_[id] = result;
      return {};
    }
    return id;
  }

  Id word_;
  IdSet needsHighBits_;
  IdMap<Id> narrowed_;
};

}  // namespace

void narrowIndices(Module& m) {
  IndexNarrower narrower(m);
  for (Function& function : m.functions) narrower.run(function);
}

}  // namespace spirula::legalize
