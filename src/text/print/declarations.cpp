#include "text/print/declarations.h"

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "text/names.h"
#include "text/print/generic_op.h"

namespace spirula::text {
namespace {

// A longer string gets a symbol, so that it stands in the text once.
constexpr size_t kLongestInlineString = 200;

bool isSourceOp(Op op) {
  return op == Op::Source || op == Op::SourceContinued || op == Op::SourceExtension ||
         op == Op::ModuleProcessed;
}

// These need no place in `Module::globals`.
bool isImplicit(Op op) {
  return isTypeOp(op) || isConstantOp(op) || op == Op::Undef || op == Op::String ||
         op == Op::ExtInstImport || op == Op::GraphConstantARM;
}

// What to call an item that has no OpName, if its decorations tell.
std::string roleOf(const Module& m, Id id) {
  if (const auto builtIn = decorationValue(m, id, Decoration::BuiltIn))
    return spec::nameOf(BuiltIn{*builtIn});
  const std::optional<uint32_t> specId = decorationValue(m, id, Decoration::SpecId);
  return specId ? fmt::format("spec_{}", *specId) : "";
}

// The names of all members in order, if that is all that the struct's OpMemberNames say.
std::string takeMemberNames(Notes& notes) {
  uint32_t count = 0;
  std::string names;
  notes.takeIf([&](const Inst& note) {
    if (note.op != Op::MemberName || view::MemberName{note}.member != count) return false;
    ++count;
    addEntry(names, quoted(view::MemberName{note}.name()));
    return true;
  });
  return names;
}

}  // namespace

Declarations::Declarations(const Module& module, DeclarationStyle style)
    : m(module), plain(style.plain), usesAliases_(style.usesAliases) {
  for (size_t index = 0; index < m.globals.size(); ++index) {
    const Id id = m.globals[index];
    if (!isImplicit(m.opOf(id))) entry(id).isListed = true;
    if (index != 0 && isContinuation(m.opOf(id))) entry(m.globals[index - 1]).isContinued = true;
  }
  for (const Id id : m.trailer) entry(id).isListed = true;
  if (!plain && usesAliases_) findArrayLengthType();
  findCycles();
}

Declarations::Entry& Declarations::entry(Id id) {
  Entry*& found = entryOf_[id];
  if (found == nullptr) found = new (entries_.allocate(1)) Entry;
  return *found;
}

std::string_view Declarations::claim(NameTable<uint32_t>& names, std::string_view name,
                                     bool forcesSuffix) {
  uint32_t& count = names[name];
  if (count == 0 && (forcesSuffix || symbolNeedsSuffix(name))) count = 1;
  const uint32_t suffix = count++;
  return suffix == 0 ? name : keep(name, "$", std::to_string(suffix));
}

std::string_view Declarations::symbolOf(Id id) {
  Declaration& declaration = entry(id).declaration;
  if (!declaration.text.empty()) return declaration.text;
  const std::optional<std::string_view> name = firstName(m, id);
  if (name) {
    setSymbol(declaration, claim(symbols_, *name));
  } else if (const std::string role = roleOf(m, id);
             !role.empty() && symbols_[keep(role, "$0")]++ == 0) {
    setSymbol(declaration, role + "$0");
  } else {
    setSymbol(declaration, '_' + std::to_string(++unnamedCount_));
  }
  return declaration.text;
}

void Declarations::setSymbol(Declaration& declaration, std::string_view symbol) {
  declaration.text = isWord(symbol) ? keep("@", symbol) : keep("@", quoted(symbol));
  declaration.hint = declaration.text.substr(1);
  if (declaration.hint[0] != '"' && symbol.find('$') == std::string::npos) return;
  std::string hint(symbol.substr(0, symbol.rfind('$')));
  std::erase_if(hint, [](char c) { return !isWordCharacter(c) || c == '$'; });
  declaration.hint = keep(isWord(hint) ? hint : "global");
}

void Declarations::nameFunctions() {
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entryPoint{m[id]};
    const Id function = entryPoint.function;
    const std::string_view name = entryPoint.name();
    const std::optional<std::string_view> own = firstName(m, function);
    Declaration& declaration = entry(function).declaration;
    if (!declaration.text.empty() || symbols_.contains(name)) continue;
    if (!plain && (symbolNeedsSuffix(name) || (own && own != name))) continue;
    ++symbols_[name];
    setSymbol(declaration, name);
    if (!own) unnamedEntries_.insert(function);
  }
  for (const Function& function : m.functions) {
    symbolOf(function.id);
    entry(function.id).state = State::Done;
  }
  for (const Id id : m.trailer) {
    if (spec::of(m.opOf(id)).hasResult) symbolOf(id);
    entry(id).state = State::Done;
  }
}

bool Declarations::isDroppable(Id id) const {
  const Inst& inst = m[id];
  if (const Entry* known = entryOf_.get(id); known != nullptr && known->isContinued) return false;
  if (isTypeOp(inst.op) || inst.op == Op::TypeForwardPointer) return true;
  if (plain && (isSourceOp(inst.op) || view::isNonSemantic(m, inst))) return true;
  return isImplicit(inst.op) && !isSpecConstantOp(inst.op) && inst.op != Op::GraphConstantARM &&
         (!inst.annotations || Notes(m, id, plain).empty());
}

void Declarations::declareRoots() {
  for (size_t index = 0; index < m.globals.size(); ++index) {
    if (isDroppable(m.globals[index])) continue;
    // Nothing may come between a declaration and its continuations.
    const bool isHead = !isContinuation(m.opOf(m.globals[index]));
    for (size_t next = index + 1; isHead && next < m.globals.size(); ++next) {
      if (!isContinuation(m.opOf(m.globals[next]))) break;
      m.forEachId(m[m.globals[next]], [&](Id operand) { of(operand); });
    }
    of(m.globals[index]);
  }
}

const Declaration& Declarations::declare(Id id) {
  // Most are bare numbers of a known type, which need no walk.
  if (const Inst& inst = m[id]; inst.op == Op::Constant && !inst.annotations &&
                                entryOf_.get(id) == nullptr && isDone(inst.type)) {
    Entry& own = entry(id);
    if (declareNumber(inst, own.declaration)) {
      own.state = State::Done;
      return own.declaration;
    }
  }
  const bool isOutermost = !std::exchange(isDeclaring_, true);
  visit(id);
  if (isOutermost) {
    drain();
    isDeclaring_ = false;
  }
  return entry(id).declaration;
}

// Finishing one item may ask for another, so this works on the top of a stack that is in use.
void Declarations::visit(Id root) {
  const size_t bottom = stack_.size();
  stack_.push_back({root});
  while (stack_.size() != bottom) {
    const auto [id, isExpanded] = stack_.back();
    Entry& own = entry(id);
    if (!isExpanded && own.state == State::New) {
      own.state = State::Open;
      stack_.back().isExpanded = true;
      pushNeeds(id);
      continue;
    }
    stack_.pop_back();
    if (!isExpanded) continue;
    finish(id);
    own.state = State::Done;
  }
}

void Declarations::pushNeeds(Id id) {
  const Inst& inst = m[id];
  if (!isImplicit(inst.op) && !entry(id).isListed) {
    fail(inst.loc, "the text cannot refer to this from outside its function");
  }
  if (entry(id).closesCycle) return;
  const size_t first = stack_.size();
  if (inst.type && !isDone(inst.type)) stack_.push_back({inst.type});
  m.forEachId(inst, [&](Id used) {
    // Debug information keeps its own order, and refers forward as it likes.
    if (!isExtInstOp(m.opOf(used)) && !isSelfPointer(id, used)) stack_.push_back({used});
  });
  std::reverse(stack_.begin() + static_cast<ptrdiff_t>(first), stack_.end());
}

void Declarations::finish(Id id) {
  const Inst& inst = m[id];
  Declaration& declaration = entry(id).declaration;
  if (entry(id).closesCycle) return declareForwardPointer(id);
  if (isTypeOp(inst.op)) return declareType(id);
  if (isConstantOp(inst.op) && inst.type) return declareConstant(id);
  if (inst.op == Op::Variable && declareVariable(id)) return;

  const bool isBare = Notes(m, id, plain).empty() && declaration.text.empty();
  if (isBare && inst.op == Op::Undef) {
    declaration = {.text = {}, .hint = "undef", .spelling = Spelling::Nullary};
  } else if (isBare && (inst.op == Op::String || inst.op == Op::ExtInstImport) &&
             view::Text{inst}.text.size() <= kLongestInlineString) {
    declaration = {
        .text = keep(quoted(view::Text{inst}.text)), .hint = {}, .spelling = Spelling::Inline};
  } else {
    defineGeneric(id);
  }
}

// What had to wait until no declaration was half made.
void Declarations::drain() {
  while (!pendingPointers_.empty() || !pendingMarkers_.empty()) {
    if (!pendingPointers_.empty()) {
      const Id pointer = pendingPointers_.back();
      pendingPointers_.pop_back();
      of(pointeeOf(m, pointer));
      defineStandIn(pointer);
      continue;
    }
    const PendingMarkers pending = std::move(pendingMarkers_.front());
    pendingMarkers_.pop_front();
    writeMarkers(definitions, pending.notes, fmt::format("target = {}", attribute(pending.id)));
  }
}

void Declarations::markLater(Id id, Notes notes) {
  if (!notes.empty()) pendingMarkers_.push_back({id, std::move(notes)});
}

std::optional<uint32_t> Declarations::plainWord(Id constant) {
  const Inst& inst = m[constant];
  const bool isNumber = inst.op == Op::Constant || (plain && inst.op == Op::ConstantNull);
  if (!isNumber || of(constant).spelling != Spelling::Inline) return std::nullopt;
  const uint16_t traits = of(inst.type).traits;
  if ((plain ? traits & ~kSigned : traits) != kInt32s) return std::nullopt;
  return inst.op == Op::Constant ? inst.operands().front().word : 0;
}

std::string_view Declarations::attribute(Id id) {
  const Op op = m.opOf(id);
  if (isExtInstOp(op) && entry(id).isListed) return symbolOf(id);
  const Declaration& declaration = of(id);
  if (entry(id).state != State::Done && !isTypeOp(op)) return symbolOf(id);
  const bool isArray = op == Op::ConstantComposite && m.opOf(m.typeOf(id)) == Op::TypeArray;
  if (declaration.spelling != Spelling::Nullary &&
      !(isArray && declaration.spelling == Spelling::Inline)) {
    return declaration.text;
  }
  // No attribute says all of these, so they also get a symbol.
  if (!extraSymbols_.contains(id)) {
    const std::string name = fmt::format("_{}", ++unnamedCount_);
    extraSymbols_[id] = keep("@", name);
    Notes none(m, id, plain);
    const std::string definition = genericDefinition(id, name, none);
    definitions << definition;
  }
  return extraSymbols_[id];
}

std::string Declarations::genericDefinition(Id id, std::string_view symbol, Notes& notes) {
  const Inst& inst = m[id];
  GenericOp op(*this, inst);
  if (!symbol.empty())
    op.add("sym_name", symbol.starts_with('"') ? std::string(symbol) : quoted(symbol));
  if (inst.type && (m.opOf(inst.type) != Op::TypeVoid || m[inst.type].annotations)) {
    op.add("result_type", text(inst.type));
  }
  op.addOperands();
  op.addDecorations(notes);
  return op.moduleLine();
}

void Declarations::defineGeneric(Id id) {
  Notes notes(m, id, plain);
  const bool hasResult = spec::of(m.opOf(id)).hasResult;
  if (hasResult) notes.takeFirstName();
  const std::string definition =
      genericDefinition(id, hasResult ? symbolOf(id).substr(1) : "", notes);
  definitions << definition;
  markLater(id, std::move(notes));
}

void Declarations::writeGeneric(Output& out, Id id) {
  Notes notes(m, id, plain);
  notes.takeFirstName();
  const std::string_view symbol = entry(id).declaration.text;
  out << genericDefinition(id, symbol.substr(symbol.empty() ? 0 : 1), notes);
  if (!notes.empty()) writeMarkers(out, notes, fmt::format("target = {}", symbol));
}

void Declarations::writeMarkers(Output& out, Notes notes, std::string_view target) {
  if (plain) return notes.requireNoneLeft();
  if (const std::string names = takeMemberNames(notes); !names.empty()) {
    out << "  \"spirv.OpMemberName\"() {" << target << ", names = [" << names << "]} : () -> ()\n";
  }
  for (const Inst* note : notes.left()) {
    GenericOp op(*this, *note);
    op.addEntries(target);
    op.addOperands();
    const std::string line = op.moduleLine();
    out << line;
  }
}

}  // namespace spirula::text
