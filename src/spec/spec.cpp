#include "spec/spec.h"

#include <algorithm>
#include <array>
#include <bit>

namespace spirula {
namespace spec {

#include "spec/tables.inc"

namespace {

static_assert(std::size(kOps) <= kMaxRows);
constexpr size_t kPublicOpCount = std::ranges::find_if(kOps, &OpSpec::isInternal) - kOps;
constexpr uint32_t kOpcodeBound = static_cast<uint32_t>(kOps[kPublicOpCount - 1].op) + 1;

// Zero, the row of OpNop, stands for the opcodes that are not in use too.
constexpr auto kRows = [] {
  std::array<uint16_t, kInternalOpcodes + kOpcodeBound> rows{};
  for (size_t row = 0; row < std::size(kOps); ++row) {
    const auto place =
        static_cast<uint16_t>(static_cast<uint16_t>(kOps[row].op) + kInternalOpcodes);
    rows[place] = static_cast<uint16_t>(row);
  }
  return rows;
}();

// Passes ask for capabilities all the time, and their numbers are sparse.
constexpr auto kCapabilities = kKinds[static_cast<size_t>(OperandKind::Capability)].enumerants;
constexpr auto kCapabilityRows = [] {
  std::array<uint16_t, kCapabilities.back().value + 1> rows{};
  for (size_t row = 0; row < kCapabilities.size(); ++row) {
    rows[kCapabilities[row].value] = static_cast<uint16_t>(row);
  }
  return rows;
}();

template <typename Row, typename Key>
const Row* findSorted(std::span<const Row> rows, Key key, Key Row::* field) {
  const auto found = std::ranges::lower_bound(rows, key, {}, field);
  return found != rows.end() && (*found).*field == key ? &*found : nullptr;
}

// Most tables start with a dense run of numbers.
template <typename Row>
const Row* findNumbered(std::span<const Row> rows, uint32_t number, uint32_t Row::* field) {
  const size_t guess = rows.empty() ? 0 : number - rows[0].*field;
  // A few numbers may have been left out before it.
  for (size_t index = guess; index < rows.size() && index + 4 > guess; --index) {
    if (rows[index].*field == number) return &rows[index];
  }
  return findSorted(rows, number, field);
}

}  // namespace

constexpr const uint16_t* kRowIndex = kRows.data();

std::span<const OpSpec> allOps() { return {kOps, kPublicOpCount}; }

const OpSpec* findOp(uint32_t opcode) {
  if (opcode >= kOpcodeBound) return nullptr;
  const OpSpec& row = of(static_cast<Op>(opcode));
  return row.op == static_cast<Op>(opcode) ? &row : nullptr;
}

const OpSpec* findOp(std::string_view name) {
  const Alias* found = findSorted<Alias>(kOpNames, name, &Alias::name);
  return found ? findOp(found->value) : nullptr;
}

const Enumerant* findEnumerant(OperandKind kind, uint32_t value) {
  const std::span<const Enumerant> rows = of(kind).enumerants;
  // Most masks start with zero and a dense run of bits.
  const bool isIndexed = kind == OperandKind::Capability && value < kCapabilityRows.size();
  const size_t guess = isIndexed ? kCapabilityRows[value] : std::bit_width(value);
  if (guess < rows.size() && rows[guess].value == value) return &rows[guess];
  return findNumbered(rows, value, &Enumerant::value);
}

const Enumerant* findEnumerant(OperandKind kind, std::string_view name) {
  const Alias* found = findSorted(of(kind).names, name, &Alias::name);
  return found ? findEnumerant(kind, found->value) : nullptr;
}

std::string enumerantName(OperandKind kind, uint32_t value) {
  if (const Enumerant* found = findEnumerant(kind, value)) return std::string(found->name);
  const uint32_t rest = value & (value - 1);
  if (of(kind).kindClass != KindClass::BitEnum || rest == 0) return std::to_string(value);
  return enumerantName(kind, value ^ rest) + "|" + enumerantName(kind, rest);
}

std::string_view nameOf(Extension extension) {
  return kExtensionNames[static_cast<size_t>(extension)];
}

std::optional<Extension> findExtension(std::string_view name) {
  const auto* found = std::ranges::lower_bound(kExtensionNames, name);
  if (found == std::end(kExtensionNames) || *found != name) return std::nullopt;
  return static_cast<Extension>(found - kExtensionNames);
}

std::span<const ExtSetSpec> allExtSets() { return kExtSets; }

const ExtSetSpec* findExtSet(std::string_view importName) {
  for (const ExtSet common : {ExtSet::OpenClStd, ExtSet::GlslStd450}) {
    if (importName == of(common).importName) return &of(common);
  }
  const auto* found = std::ranges::find(kExtSets, importName, &ExtSetSpec::importName);
  if (found != std::end(kExtSets)) return found;
  // Non-semantic sets end in a revision, and one grammar serves them all.
  const size_t dot = importName.find_last_not_of("0123456789");
  if (!importName.starts_with("NonSemantic.") || importName[dot] != '.') return nullptr;
  found = std::ranges::find(kExtSets, importName.substr(0, dot), &ExtSetSpec::importName);
  return found != std::end(kExtSets) ? found : nullptr;
}

const ExtInstSpec* findExtInst(const ExtSetSpec& set, uint32_t number) {
  return findNumbered(set.instructions, number, &ExtInstSpec::number);
}

const ExtInstSpec* findExtInst(const ExtSetSpec& set, std::string_view name) {
  const Alias* found = findSorted(set.names, name, &Alias::name);
  return found ? findExtInst(set, found->value) : nullptr;
}

}  // namespace spec

std::string versionName(Version version) {
  return std::to_string(version >> 16 & 0xff) + "." + std::to_string(version >> 8 & 0xff);
}

bool isSpecConstantOp(Op op) { return spec::nameOf(op).starts_with("SpecConstant"); }

}  // namespace spirula
