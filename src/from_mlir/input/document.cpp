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
#include <mlir/IR/Iterators.h>
#include <mlir/IR/MLIRContext.h>
#include <mlir/IR/Operation.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

#include <optional>
#include <utility>

#include "from_mlir/input/dialects.h"
#include "from_mlir/input/line_index.h"
#include "from_mlir/input/unwrap.h"
#include "from_mlir/upstream/pipelines.h"
#include "platform/memory.h"
#include "tricks/mlir/quick_verifier.h"
#include "tricks/mlir/text_locations.h"

namespace spirula::from_mlir {
namespace {

mlir::DialectRegistry makeRegistry() {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  return registry;
}

// Empty for any other message.
std::string opOfUnknownDialect(const std::string& message) {
  const size_t open = message.find(" op '");
  if (!message.starts_with("Dialect `") || open == std::string::npos) return {};
  const size_t start = open + 5;
  return message.substr(start, message.find('\'', start) - start);
}

constexpr std::string_view kPrintedText = "<bytecode>";
constexpr std::string_view kAttributions = "workgroup_attributions";

// MLIR's verifiers take this count for granted, and read that many arguments of the region.
mlir::LogicalResult checkAttributions(mlir::Operation* op) {
  const llvm::StringRef name = op->getName().getStringRef();
  const mlir::Attribute attr = op->getAttr(kAttributions);
  if (!attr || (name != "gpu.func" && name != "gpu.launch")) return mlir::success();
  const auto count = mlir::dyn_cast<mlir::IntegerAttr>(attr);
  const bool hasBody = op->getNumRegions() != 0 && !op->getRegion(0).empty();
  if (count && count.getValue().isNonNegative() &&
      count.getValue().ule(hasBody ? op->getRegion(0).getNumArguments() : 0)) {
    return mlir::success();
  }
  return op->emitOpError() << "has '" << kAttributions << " = " << attr
                           << "', which is not a number of its region's arguments";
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
      // MLIR's own advice is for those who write a tool.
      if (const std::string op = opOfUnknownDialect(messages.back().message); !op.empty()) {
        needsUpstream |= isOfUpstreamDialect(op);
        messages.back().message = unsupportedOpMessage(op);
        return;
      }
      for (const mlir::Diagnostic& note : message.getNotes()) keep(Severity::Note, note);
    });
  }

  // From the inside out, or each region would drop the references of all that it holds, again. And
  // backwards, so that the next parse gets its memory in order.
  ~State() {
    if (!root) return;
    root->getBodyRegion().dropAllReferences();
    root->getBodyRegion().walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>(
        [](mlir::Operation* op) { op->erase(); });
  }

  // Reporting may throw, which it must not do through MLIR's frames.
  void keep(Severity severity, const mlir::Diagnostic& message) {
    Position position;
    const Origin origin = originOf(message.getLocation()).value_or(Origin{{}, inputName});
    if (origin.inText) {
      if (encoding == Encoding::Text) position = lines.positionOf(origin.inText);
    } else if (origin.file != kPrintedText) {
      const bool isInput = origin.file == inputName || origin.file == kParsedText;
      position = {std::string(isInput ? "" : origin.file), origin.line, origin.column};
    }
    messages.push_back({severity, std::move(position), message.str(), {}});
  }

  void require(bool succeeded) {
    if (succeeded) return;
    if (needsUpstream) throw NeedsUpstream{};
    if (messages.empty()) fail({}, "MLIR cannot read this input");
    for (Diagnostic& message : std::exchange(messages, {})) {
      diagnostics.report(message.severity, std::move(message.position), std::move(message.message));
    }
    throw Abandoned{};
  }

  Diagnostics& diagnostics;
  std::string inputName;
  Encoding encoding = Encoding::Text;
  bool mayHaveAttributions = false;
  bool needsUpstream = false;
  std::vector<Diagnostic> messages;
  LineIndex lines;
  tricks::TextLocations locations;
  llvm::SourceMgr sources;
  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> root;
};

bool isOfUpstreamDialect(std::string_view op) {
  return op.starts_with("linalg.") || op.starts_with("llvm.") || op.starts_with("bufferization.");
}

Document::Document(Diagnostics& diagnostics) : state_(std::make_unique<State>(diagnostics)) {}

Document::~Document() = default;

Operation Document::parse(const Source& source, Encoding encoding) {
  State& state = *state_;
  state.inputName = source.name;
  state.lines = LineIndex(source.bytes);
  state.encoding = encoding;
  // An escape could spell the name.
  state.mayHaveAttributions =
      platform::findBytes(source.bytes, kAttributions, 0) != std::string_view::npos ||
      source.bytes.find('\\') != std::string_view::npos;
  state.sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(source.bytes,
                                       encoding == Encoding::Text ? kParsedText : kPrintedText),
      llvm::SMLoc());
  // Some of MLIR's verifiers take a module around the op for granted.
  state.root = mlir::ModuleOp::create(mlir::FileLineColLoc::get(&state.context, source.name, 1, 1));
  mlir::Block* top = state.root->getBody();
  mlir::FallbackAsmResourceMap otherResources;
  const mlir::ParserConfig config(&state.context, /*verifyAfterParse=*/false, &otherResources);
  state.require(state.locations.during(state.context, source.bytes, [&] {
    return mlir::succeeded(mlir::parseSourceFile(state.sources, top, config));
  }));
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
  if (state_->mayHaveAttributions) {
    const auto check = [](mlir::Operation* each) {
      return mlir::WalkResult(checkAttributions(each));
    };
    state_->require(!raw->walk(check).wasInterrupted());
  }
  if (tricks::isPlainlyValid(*raw)) return;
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
