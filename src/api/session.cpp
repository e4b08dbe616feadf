#include "api/session.h"

#include <algorithm>
#include <utility>

#include "driver/input.h"
#include "host/request.h"
#include "run/npy.h"
#include "support/files.h"

namespace spirula::api {
namespace {

constexpr Flag kRunFlags[] = {{"--entry", "NAME"},  {"--device", "DEVICE"}, {"--groups", "X"},
                              {"--global", "X"},    {"--local", "X"},       {"--offset", "X"},
                              {"--address", "A=B"}, {"--variable", "A=B"},  {"--spec", "A=B"},
                              {"--unchecked"}};

// Whether the same text may compile to something else next time.
bool mayReadFiles(const Source& source) {
  const auto mentions = [&](std::string_view word) {
    return source.bytes.find(word) != std::string_view::npos;
  };
  return detectInput(source.bytes) == InputKind::OpenClC &&
         std::ranges::any_of(std::array{"include", "import", "embed"}, mentions);
}

host::Kernel compileKernel(Call& call, const std::string& entry) {
  std::vector<VerifiedModule> modules = compile(call.source, call.options, call.diagnostics);
  if (modules.size() > 1) {
    fail({}, "the input has {} modules; choose one with the flag --module=NAME", modules.size());
  }
  return {std::move(modules.front()), entry};
}

void relay(std::string messages, Severity severity, Diagnostics& diagnostics) {
  messages.resize(messages.find_last_not_of('\n') + 1);
  if (!messages.empty()) diagnostics.report(severity, Loc{}, std::move(messages));
}

}  // namespace

template <typename T, typename Make>
T& Session::compiled(run::LruCache<Compiled<T>>& cache, Call& call, Make make) {
  std::string key = arguments_.value("--entry") + '\0';
  for (const auto& [name, value] : call.arguments.flags) key.append(name).append(value + '\0');
  key.append(1, '\0').append(call.source.bytes);

  const std::vector<Diagnostic>& said = call.diagnostics.all();
  const auto earlier = std::ssize(said);
  bool isNew = false;
  Compiled<T>& entry = cache.obtain(key, [&] {
    isNew = true;
    T value = make();
    call.diagnostics.abandonOnError();
    return Compiled<T>{std::move(value), {said.begin() + earlier, said.end()}};
  });
  if (isNew) return entry.value;
  for (const Diagnostic& each : entry.warnings) {
    call.diagnostics.report(each.severity, each.position, each.message);
  }
  return entry.value;
}

run::Request Session::readRequest(Call& call, std::span<const char* const> words,
                                  std::span<const SharedArray> arrays) {
  if (!output_ || !errors_) fail({}, "cannot make a file in memory");
  call.diagnostics.setWarnings(call.options.warnings);  // Also if nothing is compiled.
  arrays_ = arrays;
  const auto readArray = [&](const std::string& name) {
    const auto found = std::ranges::find(arrays, name, &SharedArray::name);
    if (found == arrays.end()) return run::readNpy(InputFile(name).bytes());
    return run::readNpy(found->dictionary, {found->data, found->size});
  };
  try {
    arguments_ = readArguments(words, {kRunFlags});
    arguments_.positionals.insert(arguments_.positionals.begin(), call.source.name);
    run::Request request = host::readOptions(arguments_);
    host::readValues(arguments_, readArray, request, call.diagnostics);
    return request;
  } catch (const UsageError& bad) {
    fail({}, "{}", bad.message);  // In Python, these are no flags.
  }
}

void Session::startKernel(Call& call, std::span<const char* const> words,
                          std::span<const SharedArray> arrays) {
  run::Request request = readRequest(call, words, arrays);
  const auto make = [&] { return compileKernel(call, arguments_.value("--entry")); };
  if (mayReadFiles(call.source)) return launch(call, make(), std::move(request));
  launch(call, compiled(kernels_, call, make), std::move(request));
}

void Session::launch(Call& call, const host::Kernel& kernel, run::Request request) {
  run::Plan plan = run::makePlan(kernel.description, std::move(request), call.diagnostics);
  call.diagnostics.abandonOnError();
  plan.launch.words = kernel.words;
  plan.launch.device = arguments_.value("--device");
  std::optional<run::Launcher>& launcher = launchers_[plan.launch.isOpenCl ? 1 : 0];
  // An idle one may have been killed, as by Ctrl-C.
  if (!launcher || launcher->await({})) {
    launcher.emplace(run::Streams{.output = output_, .errors = errors_});
  }
  launcher->start(plan.launch);
  running_ = std::move(plan);
}

void Session::startProgram(Call& call, std::span<const char* const> words,
                           std::span<const SharedArray> arrays) {
  run::Request request = readRequest(call, words, arrays);
  host::Program& program = compiled(programs_, call, [&] {
    if (!isHostProgram(call.source, request.entryPoint, call.diagnostics)) {
      fail({}, "this is no program in MLIR; `run` takes kernels, and `entry` names host code");
    }
    return host::Program(
        compileHostProgram(call.source, request.entryPoint, call.options, call.diagnostics),
        output_);
  });
  program.start(host::encode(program.ports().inputs, std::move(request.values), call.diagnostics),
                arguments_.value("--device"));
  running_ = &program;
}

bool Session::await(std::chrono::milliseconds most) {
  const auto* plan = std::get_if<run::Plan>(&running_);
  return plan ? launchers_[plan->launch.isOpenCl ? 1 : 0]->await(most)
              : std::get<host::Program*>(running_)->await(most);
}

void Session::finish(Call& call) {
  call.outputs.emplace_back();
  auto running = std::exchange(running_, nullptr);
  const bool hasRun = call.diagnostics.guard([&] {
    if (auto* plan = std::get_if<run::Plan>(&running)) return finishKernel(call, std::move(*plan));
    finishProgram(call, *std::get<host::Program*>(running));
  });
  const std::string printed = output_.take();
  call.outputs.front().bytes.insert(0, printed);
  if (!hasRun) relay(printed, Severity::Note, call.diagnostics);
  relay(errors_.take(), hasRun ? Severity::Warning : Severity::Note, call.diagnostics);
}

void Session::finishKernel(Call& call, run::Plan plan) {
  // It goes back to its place only if it has not failed.
  std::optional<run::Launcher>& place = launchers_[plan.launch.isOpenCl ? 1 : 0];
  std::optional<run::Launcher> launcher = std::exchange(place, std::nullopt);
  run::Outcome outcome = launcher->finish(plan.launch.memories);
  place = std::move(launcher);

  run::Printed printed = plan.collect(outcome);
  call.outputs.front().bytes = std::move(printed.text);
  if (printed.isCutOff) {
    call.diagnostics.warning({}, "the kernel printed more than its buffer holds");
  }
  for (run::Result& result : plan.results) {
    giveBack(call, host::originOf(result, arguments_), std::move(result.array.bytes));
  }
}

void Session::finishProgram(Call& call, host::Program& program) {
  auto [arrays, messages] = program.finish();
  relay(std::move(messages), Severity::Warning, call.diagnostics);
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (const std::optional<size_t> position = program.ports().outputs[i].position) {
      giveBack(call, arguments_.positionals[1 + *position], std::move(arrays[i].bytes));
    } else {
      call.outputs.push_back({run::npyDictionaryOf(arrays[i]), std::move(arrays[i].bytes)});
    }
  }
}

// Only what has changed, since an array that is passed twice must not get its old contents back.
void Session::giveBack(Call& call, std::string_view origin, std::string bytes) const {
  for (const SharedArray& array : arrays_) {
    if (!origin.ends_with(array.name)) continue;  // An image's format may come first.
    bytes.resize(array.size);                     // A variable may be longer than its array.
    if (bytes == std::string_view(array.data, array.size)) return;
    return call.outputs.push_back({array.name, std::move(bytes)});
  }
}

}  // namespace spirula::api
