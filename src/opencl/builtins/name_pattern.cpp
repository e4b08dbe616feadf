// The choices in the names of the table's rows.
#include <cassert>
#include <utility>

#include "opencl/builtins/table.h"

namespace spirula::opencl {
namespace {

struct Alternative {
  std::string_view choice;
  std::string_view text;
  void (*apply)(Choices&);
};

template <auto kField, auto kValue>
constexpr Alternative sets(std::string_view choice, std::string_view text) {
  return {choice, text, [](Choices& choices) { choices.*kField = kValue; }};
}

constexpr auto kScope = &Choices::scope;
constexpr auto kOperation = &Choices::operation;
constexpr auto kLanes = &Choices::lanes;
constexpr auto kRounding = &Choices::rounding;
constexpr auto kElement = &Choices::element;

constexpr std::array kAlternatives{
    sets<kScope, Scope::Workgroup>("work_group", "work_group"),
    sets<kScope, Scope::Workgroup>("group", "work_group"),
    sets<kScope, Scope::Subgroup>("group", "sub_group"),
    sets<kScope, Scope::Device>("clock", "device"),
    sets<kScope, Scope::Workgroup>("clock", "work_group"),
    sets<kScope, Scope::Subgroup>("clock", "sub_group"),

    sets<kOperation, GroupOperation::Reduce>("scan", "reduce"),
    sets<kOperation, GroupOperation::InclusiveScan>("scan", "scan_inclusive"),
    sets<kOperation, GroupOperation::ExclusiveScan>("scan", "scan_exclusive"),
    sets<kOperation, GroupOperation::Reduce>("non_uniform", "non_uniform_reduce"),
    sets<kOperation, GroupOperation::InclusiveScan>("non_uniform", "non_uniform_scan_inclusive"),
    sets<kOperation, GroupOperation::ExclusiveScan>("non_uniform", "non_uniform_scan_exclusive"),
    sets<kOperation, GroupOperation::ClusteredReduce>("non_uniform", "clustered_reduce"),
    sets<kOperation, GroupOperation::Reduce>("count", "bit_count"),
    sets<kOperation, GroupOperation::InclusiveScan>("count", "inclusive_scan"),
    sets<kOperation, GroupOperation::ExclusiveScan>("count", "exclusive_scan"),

    sets<kLanes, 2U>("n", "2"),
    sets<kLanes, 3U>("n", "3"),
    sets<kLanes, 4U>("n", "4"),
    sets<kLanes, 8U>("n", "8"),
    sets<kLanes, 16U>("n", "16"),

    sets<kRounding, FPRoundingMode::RTE>("round", "_rte"),
    sets<kRounding, FPRoundingMode::RTZ>("round", "_rtz"),
    sets<kRounding, FPRoundingMode::RTP>("round", "_rtp"),
    sets<kRounding, FPRoundingMode::RTN>("round", "_rtn"),
    sets<&Choices::saturates, true>("sat", "_sat"),
    sets<&Choices::isExplicit, true>("explicit", "_explicit"),

    sets<kElement, Primitive::Char>("type", "char"),
    sets<kElement, Primitive::UChar>("type", "uchar"),
    sets<kElement, Primitive::Short>("type", "short"),
    sets<kElement, Primitive::UShort>("type", "ushort"),
    sets<kElement, Primitive::Int>("type", "int"),
    sets<kElement, Primitive::UInt>("type", "uint"),
    sets<kElement, Primitive::Long>("type", "long"),
    sets<kElement, Primitive::ULong>("type", "ulong"),
    sets<kElement, Primitive::Half>("type", "half"),
    sets<kElement, Primitive::Float>("type", "float"),
    sets<kElement, Primitive::Double>("type", "double"),
    sets<kElement, Primitive::Float>("texel", "f"),
    sets<kElement, Primitive::Half>("texel", "h"),
    sets<kElement, Primitive::Int>("texel", "i"),
    sets<kElement, Primitive::UInt>("texel", "ui"),
    sets<kElement, Primitive::UChar>("block", "_uc"),
    sets<kElement, Primitive::UShort>("block", "_us"),
    sets<kElement, Primitive::UInt>("block", "_ui"),
    sets<kElement, Primitive::ULong>("block", "_ul"),
};

// The text before the next choice, and that choice if there is one.
struct Piece {
  std::string_view text;
  std::string_view choice{};
  bool isOptional = false;
};

Piece takePiece(std::string_view& pattern) {
  const size_t open = pattern.find('{');
  if (open == std::string_view::npos) return {std::exchange(pattern, {})};
  const size_t close = pattern.find('}', open);
  assert(close != std::string_view::npos);
  const bool isOptional = pattern[close - 1] == '?';
  const Piece piece{pattern.substr(0, open),
                    pattern.substr(open + 1, close - open - (isOptional ? 2 : 1)), isOptional};
  pattern.remove_prefix(close + 1);
  return piece;
}

template <typename Fits>
const Alternative* findAlternative(std::string_view choice, Fits fits) {
  for (const Alternative& alternative : kAlternatives) {
    if (alternative.choice == choice && fits(alternative)) return &alternative;
  }
  return nullptr;
}

}  // namespace

std::optional<Choices> matchPattern(std::string_view pattern, std::string_view name) {
  // Most rows fail here, before anything is searched for.
  if (name.empty() || (pattern[0] != name[0] && pattern[0] != '{')) return std::nullopt;
  Choices choices;
  while (!pattern.empty()) {
    const Piece piece = takePiece(pattern);
    if (!name.starts_with(piece.text)) return std::nullopt;
    name.remove_prefix(piece.text.size());
    if (piece.choice.empty()) break;
    const Alternative* found = findAlternative(
        piece.choice, [&](const Alternative& each) { return name.starts_with(each.text); });
    if (found) {
      found->apply(choices);
      name.remove_prefix(found->text.size());
    } else if (!piece.isOptional) {
      return std::nullopt;
    }
  }
  return name.empty() ? std::optional(choices) : std::nullopt;
}

std::optional<std::string> spellPattern(std::string_view pattern, const Choices& choices) {
  std::string name;
  Choices spelled;
  while (!pattern.empty()) {
    const Piece piece = takePiece(pattern);
    name += piece.text;
    if (piece.choice.empty()) break;
    const Alternative* found = findAlternative(piece.choice, [&](const Alternative& each) {
      Choices changed = choices;
      each.apply(changed);
      return changed == choices;
    });
    if (found) {
      found->apply(spelled);
      name += found->text;
    } else if (!piece.isOptional) {
      return std::nullopt;
    }
  }
  return spelled == choices ? std::optional(std::move(name)) : std::nullopt;
}

}  // namespace spirula::opencl
