#include <map>

#include "emit/debug/lines.h"
#include "emit/debug/placement.h"
#include "ir/declaration_views.h"
#include "ir/rewriter.h"
#include "passes/debug/instructions.h"

namespace spirula::debug {
namespace {

// An extended instruction's arguments, of which any may be missing.
struct Arguments {
  DebugOp op = DebugOp::None;
  Operands words{};

  uint32_t number(size_t index) const { return index < words.size() ? words[index].word : 0; }
  Id id(size_t index) const { return Id{number(index)}; }
};

class Reader {
 public:
  explicit Reader(Module& m) : m_(m) {}

  Info run() && {
    for (const Id id : m_.globals) {
      const Arguments given = argumentsOf(id);
      if (given.op == DebugOp::Function || given.op == DebugOp::Local) node(id);
      if (given.op == DebugOp::Function) place(given.id(9), node(id));
      const Ref variable = given.op == DebugOp::Global ? node(id) : 0;
      if (variable != 0 && isVariableOp(opOf(given.id(7))))
        bindVariable(m_, info_, given.id(7), variable);
    }
    if (info_.size() == 0) return {};
    for (const Function& function : m_.functions) readBody(function);
    return std::move(info_);
  }

 private:
  Op opOf(Id id) const { return id.raw < m_.bound() ? m_.opOf(id) : Op::Nop; }

  Arguments argumentsOf(Id id) const {
    if (opOf(id) != Op::ExtInst || m_[id].size < view::ExtInst::kArguments) return {};
    const view::ExtInst inst{m_[id]};
    if (opOf(inst.set) != Op::ExtInstImport ||
        view::Import{m_[inst.set]}.name != spec::of(ExtSet::OpenClDebugInfo100).importName) {
      return {};
    }
    return {static_cast<DebugOp>(inst.number), inst.arguments};
  }

  std::string string(Id id) const {
    return opOf(id) == Op::String ? std::string(view::Text{m_[id]}.text) : std::string();
  }
  uint64_t constant(Id id) const {
    return opOf(id) == Op::Constant ? constantBits(m_, id).value_or(0) : 0;
  }
  Ref ofKind(Id id, Kind kind) {
    const Ref ref = node(id);
    return info_.is(ref, kind) ? ref : 0;
  }
  Ref type(Id id) {
    const Ref ref = node(id);
    return info_.isType(ref) ? ref : 0;
  }
  Ref scope(Id id) {
    const DebugOp op = argumentsOf(id).op;
    const bool mayBe =
        op == DebugOp::Function || op == DebugOp::Block || op == DebugOp::Discriminator;
    const Ref ref = mayBe ? node(id) : 0;
    return info_.isScope(ref) ? ref : 0;
  }

  Ref node(Id id) {
    const Arguments given = argumentsOf(id);
    if (given.op == DebugOp::None) return 0;
    if (const Ref* known = refs_.find(id)) return *known;
    if (depth_ == kMaxDepth) return 0;
    refs_[id] = 0;
    ++depth_;
    const Ref made = read(id, given);
    --depth_;
    return refs_[id] = made;
  }

  // Most start with a name, one more operand, and the place.
  Node head(Kind kind, const Arguments& given, bool hasType = true) {
    return {.kind = kind,
            .name = string(given.id(0)),
            .file = ofKind(given.id(2), Kind::File),
            .line = given.number(3),
            .column = given.number(4),
            .type = hasType ? type(given.id(1)) : 0};
  }

  Ref derived(Kind kind, Id base, uint32_t detail, uint64_t size = 0) {
    return info_.add({.kind = kind, .type = type(base), .size = size, .detail = detail});
  }

  Ref read(Id id, const Arguments& given) {
    switch (given.op) {
    case DebugOp::Source: return info_.file(string(given.id(0)));
    case DebugOp::Basic:
      if (given.number(2) == kUnspecified || given.number(2) > kUnsignedChar) return 0;
      return info_.add({.kind = Kind::Basic,
                        .name = string(given.id(0)),
                        .size = constant(given.id(1)),
                        .detail = given.number(2)});
    case DebugOp::Pointer: return derived(Kind::Pointer, given.id(0), given.number(1));
    case DebugOp::Qualifier:
      return derived(Kind::Qualified, given.id(0), given.number(1) & kAtomic);
    case DebugOp::Vector: return derived(Kind::Vector, given.id(0), 0, given.number(1));
    case DebugOp::Array: {
      Ref made = type(given.id(0));
      for (size_t index = std::min<size_t>(given.words.size(), kMaxDepth); index-- > 1;)
        made = info_.add({.kind = Kind::Array, .type = made, .size = constant(given.id(index))});
      return made;
    }
    case DebugOp::Typedef: return info_.add(head(Kind::Typedef, given));
    case DebugOp::Template: return node(given.id(0));
    case DebugOp::Signature: {
      Node made{.kind = Kind::Signature, .type = type(given.id(1))};
      for (size_t index = 2; index < given.words.size(); ++index)
        made.parts.push_back(type(given.id(index)));
      return info_.add(std::move(made));
    }
    case DebugOp::Enum: return readEnum(given);
    case DebugOp::Composite: return readComposite(id, given);
    case DebugOp::Member: {
      Node made = head(Kind::Member, given);
      made.value = constant(given.id(6));
      made.size = constant(given.id(7));
      return info_.add(std::move(made));
    }
    default: return readPlaced(given);
    }
  }

  Ref readEnum(const Arguments& given) {
    Node made = head(Kind::Enum, given);
    made.size = constant(given.id(6));
    for (size_t index = 8; index + 1 < given.words.size(); index += 2) {
      const Id value = given.id(index);
      const int64_t number =
          opOf(value) == Op::Constant ? constantSigned(m_, value).value_or(0) : 0;
      made.parts.push_back(info_.add({.kind = Kind::Enumerator,
                                      .name = string(given.id(index + 1)),
                                      .value = static_cast<uint64_t>(number)}));
    }
    return info_.add(std::move(made));
  }

  Ref readComposite(Id id, const Arguments& given) {
    Node made = head(Kind::Composite, given, false);
    made.detail = std::min<uint32_t>(given.number(1), kUnion);
    made.size = constant(given.id(7));
    made.isDeclaration = true;
    const Ref declaration = info_.add(made);
    if ((given.number(8) & kIsDeclaration) != 0) return declaration;
    refs_[id] = declaration;
    made.isDeclaration = false;
    for (size_t index = 9; index < given.words.size(); ++index) {
      if (const Ref member = ofKind(given.id(index), Kind::Member)) made.parts.push_back(member);
    }
    return info_.add(std::move(made));
  }

  // Functions, scopes, variables and calls.
  Ref readPlaced(const Arguments& given) {
    Node made{Kind::Block};
    switch (given.op) {
    case DebugOp::Function:
      made = head(Kind::Function, given);
      made.text = string(given.id(6));
      made.isArtificial = (given.number(7) & kIsArtificial) != 0;
      if (!info_.is(made.type, Kind::Signature)) made.type = info_.add({Kind::Signature});
      return info_.add(std::move(made));
    case DebugOp::Global:
      made = head(Kind::Global, given);
      made.scope = scope(given.id(5));
      made.text = string(given.id(6));
      return info_.add(std::move(made));
    case DebugOp::Discriminator: return scope(given.id(2));
    case DebugOp::Block:
      made = {.kind = Kind::Block,
              .file = ofKind(given.id(0), Kind::File),
              .line = given.number(1),
              .column = given.number(2),
              .scope = scope(given.id(3))};
      break;
    case DebugOp::Local:
      made = head(Kind::Local, given);
      made.scope = scope(given.id(5));
      made.isArtificial = (given.number(6) & kIsArtificial) != 0;
      made.detail = given.number(7);
      break;
    case DebugOp::InlinedAt:
      made = {.kind = Kind::Call,
              .line = given.number(0),
              .scope = scope(given.id(1)),
              .type = ofKind(given.id(2), Kind::Call)};
      break;
    default: break;
    }
    return made.scope != 0 ? info_.add(std::move(made)) : 0;
  }

  void place(Id function, Ref description) {
    if (opOf(function) == Op::Function && description != 0)
      m_[function].line = lineAt(m_, info_, description, {description});
  }

  void readBody(const Function& function) {
    // By variable and call. With more than one value it would matter where each is given.
    std::map<std::pair<Ref, Ref>, Id> holders;
    for (const Block& block : function.blocks) {
      Site site;
      for (const Id id : block.insts) {
        const Arguments given = argumentsOf(id);
        if (given.op == DebugOp::Scope || given.op == DebugOp::NoScope) {
          site = {scope(given.id(0)), ofKind(given.id(1), Kind::Call)};
        } else if (given.op == DebugOp::Declare || given.op == DebugOp::Value) {
          const auto [entry, isFirst] =
              holders.try_emplace({ofKind(given.id(0), Kind::Local), site.call}, given.id(1));
          if (!isFirst || !isUsable(given)) entry->second = {};
        } else if (Inst& inst = m_[id]; site.scope != 0 && inst.line) {
          inst.line = withSite(m_, inst.line, info_.addSite(site));
        }
      }
    }
    for (const auto& [key, holder] : holders) {
      if (key.first != 0 && holder) bindVariable(m_, info_, holder, key.first, key.second);
    }
  }

  // An expression may only name the address space, as clang's for OpenCL C do.
  bool isUsable(const Arguments& given) const {
    constexpr uint32_t kCrossDereference = 6;
    const Arguments expression = argumentsOf(given.id(2));
    const bool isPlain =
        expression.words.empty() || (expression.words.size() == 3 &&
                                     argumentsOf(expression.id(2)).number(0) == kCrossDereference);
    const Op op = opOf(given.id(1));
    const bool isLocal = op == Op::Variable && m_[given.id(1)].size != 0 &&
                         view::Variable{m_[given.id(1)]}.storage == StorageClass::Function;
    if (given.op == DebugOp::Declare) return isPlain && isLocal;
    return isPlain && op != Op::Nop && op != Op::Function && !isVariableOp(op) && !isConstantOp(op);
  }

  Module& m_;
  Info info_;
  IdHashMap<Ref> refs_;
  unsigned depth_ = 0;
};

}  // namespace

Info readInstructions(Module& m) { return m.mayImportOtherSets() ? Reader(m).run() : Info(); }

}  // namespace spirula::debug
