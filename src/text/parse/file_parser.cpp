// A whole file: aliases, and modules among other dialects' ops, or else bare functions.

#include <algorithm>
#include <tuple>

#include "text/fragments.h"
#include "text/parse/module_parser.h"
#include "text/parse/table_ops.h"
#include "text/text.h"

namespace spirula::text {
namespace {

class FileParser {
 public:
  FileParser(std::string_view text, Diagnostics& diagnostics, std::vector<Edit>* edits)
      : lex_(text, edits), diagnostics_(diagnostics), edits_(edits) {}

  std::vector<NamedModule> parse() && {
    const Lexer::Mark start = lex_.mark();
    if (hasModule()) {
      lex_.reset(start);
      findModules();
    } else {
      lex_.reset(start);
      parseBareOps();
    }
    return std::move(modules_);
  }

 private:
  bool atModule() const {
    const std::string_view word = lex_.peekWord();
    return word == "spirv.module" || word == "spv.module" || lex_.startsWith("\"spirv.module\"") ||
           lex_.startsWith("\"spv.module\"");
  }

  bool hasModule() {
    while (!lex_.atEnd() && !atModule()) lex_.skipToken();
    if (edits_ != nullptr) edits_->clear();
    return !lex_.atEnd();
  }

  // Other dialects' syntax is their own, so only their braces are checked.
  void findModules() {
    std::vector<Loc> braces;
    while (!lex_.atEnd()) {
      if (atModule()) {
        ModuleParser parser(lex_, modules_.emplace_back(), aliases_, diagnostics_, true);
        parser.parseModule();
        parser.finish();
      } else if (!braces.empty() || !parseAlias()) {
        if (lex_.peek() == '{') braces.push_back(lex_.loc());
        if (lex_.peek() == '}') {
          if (braces.empty()) fail(lex_.loc(), "this brace closes nothing");
          braces.pop_back();
        }
        skipForeignToken();
      }
    }
    if (!braces.empty()) fail(braces.back(), "this brace is never closed");
  }

  void parseBareOps() {
    ModuleParser parser(lex_, modules_.emplace_back(), aliases_, diagnostics_, false);
    size_t openModules = 0;
    while (!lex_.atEnd() || openModules != 0) {
      if (lex_.eatWord("module") || lex_.eatWord("builtin.module")) {
        if (lex_.peek() == '@') lex_.symbol();
        if (lex_.eatWord("attributes"))
          withScratch([](Context& c) { c.attributes.parseOptionalEntries(); });
        lex_.expect('{');
        ++openModules;
      } else if (openModules != 0 && lex_.eat('}')) {
        --openModules;
        lex_.skipLocation();
      } else if (!parseAlias()) {
        parser.parseOp();
      }
    }
    modules_.back().module.capabilities.push_back(Capability::Shader);
    parser.finish();
  }

  // Notes where the alias's text is. Its meaning depends on the module that uses it.
  bool parseAlias() {
    if (lex_.peek() != '!' && lex_.peek() != '#') return false;
    const Lexer::Mark start = lex_.mark();
    const Loc loc = lex_.loc();
    const std::string_view name = lex_.peekSigilName();
    lex_.advance(name.size());
    if (!lex_.eat('=')) {
      lex_.reset(start);
      return false;
    }
    if (aliases_.contains(name)) fail(loc, "the alias '{}' is defined twice", name);
    aliases_[name] = lex_.offset();
    if (!upgradeOldName()) lex_.skipAttribute();
    return true;
  }

  void skipForeignToken() {
    if (upgradeOldName()) return;
    const size_t begin = lex_.offset();
    const bool isFunction = lex_.isUpgrading() && lex_.peekWord() == "func";
    lex_.skipToken();
    if (isFunction && (lex_.peek() == '@' || lex_.atWord())) lex_.insert(begin, "func.");
  }

  // An old type or attribute outside any module.
  bool upgradeOldName() {
    if (!lex_.isUpgrading()) return false;
    if (lex_.startsWith("!spv.") || lex_.startsWith("#spv.")) {
      withScratch([](Context& c) { c.attributes.parse(); });
    } else if (lex_.startsWith("spv.")) {
      withScratch([](Context& c) { c.attributes.parseEntry(); });
    } else {
      return false;
    }
    return true;
  }

  template <typename Parse>
  void withScratch(Parse parse) {
    if (!scratch_) scratch_ = std::make_unique<Scratch>(lex_, aliases_);
    parse(scratch_->context);
    scratch_->context.attributes.release(0);
  }

  struct Scratch {
    Scratch(Lexer& lexer, Aliases& aliases) : context(lexer, module, aliases) {}
    Module module;
    Context context;
  };

  Lexer lex_;
  Diagnostics& diagnostics_;
  std::vector<Edit>* edits_;
  Aliases aliases_;
  std::unique_ptr<Scratch> scratch_;
  std::vector<NamedModule> modules_;
};

// An edit inside a part that another replaces is left out.
std::string applyEdits(std::string_view text, const std::vector<Edit>& edits) {
  std::vector<const Edit*> order;
  order.reserve(edits.size());
  for (const Edit& edit : edits) order.push_back(&edit);
  // At one place, insertions come first, and keep their order.
  const auto key = [](const Edit* edit) {
    return std::tuple(edit->begin, edit->end != edit->begin, edit);
  };
  std::sort(order.begin(), order.end(),
            [&](const Edit* a, const Edit* b) { return key(a) < key(b); });
  std::string result;
  size_t done = 0;
  for (const Edit* edit : order) {
    if (edit->begin < done) continue;
    result.append(text.substr(done, edit->begin - done)).append(edit->text);
    done = edit->end;
  }
  return result.append(text.substr(done));
}

// A fragment's own locations mean nothing to the text around it.
void relocate(Module& m, uint32_t firstNewId, Loc loc) {
  for (Id id{firstNewId}; id.raw < m.bound(); ++id.raw) m[id].loc = loc;
}

}  // namespace

std::vector<NamedModule> parse(const Source& source, Diagnostics& diagnostics) {
  return FileParser(source.bytes, diagnostics, nullptr).parse();
}

std::string format(const Source& source, Diagnostics& diagnostics) {
  std::vector<Edit> edits;
  FileParser(source.bytes, diagnostics, &edits).parse();
  return applyEdits(source.bytes, edits);
}

Id parseType(Module& m, std::string_view text) {
  const std::string terminated(text);
  Lexer lexer(terminated);
  Aliases aliases;
  const uint32_t firstNewId = m.bound();
  const Id type = TypeParser(lexer, m, aliases).parse();
  relocate(m, firstNewId, {});
  if (!lexer.atEnd()) lexer.failExpected("the end of the type");
  return type;
}

ParsedOp parseOp(Builder& builder, std::string_view text, OperandResolver operand) {
  Module& m = builder.m;
  Lexer lexer(text);
  Aliases aliases;
  Context c(lexer, m, aliases);
  c.values.setResolver(operand);
  const uint32_t firstNewId = m.bound();
  const OpHead head = parseOpHead(c);
  const bool isConstant =
      head.structure() == Structure::Constant || head.structure() == Structure::Replicate;
  if (!isConstant &&
      (head.row == nullptr || head.row->form == nullptr || head.row->op == Op::FunctionCall)) {
    fail(head.loc, "'{}' can stand only in a spirv.module", head.name);
  }
  const Id id = isConstant ? parseConstantOp(c, head) : parseTableOp(c, head);
  relocate(m, firstNewId, builder.loc);
  if (!isConstant && m.opOf(id) != Op::Undef) {
    m[id].line = builder.line;
    (m.opOf(id) == Op::Variable ? builder.function().variables : builder.block().insts)
        .push_back(id);
  }
  return {m.typeOf(id) ? id : Id{}, lexer.previousEnd()};
}

}  // namespace spirula::text
