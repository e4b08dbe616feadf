// The `llvm.spv.*` intrinsics that clang makes of HLSL: resources, waves and math.
#include <vector>

#include "emit/expand.h"
#include "emit/formula.h"
#include "emit/resources.h"
#include "from_llvm/functions/operations.h"
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {

namespace {

Id constant(Module& m, Operand value) { return u32Constant(m, value.word); }

// Resources

// Position 0 is the result, and 1 the first parameter.
ResourceType resourceAt(const IntrinsicCall& call, size_t position) {
  const uint64_t type = call.context.bitcode.functionType(call.functionType)[1 + position];
  const ResourceType resource = call.context.types.resourceType(type);
  if (!resource.contents) refuse("this is no buffer or image of a compute shader");
  return resource;
}

Id declaredPointee(const IntrinsicCall& call, Id contents) {
  Module& m = call.b.m;
  DataLayout& layout = call.context.layout;
  if (!isPointer(m, call.type)) return {};
  if (storageOf(m, call.type) == StorageClass::Uniform) return layout.blockOf(contents, 4);
  const Id element = layout.elementOf(contents);
  Id pointee = layout.storageType(element ? element : contents);
  // As a hint, an array would claim to be all of the buffer.
  while (pointee && isArray(m, pointee)) pointee = partType(m, pointee);
  return pointee;
}

Id bind(const IntrinsicCall& call, Id set, Id number, Id count, Id name) {
  const ResourceType resource = resourceAt(call, 0);
  const Id pointee = declaredPointee(call, resource.contents);
  return callResource(call.b, call.detailAs<ResourceCall>(), call.type, pointee,
                      {set, number, count, name, boolConstant(call.b.m, resource.isWritable)});
}

Id bindHandle(const IntrinsicCall& call) {
  const size_t set = call.detailAs<ResourceCall>() == ResourceCall::Bound ? 0 : 1;
  return bind(call, call[set], call[1 - set], call[2], call.arguments.back());
}

// After the buffer's handle come the number and the set.
Id bindCounter(const IntrinsicCall& call) {
  Module& m = call.b.m;
  const Id noName = nullConstant(m, untypedPointerType(m, StorageClass::Function));
  return bind(call, call[2], call[1], u32Constant(m, 1), noName);
}

// HLSL's counter gives the value before an increment, and the one after a decrement.
Id updateCounter(const IntrinsicCall& call) {
  Builder& b = call.b;
  if (call.type != intType(b.m, 32)) return {};
  const Id step = b.intCast(call[1], call.type, Sign::Signed);
  const Id old = b.emit(Op::AtomicIAdd, call.type,
                        {call[0], constant(b.m, Scope::Device), u32Constant(b.m, 0), step});
  return b.binary(Op::IAdd, old, expand::intMin(b, step, u32Constant(b.m, 0), Sign::Signed));
}

Id pointInto(const IntrinsicCall& call) {
  Builder& b = call.b;
  const ResourceType resource = resourceAt(call, 1);
  if (!isPointer(b.m, b.m.typeOf(call[0]))) {
    const Id texel = vectorType(b.m, resource.contents, 4),
             channels = u32Constant(b.m, resource.channels);
    return callResource(b, ResourceCall::Texel, call.type, texel,
                        {call[0], call[1], channels, boolConstant(b.m, resource.isUnsigned)});
  }
  const bool isList = static_cast<bool>(call.context.layout.elementOf(resource.contents));
  const Id index = isList ? b.intCast(call[1], sizeType(b.m)) : call[1];
  return elementPointer(b, call.context.layout, resource.contents, call[0],
                        {u32Constant(b.m, 0), index}, true);
}

// Groups and waves

Id groupBarrier(const IntrinsicCall& call) {
  Module& m = call.b.m;
  const Id scope = constant(m, Scope::Workgroup);
  call.b.emit(Op::ControlBarrier, {},
              {scope, scope,
               constant(m, MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory)});
  return {};
}

Id overWave(const IntrinsicCall& call) {
  std::vector<Operand> operands{constant(call.b.m, Scope::Subgroup)};
  operands.insert(operands.end(), call.arguments.begin(), call.arguments.end());
  return call.b.emit(call.detailAs<Op>(), call.type, operands);
}

Id testWave(const IntrinsicCall& call) {
  return isBool(call.b.m, call.type) ? overWave(call) : Id{};
}

Id reduce(Builder& b, Op op, Id value) {
  return b.emit(op, b.m.typeOf(value),
                {constant(b.m, Scope::Subgroup), GroupOperation::Reduce, value});
}

Id reduceWave(const IntrinsicCall& call) { return reduce(call.b, call.detailAs<Op>(), call[0]); }

Id countInWave(const IntrinsicCall& call) {
  return reduce(call.b, Op::GroupNonUniformIAdd, call.b.intCast(call[0], call.type));
}

Id ballot(const IntrinsicCall& call) {
  expectType(call.b.m, call[0], boolType(call.b.m));
  return call.type == vectorType(call.b.m, intType(call.b.m, 32), 4) ? overWave(call) : Id{};
}

// Math

Expr dot(Expr left, Expr right) {
  Formula& f = left.formula();
  return f(expand::reduceLanes(f.b, expand::Combine::Add, (left * right).id()));
}

Expr length(Expr x) { return builtin(ClOp::sqrt, {dot(x, x)}); }

// For a function of up to three values.
template <Expr (*Compute)(Expr, Expr, Expr)>
Id formula(const IntrinsicCall& call) {
  Formula f(call.b);
  const auto at = [&](size_t index) {
    return index < call.arguments.size() ? f(call[index], call.detailAs<Sign>()) : Expr();
  };
  const Expr result = Compute(at(0), at(1), at(2));
  const bool isCount = isInt(call.b.m, call.type) && isInt(call.b.m, result.type());
  return (isCount ? result.to(call.type) : result).id();
}

Expr dotOf(Expr x, Expr y, Expr) { return dot(x, y); }
Expr lengthOf(Expr x, Expr, Expr) { return length(x); }
Expr distance(Expr x, Expr y, Expr) { return length(x - y); }
Expr normalize(Expr x, Expr, Expr) { return x * builtin(ClOp::rsqrt, {dot(x, x)}); }
Expr fraction(Expr x, Expr, Expr) { return x - builtin(ClOp::floor, {x}); }
Expr saturate(Expr x, Expr, Expr) { return builtin(ClOp::fclamp, {x, 0.0, 1.0}); }
Expr isInfinite(Expr x, Expr, Expr) { return isInf(x); }
Expr isNotANumber(Expr x, Expr, Expr) { return isNan(x); }
Expr signOf(Expr x, Expr, Expr) { return ((x > 0).toInt(32) - (x < 0).toInt(32)).asSigned(); }
Expr reflect(Expr ray, Expr normal, Expr) { return ray - normal * (dot(normal, ray) * 2.0); }

Expr faceForward(Expr normal, Expr ray, Expr reference) {
  return select(dot(reference, ray) < 0.0, normal, -normal);
}

Expr refract(Expr ray, Expr normal, Expr ratio) {
  const Expr cosine = dot(normal, ray), square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
  const Expr bent = ray * ratio - normal * (ratio * cosine + builtin(ClOp::sqrt, {square}));
  return select(square < 0.0, ray.like(0.0), bent);
}

// These count from the lowest bit, and give -1 if there is none.
Expr highestBit(Expr x, Expr, Expr) {
  Formula& f = x.formula();
  const Expr bits = x.sign() == Sign::Signed ? select(x < 0, ~x, x) : x;
  return (x.width() - 1 - f(expand::countLeadingZeros(f.b, bits.id()))).asSigned();
}

Expr lowestBit(Expr x, Expr, Expr) {
  Formula& f = x.formula();
  return select(x == 0, x.like(-1), f(expand::countTrailingZeros(f.b, x.id()))).asSigned();
}

Expr addPackedDot(Expr sum, Expr x, Expr y) {
  for (int shift = 24; shift >= 0; shift -= 8) sum = sum + (x << shift >> 24) * (y << shift >> 24);
  return sum;
}

Id cross(const IntrinsicCall& call) {
  return laneCount(call.b.m, call.type) == 3 ? callOpenCl(call) : Id{};
}

Id testLanes(const IntrinsicCall& call) {
  Formula f(call.b);
  return expand::reduceLanes(call.b, call.detailAs<expand::Combine>(), (f(call[0]) != 0).id());
}

Id unpackHalves(const IntrinsicCall& call) {
  Builder& b = call.b;
  expectType(b.m, call[0], intType(b.m, 32));
  const Id halves = b.bitcast(call[0], vectorType(b.m, floatType(b.m, 16), 2));
  return b.floatCast(halves, vectorType(b.m, floatType(b.m, 32), 2));
}

constexpr Intrinsic kIntrinsics[] = {
    {"spv.all", "n:f", testLanes, expand::Combine::And},
    {"spv.all", "n:i", testLanes, expand::Combine::And},
    {"spv.any", "n:f", testLanes, expand::Combine::Or},
    {"spv.any", "n:i", testLanes, expand::Combine::Or},
    {"spv.cross", "f:ff", cross, ClOp::cross},
    {"spv.degrees", "f:f", callOpenCl, ClOp::degrees},
    {"spv.distance", "e:ff", formula<distance>},
    {"spv.dot4add.i8packed", "i:iii", formula<addPackedDot>, Sign::Signed},
    {"spv.dot4add.u8packed", "i:iii", formula<addPackedDot>},
    {"spv.faceforward", "f:fff", formula<faceForward>},
    {"spv.fdot", "e:ff", formula<dotOf>},
    {"spv.firstbitlow", "I:i", formula<lowestBit>},
    {"spv.firstbitshigh", "I:i", formula<highestBit>, Sign::Signed},
    {"spv.firstbituhigh", "I:i", formula<highestBit>},
    {"spv.frac", "f:f", formula<fraction>},
    {"spv.group.memory.barrier.with.group.sync", "?:", groupBarrier},
    {"spv.isinf", "M:f", formula<isInfinite>},
    {"spv.isnan", "M:f", formula<isNotANumber>},
    {"spv.length", "e:f", formula<lengthOf>},
    {"spv.lerp", "f:fff", callOpenCl, ClOp::mix},
    {"spv.nclamp", "f:fff", callOpenCl, ClOp::fclamp},
    {"spv.normalize", "f:f", formula<normalize>},
    {"spv.radians", "f:f", callOpenCl, ClOp::radians},
    {"spv.reflect", "f:ff", formula<reflect>},
    {"spv.refract", "f:ffe", formula<refract>},
    {"spv.resource.counterhandlefrombinding", "p:_nn", bindCounter, ResourceCall::Bound},
    {"spv.resource.counterhandlefromimplicitbinding", "p:_nn", bindCounter, ResourceCall::Implicit},
    {"spv.resource.getpointer", "p:?n", pointInto},
    {"spv.resource.handlefrombinding", "?:nnn_p", bindHandle, ResourceCall::Bound},
    {"spv.resource.handlefromimplicitbinding", "?:nnn_p", bindHandle, ResourceCall::Implicit},
    {"spv.resource.updatecounter", "n:pn", updateCounter},
    {"spv.rsqrt", "f:f", callOpenCl, ClOp::rsqrt},
    {"spv.saturate", "f:f", formula<saturate>},
    {"spv.sclamp", "i:iii", callOpenCl, ClOp::s_clamp},
    {"spv.sdot", "e:ii", formula<dotOf>},
    {"spv.sign", "I:f", formula<signOf>},
    {"spv.sign", "I:i", formula<signOf>, Sign::Signed},
    {"spv.smoothstep", "f:fff", callOpenCl, ClOp::smoothstep},
    {"spv.step", "f:ff", callOpenCl, ClOp::step},
    {"spv.uclamp", "i:iii", callOpenCl, ClOp::u_clamp},
    {"spv.udot", "e:ii", formula<dotOf>},
    {"spv.unpackhalf2x16", "V:n", unpackHalves},
    {"spv.wave.active.countbits", "n:n", countInWave},
    {"spv.wave.all", "i:i", testWave, Op::GroupNonUniformAll},
    {"spv.wave.any", "i:i", testWave, Op::GroupNonUniformAny},
    {"spv.wave.ballot", "V:n", ballot, Op::GroupNonUniformBallot},
    {"spv.wave.is.first.lane", "n:", testWave, Op::GroupNonUniformElect},
    {"spv.wave.readlane", "f:fn", overWave, Op::GroupNonUniformShuffle},
    {"spv.wave.readlane", "i:in", overWave, Op::GroupNonUniformShuffle},
    {"spv.wave.reduce.max", "f:f", reduceWave, Op::GroupNonUniformFMax},
    {"spv.wave.reduce.max", "i:i", reduceWave, Op::GroupNonUniformSMax},
    {"spv.wave.reduce.min", "f:f", reduceWave, Op::GroupNonUniformFMin},
    {"spv.wave.reduce.min", "i:i", reduceWave, Op::GroupNonUniformSMin},
    {"spv.wave.reduce.sum", "f:f", reduceWave, Op::GroupNonUniformFAdd},
    {"spv.wave.reduce.sum", "i:i", reduceWave, Op::GroupNonUniformIAdd},
    {"spv.wave.reduce.umax", "i:i", reduceWave, Op::GroupNonUniformUMax},
    {"spv.wave.reduce.umin", "i:i", reduceWave, Op::GroupNonUniformUMin},
};

}  // namespace

std::span<const Intrinsic> shaderIntrinsics() { return kIntrinsics; }

}  // namespace spirula::from_llvm
