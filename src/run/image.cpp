#include "run/image.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/diagnostics.h"

namespace spirula::run {
namespace {

using Kind = ElementType::Kind;
using Texel = ImageFacts::Texel;

struct TypeRow {
  ChannelType type;
  std::string_view name;
  Kind kind;
  uint64_t size;
  bool givesFloats;
  uint32_t one;
};

// The first that suits an array is for a kernel that does not say what it wants.
constexpr TypeRow kTypes[] = {{ChannelType::Float, "f32", Kind::Float, 4, true, 0x3f800000},
                              {ChannelType::Half, "f16", Kind::Float, 2, true, 0x3c00},
                              {ChannelType::Unorm8, "unorm8", Kind::Unsigned, 1, true, 0xff},
                              {ChannelType::Unorm16, "unorm16", Kind::Unsigned, 2, true, 0xffff},
                              {ChannelType::Snorm8, "snorm8", Kind::Signed, 1, true, 0x7f},
                              {ChannelType::Snorm16, "snorm16", Kind::Signed, 2, true, 0x7fff},
                              {ChannelType::Unsigned8, "u8", Kind::Unsigned, 1, false, 1},
                              {ChannelType::Unsigned16, "u16", Kind::Unsigned, 2, false, 1},
                              {ChannelType::Unsigned32, "u32", Kind::Unsigned, 4, false, 1},
                              {ChannelType::Signed8, "i8", Kind::Signed, 1, false, 1},
                              {ChannelType::Signed16, "i16", Kind::Signed, 2, false, 1},
                              {ChannelType::Signed32, "i32", Kind::Signed, 4, false, 1}};

constexpr std::pair<std::string_view, ChannelOrder> kOrders[] = {
    {"r", ChannelOrder::R},       {"rg", ChannelOrder::Rg},       {"rgba", ChannelOrder::Rgba},
    {"bgra", ChannelOrder::Bgra}, {"srgba", ChannelOrder::Srgba}, {"depth", ChannelOrder::Depth}};

const TypeRow& rowOf(ChannelType type) { return *std::ranges::find(kTypes, type, &TypeRow::type); }

bool wantsIntegers(const reflect::Argument& image) {
  return image.image->texel == Texel::Signed || image.image->texel == Texel::Unsigned ||
         image.texelUse == reflect::TexelUse::Integers;
}

const TypeRow& rowFor(const ElementType& element, bool prefersIntegers) {
  const TypeRow* found = nullptr;
  for (const TypeRow& row : kTypes) {
    if (row.kind != element.kind || row.size != element.size) continue;
    if (found == nullptr || prefersIntegers) found = &row;
  }
  if (found == nullptr) {
    fail({}, "an image cannot hold {}; it takes f32, f16, or integers of up to 32 bits",
         nameOf(element));
  }
  return *found;
}

ChannelOrder orderFor(const ImageFacts& facts, uint64_t channels) {
  if (channels == 0 || channels > 4) fail({}, "an image has 1 to 4 channels, not {}", channels);
  if (facts.isDepth && channels != 1) fail({}, "a depth image has one channel, not {}", channels);
  if (channels == 1) return facts.isDepth ? ChannelOrder::Depth : ChannelOrder::R;
  return channels == 2 ? ChannelOrder::Rg : ChannelOrder::Rgba;
}

uint64_t texelCount(const ImageLayout& image) {
  return uint64_t{image.extent[0]} * image.extent[1] * image.extent[2] * image.layers;
}

bool hasThreeChannels(const Array& array, const ImageLayout& image) {
  return byteCount(array.element, array.shape) == 3 * array.element.size * texelCount(image);
}

// Keeps the first three channels of each texel, and puts `tail` after them.
std::string repack(std::string_view bytes, size_t channelSize, size_t channels,
                   std::string_view tail) {
  std::string packed;
  for (size_t at = 0; at < bytes.size(); at += channels * channelSize) {
    packed.append(bytes.substr(at, 3 * channelSize)).append(tail);
  }
  return packed;
}

}  // namespace

std::optional<ImageHint> findImageHint(std::string_view name) {
  if (name == "bgra") return ImageHint::Bgra;
  if (name == "srgba") return ImageHint::Srgba;
  return name == "integer" ? std::optional(ImageHint::Integer) : std::nullopt;
}

std::string formatNameOf(const ImageLayout& image) {
  const auto isIt = [&](const auto& row) { return row.second == image.order; };
  return fmt::format("{} {}", std::ranges::find_if(kOrders, isIt)->first, rowOf(image.type).name);
}

ImageLayout layoutOf(const reflect::Argument& image, const Array& array, ImageHint hint) {
  const ImageFacts& facts = *image.image;
  const bool isLine = facts.dim == Dim::Dim1D || facts.dim == Dim::Buffer;
  if (!isLine && facts.dim != Dim::Dim2D && (facts.dim != Dim::Dim3D || facts.isArrayed)) {
    fail({}, "`spirula run` passes only the kinds of image that OpenCL has");
  }
  std::vector<std::string_view> axes{"depth", "height", "width"};
  axes.erase(axes.begin(), axes.begin() + (isLine ? 2 : facts.dim == Dim::Dim2D ? 1 : 0));
  if (facts.isArrayed) axes.insert(axes.begin(), "layers");
  const std::vector<uint64_t>& shape = array.shape;
  const auto isOutOfRange = [](uint64_t size) { return size == 0 || size > UINT32_MAX; };
  if ((shape.size() != axes.size() && shape.size() != axes.size() + 1) ||
      std::ranges::any_of(shape, isOutOfRange)) {
    fail({}, "the image takes an array of {} x channels, not {}", fmt::join(axes, " x "),
         describeShape(array));
  }
  ImageLayout layout{facts.dim, facts.isArrayed};
  if (facts.isArrayed) layout.layers = static_cast<uint32_t>(shape[0]);
  for (size_t axis = 0; axis < axes.size() - (facts.isArrayed ? 1 : 0); ++axis) {
    layout.extent[axis] = static_cast<uint32_t>(shape[axes.size() - 1 - axis]);
  }
  layout.order = orderFor(facts, shape.size() == axes.size() ? 1 : shape.back());
  layout.type = rowFor(array.element, hint == ImageHint::Integer || wantsIntegers(image)).type;
  if (hint != ImageHint::Bgra && hint != ImageHint::Srgba) return layout;
  if (layout.order != ChannelOrder::Rgba || layout.type != ChannelType::Unorm8) {
    fail({},
         "bgra and srgba are for three or four channels of u8, which the kernel takes as floats");
  }
  layout.order = hint == ImageHint::Bgra ? ChannelOrder::Bgra : ChannelOrder::Srgba;
  return layout;
}

ChannelType typeToBind(const reflect::Argument& image, ChannelType given) {
  const TypeRow& own = rowOf(given);
  if (own.givesFloats || image.image->texel != Texel::Float ||
      image.texelUse != reflect::TexelUse::Unknown) {
    return given;
  }
  const auto suits = [&](const TypeRow& row) { return row.givesFloats && row.size == own.size; };
  return std::ranges::find_if(kTypes, suits)->type;
}

void checkTexels(const reflect::Argument& image, const ImageLayout& layout) {
  if (image.texelUse == reflect::TexelUse::Unknown) return;
  const std::string_view wanted = reflect::texelNameOf(image);
  const TypeRow& row = rowOf(layout.type);
  const std::string_view given = row.givesFloats            ? "float"
                                 : row.kind == Kind::Signed ? "signed"
                                                            : "unsigned";
  if (wanted == given || (wanted == "integer" && !row.givesFloats)) return;
  fail({}, "the kernel takes {} texels, but the array holds {}; convert it, or pass --unchecked",
       wanted, row.name);
}

std::string toTexels(std::string bytes, const Array& array, const ImageLayout& image) {
  if (!hasThreeChannels(array, image)) return bytes;
  const TypeRow& row = rowOf(image.type);
  return repack(bytes, row.size, 3, {reinterpret_cast<const char*>(&row.one), row.size});
}

std::string fromTexels(std::string texels, const Array& array, const ImageLayout& image) {
  if (!hasThreeChannels(array, image)) return texels;
  return repack(texels, array.element.size, 4, {});
}

uint32_t parseSampler(std::string_view text) {
  struct Word {
    std::string_view name;
    uint32_t field, bits;
  };
  constexpr Word kWords[] = {{"normalized", kNormalized, kNormalized},
                             {"unnormalized", kNormalized, 0},
                             {"none", kAddressing, 0},
                             {"clamp-to-edge", kAddressing, kClampToEdge},
                             {"clamp", kAddressing, kClamp},
                             {"repeat", kAddressing, kRepeat},
                             {"mirrored-repeat", kAddressing, kMirroredRepeat},
                             {"nearest", kFilter, kNearest},
                             {"linear", kFilter, kLinear}};
  uint32_t bits = kNormalized | kClamp | kNearest, given = 0;  // OpenCL's own defaults.
  for (size_t start = 0; start < text.size();) {
    const std::string_view name = text.substr(start, text.find(',', start) - start);
    const Word* word = std::ranges::find(kWords, name, &Word::name);
    if (word == std::end(kWords)) {
      std::string names;
      for (const Word& known : kWords) names += fmt::format(" {}", known.name);
      fail({}, "a sampler has no setting '{}'; the settings are{}", name, names);
    }
    if ((given & word->field) != 0) fail({}, "'{}' contradicts an earlier setting", name);
    given |= word->field;
    bits = (bits & ~word->field) | word->bits;
    start += name.size() + 1;
  }
  if ((bits & kNormalized) == 0 && (bits & kAddressing) >= kRepeat) {
    fail({}, "a sampler that repeats needs normalized coordinates");
  }
  return bits;
}

}  // namespace spirula::run
