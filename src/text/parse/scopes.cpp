#include "text/parse/scopes.h"

namespace spirula::text {

uint32_t Symbols::indexOf(std::string_view name, Loc loc) {
  const uint32_t index = table_.indexOf(name);
  Symbol& symbol = table_.at(index);
  if (!symbol.id) symbol = {m_.reserve(), loc};
  return index;
}

Id Symbols::refer(std::string_view name, Loc loc) { return table_.at(indexOf(name, loc)).id; }

Id Symbols::define(std::string_view name, Loc loc) {
  Symbol& symbol = table_.at(indexOf(name, loc));
  if (symbol.isDefined) fail(loc, "the symbol @{} is defined twice", name);
  symbol.isDefined = true;
  return symbol.id;
}

Id Symbols::referAs(std::string_view name, Id type, Loc loc) {
  const TypedUse use{indexOf(name, loc), type, loc};
  const Symbol& symbol = table_.at(use.symbol);
  if (symbol.isDefined) {
    check(use);
  } else {
    earlyUses_.push_back(use);
  }
  return symbol.id;
}

void Symbols::check(const TypedUse& use) {
  const Inst& inst = m_[table_.at(use.symbol).id];
  const std::string_view name = table_.nameAt(use.symbol);
  if (!inst.type || inst.op == Op::Function) {
    fail(use.loc, "@{} is neither a variable nor a constant", name);
  }
  if (inst.type != use.type) {
    fail(use.loc, "@{} has type {}, not {}", name, describeType(m_, inst.type),
         describeType(m_, use.type));
  }
}

void Symbols::finish() {
  for (uint32_t index = 0; index < table_.size(); ++index) {
    const Symbol& symbol = table_.at(index);
    if (!symbol.isDefined) {
      fail(symbol.firstUse, "the symbol @{} is not defined in this module", table_.nameAt(index));
    }
  }
  for (const TypedUse& use : earlyUses_) check(use);
}

uint32_t Values::parseOtherName(std::string_view what) {
  const auto [number, size] = lex_.peekNumberedName();
  const uint32_t index = table_.indexOf(lex_.sigilName('%', what));
  // A number far beyond all the others is not worth a place.
  if (size != 0 && number <= 2 * table_.size() + 1024) {
    if (number >= numbered_.size()) numbered_.resize(2 * size_t{number} + 1);
    numbered_[number] = index + 1;
  }
  return index;
}

uint32_t Values::parseResultNumber(uint32_t name) {
  if (lex_.offset() != lex_.previousEnd()) return name;
  lex_.advance();
  const uint32_t result = lex_.natural("a result number");
  return result == 0 ? name : indexOf(lex_.keep(fmt::format("{}#{}", nameAt(name), result)));
}

Id Values::resolveSlowly(Use& use) {
  const std::string_view name = table_.nameAt(use.name);
  Value& value = table_.at(use.name);
  if (!value.id) {
    if (!use.type) fail(use.loc, "{} must be defined before this op, which omits its type", name);
    if (resolver_) return (*resolver_)(name, use.type);
    value = {m_.reserve(use.type), use.type, true};
    forwardUses_.push_back(use);
  }
  if (!use.type) use.type = value.type;
  if (use.type != value.type) {
    fail(use.loc, "{} has type {}, but is used here as {}", name, describeType(m_, value.type),
         describeType(m_, use.type));
  }
  return value.id;
}

void Values::defineUsed(uint32_t index, Id id, Id type, Loc loc) {
  const std::string_view name = table_.nameAt(index);
  const Value& value = table_.at(index);
  if (!value.isForward) fail(loc, "{} is defined twice", name);
  if (value.type != type) {
    fail(loc, "{} has type {}, but was used before as {}", name, describeType(m_, type),
         describeType(m_, value.type));
  }
  if (replacementOf(id) == value.id) fail(loc, "{} is defined as itself", name);
  replace(value.id, id);
}

void Values::leaveRegion(size_t mark) {
  for (const uint32_t index : std::span(defined_).subspan(mark)) table_.at(index) = {};
  defined_.resize(mark);
}

void Values::finishFunction(Function& function) {
  for (const Use& use : forwardUses_) {
    if (table_.at(use.name).isForward) {
      fail(use.loc, "{} is not defined here; a region's values leave it only through its results",
           table_.nameAt(use.name));
    }
  }
  forwardUses_.clear();
  if (!hasReplacements_) return;
  replacements_.apply(m_, function);
  forEachInst(function, [&](Id inst) {
    for (Id note = m_[inst].annotations; note; note = m_[note].annotations) {
      replacements_.apply(m_, m_[note]);
    }
  });
  hasReplacements_ = false;
}

}  // namespace spirula::text
