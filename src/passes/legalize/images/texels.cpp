// Vulkan has unnormalised coordinates only for plain 1D and 2D images, no integer coordinates, and
// samplers whose border suits either floats or integers. So every sampler takes normalised
// coordinates, which the shader makes, and the shader gives integer images their border. The
// commonest sampler of all only clamps, and needs no hardware.
#include "passes/legalize/images/texels.h"

#include <utility>
#include <vector>

#include "emit/formula.h"
#include "ir/fast_math.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

// The bits of a `sampler_t`.
constexpr uint32_t kNormalized = 1, kAddressing = 0xe, kClampToBorder = 4, kLinear = 0x20;
// A bit for each channel order whose border is opaque: R, RG, RGB, LUMINANCE and sRGB.
constexpr uint32_t kOpaqueBorders = 1 << 0 | 1 << 2 | 1 << 4 | 1 << 9 | 1 << 15;

// Two channel types. Those of 16 and 32 bits follow each.
constexpr uint32_t kSignedInt8 = 0x10D7, kUnsignedInt8 = 0x10DA;

struct TexelInstruction {
  view::Of<Op::ImageRead, Op::ImageWrite, Op::ImageSampleExplicitLod> inst;
  bool writes = inst->op == Op::ImageWrite;
  Id image = inst.id(0), coordinate = inst.id(1);
  Id value = writes ? inst.id(2) : Id{};
  Operands options = inst.rest(writes ? 3 : 2);  // A mask and its parameters, or nothing.
};

struct LiteralSampler {
  view::Of<Op::ConstantSampler> inst;
  SamplerAddressingMode addressing = inst->as<SamplerAddressingMode>(0);
  bool isNormalized = inst->word(1) != 0;
  SamplerFilterMode filter = inst->as<SamplerFilterMode>(2);
};

// One for each axis, and then the layer.
using Coordinates = std::vector<Expr>;

uint32_t axisCount(const view::ImageType& image) {
  return image.dim == Dim::Dim3D ? 3 : image.dim == Dim::Dim2D ? 2 : 1;
}

uint32_t coordinateCount(const view::ImageType& image) {
  return axisCount(image) + (image.isArrayed ? 1 : 0);
}

class Accessor {
 public:
  Accessor(Builder& b, const TexelAccess& access, Id image)
      : b_(b),
        m_(b.m),
        f_(b),
        access_(access),
        image_(image),
        type_{m_[m_.typeOf(image)]},
        texel_(vectorType(m_, type_.sampledType, 4)),
        word_(intType(m_, 32)),
        single_(floatType(m_, 32)) {}

  Id read() { return result(fetch(integerCoordinates())); }

  void write(FunctionRef<Id()> channelType) {
    const Id coordinate = integerCoordinates();
    const Expr given = f_(access_.value, sign());
    const Expr wide =
        given.isFloat() ? given.to(single_) : saturate(given.to(word_), channelType());
    const Id four = vectorType(m_, scalarOf(m_, wide.type()), 4);
    const Id value = wide.lanes() == 4 ? wide.id() : f_.fromLanes(four, [&](uint32_t lane) {
                                                         return lane < wide.lanes()
                                                                    ? wide.lane(lane)
                                                                    : f_.of(scalarOf(m_, four), 0);
                                                       }).id();
    b_.emit(Op::ImageWrite, {}, withSample({image_, coordinate, b_.bitcast(value, texel_)}));
  }

  Id sample(Id sampler, const HostFacts& host) {
    if (type_.sampled != 1 || type_.dim == Dim::Buffer || type_.isMultisampled) {
      fail(b_.loc, "only a read-only image that is no buffer can be read with a sampler");
    }
    if (m_.opOf(sampler) != Op::ConstantSampler) return sampleWithArgument(sampler, host);
    const LiteralSampler literal{m_[sampler]};
    using enum SamplerAddressingMode;
    const bool isNearest = literal.filter == SamplerFilterMode::Nearest || !hasRealCoordinates();
    const bool isNormalized = literal.isNormalized && hasRealCoordinates();
    const bool isAtEdge = literal.addressing == None || literal.addressing == ClampToEdge;
    if (isNearest && !isNormalized && isAtEdge && isAtFirstLevel())
      return result(fetch(clampedCoordinates()));

    const Coordinates at = scaledCoordinates([&](Expr x, Expr size) {
      return isNormalized ? x : over(isNearest ? centre(x) : x, size);
    });
    // Vulkan cannot filter integers, for which OpenCL leaves it open.
    const auto filter =
        isNearest || !holdsFloats() ? SamplerFilterMode::Nearest : SamplerFilterMode::Linear;
    const Id texel = sampleAt(m_.intern(Op::ConstantSampler, m_.typeOf(sampler),
                                        {isAtEdge ? ClampToEdge : literal.addressing, 1U, filter}),
                              at);
    return result(holdsFloats() || literal.addressing != Clamp
                      ? texel
                      : withBorder(texel, isOutside(at), host));
  }

 private:
  Sign sign() const { return access_.isUnsigned ? Sign::Unsigned : Sign::Signed; }
  bool holdsFloats() const { return isFloat(m_, texel_); }
  bool hasRealCoordinates() const { return isFloat(m_, m_.typeOf(access_.coordinate)); }
  bool isAtFirstLevel() const {
    return !access_.gradientX && (!access_.level || constantBits(m_, access_.level) == 0U);
  }

  Id sampleWithArgument(Id sampler, const HostFacts& host) {
    const auto settings = [&] { return f_(host.samplerSettings()); };
    const Coordinates at = scaledCoordinates([&](Expr x, Expr size) {
      if (!hasRealCoordinates()) return over(centre(x), size);
      const Expr scaled = over(select((settings() & kLinear) != 0, x, centre(x)), size);
      return select((settings() & kNormalized) != 0, x, scaled);
    });
    const Id texel = sampleAt(sampler, at);
    if (holdsFloats()) return result(texel);
    return result(
        withBorder(texel, isOutside(at) && (settings() & kAddressing) == kClampToBorder, host));
  }

  // Coordinates.

  // OpenCL pads three to four.
  Coordinates lanesOf(Id vector, uint32_t count) {
    const Expr all = f_(vector, Sign::Signed);
    if (all.lanes() < count) fail(b_.loc, "this image needs {} coordinates", count);
    Coordinates lanes;
    for (uint32_t lane = 0; lane < count; ++lane)
      lanes.push_back(all.lane(lane).to(all.isFloat() ? single_ : word_));
    return lanes;
  }
  Coordinates givenCoordinates() { return lanesOf(access_.coordinate, coordinateCount(type_)); }
  Coordinates sizes() { return lanesOf(querySize(b_, image_), coordinateCount(type_)); }

  Id integerCoordinates() {
    const Expr all = f_(access_.coordinate, Sign::Signed);
    if (all.lanes() == coordinateCount(type_) && !all.isFloat()) return all.to(word_).id();
    Coordinates at = givenCoordinates();
    for (Expr& x : at) x = x.to(word_);
    return join(at);
  }

  Id clampedCoordinates() {
    if (!hasRealCoordinates()) {
      const Expr at = f_(integerCoordinates());
      return glsl(GlslOp::SClamp, {at, at.like(0), f_(querySize(b_, image_)) - 1}).id();
    }
    Coordinates at = givenCoordinates();
    const Coordinates size = sizes();
    for (size_t i = 0; i < at.size(); ++i) {
      const Expr x = i < axisCount(type_) ? at[i] : builtin(ClOp::rint, {at[i]});
      at[i] = lesser(greater(x, 0), (size[i] - 1).to(single_)).asSigned().to(word_);
    }
    return join(at);
  }

  // A size that `normalize` leaves unused is dead code.
  Coordinates scaledCoordinates(FunctionRef<Expr(Expr x, Expr size)> normalize) {
    Coordinates at = givenCoordinates();
    const Coordinates size = sizes();
    for (size_t i = 0; i < axisCount(type_); ++i) at[i] = normalize(at[i], size[i].to(single_));
    // Vulkan lets a device round a layer's number either way at a half.
    if (type_.isArrayed)
      at.back() = hasRealCoordinates() ? builtin(ClOp::rint, {at.back()}) : at.back().to(single_);
    return at;
  }

  // Of the texel that holds the point, so that no rounding can lead to its neighbour.
  Expr centre(Expr x) const {
    return (x.isFloat() ? builtin(ClOp::floor, {x}) : x.to(single_)) + 0.5;
  }

  // The device's own division is far more exact than its sampler.
  Expr over(Expr x, Expr size) {
    const Id dividend = x.id(), divisor = size.id();
    const Id outer = std::exchange(
        b_.fastMath, fastMathAnnotations(m_, {FPFastMathMode::AllowRecip | kApproximate}));
    const Id quotient = b_.binary(Op::FDiv, dividend, divisor);
    b_.fastMath = outer;
    return f_(quotient);
  }

  Expr isOutside(const Coordinates& at) const {
    Expr any = at[0] < 0 || at[0] >= 1;
    for (size_t i = 1; i < axisCount(type_); ++i) any = any || at[i] < 0 || at[i] >= 1;
    return any;
  }

  Id join(const Coordinates& at) {
    if (at.size() == 1) return at[0].id();
    const Id type = vectorType(m_, at[0].type(), static_cast<uint32_t>(at.size()));
    return f_.fromLanes(type, [&](uint32_t lane) { return at[lane]; }).id();
  }

  // Texels, as four floats or four words.

  std::vector<Operand> withSample(std::vector<Operand> operands) const {
    if (access_.sample) operands.insert(operands.end(), {ImageOperands::Sample, access_.sample});
    return operands;
  }

  // Vulkan leaves it undefined what becomes of an integer that a channel cannot hold.
  Expr saturate(Expr value, Id channelType) {
    const Expr step = f_(channelType) - (access_.isUnsigned ? kUnsignedInt8 : kSignedInt8);
    const Expr spare = step.like(32) - (step.like(8) << step);
    const Expr last = step.like(access_.isUnsigned ? UINT32_MAX : INT32_MAX) >> spare;
    const Expr most = f_.fromLanes(value.type(), [&](uint32_t) { return last; });
    return access_.isUnsigned ? builtin(ClOp::u_min, {value, most})
                              : builtin(ClOp::s_clamp, {value, ~most, most});
  }

  Id withoutSign(Id texel) {
    return holdsFloats() ? texel : b_.bitcast(texel, vectorType(m_, word_, 4));
  }

  Id fetch(Id at) {
    const Op op = type_.sampled != 1 ? Op::ImageRead : Op::ImageFetch;
    if (op == Op::ImageRead || type_.dim == Dim::Buffer || type_.isMultisampled)
      return withoutSign(b_.emit(op, texel_, withSample({image_, at})));
    const bool hasLevel = access_.level && !access_.sampler;
    const Id level = hasLevel ? f_(access_.level).to(word_).id() : u32Constant(m_, 0);
    return withoutSign(b_.emit(op, texel_, {image_, at, ImageOperands::Lod, level}));
  }

  Id sampleAt(Id sampler, const Coordinates& at) {
    std::vector<Operand> operands{Id{}, join(at)};
    if (access_.gradientX) {
      operands.insert(operands.end(),
                      {ImageOperands::Grad, join(lanesOf(access_.gradientX, axisCount(type_))),
                       join(lanesOf(access_.gradientY, axisCount(type_)))});
    } else {
      operands.insert(operands.end(),
                      {ImageOperands::Lod, access_.level ? f_(access_.level).to(single_).id()
                                                         : floatConstant(m_, single_, 0)});
    }
    const Id pair = m_.intern(Op::TypeSampledImage, {}, {m_.typeOf(image_)});
    operands.front() = b_.emit(Op::SampledImage, pair, {image_, sampler});
    return withoutSign(b_.emit(Op::ImageSampleExplicitLod, texel_, operands));
  }

  Id withBorder(Id texel, Expr isBorder, const HostFacts& host) {
    const Expr order = f_(host.channelOrder()) - kFirstChannelOrder;
    const Expr alpha = order.like(kOpaqueBorders) >> (order & 31) & 1;
    const Id border = f_.fromLanes(m_.typeOf(texel), [&](uint32_t lane) {
                          return lane == 3 ? alpha : alpha.like(0);
                        }).id();
    return b_.select(isBorder.id(), border, texel);
  }

  // A depth is the first lane alone.
  Id result(Id texel) {
    const Expr all = f_(texel, sign()).to(access_.type);
    if (laneCount(m_, access_.type) == 4) return all.id();
    if (!isVector(m_, access_.type)) return all.lane(0).id();
    return f_.fromLanes(access_.type, [&](uint32_t lane) { return all.lane(lane); }).id();
  }

  Builder& b_;
  Module& m_;
  Formula f_;
  const TexelAccess& access_;
  Id image_;
  view::ImageType type_;
  Id texel_, word_, single_;
};

}  // namespace

TexelAccess::TexelAccess(const Module& m, const Inst& inst) {
  const TexelInstruction given{inst};
  image = given.image;
  coordinate = given.coordinate;
  value = given.value;
  type = value ? m.typeOf(value) : inst.type;
  if (m.opOf(image) == Op::SampledImage) {
    const view::Binary pair{m[image]};
    image = pair.left;
    sampler = pair.right;
  }
  if (m.opOf(m.typeOf(image)) == Op::TypeSampledImage) {
    fail(inst.loc, "in a shader, an image must meet its sampler where it is read");
  }
  if ((!isInt(m, type) && !isFloat(m, type)) || laneCount(m, type) > 4) {
    fail(inst.loc, "a texel cannot have the type {}", describeType(m, type));
  }
  if (given.options.empty()) return;
  using enum ImageOperands;
  const auto mask = static_cast<ImageOperands>(given.options.front().word);
  if ((mask & ~(Lod | Grad | Sample | SignExtend | ZeroExtend | Nontemporal)) != None) {
    fail(inst.loc, "this access has an image operand that OpenCL lacks");
  }
  isUnsigned = hasBits(mask, ZeroExtend);
  size_t next = 1;
  const auto take = [&](ImageOperands bit) {
    return hasBits(mask, bit) ? given.options[next++].id() : Id{};
  };
  level = take(Lod);
  gradientX = take(Grad);
  gradientY = take(Grad);
  sample = take(Sample);
  if (value && level && constantBits(m, level) != 0U)
    fail(inst.loc, "a shader can write only level 0 of an image");
}

Id readTexel(Builder& b, const TexelAccess& access, Id image) {
  return Accessor(b, access, image).read();
}

Id sampleTexel(Builder& b, const TexelAccess& access, Id image, Id sampler, const HostFacts& host) {
  return Accessor(b, access, image).sample(sampler, host);
}

void writeTexel(Builder& b, const TexelAccess& access, Id image, FunctionRef<Id()> channelType) {
  Accessor(b, access, image).write(channelType);
}

Id querySize(Builder& b, Id image, Id level) {
  Module& m = b.m;
  const view::ImageType type{m[m.typeOf(image)]};
  const uint32_t count = coordinateCount(type);
  const Id word = intType(m, 32), result = count == 1 ? word : vectorType(m, word, count);
  if (type.sampled != 1 || type.dim == Dim::Buffer || type.isMultisampled) {
    return b.emit(Op::ImageQuerySize, result, {image});
  }
  return b.emit(Op::ImageQuerySizeLod, result,
                {image, level ? b.intCast(level, word) : u32Constant(m, 0)});
}

}  // namespace spirula::legalize
