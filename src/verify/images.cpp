// Images and samplers: their types, and the reads, writes and queries that compute code has.
#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

struct Image {
  explicit Image(const Inst& type)
      : texel(type.id(0)),
        dim(type.as<Dim>(1)),
        isArrayed(type.word(3) != 0),
        isMultisampled(type.word(4) != 0),
        isForSampling(type.word(5) == 1),
        isForStorage(type.word(5) == 2) {}

  uint32_t axes() const {
    if (isAnyOf(dim, Dim::Dim1D, Dim::Buffer)) return 1;
    return isAnyOf(dim, Dim::Dim3D, Dim::Cube) ? 3 : 2;
  }

  // A cube's face and layer share an axis.
  uint32_t texelAxes() const { return axes() + (isArrayed && dim != Dim::Cube ? 1 : 0); }

  Id texel;
  Dim dim;
  bool isArrayed, isMultisampled, isForSampling, isForStorage;
};

Image imageOf(const Context& c, Id type, bool withSampler) {
  if (c.facts(type).op != (withSampler ? Op::TypeSampledImage : Op::TypeImage)) {
    reject("the image is {}, but must be an image {} a sampler", c.name(type),
           withSampler ? "with" : "without");
  }
  return Image(c.m[withSampler ? c.m[type].id(0) : type]);
}

void checkCoordinate(const Context& c, Id value, const Want& want, uint32_t lanes,
                     std::string_view what = "the coordinate") {
  checkType(c, c.typeOf(value), want, what);
  if (c.typeOf(value).lanes < lanes) {
    reject("{} is {}, but needs {} lanes", what, c.name(c.typeOf(value)), lanes);
  }
}

void checkTexel(const Context& c, const Image& image, const TypeFacts& texel, const Want& want) {
  checkType(c, texel, want, "the texel");
  if (c.m.opOf(image.texel) == Op::TypeVoid || texel.scalar == image.texel) return;
  // With SignExtend and ZeroExtend, or AMD's 16-bit fetch, they may differ within their kind.
  if (texel.kind == c.facts(image.texel).kind && (texel.kind == kInts || texel.width == 16)) return;
  reject("the texel is {}, but the image holds {}", c.name(texel), c.name(image.texel));
}

void checkImageOperands(const Context& c, const Inst& inst, const Image& image, uint32_t index,
                        bool samples) {
  const auto mask = index < inst.size ? inst.as<ImageOperands>(index++) : ImageOperands::None;
  const auto takes = [&](ImageOperands bit) { return hasBits(mask, bit); };
  const std::string_view name = spec::nameOf(inst.op);
  const bool isExplicit = name.ends_with("ExplicitLod");
  require(takes(ImageOperands::Sample) == image.isMultisampled,
          "a multisampled image takes the Sample operand, and no other image does");
  require(!isExplicit || takes(ImageOperands::Lod) != takes(ImageOperands::Grad),
          "it takes one of the operands Lod and Grad");
  require(isExplicit || !takes(ImageOperands::Grad), "it cannot take the Grad operand");
  require(!name.ends_with("ImplicitLod") || !takes(ImageOperands::Lod),
          "it cannot take the Lod operand");
  if (takes(ImageOperands::Bias))
    checkType(c, c.typeOf(inst.id(index++)), kFloat.scalar(), "the bias");
  if (takes(ImageOperands::Lod)) {
    checkType(c, c.typeOf(inst.id(index++)), (samples ? kFloat : kInt).scalar(), "the level");
  }
  for (int axis = 0; axis < 2 && takes(ImageOperands::Grad); ++axis) {
    checkCoordinate(c, inst.id(index++), kFloat, image.axes(), "the gradient");
  }
  if (takes(ImageOperands::ConstOffset)) {
    require(isConstantOp(c.m.opOf(inst.id(index))), "the offset must be a constant");
    checkCoordinate(c, inst.id(index++), kInt, image.axes(), "the offset");
  }
  if (takes(ImageOperands::Offset)) {
    checkCoordinate(c, inst.id(index++), kInt, image.axes(), "the offset");
  }
  if (takes(ImageOperands::ConstOffsets)) ++index;
  if (takes(ImageOperands::Sample)) c.needInt(inst.id(index), "the sample");
}

void checkSample(Context& c, const Inst& inst) {
  const std::string_view name = spec::nameOf(inst.op);
  const auto is = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const Image image = imageOf(c, c.m.typeOf(inst.id(0)), true);
  const bool givesOne = is("Dref") && !is("Gather");
  checkTexel(c, image, c.facts(inst.type), givesOne ? kNumber.scalar() : kNumber.vector(4));
  const bool allowsIntegers = inst.op == Op::ImageSampleExplicitLod && c.has(Capability::Kernel);
  checkCoordinate(c, inst.id(1), allowsIntegers ? kNumber : kFloat,
                  image.axes() + (image.isArrayed ? 1 : 0) + (is("Proj") ? 1 : 0));
  if (is("Dref")) checkType(c, c.typeOf(inst.id(2)), kFloat.bits(32).scalar(), "the depth");
  if (inst.op == Op::ImageGather) c.needInt(inst.id(2), "the component", 32);
  checkImageOperands(c, inst, image, is("Dref") || is("Gather") ? 3 : 2, true);
  if (is("Implicit") && c.function != nullptr) c.stageLimits[c.function->id].derivative = c.current;
}

void checkTexelPointer(const Context& c, const Inst& inst) {
  require(c.facts(inst.type).isPointer() && storageOf(c.m, inst.type) == StorageClass::Image,
          "the result must be a pointer to Image storage");
  const Image image = imageOf(c, pointeeOf(c.m, c.needPointer(inst.id(0), "the image").id), false);
  if (const Id pointee = pointeeOf(c.m, inst.type); pointee && !isVector(c.m, pointee)) {
    c.needSameType(pointee, image.texel, "the result's pointee");
  }
  checkCoordinate(c, inst.id(1), kInt, image.texelAxes());
  require(c.typeOf(inst.id(1)).lanes == image.texelAxes(), "the coordinate has too many lanes");
  c.needInt(inst.id(2), "the sample");
  require(image.isMultisampled || constantBits(c.m, inst.id(2)) == 0U,
          "the sample must be the constant 0 unless the image is multisampled");
}

}  // namespace

void checkImageType(Context& c, const Inst& inst) {
  if (inst.op == Op::TypeSampledImage) {
    require(!imageOf(c, inst.id(0), false).isForStorage, "a storage image cannot have a sampler");
    return;
  }
  const TypeFacts& texel = c.needType(inst.id(0), "the sampled type");
  if (texel.op != Op::TypeVoid || c.isVulkan) {
    checkType(c, texel, kNumber.scalar(), "the sampled type");
  }
  require(inst.word(2) <= 2 && inst.word(3) <= 1 && inst.word(4) <= 1 && inst.word(5) <= 2,
          "Depth and Sampled are 0, 1 or 2, and Arrayed and MS are 0 or 1");
  require(!c.isVulkan || inst.word(5) != 0, "for Vulkan, an image is either sampled or storage");
  if (!c.isOpenCl) return;
  require(texel.op == Op::TypeVoid && inst.word(5) == 0 && inst.size > 7,
          "for OpenCL, an image has the sampled type void, Sampled 0, and an access qualifier");
}

void checkImageHandle(Context& c, const Inst& inst) {
  if (inst.op == Op::ImageTexelPointer) return checkTexelPointer(c, inst);
  const Id operand = c.m.typeOf(inst.id(0));
  imageOf(c, inst.type, inst.op == Op::SampledImage);
  imageOf(c, operand, inst.op == Op::Image);
  if (inst.op == Op::Image) return c.needSameType(inst.type, c.m[operand].id(0), "the result");
  require(c.typeOf(inst.id(1)).op == Op::TypeSampler, "the sampler must be an OpTypeSampler");
  const Inst& given = c.m[operand];
  const Inst& made = c.m[c.m[inst.type].id(0)];
  for (const uint32_t index : {0U, 1U, 3U, 4U, 5U, 6U}) {
    require(given.word(index) == made.word(index), "the result's image may differ only in Depth");
  }
}

void checkImageQuery(Context& c, const Inst& inst) {
  const TypeFacts& result = c.facts(inst.type);
  const Image image = imageOf(c, c.m.typeOf(inst.id(0)), inst.op == Op::ImageQueryLod);
  if (inst.op == Op::ImageQueryLod) {
    checkType(c, result, kFloat.vector(2), "the result");
    return checkCoordinate(c, inst.id(1), kNumber, image.axes());
  }
  if (!isAnyOf(inst.op, Op::ImageQuerySize, Op::ImageQuerySizeLod)) {
    return checkType(c, result, kInt.scalar(), "the result");
  }
  const uint32_t lanes = (image.dim == Dim::Cube ? 2 : image.axes()) + (image.isArrayed ? 1 : 0);
  if (result.kind != kInts || result.lanes != lanes) {
    reject("the result is {}, but this image's size is {} integers", c.name(result), lanes);
  }
  const bool canHaveLevels = !image.isMultisampled && !isAnyOf(image.dim, Dim::Buffer, Dim::Rect);
  if (inst.op == Op::ImageQuerySize) {
    require(!canHaveLevels || !image.isForSampling, "this image needs OpImageQuerySizeLod");
  } else {
    require(canHaveLevels, "this image has no levels, so it needs OpImageQuerySize");
    c.needInt(inst.id(1), "the level");
  }
}

void checkImageAccess(Context& c, const Inst& inst) {
  if (!isAnyOf(inst.op, Op::ImageFetch, Op::ImageRead, Op::ImageWrite)) return checkSample(c, inst);
  const Image image = imageOf(c, c.m.typeOf(inst.id(0)), false);
  const bool isFetch = inst.op == Op::ImageFetch;
  const bool isWrite = inst.op == Op::ImageWrite;
  require(image.isForSampling == isFetch, "an image for sampling is fetched, and others are read");
  checkTexel(c, image, isWrite ? c.typeOf(inst.id(2)) : c.facts(inst.type),
             isFetch || (c.isVulkan && !isWrite) ? kNumber.vector(4) : kNumber);
  checkCoordinate(c, inst.id(1), kInt, image.texelAxes());
  checkImageOperands(c, inst, image, isWrite ? 3 : 2, false);
}

}  // namespace spirula::verifier
