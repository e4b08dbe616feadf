#include "text/text.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "ir/builder.h"
#include "ir/operand_walk.h"
#include "support/limits.h"
#include "text/fragments.h"
#include "text/names.h"
#include "text/op_table.h"

namespace spirula {
namespace {

using spec::KindClass;
using spec::Quantifier;

Module parseOne(const std::string& text) {
  Diagnostics diagnostics;
  return std::move(text::parse({"test.mlir", text}, diagnostics).at(0).module);
}

std::string problemOf(const std::string& text) {
  Diagnostics diagnostics({"test.mlir", text});
  diagnostics.guard([&] { text::parse({"test.mlir", text}, diagnostics); });
  return diagnostics.hasErrors() ? diagnostics.all()[0].message : "";
}

// An instruction and all that it refers to, whatever their ids are.
std::string describe(const Module& m, Id id) {
  const Inst& inst = m[id];
  std::string text(spec::nameOf(inst.op));
  if (inst.op == Op::Function || inst.op == Op::Label) return text;
  if (inst.type) text += ':' + describe(m, inst.type);
  std::vector<bool> isId(inst.size);
  m.forEachIdPosition(inst, [&](size_t index) { isId[index] = true; });
  for (size_t index = 0; index < inst.size; ++index) {
    text += isId[index] ? '(' + describe(m, inst.id(index)) + ')'
                        : ' ' + std::to_string(inst.word(index));
  }
  std::vector<std::string> notes;
  for (const Id note : annotationsOf(m, id)) {
    // In an annotation, the field `annotations` is the rest of its list.
    if (!isAnnotationOp(inst.op)) notes.push_back('{' + describe(m, note) + '}');
  }
  std::sort(notes.begin(), notes.end());
  for (const std::string& note : notes) text += note;
  return text;
}

std::vector<std::string> contentsOf(const Module& m) {
  std::vector<std::string> lines;
  for (const auto* list : {&m.entryPoints, &m.executionModes, &m.globals, &m.trailer}) {
    for (const Id id : *list) {
      // These are compared where they are used.
      if (!isTypeOp(m.opOf(id)) && !isConstantOp(m.opOf(id))) lines.push_back(describe(m, id));
    }
  }
  std::sort(lines.begin(), lines.end());
  for (const Function& function : m.functions) {
    for (const Id id : function.variables) lines.push_back(describe(m, id));
    for (const Block& block : function.blocks) {
      for (const Id id : block.insts) lines.push_back(describe(m, id));
    }
  }
  return lines;
}

// Makes instructions that fit the grammar, though not the typing rules, with each enumerant.
class Sampler {
 public:
  Sampler() : b_(m) {
    const Id pointer = pointerType(m, intType(m, 32), StorageClass::Function);
    Function& function = addFunction(m, voidType(m), {intType(m, 32), floatType(m, 32), pointer});
    ids_ = function.params;
    ids_.push_back(u32Constant(m, 2));
    b_.enter(function);
    b_.startBlock(b_.newLabel());
  }

  Module m;

  // With `variant` zero, all that is optional is left out. Says whether others are still to come.
  bool add(const spec::OpSpec& row, size_t variant) {
    start(variant, standsInFunction(row) && row.op != Op::Variable);
    append(text::operandsInIr(row.op));
    place(row);
    return variant < variantCount_;
  }

  bool add(const spec::ExtSetSpec& set, const spec::ExtInstSpec& row, size_t variant) {
    start(variant, true);
    words_ = {importOf(m, set.set), row.number};
    append(row.operands);
    b_.emit(Op::ExtInst, intType(m, 32), words_);
    return variant < variantCount_;
  }

  void finish() { b_.emit(Op::Return, {}, {}); }

 private:
  static bool standsInFunction(const spec::OpSpec& row) {
    return row.category != Category::Type && row.category != Category::Constant &&
           row.category != Category::ModeSetting && row.category != Category::Extension &&
           row.category != Category::Graph && row.category != Category::Debug &&
           row.category != Category::Annotation && !text::isContinuation(row.op);
  }

  void start(size_t variant, bool isLocal) {
    variant_ = variant;
    variantCount_ = 1;
    isLocal_ = isLocal;
    words_.clear();
  }

  void place(const spec::OpSpec& row) {
    const Id type = row.hasType ? intType(m, 32) : Id{};
    if (isAnnotationOp(row.op)) {
      const Id target = m.create(Op::TypeStruct, {}, {intType(m, 32)});
      annotate(m, target, row.op, words_);
      annotate(m, b_.emit(Op::CopyObject, target, {ids_[0]}), row.op, words_);
    } else if (isLocal_) {
      b_.emit(row.op, type, words_);
      if (isTerminator(row.op)) b_.startBlock(b_.newLabel());
    } else if (isTypeOp(row.op)) {
      // The first id of a type is its part, and so are all those of a struct.
      bool isPart = true;
      walkOperands(m, row.op, words_, [&](const DecodedOperand& operand) {
        if (!operand.isId() || !isPart) return;
        words_[operand.index] = floatType(m, 32);
        isPart = row.op == Op::TypeStruct;
      });
      b_.emit(Op::CopyObject, m.intern(row.op, {}, words_), {ids_[0]});
    } else if (row.op == Op::EntryPoint || row.op == Op::ExecutionMode ||
               row.op == Op::ExecutionModeId) {
      words_[row.op == Op::EntryPoint ? 1 : 0] = b_.function().id;
      (row.op == Op::EntryPoint ? m.entryPoints : m.executionModes)
          .push_back(m.create(row.op, {}, words_));
    } else if (isConstantOp(row.op) || row.op == Op::String) {
      b_.emit(Op::CopyObject, intType(m, 32), {m.intern(row.op, type, words_)});
    } else {
      const bool isInGraph = row.category == Category::Graph && row.op != Op::GraphConstantARM;
      (isInGraph ? m.trailer : m.globals).push_back(m.create(row.op, type, words_));
    }
  }

  void append(std::span<const spec::OperandSpec> operands) {
    for (const spec::OperandSpec& operand : operands) {
      const int most = operand.quantifier == Quantifier::Many ? 2 : 1;
      const int count = operand.quantifier != Quantifier::One && variant_ == 0 ? 0 : most;
      for (int index = 0; index < count; ++index) append(operand.kind);
    }
  }

  void append(OperandKind kind) {
    const spec::KindSpec& row = spec::of(kind);
    if (row.kindClass == KindClass::Id) {
      words_.emplace_back(isLocal_ ? ids_[words_.size() % ids_.size()] : ids_.back());
    } else if (row.kindClass == KindClass::Composite) {
      for (const OperandKind base : row.bases) append(base);
    } else if (kind == OperandKind::LiteralString) {
      appendString(words_, "\"a\\b\"\n\x7f\xff // $1");
    } else if (kind == OperandKind::LiteralSpecConstantOpInteger) {
      words_.emplace_back(Op::VectorShuffle);
      append(spec::of(Op::VectorShuffle).operands);
    } else if (row.kindClass == KindClass::Literal) {
      words_.emplace_back(variant_ == 0 ? 1U : 0xfffffff0);
    } else {
      variantCount_ = std::max(variantCount_, row.enumerants.size());
      const spec::Enumerant& enumerant = row.enumerants[variant_ % row.enumerants.size()];
      words_.emplace_back(enumerant.value);
      append(enumerant.parameters);
    }
  }

  Builder b_;
  std::vector<Id> ids_;
  std::vector<Operand> words_;
  size_t variant_ = 0;
  size_t variantCount_ = 0;
  bool isLocal_ = false;
};

void expectNothingLost(Sampler& sampler, std::string_view name) {
  sampler.finish();
  std::string printed;
  try {
    printed = text::print(sampler.m);
    EXPECT_EQ(contentsOf(parseOne(printed)), contentsOf(sampler.m)) << name << '\n' << printed;
  } catch (const Failure& failure) {
    ADD_FAILURE() << name << ": " << failure.message << '\n' << printed.substr(0, 1500);
  }
}

// The IR has these as its structure. The tests that run the command cover them.
bool isStructure(Op op) {
  constexpr Op kOps[] = {Op::Capability,
                         Op::Extension,
                         Op::ExtInstImport,
                         Op::MemoryModel,
                         Op::Function,
                         Op::FunctionParameter,
                         Op::FunctionEnd,
                         Op::Label,
                         Op::Phi,
                         Op::Branch,
                         Op::BranchConditional,
                         Op::Switch,
                         Op::SelectionMerge,
                         Op::LoopMerge,
                         Op::Line,
                         Op::NoLine,
                         Op::DecorationGroup,
                         Op::GroupDecorate,
                         Op::GroupMemberDecorate,
                         Op::TypeForwardPointer,
                         Op::ExtInst,
                         Op::ExtInstWithForwardRefsKHR,
                         Op::Undef};
  return std::find(std::begin(kOps), std::end(kOps), op) != std::end(kOps);
}

TEST(Text, EveryInstructionAndEnumerantSurvives) {
  size_t count = 0;
  for (const spec::OpSpec& row : spec::allOps()) {
    if (row.isInternal || isStructure(row.op)) continue;
    Sampler sampler;
    for (size_t variant = 0; sampler.add(row, variant);) ++variant;
    expectNothingLost(sampler, row.name);
    ++count;
  }
  EXPECT_GT(count, 840U);
}

TEST(Text, EveryExtendedInstructionSurvives) {
  for (const spec::ExtSetSpec& set : spec::allExtSets()) {
    Sampler sampler;
    for (const spec::ExtInstSpec& row : set.instructions) {
      for (size_t variant = 0; sampler.add(set, row, variant);) ++variant;
    }
    expectNothingLost(sampler, set.importName);
  }
}

TEST(Text, EveryRowIsFoundByItsNameAndItsInstruction) {
  for (const text::OpRow& row : text::allRows()) {
    EXPECT_EQ(text::findRow(row.name), &row);
    if (row.form == nullptr) continue;
    EXPECT_EQ(row.op == Op::ExtInst ? text::findRow(row.set, row.number) : text::findRow(row.op),
              &row);
  }
}

TEST(Text, FloatsComeBackBitForBit) {
  Module m;
  Builder b(m);
  b.enter(addFunction(m, voidType(m), {}));
  b.startBlock(b.newLabel());
  std::mt19937_64 random(1);
  for (const Id type : {floatType(m, 16), bfloat16Type(m), floatType(m, 32), floatType(m, 64)}) {
    for (int count = 0; count < 500; ++count) {
      b.unary(Op::FNegate, bitsConstant(m, type, random() >> (count % 4 == 0 ? count % 64 : 0)));
    }
  }
  // The shortest digits of this one give its neighbour by way of a double.
  b.unary(Op::FNegate, bitsConstant(m, floatType(m, 32), 0x15ae43fd));
  b.emit(Op::Return, {}, {});
  EXPECT_EQ(contentsOf(parseOne(text::print(m))), contentsOf(m));
}

TEST(Text, LikeInstructionsKeepTheirOwnNamesDecorationsAndLines) {
  Module m;
  Builder b(m);
  const Id type = intType(m, 32);
  Function& function = addFunction(m, voidType(m), {type});
  b.enter(function);
  b.startBlock(b.newLabel());
  Id value = function.params[0];
  for (uint32_t count = 0; count < 60; ++count) {
    b.line = count % 7 < 3 ? lineOf(m, stringOf(m, "file"), count / 7, 1) : Id{};
    value = b.emit(Op::IAdd, type, {value, u32Constant(m, count % 4)});
    if (count % 3 == 1) setName(m, value, std::string(2 * size_t{count}, 'n'));
    if (count % 5 == 2) decorate(m, value, Decoration::NoSignedWrap);
  }
  b.emit(Op::Return, {}, {});
  const std::string printed = text::print(m);
  const Module parsed = parseOne(printed);
  EXPECT_EQ(contentsOf(parsed), contentsOf(m));
  const std::vector<Id>& insts = parsed.functions[0].blocks[0].insts;
  for (size_t count = 0; count < 60; ++count) {
    EXPECT_EQ(parsed[insts.at(count)].line != Id{}, count % 7 < 3) << printed;
  }
}

TEST(Text, ALongChainOfPointersNeedsNoDeepText) {
  Module m;
  Id type = floatType(m, 32);
  for (int count = 0; count < 5000; ++count) {
    type = pointerType(m, structType(m, {type}), StorageClass::CrossWorkgroup);
  }
  m.globals.push_back(m.create(Op::Variable, type, {StorageClass::CrossWorkgroup}));
  const Module again = parseOne(text::print(m));
  int length = 0;
  for (type = again.typeOf(again.globals.back()); isPointer(again, type); ++length) {
    type = partType(again, pointeeOf(again, type));
  }
  EXPECT_EQ(length, 5000);
}

TEST(Text, NestingAndAliasesAreBounded) {
  const auto repeated = [](std::string_view piece) {
    std::string text;
    for (uint32_t count = 0; count < 2 * limits::kNestingDepth; ++count) text += piece;
    return text;
  };
  const std::string function = "spirv.func @f() \"None\" {";
  for (const std::string& text :
       {"func @f(" + repeated("!spirv.ptr<"), function + repeated("spirv.mlir.selection {"),
        function + "spirv.Constant " + repeated("["),
        "func @f() attributes {a = " + repeated("#spirv.a<"),
        std::string("!a = !a\nfunc @f(!a)")}) {
    EXPECT_EQ(problemOf(text), "the text nests more than 1023 levels deep");
  }
  std::string doubling = "#a0 = [1]\n";
  for (int level = 1; level < 60; ++level) {
    doubling += fmt::format("#a{} = [#a{}, #a{}]\n", level, level - 1, level - 1);
  }
  EXPECT_TRUE(problemOf(doubling + "func @f() attributes {x.y = #a59}").starts_with("the aliases"));
}

constexpr std::string_view kSample =
    R"(!S = !spirv.struct<S, (f32 [0], !spirv.ptr<!spirv.struct<S>, Generic> [8])>
!sampler = !spirv.struct<spirv.sampler, ()>
spv.module @m "Logical" "GLSL450" {
  "spirv.OpTypeSampler"() {result = !sampler} : () -> ()
  "spirv.OpSpecConstantOp"() {sym_name = "k", result_type = i32, opcode = "SNegate", operand = 1 : i32} : () -> ()
  spv.specConstant @c spec_id(1) = 2.5 : f32
  spirv.SpecConstantComposite @d (@c, @c) : vector<2xf32>
  spirv.GlobalVariable @g bind(0, 1) {flat} : !spv.ptr<!spv.struct<!spv.array<2 x i32 [4]> [0]>, Uniform>
  spirv.func @f(%a: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1), Uniform>}, %s: !S) "None"
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 2]>} {
    %t = spirv.Constant dense<[1, 2]> : tensor<2xi32> : !spirv.array<2 x i32>
    %e = spirv.CompositeExtract %t[1 : i32] : !spirv.array<2 x i32>
    %v = spirv.Variable init(%e) : !spirv.ptr<i32, Function>
    %b = "spirv.IEqual"(%a, %e) : (i32, i32) -> i1
    %r:2 = spirv.mlir.loop -> i32, i1 {
      spirv.Branch ^head(%a : i32)
    ^head(%i: i32):
      %l = spirv.Load "Function" %v ["Aligned", 4] : i32
      "spirv.OpSelectionMerge"() {merge_block = "x", selection_control = "None"} : () -> ()
      spirv.Switch %l : i32, [default: ^next, 3: ^done]
    ^next:
      "spirv.OpLabel"() {label = "x"} : () -> ()
      %n = spv.AtomicIAdd "Device" "None" %v, %i : !spv.ptr<i32, Function>
      spirv.BranchConditional %b [1, 2], ^head(%n : i32), ^done
    ^done:
      spirv.mlir.merge %i, %b : i32, i1
    }
    %x = "spirv.OpExtInst"(%r#0) {set = "GLSL.std.450", instruction = "SAbs"} : (i32) -> i32
    "spirv.OpDecorate"(%x) {decoration = ["Location", 1]} : (i32) -> ()
    spirv.Return loc("a":1:2)
  }
  spirv.ExecutionMode @f "LocalSize", 1, 1, 1
} attributes {capabilities = ["Shader"]}
)";

// Each damaged text must be read, or refused at a place inside it.
TEST(Text, DamagedTextIsRefusedWithALocation) {
  ASSERT_EQ(problemOf(std::string(kSample)), "");
  std::mt19937 random(1);
  const auto pick = [&](size_t bound) { return random() % bound; };
  size_t refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text(kSample);
    const size_t at = pick(text.size());
    const std::string_view piece = kSample.substr(pick(kSample.size()), pick(16));
    text.replace(at, round % 8 == 0 ? text.size() : pick(16), round % 3 == 0 ? "" : piece);
    Diagnostics diagnostics;
    try {
      round % 2 == 0 ? void(text::parse({"", text}, diagnostics))
                     : void(text::format({"", text}, diagnostics));
    } catch (const Failure& failure) {
      ++refused;
      EXPECT_TRUE(failure.loc && failure.loc.raw <= text.size() + 1) << failure.message;
    }
  }
  EXPECT_GT(refused, 2000U);
}

TEST(Text, ASpellingThatRecursMeansTheSameOnlyIfItEndsTheSame) {
  const auto problemIn = [](const std::string& body) {
    return problemOf("spirv.func @f(%v: vector<2xi32>) \"None\" {\n" + body + "\nspirv.Return }");
  };
  const std::string one = "%a = spirv.Constant 1\n%b = spirv.Constant 1\n";
  EXPECT_EQ(problemIn(one + "%c = spirv.IAdd %a, %b : i64"), "");
  EXPECT_EQ(problemIn(one + ": i32\n%c = spirv.IAdd %b, %b : i32"), "");
  EXPECT_EQ(problemIn("%1 = spirv.Undef : i8\n%01 = spirv.Undef : i16\n%1a = spirv.Undef : f32\n"
                      "%123456789 = spirv.SConvert %1 : i8 to i32\n%2 = spirv.Not %01 : i16"),
            "");
  EXPECT_EQ(problemIn("%c = spirv.Not %v : vector<2xi64>"),
            "%v has type vector<2xi32>, but is used here as vector<2xi64>");
  EXPECT_EQ(problemIn("%c = spirv.Not %v : vector<2xi32>\n%d = spirv.Not2 %v : vector<2xi32>"),
            "'spirv.Not2' is not an op of the spirv dialect");
}

TEST(Text, TokensOfAnyLengthAreReadUpToTheEndOfTheText) {
  for (size_t size = 1; size < 50; ++size) {
    // The names differ only in the middle.
    const std::string side(size, 'n');
    const std::string a = fmt::format("{0}-{0}", side), b = fmt::format("{0}.{0}", side);
    const std::string space(size, ' '), comment = "//" + side;
    const Module m = parseOne(
        fmt::format("spirv.func @\"{0}\"(%{0}: i32, %{1}: f32) -> f32 \"None\" {{{2}{3}\r\n\t{2}"
                    "spirv.ReturnValue %{1} : f32}}{3}",
                    a, b, space, comment));
    const Function& function = m.functions.at(0);
    EXPECT_EQ(nameOf(m, function.id), a);
    EXPECT_EQ(nameOf(m, function.params.at(1)), b);
    EXPECT_EQ(m[function.blocks.at(0).terminator()].id(0), function.params.at(1));
  }
}

TEST(Text, AFragmentIsOneTypeOrOneOp) {
  Module m;
  const Id type =
      text::parseType(m, "!spv.ptr<!spv.struct<f32 [0], i32 [4, NonWritable]>, Uniform>");
  EXPECT_EQ(text::printType(m, type),
            "!spirv.ptr<!spirv.struct<(f32 [0], i32 [4, NonWritable])>, Uniform>");

  Builder b(m);
  Function& function = addFunction(m, voidType(m), {floatType(m, 32)});
  b.enter(function);
  b.startBlock(b.newLabel());
  const std::string source = "spirv.GL.FMax %x, %y#1 : f32\n  gpu.return";
  std::string names;
  const text::ParsedOp op = text::parseOp(b, source, [&](std::string_view name, Id) {
    names += name;
    return function.params[0];
  });
  EXPECT_EQ(names, "%x%y#1");
  EXPECT_EQ(op.end, source.find('\n'));
  EXPECT_EQ(b.block().insts, std::vector<Id>{op.result});
}

}  // namespace
}  // namespace spirula
