// The command lines of spirula and of the two stand-ins, with a word on each line.
#include "driver/flags.h"

#include "clspv/options.h"
#include "driver/options.h"
#include "fuzz.h"
#include "llvm_spirv/options.h"

void spirula::fuzz::tryInput(const Source& source) {
  const std::vector<std::string_view> lines = llvm_spirv::split(source.bytes, '\n');
  const std::vector<std::string> texts(lines.begin(), lines.end());
  std::vector<const char*> words;
  words.reserve(texts.size());
  for (const std::string& text : texts) words.push_back(text.c_str());

  const auto orRefuses = [&](FunctionRef<void()> read) {
    accepts(source, [&](Diagnostics&) {
      try {
        read();
      } catch (const UsageError& error) {
        fail({}, "{}", error.message);
      } catch (const llvm_spirv::Exit& exit) {
        fail({}, "{}", exit.message);
      }
    });
  };
  orRefuses([&] {
    CompileOptions options;
    for (const auto& [name, value] : readArguments(words, {kCompileFlags}).flags)
      applyOption(options, name, value);
    if (options.target) withFlags(*options.target, options);
  });
  orRefuses([&] { clspv::parseOptions(words); });
  orRefuses([&] { llvm_spirv::parseOptions("llvm-spirv", lines); });
}
