// The picture of a struct: each member has a letter, and padding is dots.
#include <algorithm>
#include <iterator>

#include "reflect/reflect.h"
#include "reflect/type_table.h"
#include "support/bits.h"

namespace spirula::reflect {
namespace {

constexpr uint64_t kRowBytes = 16;

// A member, or the padding before, between or after members.
struct ByteRange {
  uint64_t start;
  uint64_t end;
  const Member* member;
  char letter;
};

bool isOpenArray(const Type& type) { return type.kind == TypeKind::Array && type.count == 0; }

std::vector<ByteRange> byteRangesOf(const Types& types, const Type& type) {
  std::vector<const Member*> members;
  members.reserve(type.members.size());
  for (const Member& member : type.members) members.push_back(&member);
  std::ranges::sort(members, {},
                    [](const Member* member) { return std::pair(member->offset, member); });
  std::vector<ByteRange> ranges;
  uint64_t end = 0;
  for (const Member* member : members) {
    if (member->offset > end) ranges.push_back({end, member->offset, nullptr, '.'});
    // An open array is drawn as its first element.
    const Type& memberType = types[member->type];
    const uint64_t extent = isOpenArray(memberType) ? memberType.stride : member->extent;
    const auto letter = static_cast<char>('a' + (member - type.members.data()) % 26);
    ranges.push_back({member->offset, member->offset + extent, member, letter});
    end = std::max(end, member->offset + extent);
  }
  if (type.size > end) ranges.push_back({end, type.size, nullptr, '.'});
  return ranges;
}

bool holdsData(const Types& types, const Member& member, uint64_t byte) {
  const Type* type = &types[member.type];
  for (; type->kind == TypeKind::Array && type->stride != 0; type = &types[type->element]) {
    byte %= type->stride;
  }
  if (type->kind == TypeKind::Matrix) {
    const Type& column = types[type->element];
    const uint64_t stride = member.matrixStride != 0 ? member.matrixStride : type->stride;
    const uint64_t lineLength = member.isRowMajor ? type->count : column.count;
    return stride != 0 && byte % stride < lineLength * column.stride;
  }
  if (type->kind != TypeKind::Struct) return byte < type->extent;
  const auto inner = std::find_if(type->members.begin(), type->members.end(),
                                  [&](const Member& m) { return byte - m.offset < m.extent; });
  return inner != type->members.end() && holdsData(types, *inner, byte - inner->offset);
}

void appendTable(const Types& types, const std::vector<ByteRange>& ranges, std::string& text) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "  {:>8} {:>8}\n", "offset", "size");
  for (const ByteRange& range : ranges) {
    const Member* member = range.member;
    const bool isOpen = member != nullptr && isOpenArray(types[member->type]);
    fmt::format_to(out, "  {:>8} {:>8}  {}  ", range.start,
                   isOpen ? "?" : std::to_string(range.end - range.start), range.letter);
    if (member == nullptr) {
      text += "padding\n";
      continue;
    }
    const Type& type = types[member->type];
    if (!member->name.empty()) text += printable(member->name) + ": ";
    text += printable(type.spelling);
    if (type.kind == TypeKind::Array) fmt::format_to(out, ", stride {}", type.stride);
    if (member->matrixStride != 0) {
      fmt::format_to(out, ", {} {} apart", member->isRowMajor ? "rows" : "columns",
                     member->matrixStride);
    }
    text += '\n';
  }
}

void appendPicture(const Types& types, const std::vector<ByteRange>& ranges, std::string& text) {
  uint64_t byte = 0;
  for (const ByteRange& range : ranges) {
    for (; byte < range.end; ++byte) {
      if (byte % kRowBytes == 0) {
        // Of a long range, only the first rows and the last are drawn.
        if (byte - range.start >= 2 * kRowBytes && range.end - byte > 2 * kRowBytes) {
          text += "\n         :";
          byte = (range.end - 1) / kRowBytes * kRowBytes;
        }
        fmt::format_to(std::back_inserter(text), "\n  {:>8} ", byte);
      }
      if (byte % 4 == 0) text += ' ';
      const bool isData =
          range.member != nullptr && holdsData(types, *range.member, byte - range.start);
      text += isData ? range.letter : '.';
    }
  }
  if (byte != 0) text += '\n';
}

}  // namespace

std::string drawStruct(const Types& types, TypeIndex index) {
  const Type& type = types[index];
  const bool isOpen = !type.members.empty() && isOpenArray(types[type.members.back().type]);
  std::string text = fmt::format("{}: {} bytes{}, aligned to {}\n", printable(type.spelling),
                                 type.size, isOpen ? " and an open array" : "", type.alignment);
  const std::vector<ByteRange> ranges = byteRangesOf(types, type);
  appendTable(types, ranges, text);
  appendPicture(types, ranges, text);
  return text;
}

std::string drawLayout(const Module& m, Id type, LayoutRules rules) {
  TypeTable table(m, rules);
  const TypeIndex root = table.indexOf(type);
  const Types types = table.finish();
  std::string text;
  if (const Type& whole = types[root]; whole.kind == TypeKind::Struct) {
    text = drawStruct(types, root);
  } else {
    text = isOpenArray(whole) ? "any number of bytes" : fmt::format("{} bytes", whole.size);
    text += fmt::format(", aligned to {}", whole.alignment);
    if (whole.stride != 0) text += fmt::format(", stride {}", whole.stride);
    text += '\n';
  }
  for (auto index = static_cast<TypeIndex>(types.size()); index-- != 0;) {
    if (index != root && types[index].kind == TypeKind::Struct) {
      text += '\n' + drawStruct(types, index);
    }
  }
  return text;
}

}  // namespace spirula::reflect
