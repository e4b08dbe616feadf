// Bulk and masked memory access, pointers, and the stack.
#include "from_llvm/functions/memory.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include "from_llvm/functions/operations.h"
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

// The last argument says whether it is volatile.
Access bulkAccess(const IntrinsicCall& call, size_t pointer) {
  Access access = Access::alignedTo(call.attributes.ofParameter(pointer).alignment);
  if (call.immediate(call.arguments.size() - 1) != 0) access.flags = MemoryAccess::Volatile;
  return access;
}

Id byteCount(const IntrinsicCall& call) {
  const uint32_t width = bitWidth(call.b.m, call.b.m.typeOf(call[2]));
  return width == 32 || width == 64 ? call[2] : call.b.intCast(call[2], sizeType(call.b.m));
}

Id copy(const IntrinsicCall& call) {
  copyBytes(call.b, call.detailAs<Op>(), call[0], bulkAccess(call, 0), call[1], bulkAccess(call, 1),
            byteCount(call));
  return {};
}

Id fill(const IntrinsicCall& call) {
  expectType(call.b.m, call[1], intType(call.b.m, 8));
  const Access access = bulkAccess(call, 0);
  call.b.emit(
      Op::FillMemory, {},
      {call[0], call[1], byteCount(call), access.flags | MemoryAccess::Aligned, access.alignment});
  return {};
}

Id fillWithPattern(const IntrinsicCall& call) {
  Builder& b = call.b;
  DataLayout& layout = call.context.layout;
  const Id type = b.m.typeOf(call[1]);
  const Access access = bulkAccess(call, 0).at(layout.sizeOf(type));
  b.repeat(b.intCast(call[2], sizeType(b.m)), [&](Id index) {
    storeValue(b, layout, elementPointer(b, layout, type, call[0], {index}, true), call[1], access);
  });
  return {};
}

// Finds the addresses of a vector's lanes, in order.
class LaneAddresses {
 public:
  enum class Kind : uint8_t { Consecutive, Scattered, Compressed };

  // Until LLVM 21, an argument after the pointer gives the alignment.
  LaneAddresses(const IntrinsicCall& call, size_t pointer, Id vectorType)
      : b_(call.b),
        kind_(call.detailAs<Kind>()),
        pointer_(call[pointer]),
        laneSize_(bitWidth(b_.m, vectorType) / 8),
        access_(Access::alignedTo(call.arguments.size() == 4
                                      ? call.immediate(pointer + 1)
                                      : call.attributes.ofParameter(pointer).alignment)) {
    if (bitWidth(b_.m, vectorType) % 8 != 0) refuse("masked access needs lanes of whole bytes");
    if (kind_ != Kind::Scattered) access_ = access_.at(laneSize_);
  }

  // Calls `touch` with the lane's address, unless the mask rules the lane out, and gives what it
  // returns or else `otherwise`.
  Id ifActive(uint32_t lane, Id mask, Id otherwise, FunctionRef<Id(Id, uint32_t)> touch) {
    const Id isActive = b_.extract(mask, lane);
    const auto access = [&] { return touch(addressOf(lane), access_.alignment); };
    Id result = otherwise;
    if (const std::optional<uint64_t> known = constantBits(b_.m, isActive)) {
      if (*known != 0) result = access();
    } else if (otherwise) {
      result = b_.ifThenElse(isActive, access, [&] { return otherwise; });
    } else {
      b_.ifThen(isActive, [&] { access(); });
    }
    if (kind_ == Kind::Compressed) {
      pointer_ =
          b_.offsetPointer(pointer_, b_.intCast(isActive, intType(b_.m, 32)), laneSize_, false);
    }
    return result;
  }

 private:
  Id addressOf(uint32_t lane) {
    if (kind_ == Kind::Scattered) return b_.extract(pointer_, lane);
    if (kind_ == Kind::Compressed) return pointer_;
    return b_.offsetPointer(pointer_, int64_t{lane} * laneSize_, false);
  }

  Builder& b_;
  Kind kind_;
  Id pointer_;
  uint32_t laneSize_;
  Access access_;
};

// The last arguments are the mask and the lanes to give where it is false.
Id maskedLoad(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id mask = call[call.arguments.size() - 2];
  LaneAddresses addresses(call, 0, call.type);
  std::vector<Id> lanes(laneCount(b.m, call.type));
  for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
    lanes[lane] = addresses.ifActive(lane, mask, b.extract(call.arguments.back(), lane),
                                     [&](Id address, uint32_t alignment) {
                                       return b.load(scalarOf(b.m, call.type), address, alignment);
                                     });
  }
  return b.construct(call.type, lanes);
}

Id maskedStore(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id type = b.m.typeOf(call[0]);
  LaneAddresses addresses(call, 1, type);
  for (uint32_t lane = 0; lane < laneCount(b.m, type); ++lane) {
    addresses.ifActive(lane, call.arguments.back(), {}, [&](Id address, uint32_t alignment) {
      return b.store(address, b.extract(call[0], lane), alignment);
    });
  }
  return {};
}

// As an offset, so that the result is still known to point into the same object.
Id maskPointer(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id address = castOperation(b, bitc::CAST_PTRTOINT, call[0], b.m.typeOf(call[1]));
  const Id offset = b.binary(Op::ISub, b.binary(Op::BitwiseAnd, address, call[1]), address);
  return elementPointer(b, call.context.layout, intType(b.m, 8), call[0], {offset}, false);
}

Id loadRelative(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id offset = b.load(intType(b.m, 32), b.offsetPointer(call[0], call[1], 1), 4);
  return b.offsetPointer(call[0], offset, 1, false);
}

Id saveStack(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id type = pointerType(b.m, intType(b.m, 8), StorageClass::Function);
  const Id mark = b.emit(Op::SaveMemoryINTEL, type, {});
  return castPointer(b, b.bitcast(mark, untypedPointerType(b.m, StorageClass::Function)),
                     call.type);
}

Id restoreStack(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id mark = castPointer(b, call[0], untypedPointerType(b.m, StorageClass::Function));
  b.emit(Op::RestoreMemoryINTEL, {}, {b.typedPointer(mark, intType(b.m, 8))});
  return {};
}

using Lanes = LaneAddresses::Kind;

// Until LLVM 6, the bulk ones have one more argument, for the alignment.
constexpr Intrinsic kIntrinsics[] = {
    {"load.relative", "p:pn", loadRelative},
    {"masked.compressstore", "?:vpM", maskedStore, Lanes::Compressed},
    {"masked.expandload", "v:pMv", maskedLoad, Lanes::Compressed},
    {"masked.gather", "v:PMv", maskedLoad, Lanes::Scattered},
    {"masked.gather", "v:PnMv", maskedLoad, Lanes::Scattered},
    {"masked.load", "v:pMv", maskedLoad, Lanes::Consecutive},
    {"masked.load", "v:pnMv", maskedLoad, Lanes::Consecutive},
    {"masked.scatter", "?:vPM", maskedStore, Lanes::Scattered},
    {"masked.scatter", "?:vPnM", maskedStore, Lanes::Scattered},
    {"masked.store", "?:vpM", maskedStore, Lanes::Consecutive},
    {"masked.store", "?:vpnM", maskedStore, Lanes::Consecutive},
    {"memcpy", "?:ppnn", copy, Op::CopyMemorySized},
    {"memcpy", "?:ppn_n", copy, Op::CopyMemorySized},
    {"memmove", "?:ppnn", copy, Op::MoveMemory},
    {"memmove", "?:ppn_n", copy, Op::MoveMemory},
    {"memset", "?:pnnn", fill},
    {"memset", "?:pnn_n", fill},
    {"memset.pattern", "?:p?nn", fillWithPattern},
    {"ptrmask", "t:tI", maskPointer},
    {"stackrestore", "?:p", restoreStack},
    {"stacksave", "p:", saveStack},
};

}  // namespace

std::span<const Intrinsic> memoryIntrinsics() { return kIntrinsics; }

}  // namespace spirula::from_llvm
