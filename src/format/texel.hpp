// Conversion between texels and numbers on the host, by Vulkan's rules. Writing rounds to nearest and saturates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "format/format.hpp"

namespace spry::format {

/// A texel's channels as a shader sees them, so sRGB is linear here. Exact for all but 64-bit integers.
using Color = std::array<double, 4>;

Color decode(const Format& format, const std::byte* texel);
void encode(const Format& format, const Color& color, std::byte* texel);

/// One channel's stored bits, which are exact for every format.
std::uint64_t load_bits(const Channel& channel, const std::byte* texel);
void store_bits(const Channel& channel, std::uint64_t bits, std::byte* texel);

/// Between whole texels and `channel_count` numbers for each, in the order red, green, blue, alpha.
/// `Number` is float, double, std::int64_t or std::uint64_t; integer channels stay exact in the last two.
template <class Number>
std::vector<Number> unpack(const Format& format, std::span<const std::byte> texels);
template <class Number>
std::vector<std::byte> pack(const Format& format, std::span<const Number> numbers);

/// The next mip level of tightly packed texels, each being the mean of the box that it covers. An integer format takes
/// the box's first texel. Layers are not mixed.
std::vector<std::byte> next_level(const Format& format, std::span<const std::byte> texels,
                                  const std::array<std::uint32_t, 3>& size, std::uint32_t layers = 1);

}  // namespace spry::format
