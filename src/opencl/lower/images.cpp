// Reading, writing and measuring images.
#include "opencl/lower/lowering.h"

namespace spirula::opencl {
namespace {

constexpr uint32_t kTexelLanes = 4;

// SPIR 1.2 mangles an image without its access, as in "ocl_image2darray".
std::optional<Image> findUntaggedImage(const Type& type) {
  std::string_view name = type.as<UserType>() ? std::string_view(type.as<UserType>()->name) : "";
  if (!consumePrefix(name, "ocl_")) return std::nullopt;
  std::string stem(name);
  for (const std::string_view word : {"array", "buffer", "msaa", "depth"}) {
    if (const size_t at = stem.find(word); at != std::string::npos) stem.insert(at, "_");
  }
  return findImage(stem);
}

Id imageArgument(Lowering& call) {
  Id image = call.operand(0, Parameter::Handle);
  if (std::optional<Image> untagged = findUntaggedImage(call.declared(0))) {
    if (call.code == Op::ImageWrite) untagged->access = AccessQualifier::WriteOnly;
    image = call.asHandle(image, handleTypeOf(call.m, *untagged));
  }
  call.require(call.m.opOf(call.m.typeOf(image)) == Op::TypeImage,
               "its first argument must be an image");
  return image;
}

void appendImageOperands(const Lowering& call, std::vector<Operand>& operands, ImageOperands mask,
                         Ids values) {
  if (call.builtin.choices.element == Primitive::UInt) mask |= ImageOperands::ZeroExtend;
  if (mask != ImageOperands::None) operands.emplace_back(mask);
  operands.insert(operands.end(), values.begin(), values.end());
}

// read_image(image, sampler, coordinate[, level | gradient, gradient])
Id lowerSampledRead(Lowering& call, Id image) {
  Module& m = call.m;
  call.require(call.arguments.size() >= 3, "it needs a coordinate");
  const Id sampler = call.asHandle(call.arguments[1], handleTypeOf(m, Primitive::Sampler));
  const Id sampledType = m.intern(Op::TypeSampledImage, {}, {m.typeOf(image)});
  std::vector<Operand> operands{call.b.emit(Op::SampledImage, sampledType, {image, sampler}),
                                call.arguments[2]};
  std::vector<Id> values(call.arguments.begin() + 3, call.arguments.end());
  for (Id& gradient : values) {
    // OpenCL C pads those of a 3D image to four lanes.
    const Id padded = m.typeOf(gradient);
    if (laneCount(m, padded) != 4) continue;
    gradient = call.b.emit(Op::VectorShuffle, vectorType(m, scalarOf(m, padded), 3),
                           {gradient, gradient, 0U, 1U, 2U});
  }
  if (values.empty()) values.push_back(floatConstant(m, floatType(m, 32), 0));
  appendImageOperands(call, operands, values.size() == 1 ? ImageOperands::Lod : ImageOperands::Grad,
                      values);
  const Id type = call.resultType();
  if (isVector(m, type)) return call.emit(Op::ImageSampleExplicitLod, operands);
  // Sampling always gives four lanes, and a depth is the first.
  const Id texel = vectorType(m, type, kTexelLanes);
  return call.b.extract(call.b.emit(Op::ImageSampleExplicitLod, texel, operands), 0);
}

Id lowerSizeQuery(Lowering& call, Id image) {
  Module& m = call.m;
  Builder& b = call.b;
  const Image shape = imageOf(m, m.typeOf(image));
  const uint32_t rank = shape.rank();
  const uint32_t count = rank + (shape.isArray ? 1 : 0);
  const Id word = intType(m, 32);
  const Id type = count == 1 ? word : vectorType(m, word, count);
  const bool hasLevels = shape.dim != Dim::Buffer && !shape.isMultisampled;
  const Id sizes = hasLevels ? b.emit(Op::ImageQuerySizeLod, type, {image, u32Constant(m, 0)})
                             : b.emit(Op::ImageQuerySize, type, {image});
  const auto size = [&](uint32_t index) {
    call.require(index < count, "the image has no such dimension");
    return b.intCast(count == 1 ? sizes : b.extract(sizes, index), scalarOf(m, call.type));
  };
  const uint32_t wanted = call.builtin.row->detail;
  if (wanted != kQueryDimensions) return size(wanted == kQueryLayers ? rank : wanted);
  if (type == call.type) return sizes;
  call.require(isVector(m, call.type), "it must return a vector");
  std::vector<Id> lanes;
  lanes.reserve(laneCount(m, call.type));
  for (uint32_t index = 0; index < laneCount(m, call.type); ++index) {
    lanes.push_back(index < rank ? size(index) : nullConstant(m, scalarOf(m, call.type)));
  }
  return b.construct(call.type, lanes);
}

}  // namespace

Id lowerImageRead(Lowering& call) {
  const Id image = imageArgument(call);
  const bool hasSampler =
      call.declared(1) == Primitive::Sampler || call.m.opOf(call.typeOf(1)) == Op::TypeSampler;
  if (hasSampler) return lowerSampledRead(call, image);
  const bool takesSample = imageOf(call.m, call.m.typeOf(image)).isMultisampled;
  call.require(call.arguments.size() == (takesSample ? 3 : 2),
               "it has the wrong number of arguments for this image");
  std::vector<Operand> operands{image, call.arguments[1]};
  appendImageOperands(call, operands, takesSample ? ImageOperands::Sample : ImageOperands::None,
                      call.arguments.subspan(2));
  return call.emit(Op::ImageRead, operands);
}

// write_image(image, coordinate[, level], texel)
Id lowerImageWrite(Lowering& call) {
  const Id image = imageArgument(call);
  call.require(call.arguments.size() == 3 || constantBits(call.m, call.arguments[2]) == 0U,
               "only level 0 can be written; spirv-val accepts no other in a kernel");
  std::vector<Operand> operands{image, call.arguments[1], call.arguments.back()};
  appendImageOperands(call, operands, ImageOperands::None, {});
  return call.emit(Op::ImageWrite, operands);
}

Id lowerImageQuery(Lowering& call) {
  const Id image = imageArgument(call);
  call.require(isInt(call.m, call.resultType()), "it must return integers");
  const auto op = call.code.as<Op>();
  if (op == Op::ImageQuerySize) return lowerSizeQuery(call, image);
  const Id value = call.emit(op, {image});
  const int64_t first = call.builtin.row->detail;
  return first == 0 ? value : call.b.binary(Op::IAdd, value, first);
}

}  // namespace spirula::opencl
