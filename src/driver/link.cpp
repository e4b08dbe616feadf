#include "driver/link.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <set>

#include "binary/binary.h"
#include "driver/clang.h"
#include "driver/input.h"
#include "driver/lift_to_llvm.h"
#include "driver/link_archive.h"
#include "driver/pass_runner.h"
#include "from_llvm/from_llvm.h"
#include "from_mlir/from_mlir.h"
#include "passes/link/link.h"
#include "passes/link/spec_values.h"
#include "passes/link/symbols.h"

namespace spirula {

bool needsRecompiling(const Module& spirv, const CompileOptions& options) {
  return spirv.memoryModel == MemoryModel::OpenCL && options.target &&
         options.target->api == Api::Vulkan;
}

#ifdef SPIRULA_WITH_LLVM
namespace {

// A file, or a member of an archive.
struct Input {
  Source source;
  bool isOptional;
  Diagnostics diagnostics;     // They locate what its reader made.
  std::string_view bitcode{};  // Or text. All but MLIR comes to the linker as LLVM IR.
  bool isFromSpirv = false;
  std::vector<std::string> assumedBuiltins{};  // Declared names that no earlier input defines.
};

// What a message about the linked module needs, and the locator so keeps alive.
struct Places {
  std::deque<Input> inputs;
  std::vector<Input*> inputOfObject;
  linking::Origins origins;
};

class Link {
 public:
  Link(const CompileOptions& options, Diagnostics& diagnostics)
      : options_(options),
        diagnostics_(diagnostics),
        specValues_(options.specializations),
        timer_(options) {
    options_.skipTearDown = false;
    options_.specializations.clear();
    diagnostics.setWarnings(options.warnings);
  }

  VerifiedModule run(std::span<const Source> sources, bool makesLibrary) {
    for (const Source& source : sources) addFile(source);
    for (Input& input : places_->inputs) attempt(input, [&] { import(input); });
    diagnostics_.abandonOnError();
    if (objects_.empty()) fail({}, "the inputs have nothing to link");
    for (size_t object = 0; object < objects_.size(); ++object) replaceBuiltins(object);
    diagnostics_.abandonOnError();
    timer_.finish(kImportStage);

    diagnostics_.setSource(sources.front());
    locateInInputs();
    Module linked = linking::link(objects_, makesLibrary, places_->origins, diagnostics_);
    objects_.clear();
    timer_.finish("link");
    specValues_.apply(linked);
    std::vector<VerifiedModule> results;
    results.push_back(compilePreLegal({{}, std::move(linked)}, target_.value(), options_, timer_,
                                      diagnostics_, options_.debugInfo ? &debugInfo_ : nullptr));
    finishSpecializing(results, specValues_, options_, diagnostics_);
    timer_.print();
    return std::move(results.front());
  }

 private:
  void addFile(const Source& source) {
    diagnostics_.setSource(source);
    if (!isArchive(source.bytes)) return addInput(source, false);
    for (const ArchiveMember& member : readArchive(source.bytes)) {
      addInput({fmt::format("{}({})", source.name, member.name),
                diagnostics_.keep(std::string(member.bytes))},
               true);
    }
  }

  void addInput(Source source, bool isOptional) {
    std::vector<std::string> modules = splitBitcode(source.bytes);
    for (size_t index = 0; index < modules.size(); ++index) {
      addInput({fmt::format("{}(module {})", source.name, index + 1),
                diagnostics_.keep(std::move(modules[index]))},
               isOptional);
    }
    if (!modules.empty()) return;
    std::string decoded;
    source.bytes = decodeText(source.bytes, decoded);
    if (!decoded.empty()) source.bytes = diagnostics_.keep(std::move(decoded));
    debugInfo_.offerText(source.name, source.bytes);
    places_->inputs.push_back({source, isOptional, Diagnostics(source)});
  }

  // An archive may hold code for other machines, so a member that cannot be read is passed over.
  void attempt(Input& input, const std::function<void()>& action) {
    const size_t earlier = input.diagnostics.all().size();
    const bool succeeded = input.diagnostics.guard(action);
    diagnostics_.setSource(input.source);
    for (const Diagnostic& each : std::span(input.diagnostics.all()).subspan(earlier)) {
      const bool isForgiven = input.isOptional && each.severity == Severity::Error;
      diagnostics_.report(isForgiven ? Severity::Warning : each.severity, each.position,
                          each.message);
    }
    if (!succeeded && input.isOptional) diagnostics_.note({}, "so this member is left out");
  }

  // The first input suggests the target, and any may narrow it.
  ImportOptions importOptionsFor(Input& input) {
    ImportOptions import = importOptions(options_);
    import.kernelsOnly = false;
    if (options_.debugInfo) import.debugInfo = &debugInfo_;
    import.chooseTarget = [this](const Target& declared, bool isBinding) {
      if (!target_) {
        target_ = chooseTarget(declared, isBinding, options_);
      } else if (isBinding) {
        target_->restrictTo(declared);
      }
      return *target_;
    };
    import.isDefinedElsewhere = [this, &input](std::string_view name) {
      // Such a name stands for one of the binary's instructions.
      if (input.isFromSpirv && name.find("__spirv_") != std::string_view::npos) return false;
      if (defined_.contains(name)) return true;
      input.assumedBuiltins.emplace_back(name);
      return false;
    };
    return import;
  }

  void import(Input& input) {
    const InputKind kind = detectInput(input.source.bytes);
    if (kind == InputKind::MlirKernels) {
      std::vector<NamedModule> modules =
          importMlir(input.source, importOptionsFor(input), input.diagnostics);
      input.diagnostics.abandonOnError();
      for (NamedModule& named : modules) addObject(input, std::move(named.module));
      return;
    }
    input.isFromSpirv = isSpirv(kind);
    if (kind == InputKind::LlvmIr) {
      input.bitcode = input.source.bytes;
    } else {
      input.bitcode = diagnostics_.keep(
          input.isFromSpirv ? lift(input)
                            : compileOpenClC(input.source, options_, input.diagnostics));
    }
    addObject(input, importBitcode(input));
  }

  // The way back to pre-legal IR is through LLVM IR, whose reader undoes all that a legal module
  // has.
  std::string lift(Input& input) {
    CompileOptions reading;
    reading.moduleName = options_.moduleName;
    VerifiedModule verified = loadForLlvm(input.source, reading, input.diagnostics);
    if (verified.module.memoryModel != MemoryModel::OpenCL)
      fail({}, "this is a shader, which cannot be linked; give its source, or an OpenCL binary");
    verified.requireWellTyped("linked");
    specValues_.apply(verified.module);
    return liftToLlvm(verified, {.builtins = opencl::BuiltinNames::Spirv,
                                 .bitcode = true,
                                 .version = kNewestLlvm,
                                 .keepsSpecConstants = true});
  }

  Module importBitcode(Input& input) {
    Module m =
        importLlvm({input.source.name, input.bitcode}, importOptionsFor(input), input.diagnostics);
    input.diagnostics.abandonOnError();
    return m;
  }

  void addObject(Input& input, Module m) {
    for (const linking::Symbol& symbol : linking::symbolsOf(m, 0).definitions)
      defined_.emplace(symbol.name);
    objects_.push_back({std::move(m), input.isOptional});
    places_->inputOfObject.push_back(&input);
  }

  // A definition wins over the builtin of its name, even if it comes in a later input.
  void replaceBuiltins(size_t object) {
    Input& input = *places_->inputOfObject[object];
    const auto isDefined = [&](const std::string& name) { return defined_.contains(name); };
    if (std::ranges::none_of(input.assumedBuiltins, isDefined)) return;
    input.diagnostics = Diagnostics(input.source);
    input.diagnostics.setWarnings(Warnings::Hidden);  // They have been shown.
    attempt(input, [&] { objects_[object].module = importBitcode(input); });
  }

  void locateInInputs() {
    diagnostics_.setLocator([places = places_, &diagnostics = diagnostics_](Loc loc) {
      const auto [object, own] = places->origins[loc];
      const Input& input = *places->inputOfObject[object];
      // The message that follows quotes from this source.
      diagnostics.setSource(input.source);
      Position position = input.diagnostics.locate(own);
      if (position.file.empty()) position.file = input.source.name;
      return position;
    });
  }

  CompileOptions options_;
  Diagnostics& diagnostics_;
  SpecValues specValues_;
  debug::Info debugInfo_;
  StageTimer timer_;
  std::shared_ptr<Places> places_ = std::make_shared<Places>();
  std::vector<linking::Object> objects_;
  std::set<std::string, std::less<>> defined_;
  std::optional<Target> target_;
};

}  // namespace

VerifiedModule link(std::span<const Source> sources, bool makesLibrary,
                    const CompileOptions& options, Diagnostics& diagnostics) {
  return Link(options, diagnostics).run(sources, makesLibrary);
}
#else
VerifiedModule link(std::span<const Source> /*sources*/, bool /*makesLibrary*/,
                    const CompileOptions& /*options*/, Diagnostics& /*diagnostics*/) {
  fail({}, "this build of spirula has no LLVM, and cannot link or compile a kernel anew");
}
#endif

}  // namespace spirula
