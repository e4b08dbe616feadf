#include "passes/legalize/memory/bulk.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "analysis/integer_facts.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {
namespace {

// Straight-line code moves up to this many aligned units, of at most a word each.
constexpr uint64_t kMaxUnrolledUnits = 32;
constexpr uint32_t kMaxChunkBytes = 16;
// A driver may keep this much private memory in registers, but only if no loop indexes it.
constexpr uint64_t kMaxRegisterBytes = 1024;

// A power of two that divides the size.
uint32_t knownFactor(const Module& m, Id size) {
  return commonAlignment(integerFactsOf(m, size).possibleBits, kMaxChunkBytes);
}

class BulkExpander : public Rewriter {
 public:
  BulkExpander(Module& module, const Target& target) : Rewriter(module), target_(target) {}

  Id visit(Id id) {
    const Inst& inst = m[id];
    if (!isBulkOp(inst.op)) return id;
    const view::BulkMemory bulk{inst};
    const std::optional<uint64_t> size = constantBits(m, bulk.size);
    if (size == 0U) return {};
    AccessFlags flags = accessFlagsOf(inst);
    flags.alignment = std::max(flags.alignment, 1U);
    if (!target_.isShader && inst.op == Op::CopyMemorySized) {
      emitBulk(inst.op, bulk.target, bulk.source, kernelSize(bulk.size), flags);
    } else if (size && *size <= kMaxUnrolledUnits * std::min(flags.alignment, kWordBytes)) {
      emitShort(inst.op, bulk.target, bulk.source, static_cast<uint32_t>(*size), flags);
    } else {
      emitLoop(inst, flags);
    }
    return {};
  }

 private:
  Id kernelSize(Id size) {
    const uint32_t width = bitWidth(m, m.typeOf(size));
    return width == 32 ? size : intCast(size, counterType());
  }

  Id counterType() {
    const bool isWide =
        target_.isShader ? usesAddresses(m, function().id) : target_.allows(Capability::Int64);
    return isWide ? sizeType(m) : intType(m, 32);
  }

  void emitBulk(Op op, Id to, Id from, Id size, AccessFlags flags) {
    emit(op, {}, {to, from, size, flags.hints | MemoryAccess::Aligned, flags.alignment});
  }

  // `from` is the byte of a fill.
  void emitShort(Op op, Id to, Id from, uint32_t size, AccessFlags flags) {
    if (target_.isShader) {
      emitBulk(op, to, from, u32Constant(m, size), flags);
      return;
    }
    // All is read before anything is written, since the two ranges may overlap.
    const uint32_t unit = commonAlignment(flags.alignment, size | kWordBytes);
    const Id element = intType(m, 8 * unit);
    const Id type = size == unit ? element : arrayType(m, element, size / unit);
    Id value;
    if (op == Op::FillMemory) {
      value = repeatByte(*this, from, unit, element);
      if (type != element) value = construct(type, std::vector<Id>(size / unit, value));
    } else {
      value = load(type, from, unit, flags.hints);
    }
    store(to, value, unit, flags.hints);
  }

  bool mayBePrivate(Id value) const {
    if (!isPointer(m, m.typeOf(value))) return false;
    const StorageClass storage = storageOf(m, m.typeOf(value));
    return !isShared(storage) || storage == StorageClass::Generic;
  }

  // Whether a move must start at its end.
  Id movesUp(Id to, Id from) {
    const Id toAddress = emit(Op::ConvertPtrToU, counterType(), {to});
    const Id fromAddress = emit(Op::ConvertPtrToU, counterType(), {from});
    return compare(Op::UGreaterThan, toAddress, fromAddress);
  }

  void emitLoop(const Inst& inst, AccessFlags flags) {
    const view::BulkMemory bulk{inst};
    const Id to = bulk.target, from = bulk.source, type = counterType();
    const std::optional<uint64_t> size = constantBits(m, bulk.size);
    // A constant size needs no common factor with the chunk: the rest is done apart.
    const bool hasRest = size && inst.op != Op::MoveMemory;
    const uint32_t chunk = hasRest ? kMaxChunkBytes : knownFactor(m, bulk.size);
    const Id count =
        size ? bitsConstant(m, type, *size / chunk)
             : binary(Op::ShiftRightLogical, intCast(bulk.size, type), std::countr_zero(chunk));
    flags.alignment = commonAlignment(flags.alignment, chunk);
    const auto emitChunk = [&](Id index, uint32_t bytes) {
      const Id target = offsetPointer(to, index, chunk);
      const Id source = inst.op == Op::FillMemory ? from : offsetPointer(from, index, chunk);
      emitShort(inst.op, target, source, bytes, flags);
    };
    const Id backwards = inst.op == Op::MoveMemory ? movesUp(to, from) : Id{};
    const Id last = backwards ? binary(Op::ISub, count, 1) : Id{};
    const bool asksToUnroll = target_.isShader && size && *size <= kMaxRegisterBytes &&
                              (mayBePrivate(to) || mayBePrivate(from));
    repeat(count, [&](Id index) {
      if (asksToUnroll) block().loopHint = m.create(Op::LoopHint, {}, {LoopControl::Unroll}, loc);
      emitChunk(backwards ? select(backwards, binary(Op::ISub, last, index), index) : index, chunk);
    });
    if (hasRest && *size % chunk != 0) emitChunk(count, static_cast<uint32_t>(*size % chunk));
  }

  const Target& target_;
};

}  // namespace

void bulkMemory(Module& m, const PassContext& context) {
  const Target& target = context.target;
  if (!m.mayHave(Op::CopyMemorySized) && !m.mayHave(Op::MoveMemory) && !m.mayHave(Op::FillMemory)) {
    return;
  }
  BulkExpander expander(m, target);
  for (Function& function : m.functions) {
    const auto isBulk = [&](Id id) { return isBulkOp(m.opOf(id)); };
    bool hasBulk = false;
    forEachInst(function, [&](Id id) { hasBulk |= isBulk(id); });
    if (hasBulk) expander.rewrite(function, isBulk, [&](Id id) { return expander.visit(id); });
  }
}

Id repeatByte(Builder& b, Id byte, uint32_t size, Id type) {
  Module& m = b.m;
  const uint64_t ones = 0x0101010101010101 & lowBits(8 * size);
  if (const std::optional<uint64_t> known = constantBits(m, byte)) {
    return bitsConstant(m, type, (*known & 0xff) * ones);
  }
  const Id work = intType(m, std::max(bitWidth(m, type), 32U));
  const Id bits = b.intCast(byte, work);
  return fromBits(b, size == 1 ? bits : b.binary(Op::IMul, bits, bitsConstant(m, work, ones)),
                  type);
}

}  // namespace spirula::legalize
