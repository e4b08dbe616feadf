#include "from_llvm/text/assembler.h"

#include <llvm/AsmParser/AsmParserContext.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/thread.h>

#include <algorithm>
#include <future>

#include "from_llvm/text/text_outline.h"

namespace spirula::from_llvm {

namespace {

constexpr size_t kMetadataOnOwnStack = 4096;
constexpr size_t kBaseStackSize = 8 << 20, kStackForMetadata = 512, kLargestStackSize = 512 << 20;

class Assembler {
 public:
  Assembler(std::string_view text, const TextOutline& outline, Diagnostics& diagnostics)
      : text_(text), diagnostics_(diagnostics), outline_(outline), module_("", context_) {}

  Assembly run() {
    parse();
    verify();
    Assembly assembly;
    llvm::raw_string_ostream stream(assembly.bitcode);
    llvm::WriteBitcodeToFile(module_, stream);
    for (const llvm::GlobalVariable& variable : module_.globals()) {
      assembly.places.push_back({placeOf(variable), {}});
    }
    for (const llvm::Function& function : module_) assembly.places.push_back(placesOf(function));
    for (const llvm::GlobalAlias& alias : module_.aliases()) {
      assembly.places.push_back({placeOf(alias), {}});
    }
    return assembly;
  }

 private:
  [[noreturn]] void reject(TextPlace place, std::string message) {
    diagnostics_.report(Severity::Error, Position{.line = place.line, .column = place.column},
                        std::move(message));
    throw Abandoned{};
  }

  void parse() {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text_), {});
    // The parser's only warnings are about old spellings that it accepts.
    sources.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
    llvm::SMDiagnostic problem;
    llvm::LLParser parser(text_, sources, problem, &module_, nullptr, context_, nullptr, &places_);
    // The upgrade of debug information would abort on a module that does not verify.
    if (!parser.Run(/*UpgradeDebugInfo=*/false)) return;
    reject({static_cast<uint32_t>(std::max(problem.getLineNo(), 1)),
            static_cast<uint32_t>(std::max(problem.getColumnNo(), 0) + 1)},
           problem.getMessage().str());
  }

  void verify() {
    std::string report;
    llvm::raw_string_ostream stream(report);
    bool hasBrokenDebugInfo = false;
    if (llvm::verifyModule(module_, &stream, &hasBrokenDebugInfo)) {
      reject(findCulprit(report), "invalid LLVM IR: " + report.substr(0, report.find('\n')));
    }
    if (hasBrokenDebugInfo) llvm::StripDebugInfo(module_);
  }

  // The verifier follows a message with the instructions or symbols that it is about.
  TextPlace findCulprit(const std::string& report) {
    const llvm::StringRef subject = llvm::StringRef(report).split('\n').second.split('\n').first;
    llvm::ModuleSlotTracker slots(&module_);
    for (const llvm::Function& function : module_) {
      if (function.isDeclaration() || !llvm::verifyFunction(function)) continue;
      for (const llvm::Instruction& instruction : llvm::instructions(function)) {
        std::string printed;
        llvm::raw_string_ostream stream(printed);
        instruction.print(stream, slots);
        if (printed == subject) return placeOf(instruction, placeOf(function));
      }
      return placeOf(function);
    }
    const auto found = outline_.symbols.find(subject.split('@').second.split(' ').first);
    return found != outline_.symbols.end() ? found->second : TextPlace{1, 1};
  }

  static TextPlace startOf(const llvm::FileLocRange& range) {
    return {range.Start.Line + 1, range.Start.Col + 1};
  }

  TextPlace placeOf(const llvm::GlobalValue& symbol) const {
    const auto found = outline_.symbols.find(symbol.getName());
    if (found != outline_.symbols.end()) return found->second;
    const auto range = places_.getFunctionLocation(llvm::dyn_cast<llvm::Function>(&symbol));
    return range ? startOf(*range) : TextPlace{};
  }

  // An instruction that LLVM made in place of an outdated one has no place of its own.
  TextPlace placeOf(const llvm::Instruction& instruction, TextPlace previous) const {
    const auto range = places_.getInstructionLocation(&instruction);
    return range ? startOf(*range) : previous;
  }

  SymbolPlaces placesOf(const llvm::Function& function) const {
    SymbolPlaces places{placeOf(function), {}};
    TextPlace place = places.symbol;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      place = placeOf(instruction, place);
      places.instructions.push_back(place);
    }
    return places;
  }

  std::string_view text_;
  Diagnostics& diagnostics_;
  const TextOutline& outline_;
  llvm::LLVMContext context_;
  llvm::Module module_;
  llvm::AsmParserContext places_;
};

}  // namespace

Assembly assemble(std::string_view text, Diagnostics& diagnostics) {
  const TextOutline outline = outlineText(text);
  if (outline.metadataCount <= kMetadataOnOwnStack) {
    return Assembler(text, outline, diagnostics).run();
  }
  // LLVM also recurses along chains of metadata, so it gets a stack that fits the longest.
  const size_t stackSize =
      std::min(kBaseStackSize + kStackForMetadata * outline.metadataCount, kLargestStackSize);
  std::packaged_task<Assembly()> task([&] { return Assembler(text, outline, diagnostics).run(); });
  llvm::thread(std::optional(static_cast<unsigned>(stackSize)), [&] { task(); }).join();
  return task.get_future().get();
}

}  // namespace spirula::from_llvm
