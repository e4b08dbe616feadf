#include "from_mlir/input/bytecode.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <mlir/Bytecode/BytecodeReader.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/DialectRegistry.h>
#include <mlir/IR/MLIRContext.h>

#include "from_mlir/input/dialects.h"
#include "from_mlir/input/document.h"
#include "platform/process.h"
#include "support/limits.h"

namespace spirula::from_mlir {
namespace {

// The first character of the other process's answer.
constexpr char kText = 'T', kError = 'E';

std::string readAndPrint(const Source& source) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  std::string error;
  context.getDiagEngine().registerHandler([&](mlir::Diagnostic& message) {
    if (error.empty() && message.getSeverity() == mlir::DiagnosticSeverity::Error)
      error = message.str();
  });
  // Resources need more alignment than the input may have.
  const auto bytes = llvm::MemoryBuffer::getMemBufferCopy(source.bytes, source.name);
  // The process ends without taking it apart.
  mlir::ModuleOp root = mlir::ModuleOp::create(mlir::UnknownLoc::get(&context));
  mlir::FallbackAsmResourceMap otherResources;
  const mlir::ParserConfig config(&context, /*verifyAfterParse=*/false, &otherResources);
  if (mlir::failed(mlir::readBytecodeFile(*bytes, root.getBody(), config))) return kError + error;

  std::string text(1, kText);
  llvm::raw_string_ostream stream(text);
  root->print(stream, mlir::OpPrintingFlags().printGenericOpForm().enableDebugInfo());
  return text;
}

}  // namespace

bool isBytecode(std::string_view bytes) { return bytes.starts_with("ML\xefR"); }

std::string printBytecode(const Source& source) {
  // Both are many times what a sound file needs.
  const platform::Budget budget{.cpuSeconds = 3 + static_cast<unsigned>(source.bytes.size() >> 18),
                                .memoryBytes = (size_t{256} << 20) + 256 * source.bytes.size()};
  auto [outcome, answer] = platform::runIsolated([&] { return readAndPrint(source); }, budget);
  using enum platform::Isolated::Outcome;
  if (outcome == NotStarted)
    fail({}, "cannot start the process that reads MLIR bytecode; pass text");
  if (outcome != Returned) {
    fail({}, "this bytecode is damaged: MLIR's reader {}",
         outcome == TimedOut ? "does not finish" : "crashes");
  }
  // Bytecode lists the names of its dialects, each with a closing zero.
  const auto names = [&](std::string_view dialect) {
    return source.bytes.find(std::string(dialect) + '\0') != std::string_view::npos;
  };
  if (names("linalg") || names("tosa") || names("llvm") || names("bufferization") ||
      source.bytes.find("#gpu.object<") != std::string_view::npos)
    throw NeedsUpstream{};
  if (!answer.starts_with(kText)) fail({}, "MLIR cannot read this bytecode: {}", answer.substr(1));
  if (answer.size() > limits::kInputBytes) {
    fail({}, "this bytecode stands for more than {} bytes of text", limits::kInputBytes);
  }
  answer.erase(0, 1);
  return std::move(answer);
}

}  // namespace spirula::from_mlir
