#include "passes/legalize/memory/object_shape.h"

#include <algorithm>
#include <bit>

#include "ir/views.h"
#include "passes/legalize/memory/atomics.h"
#include "support/wording.h"

namespace spirula::legalize {
namespace {

constexpr uint64_t kImpossible = uint64_t{1} << 40;
constexpr uint64_t kMaxRecordBytes = 1024;
// Roughly in instructions, with an atomic counted as several.
constexpr uint64_t kCellCost = 4, kCastCost = 1, kJoinCost = 3, kPartialLoadCost = 8,
                   kPartialStoreCost = 12, kAtomicStoreCost = 40, kRetryCost = 100;

Id innermostElement(const Module& m, Id type) {
  while (isArray(m, type)) type = partType(m, type);
  return type;
}

// Divides the offsets of both ends of the access.
uint32_t grainOf(const Access& access) {
  return commonAlignment(access.offset.modulus | access.offset.residue, access.size);
}

// One element of a record, byte by byte, as the accesses see it.
class RecordCutter {
 public:
  explicit RecordCutter(uint64_t size) : bytes_(size) {}

  // `type` is none for bytes that may be cut anywhere.
  void add(uint64_t offset, uint64_t size, Id type) {
    const uint64_t period = bytes_.size();
    Byte& first = bytes_[offset % period];
    first.startsCell = bytes_[(offset + size) % period].startsCell = true;
    if (type && !first.type) {
      first.type = type;
      first.typeSize = size;
    }
    for (uint64_t index = 0; index < std::min(size, period); ++index) {
      bytes_[(offset + index) % period].isUsed = true;
    }
  }

  // Naturally aligned cells, which have an access's type where they have its place and size.
  Pieces cut(Module& m, uint32_t alignment) const {
    Pieces cells;
    for (uint64_t offset = 0; offset < bytes_.size();) {
      const Byte& first = bytes_[offset];
      const uint32_t limit = commonAlignment(offset | alignment, first.typeSize == 8 ? 8 : 4);
      uint32_t size = 1;
      while (size < limit && !bytes_[offset + size].startsCell) ++size;
      size = std::bit_floor(size);
      if (first.isUsed) {
        cells.push_back({offset, size, first.typeSize == size ? first.type : intType(m, 8 * size)});
      }
      offset += size;
    }
    return cells;
  }

 private:
  struct Byte {
    bool isUsed = false;
    bool startsCell = false;
    Id type;
    uint64_t typeSize = 0;
  };

  std::vector<Byte> bytes_;
};

}  // namespace

StorageClass ShapeChooser::storageFor(const Object& object) const {
  const Inst& variable = m_[object.variable];
  const auto declared = view::Variable{variable}.storage;
  const Loc write = object.firstWrite ? m_[object.firstWrite].loc : Loc{};
  switch (declared) {
  case StorageClass::Workgroup:
  case StorageClass::Private:
  case StorageClass::Function: return declared;
  case StorageClass::UniformConstant:
  case StorageClass::CrossWorkgroup:
  case StorageClass::StorageBuffer:
  case StorageClass::Uniform:
  case StorageClass::PushConstant: break;
  default: fail(variable.loc, "{} has no {} memory", target_.name, spec::nameOf(declared));
  }
  const bool isReadOnly =
      declared == StorageClass::Uniform || declared == StorageClass::PushConstant;
  if (isReadOnly && object.firstWrite) {
    fail(write, "this writes to {} memory, which is read-only; use a storage buffer",
         spec::nameOf(declared));
  }
  if (declared == StorageClass::PushConstant && !initializerOf(m_, object.variable))
    return declared;
  if (hasDecoration(m_, object.variable, Decoration::Binding)) {
    return isReadOnly ? StorageClass::Uniform : StorageClass::StorageBuffer;
  }
  if (object.firstWrite && declared != StorageClass::UniformConstant) {
    fail(write,
         "this writes to the global variable '{}', but {} has no memory that outlives a launch "
         "except buffers; pass it to the kernel as an argument",
         nameOf(m_, object.variable), target_.name);
  }
  return StorageClass::Private;
}

// The first scalar of a type, with a pointer as an integer.
Id ShapeChooser::scalarInside(Id type) {
  type = types_.map(type);
  while ((isAggregate(m_, type) || isVector(m_, type)) && m_[type].size != 0) {
    type = partType(m_, type);
  }
  return type;
}

uint64_t ShapeChooser::costOf(const Access& access, Id cell, StorageClass storage) {
  const uint32_t size = bitWidth(m_, cell) / 8;
  const bool takesAtomics = !isShared(storage) || (isInt(m_, cell) && size >= kWordBytes);
  if (access.kind == Access::Kind::Typed)
    return scalarInside(access.type) == cell ? 0 : kImpossible;
  if (access.kind == Access::Kind::Atomic) {
    if (cell == access.type && isNativeFloatAtomic(m_, target_, m_.opOf(access.inst), cell))
      return 0;
    if (!takesAtomics || size < access.size) return kImpossible;
    return size == access.size && isInt(m_, access.type) ? 0 : kRetryCost;
  }
  if (const uint32_t grain = grainOf(access); grain < size) {
    // A wider cell could reach past the end of a buffer.
    if (size > kWordBytes && access.kind == Access::Kind::Load) return kRetryCost * access.size;
    const uint64_t parts =
        access.offset.isFixedWithin(size) ? ceilDiv(access.size, size) : access.size / grain;
    if (access.kind == Access::Kind::Load) return parts * kPartialLoadCost;
    if (!isShared(storage)) return parts * kPartialStoreCost;
    return takesAtomics ? parts * kAtomicStoreCost : kImpossible;
  }
  const uint64_t cells = access.size / size;
  const Id scalar = access.type ? scalarInside(access.type) : cell;
  const uint64_t scalarSize = std::max<uint64_t>(accessSize(m_, layout_, scalar), 1);
  if (scalarSize != size) {
    return cells * kCellCost + std::max(cells, access.size / scalarSize) * kJoinCost;
  }
  return cells * (scalar == cell ? kCellCost : kCellCost + kCastCost);
}

// The usual case: aligned loads and stores, all made of one scalar. None otherwise.
Id ShapeChooser::agreedScalar(const Object& object, StorageClass storage) const {
  if (object.accesses.empty() || !object.accesses[0].type) return {};
  const Id scalar = scalarOf(m_, object.accesses[0].type);
  if (!isNumber(m_, scalar) || storage == StorageClass::Uniform) return {};
  const uint32_t size = bitWidth(m_, scalar) / 8;
  for (const Access& access : object.accesses) {
    const bool isPlain = access.kind == Access::Kind::Load || access.kind == Access::Kind::Store;
    if (!isPlain || scalarOf(m_, access.type) != scalar || grainOf(access) < size) return {};
  }
  return canStoreScalar(m_, target_, storage, scalar) ? scalar : Id{};
}

Id ShapeChooser::chooseScalar(const Object& object, StorageClass storage) {
  if (const Id agreed = agreedScalar(object, storage)) return agreed;
  // Of equally good ones, the first wins.
  std::vector<Id> candidates;
  const auto offer = [&](Id type) {
    if (!isInt(m_, type) && !isFloat(m_, type)) return;
    if (storage == StorageClass::Uniform && bitWidth(m_, type) != 32) return;
    if (std::find(candidates.begin(), candidates.end(), type) == candidates.end() &&
        canStoreScalar(m_, target_, storage, type)) {
      candidates.push_back(type);
    }
  };
  const Id declared = innermostElement(m_, dataTypeOf(m_, object.variable));
  if (!isAggregate(m_, declared)) offer(scalarInside(declared));
  for (const Access& access : object.accesses) {
    if (!access.type) continue;
    offer(scalarInside(access.type));
    if (access.kind == Access::Kind::Atomic && access.size == 8) offer(intType(m_, 64));
  }
  offer(intType(m_, 32));
  // A narrow type gives `widths` a walk to make, even if it is never used.
  const auto isNarrow = [](const Access& access) { return grainOf(access) < kWordBytes; };
  if (std::ranges::any_of(object.accesses, isNarrow)) {
    for (const uint32_t width : {16U, 8U}) offer(intType(m_, width));
  }

  Id best;
  uint64_t lowest = kImpossible;
  for (const Id candidate : candidates) {
    uint64_t cost = 0;
    for (size_t index = 0; index < object.accesses.size() && cost < lowest; ++index) {
      const Access& access = object.accesses[index];
      const uint64_t each = costOf(access, candidate, storage);
      cost += each >= kImpossible ? each : each * access.count;
    }
    if (cost < lowest) best = candidate;
    lowest = std::min(lowest, cost);
  }
  if (best) return best;
  const auto culprit = std::find_if(object.accesses.begin(), object.accesses.end(), [](auto& a) {
    return a.kind == Access::Kind::Typed || (a.kind == Access::Kind::Atomic && a.size == 8);
  });
  const Access& access = culprit != object.accesses.end() ? *culprit : object.accesses.front();
  fail(m_[access.inst].loc,
       "this needs memory that is made of {}, which {} or the other uses of that memory rule out",
       describeType(m_, access.type), target_.name);
}

// A vector serves if some access or the declaration has it, and every access knows its lane.
uint32_t ShapeChooser::chooseLanes(const Object& object, Id scalar) {
  const uint32_t width = bitWidth(m_, scalar);
  uint64_t modulus = 0;
  for (const Access& access : object.accesses) {
    if (access.kind == Access::Kind::Typed) return laneCount(m_, access.type);
    modulus = std::gcd(modulus, access.offset.modulus);
  }
  uint32_t best = 1;
  const auto offer = [&](Id type, uint64_t residue) {
    const uint32_t lanes = std::min(std::bit_ceil(laneCount(m_, type)), 4U);
    const uint32_t stride = lanes * width / 8;
    if (bitWidth(m_, type) == width && modulus % stride == 0 && residue % stride == 0) {
      best = std::max(best, lanes);
    }
  };
  offer(innermostElement(m_, dataTypeOf(m_, object.variable)), 0);
  for (const Access& access : object.accesses) {
    // The lane after three may lie past the end, unless the stride leaves room for it.
    const bool mayEndEarly = access.type && laneCount(m_, access.type) == 3 && modulus == 0;
    if (access.type && !mayEndEarly) offer(access.type, access.offset.residue);
  }
  return best;
}

// For a buffer whose accesses differ in size, and each keep to their own place in a period.
bool ShapeChooser::chooseRecord(const Object& object, Shape& shape) {
  uint64_t period = 0, extent = 0;
  uint32_t widths = 0;
  for (const Access& access : object.accesses) {
    if (access.kind == Access::Kind::Typed || access.size > kMaxRecordBytes) return false;
    period = std::gcd(period, access.offset.modulus);
    extent = std::max(extent, access.offset.residue + access.size);
    if (access.type) widths |= isAggregate(m_, access.type) ? 3 : bitWidth(m_, access.type);
  }
  const uint64_t size = period != 0 ? period : alignUp(extent, 8);
  if (std::popcount(widths) < 2 || size > kMaxRecordBytes) return false;

  RecordCutter cutter(size);
  for (const Access& access : object.accesses) {
    const uint64_t start = access.offset.residue;
    if (!access.type || access.kind == Access::Kind::Atomic) {
      cutter.add(start, access.size, {});
      continue;
    }
    for (const Piece& part : scalarsOfType(m_, layout_, types_.map(access.type), {})) {
      const bool isStorable = canStoreScalar(m_, target_, shape.storage, part.type);
      cutter.add(start + part.offset, part.size, isStorable ? part.type : Id{});
    }
  }
  Pieces cells = cutter.cut(m_, commonAlignment(size, 8));
  for (const Piece& cell : cells) {
    if (!canStoreScalar(m_, target_, shape.storage, cell.type)) return false;
  }
  for (const Access& access : object.accesses) {
    if (access.kind == Access::Kind::Atomic) {
      const auto cell = std::find_if(cells.begin(), cells.end(), [&](const Piece& piece) {
        return piece.offset == access.offset.residue % size;
      });
      if (cell->size != access.size || access.size < kWordBytes) return false;
      cell->type = intType(m_, 8 * cell->size);
    }
  }
  const bool isMixed = std::any_of(cells.begin(), cells.end(),
                                   [&](const Piece& cell) { return cell.size != cells[0].size; });
  if (!isMixed || size <= kWordBytes) return false;

  std::vector<Id> members;
  std::vector<uint32_t> offsets;
  for (const Piece& cell : cells) {
    members.push_back(cell.type);
    offsets.push_back(static_cast<uint32_t>(cell.offset));
  }
  shape.element = structType(m_, members, offsets);
  shape.stride = static_cast<uint32_t>(size);
  shape.cells = std::move(cells);
  shape.isArray = period != 0;
  shape.isRecord = true;
  return true;
}

Shape ShapeChooser::choose(const Object& object) {
  Shape shape{storageFor(object)};
  shape.isBlock = shape.storage == StorageClass::StorageBuffer ||
                  shape.storage == StorageClass::Uniform ||
                  shape.storage == StorageClass::PushConstant;
  const Id declared = dataTypeOf(m_, object.variable);
  if (!shape.isBlock && !isNumber(m_, scalarInside(declared))) {
    if (m_.opOf(declared) != Op::TypeCooperativeMatrixKHR && !object.accesses.empty()) {
      fail(m_[object.accesses[0].inst].loc, "{} cannot keep {} in a variable", target_.name,
           withArticle(describeType(m_, declared)));
    }
    shape.element = object.accesses.empty() ? intType(m_, 32) : declared;
    shape.isArray = false;
    shape.isOpaque = true;
    return shape;
  }
  if (shape.storage == StorageClass::StorageBuffer && chooseRecord(object, shape)) return shape;

  const Id scalar = chooseScalar(object, shape.storage);
  const uint32_t size = bitWidth(m_, scalar) / 8;
  const bool isOpen = m_.opOf(declared) == Op::TypeRuntimeArray ||
                      (isArray(m_, declared) && !partCount(m_, declared));
  const uint64_t bytes = isOpen ? 0 : objectSize(m_, layout_, declared, shape);
  uint32_t lanes = chooseLanes(object, scalar);
  // No element may reach past the end of what the host has bound.
  if (shape.isBlock && bytes % (uint64_t{lanes} * size) != 0) {
    const auto isFixed = [](const Access& access) { return access.offset.modulus == 0; };
    // A varying offset is split by shifts, which needs a stride that is a power of two.
    lanes = declared == vectorType(m_, scalar, 3) && std::ranges::all_of(object.accesses, isFixed)
                ? 3
                : 1;
  }
  shape.isArray = isArray(m_, declared) || bytes > lanes * size;
  // A uniform buffer's arrays have a stride of 16.
  if (shape.storage == StorageClass::Uniform && shape.isArray) lanes = 4;
  shape.element = lanes == 1 ? scalar : vectorType(m_, scalar, lanes);
  shape.stride = lanes * size;
  for (uint32_t lane = 0; lane < lanes; ++lane) shape.cells.push_back({lane * size, size, scalar});
  return shape;
}

}  // namespace spirula::legalize
