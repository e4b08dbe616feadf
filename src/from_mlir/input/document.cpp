#include "from_mlir/input/document.h"

#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/DialectRegistry.h>
#include <mlir/IR/MLIRContext.h>
#include <mlir/IR/Operation.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

#include <optional>
#include <utility>

#include "from_mlir/input/dialects.h"
#include "from_mlir/input/line_index.h"
#include "from_mlir/input/unwrap.h"
#include "from_mlir/shortcuts/op_filter.h"
#include "from_mlir/shortcuts/quick_verifier.h"
#include "from_mlir/shortcuts/text_locations.h"
#include "support/limits.h"

namespace spirula::from_mlir {
namespace {

mlir::DialectRegistry makeRegistry() {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  return registry;
}

// MLIR's own advice is for those who write a tool.
bool rewordUnknownDialect(std::string& message) {
  const size_t open = message.find(" op '");
  if (!message.starts_with("Dialect `") || open == std::string::npos) return false;
  const size_t start = open + 5;
  message = unsupportedOpMessage(message.substr(start, message.find('\'', start) - start));
  return true;
}

// Bytecode has no brackets to count, and MLIR's verifier and destructors recurse over regions.
bool nestsTooDeeply(mlir::Block& top) {
  std::vector<std::pair<mlir::Block*, uint32_t>> pending{{&top, 0}};
  while (!pending.empty()) {
    const auto [block, depth] = pending.back();
    pending.pop_back();
    if (depth > limits::kNestingDepth) return true;
    for (mlir::Operation& op : *block) {
      for (mlir::Region& region : op.getRegions()) {
        for (mlir::Block& inner : region) pending.emplace_back(&inner, depth + 1);
      }
    }
  }
  return false;
}

}  // namespace

struct Document::State {
  explicit State(Diagnostics& sink)
      : diagnostics(sink), context(makeRegistry(), mlir::MLIRContext::Threading::DISABLED) {
    context.allowUnregisteredDialects();
    context.printOpOnDiagnostic(false);
    context.getDiagEngine().registerHandler([this](mlir::Diagnostic& message) {
      if (message.getSeverity() != mlir::DiagnosticSeverity::Error) return;
      keep(Severity::Error, message);
      if (rewordUnknownDialect(messages.back().message)) return;
      for (const mlir::Diagnostic& note : message.getNotes()) keep(Severity::Note, note);
    });
  }

  // Reporting may throw, which it must not do through MLIR's frames.
  void keep(Severity severity, const mlir::Diagnostic& message) {
    Position position;
    const Origin origin = originOf(message.getLocation()).value_or(Origin{{}, inputName});
    if (origin.inText) {
      position = lines.positionOf(origin.inText);
    } else {
      position = {std::string(origin.file == inputName ? "" : origin.file), origin.line,
                  origin.column};
    }
    messages.push_back({severity, std::move(position), message.str(), {}});
  }

  void require(bool succeeded) {
    if (succeeded) return;
    if (messages.empty()) fail({}, "MLIR cannot read this input");
    for (Diagnostic& message : std::exchange(messages, {})) {
      diagnostics.report(message.severity, std::move(message.position), std::move(message.message));
    }
    throw Abandoned{};
  }

  Diagnostics& diagnostics;
  std::string inputName;
  std::vector<Diagnostic> messages;
  LineIndex lines;
  TextLocations locations;
  llvm::SourceMgr sources;
  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> root;
};

std::string unsupportedOpMessage(std::string_view name) {
  return fmt::format(
      "'{}' is not supported in a kernel; lower it to the ops that `spirula ops` lists", name);
}

bool isBytecode(std::string_view bytes) { return bytes.starts_with("ML\xefR"); }

Document::Document(Diagnostics& diagnostics) : state_(std::make_unique<State>(diagnostics)) {}

Document::~Document() = default;

Operation Document::parse(const Source& source) {
  State& state = *state_;
  state.inputName = source.name;
  state.lines = LineIndex(source.bytes);
  // Resources in bytecode need more alignment than the input may have.
  state.sources.AddNewSourceBuffer(
      isBytecode(source.bytes) ? llvm::MemoryBuffer::getMemBufferCopy(source.bytes, source.name)
                               : llvm::MemoryBuffer::getMemBuffer(source.bytes, source.name),
      llvm::SMLoc());
  // Some of MLIR's verifiers take a module around the op for granted.
  state.root = mlir::ModuleOp::create(mlir::FileLineColLoc::get(&state.context, source.name, 1, 1));
  mlir::Block* top = state.root->getBody();
  mlir::FallbackAsmResourceMap otherResources;
  const mlir::ParserConfig config(&state.context, /*verifyAfterParse=*/false, &otherResources);
  std::optional<OpFilter> filter;
  if (!isBytecode(source.bytes)) filter.emplace(source.bytes);
  state.require(state.locations.during(state.context, source.bytes, [&] {
    return mlir::succeeded(mlir::parseSourceFile(state.sources, top, config));
  }));
  if (isBytecode(source.bytes) && nestsTooDeeply(*top)) {
    llvm::BuryPointer(state.root.release().getOperation());
    fail({}, "regions nest more than {} deep", limits::kNestingDepth);
  }
  return Operation(state.root->getOperation());
}

Type Document::parseType(const Source& source) {
  // MLIR names the buffer after its text.
  state_->inputName = source.bytes;
  const mlir::Type type = mlir::parseType(source.bytes, &state_->context);
  state_->require(static_cast<bool>(type));
  return wrap(type);
}

void Document::verify(Operation op) {
  auto* raw = static_cast<mlir::Operation*>(const_cast<void*>(op.raw()));
  if (op.attr("targets"))
    raw->setInherentAttr(mlir::StringAttr::get(&state_->context, "targets"), {});
  if (isPlainlyValid(*raw)) return;
  state_->messages.clear();
  state_->require(mlir::succeeded(mlir::verify(raw)));
}

std::vector<std::string> Document::registeredOps() {
  state_->context.loadAllAvailableDialects();
  std::vector<std::string> names;
  for (const mlir::RegisteredOperationName name : state_->context.getRegisteredOperations()) {
    names.push_back(name.getStringRef().str());
  }
  return names;
}

void Document::skipTearDown() { llvm::BuryPointer(std::move(state_)); }

}  // namespace spirula::from_mlir
