#include "text/print/form_printer.h"

#include "ir/types.h"
#include "text/dialect_enums.h"

namespace spirula::text {

FormPrinter::FormPrinter(Declarations& declarations, Locals& locals, bool mayUseVoid)
    : declarations_(declarations),
      m_(declarations.m),
      locals_(locals),
      matcher_(declarations, locals),
      mayUseVoid_(mayUseVoid) {
  for (const OpRow& row : allRows()) {
    looksAtConstants_[spec::rowIndexOf(row.op)] |= FormMatcher::looksAtConstants(row);
  }
}

std::unique_ptr<FormPrinter::Stencil>& FormPrinter::slotFor(const Inst& inst, Key& key) {
  constexpr uint32_t kItself = 1U << 31;
  key[0] = inst.size << 16 | static_cast<uint32_t>(inst.op);
  key[1] = inst.type.raw;
  uint32_t hash = key[0] + (key[1] << 20);
  const auto addOperands = [&](auto standsForItself) __attribute__((always_inline)) {
    uint32_t idBits = inst.idBits, *next = &key[2];
#pragma GCC unroll 1
    for (const Operand given : inst.operands()) {
      uint32_t part = given.word;
      if ((idBits & 1) != 0) {
        const Inst& operand = m_[given.id()];
        part = operand.type && !standsForItself(operand.op) ? operand.type.raw : part | kItself;
      }
      idBits >>= 1;
      *next++ = part;
      hash = std::rotl(hash, 7) + part;
    }
  };
  if (looksAtConstants_[spec::rowIndexOf(inst.op)]) {
    addOperands([](Op op) { return op == Op::Function || isConstantOp(op); });
  } else {
    addOperands([](Op op) { return op == Op::Function; });
  }
  return recent_[(hash * 0x9e3779b1U >> 16) % recent_.size()];
}

bool FormPrinter::match(const Inst& inst) {
  Stencil* stencil = &unkeyed_;
  if (inst.size > kKeyedOperands) {
    cut(*stencil, inst);
  } else {
    Key key{};
    std::unique_ptr<Stencil>& slot = slotFor(inst, key);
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

void FormPrinter::fill(Output::Cursor& out, const Stencil& stencil, const Inst& inst) {
  for (const Hole& hole : stencil.holes) {
    out << stencil.text[hole.before];
    out << locals_.text(inst.id(hole.operand));
  }
  out << stencil.text[stencil.last];
}

void FormPrinter::write(Output& out, const Inst& inst, std::string_view entries) {
  const Stencil& stencil = *matched_;
  size_t place = out.size() + stencil.textBeforeDictionary;
  {
    Output::Cursor cursor(out);
    fill(cursor, stencil, inst);
  }
  if (entries.empty()) return;
  for (const Hole& hole : std::span(stencil.holes).first(stencil.holesBeforeDictionary)) {
    place += locals_.text(inst.id(hole.operand)).size;
  }
  out.insert(place, (Output() << " {" << entries << '}').view());
}

size_t FormPrinter::writeFamiliar(Output& out, std::span<const Id> insts, size_t depth, Id line) {
  Output::Cursor cursor(out);
  for (const Id& id : insts) {
    const Inst& inst = m_[id];
    Key key{};
    const bool isBare = !inst.annotations && inst.line == line && inst.size <= kKeyedOperands;
    const Stencil* stencil = isBare ? slotFor(inst, key).get() : nullptr;
    if (stencil == nullptr || std::memcmp(&stencil->key, &key, sizeof key) != 0 ||
        !stencil->isSelfContained) {
      return static_cast<size_t>(&id - insts.data());
    }
    cursor.indent(depth);
    if (stencil->hasResult) cursor << locals_.numberOf(id);
    fill(cursor, *stencil, inst);
  }
  return insts.size();
}

void FormPrinter::cut(Stencil& stencil, const Inst& inst) {
  stencil.row = matcher_.match(inst);
  stencil.hasResult = inst.type && m_.opOf(inst.type) != Op::TypeVoid;
  stencil.isSelfContained = stencil.row != nullptr && (stencil.hasResult || !mayUseVoid_) &&
                            (inst.op != Op::Variable || !aliasingDemand(declarations_, inst.type));
  if (stencil.row == nullptr) return;
  const Form& form = *stencil.row->form;
  Output& out = stencil.text;
  out.clear();
  stencil.holes.clear();
  size_t start = 0;

  out << (stencil.hasResult ? " = spirv." : "spirv.") << stencil.row->name;
  for (size_t at = 0;; ++at) {
    const Step& step = form.syntax[at];
    out << step.text();
    switch (step.kind) {
    case Step::End: stencil.last = (out << '\n').pieceFrom(start); return;
    case Step::Values: {
      Comma comma;
      for (const Operand& value : matcher_.operandsOf(step.slot)) {
        out << comma();
        stencil.holes.push_back({out.pieceFrom(std::exchange(start, out.size())),
                                 static_cast<uint32_t>(&value - inst.data)});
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
    case Step::Dictionary:
      stencil.holesBeforeDictionary = stencil.holes.size();
      stencil.textBeforeDictionary = out.size();
      break;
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
