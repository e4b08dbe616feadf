// Arrays as images, and samplers by name. All here refuse with `fail`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "run/array.h"
#include "run/image_layout.h"

namespace spirula::run {

// What neither an array nor the kernel need tell of an image's format.
enum class ImageHint : uint8_t { None, Bgra, Srgba, Integer };
// By its name in lower case.
std::optional<ImageHint> findImageHint(std::string_view name);

// Such as "rgba unorm8".
std::string formatNameOf(const ImageLayout& image);

// The array's axes are layers or depth, height and width, as far as the image has them, and then
// the channels, unless there is one.
ImageLayout layoutOf(const reflect::Argument& image, const Array& array, ImageHint hint);
// A shader declares a kind of texel even for an image that it only asks about, and Vulkan holds the
// host to that. This is a type of the same size as the given one, and of that kind.
ChannelType typeToBind(const reflect::Argument& image, ChannelType given);
// Refuses texels of another kind than the kernel reads or writes.
void checkTexels(const reflect::Argument& image, const ImageLayout& layout);

// Few devices have images of three channels, so those get an opaque fourth. Both take the array
// without its bytes.
std::string toTexels(std::string bytes, const Array& array, const ImageLayout& image);
std::string fromTexels(std::string texels, const Array& array, const ImageLayout& image);

// From words such as "unnormalized,clamp-to-edge,linear" to the bits of a `sampler_t`.
uint32_t parseSampler(std::string_view text);

}  // namespace spirula::run
