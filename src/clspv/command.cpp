#include "clspv/command.h"

#include <algorithm>
#include <cstdio>

#include "binary/binary.h"
#include "cli/command.h"
#include "cli/file_guard.h"
#include "clspv/options.h"
#include "driver/clang.h"
#include "driver/driver.h"
#include "driver/input.h"
#include "driver/link.h"
#include "driver/link_archive.h"
#include "from_llvm/declared_arguments.h"
#include "ir/types.h"
#include "support/files.h"
#include "support/output_file.h"
#include "tricks/switch.h"

namespace spirula::clspv {
namespace {

// clspv declares only the capability to compute with a narrow type, which is as valid, and clvk
// refuses a module that declares the one to store it.
void declareNarrowTypesAsClspv(VerifiedModule& verified) {
  Module& m = verified.module;
  std::erase_if(m.capabilities, [](Capability each) {
    return each == Capability::StorageBuffer8BitAccess ||
           each == Capability::StorageBuffer16BitAccess;
  });
  std::erase(m.extensions, spec::nameOf(Extension::SPV_KHR_8bit_storage));
  std::erase(m.extensions, spec::nameOf(Extension::SPV_KHR_16bit_storage));
  for (const Id type : verified.globals.insts) {
    const bool isScalar = m.opOf(type) == Op::TypeInt || m.opOf(type) == Op::TypeFloat;
    if (!isScalar || bitWidth(m, type) > 16) continue;
    const Capability needed = isFloat(m, type)         ? Capability::Float16
                              : bitWidth(m, type) == 8 ? Capability::Int8
                                                       : Capability::Int16;
    if (std::ranges::count(m.capabilities, needed) == 0) m.capabilities.push_back(needed);
  }
}

std::string asCList(std::span<const uint32_t> words) {
  std::string text;
  for (const uint32_t word : words) text += fmt::format("{}{}", text.empty() ? "{" : ",\n", word);
  return text + "}\n";
}

// The results last as long as the diagnostics.
std::vector<Source> readAsLlvm(const Options& options, Diagnostics& diagnostics) {
  std::vector<Source> sources;
  for (const std::string& path : options.inputs) {
    Source source{cli::inputName(path), ""};
    diagnostics.setSource(source);
    cli::declareInput(path);
    std::string decoded;
    source.bytes = diagnostics.keep(std::string(decodeText(InputFile(path).bytes(), decoded)));
    diagnostics.setSource(source);
    if (!options.inputsAreIr) {
      if (isBitcode(source.bytes)) fail({}, "the input is LLVM bitcode; say so with -x ir");
      requireText(source.bytes);
      source.bytes = diagnostics.keep(compileOpenClC(source, options.compile, diagnostics));
    } else if (detectInput(source.bytes) != InputKind::LlvmIr) {
      fail({}, "the input is not LLVM IR");
    }
    sources.push_back(std::move(source));
  }
  return sources;
}

// A library is one file with all the modules, which are linked when they become SPIR-V.
std::string joinBitcode(std::span<const Source> sources) {
  std::string bytes;
  for (const Source& source : sources) {
    if (!isBitcode(source.bytes)) fail({}, "to make bitcode of textual IR, use llvm-as");
    bytes += source.bytes;
  }
  return bytes;
}

VerifiedModule compile(std::span<const Source> sources, Options& options,
                       Diagnostics& diagnostics) {
  bool areSeveral = sources.size() > 1;
  for (const Source& source : sources) {
    if (!isBitcode(source.bytes)) continue;
    const std::vector<std::string> parts = splitBitcode(source.bytes);
    areSeveral |= !parts.empty();
    if (parts.empty()) options.layout.declared.merge(readDeclaredArguments(source.bytes));
    for (const std::string& part : parts)
      options.layout.declared.merge(readDeclaredArguments(part));
  }
  return areSeveral ? link(sources, false, options.compile, diagnostics)
                    : compileOne(sources[0], options.compile, diagnostics);
}

void translate(Options& options, Diagnostics& diagnostics) {
  diagnostics.setWarnings(options.compile.warnings);
  const std::vector<Source> sources = readAsLlvm(options, diagnostics);
  cli::declareOutput(options.output);
  if (options.format == Options::Format::Bitcode) {
    return writeOutput(options.output, joinBitcode(sources));
  }
  VerifiedModule verified = compile(sources, options, diagnostics);
  declareNarrowTypesAsClspv(verified);
  const std::vector<uint32_t> words = toWords(verified);
  if (options.format == Options::Format::CList) return writeOutput(options.output, asCList(words));
  writeOutput(options.output, binary::asBytes(words));
}

int run(Options options) {
  if (options.action == Options::Action::Help) return cli::writeText("-", usage());
  if (options.action == Options::Action::Version) {
    return cli::writeText("-", "clspv of spirula " SPIRULA_VERSION "\n");
  }
  options.compile.clspv = &options.layout;
  options.compile.onHeader = cli::declareInput;
  options.compile.skipTearDown = tricks::areOn();
  return cli::withText(
      {}, [&](const Source&, Diagnostics& diagnostics) { translate(options, diagnostics); });
}

}  // namespace

bool isCommandName(const char* path) {
  const std::string_view whole = path;
  return whole.substr(whole.rfind('/') + 1).starts_with("clspv");
}

int runCommand(std::span<const char* const> words) {
  try {
    return run(parseOptions(words));
  } catch (const UsageError& error) {
    std::fprintf(stderr, "clspv: error: %s\n", error.message.c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clspv: error: %s\n", error.what());
  }
  return cli::kBadInput;
}

}  // namespace spirula::clspv
