#include "ir/operand_walk.h"

namespace spirula {
namespace {

using spec::OperandSpec;
using spec::Quantifier;

constexpr OperandSpec kAnyIds[] = {{OperandKind::IdRef, Quantifier::Many, ""}};
constexpr std::string_view kTooFew = "an operand is missing";

class Walker {
 public:
  Walker(const Module& m, Operands words, FunctionRef<void(const DecodedOperand&)> visit)
      : m_(m), words_(words), visit_(visit) {}

  std::string_view run(Op op) {
    walk(spec::of(op).operands.subspan(isAnnotationOp(op) ? 1 : 0), false);
    if (problem_.empty() && !atEnd()) return "it has more operands than it takes";
    return problem_;
  }

 private:
  bool atEnd() const { return next_ == words_.size() || !problem_.empty(); }

  void walk(std::span<const OperandSpec> operands, bool isParameter) {
    for (const OperandSpec& operand : operands) {
      if (operand.quantifier == Quantifier::One || !atEnd()) {
        one(operand.kind, operand.name, isParameter);
      }
      while (operand.quantifier == Quantifier::Many && !atEnd()) {
        one(operand.kind, operand.name, isParameter);
      }
    }
  }

  void take(OperandKind kind, std::string_view name, size_t size, bool isParameter) {
    if (!problem_.empty()) return;
    if (size > words_.size() - next_) {
      problem_ = kTooFew;
      return;
    }
    visit_({kind, name, next_, static_cast<uint32_t>(size), isParameter});
    next_ += static_cast<uint32_t>(size);
  }

  void one(OperandKind kind, std::string_view name, bool isParameter) {
    if (atEnd()) {
      if (problem_.empty()) problem_ = kTooFew;
      return;
    }
    const uint32_t word = words_[next_].word;
    switch (kind) {
    case OperandKind::IdRef: return take(kind, name, 1, isParameter);
    case OperandKind::LiteralString:
      take(kind, name, stringWords(readString(words_.subspan(next_))), isParameter);
      if (!problem_.empty()) problem_ = "a string has no end";
      return;
    case OperandKind::LiteralContextDependentNumber:
      return take(kind, name, words_.size() - next_, isParameter);
    case OperandKind::PairLiteralIntegerIdRef:
      take(OperandKind::LiteralContextDependentNumber, name, 2, isParameter);
      return take(OperandKind::IdRef, name, 1, isParameter);
    case OperandKind::LiteralExtInstInteger:
      take(kind, name, 1, isParameter);
      return extendedOperands(words_[next_ - 2].id(), word);
    case OperandKind::LiteralSpecConstantOpInteger:
      take(kind, name, 1, isParameter);
      return operationOperands(word);
    default: break;
    }
    const spec::KindSpec& row = spec::of(kind);
    if (row.kindClass == spec::KindClass::Composite) {
      for (const OperandKind half : row.bases) one(half, name, isParameter);
      return;
    }
    take(kind, name, 1, isParameter);
    if (row.kindClass == spec::KindClass::ValueEnum) parameters(kind, word);
    if (row.kindClass == spec::KindClass::BitEnum) {
      for (uint32_t bits = word; bits != 0; bits &= bits - 1) parameters(kind, bits & (~bits + 1));
    }
  }

  void parameters(OperandKind kind, uint32_t value) {
    if (const spec::Enumerant* enumerant = spec::findEnumerant(kind, value)) {
      walk(enumerant->parameters, true);
    } else if (problem_.empty()) {
      problem_ = "an operand has a value that the grammar does not know";
    }
  }

  void extendedOperands(Id import, uint32_t number) {
    if (import.raw >= m_.bound() || m_.opOf(import) != Op::ExtInstImport) {
      problem_ = "its instruction set is not an OpExtInstImport";
      return;
    }
    const std::string_view name = m_[import].string(0);
    // Whatever their revision, non-semantic instructions take only ids.
    const bool isNonSemantic = name.starts_with("NonSemantic.");
    const spec::ExtSetSpec* set = spec::findExtSet(name);
    const spec::ExtInstSpec* row = set ? spec::findExtInst(*set, number) : nullptr;
    if (row) {
      walk(row->operands, false);
      if (isNonSemantic && problem_ == kTooFew) problem_ = {};
    }
    if (isNonSemantic) return walk(kAnyIds, false);
    if (!row) problem_ = set ? "its set has no such instruction" : "its instruction set is unknown";
  }

  void operationOperands(uint32_t opcode) {
    const bool isPreLegal = opcode == static_cast<uint32_t>(Op::PtrOffset);
    const spec::OpSpec* row = isPreLegal ? &spec::of(Op::PtrOffset) : spec::findOp(opcode);
    if (!row || !row->hasType || row->category == Category::Constant ||
        row->category == Category::Extension) {
      problem_ = "its operation is not one that a constant may have";
      return;
    }
    walk(row->operands, false);
  }

  const Module& m_;
  Operands words_;
  FunctionRef<void(const DecodedOperand&)> visit_;
  uint32_t next_ = 0;
  std::string_view problem_;
};

}  // namespace

std::string_view walkOperands(const Module& m, Op op, Operands operands,
                              FunctionRef<void(const DecodedOperand&)> visit) {
  return Walker(m, operands, visit).run(op);
}

}  // namespace spirula
