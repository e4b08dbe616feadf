#include "text/print/form_printer.h"

#include "ir/types.h"
#include "text/dialect_enums.h"

namespace spirula::text {

FormPrinter::FormPrinter(Declarations& declarations, Locals& locals)
    : declarations_(declarations),
      m_(declarations.m),
      locals_(locals),
      matcher_(declarations, locals) {
  for (const OpRow& row : allRows()) {
    looksAtConstants_[spec::rowIndexOf(row.op)] |= FormMatcher::looksAtConstants(row);
  }
}

uint32_t FormPrinter::makeKey(const Inst& inst, Key& key) const {
  constexpr uint32_t kItself = 1U << 31;
  const bool looksAtConstants = looksAtConstants_[spec::rowIndexOf(inst.op)];
  key[0] = inst.size << 16 | static_cast<uint32_t>(inst.op);
  key[1] = inst.type.raw;
  uint32_t hash = key[0] + (key[1] << 20);
  for (uint32_t index = 0; index < inst.size; ++index) {
    // A literal looks at the record of no id, which has no type: a branch would be mispredicted.
    const uint32_t word = inst.word(index), idMask = 0U - (inst.idBits >> index & 1U);
    const Inst& operand = m_[Id{word & idMask}];
    uint32_t part = operand.type ? operand.type.raw : word | (kItself & idMask);
    if (operand.op == Op::Function || (looksAtConstants && isConstantOp(operand.op))) {
      part = word | kItself;
    }
    key[2 + index] = part;
    hash = std::rotl(hash, 7) + part;
  }
  return hash * 0x9e3779b1U >> 16;
}

bool FormPrinter::match(const Inst& inst) {
  Stencil* stencil = &unkeyed_;
  if (inst.size > kKeyedOperands) {
    cut(*stencil, inst);
  } else {
    Key key{};
    std::unique_ptr<Stencil>& slot = recent_[makeKey(inst, key) % recent_.size()];
    if (!slot || std::memcmp(&slot->key, &key, sizeof key) != 0) {
      if (!slot) slot = std::make_unique<Stencil>();
      cut(*slot, inst);
      slot->key = key;
    }
    stencil = slot.get();
  }
  matched_ = stencil;
  return stencil->row != nullptr;
}

bool FormPrinter::takesAttribute(Decoration decoration) const {
  const Form& form = *matched_->row->form;
  if (!form.syntax.hasDictionary()) return false;
  // That key is the op's own.
  return decoration != Decoration::Alignment ||
         std::ranges::none_of(form.slots,
                              [](const Slot& slot) { return slot.kind == SlotKind::Alignment; });
}

void FormPrinter::write(Output& out, const Inst& inst, std::string_view entries) {
  const Stencil& stencil = *matched_;
  for (const Hole& hole : stencil.holes) {
    out.append(stencil.text, hole.before);
    if (hole.operand != kDictionary) {
      locals_.write(out, inst.id(hole.operand));
    } else if (!entries.empty()) {
      out << " {" << entries << '}';
    }
  }
  out.append(stencil.text, stencil.last);
}

void FormPrinter::cut(Stencil& stencil, const Inst& inst) {
  stencil.row = matcher_.match(inst);
  if (stencil.row == nullptr) return;
  const Form& form = *stencil.row->form;
  Output& out = stencil.text;
  out.clear();
  stencil.holes.clear();
  size_t start = 0;
  const auto leaveHole = [&](uint32_t operand) {
    stencil.holes.push_back({out.pieceFrom(std::exchange(start, out.size())), operand});
  };

  out << (inst.type && m_.opOf(inst.type) != Op::TypeVoid ? " = spirv." : "spirv.")
      << stencil.row->name;
  for (size_t at = 0;; ++at) {
    const Step& step = form.syntax[at];
    out << step.text();
    switch (step.kind) {
    case Step::End: stencil.last = (out << '\n').pieceFrom(start); return;
    case Step::Values: {
      Comma comma;
      for (const Operand& value : matcher_.operandsOf(step.slot)) {
        out << comma();
        leaveHole(static_cast<uint32_t>(&value - inst.data));
      }
      break;
    }
    case Step::Types: writeTypes(out, step.slot); break;
    case Step::Attribute:
      writeAttribute(out, form.slots[step.slot], matcher_.operandsOf(step.slot));
      break;
    case Step::Storage:
      out << '"' << dialectName(storageOf(m_, matcher_.typeOf(step.slot))) << '"';
      break;
    case Step::Pointee: out << declarations_.text(pointeeOf(m_, matcher_.typeOf(step.slot))); break;
    case Step::Dictionary: leaveHole(kDictionary); break;
    case Step::Optional:
      if (matcher_.operandsOf(step.slot).empty()) at = step.partEnd;
      break;
    default: break;
    }
  }
}

void FormPrinter::writeTypes(Output& out, uint8_t slot) {
  if (slot == kResultSlot) {
    const Declaration& type = declarations_.of(matcher_.typeOf(slot));
    out << (type.traits == kVoid ? "()" : type.text);
    return;
  }
  Comma comma;
  for (const Operand value : matcher_.operandsOf(slot)) {
    out << comma() << declarations_.text(m_.typeOf(value.id()));
  }
}

void FormPrinter::writeAttribute(Output& out, const Slot& slot, Operands operands) {
  const Operand first = operands[0];
  switch (slot.kind) {
  case SlotKind::Alignment: out << first.word; break;
  case SlotKind::Symbol:
  case SlotKind::Type: out << declarations_.text(first.id()); break;
  case SlotKind::QuotedMask: out << '"' << dialectSpelling(slot.enumKind, first.word) << '"'; break;
  case SlotKind::EnumConstant:
    out << '<' << dialectSpelling(slot.enumKind, declarations_.plainWord(first.id()).value_or(0))
        << '>';
    break;
  case SlotKind::Indices: {
    Comma comma;
    out << '[';
    for (const Operand each : operands) {
      (each.word == ~0U ? out << comma() << "-1" : out << comma() << each.word) << " : i32";
    }
    out << ']';
    break;
  }
  default: out << '<' << dialectSpelling(slot.enumKind, first.word) << '>';
  }
}

}  // namespace spirula::text
