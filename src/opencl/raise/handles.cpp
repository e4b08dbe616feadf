// Images and device-side enqueue.
#include <algorithm>

#include "opencl/raise/raising.h"

namespace spirula::opencl {
namespace {

constexpr uint32_t kTexelLanes = 4;

// One access to an image, in OpenCL C's terms.
struct Access {
  Id image;
  Image shape;
  Sign sign;
  ImageOperands mask;               // Without the sign.
  std::span<const Operand> extras;  // The level, the gradients or the sample.
  Id texel;                         // The type that the function takes or returns.
  std::string name;
};

std::optional<Access> accessOf(Raising& r, const view::ImageAccess& given, Id image) {
  Module& m = r.m;
  const Id data = given.texel ? m.typeOf(given.texel) : given.inst->type;
  const ImageOperands all = given.mask();
  constexpr auto kIgnored = static_cast<uint32_t>(
      ImageOperands::SignExtend | ImageOperands::ZeroExtend | ImageOperands::Nontemporal);
  Access access{image, imageOf(m, m.typeOf(image)),
                hasBits(all, ImageOperands::ZeroExtend) ? Sign::Unsigned : Sign::Signed,
                static_cast<ImageOperands>(static_cast<uint32_t>(all) & ~kIgnored),
                given.parameters()};
  constexpr std::array kKnown{ImageOperands::None, ImageOperands::Lod, ImageOperands::Grad,
                              ImageOperands::Sample};
  if (std::find(kKnown.begin(), kKnown.end(), access.mask) == kKnown.end()) return std::nullopt;
  const bool isBaseLevel =
      access.mask == ImageOperands::Lod && constantBits(m, access.extras[0].id()) == 0U;
  if (isBaseLevel) access.extras = {};
  const Id scalar = isInt(m, data) && bitWidth(m, data) < 32 ? r.word() : scalarOf(m, data);
  access.texel = access.shape.isDepth ? scalar : vectorType(m, scalar, kTexelLanes);
  const Op op = given.texel ? Op::ImageWrite : Op::ImageRead;
  const auto name =
      spellPattern(r.rowsOf(op).front()->pattern,
                   {.element = primitiveOf(m, scalar, access.sign).value_or(Primitive::Void)});
  if (!name) return std::nullopt;
  access.name = *name;
  return access;
}

Id coordinateFor(Raising& r, const Image& image, Id coordinate) {
  const uint32_t needed = image.rank() + (image.isArray ? 1 : 0);
  const Id resized = r.resize(coordinate, needed == 3 ? 4 : needed);
  const Id type = r.m.typeOf(resized);
  return isInt(r.m, type) ? r.b.intCast(resized, withScalar(r.m, type, r.word()), Sign::Signed)
                          : resized;
}

Id convertTexel(Raising& r, Id value, Id type, Sign sign) {
  const Id resized = r.resize(value, laneCount(r.m, type));
  return isInt(r.m, type) ? r.b.intCast(resized, type, sign) : resized;
}

Id querySize(Raising& r, Id image, uint32_t detail) {
  const std::vector<const Row*>& rows = r.rowsOf(Op::ImageQuerySize);
  const Row& row = **std::find_if(rows.begin(), rows.end(),
                                  [&](const Row* each) { return each->detail == detail; });
  return r.call(row.pattern, detail == kQueryLayers ? sizeType(r.m) : r.word(), {{image}},
                row.traits);
}

// The translator's modules have a pointer where the specification has the value.
Id rangePointer(Raising& r, Id range) {
  return isPointer(r.m, r.m.typeOf(range)) ? range : r.spill(range);
}

// Clang passes their number, and a pointer to an array of them.
void appendLocalSizes(Raising& r, std::span<const Operand> sizes,
                      std::vector<Argument>& arguments) {
  Module& m = r.m;
  std::vector<Id> values;
  for (const Operand size : sizes) {
    const bool isAddress = isPointer(m, m.typeOf(size.id()));
    if (!isAddress && m.opOf(m.typeOf(size.id())) != Op::TypeInt)
      fail(r.b.loc, "a local size must be an integer");
    values.push_back(isAddress ? r.b.load(sizeType(m), size.id())
                               : r.b.intCast(size.id(), sizeType(m)));
  }
  const Id array = r.b.construct(arrayType(m, sizeType(m), values.size()), values);
  arguments.insert(arguments.end(), {{u32Constant(m, values.size())}, {r.spill(array)}});
}

}  // namespace

Id raiseImageRead(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const bool samples = inst.op == Op::ImageSampleExplicitLod;
  const view::ImageAccess read{inst};
  const Inst& source = m[read.image];
  if (samples && source.op != Op::SampledImage) return {};
  const auto access = accessOf(r, read, samples ? view::SampledImage{source}.image : read.image);
  if (!access || (!samples && access->mask == ImageOperands::Lod && !access->extras.empty()))
    return {};
  std::vector<Argument> arguments{{access->image}};
  if (samples) arguments.push_back({view::SampledImage{source}.sampler});
  arguments.push_back({coordinateFor(r, access->shape, read.coordinate)});
  for (const Operand extra : access->extras) {
    const bool isWideGradient = laneCount(m, m.typeOf(extra.id())) == 3;
    arguments.push_back({isWideGradient ? r.resize(extra.id(), 4) : extra.id()});
  }
  return convertTexel(r, r.call(access->name, access->texel, arguments), inst.type, access->sign);
}

Id raiseImageWrite(Raising& r, const Inst& inst) {
  const view::ImageAccess write{inst};
  const auto access = accessOf(r, write, write.image);
  if (!access || access->mask == ImageOperands::Sample) return {};
  std::vector<Argument> arguments{{access->image},
                                  {coordinateFor(r, access->shape, write.coordinate)}};
  for (const Operand extra : access->extras) arguments.push_back({extra.id()});
  arguments.push_back({convertTexel(r, write.texel, access->texel, access->sign), access->sign});
  return r.call(access->name, {}, arguments);
}

Id raiseImageQuery(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const view::ImageQuery query{inst};
  const Id image = query.image;
  if (inst.op != Op::ImageQuerySize && inst.op != Op::ImageQuerySizeLod) {
    const Row& row = *r.rowsOf(inst.op).front();
    const Id value = r.call(row.pattern, r.word(), {{image}}, row.traits);
    return r.b.intCast(row.detail == 0 ? value : r.b.binary(Op::ISub, value, int64_t{row.detail}),
                       inst.type);
  }
  if (inst.op == Op::ImageQuerySizeLod && constantBits(m, query.level) != 0U) return {};
  const uint32_t rank = imageOf(m, m.typeOf(image)).rank();
  std::vector<Id> sizes;
  sizes.reserve(laneCount(m, inst.type));
  for (uint32_t index = 0; index < laneCount(m, inst.type); ++index) {
    sizes.push_back(r.b.intCast(querySize(r, image, index < rank ? index : kQueryLayers),
                                scalarOf(m, inst.type)));
  }
  return sizes.size() == 1 ? sizes[0] : r.b.construct(inst.type, sizes);
}

Id raiseNdRange(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const view::BuildNdRange range{inst};
  const Id type = m.typeOf(range.globalSize);
  const uint64_t rank = isArray(m, type) ? partCount(m, type).value_or(0) : 1;
  for (const Row* row : r.rowsOf(inst.op)) {
    if (row->detail != rank || (!isArray(m, type) && !isInt(m, type))) continue;
    const Id result = r.b.localVariable(inst.type);
    std::vector<Argument> arguments{{.value = result, .pointee = inst.type}};
    for (const Id part : {range.offset, range.globalSize, range.localSize}) {
      arguments.push_back(rank == 1 ? Argument{part, Sign::Unsigned}
                                    : Argument{.value = r.spill(part),
                                               .sign = Sign::Unsigned,
                                               .pointee = sizeType(m),
                                               .isConst = true});
    }
    r.call(row->pattern, {}, arguments, trait::kSret);
    return r.b.load(inst.type, result);
  }
  return {};
}

Id raiseEnqueue(Raising& r, const Inst& inst) {
  std::vector<Argument> arguments;
  // A block is its function and its literal.
  const auto appendBlock = [&](size_t position) {
    for (const Operand part : inst.operands(position).first(2)) {
      arguments.push_back({r.toGeneric(part.id())});
    }
  };
  if (inst.op == Op::EnqueueKernel) {
    const view::EnqueueKernel call{inst};
    arguments = {{call.queue},
                 {call.flags},
                 {rangePointer(r, call.range)},
                 {call.eventCount},
                 {r.toGeneric(call.events)},
                 {r.toGeneric(call.returnedEvent)}};
    appendBlock(view::EnqueueKernel::kBlock);
    if (!call.localSizes.empty()) appendLocalSizes(r, call.localSizes, arguments);
  } else {
    const view::KernelQuery query{inst};
    if (query.range) arguments = {{rangePointer(r, query.range)}};
    appendBlock(query.blockAt);
  }
  const std::vector<const Row*>& rows = r.rowsOf(inst.op);
  const Row& row = **std::find_if(rows.begin(), rows.end(),
                                  [&](const Row* each) { return each->takes(arguments.size()); });
  return r.call(row.pattern, inst.type, arguments, row.traits);
}

}  // namespace spirula::opencl
