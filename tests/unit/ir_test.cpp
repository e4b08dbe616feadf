#include <gtest/gtest.h>

#include <cmath>

#include "ir/rewriter.h"
#include "target/layout.h"

namespace spirula {
namespace {

TEST(Types, AreUniquedWithTheirLayout) {
  Module m;
  const Id f32 = floatType(m, 32), i32 = intType(m, 32);
  EXPECT_EQ(structType(m, {f32, i32}, {0, 4}), structType(m, {f32, i32}, {0, 4}));
  EXPECT_NE(structType(m, {f32, i32}, {0, 4}), structType(m, {f32, i32}, {0, 8}));
  EXPECT_NE(structType(m, {f32, i32}, {0, 4}), structType(m, {f32, i32}));
  EXPECT_EQ(arrayType(m, f32, 4, 16), arrayType(m, f32, 4, 16));
  EXPECT_NE(arrayType(m, f32, 4, 16), arrayType(m, f32, 4));
  EXPECT_NE(floatType(m, 16), bfloat16Type(m));
  EXPECT_EQ(describeType(m, structType(m, {vectorType(m, f32, 3), runtimeArrayType(m, i32)})),
            "struct(vector<3xf32>, array<? x i32>)");
}

TEST(Types, RefuseToNestWithoutEnd) {
  Module m;
  Id type = floatType(m, 32);
  EXPECT_THROW(for (int depth = 0; depth < 300; ++depth) type = arrayType(m, type, 1), Failure);
}

TEST(Constants, KeepTheirWidthAndSign) {
  Module m;
  EXPECT_EQ(constantBits(m, intConstant(m, intType(m, 33), -1)), 0x1ffffffffU);
  EXPECT_EQ(constantSigned(m, intConstant(m, intType(m, 8), 200)), -56);
  EXPECT_EQ(m[intConstant(m, intType(m, 8, true), -2)].word(0), 0xfffffffeU);
  EXPECT_EQ(m[intConstant(m, intType(m, 100), -1)].word(3), 0xfU);
  EXPECT_EQ(constantBits(m, intConstant(m, intType(m, 100), -1)), std::nullopt);
  EXPECT_EQ(splatBits(m, floatConstant(m, vectorType(m, floatType(m, 16), 2), 1)), 0x3c00U);
}

TEST(Floats, RoundToNearestEven) {
  EXPECT_EQ(encodeFloat(2049, kHalf), 0x6800U);
  EXPECT_EQ(encodeFloat(2051, kHalf), 0x6802U);
  EXPECT_EQ(encodeFloat(65520, kHalf), 0x7c00U);
  EXPECT_EQ(encodeFloat(-std::ldexp(1.0, -24), kHalf), 0x8001U);
  EXPECT_EQ(encodeFloat(0.1, kSingle), std::bit_cast<uint32_t>(0.1F));
  for (uint64_t bits = 0; bits <= 0xffff; ++bits) {
    ASSERT_EQ(encodeFloat(decodeFloat(bits, kHalf), kHalf), bits);
    ASSERT_EQ(encodeFloat(decodeFloat(bits, kBFloat16), kBFloat16), bits);
  }
}

TEST(Layout, FollowsEachSetOfRules) {
  Module m;
  const Id f32 = floatType(m, 32);
  const Id type = structType(m, {f32, vectorType(m, f32, 3), f32, arrayType(m, f32, 2)});
  const auto offsetsAndSize = [&](LayoutRules rules) {
    Layout layout(m, rules);
    return std::vector{layout.offsetOf(type, 1), layout.offsetOf(type, 2), layout.offsetOf(type, 3),
                       layout.sizeOf(type)};
  };
  using Numbers = std::vector<uint64_t>;
  EXPECT_EQ(offsetsAndSize(LayoutRules::Std140), (Numbers{16, 28, 32, 64}));
  EXPECT_EQ(offsetsAndSize(LayoutRules::Std430), (Numbers{16, 28, 32, 48}));
  EXPECT_EQ(offsetsAndSize(LayoutRules::Relaxed), (Numbers{4, 16, 20, 32}));
  EXPECT_EQ(offsetsAndSize(LayoutRules::Scalar), (Numbers{4, 16, 20, 28}));
  EXPECT_EQ(offsetsAndSize(LayoutRules::OpenClC), (Numbers{16, 32, 36, 48}));
}

TEST(Rewriter, MovesPhisToTheLastPieceOfASplitBlock) {
  Module m;
  Function& function = addFunction(m, intType(m, 32), {intType(m, 32), boolType(m)});
  Builder b(m);
  b.enter(function);
  const Id entry = b.newLabel(), exit = b.newLabel();
  b.startBlock(entry);
  const Id negated = b.unary(Op::SNegate, function.params[0]);
  b.branch(exit);
  b.startBlock(exit);
  const Id phi = b.emit(Op::Phi, intType(m, 32), {negated, entry});
  b.emit(Op::ReturnValue, {}, {phi});

  Rewriter rewriter(m);
  Id choice;
  rewriter.rewrite(function, [&](Id id) {
    if (id != negated) return id;
    return choice = rewriter.ifThenElse(
               function.params[1], [&] { return u32Constant(m, 1); },
               [&] { return u32Constant(m, 2); });
  });
  ASSERT_EQ(function.blocks.size(), 5U);
  EXPECT_EQ(m[phi].id(0), choice);
  EXPECT_EQ(m[phi].id(1), function.blocks[3].label);
}

}  // namespace
}  // namespace spirula
