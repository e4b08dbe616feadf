// The public interface, as a user links it.

#include <gtest/gtest.h>

#include <spirula/spirula.hpp>
#include <thread>

namespace {

using spirula::Result;

constexpr const char* kMlir = R"(gpu.module @first {
  gpu.func @grow(%x: memref<8xf32>) kernel {
    %i = gpu.global_id x
    %a = memref.load %x[%i] : memref<8xf32>
    %b = math.erf %a : f32
    memref.store %b, %x[%i] : memref<8xf32>
    gpu.return
  }
})";

constexpr const char* kLlvm = R"(target triple = "spir64"
define spir_kernel void @grow(ptr addrspace(1) %x) {
  %a = load i33, ptr addrspace(1) %x
  %b = mul i33 %a, %a
  store i33 %b, ptr addrspace(1) %x
  ret void
})";

bool contains(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST(Library, CompilesLiftsAndReflects) {
  const Result binary = spirula::compile(kMlir, {"--target", "vulkan1.1", "-O0"});
  ASSERT_TRUE(binary) << binary.messages();
  EXPECT_STREQ(binary.outputs().at(0)->name, "first");
  EXPECT_EQ(binary.words().at(0), 0x07230203U);
  EXPECT_TRUE(spirula::check(binary.words(), {"--target=vulkan1.1"}));
  EXPECT_FALSE(spirula::check(binary.words(), {"--target=opencl"}));
  EXPECT_TRUE(contains(spirula::lift(binary.words()).text(), "spirv.module Logical GLSL450"));
  EXPECT_TRUE(contains(spirula::reflect(binary.words()).text(), "\"grow\""));
  EXPECT_TRUE(
      contains(spirula::lift(kLlvm, {"--to=llvm"}).text(), "define spir_kernel void @grow"));
  EXPECT_EQ(spirula::lift(kLlvm, {"--to=bitcode"}).text().substr(0, 2), "BC");
}

TEST(Library, ConvertsTypesAndNames) {
  EXPECT_EQ(spirula::convertType("complex<f32>").text().substr(0, 14), "vector<2xf32>\n");
  EXPECT_EQ(spirula::mangle("f(float4, __global float4*)").text(), "_Z1fDv4_fPU3AS1S_");
  EXPECT_EQ(spirula::mangle(spirula::demangle("_Z1fDv4_fPU3AS1S_").text()).text(),
            "_Z1fDv4_fPU3AS1S_");
  EXPECT_EQ(spirula::mangle("f(queue_t)", {"--spir=1.2"}).status(), SPIRULA_BAD_INPUT);
}

TEST(Library, ReportsAsDataAndPrintsNothing) {
  testing::internal::CaptureStderr();
  const Result result = spirula::compile("gpu.module @m {\n  nonsense\n}", {"--name=k.mlir"});
  EXPECT_FALSE(spirula::compile("define void @f( {"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(result.status(), SPIRULA_BAD_INPUT);
  EXPECT_TRUE(result.outputs().empty());
  const spirula_diagnostic& error = *result.diagnostics().at(0);
  EXPECT_EQ(error.severity, SPIRULA_ERROR);
  EXPECT_STREQ(error.file, "k.mlir");
  EXPECT_EQ(error.line, 2U);
  EXPECT_TRUE(contains(error.text, "  nonsense\n"));
}

TEST(Library, RefusesBadArguments) {
  for (const char* flag : {"--frobnicate", "--target=metal", "--target", "-O7", "--without=Int7",
                           "word", "--to=c", "--plain=1"}) {
    EXPECT_EQ(spirula::compile(kMlir, {flag}).status(), SPIRULA_BAD_ARGUMENT) << flag;
  }
  EXPECT_EQ(Result(spirula_compile(nullptr, 4, nullptr)).status(), SPIRULA_BAD_ARGUMENT);
  EXPECT_EQ(Result(spirula_mangle(nullptr, nullptr)).status(), SPIRULA_BAD_ARGUMENT);
  EXPECT_EQ(Result(spirula_compile(nullptr, 0, nullptr)).status(), SPIRULA_BAD_INPUT);
  EXPECT_FALSE(Result(nullptr));
}

TEST(Library, BuildsTypesAndInstructionsByName) {
  spirula::ModuleBuilder b;
  const auto f64 = b.floatType(64);
  EXPECT_EQ(b.floatType(64), f64);
  const auto pair = b.structTypeWithOffsets({{f64, 0}, {b.arrayType(f64, 2, 8), 16}});
  b.value("Function", f64, {"Pure|Inline", b.add("TypeFunction", {f64, pair})});
  const auto param = b.value("FunctionParameter", pair);
  b.add("Label");
  const auto first = b.value("OpCompositeExtract", f64, {param, 0});
  b.add("ReturnValue",
        {b.value("ExtInst", f64, {b.add("ExtInstImport", {"GLSL.std.450"}), "Sqrt", first})});
  b.add("FunctionEnd");
  const Result result = b.finish();
  ASSERT_TRUE(result) << result.messages();
  const std::string text = spirula::lift(result.words()).text();
  EXPECT_TRUE(contains(text, "(f64 [0], !spirv.array<2 x f64, stride=8> [16])")) << text;
  EXPECT_TRUE(contains(text, "[Shader, Linkage, Float64]")) << text;
  EXPECT_TRUE(contains(text, "spirv.GL.Sqrt")) << text;

  b.add("Decorate", {pair, "Blok"});
  EXPECT_TRUE(contains(b.finish().messages(), "(Decorate): there is no Decoration 'Blok'"));
}

TEST(Library, BuildsConstantsAndKeepsTheStringsOfOperands) {
  spirula::ModuleBuilder b;
  const std::vector constants{b.f32(1.5F), b.f64(-0.1), b.u64(uint64_t{5} << 32 | 1)};
  const auto type = b.structType({b.floatType(32), b.floatType(64), b.intType(64)});
  spirula::ModuleBuilder::Operands name{
      b.value("Function", type, {"None", b.add("TypeFunction", {type})})};
  name.emplace_back(std::string(40, 'f'));
  b.add("String", {std::string(40, 'g')});  // It would take the first one's memory.
  b.add("Name", name);
  b.add("Label");
  b.add("ReturnValue", {b.value("CompositeConstruct", type, {constants.begin(), constants.end()})});
  b.add("FunctionEnd");
  const std::vector<uint32_t> words = b.finish().words();
  const std::string text = spirula::lift({words.data(), 4 * words.size()}).text();
  for (const char* part : {"@ffffffff", "1.5", "21474836481 : i64"}) {
    EXPECT_TRUE(contains(text, part)) << text;
  }
  EXPECT_TRUE(contains(text, "-0.1 : f64") || contains(text, "-1.000000e-01 : f64")) << text;
}

TEST(Library, TakesFlagsAsTheCommandDoes) {
  const std::string binary = spirula::compile(kMlir, {"-g", "-O", "0", "--target=opencl"}).text();
  EXPECT_EQ(spirula::compile(kMlir, {"-gO0", "--target", "opencl", "--plain"}).text(), binary);
  EXPECT_EQ(spirula::compile(kMlir, {"--big-endian"}).words().at(0), 0x03022307U);
  EXPECT_TRUE(spirula::reflect(kMlir, {"--json"}));
}

TEST(Library, SharesALargeInputAmongThreads) {
  std::string llvm = "target triple = \"spir64\"\n";
  for (int kernel = 0; kernel < 40; ++kernel) {
    llvm += "define spir_kernel void @k" + std::to_string(kernel) + "(ptr addrspace(1) %p) {\n";
    for (int step = 0; step < 1000; ++step)
      llvm += "store volatile i32 " + std::to_string(step) + ", ptr addrspace(1) %p\n";
    llvm += "ret void\n}\n";
  }
  const Result alone = spirula::compile(llvm, {"--target=vulkan", "--jobs=1"});
  ASSERT_TRUE(alone) << alone.messages();
  EXPECT_TRUE(spirula::compile(llvm, {"--target=vulkan", "--jobs=3"}).text() == alone.text());
  EXPECT_TRUE(spirula::check(alone.words()));
}

TEST(Library, GivesTheSameBytesFromManyThreads) {
  const auto work = [] {
    std::string all;
    for (const char* source : {kMlir, kLlvm}) {
      for (const char* target : {"--target=vulkan", "--target=opencl"}) {
        const Result binary = spirula::compile(source, {target});
        EXPECT_TRUE(binary) << binary.messages();
        all += spirula::compile(spirula::lift(binary.words()).text()).text();
        all += spirula::reflect(binary.words()).text();
      }
      all += spirula::lift(source, {"--target=opencl", "--to=llvm"}).text();
    }
    return all;
  };
  std::vector<std::string> results(8);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (std::string& result : results) threads.emplace_back([&] { result = work(); });
  for (std::thread& thread : threads) thread.join();
  const std::string expected = work();
  for (const std::string& result : results) EXPECT_TRUE(result == expected);
}

}  // namespace
