// Images and samplers in OpenCL's terms, which serve for both APIs.
#pragma once

#include <array>
#include <cstdint>

#include "spec/spec.h"

namespace spirula::run {

// These two have the values of `cl_channel_order` and `cl_channel_type`.
enum class ChannelOrder : uint32_t {
  R = 0x10B0,
  Rg = 0x10B2,
  Rgba = 0x10B5,
  Bgra = 0x10B6,
  Depth = 0x10BD,
  Srgba = 0x10C1,
};
enum class ChannelType : uint32_t {
  Snorm8 = 0x10D0,
  Snorm16,
  Unorm8,
  Unorm16,
  Signed8 = 0x10D7,
  Signed16,
  Signed32,
  Unsigned8,
  Unsigned16,
  Unsigned32,
  Half,
  Float,
};

// Its texels are packed: rows, then slices or layers.
struct ImageLayout {
  Dim dim = Dim::Dim2D;
  bool isArrayed = false;
  std::array<uint32_t, 3> extent{1, 1, 1};
  uint32_t layers = 1;
  ChannelOrder order = ChannelOrder::Rgba;
  ChannelType type = ChannelType::Float;
  bool isSampled = false, isStorage = false;  // How it is bound, which may be in both ways.
};

// The bits of a `sampler_t`.
inline constexpr uint32_t kNormalized = 1;
inline constexpr uint32_t kAddressing = 0xe, kClampToEdge = 2, kClamp = 4, kRepeat = 6,
                          kMirroredRepeat = 8;
inline constexpr uint32_t kFilter = 0x30, kNearest = 0x10, kLinear = 0x20;

}  // namespace spirula::run
