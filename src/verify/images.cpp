// Images and samplers: their types, and the reads, writes and queries.
#include <tuple>

#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

struct Image {
  explicit Image(view::ImageType type)
      : texel(type.sampledType),
        dim(type.dim),
        isArrayed(type.isArrayed),
        isMultisampled(type.isMultisampled),
        isForSampling(type.sampled == 1),
        isForStorage(type.sampled == 2) {}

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
  return Image(view::ImageType{c.m[withSampler ? view::WrappedImageType{c.m[type]}.image : type]});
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

// What a read gives. A sparse one gives a code for its residency too.
const TypeFacts& texelOf(const Context& c, const Inst& inst) {
  if (!spec::nameOf(inst.op).starts_with("ImageSparse")) return c.facts(inst.type);
  require(c.facts(inst.type).op == Op::TypeStruct && c.m[inst.type].size == 2 &&
              c.facts(partType(c.m, inst.type, 0)).isScalar(kInts),
          "the result must be a struct of an integer and a texel");
  return c.facts(partType(c.m, inst.type, 1));
}

// A gradient or an offset.
void checkStep(const Context& c, const Image& image, Id value, const Want& want,
               std::string_view what) {
  checkCoordinate(c, value, want, image.axes(), what);
  if (c.typeOf(value).lanes != image.axes()) reject("{} has too many lanes", what);
}

void checkGatherOffsets(const Context& c, Id offsets) {
  const Id type = c.typeOf(offsets).id;
  require(c.m.opOf(type) == Op::TypeArray && partCount(c.m, type).value_or(4) == 4 &&
              fits(c.facts(partType(c.m, type)), kInt.vector(2)) && isConstantOrUndef(c.m, offsets),
          "the offsets must be a constant array of four vectors of two integers");
}

void checkImageOperands(const Context& c, const Inst& inst, const Image& image, Operands operands,
                        bool samples) {
  const auto mask = operands.empty() ? ImageOperands::None : ImageOperands{operands.front().word};
  size_t index = 1;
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
  require(!takes(ImageOperands::Bias) || (samples && !isExplicit), "it cannot take a bias");
  if (takes(ImageOperands::Bias))
    checkType(c, c.typeOf(operands[index++].id()), kFloat.scalar(), "the bias");
  if (takes(ImageOperands::Lod)) {
    checkType(c, c.typeOf(operands[index++].id()), (samples ? kFloat : kInt).scalar(), "the level");
  }
  for (int axis = 0; axis < 2 && takes(ImageOperands::Grad); ++axis) {
    checkStep(c, image, operands[index++].id(), kFloat, "the gradient");
  }
  const int offsets = takes(ImageOperands::ConstOffset) + takes(ImageOperands::Offset) +
                      takes(ImageOperands::ConstOffsets);
  require(offsets <= 1, "it takes one kind of offset at most");
  require(offsets == 0 || image.dim != Dim::Cube, "a cube takes no offset");
  if (takes(ImageOperands::ConstOffsets)) {
    require(name.ends_with("Gather"), "only a gather takes the ConstOffsets operand");
    checkGatherOffsets(c, operands[index++].id());
  } else if (offsets != 0) {
    require(takes(ImageOperands::Offset) || isConstantOp(c.m.opOf(operands[index].id())),
            "the offset must be a constant");
    checkStep(c, image, operands[index++].id(), kInt, "the offset");
  }
  if (takes(ImageOperands::Sample)) c.needInt(operands[index++].id(), "the sample");
  if (takes(ImageOperands::MinLod)) {
    require(name.ends_with("ImplicitLod") || takes(ImageOperands::Grad),
            "MinLod goes with an implicit level, or with Grad");
    checkType(c, c.typeOf(operands[index].id()), kFloat.scalar(), "the least level");
  }
}

void checkSample(Context& c, const Inst& inst) {
  const std::string_view name = spec::nameOf(inst.op);
  const auto is = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const ImageUse use{inst};
  const Image image = imageOf(c, c.m.typeOf(use.image), true);
  const bool givesOne = is("Dref") && !is("Gather");
  require(!is("Gather") || isAnyOf(image.dim, Dim::Dim2D, Dim::Cube, Dim::Rect),
          "it gathers from a 2D, Cube or Rect image");
  require(!is("Proj") || (image.dim <= Dim::Rect && image.dim != Dim::Cube && !image.isArrayed),
          "it projects onto a 1D, 2D, 3D or Rect image that is no array");
  checkTexel(c, image, texelOf(c, inst), givesOne ? kNumber.scalar() : kNumber.vector(4));
  const bool allowsIntegers = inst.op == Op::ImageSampleExplicitLod && c.has(Capability::Kernel);
  checkCoordinate(c, use.coordinate, allowsIntegers ? kNumber : kFloat,
                  image.axes() + (image.isArrayed ? 1 : 0) + (is("Proj") ? 1 : 0));
  if (is("Dref")) checkType(c, c.typeOf(use.extra), kFloat.bits(32).scalar(), "the depth");
  const bool hasComponent = is("Gather") && !is("Dref");
  if (hasComponent) c.needInt(use.extra, "the component", 32);
  checkImageOperands(c, inst, image, use.imageOperands(is("Dref") || is("Gather")), true);
  c.requireForVulkan(!is("Dref") || image.dim != Dim::Dim3D, "OpImage-04777",
                     "for Vulkan, a 3D image has no depth to compare with");
  c.requireForVulkan(!hasComponent || isConstantOp(c.m.opOf(use.extra)), "OpImageGather-04664",
                     "for Vulkan, the component must be a constant");
  if (is("Implicit")) c.note(Restricted::Derivative);
}

void checkTexelPointer(const Context& c, const Inst& inst) {
  require(c.facts(inst.type).isPointer() && storageOf(c.m, inst.type) == StorageClass::Image,
          "the result must be a pointer to Image storage");
  const ImageUse use{inst};
  const Image image = imageOf(c, pointeeOf(c.m, c.needPointer(use.image, "the image").id), false);
  if (const Id pointee = pointeeOf(c.m, inst.type); pointee && !isVector(c.m, pointee)) {
    c.needSameType(pointee, image.texel, "the result's pointee");
  }
  checkCoordinate(c, use.coordinate, kInt, image.texelAxes());
  require(c.typeOf(use.coordinate).lanes == image.texelAxes(), "the coordinate has too many lanes");
  c.needInt(use.extra, "the sample");
  require(image.isMultisampled || constantBits(c.m, use.extra) == 0U,
          "the sample must be the constant 0 unless the image is multisampled");
}

}  // namespace

void checkImageType(Context& c, const Inst& inst) {
  if (inst.op == Op::TypeSampledImage) {
    c.require(!imageOf(c, view::WrappedImageType{inst}.image, false).isForStorage,
              "OpTypeSampledImage-06671", "a storage image cannot have a sampler");
    return;
  }
  const view::ImageType image{inst};
  const TypeFacts& texel = c.needType(image.sampledType, "the sampled type");
  c.requireForVulkan(
      texel.isInt(32) || texel.isInt(64) || (texel.isScalar(kFloats) && texel.width == 32),
      "OpTypeImage-04656", "for Vulkan, the sampled type is f32, i32 or i64");
  if (texel.op != Op::TypeVoid) checkType(c, texel, kNumber.scalar(), "the sampled type");
  const ImageFlags flags{inst};
  require(image.depth <= 2 && flags.arrayed <= 1 && flags.multisampled <= 1 && image.sampled <= 2,
          "Depth and Sampled are 0, 1 or 2, and Arrayed and MS are 0 or 1");
  c.requireForVulkan(image.sampled != 0, "OpTypeImage-04657",
                     "for Vulkan, an image is either sampled or storage");
  c.requireForVulkan(image.dim != Dim::Rect, "OpTypeImage-09638", "Vulkan has no Rect images");
  c.requireForVulkan(image.dim != Dim::SubpassData || (image.sampled == 2 && !image.isArrayed),
                     "OpTypeImage-06214",
                     "for Vulkan, subpass data has Sampled 2, and is no array");
  if (!c.isOpenCl) return;
  require(texel.op == Op::TypeVoid && image.sampled == 0 && !image.access.empty(),
          "for OpenCL, an image has the sampled type void, Sampled 0, and an access qualifier");
}

void checkImageHandle(Context& c, const Inst& inst) {
  if (inst.op == Op::ImageTexelPointer) return checkTexelPointer(c, inst);
  const Id operand = c.m.typeOf(ImageUse{inst}.image);
  imageOf(c, inst.type, inst.op == Op::SampledImage);
  imageOf(c, operand, inst.op == Op::Image);
  if (inst.op == Op::Image) {
    return c.needSameType(inst.type, view::WrappedImageType{c.m[operand]}.image, "the result");
  }
  require(c.typeOf(SampledImage{inst}.sampler).op == Op::TypeSampler,
          "the sampler must be an OpTypeSampler");
  const auto allButDepth = [&](Id type) {
    const view::ImageType image{c.m[type]};
    return std::tuple(image.sampledType, image.dim, image.isArrayed, image.isMultisampled,
                      image.sampled, image.format);
  };
  require(allButDepth(operand) == allButDepth(view::WrappedImageType{c.m[inst.type]}.image),
          "the result's image may differ only in Depth");
}

void checkImageQuery(Context& c, const Inst& inst) {
  const TypeFacts& result = c.facts(inst.type);
  const ImageUse use{inst};
  const Image image = imageOf(c, c.m.typeOf(use.image), inst.op == Op::ImageQueryLod);
  c.requireForVulkan(
      image.isForSampling ||
          !isAnyOf(inst.op, Op::ImageQuerySizeLod, Op::ImageQueryLod, Op::ImageQueryLevels),
      "OpImageQuerySizeLod-04659", "for Vulkan, only an image for sampling has levels");
  if (inst.op == Op::ImageQueryLod) {
    c.note(Restricted::Derivative);
    checkType(c, result, kFloat.vector(2), "the result");
    return checkCoordinate(c, use.coordinate, kNumber, image.axes());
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
    c.needInt(SizeQuery{inst}.level, "the level");
  }
}

void checkImageAccess(Context& c, const Inst& inst) {
  const bool isFetch = isAnyOf(inst.op, Op::ImageFetch, Op::ImageSparseFetch);
  const bool isWrite = inst.op == Op::ImageWrite;
  if (!isFetch && !isWrite && !isAnyOf(inst.op, Op::ImageRead, Op::ImageSparseRead)) {
    return checkSample(c, inst);
  }
  const ImageUse use{inst};
  const Image image = imageOf(c, c.m.typeOf(use.image), false);
  require(!isFetch || image.dim != Dim::Cube, "a cube cannot be fetched from");
  if (image.dim == Dim::SubpassData) {
    require(inst.op == Op::ImageRead, "subpass data is only for OpImageRead");
    c.requireForVulkan(
        c.m.opOf(use.coordinate) == Op::ConstantNull || splatBits(c.m, use.coordinate) == 0U ||
            c.typeOf(use.coordinate).lanes > 2,
        "SubpassData-04660", "for Vulkan, subpass data is read at the constant (0, 0)");
    c.note(Restricted::Fragment);
  }
  require(image.isForSampling == isFetch, "an image for sampling is fetched, and others are read");
  c.requireForVulkan(inst.op != Op::ImageRead || c.facts(inst.type).lanes == 4, "Result-04780",
                     "for Vulkan, the result has 4 lanes");
  checkTexel(c, image, isWrite ? c.typeOf(use.extra) : texelOf(c, inst),
             isFetch ? kNumber.vector(4) : kNumber);
  checkCoordinate(c, use.coordinate, kInt, image.texelAxes());
  checkImageOperands(c, inst, image, use.imageOperands(isWrite), false);
}

}  // namespace spirula::verifier
