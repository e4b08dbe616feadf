#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "ir/global_order.h"
#include "ir/operand_walk.h"
#include "ir/rewriter.h"
#include "ir/text/lexer.h"
#include "ir/text/text.h"
#include "ir/views.h"
#include "support/numbers.h"

namespace spirula::ir_text {
namespace {

// A longer type or constant gets a name, so that shared parts do not unfold.
constexpr size_t kLongestInPlace = 64;

std::string floatText(uint64_t bits, FloatFormat format) {
  const double value = decodeFloat(bits, format);
  std::string text =
      format == kDouble ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
  if (!std::isnan(value) && encodeFloat(*parseNumber<double>(text), format) == bits) return text;
  return fmt::format("{:#x}", bits);
}

// Hands out names that are unique among those with one sigil.
class Namer {
 public:
  explicit Namer(char sigil) : sigil_(sigil) {}

  bool claim(std::string_view name) { return taken_.emplace(name).second; }
  std::string next(std::string_view wanted) {
    std::string name(wanted);
    while (name.empty() || !claim(name)) name = std::to_string(next_++);
    return sigil_ + name;
  }

 private:
  char sigil_;
  uint32_t next_ = 0;
  std::unordered_set<std::string> taken_;
};

class Printer {
 public:
  Printer(const Module& m, const Names& names) : m_(m), names_(names), spellings_(m.bound()) {}

  std::string run() && {
    printHeader();
    for (const Function& function : m_.functions) nameSymbol(function.id);
    for (const Id id : m_.globals) nameSymbol(id);
    for (const Id id : m_.trailer) nameSymbol(id);
    printDeclarations();
    for (const Id id : m_.entryPoints) printLine("", id);
    for (const Id id : m_.executionModes) printLine("", id);
    for (const Function& function : m_.functions) printFunction(function);
    for (const Id id : m_.trailer) printLine("trailer ", id);
    return std::move(out_);
  }

 private:
  void printHeader() {
    out_ += fmt::format("module {} {}\n", spec::nameOf(m_.addressingModel),
                        spec::nameOf(m_.memoryModel));
    if (m_.version != spirvVersion(0)) out_ += fmt::format("version {:#x}\n", m_.version);
    if (m_.generator != 0) out_ += fmt::format("generator {:#x}\n", m_.generator);
    for (const Capability each : m_.capabilities) out_ += "capability " + spec::nameOf(each) + '\n';
    for (const std::string& each : m_.extensions) out_ += "extension " + quote(each) + '\n';
  }

  // Names

  // A number is no name to keep: it would clash with those that are counted out.
  std::string_view givenName(Id id) const {
    const std::string* name = names_.find(id);
    return name && isSymbolName(*name) ? std::string_view(*name) : std::string_view();
  }

  void nameSymbol(Id id) {
    if (!spec::of(m_.opOf(id)).hasResult) return;
    if (!takesSymbolName(m_.opOf(id))) {
      spellings_[id] = symbols_.next(givenName(id));
    } else if (const std::string_view name = nameOf(m_, id);
               isSymbolName(name) && firstName(m_, id)->data() == name.data() &&
               symbols_.claim(name)) {
      spellings_[id] = '@' + std::string(name);
      isNamedBySymbol_.insert(id);
    } else {
      spellings_[id] = symbols_.next("");
    }
  }

  // Only a cycle of types meets a declaration that has no spelling yet.
  const std::string& spell(Id id) {
    if (spellings_[id].empty()) spellings_[id] = symbols_.next(givenName(id));
    return spellings_[id];
  }

  // What stands where it is used

  std::string spellList(Operands ids) {
    std::string text;
    for (const Operand each : ids) {
      if (text.size() > kLongestInPlace) break;
      text += (text.empty() ? "" : ", ") + spell(each.id());
    }
    return text;
  }

  std::string typeInPlace(Id type) {
    switch (m_.opOf(type)) {
    case Op::TypeVoid:
    case Op::TypeBool: return m_.opOf(type) == Op::TypeVoid ? "void" : "bool";
    case Op::TypeInt: return describeType(m_, type);
    case Op::TypeFloat:
      return m_[type].size == 1 || isBFloat16(m_, type) ? describeType(m_, type) : "";
    case Op::TypeVector:
      return fmt::format("<{} x {}>", laneCount(m_, type), spell(scalarOf(m_, type)));
    case Op::TypeArray: {
      const std::string length = spell(view::ArrayType{m_[type]}.length);
      if (!length.starts_with("i32 ") || !parseNumber<uint32_t>(length.substr(4))) return "";
      return fmt::format("[{} x {}]", length.substr(4), spell(partType(m_, type)));
    }
    case Op::TypeStruct: return '{' + spellList(m_[type].operands()) + '}';
    case Op::TypeUntypedPointerKHR: return "ptr<" + spec::nameOf(storageOf(m_, type)) + '>';
    case Op::TypePointer:
      return fmt::format("ptr<{}, {}>", spec::nameOf(storageOf(m_, type)),
                         spell(pointeeOf(m_, type)));
    default: return "";
    }
  }

  std::string numberText(Id id) const {
    const Id type = m_.typeOf(id);
    const uint32_t width = bitWidth(m_, type);
    const std::optional<uint64_t> bits = constantBits(m_, id);
    if (!bits) return "";
    if (isFloat(m_, type)) return floatText(*bits, floatFormatOf(m_, type));
    // Small negative numbers read better than large masks, and large masks than large numbers.
    if (const int64_t value = signExtend(*bits, width);
        width <= 64 && value >= -0xffff && value < 0)
      return std::to_string(value);
    return *bits <= 0xffffff ? std::to_string(*bits) : fmt::format("{:#x}", *bits);
  }

  std::string valueInPlace(Id id) {
    const Inst& inst = m_[id];
    std::string value;
    switch (inst.op) {
    case Op::ConstantTrue: return "true";
    case Op::ConstantFalse: return "false";
    case Op::String: return "string " + quote(inst.string(0));
    case Op::ExtInstImport:
      return m_.isMathImport(id) ? std::string(inst.string(0)) : std::string();
    case Op::Undef: value = "undef"; break;
    case Op::ConstantNull: value = "null"; break;
    case Op::Constant: value = numberText(id); break;
    case Op::ConstantComposite: value = '(' + spellList(inst.operands()) + ')'; break;
    default: break;
    }
    return value.empty() ? value : spell(inst.type) + ' ' + value;
  }

  bool spellInPlace(Id id) {
    const Inst& inst = m_[id];
    if (!spellings_[id].empty() || inst.annotations || inst.line || !m_.isInterned(id))
      return false;
    std::string text = isTypeOp(inst.op) ? typeInPlace(id) : valueInPlace(id);
    if (text.empty() || text.size() > kLongestInPlace) return false;
    spellings_[id] = std::move(text);
    return true;
  }

  // Instructions

  std::string operandText(const Inst& inst, const DecodedOperand& operand) {
    const uint32_t word = inst.word(operand.index);
    if (operand.isId()) return spell(Id{word});
    switch (operand.kind) {
    case OperandKind::LiteralString: return quote(inst.string(operand.index));
    case OperandKind::LiteralSpecConstantOpInteger:
      return std::string(spec::nameOf(static_cast<Op>(word)));
    case OperandKind::LiteralExtInstInteger: {
      const spec::ExtSetSpec* set = extSetOf(m_, inst);
      const spec::ExtInstSpec* row = set ? spec::findExtInst(*set, word) : nullptr;
      return row ? std::string(row->name) : std::to_string(word);
    }
    default: break;
    }
    if (spec::of(operand.kind).kindClass != spec::KindClass::Literal) {
      return spec::enumerantName(operand.kind, word);
    }
    if (inst.op == Op::Switch)
      return std::to_string(uint64_t{inst.word(operand.index + 1)} << 32 | word);
    std::string text = std::to_string(word);
    for (uint32_t index = 1; index < operand.size; ++index) {
      text += ", " + std::to_string(inst.word(operand.index + index));
    }
    return text;
  }

  std::string operandsText(const Inst& inst, uint32_t from = 0) {
    std::string text;
    const std::string_view problem =
        walkOperands(m_, inst.op, inst.operands(), [&](const DecodedOperand& operand) {
          if (operand.index >= from)
            text += (text.empty() ? "" : ", ") + operandText(inst, operand);
        });
    return problem.empty() ? text : fmt::format("{} <{}>", text, problem);
  }

  void printSuffix(Id id) {
    for (const Id each : annotationsOf(m_, id)) {
      const Inst& note = m_[each];
      if (note.op == Op::Name && isNamedBySymbol_.contains(id)) continue;
      const bool isPlain = note.op == Op::Decorate;
      out_ += " !";
      out_ += isPlain ? spec::nameOf(view::Decorate{note}.decoration)
                      : std::string(spec::nameOf(note.op));
      const std::string operands = operandsText(note, isPlain ? 1 : 0);
      if (!operands.empty()) out_ += '(' + operands + ')';
    }
    if (const Id line = m_[id].line) {
      const view::Line at{m_[line]};
      out_ += fmt::format(" at {}:{}:{}", spell(at.file), at.line, at.column);
    }
  }

  void printResult(Id id) {
    out_ += spell(id);
    if (m_.typeOf(id)) out_ += ": " + spell(m_.typeOf(id));
  }

  void printLine(std::string_view prefix, Id id) {
    const Inst& inst = m_[id];
    out_ += prefix;
    if (spec::of(inst.op).hasResult) {
      printResult(id);
      out_ += " = ";
    }
    out_ += spec::nameOf(inst.op);
    if (inst.size != 0) out_ += ' ' + operandsText(inst);
    printSuffix(id);
    out_ += '\n';
  }

  // The listed ones keep the order of their list, which is that of the binary.
  void printDeclarations() {
    IdSet isListed, isDue;
    for (const Id id : m_.globals) isListed.insert(id);
    const std::vector<Id> order = orderGlobalsWithHints(m_).insts;
    const IdSet implied = findImpliedTypes(order);
    auto listed = m_.globals.begin();
    for (const Id id : order) {
      if (isListed.contains(id)) {
        isDue.insert(id);
        for (; listed != m_.globals.end() && isDue.contains(*listed); ++listed) {
          printLine(m_.isInterned(*listed) ? "global uniqued " : "global ", *listed);
        }
      } else if (!implied.contains(id) && !spellInPlace(id)) {
        printLine(m_.isInterned(id) ? "" : "distinct ", id);
      }
    }
  }

  // A function's line says its type, which needs no declaration unless something else names it.
  IdSet findImpliedTypes(const std::vector<Id>& declarations) const {
    IdSet implied;
    for (const Function& function : m_.functions) {
      if (hasImpliedType(function)) implied.insert(view::Function{m_[function.id]}.type);
    }
    for (const Function& function : m_.functions) {
      if (!hasImpliedType(function)) implied.erase(view::Function{m_[function.id]}.type);
    }
    for (const Id id : declarations) m_.forEachId(m_[id], [&](Id used) { implied.erase(used); });
    return implied;
  }

  bool hasImpliedType(const Function& function) const {
    const Id type = view::Function{m_[function.id]}.type;
    if (m_.opOf(type) != Op::TypeFunction || m_[type].annotations || !m_.isInterned(type))
      return false;
    const view::FunctionType signature{m_[type]};
    return signature.result == m_.typeOf(function.id) &&
           std::ranges::equal(signature.params, function.params, {}, &Operand::id,
                              [&](Id param) { return m_.typeOf(param); });
  }

  void nameLocals(const Function& function) {
    Namer values('%'), labels('^');
    for (const Id param : function.params) spellings_[param] = values.next(givenName(param));
    for (const Block& block : function.blocks) {
      spellings_[block.label] = labels.next(givenName(block.label));
    }
    forEachInst(function, [&](Id id) {
      if (spec::of(m_.opOf(id)).hasResult) spellings_[id] = values.next(givenName(id));
    });
  }

  void printFunction(const Function& function) {
    nameLocals(function);
    out_ += "\nfunc " + spell(function.id) + '(';
    for (const Id& param : function.params) {
      if (&param != function.params.data()) out_ += ", ";
      printResult(param);
      printSuffix(param);
    }
    out_ += ") -> " + spell(m_.typeOf(function.id));
    const view::Function head{m_[function.id]};
    if (!hasImpliedType(function)) out_ += " type " + spell(head.type);
    if (head.control != FunctionControl::None) out_ += " control " + spec::nameOf(head.control);
    if (function.optimizedSize != 0) out_ += fmt::format(" optimized {}", function.optimizedSize);
    printSuffix(function.id);
    out_ += function.blocks.empty() ? "\n" : " {\n";
    for (const Id variable : function.variables) printLine("  ", variable);
    for (const Block& block : function.blocks) printBlock(block);
    if (!function.blocks.empty()) out_ += "}\n";
  }

  void printBlock(const Block& block) {
    out_ += spell(block.label) + ':';
    printSuffix(block.label);
    out_ += '\n';
    for (const Id id : block.insts) {
      for (const Id extra : {block.loopHint, block.merge}) {
        if (extra && id == block.terminator()) printLine("  ", extra);
      }
      printLine("  ", id);
    }
  }

  const Module& m_;
  const Names& names_;
  IdMap<std::string> spellings_;
  IdSet isNamedBySymbol_;
  Namer symbols_{'@'};
  std::string out_;
};

}  // namespace

std::string print(const Module& m, const Names& names) { return Printer(m, names).run(); }

}  // namespace spirula::ir_text
