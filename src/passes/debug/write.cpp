#include <algorithm>

#include "emit/debug/lines.h"
#include "emit/debug/placement.h"
#include "ir/declaration_views.h"
#include "ir/rewriter.h"
#include "passes/debug/instructions.h"

namespace spirula::debug {
namespace {

constexpr uint32_t kVersion = 0x10000, kDwarfVersion = 5;
constexpr size_t kLongestString = 4 * size_t{65000}, kMostParts = 16000;

using Words = std::vector<Operand>;

class Writer {
 public:
  Writer(Module& m, Info& info, bool isNonSemantic)
      : m_(m), info_(info), placement_(m, info), isNonSemantic_(isNonSemantic) {}

  void run() {
    std::vector<std::vector<Binding>> bindings;
    bindings.reserve(m_.functions.size());
    for (const Function& function : m_.functions) bindings.push_back(study(function));
    if (definitions_.empty()) return;
    set_ = importOf(m_, isNonSemantic_ ? ExtSet::ShaderDebugInfo100 : ExtSet::OpenClDebugInfo100);
    void_ = voidType(m_);
    writeNodes();
    for (size_t index = 0; index < bindings.size(); ++index) {
      if (placement_.functionOf(m_.functions[index].id) != 0)
        annotate(m_.functions[index], bindings[index]);
    }
  }

 private:
  // Makes all the nodes that the function needs.
  std::vector<Binding> study(const Function& function) {
    const Ref own = placement_.functionOf(function.id);
    if (own == 0) return {};
    definitions_[Id{own}] = function.id;
    if (mainFile_ == 0) mainFile_ = info_[own].file;
    forEachInst(m_, function, [&](Id, const Inst& inst) {
      if (!inst.line) return;
      placement_.scopeOf(inst.line, own);
      const view::Line place{m_[inst.line]};
      notePlace(placement_.fileOf(inst.line), place.line, place.column);
    });
    return placement_.bindingsOf(function);
  }

  void notePlace(Ref file, uint32_t line, uint32_t column) {
    if (file != 0 && !info_[file].text.empty()) places_[Id{file}].emplace_back(line, column);
  }

  // Validators hold the places to the text, which `#line` or a stale copy may not bear out.
  bool agreesWithText(Ref file) {
    const std::string_view text = info_[file].text;
    std::vector<size_t> lengths{0};
    for (size_t start = 0; start <= text.size(); start += lengths.back() + 1)
      lengths.push_back(std::min(text.find('\n', start), text.size()) - start);
    return text.find('\0') == std::string_view::npos &&
           std::ranges::all_of(places_[Id{file}], [&](std::pair<uint32_t, uint32_t> place) {
             return place.first < lengths.size() && place.second <= lengths[place.first] + 1;
           });
  }

  Id make(DebugOp op, Operands operands, Id id = {}) {
    Words words{set_, op};
    words.insert(words.end(), operands.begin(), operands.end());
    if (!id) id = m_.reserve();
    m_.define(id, Op::ExtInst, void_, words);
    return id;
  }
  Id global(DebugOp op, Operands operands, Id id = {}) {
    return m_.globals.emplace_back(make(op, operands, id));
  }

  Id constant(uint64_t value) { return u32Constant(m_, std::min<uint64_t>(value, UINT32_MAX)); }
  // The shader set has constants where the other has literals.
  Operand number(uint32_t value) {
    return isNonSemantic_ ? Operand(constant(value)) : Operand(value);
  }
  Id string(std::string_view text) {
    return stringOf(m_, text.substr(0, std::min(text.find('\0'), kLongestString)));
  }
  Id none() { return none_ ? none_ : none_ = global(DebugOp::None, {}); }
  Id basic(std::string_view name, uint64_t bits, uint32_t encoding) {
    Words words{string(name), constant(bits), number(encoding)};
    if (isNonSemantic_) words.push_back(number(0));
    return global(DebugOp::Basic, words);
  }
  Id type(Ref ref) {
    if (ref != 0) return ids_[ref];
    return voidName_ ? voidName_ : voidName_ = basic("void", 0, kUnspecified);
  }
  Id source(Ref file) { return ids_[file != 0 ? file : mainFile_]; }
  Id parent(const Node& node) { return node.scope != 0 ? ids_[node.scope] : unit_; }
  // The name, one more operand, and the place.
  Words head(const Node& node, Operand second) {
    return {string(node.name), second, source(node.file), number(node.line), number(node.column)};
  }
  Operand flags(const Node& node, uint32_t more = 0) {
    return number(more | (node.isArtificial ? kIsArtificial : 0));
  }
  static Words join(Words first, Operands rest) {
    first.insert(first.end(), rest.begin(), rest.end());
    return first;
  }

  void writeNodes() {
    if (mainFile_ == 0) mainFile_ = info_.file("");
    ids_.resize(info_.size() + 1);
    for (Ref ref = 1; ref <= info_.size(); ++ref)
      notePlace(info_[ref].file, info_[ref].line, info_[ref].column);
    for (Ref ref = 1; ref <= info_.size(); ++ref) {
      if (info_.is(ref, Kind::File)) ids_[ref] = writeFile(ref);
    }
    unit_ = global(DebugOp::Unit, {number(kVersion), number(kDwarfVersion), source(mainFile_),
                                   number(static_cast<uint32_t>(SourceLanguage::OpenCL_C))});
    for (Ref ref = 1; ref <= info_.size(); ++ref) {
      if (!ids_[ref]) ids_[ref] = info_.isType(ref) ? writeType(info_[ref]) : writeOther(ref);
    }
    expression_ = global(DebugOp::Expression, {});
  }

  Id writeFile(Ref ref) {
    const Node& file = info_[ref];
    if (!isNonSemantic_ || file.text.empty() || !agreesWithText(ref))
      return global(DebugOp::Source, {string(file.name)});
    std::string_view rest = file.text;
    const auto nextPiece = [&] {
      size_t length = std::min(rest.size(), kLongestString);
      // Not within a character of UTF-8.
      while (length < rest.size() && length > kLongestString - 4 && (rest[length] & 0xc0) == 0x80)
        --length;
      return string(std::exchange(rest, rest.substr(length)).substr(0, length));
    };
    const Id made = global(DebugOp::Source, {string(file.name), nextPiece()});
    while (!rest.empty()) global(DebugOp::SourceContinued, {nextPiece()});
    return made;
  }

  static std::span<const Ref> partsOf(const Node& node) {
    return std::span(node.parts).first(std::min(node.parts.size(), kMostParts));
  }

  Id writeType(const Node& node) {
    switch (node.kind) {
    case Kind::Basic: return basic(node.name, node.size, node.detail);
    case Kind::Pointer: {
      // Naming the generic class would ask for its capability.
      const bool isGeneric = node.detail == static_cast<uint32_t>(StorageClass::Generic);
      const auto storage = isGeneric ? static_cast<uint32_t>(StorageClass::Function) : node.detail;
      return global(DebugOp::Pointer, {type(node.type), number(storage), number(0)});
    }
    case Kind::Qualified: return global(DebugOp::Qualifier, {type(node.type), number(node.detail)});
    case Kind::Vector:
      if (const Ref lane = info_.underlying(node.type);
          info_.is(lane, Kind::Basic) && node.size >= 1 && node.size <= 4) {
        return global(DebugOp::Vector, {type(lane), number(node.size)});
      }
      [[fallthrough]];
    case Kind::Array:
      return global(DebugOp::Array, {type(node.type), constant(std::max<uint64_t>(node.size, 1))});
    case Kind::Typedef: return writeTypedef(node);
    case Kind::Signature: {
      Words words{number(0), node.type != 0 ? type(node.type) : void_};
      for (const Ref part : partsOf(node)) words.emplace_back(type(part));
      return global(DebugOp::Signature, words);
    }
    case Kind::Enum: {
      Words words = head(node, node.type != 0 ? type(node.type) : none());
      words = join(words, {unit_, constant(std::max<uint64_t>(node.size, 1)), number(0)});
      for (const Ref part : partsOf(node)) {
        words.emplace_back(u32Constant(m_, static_cast<uint32_t>(info_[part].value)));
        words.emplace_back(string(info_[part].name));
      }
      return global(DebugOp::Enum, words);
    }
    default: return writeComposite(node);
    }
  }

  // Validators take only a basic type there. A struct without a name of its own gets this one.
  Id writeTypedef(const Node& node) {
    Ref base = node.type;
    while (info_.is(base, Kind::Typedef)) base = info_[base].type;
    if (base == 0 || info_.is(base, Kind::Basic))
      return global(DebugOp::Typedef, join(head(node, type(base)), {unit_}));
    const bool takesName = info_.is(node.type, Kind::Composite) || info_.is(node.type, Kind::Enum);
    if (!takesName || !info_[base].name.empty()) return type(node.type);
    Node named = info_[base];
    named.name = node.name;
    return writeType(named);
  }

  // In OpenCL's set a member names its composite, and so follows it.
  Id writeComposite(const Node& node) {
    const Id made = m_.reserve();
    Words words = head(node, number(node.detail));
    words = join(words, {unit_, string(node.text), constant(node.size),
                         number(node.isDeclaration ? kIsDeclaration : 0)});
    std::vector<Id> members;
    for (const Ref part : partsOf(node)) {
      const Node& member = info_[part];
      Words own = head(member, type(member.type));
      if (!isNonSemantic_) own.emplace_back(made);
      own = join(own, {constant(member.value), constant(member.size), flags(member, kIsPublic)});
      words.emplace_back(members.emplace_back(make(DebugOp::Member, own)));
    }
    if (isNonSemantic_) m_.globals.insert(m_.globals.end(), members.begin(), members.end());
    global(DebugOp::Composite, words, made);
    if (!isNonSemantic_) m_.globals.insert(m_.globals.end(), members.begin(), members.end());
    return made;
  }

  Id writeOther(Ref ref) {
    const Node& node = info_[ref];
    switch (node.kind) {
    case Kind::Function: {
      Words words = head(node, type(node.type));
      words = join(
          words, {parent(node), string(node.text), flags(node, kIsDefinition), number(node.line)});
      const Id definition = definitions_.get(Id{ref});
      if (!isNonSemantic_) words.emplace_back(definition ? definition : none());
      return global(DebugOp::Function, words);
    }
    case Kind::Block:
      return global(DebugOp::Block,
                    {source(node.file), number(node.line), number(node.column), parent(node)});
    case Kind::Local: {
      Words words = head(node, type(node.type));
      words = join(words, {parent(node), flags(node)});
      if (node.detail != 0) words.push_back(number(node.detail));
      return global(DebugOp::Local, words);
    }
    case Kind::Global: {
      const Id holder = placement_.holderOf(ref);
      const Words words = head(node, type(node.type));
      return global(DebugOp::Global, join(words, {parent(node), string(node.text),
                                                  m_.opOf(holder) == Op::Variable ? holder : none(),
                                                  flags(node, kIsDefinition)}));
    }
    case Kind::Call:
      if (node.type == 0) return global(DebugOp::InlinedAt, {number(node.line), parent(node)});
      return global(DebugOp::InlinedAt, {number(node.line), parent(node), ids_[node.type]});
    default: return {};  // Members and enumerators are written with their types.
    }
  }

  void emit(DebugOp op, Operands operands) {
    const Id made = make(op, operands);
    m_[made].line = line_;
    out_.push_back(made);
  }

  void enter(Scope scope) {
    if (std::exchange(scope_, scope) == scope) return;
    if (scope.call == 0) return emit(DebugOp::Scope, {ids_[scope.scope]});
    emit(DebugOp::Scope, {ids_[scope.scope], ids_[scope.call]});
  }

  void moveTo(Id line) {
    if (std::exchange(line_, line) == line || !isNonSemantic_) return;
    if (!line || view::Line{m_[line]}.line == 0) return emit(DebugOp::NoLine, {});
    const view::Line place{m_[line]};
    emit(DebugOp::Line, {source(placement_.fileOf(line)), number(place.line), number(place.line),
                         number(place.column), number(place.column)});
  }

  void bind(const Binding& binding) {
    if (binding.isAddress && m_.opOf(binding.holder) != Op::Variable) return;
    enter(binding.scope);
    emit(binding.isAddress ? DebugOp::Declare : DebugOp::Value,
         {ids_[binding.variable], binding.holder, expression_});
  }

  // Nothing stands before a phi. An instruction without a line stays in the scope before it.
  void annotate(Function& function, std::span<const Binding> bindings) {
    const Ref own = placement_.functionOf(function.id);
    IdHashMap<bool> isDefined;
    for (const Id id : function.variables) isDefined[id] = true;
    for (const Id id : function.params) isDefined[id] = true;
    for (Block& block : function.blocks) {
      scope_ = {};
      line_ = {};
      for (const Id id : block.insts) {
        if (m_.opOf(id) != Op::Phi) {
          if (isNonSemantic_ && &block == &function.blocks[0] && scope_.scope == 0) {
            enter({own});
            emit(DebugOp::Definition, {ids_[own], function.id});
          }
          for (; !bindings.empty() && isDefined.contains(bindings[0].holder);
               bindings = bindings.subspan(1)) {
            bind(bindings[0]);
          }
          if (m_[id].line || scope_.scope == 0) enter(placement_.scopeOf(m_[id].line, own));
          moveTo(m_[id].line);
        }
        isDefined[out_.emplace_back(id)] = true;
      }
      block.insts = std::exchange(out_, {});
    }
  }

  Module& m_;
  Info& info_;
  Placement placement_;
  bool isNonSemantic_;
  IdHashMap<Id> definitions_;  // These two by `Ref`.
  IdHashMap<std::vector<std::pair<uint32_t, uint32_t>>> places_;
  std::vector<Id> ids_;
  Ref mainFile_ = 0;
  Id set_, void_, voidName_, none_, unit_, expression_;

  std::vector<Id> out_;
  Scope scope_;
  Id line_;
};

void dropSites(Module& m) {
  for (uint32_t raw = 1, bound = m.bound(); raw < bound; ++raw) {
    Inst& inst = m[Id{raw}];
    if (!isSited(m, inst.line)) continue;
    const view::Line place{m[inst.line]};
    inst.line = place.line != 0 ? lineOf(m, place.file, place.line, place.column) : Id{};
  }
}

}  // namespace

void writeInstructions(Module& m, Info info, bool isNonSemantic, const PassContext& context) {
  const Target& target = context.target;
  if (!isNonSemantic || target.maxVersion >= spirvVersion(6) ||
      target.allows(Extension::SPV_KHR_non_semantic_info)) {
    Writer(m, info, isNonSemantic).run();
  } else {
    context.diagnostics.note(
        {}, "-g keeps only lines on {}; for more, add '--ext SPV_KHR_non_semantic_info'",
        target.name);
  }
  dropSites(m);
}

void continueLines(Module& m) {
  for (const Id global : m.globals) m[global].line = {};
  for (const Function& function : m.functions) {
    Id last = m[function.id].line;
    const auto follow = [&](Ids insts) {
      for (const Id id : insts) last = m[id].line = m[id].line ? m[id].line : last;
    };
    for (const Id param : function.params) m[param].line = last;
    follow(function.variables);
    for (const Block& block : function.blocks) {
      follow(block.insts);
      last = {};
    }
  }
}

}  // namespace spirula::debug
