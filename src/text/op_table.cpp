#include "text/op_table.h"

#include <string>

#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/types.h"
#include "text/rows.h"

namespace spirula::text {
namespace {

using forms::kRows;

// Open-addressed tables of row numbers plus one, filled by the compiler.
constexpr size_t kIndexSize = 2048;
using RowIndex = std::array<uint16_t, kIndexSize>;

constexpr size_t hashOfName(std::string_view name) {
  if (name.empty()) return 0;
  const auto at = [&](size_t index) { return size_t{static_cast<unsigned char>(name[index])}; };
  const size_t size = name.size();
  return size * 97 + at(0) * 389 + at(size / 2) * 31 + at(size * 3 / 4) * 7 + at(size - 1) * 131;
}

constexpr size_t extendedKey(ExtSet set, uint32_t number) {
  return (static_cast<size_t>(set) + 1) * 0x100000400 + number;
}

constexpr size_t keyOf(const OpRow& row) {
  return row.op == Op::ExtInst ? extendedKey(row.set, row.number) : static_cast<size_t>(row.op);
}

template <typename Hash>
constexpr RowIndex makeIndex(Hash hash) {
  RowIndex index{};
  for (size_t number = 0; number < std::size(kRows); ++number) {
    size_t slot = hash(kRows[number]) % kIndexSize;
    while (index[slot] != 0) slot = (slot + 1) % kIndexSize;
    index[slot] = static_cast<uint16_t>(number + 1);
  }
  return index;
}

constexpr RowIndex kByName = makeIndex([](const OpRow& row) { return hashOfName(row.name); });
// Rows without a form are never looked up here, and keep out of the way of the small opcodes.
constexpr RowIndex kByKey =
    makeIndex([](const OpRow& row) { return row.form != nullptr ? keyOf(row) : kIndexSize - 64; });

template <typename Matches>
const OpRow* lookUp(const RowIndex& index, size_t hash, Matches matches) {
  for (size_t slot = hash % kIndexSize; index[slot] != 0; slot = (slot + 1) % kIndexSize) {
    const OpRow& row = kRows[index[slot] - 1];
    if (matches(row)) return &row;
  }
  return nullptr;
}

const OpRow* findByKey(size_t key) {
  return lookUp(kByKey, key,
                [&](const OpRow& row) { return row.form != nullptr && keyOf(row) == key; });
}

struct Renaming {
  std::string_view old;
  std::string_view today;
};

constexpr Renaming kRenamedOps[] = {
    {"constant", "Constant"},
    {"undef", "Undef"},
    {"globalVariable", "GlobalVariable"},
    {"specConstant", "SpecConstant"},
    {"specConstantComposite", "SpecConstantComposite"},
    {"_address_of", "mlir.addressof"},
    {"_reference_of", "mlir.referenceof"},
    {"_merge", "mlir.merge"},
    {"selection", "mlir.selection"},
    {"loop", "mlir.loop"},
};
constexpr Renaming kRenamedSets[] = {{"GLSL.", "GL."}, {"glsl.", "GL."}, {"OCL.", "CL."}};
constexpr std::string_view kVendors[] = {"KHR", "EXT", "INTEL"};
// Modules once had a terminator.
constexpr OpRow kModuleEnd = forms::row("", Structure::ModuleEnd);

Id indexedPart(const Module& m, Id type, Operands indices) {
  for (const Operand index : indices) {
    if (!type) break;
    if (m.opOf(type) != Op::TypeStruct) {
      type = partType(m, type);
      continue;
    }
    const std::optional<uint64_t> member = constantBits(m, index.id());
    type = member ? partType(m, type, *member) : Id{};
  }
  return type;
}

Id extractedPart(const Module& m, Id type, Operands indices) {
  for (const Operand index : indices) {
    if (type) type = partType(m, type, index.word);
  }
  return type;
}

}  // namespace

std::span<const OpRow> allRows() { return kRows; }

const OpRow* findRow(std::string_view name) {
  return lookUp(kByName, hashOfName(name), [&](const OpRow& row) { return row.name == name; });
}

const OpRow* findRow(Op op) { return findByKey(static_cast<size_t>(op)); }

const OpRow* findRow(ExtSet set, uint32_t number) { return findByKey(extendedKey(set, number)); }

const OpRow* findRowByOldName(std::string_view name) {
  if (name == "_module_end" || name == "mlir.endmodule") return &kModuleEnd;
  for (const auto& [old, today] : kRenamedOps) {
    if (name == old) return findRow(today);
  }
  for (const auto& [old, today] : kRenamedSets) {
    if (name.starts_with(old)) return findRow(std::string(today).append(name.substr(old.size())));
  }
  for (const std::string_view vendor : kVendors) {
    if (!name.ends_with(vendor)) continue;
    name.remove_suffix(vendor.size());
    return findRow(std::string(vendor).append(".").append(name));
  }
  return nullptr;
}

Id partByRule(const Module& m, TypeRule::Kind rule, Id from, Operands indices) {
  switch (rule) {
  case TypeRule::Same: return from;
  case TypeRule::Pointee:
  case TypeRule::SamePointee: return pointeeOf(m, from);
  case TypeRule::Element: return isVector(m, from) ? scalarOf(m, from) : Id{};
  case TypeRule::ImageOf:
    return m.opOf(from) == Op::TypeSampledImage ? view::WrappedImageType{m[from]}.image : Id{};
  case TypeRule::FirstMember: return m.opOf(from) == Op::TypeStruct ? partType(m, from) : Id{};
  case TypeRule::Extracted: return extractedPart(m, from, indices);
  case TypeRule::Indexed: return indexedPart(m, from, indices);
  default: return {};
  }
}

}  // namespace spirula::text
