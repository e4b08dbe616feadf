// Reductions, and rearrangements of lanes.
#include "emit/expand.h"
#include "from_llvm/functions/operations.h"
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {

namespace {

using expand::Combine;

Id reduce(const IntrinsicCall& call) {
  const bool hasStart = call.arguments.size() == 2;
  return expand::reduceLanes(call.b, call.detailAs<Combine>(), call.arguments.back(),
                             hasStart ? call[0] : Id{});
}

Id laneOf(Builder& b, Id vector, uint64_t lane) {
  require(lane < laneCount(b.m, b.m.typeOf(vector)), "a lane is out of range");
  return b.extract(vector, static_cast<uint32_t>(lane));
}

Id reverse(const IntrinsicCall& call) {
  const uint32_t last = laneCount(call.b.m, call.type) - 1;
  return gatherLanes(call.b, call.type,
                     [&](uint32_t lane) { return laneOf(call.b, call[0], last - lane); });
}

// The lanes of both vectors, from `start` on.
Id spliceFrom(const IntrinsicCall& call, uint64_t start) {
  const uint32_t count = laneCount(call.b.m, call.type);
  return gatherLanes(call.b, call.type, [&](uint32_t lane) {
    const uint64_t source = start + lane;
    return source < count ? laneOf(call.b, call[0], source)
                          : laneOf(call.b, call[1], source - count);
  });
}

Id spliceLeft(const IntrinsicCall& call) {
  const int64_t offset = signExtend(call.immediate(2), 32);
  return spliceFrom(call, offset < 0 ? laneCount(call.b.m, call.type) + offset : offset);
}

Id spliceRight(const IntrinsicCall& call) {
  return spliceFrom(call, laneCount(call.b.m, call.type) - call.immediate(2));
}

Id extractSubvector(const IntrinsicCall& call) {
  return gatherLanes(call.b, call.type, [&](uint32_t lane) {
    return laneOf(call.b, call[0], call.immediate(1) + lane);
  });
}

Id insertSubvector(const IntrinsicCall& call) {
  const uint64_t start = call.immediate(2);
  const uint32_t count = laneCount(call.b.m, call.b.m.typeOf(call[1]));
  return gatherLanes(call.b, call.type, [&](uint32_t lane) {
    return lane - start < count ? laneOf(call.b, call[1], lane - start)
                                : laneOf(call.b, call[0], lane);
  });
}

Id interleave(const IntrinsicCall& call) {
  return gatherLanes(call.b, call.type,
                     [&](uint32_t lane) { return laneOf(call.b, call[lane % 2], lane / 2); });
}

Id deinterleave(const IntrinsicCall& call) {
  Module& m = call.b.m;
  const Id whole = m.typeOf(call[0]);
  const Id type = vectorType(m, scalarOf(m, whole), (laneCount(m, whole) + 1) / 2);
  const auto half = [&](uint64_t first) {
    return gatherLanes(call.b, type, [&](uint32_t lane) {
      return laneOf(call.b, call[0], first + uint64_t{2} * lane);
    });
  };
  const Id even = half(0);
  return makePair(call.b, even, half(1));
}

Id laneNumbers(Builder& b, Id type) {
  return gatherLanes(b, type,
                     [&](uint32_t lane) { return bitsConstant(b.m, scalarOf(b.m, type), lane); });
}

Id stepVector(const IntrinsicCall& call) {
  return isIntOrBool(call.b.m, call.type) ? laneNumbers(call.b, call.type) : Id{};
}

// Whether `base + lane < limit`, without overflow.
Id activeLaneMask(const IntrinsicCall& call) {
  Builder& b = call.b;
  expectType(b.m, call[1], b.m.typeOf(call[0]));
  const Id type = withScalar(b.m, call.type, b.m.typeOf(call[0]));
  const Id left = b.splat(expand::subSaturating(b, call[1], call[0], Sign::Unsigned), type);
  return b.compare(Op::ULessThan, laneNumbers(b, type), left);
}

Id countTrailingZeroLanes(const IntrinsicCall& call) {
  Builder& b = call.b;
  const uint32_t count = laneCount(b.m, b.m.typeOf(call[0]));
  Id result = bitsConstant(b.m, call.type, count);
  for (uint32_t lane = count; lane-- > 0;) {
    const Id isSet = b.compare(Op::INotEqual, b.extract(call[0], lane), 0);
    result = b.select(isSet, bitsConstant(b.m, call.type, lane), result);
  }
  return result;
}

Id extractLastActive(const IntrinsicCall& call) {
  Builder& b = call.b;
  Id result = call[2];
  for (uint32_t lane = 0; lane < laneCount(b.m, b.m.typeOf(call[0])); ++lane) {
    const Id isActive = b.extract(call[1], lane);
    result = b.select(isActive, b.extract(call[0], lane), result);
  }
  return result;
}

// The chosen lanes move to the front, and the last argument gives the others.
Id compress(const IntrinsicCall& call) {
  Builder& b = call.b;
  Id result = call[2], count = u32Constant(b.m, 0);
  for (uint32_t lane = 0; lane < laneCount(b.m, call.type); ++lane) {
    const Id isChosen = b.extract(call[1], lane);
    result = b.select(isChosen, insertElement(b, result, b.extract(call[0], lane), count), result);
    count = b.binary(Op::IAdd, count, b.intCast(isChosen, b.m.typeOf(count)));
  }
  return result;
}

constexpr Intrinsic kIntrinsics[] = {
    {"cttz.elts", "n:i_", countTrailingZeroLanes},
    {"get.active.lane.mask", "v:nn", activeLaneMask},
    {"stepvector", "v:", stepVector},
    {"vector.compress", "v:vMv", compress},
    {"vector.deinterleave2", "?:v", deinterleave},
    {"vector.extract", "v:Vn", extractSubvector},
    {"vector.extract.last.active", "e:vMe", extractLastActive},
    {"vector.insert", "v:vVn", insertSubvector},
    {"vector.interleave2", "V:vv", interleave},
    {"vector.reduce.add", "e:i", reduce, Combine::Add},
    {"vector.reduce.and", "e:i", reduce, Combine::And},
    {"vector.reduce.fadd", "e:ef", reduce, Combine::Add},
    {"vector.reduce.fmax", "e:f", reduce, Combine::MaxNum},
    {"vector.reduce.fmaximum", "e:f", reduce, Combine::Maximum},
    {"vector.reduce.fmin", "e:f", reduce, Combine::MinNum},
    {"vector.reduce.fminimum", "e:f", reduce, Combine::Minimum},
    {"vector.reduce.fmul", "e:ef", reduce, Combine::Mul},
    {"vector.reduce.mul", "e:i", reduce, Combine::Mul},
    {"vector.reduce.or", "e:i", reduce, Combine::Or},
    {"vector.reduce.smax", "e:i", reduce, Combine::SignedMax},
    {"vector.reduce.smin", "e:i", reduce, Combine::SignedMin},
    {"vector.reduce.umax", "e:i", reduce, Combine::UnsignedMax},
    {"vector.reduce.umin", "e:i", reduce, Combine::UnsignedMin},
    {"vector.reduce.xor", "e:i", reduce, Combine::Xor},
    {"vector.reverse", "v:v", reverse},
    {"vector.splice", "v:vvn", spliceLeft},
    {"vector.splice.right", "v:vvn", spliceRight},
};

}  // namespace

std::span<const Intrinsic> vectorIntrinsics() { return kIntrinsics; }

}  // namespace spirula::from_llvm
