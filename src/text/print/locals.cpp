#include "text/print/locals.h"

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "text/names.h"
#include "text/print/form_matcher.h"

namespace spirula::text {

void Locals::enter(const Function& function) {
  prologuePlace_ = nextPlace_++;
  // Names are kept for the next function only while they fit in the cache.
  constexpr size_t kKeptBytes = size_t{8} << 10;
  if (names_.size() > kKeptBytes) {
    // After a large function, so is the table.
    if (names_.size() > 2 * kKeptBytes) stems_ = {};
    stems_.clear();
    names_.clear();
    values_.numbered.clear();
    labels_.numbered.clear();
  }
  values_.count = 0;
  labels_.count = 1;
  prologue.clear();
  const Local first{nextPlace_};
  for (const Id id : function.params) locals_[id.raw] = first;
  for (const Id id : function.variables) locals_[id.raw] = first;
  for (const Block& block : function.blocks) {
    const Local local{nextPlace_++};
    locals_[block.label.raw] = local;
    for (const Id id : block.insts) locals_[id.raw] = local;
  }
  if (function.blocks.empty()) ++nextPlace_;
}

template <typename... Parts>
Locals::Name Locals::spell(Parts... parts) {
  uint32_t size = 0;
  const std::string_view sizeBytes(reinterpret_cast<const char*>(&size), sizeof size);
  const size_t start = (names_ << sizeBytes).size();
  const Output::Piece piece = (names_ << ... << parts).pieceFrom(start);
  size = piece.size;
  names_.overwrite(start - sizeof size, sizeBytes);
  return {piece.offset};
}

bool Locals::spellsName(Id id) const {
  const std::optional<std::string_view> own = firstName(m_, id);
  return own && (own->empty() || isLocalName(*own));
}

Locals::Name Locals::claim(char sigil, std::string_view stem, bool needsSuffix) {
  Claims& claims = stems_[stem];
  if (std::exchange(claims.function, prologuePlace_) != prologuePlace_) claims.count = 0;
  if (claims.count == 0 && needsSuffix) claims.count = 1;
  const uint32_t suffix = claims.count++;
  if (suffix != 0) return spell(sigil, stem, '$', suffix);
  if (sigil != values_.sigil) return spell(sigil, stem);
  if (claims.bareValue.offset == 0) claims.bareValue = spell(sigil, stem);
  return claims.bareValue;
}

void Locals::spellNumbers(Kind& kind) {
  while (kind.count >= kind.numbered.size()) {
    kind.numbered.push_back(spell(kind.numberPrefix, static_cast<uint32_t>(kind.numbered.size())));
  }
}

Locals::Name Locals::newName(Id id, Kind& kind) {
  if (!m_[id].annotations || !spellsName(id)) return nextNumber(kind);
  const std::string_view own = firstName(m_, id).value_or("");
  return claim(kind.sigil, own, localNeedsSuffix(own));
}

void Locals::giveName(Id value) {
  if (locals_[value.raw].place < prologuePlace_) return materialize(value);
  setName(value, newName(value));
}

void Locals::nameLabel(Id label) {
  if (!isLocal(label)) fail(m_[label].loc, "a branch leads to a block of another function");
  setName(label, newName(label, labels_));
}

void Locals::materialize(Id value) {
  const Inst& inst = m_[value];
  const Declaration& declaration = declarations_.of(value);
  if (!inst.type || inst.op == Op::Function) fail(inst.loc, "this is used as a value, and is none");
  const std::string_view type = declarations_.text(inst.type);
  const std::string computed = declaration.spelling == Spelling::Computed ? computation(inst) : "";

  const Name name = claim(values_.sigil, declaration.hint, false);
  locals_[value.raw] = {prologuePlace_, name};
  write(prologue.indent(2), name);
  switch (declaration.spelling) {
  case Spelling::Inline:
    prologue << " = spirv.Constant " << declaration.text;
    if (m_.opOf(inst.type) == Op::TypeArray) prologue << " : " << type;
    break;
  case Spelling::Nullary:
    prologue << (inst.op == Op::Undef ? " = spirv.Undef : "
                                      : " = \"spirv.OpConstantNull\"() : () -> ")
             << type;
    break;
  case Spelling::Variable:
    prologue << " = spirv.mlir.addressof " << declaration.text << " : " << type;
    break;
  case Spelling::SpecConstant:
    prologue << " = spirv.mlir.referenceof " << declaration.text << " : " << type;
    break;
  case Spelling::Computed: prologue << " = " << computed << " -> " << type; break;
  case Spelling::Symbol:
    if (declarations_.plain) failNotPlain(inst.loc, "a use of this constant");
    prologue << " = \"" << kSymbolOp << "\"() {symbol = " << declaration.text << "} : () -> "
             << type;
  }
  prologue << '\n';
}

// Up to the arrow before the result's type. This recurses only as deep as constants nest.
std::string Locals::computation(const Inst& constant) {
  Output values;
  std::string types;
  Comma comma;
  size_t count = 0;
  m_.forEachId(constant, [&](Id operand) {
    write(values << comma(), operand);
    addEntry(types, declarations_.text(m_.typeOf(operand)));
    ++count;
  });
  if (constant.op != Op::SpecConstantOp) {
    return fmt::format("spirv.CompositeConstruct {} : ({})", values.view(), types);
  }
  const Inst operation = view::operationOf(constant);
  const OpRow* row = FormMatcher(declarations_, *this).match(operation);
  if (row == nullptr || count != operation.size) {
    failNotPlain(constant.loc,
                 fmt::format("this Op{} of specialization constants", spec::nameOf(operation.op)));
  }
  return fmt::format("spirv.SpecConstantOperation wraps \"spirv.{}\"({}) : ({})", row->name,
                     values.view(), types);
}

}  // namespace spirula::text
