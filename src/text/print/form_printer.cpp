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

std::unique_ptr<FormPrinter::Template>& FormPrinter::slotFor(const Inst& inst, Key& key) {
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
  Template* cached = &unkeyed_;
  if (inst.size > kKeyedOperands) {
    makeTemplate(*cached, inst);
  } else {
    Key key{};
    std::unique_ptr<Template>& slot = slotFor(inst, key);
    if (!slot || std::memcmp(&slot->key, &key, sizeof key) != 0) {
      if (!slot) slot = std::make_unique<Template>();
      makeTemplate(*slot, inst);
      slot->key = key;
    }
    cached = slot.get();
  }
  matched_ = cached;
  return cached->row != nullptr;
}

bool FormPrinter::takesAttribute(Decoration decoration) const {
  const Form& form = *matched_->row->form;
  if (!form.syntax.hasDictionary()) return false;
  // That key is the op's own.
  return decoration != Decoration::Alignment ||
         std::ranges::none_of(form.slots,
                              [](const Slot& slot) { return slot.kind == SlotKind::Alignment; });
}

void FormPrinter::fill(Output::Cursor& out, const Template& cached, const Inst& inst) {
  for (const Placeholder& placeholder : cached.placeholders) {
    out << cached.text[placeholder.before];
    out << locals_.text(inst.id(placeholder.operand));
  }
  out << cached.text[cached.last];
}

void FormPrinter::write(Output& out, const Inst& inst, std::string_view entries) {
  const Template& cached = *matched_;
  size_t place = out.size() + cached.textBeforeDictionary;
  {
    Output::Cursor cursor(out);
    fill(cursor, cached, inst);
  }
  if (entries.empty()) return;
  for (const Placeholder& placeholder :
       std::span(cached.placeholders).first(cached.placeholdersBeforeDictionary)) {
    place += locals_.text(inst.id(placeholder.operand)).size;
  }
  out.insert(place, (Output() << " {" << entries << '}').view());
}

size_t FormPrinter::writeCached(Output& out, std::span<const Id> insts, size_t depth, Id line) {
  Output::Cursor cursor(out);
  for (const Id& id : insts) {
    const Inst& inst = m_[id];
    Key key{};
    const bool isBare = !inst.annotations && inst.line == line && inst.size <= kKeyedOperands;
    const Template* cached = isBare ? slotFor(inst, key).get() : nullptr;
    if (cached == nullptr || std::memcmp(&cached->key, &key, sizeof key) != 0 ||
        !cached->isSelfContained) {
      return static_cast<size_t>(&id - insts.data());
    }
    cursor.indent(depth);
    if (cached->hasResult) cursor << locals_.numberOf(id);
    fill(cursor, *cached, inst);
  }
  return insts.size();
}

void FormPrinter::makeTemplate(Template& cached, const Inst& inst) {
  cached.row = matcher_.match(inst);
  cached.hasResult = inst.type && m_.opOf(inst.type) != Op::TypeVoid;
  cached.isSelfContained = cached.row != nullptr && (cached.hasResult || !mayUseVoid_) &&
                           (inst.op != Op::Variable || !aliasingDemand(declarations_, inst.type));
  if (cached.row == nullptr) return;
  const Form& form = *cached.row->form;
  Output& out = cached.text;
  out.clear();
  cached.placeholders.clear();
  size_t start = 0;

  out << (cached.hasResult ? " = spirv." : "spirv.") << cached.row->name;
  for (size_t at = 0;; ++at) {
    const Step& step = form.syntax[at];
    out << step.text();
    switch (step.kind) {
    case Step::End: cached.last = (out << '\n').pieceFrom(start); return;
    case Step::Values: {
      Comma comma;
      for (const Operand& value : matcher_.operandsOf(step.slot)) {
        out << comma();
        cached.placeholders.push_back({out.pieceFrom(std::exchange(start, out.size())),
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
      cached.placeholdersBeforeDictionary = cached.placeholders.size();
      cached.textBeforeDictionary = out.size();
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
