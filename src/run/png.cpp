#include "run/png.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <csetjmp>
#include <cstring>

#include "support/bits.h"
#include "support/diagnostics.h"

namespace spirula::run {
namespace {

using Kind = ElementType::Kind;

// libpng's state for one file, in either direction.
class Codec {
 public:
  explicit Codec(bool writes)
      : writes_(writes),
        png((writes ? png_create_write_struct : png_create_read_struct)(
            PNG_LIBPNG_VER_STRING, &problem_, onError, [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() {
    if (writes_) {
      png_destroy_write_struct(&png, &info);
    } else {
      png_destroy_read_struct(&png, &info, nullptr);
    }
  }

  // libpng leaves by `longjmp`, so the calls must make no object that has a destructor.
  template <typename Calls>
  void perform(Calls calls) {
    if (setjmp(png_jmpbuf(png)) != 0) {  // NOLINT(*-setjmp-longjmp)
      fail({}, "cannot {} it as a PNG file: {}", writes_ ? "write" : "read", problem_);
    }
    calls();
  }

 private:
  [[noreturn]] static void onError(png_structp png, png_const_charp message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }

  bool writes_;
  std::string problem_;

 public:
  png_structp png;
  png_infop info;
};

std::vector<png_bytep> rowsOf(std::string& bytes, uint64_t height) {
  std::vector<png_bytep> rows;
  rows.reserve(height);
  for (uint64_t row = 0; row < height; ++row) {
    rows.push_back(reinterpret_cast<png_bytep>(&bytes[bytes.size() / height * row]));
  }
  return rows;
}

uint64_t channelsOf(const Array& array) { return array.shape.size() == 3 ? array.shape[2] : 1; }

std::string quantize(const Array& array) {
  const uint64_t size = array.element.size;
  const FloatFormat format = size == 2 ? kHalf : size == 4 ? kSingle : kDouble;
  std::string bytes;
  for (size_t at = 0; at < array.bytes.size(); at += size) {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[at], size);
    const double value = decodeFloat(bits, format);
    bytes += static_cast<char>(value > 0 ? std::lrint(std::min(value, 1.0) * 255) : 0);
  }
  return bytes;
}

}  // namespace

bool isPng(std::string_view file) { return file.starts_with("\x89PNG"); }

Array readPng(std::string_view file) {
  Codec codec(false);
  const size_t fileSize = file.size();
  codec.perform([&] {
    png_set_read_fn(codec.png, &file, [](png_structp png, png_bytep to, size_t size) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
      if (size > rest.size()) png_error(png, "it ends too soon");
      std::memcpy(to, rest.data(), size);
      rest.remove_prefix(size);
    });
    png_read_info(codec.png, codec.info);
    png_set_expand(codec.png);
    png_set_swap(codec.png);
    png_set_interlace_handling(codec.png);
    png_read_update_info(codec.png, codec.info);
  });
  Array array{
      {Kind::Unsigned, png_get_bit_depth(codec.png, codec.info) / 8U},
      {png_get_image_height(codec.png, codec.info), png_get_image_width(codec.png, codec.info)}};
  // Deflate shrinks its data about 1,032 times at most, and a pixel takes a bit at least.
  if (array.shape[0] * array.shape[1] / 8 / 1100 > fileSize) {
    fail({}, "it is too short for a PNG file of {} by {} pixels", array.shape[1], array.shape[0]);
  }
  if (const uint64_t channels = png_get_channels(codec.png, codec.info); channels > 1) {
    array.shape.push_back(channels);
  }
  array.bytes.resize(byteCount(array.element, array.shape));
  std::vector<png_bytep> rows = rowsOf(array.bytes, array.shape[0]);
  codec.perform([&] { png_read_image(codec.png, rows.data()); });
  return array;
}

void checkFitsPng(const Array& array) {
  const ElementType& element = array.element;
  const bool hasSamples =
      element.kind == Kind::Float || (element.kind == Kind::Unsigned && element.size <= 2);
  const auto isOutOfRange = [](uint64_t size) { return size == 0 || size > PNG_UINT_31_MAX; };
  if (!hasSamples || (array.shape.size() != 2 && array.shape.size() != 3) ||
      channelsOf(array) > 4 || std::ranges::any_of(array.shape, isOutOfRange)) {
    fail({},
         "a PNG file takes u8, u16 or floats, of height x width x up to 4 channels, and not {}; "
         "write a .npy file",
         describeShape(array));
  }
}

std::string writePng(const Array& array) {
  constexpr int kColorTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
  checkFitsPng(array);
  const bool isFloat = array.element.kind == Kind::Float;
  std::string samples = isFloat ? quantize(array) : array.bytes, file;
  std::vector<png_bytep> rows = rowsOf(samples, array.shape[0]);
  Codec codec(true);
  codec.perform([&] {
    const auto append = [](png_structp png, png_bytep from, size_t size) {
      static_cast<std::string*>(png_get_io_ptr(png))->append(from, from + size);
    };
    png_set_write_fn(codec.png, &file, append, [](png_structp) {});
    png_set_IHDR(codec.png, codec.info, static_cast<png_uint_32>(array.shape[1]),
                 static_cast<png_uint_32>(array.shape[0]),
                 isFloat || array.element.size == 1 ? 8 : 16, kColorTypes[channelsOf(array) - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_rows(codec.png, codec.info, rows.data());
    png_write_png(codec.png, codec.info, PNG_TRANSFORM_SWAP_ENDIAN, nullptr);
  });
  return file;
}

}  // namespace spirula::run
