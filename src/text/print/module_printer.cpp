// A module: its header, declarations, functions and entry points.

#include "text/dialect_enums.h"
#include "text/names.h"
#include "text/print/function_printer.h"
#include "text/print_in_pieces.h"

namespace spirula::text {
namespace {

// Small enough to stay in the cache, and large enough that most modules are one piece. A file takes
// pieces fastest if they end at multiples of this.
constexpr size_t kPieceBytes = size_t{64} << 10;
constexpr size_t kLineBytes = 48;  // On average.

// Plain text has none of what these are for.
bool isForDebugging(std::string_view extension) {
  return extension == "SPV_KHR_non_semantic_info" ||
         extension == "SPV_KHR_relaxed_extended_instruction";
}

class ModulePrinter {
 public:
  ModulePrinter(const Module& m, const PrintOptions& options, const TextSink& sink)
      : m_(m),
        sink_(sink),
        plain_(options.plain),
        declarations_(m, {.plain = options.plain}),
        body_(std::min(kLineBytes * m.bound(), kPieceBytes + kPieceBytes / 4)) {}

  void print() && {
    header_ = makeHeader();
    declarations_.nameFunctions();
    declarations_.declareRoots();
    FunctionPrinter functions(declarations_, body_);
    for (const Function& function : m_.functions) {
      body_ << '\n';
      functions.print(function);
      if (body_.size() >= kPieceBytes) flush(kPieceBytes);
    }
    if (!m_.entryPoints.empty() || !m_.trailer.empty()) body_ << '\n';
    for (const Id entry : m_.entryPoints) printEntryPoint(entry);
    for (const Id mode : m_.executionModes) printExecutionMode(mode);
    for (const Id id : m_.trailer) {
      if (!plain_ || !view::isNonSemantic(m_, m_[id])) declarations_.writeGeneric(body_, id);
    }
    body_ << "}\n";
    flush(1);
    if (headSize() == flushedHeadSize_) return;
    for (const std::string_view part : head()) body_ << part;
    sink_.replaceStart(flushedHeadSize_, body_.view());
  }

 private:
  // All that stands before the functions, so far.
  std::array<std::string_view, 4> head() const {
    const std::string_view aliases = declarations_.aliases.view();
    return {aliases, aliases.empty() ? "" : "\n", header_, declarations_.definitions.view()};
  }
  size_t headSize() const {
    size_t size = 0;
    for (const std::string_view part : head()) size += part.size();
    return size;
  }

  // Hands over the text up to the last multiple of `unit`.
  void flush(size_t unit) {
    if (flushedHeadSize_ == 0) {
      flushedHeadSize_ = headSize();
      // A long part is not worth a copy.
      Output start;
      for (const std::string_view part : head()) {
        if (part.size() < kPieceBytes / 8) {
          start << part;
          continue;
        }
        sink_.append(start.view());
        sink_.append(part);
        flushedSize_ += start.size() + part.size();
        start.clear();
      }
      body_.insert(0, start.view());
    }
    const size_t count = body_.size() - (flushedSize_ + body_.size()) % unit;
    sink_.append(body_.view().substr(0, count));
    body_.dropFirst(count);
    flushedSize_ += count;
  }

  // With a marker for each requirement that upstream has no name for.
  std::string makeHeader() {
    std::string markers = plain_ ? "" : exactMarker();
    const auto addMarker = [&](std::string_view op, std::string_view key, std::string_view name) {
      if (plain_) failNotPlain({}, fmt::format("the requirement {}", name));
      markers += fmt::format("  \"spirv.Op{}\"() {{{} = {}}} : () -> ()\n", op, key, quoted(name));
    };
    std::string capabilities;
    for (const Capability capability : m_.capabilities) {
      addEntry(capabilities, dialectName(capability));
      if (dialectName(capability).empty())
        addMarker("Capability", "capability", spec::nameOf(capability));
    }
    std::string extensions;
    for (const std::string& extension : m_.extensions) {
      if (dialectHasExtension(extension)) {
        addEntry(extensions, extension);
      } else if (!plain_ || !isForDebugging(extension)) {
        addMarker("Extension", "name", extension);
      }
    }
    return fmt::format("spirv.module {} {} requires #spirv.vce<v{}, [{}], [{}]> {{\n{}",
                       dialectName(m_.addressingModel), dialectName(m_.memoryModel),
                       versionName(m_.version), capabilities, extensions, markers);
  }

  std::string exactMarker() {
    const Id length = declarations_.arrayLengthType();
    return fmt::format(
        "  \"{}\"(){} : () -> ()\n", kExactOp,
        length ? fmt::format(" {{array_length = {}}}", declarations_.text(length)) : "");
  }

  void printEntryPoint(Id id) {
    const view::EntryPoint entry{m_[id]};
    const std::string_view model = dialectName(entry.model);
    const std::string_view name = entry.name();
    const std::string_view function = declarations_.text(entry.function);
    const Operands variables = entry.interface();
    const bool isNamesake = function.substr(1) == asSymbol(name);
    const bool fits = !model.empty() && isNamesake &&
                      std::all_of(variables.begin(), variables.end(), [&](Operand variable) {
                        return declarations_.of(variable.id()).spelling == Spelling::Variable;
                      });
    if (!fits) return declarations_.writeGeneric(body_, id);
    body_ << "  spirv.EntryPoint \"" << model << "\" " << function;
    for (const Operand variable : variables) body_ << ", " << declarations_.text(variable.id());
    body_ << '\n';
  }

  void printExecutionMode(Id id) {
    const Inst& inst = m_[id];
    const view::Mode given{inst};
    const std::string_view mode = dialectName(given.mode);
    size_t idCount = 0;
    m_.forEachId(inst, [&](Id) { ++idCount; });
    if (inst.op != Op::ExecutionMode || mode.empty() || idCount != 1) {
      return declarations_.writeGeneric(body_, id);
    }
    body_ << "  spirv.ExecutionMode " << declarations_.text(given.function) << " \"" << mode << '"';
    for (const Operand value : given.parameters) body_ << ", " << value.word;
    body_ << '\n';
  }

  const Module& m_;
  const TextSink& sink_;
  bool plain_;
  Declarations declarations_;
  std::string header_;
  Output body_;
  size_t flushedSize_ = 0, flushedHeadSize_ = 0;
};

}  // namespace

void printInPieces(const Module& m, const PrintOptions& options, const TextSink& sink) {
  ModulePrinter(m, options, sink).print();
}

std::string print(const Module& m, const PrintOptions& options) {
  std::string text;
  printInPieces(m, options,
                {[&](std::string_view piece) { text += piece; },
                 [&](size_t count, std::string_view start) { text.replace(0, count, start); }});
  return text;
}

}  // namespace spirula::text
