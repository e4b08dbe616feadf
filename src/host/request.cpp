#include "host/request.h"

#include <algorithm>

#include "platform/file.h"
#include "run/image.h"
#include "support/numbers.h"

namespace spirula::host {
namespace {

uint32_t parseAtLeast(uint32_t least, std::string_view text, std::string_view option) {
  const std::optional<uint32_t> number = parseNumber<uint32_t>(text);
  if (number && *number >= least) return *number;
  throw UsageError{fmt::format("{} takes numbers from {} up, not '{}'", option, least, text)};
}

run::Range rangeOptions(const Arguments& arguments) {
  run::Range range;
  const auto read = [&](std::string_view option, uint32_t least) {
    std::optional<run::Extent> extent;
    if (!arguments.has(option)) return extent;
    const std::string text = arguments.value(option);
    extent = {least, least, least};
    for (uint32_t start = 0, axis = 0; start <= text.size(); ++axis) {
      if (axis == 3) throw UsageError{fmt::format("{} takes X, X,Y or X,Y,Z", option)};
      const std::string number = text.substr(start, text.find(',', start) - start);
      (*extent)[axis] = parseAtLeast(least, number, option);
      range.dimensions = std::max(range.dimensions, axis + 1);
      start += number.size() + 1;
    }
    return extent;
  };
  range.groups = read("--groups", 1);
  range.global = read("--global", 1);
  range.local = read("--local", 1);
  range.offset = read("--offset", 0).value_or(run::Extent{});
  if (range.groups && range.global) throw UsageError{"give --groups or --global, not both"};
  return range;
}

// A file may have a name like 1.npy, but a mistake like 2.5f is better reported as a number.
bool isMeantAsNumbers(const std::string& text) {
  const std::string_view first = std::string_view(text).substr(0, text.find(','));
  if (first == "true" || first == "false" || parseNumber<double>(first)) return true;
  return text.find_first_of("+-[0123456789") == 0 && text != "-" && !text.ends_with(".npy") &&
         !text.ends_with(".png") && !platform::statusOf(text);
}

run::Value parseValue(const std::string& text, ArrayReader readArray);

run::Array parseArray(const std::string& text, ArrayReader readArray) {
  run::Value value = parseValue(text, readArray);
  auto* array = std::get_if<run::Array>(&value);
  if (array == nullptr) fail({}, "expected a file, or numbers with a type, as in f32:1.5,2");
  return std::move(*array);
}

run::Value parseValue(const std::string& text, ArrayReader readArray) {
  if (text == "zeros") return run::Zeros{};
  if (text == "null") return run::NullPointer{};
  if (isMeantAsNumbers(text)) return run::Numbers{text};
  if (const size_t colon = text.find(':'); colon != std::string::npos) {
    const std::string kind = text.substr(0, colon), rest = text.substr(colon + 1);
    if (kind == "zeros") return run::parseZeros(rest);
    if (kind == "local") return run::LocalBytes{parseAtLeast(1, rest, "local:")};
    if (kind == "same") return run::SameAs{parseAtLeast(0, rest, "same:")};
    if (kind == "sampler") return run::SamplerBits{run::parseSampler(rest)};
    if (const auto element = run::findElementType(kind)) return run::parseNumbers(rest, *element);
    if (const auto hint = run::findImageHint(kind)) {
      return run::HintedImage{*hint, parseArray(rest, readArray)};
    }
  }
  return readArray(text);
}

}  // namespace

Assignments assignments(const Arguments& arguments, std::string_view option,
                        std::string_view form) {
  Assignments pairs;
  for (const std::string& text : arguments.values(option)) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError{fmt::format("{} takes {}, not '{}'", option, form, text)};
    }
    pairs.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  return pairs;
}

run::Request readOptions(const Arguments& arguments) {
  return {.entryPoint = arguments.value("--entry"),
          .range = rangeOptions(arguments),
          .specializations = assignments(arguments, "--spec", "ID=VALUE"),
          .checksArrays = !arguments.has("--unchecked")};
}

void readValues(const Arguments& arguments, ArrayReader readArray, run::Request& request,
                Diagnostics& diagnostics) {
  const auto read = [&](const std::string& text, auto parse) {
    try {
      return parse(text, readArray);
    } catch (const Failure& failure) {
      diagnostics.report(Severity::Error, Position{text}, failure.message);
      return decltype(parse(text, readArray)){};
    }
  };
  for (const std::string& text : std::span(arguments.positionals).subspan(1)) {
    request.values.push_back(read(text, parseValue));
  }
  for (const auto& [key, text] : assignments(arguments, "--address", "ARG+OFFSET=ARRAY")) {
    const size_t plus = std::min(key.find('+'), key.size());
    const uint32_t position = parseAtLeast(0, key.substr(0, plus), "--address");
    const uint32_t offset =
        plus < key.size() ? parseAtLeast(0, key.substr(plus + 1), "--address") : 0;
    request.pointees.push_back({position, offset, read(text, parseValue)});
  }
  for (const auto& [name, text] : assignments(arguments, "--variable", "NAME=ARRAY")) {
    request.variables.emplace_back(name, read(text, parseArray));
  }
  diagnostics.abandonOnError();
}

std::string originOf(const run::Result& result, const Arguments& arguments) {
  if (result.position && !result.offset) return arguments.positionals[1 + *result.position];
  const std::string start = (result.position ? result.label() : result.name) + '=';
  for (const std::string& text : arguments.values(result.position ? "--address" : "--variable")) {
    if (text.starts_with(start)) return text.substr(start.size());
  }
  return {};
}

}  // namespace spirula::host
