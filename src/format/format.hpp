// Vulkan's uncompressed texel formats, described bit by bit so that conversion code can be generated from the table.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>

#include "spry/manifest.hpp"

namespace spry::format {

/// How a channel's bits stand for a number.
enum class Numeric {
  unorm,
  snorm,
  uscaled,  // An integer that is read as a float.
  sscaled,
  uint,
  sint,
  srgb,             // Unorm under the sRGB curve. An sRGB format's alpha is plain unorm.
  sfloat,           // 16, 32 or 64 bits.
  ufloat,           // Five bits of exponent above the mantissa, and no sign.
  shared_exponent,  // A mantissa times 2^(e - 24), where e is the texel's bits 27 to 31.
};

struct Channel {
  std::uint32_t offset = 0;  // In bits, taking the texel as one little-endian integer.
  std::uint32_t bits = 0;    // Zero where the format lacks the channel, which then reads as 0, or 1 for alpha.
  Numeric numeric = Numeric::unorm;

  bool operator==(const Channel&) const = default;
};

struct Format {
  std::string name;         // In WebGPU's way, which lists channels from the lowest bit: `rgb10a2unorm`.
  std::string vulkan_name;  // Without its prefix: `A2B10G10R10_UNORM_PACK32`.
  std::uint32_t vulkan = 0;
  spv::ImageFormat spirv = spv::ImageFormatUnknown;
  std::uint32_t bytes = 0;
  /// Red, green, blue and alpha. Depth is the first; stencil follows it, or is the first where there is no depth.
  std::array<Channel, 4> channels;
  bool depth = false;
  bool stencil = false;

  /// How many channels the format has.
  [[nodiscard]] std::uint32_t channel_count() const;
  /// What a shader reads.
  [[nodiscard]] ScalarKind kind() const;
  [[nodiscard]] bool is_color() const { return !depth && !stencil; }
};

/// Entries last for ever, so a pointer to one identifies it.
std::span<const Format> all();

/// By either name; Vulkan's may have its prefix. Null when unknown.
const Format* find(std::string_view name);
const Format* find(spv::ImageFormat spirv);
const Format* find_vulkan(std::uint32_t number);
/// Refuses an unknown name, giving the nearest.
const Format& named(std::string_view name);

/// A depth and stencil format as a shader sees it: the same texel size, with the one aspect as its only channel.
/// Any other format is given back as it is.
Format one_aspect(const Format& format, bool stencil);

}  // namespace spry::format
