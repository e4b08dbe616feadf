#include "binary/binary.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "binary/sections.h"
#include "ir/builder.h"
#include "ir/operand_walk.h"

namespace spirula {
namespace {

using Words = std::vector<uint32_t>;

Words write(const Module& m) { return binary::write(m, orderGlobals(m)); }

Module read(const Words& words) {
  Diagnostics diagnostics;
  return binary::read({"test.spv", binary::asBytes(words)}, diagnostics);
}

std::string problemOf(const Words& words) {
  Diagnostics diagnostics({"test.spv", {}});
  diagnostics.guard([&] { binary::read({"test.spv", binary::asBytes(words)}, diagnostics); });
  return diagnostics.hasErrors() ? render(diagnostics.all()[0]) : "";
}

std::vector<Words> instructionsOf(const Words& words, Op op) {
  std::vector<Words> found;
  for (size_t at = binary::kHeaderWords; at < words.size(); at += words[at] >> 16) {
    if ((words[at] & 0xffff) == static_cast<uint32_t>(op)) {
      found.emplace_back(&words[at] + 1, &words[at] + (words[at] >> 16));
    }
  }
  return found;
}

// A module around one instruction that has every operand, optional and repeated ones too.
class Sample {
 public:
  explicit Sample(const spec::OpSpec& row) : value_(u32Constant(m, 7)), type_(intType(m, 32)) {
    Builder b(m);
    Function& function = addFunction(m, voidType(m), {type_});
    b.enter(function);
    b.startBlock(b.newLabel());
    add(row.operands.subspan(isAnnotationOp(row.op) ? 1 : 0));
    if (row.op == Op::TypeForwardPointer)
      operands_[0] = pointerType(m, type_, StorageClass::Private);

    if (isAnnotationOp(row.op)) {
      annotate(m, function.id, row.op, operands_);
    } else {
      const Id id = m.create(row.op, row.hasType ? type_ : Id{}, operands_);
      const bool isGlobal = binary::sectionOf(row.op) != binary::Section::Globals ||
                            isTypeOp(row.op) || isConstantOp(row.op) ||
                            row.op == Op::TypeForwardPointer;
      if (row.op == Op::LoopMerge || row.op == Op::SelectionMerge) {
        b.block().merge = id;
      } else {
        (isGlobal ? m.globals : b.block().insts).push_back(id);
      }
    }
    b.line = lineOf(m, stringOf(m, "file"), 1, 2);
    if (!isTerminator(row.op)) b.emit(Op::Return, {}, {});
  }

  Module m;

 private:
  void add(std::span<const spec::OperandSpec> operands) {
    for (const spec::OperandSpec& operand : operands) {
      const int count = operand.quantifier == spec::Quantifier::Many ? 17 : 1;
      for (int index = 0; index < count; ++index) add(operand.kind);
    }
  }

  void add(OperandKind kind) {
    const spec::KindSpec& row = spec::of(kind);
    if (kind == OperandKind::LiteralString) return appendString(operands_, "four");
    if (kind == OperandKind::PairLiteralIntegerIdRef) {
      operands_.insert(operands_.end(), {1000U, 0U, value_});
    } else if (kind == OperandKind::LiteralExtInstInteger) {
      operands_.back() = importOf(m, ExtSet::DebugPrintf);
      operands_.emplace_back(1U);
    } else if (kind == OperandKind::LiteralSpecConstantOpInteger) {
      operands_.insert(operands_.end(), {Op::CompositeExtract, value_, 1000U});
    } else if (row.kindClass == spec::KindClass::Composite) {
      for (const OperandKind half : row.bases) add(half);
    } else if (!row.enumerants.empty()) {
      const auto& richest = std::ranges::max(
          row.enumerants, {}, [](const spec::Enumerant& one) { return one.parameters.size(); });
      operands_.emplace_back(richest.value);
      add(richest.parameters);
    } else {
      // No id is this large, so a literal that is taken for one does not go unnoticed.
      operands_.push_back(row.kindClass == spec::KindClass::Id ? Operand(value_) : Operand(1000U));
    }
  }

  Id value_, type_;
  std::vector<Operand> operands_;
};

// The IR keeps these in other forms, and other tests cover them.
bool isStructure(Op op) {
  constexpr Op kOps[] = {Op::Function,      Op::FunctionParameter,
                         Op::FunctionEnd,   Op::Label,
                         Op::Line,          Op::NoLine,
                         Op::MemoryModel,   Op::DecorationGroup,
                         Op::GroupDecorate, Op::GroupMemberDecorate};
  return std::ranges::count(kOps, op) != 0;
}

TEST(Binary, EveryInstructionSurvivesInEitherByteOrder) {
  EXPECT_GE(spec::allOps().size(), 871U);
  for (const spec::OpSpec& row : spec::allOps()) {
    if (isStructure(row.op)) continue;
    SCOPED_TRACE(row.name);
    const Words first = write(Sample(row).m);
    ASSERT_EQ(problemOf(first), "");
    const Words second = write(read(first));
    ASSERT_EQ(second.size(), first.size());
    ASSERT_FALSE(instructionsOf(second, row.op).empty());
    ASSERT_EQ(instructionsOf(second, row.op)[0].size(), instructionsOf(first, row.op)[0].size());
    ASSERT_EQ(std::ranges::count(second, 1000U), std::ranges::count(first, 1000U));

    Words swapped = first;
    binary::swapByteOrder(swapped);
    ASSERT_EQ(write(read(swapped)), second);
  }
}

TEST(Binary, CachedIdPositionsAgreeWithTheGrammar) {
  for (const spec::OpSpec& row : spec::allOps()) {
    const Sample sample(row);
    const Module& m = sample.m;
    for (uint32_t raw = 1; raw < m.bound(); ++raw) {
      const Inst& inst = m[Id{raw}];
      std::vector<size_t> cached, walked;
      m.forEachIdPosition(inst, [&](size_t index) { cached.push_back(index); });
      walkOperands(m, inst.op, inst.operands(), [&](const DecodedOperand& operand) {
        if (operand.isId()) walked.push_back(operand.index);
      });
      ASSERT_EQ(cached, walked) << spec::nameOf(inst.op);
    }
  }
}

TEST(Binary, ARecursiveStructGetsAForwardPointer) {
  for (const bool startAtPointer : {false, true}) {
    Module m;
    const Id node = m.reserve();
    const Id pointer = pointerType(m, node, StorageClass::CrossWorkgroup);
    m.define(node, Op::TypeStruct, {}, {intType(m, 32), pointer});
    addFunction(m, voidType(m), {startAtPointer ? pointer : node});
    const Words words = write(m);
    EXPECT_EQ(problemOf(words), "");
    EXPECT_EQ(instructionsOf(words, Op::TypeForwardPointer).size(), 1U);
    EXPECT_EQ(instructionsOf(words, Op::TypePointer).size(), 1U);
  }
}

TEST(Binary, ARepeatedShapeIsStillHeldToTheGrammar) {
  Module m;
  for (uint32_t value = 0; value < 4; ++value) {
    m.globals.push_back(m.create(Op::SpecConstant, intType(m, 32), {value}));
    setName(m, m.globals.back(), "name" + std::to_string(value));
  }
  const Words good = write(m);
  EXPECT_EQ(write(read(good)), good);
  constexpr uint32_t kName = 0x656d616e;
  const auto last =
      static_cast<size_t>(std::find(good.rbegin(), good.rend(), kName).base() - 1 - good.begin());
  Words endless = good, endsEarly = good;
  endless[last + 1] = kName;
  endsEarly[last] = 'n';
  EXPECT_NE(problemOf(endless).find("(OpName): a string has no end"), std::string::npos);
  EXPECT_NE(problemOf(endsEarly).find("(OpName)"), std::string::npos);
}

TEST(Binary, DamageIsLocated) {
  Module m;
  m.globals.push_back(u32Constant(m, 7));
  const Words good = write(m);
  const auto damaged = [&](size_t index, uint32_t word) {
    Words words = good;
    words[index] = word;
    return problemOf(words);
  };
  EXPECT_EQ(damaged(3, 0xffffffff),
            "test.spv: error: word 3: the id bound 4294967295 is above the limit of 4194303\n");
  EXPECT_EQ(damaged(13, 2),
            "test.spv: error: word 12 (OpConstant): the result type %2 is not an earlier type\n");
  EXPECT_EQ(damaged(14, 1), "test.spv: error: word 12 (OpConstant): %1 is defined twice\n");
  EXPECT_EQ(damaged(8, 0x4fff0),
            "test.spv: error: word 8: there is no instruction with the opcode 65520\n");
  EXPECT_EQ(problemOf({good.begin(), good.end() - 1}),
            "test.spv: error: word 12 (OpConstant): the module ends inside this instruction\n");
}

}  // namespace
}  // namespace spirula
