#include "clspv/options.h"

#include <algorithm>
#include <array>
#include <map>

#include "driver/flags.h"
#include "support/numbers.h"

namespace spirula::clspv {
namespace {

enum class Takes : uint8_t {
  Switch,  // Nothing, or "=0", "=1", "=false" or "=true".
  Value,   // After '=', or as the next word.
  Prefix,  // Right after the name, or as the next word.
};

struct Option {
  std::string_view name;
  Takes takes;
  std::string_view help;  // Empty if the option has no effect.
};

constexpr auto kOptions = std::to_array<Option>({
    {"o", Takes::Value, "Where to write; - for standard output"},
    {"x", Takes::Value, "What the input is: cl, or ir for LLVM IR"},
    {"output-format", Takes::Value, "spv, c for a list of words, or bc for LLVM bitcode"},
    {"mfmt", Takes::Value, "The same, by its earlier name"},
    {"D", Takes::Prefix, "Define a macro"},
    {"I", Takes::Prefix, "Search this folder for headers"},
    {"O", Takes::Prefix, "0 does not optimise"},
    {"g", Takes::Switch, "Keep source lines"},
    {"w", Takes::Switch, "Hide warnings"},
    {"Werror", Takes::Switch, "Make each warning an error"},
    {"cl-std", Takes::Value, "The language; by default CL1.2"},
    {"cl-native-math", Takes::Switch, "As -cl-fast-relaxed-math"},
    {"enable-feature-macros", Takes::Value, "The features of OpenCL C 3.0 that the device has"},
    {"arch", Takes::Value, "spir, which is the default, or spir64"},
    {"spv-version", Takes::Value, "The latest SPIR-V to write: 1.0, which is the default, to 1.6"},
    {"fp16", Takes::Switch, "=0 for a device without half"},
    {"fp64", Takes::Switch, "=0 for a device without double"},
    {"int8", Takes::Switch, "=0 for a device without 8-bit integers"},
    {"images", Takes::Switch, "=0 for a device without images"},
    {"no-8bit-storage", Takes::Value, "Where bytes cannot be kept: ssbo, ubo or pushconstant"},
    {"no-16bit-storage", Takes::Value, "The same for 16-bit types"},
    {"rounding-mode-rte", Takes::Value, "Ask for rounding to even at these widths: 16, 32, 64"},
    {"cluster-pod-kernel-args", Takes::Switch, "=0 gives each value a buffer of its own"},
    {"pod-ubo", Takes::Switch, "Pass values in a uniform buffer"},
    {"pod-pushconstant", Takes::Switch, "Pass values as push constants"},
    {"constant-args-ubo", Takes::Switch, "Bind constant pointers as uniform buffers"},
    {"max-pushconstant-size", Takes::Value, "In bytes; by default 128"},
    {"max-ubo-size", Takes::Value, "In bytes; by default 65536"},
    {"distinct-kernel-descriptor-sets", Takes::Switch, "Give each kernel a set of its own"},
    {"module-constants-in-storage-buffer", Takes::Switch, "Have the host provide constant data"},
    {"physical-storage-buffers", Takes::Switch, "Pass pointers as device addresses"},
    {"work-dim", Takes::Switch, "=0 makes get_work_dim give 3"},
    {"global-offset", Takes::Switch, "Take a global offset"},
    {"global-offset-push-constant", Takes::Switch, "Take one, as a push constant"},
    {"cl-arm-non-uniform-work-group-size", Takes::Switch, "Allow smaller last workgroups"},
    {"uniform-workgroup-size", Takes::Switch, "Rule them out, in any language"},
    {"enable-printf", Takes::Switch, "Have printf write to a buffer"},
    {"printf-buffer-size", Takes::Value, "In bytes; by default 1048576"},
    {"help", Takes::Switch, "Print this"},
    {"version", Takes::Switch, "Print the version"},

    // These permit what is never needed, or steer passes of clspv's own.
    {"cl-arm-integer-dot-product", Takes::Switch, ""},
    {"decorate-nonuniform", Takes::Switch, ""},
    {"enable-opaque-pointers", Takes::Switch, ""},
    {"inline-entry-points", Takes::Switch, ""},
    {"long-vector", Takes::Switch, ""},
    {"no-dra", Takes::Switch, ""},
    {"no-inline-single", Takes::Switch, ""},
    {"no-smsv", Takes::Switch, ""},
    {"no-vec3-to-vec4", Takes::Switch, ""},
    {"relaxed-ubo-layout", Takes::Switch, ""},
    {"rewrite-packed-structs", Takes::Switch, ""},
    {"scalar-block-layout", Takes::Switch, ""},
    {"std430-ubo-layout", Takes::Switch, ""},
    {"use-native-builtins", Takes::Value, ""},
    {"vec3-to-vec4", Takes::Switch, ""},
});

// The features that clang has unless it is told otherwise. Two have an extension as their twin.
constexpr std::pair<std::string_view, std::string_view> kFeatures[] = {
    {"__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"},
    {"__opencl_c_atomic_order_acq_rel", ""},
    {"__opencl_c_atomic_order_seq_cst", ""},
    {"__opencl_c_device_enqueue", ""},
    {"__opencl_c_fp64", "cl_khr_fp64"},
    {"__opencl_c_generic_address_space", ""},
    {"__opencl_c_images", ""},
    {"__opencl_c_pipes", ""},
    {"__opencl_c_program_scope_global_variables", ""},
    {"__opencl_c_read_write_images", ""},
    {"__opencl_c_subgroups", ""},
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw UsageError{fmt::vformat(format, fmt::make_format_args(args...))};
}

// What the words say, before the options are weighed against one another.
class Given {
 public:
  explicit Given(std::span<const char* const> words) {
    while (!words.empty()) {
      const std::string_view word = words.front();
      words = words.subspan(1);
      if (word.size() < 2 || word[0] != '-') {
        inputs.emplace_back(word);
      } else {
        readOption(word, words);
      }
    }
  }

  std::vector<std::string> inputs;
  std::vector<std::string> buildOptions;  // OpenCL's own, without "-cl-".

  const std::vector<std::string>& all(std::string_view name) { return values_[name]; }
  bool has(std::string_view name) { return !all(name).empty(); }
  std::string_view last(std::string_view name, std::string_view fallback) {
    return has(name) ? all(name).back() : fallback;
  }
  bool isOn(std::string_view name, bool fallback = false) {
    return last(name, fallback ? "1" : "0") == "1";
  }

  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> known) {
    return checked(name, last(name, *known.begin()), known);
  }

  // Of all the lists that were given. Any item will do if none is known.
  std::vector<std::string_view> items(std::string_view name,
                                      std::initializer_list<std::string_view> known = {}) {
    std::vector<std::string_view> found;
    for (const std::string& list : all(name)) {
      for (const std::string_view item : splitList(list)) {
        found.push_back(known.size() == 0 ? item : checked(name, item, known));
      }
    }
    return found;
  }

  void readSize(std::string_view name, uint32_t least, uint32_t& size) {
    if (!has(name)) return;
    size = parseNumber<uint32_t>(last(name, "")).value_or(0);
    if (size < least) refuse("-{} takes a size from {} up, not '{}'", name, least, last(name, ""));
  }

 private:
  static std::string_view checked(std::string_view name, std::string_view value,
                                  std::initializer_list<std::string_view> known) {
    if (std::ranges::find(known, value) != known.end()) return value;
    std::string list;
    for (const std::string_view each : known) list.append(list.empty() ? "" : ", ").append(each);
    refuse("-{} takes one of {}, not '{}'", name, list, value);
  }

  void readOption(std::string_view word, std::span<const char* const>& rest) {
    const std::string_view body = word.substr(word.starts_with("--") ? 2 : 1);
    const std::string_view name = body.substr(0, body.find('='));
    const auto option = std::ranges::find_if(kOptions, [&](const Option& each) {
      return each.takes == Takes::Prefix ? body.starts_with(each.name) : name == each.name;
    });
    if (option == kOptions.end()) {
      if (name.starts_with("cl-")) return buildOptions.push_back(std::string(body.substr(3)));
      if (name.starts_with("hack-")) return;  // Each works around a driver, in clspv's own code.
      refuse("there is no option '{}'", word);
    }
    std::string_view value = body.substr(option->name.size());
    const bool isJoined = !value.empty();
    if (value.starts_with('=')) value.remove_prefix(1);
    if (option->takes == Takes::Switch) {
      checked(name, isJoined ? value : "1", {"0", "1", "false", "true"});
      value = value == "0" || value == "false" ? "0" : "1";
    } else if (!isJoined) {
      if (rest.empty()) refuse("-{} needs a value", name);
      value = rest.front();
      rest = rest.subspan(1);
    }
    values_[option->name].emplace_back(value);
  }

  std::map<std::string_view, std::vector<std::string>> values_;
};

void apply(CompileOptions& options, std::string_view name, std::string_view value = {}) {
  if (const auto problem = applyOption(options, name, std::string(value))) {
    throw UsageError{problem->message};
  }
}

void readFiles(Given& given, Options& options) {
  options.inputs = given.inputs.empty() ? std::vector<std::string>{"-"} : given.inputs;
  options.inputsAreIr = given.choice("x", {"cl", "ir"}) == "ir";
  const std::string_view format =
      given.choice(given.has("mfmt") ? "mfmt" : "output-format", {"spv", "c", "bc"});
  if (format != "spv") {
    options.format = format == "c" ? Options::Format::CList : Options::Format::Bitcode;
  }
  options.output = given.last("o", format == "spv" ? "a.spv" : format == "c" ? "a.spvinc" : "a.bc");
  if (options.inputs.size() > 1 && !options.inputsAreIr) refuse("several inputs need -x ir");
}

void readDevice(Given& given, CompileOptions& options) {
  const std::string_view version = given.choice("spv-version", {"1.0", "1.3", "1.4", "1.5", "1.6"});
  apply(options, "--target",
        version == "1.0"   ? "vulkan1.0"
        : version == "1.5" ? "vulkan1.2"
        : version == "1.6" ? "vulkan1.3"
                           : "vulkan1.1");
  apply(options, "--ext",
        "SPV_KHR_non_semantic_info,SPV_KHR_storage_buffer_storage_class,SPV_KHR_8bit_storage,"
        "SPV_KHR_16bit_storage,SPV_KHR_physical_storage_buffer");
  apply(options, "--pointers", given.isOn("physical-storage-buffers") ? "addresses" : "logical");
  // clvk refuses a module with a capability that clspv never declares.
  options.without = {Capability::SignedZeroInfNanPreserve};
  const auto withhold = [&](bool isMissing, Capability capability) {
    if (isMissing) options.without.push_back(capability);
  };
  const auto lacksStorage = [&](std::string_view name) {
    return std::ranges::count(given.items(name, {"ssbo", "ubo", "pushconstant"}), "ssbo") != 0;
  };
  const bool hasInt8 = given.isOn("int8", true), hasHalf = given.isOn("fp16", true);
  withhold(!hasInt8, Capability::Int8);
  withhold(!hasHalf, Capability::Float16);
  withhold(!given.isOn("fp64", true), Capability::Float64);
  withhold(lacksStorage("no-8bit-storage") || !hasInt8, Capability::StorageBuffer8BitAccess);
  withhold(lacksStorage("no-16bit-storage") || !hasHalf, Capability::StorageBuffer16BitAccess);
  withhold(given.has("enable-feature-macros") &&
               std::ranges::count(given.items("enable-feature-macros"), "__opencl_c_int64") == 0,
           Capability::Int64);
}

// For clang's -cl-ext.
std::string missingFeatures(Given& given, std::string_view language) {
  std::string list = given.isOn("fp16", true) ? "" : ",-cl_khr_fp16";
  const bool areListed = language == "CL3.0" && given.has("enable-feature-macros");
  const std::vector<std::string_view> listed = given.items("enable-feature-macros");
  for (const auto& [feature, extension] : kFeatures) {
    const bool isOff = (feature.ends_with("fp64") && !given.isOn("fp64", true)) ||
                       (feature.find("image") != feature.npos && !given.isOn("images", true));
    if (!isOff && (!areListed || std::ranges::count(listed, feature) != 0)) continue;
    list.append(",-").append(feature).append(extension.empty() ? "" : ",-").append(extension);
  }
  return list.empty() ? list : list.substr(1);
}

std::string_view readLanguage(Given& given, CompileOptions& options) {
  const std::string_view language =
      given.choice("cl-std", {"CL1.2", "CL1.0", "CL1.1", "CL2.0", "CL3.0", "CLC++", "CLC++2021"});
  const std::string_view arch = given.choice("arch", {"spir", "spir64"});
  if (given.isOn("physical-storage-buffers") && arch != "spir64") {
    refuse("-physical-storage-buffers needs -arch=spir64");
  }
  apply(options, "--cl-std", language);
  const bool isThree = language == "CL3.0" || language == "CLC++2021";
  const std::string_view version = isThree ? "300" : language < "CL2" ? "120" : "200";
  std::vector<std::string>& flags = options.clangFlags;
  flags.insert(flags.end(), {fmt::format("--target={}", arch), "-DVULKAN=100",
                             fmt::format("-D__OPENCL_VERSION__={}", version)});
  if (!given.isOn("images", true)) flags.emplace_back("-U__IMAGE_SUPPORT__");
  if (const std::string missing = missingFeatures(given, language); !missing.empty()) {
    flags.insert(flags.end(), {"-Xclang", "-cl-ext=" + missing});
  }
  for (const std::string& macro : given.all("D")) apply(options, "-D", macro);
  for (const std::string& folder : given.all("I")) apply(options, "-I", folder);
  return language;
}

void readBuildOptions(Given& given, CompileOptions& options) {
  options.optimize = given.choice("O", {"2", "0", "1", "3", "s", "z"}) != "0";
  if (given.isOn("g")) apply(options, "-g");
  if (given.isOn("w")) apply(options, "-w");
  if (given.isOn("Werror")) apply(options, "--Werror");
  if (given.isOn("cl-native-math")) apply(options, "--cl", "fast-relaxed-math");
  for (const std::string& name : given.buildOptions) apply(options, "--cl", name);
  if (given.isOn("module-constants-in-storage-buffer")) options.constantBufferBytes = 1;
}

void readLayout(Given& given, std::string_view language, ClspvLayout& layout) {
  layout.clustersValues = given.isOn("cluster-pod-kernel-args", true);
  if (given.isOn("pod-ubo")) layout.values = ClspvLayout::Values::UniformBuffer;
  if (given.isOn("pod-pushconstant")) {
    if (given.isOn("pod-ubo")) refuse("give -pod-ubo or -pod-pushconstant, not both");
    if (!layout.clustersValues) refuse("-pod-pushconstant needs clustered arguments");
    layout.values = ClspvLayout::Values::PushConstants;
  }
  layout.constantsAreUniform = given.isOn("constant-args-ubo");
  layout.hasSetForEachKernel = given.isOn("distinct-kernel-descriptor-sets");
  given.readSize("max-pushconstant-size", 4, layout.maxPushConstantBytes);
  given.readSize("max-ubo-size", 16, layout.maxUniformBytes);

  layout.hasWorkDim = given.isOn("work-dim", true);
  layout.pushesGlobalOffset = given.isOn("global-offset-push-constant");
  layout.hasGlobalOffset = layout.pushesGlobalOffset || given.isOn("global-offset");
  layout.hasRegions =
      (!language.starts_with("CL1.") || given.isOn("cl-arm-non-uniform-work-group-size")) &&
      !given.isOn("uniform-workgroup-size") &&
      std::ranges::count(given.buildOptions, "uniform-work-group-size") == 0;

  layout.hasPrintf = given.isOn("enable-printf");
  given.readSize("printf-buffer-size", 8, layout.printfBufferBytes);
  const auto widths = given.items("rounding-mode-rte", {"16", "32", "64"});
  for (const uint32_t width : {16U, 32U, 64U}) {
    if (std::ranges::count(widths, std::to_string(width)) != 0) {
      layout.widthsRoundedToEven.push_back(width);
    }
  }
}

}  // namespace

Options parseOptions(std::span<const char* const> words) {
  Given given(words);
  Options options;
  if (given.isOn("version")) options.action = Options::Action::Version;
  if (given.isOn("help")) options.action = Options::Action::Help;
  readFiles(given, options);
  readDevice(given, options.compile);
  const std::string_view language = readLanguage(given, options.compile);
  readBuildOptions(given, options.compile);
  readLayout(given, language, options.layout);
  return options;
}

std::string usage() {
  std::string text =
      "Usage: clspv [OPTION]... [IN]...\n\n"
      "Compiles OpenCL C for Vulkan: spirula with clspv's flags, layout and reflection.\n\n";
  std::string ignored;
  for (const Option& option : kOptions) {
    if (option.help.empty()) {
      ignored += fmt::format("  -{}\n", option.name);
      continue;
    }
    const std::string_view value = option.takes == Takes::Switch  ? ""
                                   : option.takes == Takes::Value ? "=X"
                                                                  : "X";
    text += fmt::format("  -{:36}{}\n", std::string(option.name).append(value), option.help);
  }
  return text + "  -cl-*                                OpenCL's build options\n\n" +
         "Without effect:\n  -hack-*\n" + ignored;
}

}  // namespace spirula::clspv
