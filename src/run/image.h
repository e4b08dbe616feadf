// Arrays as images, and samplers by name. All here refuse with `fail`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "run/array.h"
#include "run/image_layout.h"

namespace spirula::run {

// Of the orders that an array's shape does not imply: "bgra" and "srgba".
std::optional<ChannelOrder> findChannelOrder(std::string_view name);
// Such as "rgba unorm8".
std::string formatNameOf(const ImageLayout& image);

// The array's axes are layers or depth, height and width, as far as the image has them, and then
// the channels, unless there is one.
ImageLayout layoutOf(const reflect::Argument& image, const Array& array,
                     std::optional<ChannelOrder> order);
// Whether the array's numbers are of the kind that the kernel reads or writes.
void checkTexels(const reflect::Argument& image, const Array& array);

// Few devices have images of three channels, so those get an opaque fourth. Both take the array
// without its bytes.
std::string toTexels(std::string bytes, const Array& array, const ImageLayout& image);
std::string fromTexels(std::string texels, const Array& array, const ImageLayout& image);

// From words such as "unnormalized,clamp-to-edge,linear" to the bits of a `sampler_t`.
uint32_t parseSampler(std::string_view text);

}  // namespace spirula::run
