#include "ir/builder.h"
#include "ir/text/operand_parser.h"
#include "ir/text/text.h"

namespace spirula::ir_text {
namespace {

class Parser {
 public:
  Parser(std::string_view source, size_t start, Names& names)
      : lexer_(source, start), operands_(m_, lexer_), names_(names) {
    m_.addressingModel = AddressingModel::Physical64;
    m_.memoryModel = MemoryModel::OpenCL;
  }

  Module run() && {
    for (lexer_.skipBlankLines(); !lexer_.atEnd(); lexer_.endLine()) {
      if (!parseSetting()) parseModuleLevel();
    }
    operands_.locals.close();
    operands_.symbols.close();
    return std::move(m_);
  }

 private:
  // One instruction, before it has an id.
  struct Line {
    Loc loc;
    std::string_view name{};  // With its sigil.
    Id type{};
    Op op = Op::Nop;
    std::vector<Operand> operands{};
    Id annotations{}, sourceLine{};
  };

  template <typename Enum>
  Enum enumerant() {
    return static_cast<Enum>(operands_.enumerant(kindOf(Enum{})));
  }

  bool parseSetting() {
    if (lexer_.eatWord("module")) {
      m_.addressingModel = enumerant<AddressingModel>();
      m_.memoryModel = enumerant<MemoryModel>();
    } else if (lexer_.eatWord("version")) {
      m_.version = static_cast<Version>(operands_.number());
    } else if (lexer_.eatWord("generator")) {
      m_.generator = static_cast<uint32_t>(operands_.number());
    } else if (lexer_.eatWord("capability")) {
      m_.capabilities.push_back(enumerant<Capability>());
    } else if (lexer_.eatWord("extension")) {
      m_.extensions.push_back(lexer_.string());
    } else {
      return false;
    }
    return true;
  }

  void parseModuleLevel() {
    if (lexer_.eatWord("func")) {
      parseFunction();
    } else if (lexer_.eatWord("global")) {
      const bool isUniqued = lexer_.eatWord("uniqued");
      const Line line = parseLine('@');
      m_.globals.push_back(isUniqued ? defineUniqued(line) : define(line));
    } else if (lexer_.eatWord("trailer")) {
      m_.trailer.push_back(define(parseLine('@')));
    } else if (lexer_.eatWord("distinct")) {
      define(parseLine('@'));
    } else if (const Line line = parseLine('@'); line.op == Op::EntryPoint) {
      m_.entryPoints.push_back(define(line));
    } else if (line.op == Op::ExecutionMode || line.op == Op::ExecutionModeId) {
      m_.executionModes.push_back(define(line));
    } else {
      if (line.name.empty() || isVariableOp(line.op))
        fail(line.loc, "expected 'global' before this");
      defineUniqued(line);
    }
  }

  Line parseName(char sigil) {
    Line line{lexer_.loc()};
    if (lexer_.peek() != sigil) lexer_.failExpected(fmt::format("a name with '{}'", sigil));
    line.name = lexer_.name();
    return line;
  }

  Line parseLine(char sigil) {
    Line line{lexer_.loc()};
    if (lexer_.peekWord().empty()) {
      line = parseName(sigil);
      if (lexer_.eat(':')) line.type = operands_.type();
      lexer_.expect('=');
    }
    line.op = operands_.opcode();
    const spec::OpSpec& row = spec::of(line.op);
    if (row.hasResult == line.name.empty() || row.hasType != bool(line.type)) {
      fail(line.loc, "Op{} has {}", row.name,
           row.hasType     ? "a result, with a type"
           : row.hasResult ? "a result without a type"
                           : "no result");
    }
    if (isAnnotationOp(line.op)) fail(line.loc, "an annotation follows its target, after '!'");
    line.operands = operands_.operands(line.op);
    parseSuffix(line);
    return line;
  }

  void parseSuffix(Line& line) {
    while (lexer_.eat('!')) {
      const Loc loc = lexer_.loc();
      const spec::OpSpec* row = findOpcode(lexer_.peekWord());
      const bool isPlain = !row || !isAnnotationOp(row->op);
      const Op op = isPlain ? Op::Decorate : operands_.opcode();
      std::vector<Operand> words;
      if (isPlain) words.emplace_back(enumerant<Decoration>());
      if (lexer_.eat('(')) {
        words = operands_.operands(op, std::move(words));
        lexer_.expect(')');
      } else {
        operands_.check(op, words, {}, loc);
      }
      line.annotations = prependAnnotation(m_, line.annotations, op, words, loc);
    }
    if (!lexer_.eatWord("at")) return;
    const Id file = operands_.value();
    lexer_.expect(':');
    const auto row = static_cast<uint32_t>(operands_.number());
    lexer_.expect(':');
    line.sourceLine = lineOf(m_, file, row, static_cast<uint32_t>(operands_.number()));
  }

  Id bind(const Line& line, Id id) {
    operands_.scopeOf(line.name).bind(line.name, id);
    names_[id] = line.name.substr(1);
    return id;
  }

  Id earlierUse(const Line& line) {
    return line.name.empty() ? Id{}
                             : operands_.scopeOf(line.name).startDefinition(line.name, line.loc);
  }

  Id define(const Line& line) {
    Id id = earlierUse(line);
    if (!id) id = m_.reserve();
    m_[id].loc = line.loc;
    m_[id].line = line.sourceLine;
    m_[id].annotations = line.annotations;
    m_.define(id, line.op, line.type, line.operands);
    if (line.name.starts_with('@') && takesSymbolName(line.op) &&
        isSymbolName(line.name.substr(1))) {
      setName(m_, id, line.name.substr(1));
    }
    return line.name.empty() ? id : bind(line, id);
  }

  Id defineUniqued(const Line& line) {
    const bool wasUsed = bool(earlierUse(line));
    const Id id = define(line);
    const Id known = m_.adopt(id);
    if (known == id || line.name.empty()) return known;
    if (wasUsed) fail(line.loc, "{} was used above, and has the form of another", line.name);
    return bind(line, known);
  }

  void parseFunction() {
    Function function;
    Line head = parseName('@');
    std::vector<Id> paramTypes;
    for (lexer_.expect('('); !lexer_.eat(')');) {
      if (!paramTypes.empty()) lexer_.expect(',');
      Line param = parseName('%');
      lexer_.expect(':');
      param.type = paramTypes.emplace_back(operands_.type());
      param.op = Op::FunctionParameter;
      parseSuffix(param);
      function.params.push_back(define(param));
    }
    lexer_.expectWord("-");
    lexer_.expect('>');
    head.type = operands_.type();
    const Id type =
        lexer_.eatWord("type") ? operands_.type() : functionType(m_, head.type, paramTypes);
    const auto control =
        lexer_.eatWord("control") ? enumerant<FunctionControl>() : FunctionControl::None;
    if (lexer_.eatWord("optimized"))
      function.optimizedSize = static_cast<uint32_t>(operands_.number());
    head.op = Op::Function;
    head.operands = {control, type};
    parseSuffix(head);
    function.id = define(head);
    if (lexer_.eat('{')) {
      for (lexer_.endLine(); !lexer_.eat('}'); lexer_.endLine()) parseBodyLine(function);
    }
    operands_.locals.close();
    m_.functions.push_back(std::move(function));
  }

  void parseBodyLine(Function& function) {
    if (lexer_.peek() == '^') {
      Line label = parseName('^');
      lexer_.expect(':');
      label.op = Op::Label;
      parseSuffix(label);
      function.blocks.push_back({define(label)});
      return;
    }
    const Line line = parseLine('%');
    if (function.blocks.empty()) {
      if (!isVariableOp(line.op)) fail(line.loc, "only variables stand before the first block");
      function.variables.push_back(define(line));
    } else if (line.op == Op::SelectionMerge || line.op == Op::LoopMerge) {
      function.blocks.back().merge = define(line);
    } else if (line.op == Op::LoopHint) {
      function.blocks.back().loopHint = define(line);
    } else {
      function.blocks.back().insts.push_back(define(line));
    }
  }

  Module m_;
  Lexer lexer_;
  OperandParser operands_;
  Names& names_;
};

}  // namespace

Module parse(std::string_view source, size_t start, Names& names) {
  return Parser(source, start, names).run();
}

}  // namespace spirula::ir_text
