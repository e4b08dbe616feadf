#include "from_mlir/upstream/pipelines.h"

#include <algorithm>
#include <utility>

#include "from_mlir/input/characters.h"
#include "from_mlir/input/view.h"
#include "from_mlir/upstream/tokens.h"
#include "platform/memory.h"

namespace spirula::from_mlir {
namespace {

constexpr std::string_view kToLinalg = R"(
    func.func(spirula-prepare),
    func.func(tosa-to-scf, tosa-convert-integer-type-to-signless),
    inline,
    func.func(tosa-optional-decompositions, canonicalize, tosa-to-linalg-named, tosa-to-linalg),
    tosa-to-arith{include-apply-rescale},
    tosa-to-tensor,
    convert-elementwise-to-linalg,
    convert-tensor-to-linalg,
    func.func(spirula-decompose),
    canonicalize,
    linalg-fuse-elementwise-ops,
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops
                       function-boundary-type-conversion=identity-layout-map},
    canonicalize,)";

constexpr std::string_view kDeallocation = R"(
    buffer-deallocation-pipeline,)";

constexpr std::string_view kToLaunches = R"(
    convert-bufferization-to-memref,
    func.func(spirula-raise-loops, affine-raise-from-memref, canonicalize, spirula-parallelize),
    lower-affine,
    scf-forall-to-parallel,
    canonicalize,
    func.func(spirula-tile, convert-linalg-to-loops, canonicalize, spirula-device-buffers),)";

constexpr std::string_view kOutlining = R"(
    gpu-launch-sink-index-computations,
    gpu-kernel-outlining)";

constexpr std::string_view kAfterOutlining = R"(,
    canonicalize,
    cse,
    spirula-noalias)";

// The first match counts.
constexpr std::pair<std::string_view, std::string_view> kLoweringPasses[] = {
    {"tosa.const_shape", "--tosa-to-tensor"},
    {"tosa.const", "--tosa-to-arith"},
    {"tosa.apply_scale", "--tosa-to-arith=include-apply-rescale"},
    {"tosa.cond_if", "--tosa-to-scf"},
    {"tosa.while_loop", "--tosa-to-scf"},
    {"tosa.scatter", "--tosa-to-scf"},
    {"tosa.concat", "--tosa-to-tensor"},
    {"tosa.pad", "--tosa-to-tensor"},
    {"tosa.reshape", "--tosa-to-tensor"},
    {"tosa.slice", "--tosa-to-tensor"},
    {"tosa.variable", "--tosa-to-mlprogram"},
    {"tosa.", "--tosa-to-linalg-pipeline"},
    {"linalg.softmax", "--spirula-decompose, of spirula's plugin"},
    {"linalg.pack", "--spirula-decompose, of spirula's plugin"},
    {"linalg.unpack", "--spirula-decompose, of spirula's plugin"},
    {"linalg.", "--convert-linalg-to-loops"},
    {"tensor.", "--one-shot-bufferize"},
    {"bufferization.dealloc", "--bufferization-lower-deallocations"},
    {"bufferization.clone", "--convert-bufferization-to-memref"},
    {"bufferization.", "--one-shot-bufferize"},
    {"ml_program.", "--one-shot-bufferize"},
    {"shape.cstr_", "--convert-shape-constraints"},
    {"shape.", "--shape-to-shape-lowering --convert-shape-to-std"},
    {"quant.", "--lower-quant-ops --strip-func-quant-types"},
    {"sparse_tensor.", "--sparsification-and-bufferization"},
    {"builtin.unrealized_conversion_cast", "--reconcile-unrealized-casts"},
    {"xevm.", "--convert-xevm-to-llvm"},
    {"llvm.", "--convert-gpu-to-llvm-spv, which makes the whole module LLVM's"},
    {"ptr.", "--convert-gpu-to-llvm-spv, which makes the whole module LLVM's"},
};

}  // namespace

bool isProgram(std::string_view text) {
  return !mentionsAny(text, {"gpu.module", "gpu.func", "gpu.kernel", "gpu.binary",
                             "spirv.entry_point_abi", "spir_kernelcc"}) &&
         mentionsAny(text, {"func.func"});
}

std::optional<size_t> findInlineKernel(std::string_view text) {
  // Most texts have none, which a search for the bytes shows soonest.
  constexpr std::string_view kName = "gpu.launch";
  size_t at = platform::findBytes(text, kName, 0);
  while (at != std::string_view::npos && wordEnd(text, at) != at + kName.size()) {
    at = platform::findBytes(text, kName, at + 1);
  }
  if (at == std::string_view::npos) return std::nullopt;
  Tokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (isNamed(token, kName)) return tokens.end() - token.size();
  }
  return std::nullopt;
}

bool hasHostFunction(std::string_view text, std::string_view name) {
  if (!mentionsAny(text, {"gpu.launch", "gpu.launch_func"})) return false;
  Tokens tokens(text);
  for (std::string_view before, token = tokens.next(); !token.empty();
       before = token, token = tokens.next()) {
    if ((before == "func.func" || before == "public") && valueOf(token) == name) return true;
  }
  return false;
}

Optimization kernelsOfProgram(std::string_view text) {
  if (hasInlineKernels(text)) return {"outlining 'gpu.launch'", std::string(kOutlining)};
  // Upstream's deallocation refuses these.
  const bool keepsMemory =
      mentionsAny(text, {"memref.dealloc", "cf.br", "cf.cond_br", "cf.switch"});
  return {.purpose = "making kernels of a program",
          .pipeline = fmt::format("{}{}{}{}{}", kToLinalg, keepsMemory ? "" : kDeallocation,
                                  kToLaunches, kOutlining, kAfterOutlining),
          .usesPlugin = true};
}

Optimization loopsInKernels() {
  return {.purpose = "a kernel with linalg, tensors or the llvm dialect",
          .pipeline =
              "convert-elementwise-to-linalg, convert-tensor-to-linalg, spirula-bufferize-kernels,"
              "convert-linalg-to-loops",
          .usesPlugin = true,
          .printsGenericForm = true,
          .placesName = kParsedText};
}

Optimization restToLlvm() {
  return {.purpose = "a module in the llvm dialect",
          .pipeline =
              "convert-vector-to-scf, expand-strided-metadata, lower-affine, convert-scf-to-cf,"
              "arith-expand, convert-to-llvm, reconcile-unrealized-casts,"
              "ensure-debug-info-scope-on-llvm-func"};
}

Optimization hostToLlvm(std::string_view entry) {
  if (wordEnd(entry, 0) != entry.size())
    fail({}, "the name of the function to run may hold only letters, digits, '_', '$' and '.'");
  return {.purpose = "running a program",
          .pipeline = fmt::format(
              "spirula-add-runner{{{}{}}}, func.func(gpu-async-region), convert-linalg-to-loops,"
              "convert-vector-to-scf, expand-strided-metadata, lower-affine, convert-scf-to-cf,"
              "convert-complex-to-standard, arith-expand, convert-math-to-libm, gpu-to-llvm,"
              "convert-to-llvm, reconcile-unrealized-casts",
              entry.empty() ? "" : "entry=", entry),
          .usesPlugin = true};
}

std::string unsupportedOpMessage(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kLoweringPasses, [&](const auto& row) { return name.starts_with(row.first); });
  if (found != std::end(kLoweringPasses))
    return fmt::format("'{}' is not supported in a kernel; lower it with mlir-opt {}", name,
                       found->second);
  return fmt::format(
      "'{}' is not supported in a kernel; lower it to the ops that `spirula ops` lists", name);
}

}  // namespace spirula::from_mlir
